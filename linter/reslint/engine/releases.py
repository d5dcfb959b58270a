"""What the engine is given: clusters, each with the releases that share it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct, field

from reslint.errors import InputError
from reslint.model.cluster.nodes import Cluster
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.read.document import Document
from reslint.record import Record
from reslint.simulate.simulator import Simulator
from reslint.simulate.verdict import VERDICTS
from reslint.sources.source import LoadedTarget, Progress

if TYPE_CHECKING:
    from reslint.sources.declared.account import AccountedRelease


class LoadedRelease(NamedTuple):
    """One release, with its source and its cluster, ready for the rules."""

    source: LoadedTarget
    release: Release
    cluster: Cluster
    simulator: Simulator


class LoadedCluster(Record):
    """The releases that share a cluster."""

    #: One that is deployed beside several alternatives is here once for each.
    releases: list[LoadedRelease]

    def combinations(self) -> list[list[Release]]:
        """Return the sets of releases that are on the cluster at the same time."""
        found = defaultdict(list)
        for loaded in self.releases:
            found[loaded.release.whole].append(loaded.release)
        return list(found.values())


class ReleaseSet(Struct, eq=False, dict=True):
    """The clusters of one run, and what there is to say about reading their releases."""

    clusters: list[LoadedCluster] = field(default_factory=list)
    #: In the order given. One with several environments has a release for each.
    sources: Sequence[LoadedTarget] = ()
    errors: list[InputError] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: The config has other releases, so a waiver that matches nothing here may still be of use.
    is_partial: bool = True
    #: What became of each declared release.
    account: list["AccountedRelease"] = field(default_factory=list)
    #: The other targets on those clusters. They take part, and no rule is run on them.
    neighbours: Sequence[LoadedTarget] = ()
    #: By name, the neighbours that could not be loaded whole.
    unread_neighbours: Mapping[str, InputError] = field(default_factory=dict)
    #: Told how far their simulation and their rules have got.
    progress: Progress | None = None

    def by_zones(self) -> Iterator[tuple[Cluster, list[Release]]]:
        """Each cluster once, unless it is only assumed and some releases name other zones."""
        for shared in self.clusters:
            groups: dict[Cluster, list[Release]] = {}
            for loaded in shared.releases:
                groups.setdefault(loaded.cluster, []).append(loaded.release)
            yield from groups.items()

    @cached_property
    def releases(self) -> list[LoadedRelease]:
        """Those of every cluster, in the order of their sources."""
        rank = {source: index for index, source in enumerate(self.sources)}
        releases = (loaded for cluster in self.clusters for loaded in cluster.releases)
        return sorted(releases, key=lambda loaded: rank[loaded.source])

    def source_of(self, document: Document) -> LoadedTarget | None:
        return self._sources.get(document)

    @cached_property
    def _sources(self) -> dict[Document, LoadedTarget]:
        sources = (*self.neighbours, *self.sources)
        return {document: source for source in sources for document in source.reading.documents}

    @cached_property
    def ranks(self) -> dict[Document, int]:
        """Each object's position in the input."""
        documents = (document for source in self.sources for document in source.reading.documents)
        return {document: rank for rank, document in enumerate(documents)}

    @cached_property
    def instances(self) -> dict[object, list[tuple[Workload, LoadedRelease]]]:
        """By its `definition`, each judged workload in each of its environments."""
        found: dict[object, list[tuple[Workload, LoadedRelease]]] = defaultdict(list)
        for loaded in self.releases:
            for workload in loaded.release.workloads:
                found[workload.definition].append((workload, loaded))
        return found

    @cached_property
    def workloads(self) -> dict[Workload, LoadedRelease]:
        """Each judged workload once, in input order. A shared one is taken where it fares worst."""
        worst = (min(s, key=_resilience) if s[1:] else s[0] for s in self.instances.values())
        return dict(sorted(worst, key=lambda pair: self.ranks[pair[0].document]))


def _resilience(pair: tuple[Workload, LoadedRelease]) -> tuple[int, ...]:
    workload, loaded = pair
    if workload.type is not WorkloadType.SCALABLE:
        return ()
    try:
        survival = loaded.simulator.survival(workload)
        return VERDICTS.index(survival.verdict), survival.survivors, len(workload.budgets)
    except Exception:
        return ()  # It sorts first, so the crash recurs where it is reported.
