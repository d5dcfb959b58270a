"""What is true of each workload, Service and entry point of one revision, as plain data."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from reslint.engine.releases import LoadedRelease, ReleaseSet
from reslint.engine.result import Report
from reslint.model.kube.hooks import outlives_its_manifest
from reslint.model.kube.references import Reference, Unresolved
from reslint.model.services.service import Service, may_declare
from reslint.model.workloads.workload import Workload
from reslint.project.history.claims import persistent_claims
from reslint.project.history.references import (
    find_referenced,
    pod_references,
    router_references,
    unresolved,
)
from reslint.project.history.removed_calls import needs_without_selector
from reslint.project.history.renames import IndexedObject, RevisionObjects, switched_off
from reslint.read.document import Document
from reslint.record import Record, replace
from reslint.simulate.application.answer import Answer
from reslint.simulate.compare import Guarantees, guarantees
from reslint.simulate.verdict import VERDICTS, Survival

_NO_PODS = Guarantees(ready=0, most_ready=0, survivors=0, ceiling=0, replicas=0)


class Facts(NamedTuple):
    """What is true of one object in one environment."""

    guarantees: Guarantees
    #: The names of the running workloads behind a Service or an entry point.
    behind: tuple[str, ...] = ()
    #: The objects that it refers to and that the manifests define, each as `Kind/name`.
    uses: tuple[str, ...] = ()
    component: str = ""
    #: Empty where its target has only one, and where that has no alternatives.
    environment: str = ""
    combination: str = ""
    #: What it refers to and the manifests lack, each as `lack_of` words it.
    lacks: tuple[str, ...] = ()
    #: The Services without a selector that it needs, named as in `Guarantees.needs`.
    outside_needs: tuple[str, ...] = ()
    claims: tuple[str, ...] = ()
    #: The numbers of a Service's ports, and of those that lead to a port which its pods declare.
    ports: tuple[str, ...] = ()
    declared_ports: tuple[str, ...] = ()


class Instance(Record):
    """One object in one environment of a revision that is loaded."""

    indexed: IndexedObject
    subject: Workload | Document
    loaded: LoadedRelease
    facts: Facts
    references: list[Reference]
    #: For an entry point: the name that users know it by, and why it does not survive.
    title: str = ""
    answer: Answer | None = None


#: The facts of each environment and component, by object.
FactsByObject = Mapping[IndexedObject, list[Facts]]


def snapshot(release_set: ReleaseSet, report: Report, objects: RevisionObjects) -> FactsByObject:
    found: dict[IndexedObject, list[Facts]] = {each: [] for each in objects.by_identity.values()}
    for instance in instances(release_set, report, objects):
        found[instance.indexed].append(instance.facts)
    return found


def instances(
    release_set: ReleaseSet, report: Report, objects: RevisionObjects
) -> Iterator[Instance]:
    survivals: dict[Workload, Survival] = {}
    for result in report.results:
        stopped = [result.workload.document] if result.survival.is_stopped else []
        survivals |= {each.workload: each.stopping(stopped) for _, each in result.environments}
    for loaded in release_set.releases:
        yield from _ReleaseFacts(loaded, objects, survivals).instances()


def counterpart(earlier: Iterable[Facts], now: Facts) -> Facts | None:
    """Return the facts of the same environment, or else of the one that fared worst."""

    def distance(then: Facts) -> tuple[bool, bool, int, int]:
        verdict, survivors = then.guarantees.verdict or "survives", then.guarantees.survivors
        is_other = then.environment != now.environment
        is_beside_others = is_other or then.combination != now.combination
        return is_other, is_beside_others, VERDICTS.index(verdict), survivors or 0

    return min((f for f in earlier if f.component == now.component), key=distance, default=None)


class _ReleaseFacts:
    def __init__(
        self, loaded: LoadedRelease, objects: RevisionObjects, known: Mapping[Workload, Survival]
    ) -> None:
        self._loaded, self._release = loaded, loaded.release
        self._objects, self._survivals = objects, known
        application = loaded.simulator.application
        self._answers = application.worst if application else {}

    def instances(self) -> Iterator[Instance]:
        release = self._release
        yield from map(self._of_workload, release.workloads)
        yield from (self._instance(w, Facts(_NO_PODS), []) for w in switched_off(release))
        routers = release.of_cluster(router_references)
        entry_points = {entry_point.document: entry_point for entry_point in release.entry_points}
        services = {s.document: s for s in release.services.written_in(release.documents)}
        for document in release.documents:
            service, entry_point = services.get(document), entry_points.get(document)
            if not (service or entry_point or document in routers):
                continue
            behind = set(service.workloads if service else ())
            pods = sum(max(w.floor, 1) for w in behind) if service and service.selector else None
            verdict, answer = None, self._answers.get(document)
            if entry_point:
                verdict = answer.verdict if answer else "survives"
                behind.update(w for backend in entry_point.backends for w in backend.workloads)
            facts = Facts(Guarantees(verdict, replicas=pods), _sorted(w.name for w in behind))
            facts = _with_ports(facts, service) if service else facts
            instance = self._instance(document, facts, routers.get(document, []))
            yield replace(instance, title=entry_point.title if entry_point else "", answer=answer)

    def _of_workload(self, workload: Workload) -> Instance:
        survival, answer = self._survivals.get(workload), self._answers.get(workload)
        figures = guarantees(survival) if survival else Guarantees()
        if survival and answer:
            verdict = min(survival.verdict, answer.verdict, key=VERDICTS.index)
            figures = figures._replace(verdict=verdict)
        services = (call.service for call in self._release.calls.get(workload, ()) if call.required)
        needs = _sorted(name_from(workload.namespace, s.namespace, s.name) for s in services)
        outside = self._release.of_cluster(needs_without_selector).get(workload, ())
        facts = Facts(
            figures._replace(needs=needs),
            outside_needs=_sorted(name_from(workload.namespace, *key) for key in outside),
            claims=_sorted(persistent_claims(workload)),
        )
        return self._instance(workload, facts, pod_references(workload))

    def _instance(
        self, subject: Workload | Document, facts: Facts, references: list[Reference]
    ) -> Instance:
        release = self._release
        found = ((each, find_referenced(each, release)) for each in references)
        uses = (str(each) for each, target in found if target and not outlives_its_manifest(target))
        facts = facts._replace(
            uses=_sorted(uses),
            lacks=_sorted(map(lack_of, unresolved(references, release))),
            component=subject.component or "" if isinstance(subject, Workload) else "",
            environment=release.environment.name,
            combination=release.combination,
        )
        indexed = self._objects.by_identity[self._objects.fingerprints.identity(subject, release)]
        return Instance(indexed, subject, self._loaded, facts, references)


def lack_of(each: Unresolved) -> str:
    """A key stands without its object's name, which may change with the content."""
    return f"{each.reference.kind} {each.part}" if each.part else str(each.reference)


def _with_ports(facts: Facts, service: Service) -> Facts:
    """The clients of a headless Service or an ExternalName do not go through its ports."""
    ports = () if service.is_headless or service.external_name else service.ports
    declared = (p for p in ports if any(may_declare(w, p.target, p.protocol) for w in p.workloads))
    return facts._replace(
        ports=_sorted(str(port.number) for port in ports),
        declared_ports=_sorted(str(port.number) for port in declared),
    )


def name_from(own_namespace: str, namespace: str, name: str) -> str:
    return name if namespace == own_namespace else f"{namespace}/{name}"


def _sorted(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(names)))
