"""Finds the workloads whose pods a selector matches."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from reslint.model.kube.constraints import AffinityTerm, Spread
from reslint.model.kube.inventory import Inventory
from reslint.model.workloads.pvcs import Claim
from reslint.model.workloads.workload import Workload
from reslint.selector import LabelIndex, Selector


class PodIndex:
    """A release's workloads, by their pods' labels and PersistentVolumeClaims."""

    def __init__(self, workloads: Iterable[Workload], inventory: Inventory) -> None:
        self._inventory = inventory
        self._by_namespace: dict[str, LabelIndex[Workload]] = defaultdict(LabelIndex)
        self._by_claim: dict[tuple[str, str], list[Workload]] = defaultdict(list)
        for workload in workloads:
            for name in {claim.name for claim in workload.claims if not claim.per_pod}:
                self._by_claim[workload.namespace, name].append(workload)
            self._by_namespace[workload.namespace].add(workload.pod.labels, workload)

    def select(self, namespace: str, selector: Selector | None) -> tuple[Workload, ...]:
        """Tasks and workloads that are switched off are among them."""
        index = self._by_namespace.get(namespace)
        return () if index is None or selector is None else index.select(selector)

    def counted_by(self, spread: Spread, owner: Workload) -> Iterator[Workload]:
        """The other running workloads whose pods a spread constraint counts."""
        return self.beside(owner, self.select(owner.namespace, spread.counted))

    def matched_by(self, term: AffinityTerm, owner: Workload) -> Iterator[Workload]:
        """The other running workloads whose pods an affinity term matches."""
        namespaces: Iterable[str] = dict.fromkeys(term.namespaces)
        if term.namespace_selector is not None:
            namespaces = [
                name
                for name in self._by_namespace
                if term.covers(name, self._inventory.namespace_labels(name))
            ]
        for namespace in namespaces:
            yield from self.beside(owner, self.select(namespace, term.matched))

    def mounting(self, claim: Claim, owner: Workload) -> Iterator[Workload]:
        """The other running workloads that mount this PersistentVolumeClaim."""
        users = () if claim.per_pod else self._by_claim.get((owner.namespace, claim.name), ())
        return self.neighbours(owner, users)

    def neighbours(self, owner: Workload, found: Iterable[Workload]) -> Iterator[Workload]:
        """Those of `found` that run beside the owner."""
        return (other for other in found if other is not owner and other.keeps_running)

    def beside(self, owner: Workload, found: Iterable[Workload]) -> Iterator[Workload]:
        """The `neighbours`, and the tasks of `found` that may be running."""
        return (other for other in found if other is not owner and other.takes_room)
