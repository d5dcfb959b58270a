"""What DefaultPreemption leaves of a workload after a loss, found by trying every order of events.

The scheduler prefers some victims to others. Here a pod that fits nowhere may take any node that
evictions would open, and spare any of its pods that still fit. So the range covers every choice.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from reslint.simulate.inputs.constraints import SUBJECT
from reslint.simulate.inputs.priority import PodPriority
from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.results import Range, span
from reslint.simulate.scheduling.scheduler import (
    Assignment,
    PodCounts,
    Scheduler,
    TooCostlyError,
    WorkLimit,
    explore,
    totals,
    with_pods,
)

# Past these, the search would use up its work, so it is not begun.
_MAX_NODE_SETS = 16
_MAX_PODS = 24


class GroupPolicy(NamedTuple):
    """How a pod group preempts, and what its controller does for the pods that it loses."""

    priority: PodPriority
    replaces_lost_pods: bool
    #: False where a pod that is preempted after a loss may stay away although a node has room.
    surely_returns: bool


class _State(NamedTuple):
    #: With the pods on dead nodes, until they are evicted.
    assignment: Assignment
    #: The pods that each group's controller asks for.
    wanted: PodCounts


@lru_cache(maxsize=1024)
def search_preemption(
    problem: SchedulingProblem, policies: tuple[GroupPolicy, ...], zone: str | None
) -> Range | None:
    """Return the subject's pods from the loss of this zone, or else of any node, until all rests.

    None where it takes too many steps.
    """
    wanted = tuple(group.pods for group in problem.groups)
    if len(problem.node_sets) > _MAX_NODE_SETS or sum(wanted) > _MAX_PODS:
        return None
    work, at_the_loss, at_rest = WorkLimit(), list[int](), list[int]()
    try:
        empty = _State(((),) * len(problem.node_sets), wanted)
        placed = list(explore([empty], _Events(problem, policies, (), work).step))
        for after, dead, starts in _losses(problem, placed, zone):
            at_the_loss += (_alive(start, dead) for start in starts)
            finals = explore(starts, _Events(after, policies, dead, work).step)
            at_rest += (_alive(final, dead) for final in finals)
    except TooCostlyError:
        return None
    if not at_rest:
        return None  # No node has a pod.
    return Range(min(at_the_loss + at_rest), span(at_rest).max)


def _losses(
    problem: SchedulingProblem, placed: list[_State], zone: str | None
) -> Iterator[tuple[SchedulingProblem, tuple[int, ...], list[_State]]]:
    """Yield each problem that the loss may leave, with its dead node sets and its first states."""
    if zone is not None:
        dead = tuple(i for i, node_set in enumerate(problem.node_sets) if node_set.zone == zone)
        yield problem.without_zone(zone), dead, placed
        return
    for index in range(len(problem.node_sets)):
        starts = []
        for nodes, wanted in placed:
            for position, pods in enumerate(nodes[index]):
                others = nodes[index][:position] + nodes[index][position + 1 :]
                starts.append(
                    _State((*nodes[:index], others, *nodes[index + 1 :], (pods,)), wanted)
                )
        yield problem.without_node(index, is_cordon=False), (len(problem.node_sets),), starts


def _alive(state: _State, dead: tuple[int, ...]) -> int:
    living = (nodes for index, nodes in enumerate(state.assignment) if index not in dead)
    return sum(pods[SUBJECT] for nodes in living for pods in nodes)


class _Events:
    """The taint manager evicts the pods of dead nodes, and the scheduler places or preempts."""

    def __init__(
        self,
        problem: SchedulingProblem,
        policies: tuple[GroupPolicy, ...],
        dead: tuple[int, ...],
        work: WorkLimit,
    ) -> None:
        self._scheduler = Scheduler(problem, (False,) * len(problem.node_sets), work)
        self._groups, self._policies, self._dead = problem.groups, policies, dead

    def step(self, state: _State) -> tuple[list[_State], bool]:
        successors = list(self._evictions(state))
        may_be_final = not successors
        for group, placed in enumerate(totals(state.assignment, len(self._groups))):
            if placed >= state.wanted[group]:
                continue
            found = self._scheduler.with_new_pod(state.assignment, group)
            found = found or list(self._preemptions(state.assignment, group))
            successors += (_State(assignment, state.wanted) for assignment in found)
            may_stay_away = bool(self._dead) and not self._policies[group].surely_returns
            if found and placed < self._groups[group].min_pods and not may_stay_away:
                may_be_final = False
        return successors, may_be_final

    def _evictions(self, state: _State) -> Iterator[_State]:
        for index in self._dead:
            for pods in dict.fromkeys(state.assignment[index]):
                for group in (group for group, count in enumerate(pods) if count):
                    after = self._scheduler.changed(state.assignment, (index, pods), group, -1)
                    is_replaced = self._policies[group].replaces_lost_pods
                    yield _State(after, with_pods(state.wanted, group, 0 if is_replaced else -1))

    def _preemptions(self, assignment: Assignment, group: int) -> Iterator[Assignment]:
        below = self._policies[group].priority.preempts_below
        is_lower = [policy.priority.at_most < below for policy in self._policies]
        for index, nodes in enumerate(assignment if any(is_lower) else ()):
            for pods in () if index in self._dead else dict.fromkeys(nodes):
                choices = (
                    range(n + 1) if lower else [n] for n, lower in zip(pods, is_lower, strict=True)
                )
                opened = {}
                for kept in product(*choices):
                    after = _with_node(assignment, index, pods, kept)
                    if (index, kept) in self._scheduler.feasible_nodes(after, group):
                        opened[kept] = after
                for kept, after in opened.items():
                    if not any(with_pods(kept, g, 1) in opened for g in range(len(kept))):
                        yield self._scheduler.changed(after, (index, kept), group)


def _with_node(assignment: Assignment, index: int, old: PodCounts, new: PodCounts) -> Assignment:
    nodes = list(assignment[index])
    nodes.remove(old)
    return (
        *assignment[:index],
        tuple(sorted(filter(any, [*nodes, new]))),
        *assignment[index + 1 :],
    )
