"""Gives the reported workloads and entry points their verdicts with needs."""

from collections import defaultdict
from collections.abc import Iterator

from reslint.engine.releases import LoadedRelease, ReleaseSet
from reslint.engine.result import WorkloadResult
from reslint.model.services.entry_points import EntryPoint
from reslint.read.document import Document
from reslint.record import replace
from reslint.simulate.application.application import worst_answer
from reslint.simulate.application.entry_point import EntryPointResult
from reslint.simulate.verdict import is_graver


def with_needs(result: WorkloadResult, release_set: ReleaseSet) -> WorkloadResult:
    """A workload that environments share needs what it needs in any of them."""
    same = release_set.instances[result.workload.definition]
    calls = [call for w, loaded in same for call in loaded.release.calls.get(w, ())]
    if not calls:
        return result
    nodes = [(found, w) for w, loaded in same if (found := loaded.simulator.application)]
    answer = worst_answer(application.worst.get(node) for application, node in nodes)
    is_worse = answer and is_graver(answer.verdict, result.survival.verdict)
    return replace(result, calls=calls, nodes=nodes, answer=answer if is_worse else None)


def entry_point_results(release_set: ReleaseSet) -> Iterator[EntryPointResult]:
    """Each once, in the order of the input."""
    instances: dict[Document, list[tuple[EntryPoint, LoadedRelease]]] = defaultdict(list)
    for loaded in release_set.releases:
        for entry_point in loaded.release.entry_points:
            instances[entry_point.document].append((entry_point, loaded))
    for document, same in instances.items():
        nodes = [(found, document) for _, loaded in same if (found := loaded.simulator.application)]
        answer = worst_answer(application.worst.get(node) for application, node in nodes)
        entry_point, (_, release, cluster, _) = same[0]
        name = release.settings.cluster.name
        yield EntryPointResult(entry_point, release.target, name, cluster.has_zones, answer, nodes)
