"""Plays the Deployment or StatefulSet controller through every course of a small rollout."""

from collections.abc import Iterator
from functools import lru_cache

from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.inputs.constraints import SUBJECT
from reslint.simulate.inputs.strategy import UpdateStrategy
from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.results import RolloutStatus
from reslint.simulate.scheduling.scheduler import (
    Assignment,
    FeasibleNode,
    Scheduler,
    WorkLimit,
    explore,
    status_of,
    totals,
    with_pods,
)
from reslint.simulate.scheduling.search import search

#: The pods, and the node set of the volume that the next new pod mounts, if there is one.
_RolloutState = tuple[Assignment, int | None]


@lru_cache(maxsize=1024)
def search_rollout(problem: SchedulingProblem, strategy: UpdateStrategy) -> RolloutStatus:
    placed = search(problem)
    if placed is None:
        return "unknown"
    scheduler = Scheduler(problem.with_old_revision(), placed.pooled, WorkLimit())
    controller = _RolloutController(scheduler, strategy)
    finals = explore(map(controller.start, placed.states), controller.step)
    return status_of((controller.is_complete(state) for state, _ in finals), "stuck")


class _RolloutController:
    """The subject is the new revision, and the last group the old. Any old pod may go next."""

    def __init__(self, scheduler: Scheduler, strategy: UpdateStrategy) -> None:
        self._scheduler, self._strategy = scheduler, strategy
        self._groups, self._subject = scheduler.problem.groups, scheduler.problem.subject
        self._old = len(self._groups) - 1

    def start(self, state: Assignment) -> _RolloutState:
        """Make the subject's pods old ones. Recreate deletes them all before it creates any."""
        is_recreate = self._strategy.is_recreate
        aged = (((0, *pods[1:], 0 if is_recreate else pods[0]) for pods in s) for s in state)
        occupied = (i for i, nodes in enumerate(state) if any(pods[SUBJECT] for pods in nodes))
        volume_at = next(occupied, None) if self._subject.shared_volume else None
        return tuple(tuple(sorted(filter(any, nodes))) for nodes in aged), volume_at

    def is_complete(self, state: Assignment) -> bool:
        new, *_, old = totals(state, len(self._groups))
        return new == self._strategy.to_update and new + old == self._strategy.replicas

    def step(self, current: _RolloutState) -> tuple[list[_RolloutState], bool]:
        state, volume_at = current
        new, *_, old = totals(state, len(self._groups))
        if self._subject.volume_topology_key and self._strategy.deletes_first:
            successors, may_be_final = self._replace_one(current, new, old)
        else:
            successors = [(scaled, volume_at) for scaled in self._scale(current, new, old)]
            may_be_final = not successors
        # The Pending pods of other workloads may take a place that the rollout has freed.
        late, may_stay_pending = self._scheduler.step(state, first_group=SUBJECT + 1)
        successors += [(successor, volume_at) for successor in late]
        return successors, may_be_final and may_stay_pending

    def _scale(self, current: _RolloutState, new: int, old: int) -> Iterator[Assignment]:
        """Scale the new revision up within maxSurge, or the old down within maxUnavailable."""
        (state, volume_at), strategy = current, self._strategy
        if new < strategy.to_update and old + new < strategy.replicas + strategy.max_surge:
            yield from self._with_new_pod(state, volume_at)
        if old + new > strategy.replicas - strategy.max_unavailable and old > strategy.partition:
            yield from (self._without_old(state, node) for node in self._old_nodes(state))

    def _replace_one(
        self, current: _RolloutState, new: int, old: int
    ) -> tuple[list[_RolloutState], bool]:
        """Delete a StatefulSet's pod, or create its successor where its volume is."""
        state, volume_at = current
        if new == self._strategy.to_update:
            return [], True
        if old + new < self._strategy.replicas:
            created = self._with_new_pod(state, volume_at)
            return [(successor, None) for successor in created], not created
        nodes = self._old_nodes(state)
        if self._subject.volume_topology_key != HOSTNAME:
            return [(self._without_old(state, node), node[0]) for node in nodes], False
        replaced = [done for node in nodes for done in self._replaced_on_its_node(state, node)]
        return [(successor, None) for successor in replaced], len(replaced) < len(nodes)

    def _old_nodes(self, state: Assignment) -> list[FeasibleNode]:
        nodes = ((i, pods) for i, node_set in enumerate(state) for pods in node_set)
        return list(dict.fromkeys((i, pods) for i, pods in nodes if pods[self._old]))

    def _without_old(self, state: Assignment, node: FeasibleNode) -> Assignment:
        return self._scheduler.changed(state, node, self._old, -1)

    def _replaced_on_its_node(self, state: Assignment, node: FeasibleNode) -> Iterator[Assignment]:
        deleted = self._without_old(state, node)
        same_node = (node[0], with_pods(node[1], self._old, -1))
        if same_node in self._scheduler.feasible_nodes(deleted, SUBJECT):
            yield self._scheduler.changed(deleted, same_node, SUBJECT)

    def _with_new_pod(self, state: Assignment, volume_at: int | None) -> list[Assignment]:
        is_local = self._subject.volume_topology_key == HOSTNAME
        return self._scheduler.with_new_pod(state, SUBJECT, None if is_local else volume_at)
