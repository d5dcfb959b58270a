"""Proves by counting that pods cannot all stand on some nodes, however many workloads there are.

Each count gives pods and nodes a weight such that the pods on a node never outweigh it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache, cached_property
from typing import Literal, NamedTuple

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.simulate.cluster.build import ProblemBuilder
from reslint.simulate.inputs.constraints import has_node_name, host_ports
from reslint.simulate.scheduling.problem import UNLIMITED
from reslint.simulate.scheduling.solver import Solver

Groups = tuple[NodeGroup, ...]
Fullness = Literal["everywhere", "in-a-zone", "nowhere"]
#: Of each resource, the sizes of pod that room is counted in, at most.
_MOST_SIZES = 16


class _Region(NamedTuple):
    groups: Groups
    #: None where these are all the nodes that a workload may use.
    zone: str | None


class _Tally(NamedTuple):
    """What is left on some nodes once they have the pods that they are owed; below 0 if short."""

    #: By resource and size, in whole pieces of that size.
    pieces: dict[tuple[int, int], int]
    #: By something of which a node has one.
    seats: dict[Hashable, int]


class OvercommitCheck:
    def __init__(self, stage: ProblemBuilder, problems: Callable[[Workload], list[Solver]]) -> None:
        self._stage, self._problems = stage, problems
        self._tally, self._regions = cache(self._count), cache(_regions)

    def is_overbooked(self, workload: Workload) -> bool:
        """Whether some nodes that it needs are owed more pods, its own among them, than fit."""
        return any(
            self._owed(workload, region.zone, at_best=True)
            and self._exceeds(self._tally(region, True), workload, more=0)
            for region in self._regions(self._allowed(workload))
        )

    def fullness(self, workload: Workload) -> Fullness:
        """Where the pods that are sure to run leave no place for one more of these."""
        regions = self._regions(self._allowed(workload))
        whole, *zones = (
            self._exceeds(self._tally(one, False), workload, more=1) for one in regions
        )
        is_zoned = bool(zones) and all(group.zone for group in regions[0].groups)
        if whole or (is_zoned and all(zones)):
            return "everywhere"
        return "in-a-zone" if any(zones) else "nowhere"

    def _exceeds(self, tally: _Tally, workload: Workload, more: int) -> bool:
        needs = self._stage.resources.needs(workload)
        return any(tally.seats.get(seat, UNLIMITED) < more for seat in _seats(workload)) or any(
            needs[index] >= size and left < more * (needs[index] // size)
            for (index, size), left in tally.pieces.items()
        )

    def _count(self, region: _Region, at_best: bool) -> _Tally:
        room, owed = self._stage.resources, self._debts(region, at_best)
        nodes = [
            (UNLIMITED if group.size is None else group.size, room.of(group).free)
            for group in region.groups
        ]
        pieces = {}
        for index in range(len(room.resources)):
            asked: Counter[int] = Counter()
            for workload, pods in owed:
                asked[room.needs(workload)[index]] += pods
            heaviest = sorted(filter(None, asked), key=lambda need: -need * asked[need])
            rooms = {free[index] for count, free in nodes if count}
            for size in {1, *heaviest[:_MOST_SIZES]}:
                held = sum(count * (free[index] // size) for count, free in nodes)
                taken = (n * _pieces(need, size, rooms) for need, n in asked.items())
                pieces[index, size] = held - sum(taken)
        seated: Counter[Hashable] = Counter()
        for workload, pods in owed:
            seated.update(dict.fromkeys(_seats(workload), pods))
        seats = sum(count for count, _ in nodes)
        return _Tally(pieces, {seat: seats - pods for seat, pods in seated.items()})

    def _debts(self, region: _Region, at_best: bool) -> list[tuple[Workload, int]]:
        inside = set(region.groups)
        return [
            (workload, self._owed(workload, region.zone, at_best=at_best))
            for first in region.groups
            for groups, workloads in self._confined.get((region.zone, first), ())
            if inside.issuperset(groups)
            for workload in workloads
        ]

    def _owed(self, workload: Workload, zone: str | None, *, at_best: bool) -> int:
        """With all the pods that could start, or else with those that are sure to."""
        owed = []
        for problem in self._problems(workload):
            bounds = problem.bounds
            pods = bounds.ready.max if at_best else bounds.ready.min
            owed.append(pods if zone is None else bounds.least_in_zone(zone, pods))
        return min(owed)

    @cached_property
    def _confined(self) -> dict[Hashable, list[tuple[Groups, list[Workload]]]]:
        """The workloads of each region, filed under its zone and its first group."""
        by_reach = defaultdict(list)
        for one in self._stage.inputs.neighbours.standing:
            if one.type is not WorkloadType.DAEMON_SET and one.floor:
                by_reach[one.pod.node_selection, one.pod.tolerations].append(one)
        confined: dict[Hashable, list[tuple[Groups, list[Workload]]]] = defaultdict(list)
        for workloads in by_reach.values():
            for groups, zone in self._regions(self._allowed(workloads[0])):
                if groups:
                    confined[zone, groups[0]].append((groups, workloads))
        return confined

    def _allowed(self, workload: Workload) -> Groups:
        return eligible_nodes(workload.pod, self._stage.cluster).allowed


def _pieces(need: int, size: int, rooms: set[int]) -> int:
    """No node holds two pods that each take over half of it, so one pays for its waste too."""
    if 2 * need <= max(rooms, default=0):
        return need // size
    costs = (room // size - (room - need) // size for room in rooms if room >= need)
    return min(costs, default=need // size)


def _regions(allowed: Groups) -> list[_Region]:
    """The whole first, then each zone of it."""
    zones = dict.fromkeys(group.zone for group in allowed if group.zone)
    parts = (_Region(tuple(g for g in allowed if g.zone == zone), zone) for zone in zones)
    return [_Region(allowed, None), *parts]


def _seats(workload: Workload) -> Iterator[Hashable]:
    """No two pods that want the same one share a node, whatever their revision."""
    pod = workload.pod
    yield from host_ports(pod)
    for term in () if pod.scheduler or has_node_name(pod) else pod.anti_affinity:
        is_mutual = term.required and term.selects_self and term.selects_other_revisions
        if is_mutual and term.topology_key == HOSTNAME:
            yield term.matched, term.namespaces, term.namespace_selector
