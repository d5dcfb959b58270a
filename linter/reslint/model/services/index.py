"""The Services of a cluster: by name, and by the workloads that they select."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from reslint.model.kinds import Kinds
from reslint.model.kinds.description import DescribedObject, find_related
from reslint.model.kube.inventory import Inventory
from reslint.model.services.selection import PodSelection
from reslint.model.services.service import Service, is_headless, read_port
from reslint.model.workloads.pod_index import PodIndex
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document
from reslint.record import replace

#: Resolvers give up on a longer chain of CNAME records.
_MOST_ALIASES = 8


class Services:
    """The Services of all the releases on a cluster, with those that operators make."""

    def __init__(
        self, inventory: Inventory, kinds: Kinds, workloads: Sequence[Workload], pods: PodIndex
    ) -> None:
        self._inventory, self._workloads = inventory, workloads
        self._selection = PodSelection(workloads, pods, inventory)
        #: Flagger points these at its primaries, whatever selector is written.
        self._canaries = {
            (inventory.namespace_of(canary.document), name): canary
            for canary in kinds.canaries.values()
            for name in canary.service_names
        }
        self._narrowed_to = {(w.namespace, n): w for w in workloads for n in w.narrowed_services}
        self._by_document = {d: self._read(d) for d in inventory.of_kind("Service", "")}
        services = (*self._made_by_operators(kinds), *self._by_document.values())
        self._by_name = {(service.namespace, service.name): service for service in services}
        self._by_workload: dict[Workload, list[Service]] = defaultdict(list)
        for service in self:
            for workload in service.selected.workloads:
                self._by_workload[workload].append(service)
            if service.external_name:
                service.alias_of = self._resolve(service)

    def __iter__(self) -> Iterator[Service]:
        return iter(self._by_name.values())

    def find(self, namespace: str, name: str) -> Service | None:
        return self._by_name.get((namespace, name))

    def at_host(self, host: str) -> Service | None:
        """Return the Service of a full name: `NAME.NAMESPACE.svc`, with any cluster domain."""
        labels = host.lower().split(".")
        return self.find(labels[1], labels[0]) if labels[2:3] == ["svc"] else None

    def meant_for(self, service: Service) -> tuple[Workload, ...]:
        """Return the workloads that a Service selects; if it misses all, that of its own name."""
        found = service.selected.workloads
        if not found and service.selector and not service.is_from_operator:
            namesake = self._namesakes.get((service.namespace, service.name))
            if namesake and self._inventory.may_serve(namesake.document, service.document):
                found = (namesake,)
        return tuple([w for w in found if w.keeps_running or w.is_switched_off])

    @cached_property
    def _namesakes(self) -> dict[tuple[str, str], Workload]:
        return {(w.namespace, w.name): w for w in self._workloads}

    def written_in(self, documents: Sequence[Document]) -> list[Service]:
        """Return the Services among these objects, such as a release's `documents`."""
        return [self._by_document[d] for d in documents if d in self._by_document]

    def selecting(self, workload: Workload) -> Sequence[Service]:
        return self._by_workload.get(workload, ())

    def _read(self, document: Document) -> Service:
        spec, namespace = document["spec"], self._inventory.namespace_of(document)
        selector = {} if spec["type"].text == "ExternalName" else spec["selector"].labels
        if canary := self._canaries.get((namespace, document.name)):
            selector = canary.primary_selector
        selected = self._selection.select(document, selector)
        owner = self._narrowed_to.get((namespace, document.name))
        if owner and owner in selected.workloads:
            selected = replace(selected, workloads=(owner,))
        service = Service(
            document,
            namespace,
            document.name,
            selector,
            selected,
            is_headless=is_headless(document),
        )
        service.ports = tuple([read_port(at, service.workloads) for at in spec["ports"]])
        return service

    def _made_by_operators(self, kinds: Kinds) -> Iterator[Service]:
        inventory = self._inventory
        for (namespace, name), canary in self._canaries.items():
            selector = canary.primary_selector
            selected = self._selection.select(canary.document, selector)
            yield Service(
                canary.document,
                namespace,
                name,
                selector,
                selected,
                is_headless=False,
                is_from_operator=True,
            )
        for document in (*inventory.own, *inventory.given):
            description = kinds.describe(document) if "." in document.api_version else None
            if not description or "services" not in description:
                continue
            namespace = inventory.namespace_of(document)
            related = find_related(document, description, inventory)
            whole = DescribedObject(document, namespace, related)
            for described, entry in whole.instances(description["services"]):
                selector = described.labels(entry["selects"])
                yield Service(
                    document,
                    namespace,
                    described.text(entry["name"]),
                    selector,
                    self._selection.select(document, selector),
                    is_headless=entry.get("headless", False),
                    is_from_operator=True,
                    secrets=tuple(map(described.text, entry.get("secrets", ()))),
                )

    def _resolve(self, service: Service) -> Service | None:
        """Follow `externalName: NAME.NAMESPACE.svc...` to a Service that is no alias."""
        for _ in range(_MOST_ALIASES):
            found = self.at_host(service.external_name)
            if found is None or not found.external_name:
                return found
            service = found
        return None
