"""Proves that pods cannot all fit on some nodes, however many workloads there are.

Each count gives pods and nodes a weight such that the pods on a node never outweigh it. So where
the pods that must run on some nodes outweigh those nodes, no order of scheduling places them all.
Failing that, those with the largest pods are searched: if they do not fit, more will not help.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache, cached_property
from itertools import islice
from typing import Literal, NamedTuple

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import UNLIMITED, NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.record import Record
from reslint.simulate.cluster.build import Assumption, ProblemBuilder
from reslint.simulate.cluster.resources import Competitors, competitors_on
from reslint.simulate.cluster.workloads import Solution, WorkloadInput
from reslint.simulate.inputs.constraints import host_ports, uses_default_scheduler
from reslint.simulate.inputs.related import MAX_JOINT_WORKLOADS, NO_PODS, term_scope
from reslint.simulate.scheduling.problem import SchedulingProblem, ceil_div
from reslint.simulate.scheduling.solver import searched_placements

_NodeGroups = tuple[NodeGroup, ...]
#: Each resource is counted in units of at most this many sizes of request.
_MAX_UNIT_SIZES = 16
_MAX_WORKLOADS_TRIED = 8
#: A task may have ended, and a DaemonSet is already taken from each node's resources.
_ALWAYS_RUNNING = (WorkloadType.SCALABLE, WorkloadType.BARE_POD)


class _NodeSubset(NamedTuple):
    groups: _NodeGroups
    #: None where these are all the nodes that a workload may use.
    zone: str | None


class _Remainder(Record):
    """What is left on some nodes once they have their required pods; below 0 if they are short."""

    #: By resource and unit size, in whole units.
    units: dict[tuple[int, int], int]
    #: By exclusive key, the nodes that do not yet hold it.
    nodes: dict[Hashable, int]


class OvercommitCheck:
    """Says whether the pods that must run on a workload's nodes are more than those can hold."""

    def __init__(self, builder: ProblemBuilder, solve: Callable[[Workload, int], Solution]) -> None:
        self._builder, self._resources, self._solve = builder, builder.resources, solve
        self._remainder, self._subsets = cache(self._count), cache(_whole_and_by_zone)
        self._too_large = cache(self._search_largest)

    def is_overcommitted(self, workload: Workload, pods: int) -> bool:
        """Whether some pod stays Pending in every order, though perhaps another workload's."""
        subsets = self._subsets_of(workload)
        if any(
            self._required(workload, subset.zone, all_start=True)
            and self._is_short(self._remainder(subset, all_start=True), workload, more=0)
            for subset in subsets
        ):
            return True
        searches = [solver.searched for solver in self._solve(workload, pods)[1]]
        if None in searches:
            nodes = map(self._resources.on, subsets[0].groups)
            return workload in self._too_large(competitors_on(nodes))
        return all(found and found.is_exact and not found.can_all_start for found in searches)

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
        counts = (group.size_or_unlimited for group in subset.groups)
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
        for bounds in (solver.bounds for solver in self._solve(workload, workload.floor)[1]):
            pods = bounds.ready.max if all_start else bounds.ready.min
            counts.append(pods if zone is None else bounds.least_in_zone(zone, pods))
        return min(counts)

    @cached_property
    def _confined(self) -> dict[Hashable, list[tuple[_NodeGroups, list[Workload]]]]:
        """The workloads of each subset, filed under its zone and its first group."""
        alike = defaultdict(list)
        for workload in self._builder.inputs.matcher.unevictable:
            if workload.type in _ALWAYS_RUNNING and workload.floor:
                alike[workload.pod.node_selection, workload.pod.tolerations].append(workload)
        confined: dict[Hashable, list[tuple[_NodeGroups, list[Workload]]]] = defaultdict(list)
        for workloads in alike.values():
            for groups, zone in self._subsets_of(workloads[0]):
                if groups:
                    confined[zone, groups[0]].append((groups, workloads))
        return confined

    def _subsets_of(self, workload: Workload) -> list[_NodeSubset]:
        return self._subsets(eligible_nodes(workload.pod, self._builder.cluster).allowed)

    def _search_largest(self, competitors: Competitors) -> frozenset[Workload]:
        """Return a few workloads that cannot all start, even with no others; else none."""
        inputs: dict[Workload, WorkloadInput] = {}
        for workload, own in islice(self._largest_first(competitors), _MAX_WORKLOADS_TRIED):
            tried = inputs | {workload: own}
            joint = self._builder.joint(tried, Assumption())
            if inputs and not _has_a_node_for_each(joint):
                searched = searched_placements(joint)
                if searched is None:
                    continue
                if not searched.can_all_start:
                    return frozenset(tried)
            inputs = tried
            if len(inputs) == MAX_JOINT_WORKLOADS:
                break
        return frozenset()

    def _largest_first(self, competitors: Competitors) -> Iterator[tuple[Workload, WorkloadInput]]:
        """Yield first the workloads of which one pod takes the largest part of a node."""
        resources, wanted = self._resources, set(competitors)
        nodes = map(resources.on, self._builder.cluster.groups)
        frees = (node.free for node in nodes if not wanted.isdisjoint(node.competitors))
        largest = [max(1, *column) for column in zip(*frees, strict=True)]

        def part_of_a_node(workload: Workload) -> float:
            amounts = zip(resources.requests(workload), largest, strict=True)
            return max(request / free for request, free in amounts)

        workloads = (w for index in competitors for w in resources.peers[index] if w.floor)
        for workload in sorted(workloads, key=part_of_a_node, reverse=True):
            own, solvers = self._solve(workload, workload.floor)
            may_fit = all(solver.bounds.ready.max == workload.floor for solver in solvers)
            if may_fit and not own.is_task and self._is_independent(own):
                yield workload, own

    def _is_independent(self, own: WorkloadInput) -> bool:
        """Whether leaving other pods out can only give it more feasible nodes."""
        counts_others = any(matched != NO_PODS for matched in own.related.counted_by_spread)
        follows_others = own.constraints.affinity or own.related.sharing_a_pvc
        has_known_pods = own.quota.min_pods == own.quota.max_pods and not own.unsupported
        assumes_nothing = self._builder.assumptions(own.constraints) == [Assumption()]
        return has_known_pods and assumes_nothing and not (counts_others or follows_others)


def _has_a_node_for_each(problem: SchedulingProblem) -> bool:
    """Whether every zone has a node for each pod that it may get, so that a search is in vain."""
    nodes: Counter[str | None] = Counter()
    for node_set in problem.node_sets:
        nodes[node_set.zone] += node_set.nodes if all(node_set.allows) else 0
    return min(nodes.values()) >= sum(ceil_div(group.pods, len(nodes)) for group in problem.groups)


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
    for term in pod.anti_affinity if uses_default_scheduler(pod) else ():
        is_mutual = term.required and term.selects_self and term.selects_other_revisions
        if is_mutual and term.topology_key == HOSTNAME:
            yield term_scope(term)
