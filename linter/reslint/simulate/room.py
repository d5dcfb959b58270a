"""The room on nodes: what DaemonSets leave, and how much of it other workloads may take."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from reslint.model.cluster import Cluster, NodeGroup
from reslint.model.constraints import HOSTNAME, ZONE, NodeSelection
from reslint.model.quantity import UNIT
from reslint.model.reach import reach, reach_of
from reslint.model.taints import Toleration
from reslint.model.workload import Role, Workload
from reslint.simulate.neighbours import MOST_TOGETHER, NOBODY, Neighbours
from reslint.simulate.scene import PLENTY, fitting

#: An amount of each of `Room.resources`.
Vector = tuple[int, ...]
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


class Room:
    def __init__(self, neighbours: Neighbours, cluster: Cluster) -> None:
        self._neighbours, self._cluster = neighbours, cluster
        self.is_limited = any(group.allocatable for group in cluster.groups)
        running = neighbours.running if self.is_limited else []
        asked = {workload: {**workload.pod.requests, "pods": UNIT} for workload in running}
        self.resources = sorted({name for one in asked.values() for name in one})
        self._nothing = (0,) * len(self.resources)
        self._needs = {w: tuple(one.get(r, 0) for r in self.resources) for w, one in asked.items()}
        self._crowds: list[tuple[Workload, ...]] = []
        self._loads: list[Load] = []
        self._own: dict[Workload, Load] = {}
        self._crowded: set[Workload] = set()
        self._excess: dict[tuple[NodeGroup, ...], Vector] = {}
        self._sums: dict[tuple[int, ...], Load] = {}
        self._rooms = self._survey(running)

    def needs(self, workload: Workload) -> Vector:
        return self._needs.get(workload, ())

    def of(self, group: NodeGroup) -> NodeRoom:
        return self._rooms[group]

    def crowd(self, index: int) -> tuple[Workload, ...]:
        return self._crowds[index]

    def is_in_crowd(self, workload: Workload) -> bool:
        """Whether too many workloads have its reach for their pods to be placed together."""
        return workload in self._crowded

    def shape_of(self, workload: Workload) -> Hashable:
        return self._needs[workload], self._own[workload]

    def is_overbooked(self, workload: Workload) -> bool:
        """Whether the workloads that are confined to its nodes ask for more than those have."""
        if not self.is_limited:
            return False
        allowed = reach_of(workload.pod, self._cluster).allowed
        if allowed not in self._excess:
            self._excess[allowed] = self._excess_on(set(allowed))
        return any(map(min, self._excess[allowed], self.needs(workload)))

    def _excess_on(self, groups: set[NodeGroup]) -> Vector:
        inside = {index for group in groups for index in self.of(group).crowds}
        outside = {
            i for group, room in self._rooms.items() if group not in groups for i in room.crowds
        }
        excess = self.load(tuple(sorted(inside - outside))).total
        for group in groups:
            nodes = PLENTY if group.size is None else group.size
            excess = minus(excess, tuple(nodes * amount for amount in self.of(group).free))
        return excess

    def load(self, crowds: tuple[int, ...]) -> Load:
        if crowds not in self._sums:
            self._sums[crowds] = self._added(self._loads[index] for index in crowds)
        return self._sums[crowds]

    def load_beside(self, workload: Workload, crowds: tuple[int, ...]) -> Load:
        """The load of the others, on nodes where this workload may run."""
        own = self._own.get(workload) or self._added(())
        return Load(*map(minus, self.load(crowds), own))

    def _survey(self, running: Sequence[Workload]) -> dict[NodeGroup, NodeRoom]:
        free = {group: self._allocatable(group) for group in self._cluster.groups}
        crowds: dict[NodeGroup, list[int]] = defaultdict(list)
        by_reach = defaultdict(list)
        for workload in running:
            pod = workload.pod
            by_reach[pod.node_selection, pod.tolerations, workload.role].append(workload)
        for (*_, role), workloads in by_reach.items():
            load = self._added(self._loads_of(workloads))
            for group in reach_of(workloads[0].pod, self._cluster).allowed:
                if role is Role.DAEMON:
                    free[group] = minus(free[group], load.node)
                else:
                    crowds[group].append(len(self._crowds))
            self._crowds.append(tuple(workloads))
            self._loads.append(load)
            if len({(w.namespace, w.name) for w in workloads if w.floor}) > MOST_TOGETHER:
                self._crowded.update(workloads)
        return {group: NodeRoom(room, tuple(crowds[group])) for group, room in free.items()}

    def _allocatable(self, group: NodeGroup) -> Vector:
        stated = group.allocatable or {}
        is_complete = bool(stated) and self._cluster.source == "nodes"
        return tuple(
            stated.get(name, 0 if is_complete and name not in _UNIVERSAL else PLENTY)
            for name in self.resources
        )

    def _loads_of(self, workloads: list[Workload]) -> Iterator[Load]:
        """Copies of a workload in several folders never run together: the largest counts."""
        copies = defaultdict(list)
        for one in workloads:
            copies[one.kind, one.namespace, one.name, one.component].append(one)
        for same in copies.values():
            loads = [self._load_of(one) for one in same]
            parts = zip(*loads, strict=True)
            load = Load(*(tuple(map(max, self._nothing, *part)) for part in parts))
            self._own.update(dict.fromkeys(same, load))
            yield load

    def _load_of(self, workload: Workload) -> Load:
        pods = 1 if workload.role is Role.DAEMON else workload.floor
        apart = {
            t.topology_key for t in workload.pod.anti_affinity if t.required and t.selects_self
        }
        counts = (min(pods, 1) if HOSTNAME in apart else pods, self._most_in_zone(workload), pods)
        return Load(*(tuple(need * n for need in self._needs[workload]) for n in counts))

    def _most_in_zone(self, workload: Workload) -> int:
        pod, pods = workload.pod, workload.floor
        spreads = [one for one in pod.spreads if one.hard and one.topology_key != HOSTNAME]
        if len(spreads) != 1 or spreads[0].topology_key != ZONE or not spreads[0].counts_self:
            return pods
        if pod.scheduler or any(one != NOBODY for one in self._neighbours.ties(workload).counted):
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
    where = reach(selection, tolerations, cluster)
    if where.unknown_zone or where.named_nodes:
        return 1
    return len({group.zone for group in where.allowed if group.zone and group.size != 0}) or 1


def minus(room: Vector, taken: Vector) -> Vector:
    return tuple([max(free - amount, 0) for free, amount in zip(room, taken, strict=True)])


def sure_slots(nodes: list[tuple[int, Vector]], needs: Vector, most: int, load: Vector) -> int:
    """The pods, at `most` to a node, that fit on (count, room) nodes wherever `load` lands."""
    held = [(count, room, min(most, fitting(room, needs))) for count, room in nodes]
    lost = sum(
        _lost_slots([(n, room[index], pods) for n, room, pods in held if pods], need, load[index])
        for index, need in enumerate(needs)
        if need and load[index]
    )
    return max(sum(count * pods for count, _, pods in held) - lost, 0)


def _lost_slots(nodes: list[tuple[int, int, int]], need: int, load: int) -> int:
    """A node loses its first slot once its slack is used up, and one more with each `need`."""
    # The least that a slot can cost on each sort of node: as the first, or as one of all.
    prices = sorted(
        (min(room - pods * need + 1, (room - need + 1) // pods) or 1, count * pods)
        for count, room, pods in nodes
    )
    lost, left = 0, load
    for price, slots in prices:
        taken = min(slots, left // price)
        lost, left = lost + taken, left - taken * price
    return min(lost, sum(count for count, _, _ in nodes) + load // need)
