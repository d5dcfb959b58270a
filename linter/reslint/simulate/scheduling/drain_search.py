"""Whether the pods can be evicted from a cordoned node, found by trying every order of events."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from reslint.model.workloads.workload import disruptions_allowed
from reslint.simulate.scheduling.eviction import BudgetStatus, eviction_refusal
from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.results import DrainStatus
from reslint.simulate.scheduling.scheduler import (
    Assignment,
    PodCounts,
    Scheduler,
    WorkLimit,
    explore,
    status_of,
    totals,
    with_pods,
)
from reslint.simulate.scheduling.search import SearchedPlacements, search

#: For each PodDisruptionBudget, the pod groups that it selects, and the healthy pods they need.
GroupBudgets = tuple[tuple[tuple[int, ...], int], ...]


@lru_cache(maxsize=1024)
def search_drain(problem: SchedulingProblem, budgets: GroupBudgets) -> DrainStatus:
    placed = search(problem, by_node=True)
    return status_of(_completions(placed, budgets), "blocked") if placed else "unknown"


def _completions(placed: SearchedPlacements, budgets: GroupBudgets) -> Iterator[bool]:
    """Yield, for each node and each way in which its drain can end, whether it completes."""
    problem, work = placed.problem, WorkLimit()
    for index in range(len(problem.node_sets)):
        cordoned = problem.without_node(index, is_cordon=True)
        drain = _Drain(Scheduler(cordoned, (False,) * len(cordoned.node_sets), work), budgets)
        starts = (start for state in placed.states for start in _starts(state, index))
        yield from (not final.to_evict[0] for final in explore(starts, drain.step))


class _DrainState(NamedTuple):
    #: The cordoned node is the last node set.
    assignment: Assignment
    to_evict: PodCounts
    #: The evicted pods whose replacements have no node yet.
    to_replace: PodCounts


def _starts(state: Assignment, node_set: int) -> Iterator[_DrainState]:
    for index, pods in enumerate(state[node_set]):
        if pods[0]:
            others = state[node_set][:index] + state[node_set][index + 1 :]
            moved = (*state[:node_set], others, *state[node_set + 1 :], (pods,))
            yield _DrainState(moved, pods, (0,) * len(pods))


class _Drain:
    def __init__(self, scheduler: Scheduler, budgets: GroupBudgets) -> None:
        self._scheduler, self._problem, self._budgets = scheduler, scheduler.problem, budgets
        self._cordoned = len(self._problem.node_sets) - 1
        self._are_all_created = all(group.min_pods == group.pods for group in self._problem.groups)

    def step(self, state: _DrainState) -> tuple[list[_DrainState], bool]:
        if not state.to_evict[0]:
            return [], True
        placed = totals(state.assignment, len(state.to_evict))
        certain = [*self._evictions(state, placed), *self._replacements(state)]
        late = list(self._pending_pods(state, placed))
        return certain + late, not (certain or (late and self._are_all_created))

    def _evictions(self, state: _DrainState, placed: list[int]) -> Iterator[_DrainState]:
        assignment, to_evict, to_replace = state
        for group in (group for group, pods in enumerate(to_evict) if pods):
            statuses = [
                BudgetStatus(disruptions_allowed(sum([placed[g] for g in selected]), desired))
                for selected, desired in self._budgets
                if group in selected
            ]
            if not eviction_refusal(statuses):
                node = (self._cordoned, assignment[-1][0])
                after = self._scheduler.changed(assignment, node, group, -1)
                left = with_pods(to_evict, group, -1)
                yield _DrainState(after, left, with_pods(to_replace, group, 1))

    def _replacements(self, state: _DrainState) -> Iterator[_DrainState]:
        assignment, to_evict, to_replace = state
        for group in (group for group, pods in enumerate(to_replace) if pods):
            for after in self._scheduler.with_new_pod(assignment, group, self._cordoned):
                yield _DrainState(after, to_evict, with_pods(to_replace, group, -1))

    def _pending_pods(self, state: _DrainState, placed: list[int]) -> Iterator[_DrainState]:
        """Pods that were Pending before the drain may find a node during it."""
        assignment, to_evict, to_replace = state
        for group, evicted in enumerate(to_replace):
            if placed[group] + evicted < self._problem.groups[group].pods:
                for after in self._scheduler.with_new_pod(assignment, group):
                    yield _DrainState(after, to_evict, to_replace)
