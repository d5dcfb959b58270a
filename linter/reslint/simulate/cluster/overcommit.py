"""Proves by counting that pods cannot all fit on some nodes, however many workloads there are.

Each count gives pods and nodes a weight such that the pods on a node never outweigh it. So where
the pods that must run on some nodes outweigh those nodes, no order of scheduling places them all.
"""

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
from reslint.simulate.inputs.related import term_scope
from reslint.simulate.scheduling.problem import UNLIMITED
from reslint.simulate.scheduling.solver import Solver

_NodeGroups = tuple[NodeGroup, ...]
#: Each resource is counted in units of at most this many sizes of request.
_MAX_UNIT_SIZES = 16


class _NodeSubset(NamedTuple):
    groups: _NodeGroups
    #: None where these are all the nodes that a workload may use.
    zone: str | None


class _Remainder(NamedTuple):
    """What is left on some nodes once they have their required pods; below 0 if they are short."""

    #: By resource and unit size, in whole units.
    units: dict[tuple[int, int], int]
    #: By exclusive key, the nodes that do not yet hold it.
    nodes: dict[Hashable, int]


class OvercommitCheck:
    """Counts the pods that must run on a workload's nodes, in all and zone by zone."""

    def __init__(
        self, builder: ProblemBuilder, solvers: Callable[[Workload], list[Solver]]
    ) -> None:
        self._builder, self._resources, self._solvers = builder, builder.resources, solvers
        self._remainder, self._subsets = cache(self._count), cache(_whole_and_by_zone)

    def is_overcommitted(self, workload: Workload) -> bool:
        """Whether some nodes that it needs must take more pods, its own among them, than fit."""
        return any(
            self._required(workload, subset.zone, all_start=True)
            and self._is_short(self._remainder(subset, all_start=True), workload, more=0)
            for subset in self._subsets_of(workload)
        )

    def where_full(self, workload: Workload) -> Literal["everywhere", "in-a-zone", "nowhere"]:
        """Say where the pods that are sure to run leave no node for one more of these."""
        subsets = self._subsets_of(workload)
        remainders = (self._remainder(subset, all_start=False) for subset in subsets)
        whole, *zones = (self._is_short(left, workload, more=1) for left in remainders)
        is_zoned = bool(zones) and all(group.zone for group in subsets[0].groups)
        if whole or (is_zoned and all(zones)):
            return "everywhere"
        return "in-a-zone" if any(zones) else "nowhere"

    def _is_short(self, left: _Remainder, workload: Workload, more: int) -> bool:
        if any(left.nodes.get(key, UNLIMITED) < more for key in _exclusive_keys(workload)):
            return True
        requests = self._resources.requests(workload)
        return any(
            requests[index] >= size and units < more * (requests[index] // size)
            for (index, size), units in left.units.items()
        )

    def _count(self, subset: _NodeSubset, *, all_start: bool) -> _Remainder:
        resources, required = self._resources, self._required_pods(subset, all_start)
        counts = (UNLIMITED if group.size is None else group.size for group in subset.groups)
        nodes = list(zip(counts, (resources.on(g).free for g in subset.groups), strict=True))
        units = {}
        for index in range(len(resources.names)):
            pods_by_request: Counter[int] = Counter()
            for workload, pods in required:
                pods_by_request[resources.requests(workload)[index]] += pods
            sizes = sorted(filter(None, pods_by_request), key=lambda r: -r * pods_by_request[r])
            node_sizes = {free[index] for count, free in nodes if count}
            for size in {1, *sizes[:_MAX_UNIT_SIZES]}:
                offered = sum(count * (free[index] // size) for count, free in nodes)
                taken = (n * _units(r, size, node_sizes) for r, n in pods_by_request.items())
                units[index, size] = offered - sum(taken)
        held: Counter[Hashable] = Counter()
        for workload, pods in required:
            held.update(dict.fromkeys(_exclusive_keys(workload), pods))
        total = sum(count for count, _ in nodes)
        return _Remainder(units, {key: total - pods for key, pods in held.items()})

    def _required_pods(self, subset: _NodeSubset, all_start: bool) -> list[tuple[Workload, int]]:
        inside = set(subset.groups)
        return [
            (workload, self._required(workload, subset.zone, all_start=all_start))
            for first in subset.groups
            for groups, workloads in self._confined.get((subset.zone, first), ())
            if inside.issuperset(groups)
            for workload in workloads
        ]

    def _required(self, workload: Workload, zone: str | None, *, all_start: bool) -> int:
        """Count its pods in a zone or in all: of all that could start, or of those sure to."""
        counts = []
        for bounds in (solver.bounds for solver in self._solvers(workload)):
            pods = bounds.ready.max if all_start else bounds.ready.min
            counts.append(pods if zone is None else bounds.least_in_zone(zone, pods))
        return min(counts)

    @cached_property
    def _confined(self) -> dict[Hashable, list[tuple[_NodeGroups, list[Workload]]]]:
        """The workloads of each subset, filed under its zone and its first group."""
        alike = defaultdict(list)
        for workload in self._builder.inputs.matcher.unevictable:
            if workload.type is not WorkloadType.DAEMON_SET and workload.floor:
                alike[workload.pod.node_selection, workload.pod.tolerations].append(workload)
        confined: dict[Hashable, list[tuple[_NodeGroups, list[Workload]]]] = defaultdict(list)
        for workloads in alike.values():
            for groups, zone in self._subsets_of(workloads[0]):
                if groups:
                    confined[zone, groups[0]].append((groups, workloads))
        return confined

    def _subsets_of(self, workload: Workload) -> list[_NodeSubset]:
        return self._subsets(eligible_nodes(workload.pod, self._builder.cluster).allowed)


def _units(request: int, size: int, node_sizes: set[int]) -> int:
    """No node holds two pods that each take over half of it, so one pays for its waste too."""
    if 2 * request <= max(node_sizes, default=0):
        return request // size
    costs = (free // size - (free - request) // size for free in node_sizes if free >= request)
    return min(costs, default=request // size)


def _whole_and_by_zone(allowed: _NodeGroups) -> list[_NodeSubset]:
    zones = dict.fromkeys(group.zone for group in allowed if group.zone)
    parts = (_NodeSubset(tuple(g for g in allowed if g.zone == zone), zone) for zone in zones)
    return [_NodeSubset(allowed, None), *parts]


def _exclusive_keys(workload: Workload) -> Iterator[Hashable]:
    """Yield its host ports and anti-affinity terms: no two pods with the same one share a node."""
    pod = workload.pod
    yield from host_ports(pod)
    for term in () if pod.scheduler or has_node_name(pod) else pod.anti_affinity:
        is_mutual = term.required and term.selects_self and term.selects_other_revisions
        if is_mutual and term.topology_key == HOSTNAME:
            yield term_scope(term)
