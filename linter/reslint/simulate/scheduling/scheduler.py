"""Runs the scheduler's filters on a problem in which identical nodes are not told apart."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, partial
from operator import mul
from typing import TypeVar

from reslint.model.cluster.nodes import UNLIMITED
from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.inputs.constraints import TopologySpread
from reslint.simulate.scheduling.filters import DomainOf, Filter
from reslint.simulate.scheduling.filters.inter_pod_affinity import pod_affinity, pod_anti_affinity
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.filters.pod_topology_spread import pod_topology_spread
from reslint.simulate.scheduling.filters.volume_binding import volume_binding
from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.results import Status

#: The pods of each group on one node.
PodCounts = tuple[int, ...]
#: For each node set, its occupied nodes, sorted. A pooled set has all its pods on one.
Assignment = tuple[tuple[PodCounts, ...], ...]
#: A node: the index of its set, and its pods.
FeasibleNode = tuple[int, PodCounts]
T = TypeVar("T", bound=Hashable)

#: The nodes that one search may look at. Counting work, not time, keeps answers repeatable.
WORK = 250_000


class TooCostlyError(Exception):
    """A search has used up its `WorkLimit`."""


class WorkLimit:
    """The work that one search has left."""

    def __init__(self) -> None:
        self.left = WORK

    def charge(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise TooCostlyError


class Scheduler:
    """The filtering phase of kube-scheduler. Scores guarantee nothing, so any node may win."""

    def __init__(
        self, problem: SchedulingProblem, pooled: tuple[bool, ...], work: WorkLimit
    ) -> None:
        self.problem, self._pooled, self._work = problem, pooled, work
        self._empty: PodCounts = (0,) * len(problem.groups)
        self._fits = cache(partial(_fits, problem))
        self._domain_of = {key: _domain_of(problem, key) for key in problem.topology_keys}
        self._domain_of[HOSTNAME] = lambda node: node
        self._sets = [(index, each) for index, each in enumerate(problem.node_sets) if each.nodes]
        self._conflicts: list[dict[str, set[int]]] = [defaultdict(set) for _ in problem.groups]
        for index, group in enumerate(problem.groups):
            for term in group.anti_affinity:
                for other in term.groups:
                    self._conflicts[index][term.topology_key].add(other)
                    self._conflicts[other][term.topology_key].add(index)

    def feasible_nodes(self, state: Assignment, group: int) -> list[FeasibleNode]:
        """Where the next pod of this group may go."""
        self._work.charge(len(state) + sum(map(len, state)))
        allowed = [index for index, node_set in self._sets if node_set.allows[group]]
        nodes = [node for node in self._distinct_nodes(state, allowed) if self._fits(node, group)]
        for passes in self._filters(state, group) if nodes else ():
            nodes = list(filter(passes, nodes))
        self._work.charge(len(nodes))
        return nodes

    def with_new_pod(
        self, state: Assignment, group: int, volume_at: int | None = None
    ) -> list[Assignment]:
        """Each way to schedule one more pod. `volume_at` is the node set that had its volume."""
        return [
            self.changed(state, node, group)
            for node in self.feasible_nodes(state, group)
            if volume_at is None or self.problem.can_reach_volume(group, node[0], volume_at)
        ]

    def step(self, state: Assignment, first_group: int = 0) -> tuple[list[Assignment], bool]:
        """Each way to schedule one of the Pending pods, and whether scheduling may end here."""
        groups, successors, may_be_final = self.problem.groups, [], True
        for index, placed in enumerate(totals(state, len(groups))[first_group:], first_group):
            found = self.with_new_pod(state, index) if placed < groups[index].pods else []
            successors += found
            may_be_final = may_be_final and (not found or placed >= groups[index].min_pods)
        return successors, may_be_final

    def changed(self, state: Assignment, node: FeasibleNode, group: int, by: int = 1) -> Assignment:
        """With one more pod of this group on the node; with `by` at -1, one fewer."""
        index, pods = node
        if self._pooled[index] and state[index]:
            pods = state[index][0]
        nodes = list(state[index])
        if pods != self._empty:
            nodes.remove(pods)
        pods = with_pods(pods, group, by)
        if pods != self._empty:
            nodes.append(pods)
            nodes.sort()
        return (*state[:index], tuple(nodes), *state[index + 1 :])

    def _distinct_nodes(self, state: Assignment, sets: list[int]) -> Iterator[FeasibleNode]:
        for index in sets:
            if self._pooled[index] or len(state[index]) < self.problem.node_sets[index].nodes:
                yield index, self._empty
            for pods in () if self._pooled[index] else dict.fromkeys(state[index]):
                yield index, pods

    def _filters(self, state: Assignment, index: int) -> Iterator[Filter[FeasibleNode]]:
        group = self.problem.groups[index]
        for key, conflicting in self._conflicts[index].items():
            yield pod_anti_affinity(self._domain_of[key], _nodes_with(state, conflicting))
        for position, spread in enumerate(group.spreads):
            eligible = [i for i, node_set in self._sets if node_set.eligible[index][position]]
            yield self._spread(state, spread, eligible, self_match=index in spread.groups)
        if group.affinity:
            terms = [self._domain_of[term.topology_key] for term in group.affinity]
            matched = group.affinity[0].groups
            yield pod_affinity(terms, _nodes_with(state, matched), self_match=index in matched)
        if group.volumes_per_zone:
            placed = ((node, node[1][index]) for node in _nodes_with(state, [index]))
            zone_of = self._domain_of[self.problem.zone_key]
            yield volume_binding(zone_of, dict(group.volumes_per_zone), placed)
        # VolumeBinding: the first pod that mounts a volume binds it to its own domain.
        if (volume := group.shared_volume) and (mounting := _nodes_with(state, volume.groups)):
            domain_of = self._domain_of[volume.topology_key]
            bound = set(map(domain_of, mounting))
            yield lambda node: domain_of(node) in bound

    def _spread(
        self, state: Assignment, spread: TopologySpread, eligible: list[int], *, self_match: bool
    ) -> Filter[FeasibleNode]:
        domain_of, domains = self._domain_of[spread.topology_key], None
        if spread.topology_key == HOSTNAME:
            nodes = self._distinct_nodes(state, eligible)
            matching = [(node, _count([node[1]], spread.groups)) for node in nodes]
            domains = sum(self.problem.node_sets[index].nodes for index in eligible)
        else:  # The nodes of a set share their domain.
            matching = [((i, self._empty), _count(state[i], spread.groups)) for i in eligible]
        return pod_topology_spread(
            spread, domain_of, matching, self_match=self_match, domains=domains
        )


def poolable(problem: SchedulingProblem) -> tuple[bool, ...]:
    """The node sets that never run out of feasible nodes, where only the number of pods matters."""
    groups = problem.groups
    keys = {term.topology_key for group in groups for term in group.affinity}
    volume_keys = {group.volume_topology_key for group in groups}
    if problem.is_volume_contested or HOSTNAME in keys | volume_keys:
        return (False,) * len(problem.node_sets)
    keys = {limit.topology_key for group in groups for limit in group.spreads_and_anti_affinity}
    # In a rollout, the subject has the pods of two revisions.
    total = _requested(problem, with_pods(tuple(g.pods for g in groups), 0, groups[0].pods))
    return tuple(
        node_set.nodes >= UNLIMITED
        or (HOSTNAME not in keys and all(map(int.__ge__, node_set.free, total)))
        for node_set in problem.node_sets
    )


def with_pods(pods: PodCounts, group: int, by: int) -> PodCounts:
    return (*pods[:group], pods[group] + by, *pods[group + 1 :])


def totals(state: Assignment, groups: int) -> list[int]:
    """The placed pods of each group."""
    nodes = [pods for node_set in state for pods in node_set]
    return [sum(column) for column in zip(*nodes, strict=True)] if nodes else [0] * groups


def explore(starts: Iterable[T], step: Callable[[T], tuple[list[T], bool]]) -> Iterator[T]:
    """Every final state. `step` gives a state's successors, and whether it may be final itself."""
    seen = dict.fromkeys(starts)
    waiting = list(seen)
    while waiting:
        state = waiting.pop()
        successors, may_be_final = step(state)
        if may_be_final:
            yield state
        for successor in successors:
            if successor not in seen:
                seen[successor] = None
                waiting.append(successor)


def status_of(completions: Iterable[bool], failure: Status) -> Status:
    """Sum up a search, which says of each course of events whether it completes."""
    seen = set()
    try:
        for completes in completions:
            seen.add(completes)
            if len(seen) > 1:
                return "depends"
    except TooCostlyError:
        return "unknown"
    return failure if False in seen else "completes"


def _domain_of(problem: SchedulingProblem, key: str) -> DomainOf[FeasibleNode]:
    domains = [problem.domain(node_set, key) for node_set in problem.node_sets]
    return lambda node: domains[node[0]]


def _fits(problem: SchedulingProblem, node: FeasibleNode, group: int) -> bool:
    free = map(int.__sub__, problem.node_sets[node[0]].free, _requested(problem, node[1]))
    return pods_that_fit(free, problem.groups[group].requests) > 0


def _requested(problem: SchedulingProblem, pods: PodCounts) -> list[int]:
    by_resource = zip(*(group.requests for group in problem.groups), strict=True)
    return [sum(map(mul, pods, requests)) for requests in by_resource]


def _nodes_with(state: Assignment, groups: Iterable[int]) -> list[FeasibleNode]:
    return [(i, pods) for g in groups for i, nodes in enumerate(state) for pods in nodes if pods[g]]


def _count(nodes: Iterable[PodCounts], groups: Iterable[int]) -> int:
    return sum([pods[group] for pods in nodes for group in groups])
