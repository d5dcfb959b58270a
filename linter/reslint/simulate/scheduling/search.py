"""Every placement of a small problem, found by scheduling its pods in every order."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from reslint.model.cluster.nodes import UNLIMITED
from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.inputs.constraints import SUBJECT
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.problem import NodeSet, SchedulingProblem
from reslint.simulate.scheduling.results import PodsPerNode, Range, evenly, packed, span
from reslint.simulate.scheduling.scheduler import (
    Assignment,
    Scheduler,
    TooCostlyError,
    WorkLimit,
    explore,
    poolable,
    totals,
)

# Past these, a search would use up its work, so it is not begun.
_MAX_NODE_SETS = 64
_MAX_PODS = 48


@lru_cache(maxsize=256)
def search(problem: SchedulingProblem, *, by_node: bool = False) -> SearchedPlacements | None:
    """Return None where it takes too many steps. `by_node` keeps every node's own count."""
    if len(problem.node_sets) > _MAX_NODE_SETS:
        return None
    pooled = (False,) * len(problem.node_sets) if by_node else poolable(problem)
    if not all(pooled) and sum(group.pods for group in problem.groups) > _MAX_PODS:
        return None
    work = WorkLimit()
    try:
        states = list(_final_states(Scheduler(problem, pooled, work), work))
    except TooCostlyError:
        return None
    return SearchedPlacements(problem, pooled, states)


@lru_cache(maxsize=256)
def search_without_zone(before: SearchedPlacements, zone: str) -> SearchedPlacements | None:
    """Go on from each placement with the pods that the loss of a zone leaves."""
    is_lost = [node_set.zone == zone for node_set in before.problem.node_sets]
    starts = (
        tuple(() if lost else nodes for nodes, lost in zip(state, is_lost, strict=True))
        for state in before.states
    )
    return _resumed(before.problem.without_zone(zone), before.pooled, starts)


def search_without_node(before: SearchedPlacements, index: int) -> SearchedPlacements | None:
    """The same for the loss of an occupied node of this set."""
    if before.pooled[index]:
        by_node = search(before.problem, by_node=True)
        return by_node and search_without_node(by_node, index)
    starts = (
        (*state[:index], state[index][:lost] + state[index][lost + 1 :], *state[index + 1 :], ())
        for state in before.states
        for lost in range(len(state[index]))
    )
    after = before.problem.without_node(index, is_cordon=False)
    return _resumed(after, (*before.pooled, False), starts)


def _resumed(
    problem: SchedulingProblem, pooled: tuple[bool, ...], starts: Iterable[Assignment]
) -> SearchedPlacements | None:
    try:
        states = list(explore(starts, Scheduler(problem, pooled, WorkLimit()).step))
    except TooCostlyError:
        return None
    return SearchedPlacements(problem, pooled, states)


def _final_states(scheduler: Scheduler, work: WorkLimit) -> Iterator[Assignment]:
    """Add one pod in each round, so that it shows early when the work will run out."""
    problem = scheduler.problem
    states: dict[Assignment, None] = {((),) * len(problem.node_sets): None}
    for rounds_left in range(sum(group.pods for group in problem.groups), -1, -1):
        successors, before = [], work.left
        for state in states:
            found, may_be_final = scheduler.step(state)
            successors += found
            if may_be_final:
                yield state
        work_per_state, states = (before - work.left) / len(states), dict.fromkeys(successors)
        if not states:
            return
        # Rounds seldom shrink before half of the remaining pods are placed.
        if work_per_state * len(states) * rounds_left / 2 > work.left:
            raise TooCostlyError


class SearchedPlacements:
    """The `Placements` of the subject, read off the states in which scheduling can end."""

    def __init__(
        self, problem: SchedulingProblem, pooled: tuple[bool, ...], states: list[Assignment]
    ) -> None:
        self.problem, self.pooled, self.states = problem, pooled, states
        self.is_exact = all(g.min_pods == g.pods or g.may_be_absent for g in problem.groups)

    @cached_property
    def ready(self) -> Range:
        return span(map(_pods, self.every_placement))

    @property
    def can_all_start(self) -> bool:
        wanted = [0 if group.may_be_absent else group.pods for group in self.problem.groups]
        return any(totals(state, len(wanted)) == wanted for state in self.states)

    def without_zone(self, zone: str | None) -> Range:
        return span(self._outside(placement, zone) for placement in self.every_placement)

    def without_fullest(self, nodes: int) -> Range:
        return span(_beyond_fullest(placement, nodes) for placement in self.every_placement)

    def without_node(self, node_set: int) -> Range:
        nodes = self.problem.node_sets[node_set].nodes
        left = [_pods(p) - lost for p in self.every_placement for lost in p[node_set]]
        # The lost node may also be an empty one.
        return span(left + [_pods(p) for p in self.every_placement if len(p[node_set]) < nodes])

    def most_on_node(self, node_set: int) -> int:
        return max(max(placement[node_set], default=0) for placement in self.every_placement)

    def worst(self, zone: str | None) -> PodsPerNode:
        if zone is None:
            return min(self.every_placement, key=lambda p: (_beyond_fullest(p, 1), -_pods(p)))
        return min(self.every_placement, key=lambda p: (self._outside(p, zone), -_pods(p)))

    def _outside(self, placement: PodsPerNode, zone: str | None) -> int:
        node_sets = zip(self.problem.node_sets, placement, strict=True)
        return sum(sum(counts) for node_set, counts in node_sets if node_set.zone != zone)

    @cached_property
    def every_placement(self) -> list[PodsPerNode]:
        ready_in = self._attached if self.problem.is_volume_contested else self._extremes
        return list(dict.fromkeys(found for state in self.states for found in ready_in(state)))

    def _extremes(self, state: Assignment) -> Iterator[PodsPerNode]:
        """In a pooled set, the pods may be packed, one to a node, or anything in between."""
        densest, sparsest = [], []
        for index, nodes in enumerate(state):
            node_set, is_pooled = self.problem.node_sets[index], self.pooled[index]
            own = tuple(sorted((pods[SUBJECT] for pods in nodes if pods[SUBJECT]), reverse=True))
            if own and is_pooled:
                densest.append(packed(own[0], self._max_per_node(node_set)))
                sparsest.append(tuple(evenly(own[0], [UNLIMITED] * min(own[0], node_set.nodes))))
            else:
                densest.append(own)
                sparsest.append(own)
        yield from (tuple(densest), tuple(sparsest))

    def _attached(self, state: Assignment) -> Iterator[PodsPerNode]:
        """Only the pods on the node that attaches the volume start, and any node may be first."""
        volume = self.problem.subject.shared_volume
        mounting = [
            (index, pods[SUBJECT])
            for index, nodes in enumerate(state)
            for pods in nodes
            if volume and any(pods[group] for group in volume.groups)
        ]
        for chosen, own in mounting or [(0, 0)]:
            yield tuple((own,) if own and index == chosen else () for index in range(len(state)))

    def _max_per_node(self, node_set: NodeSet) -> int:
        problem, subject = self.problem, self.problem.subject
        keys = [key for key in problem.topology_keys if problem.domain(node_set, key) is not None]
        if problem.is_one_per(HOSTNAME, *keys):
            return 1
        spreads = (s for s in subject.spreads if s.topology_key == HOSTNAME and SUBJECT in s.groups)
        return min([pods_that_fit(node_set.free, subject.requests), *(s.max_skew for s in spreads)])


def _pods(placement: PodsPerNode) -> int:
    return sum(map(sum, placement))


def _beyond_fullest(placement: PodsPerNode, nodes: int) -> int:
    return sum(sorted((pods for counts in placement for pods in counts), reverse=True)[nodes:])
