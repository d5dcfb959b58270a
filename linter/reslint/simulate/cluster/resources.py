"""The room on nodes: what DaemonSets leave, and how much of it other workloads may take."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from reslint.model.cluster.eligible import eligible_nodes, nodes_matching
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME, ZONE, NodeSelection
from reslint.model.kube.quantity import UNIT
from reslint.model.kube.taints import Toleration
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.simulate.inputs.related import MOST_TOGETHER, NO_PODS, Neighbours
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.problem import UNLIMITED
from reslint.simulate.scheduling.slots import Share, Vector

#: Every real node has these, so a description that leaves one out sets no limit on it.
_UNIVERSAL = ("pods", "cpu", "memory", "ephemeral-storage")


class Load(NamedTuple):
    """The most that some workloads can put on one node, in one zone, and in all."""

    node: Vector
    zone: Vector
    total: Vector


class NodeRoom(NamedTuple):
    free: Vector
    #: The sets of workloads, each with one reach, that may run here.
    crowds: tuple[int, ...]


class NodeResources:
    def __init__(self, neighbours: Neighbours, cluster: Cluster) -> None:
        self._neighbours, self._cluster = neighbours, cluster
        self.is_limited = any(group.allocatable for group in cluster.groups)
        running = neighbours.standing if self.is_limited else []
        asked = {workload: {**workload.pod.requests, "pods": UNIT} for workload in running}
        self.resources = sorted({name for one in asked.values() for name in one})
        self._nothing = (0,) * len(self.resources)
        self._needs = {w: tuple(one.get(r, 0) for r in self.resources) for w, one in asked.items()}
        self._crowds: list[tuple[Workload, ...]] = []
        self._loads: list[Load] = []
        self._own: dict[Workload, Load] = {}
        self._crowded: set[Workload] = set()
        self._share: dict[Workload, Share] = {}
        self._shares: list[Counter[Share]] = []
        self._share_sums: dict[tuple[int, ...], Counter[Share]] = {}
        self._sums: dict[tuple[int, ...], Load] = {}
        self._groups: dict[int, tuple[tuple[Workload, ...], frozenset[Workload]]] = {}
        self._interned: dict[frozenset[Workload], frozenset[Workload]] = {}
        self._in_zone: dict[frozenset[Workload], int] = {}
        self._rooms = self._survey(running)

    def needs(self, workload: Workload) -> Vector:
        return self._needs.get(workload, self._nothing)

    def of(self, group: NodeGroup) -> NodeRoom:
        return self._rooms[group]

    def crowd(self, index: int) -> tuple[Workload, ...]:
        return self._crowds[index]

    def is_in_crowd(self, workload: Workload) -> bool:
        """Whether too many workloads have its reach for their pods to be placed together."""
        return workload in self._crowded

    def shape_of(self, workload: Workload) -> Hashable:
        return self._needs[workload], self._own[workload]

    def load(self, crowds: tuple[int, ...]) -> Load:
        if crowds not in self._sums:
            self._sums[crowds] = self._added(self._loads[index] for index in crowds)
        return self._sums[crowds]

    def load_beside(self, workload: Workload, crowds: tuple[int, ...]) -> Load:
        """The load of the others, on nodes where this workload may run."""
        own = self._own.get(workload) or self._added(())
        return Load(*map(minus, self.load(crowds), own))

    def shares(self, crowds: tuple[int, ...]) -> Counter[Share]:
        """How many workloads take each."""
        if crowds not in self._share_sums:
            self._share_sums[crowds] = Counter()
            for index in crowds:
                self._share_sums[crowds].update(self._shares[index])
        return self._share_sums[crowds]

    def shares_beside(self, workload: Workload, crowds: tuple[int, ...]) -> Counter[Share]:
        own = [self._share[workload]] if workload in self._share else []
        return self.shares(crowds) - Counter(own)

    def blockers_in_zone(self, workload: Workload) -> int:
        """The most pods in one zone that each keep this workload's off a node."""
        groups = {self._group(found) for found in self._neighbours.blockers(workload)}
        own = self._most_in_zone(workload)
        return sum(self._in_zone[group] - own * (workload in group) for group in groups)

    def _group(self, found: tuple[Workload, ...]) -> frozenset[Workload]:
        """The very same set for equal lists, so that a long one is counted and compared once."""
        if id(found) not in self._groups:
            group = frozenset(
                w for w in found if w.keeps_running and w.type is not WorkloadType.DAEMON_SET
            )
            group = self._interned.setdefault(group, group)
            self._groups[id(found)] = found, group  # Holding `found` keeps its id from reuse.
            if group not in self._in_zone:
                self._in_zone[group] = sum(map(self._most_in_zone, group))
        return self._groups[id(found)][1]

    def _survey(self, running: Sequence[Workload]) -> dict[NodeGroup, NodeRoom]:
        free = {group: self._allocatable(group) for group in self._cluster.groups}
        crowds: dict[NodeGroup, list[int]] = defaultdict(list)
        by_reach = defaultdict(list)
        for workload in running:
            pod = workload.pod
            by_reach[pod.node_selection, pod.tolerations, workload.type].append(workload)
        for (*_, workload_type), workloads in by_reach.items():
            loads = dict(self._loads_of(workloads))
            for group in eligible_nodes(workloads[0].pod, self._cluster).allowed:
                if workload_type is WorkloadType.DAEMON_SET:
                    # A pod that is too large for the node stays Pending, and takes nothing.
                    whole = self._allocatable(group)
                    placed = (load for load in loads.values() if pods_that_fit(whole, load.node))
                    free[group] = minus(free[group], self._added(placed).node)
                else:
                    crowds[group].append(len(self._crowds))
            self._crowds.append(tuple(workloads))
            self._loads.append(self._added(loads.values()))
            self._shares.append(Counter(self._share[one] for one in loads))
            if len({(w.namespace, w.name) for w in workloads if w.floor}) > MOST_TOGETHER:
                self._crowded.update(workloads)
        return {group: NodeRoom(room, tuple(crowds[group])) for group, room in free.items()}

    def _allocatable(self, group: NodeGroup) -> Vector:
        stated = group.allocatable or {}
        is_complete = bool(stated) and self._cluster.source == "nodes"
        return tuple(
            stated.get(name, 0 if is_complete and name not in _UNIVERSAL else UNLIMITED)
            for name in self.resources
        )

    def _loads_of(self, workloads: list[Workload]) -> Iterator[tuple[Workload, Load]]:
        for workload in workloads:
            counts, needs = self._counts_of(workload), self._needs[workload]
            self._own[workload] = Load(*(tuple(need * pods for need in needs) for pods in counts))
            self._share[workload] = Share(needs, *counts)
            yield workload, self._own[workload]

    def _counts_of(self, workload: Workload) -> tuple[int, ...]:
        """The most pods on one node, in one zone, and in all."""
        pods = 1 if workload.type is WorkloadType.DAEMON_SET else workload.floor
        apart = {
            t.topology_key for t in workload.pod.anti_affinity if t.required and t.selects_self
        }
        in_zone = self._most_in_zone(workload)
        return min(pods, 1) if HOSTNAME in apart else pods, in_zone, pods

    def _most_in_zone(self, workload: Workload) -> int:
        pod, pods = workload.pod, workload.floor
        spreads = [one for one in pod.spreads if one.hard and one.topology_key != HOSTNAME]
        if len(spreads) != 1 or spreads[0].topology_key != ZONE or not spreads[0].counts_self:
            return pods
        if pod.scheduler or any(one != NO_PODS for one in self._neighbours.ties(workload).counted):
            return pods
        zones = _zones_with_nodes(pod.node_selection, pod.tolerations, self._cluster)
        return min(pods, (pods + (zones - 1) * spreads[0].max_skew) // zones)

    def _added(self, loads: Iterable[Load]) -> Load:
        parts = zip(Load(self._nothing, self._nothing, self._nothing), *loads, strict=True)
        return Load(*(tuple(map(sum, zip(*part, strict=True))) for part in parts))


@lru_cache(maxsize=256)
def _zones_with_nodes(
    selection: NodeSelection, tolerations: tuple[Toleration, ...], cluster: Cluster
) -> int:
    """The zones that are sure to be domains of a zone spread."""
    where = nodes_matching(selection, tolerations, cluster)
    if where.unknown_zone or where.named_nodes:
        return 1
    return len({group.zone for group in where.allowed if group.zone and group.size != 0}) or 1


def minus(room: Vector, taken: Vector) -> Vector:
    return tuple([max(free - amount, 0) for free, amount in zip(room, taken, strict=True)])
