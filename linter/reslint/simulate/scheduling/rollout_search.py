"""Plays every course that an update of a small scene can take."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.inputs.strategy import Update
from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.results import RolloutStatus
from reslint.simulate.scheduling.scheduler import (
    Assignment,
    FeasibleNode,
    Scheduler,
    TooCostlyError,
    WorkLimit,
    explore,
    totals,
    with_pods,
)
from reslint.simulate.scheduling.search import search


@lru_cache(maxsize=1024)
def search_rollout(scene: SchedulingProblem, update: Update) -> RolloutStatus | None:
    placed = search(scene)
    if placed is None:
        return None
    rollout = _Rollout(Scheduler(scene.with_old_revision(), placed.pooled, WorkLimit()), update)
    endings = set()
    try:
        for state, _ in explore(map(rollout.start, placed.states), rollout.step):
            endings.add(rollout.is_done(state))
            if len(endings) > 1:
                return "depends"
    except TooCostlyError:
        return None
    return "completes" if True in endings else "stuck"


#: The pods, and a site of the domain that a volume holds the next new pod in.
_Moment = tuple[Assignment, int | None]


class _Rollout:
    def __init__(self, scheduler: Scheduler, update: Update) -> None:
        self._scheduler, self._update = scheduler, update
        self._kinds = scheduler.problem.groups
        self._old = len(self._kinds) - 1

    def start(self, state: Assignment) -> _Moment:
        keeps_old = not self._update.is_recreate
        aged = (((0, *node[1:], node[0] * keeps_old) for node in site) for site in state)
        occupied = (index for index, site in enumerate(state) if any(node[0] for node in site))
        home = next(occupied, None) if self._kinds[0].shared_volume else None
        return tuple(tuple(sorted(filter(any, site))) for site in aged), home

    def is_done(self, state: Assignment) -> bool:
        placed = totals(state, len(self._kinds))
        return placed[0] == self._update.updated and placed[0] + placed[-1] == self._update.replicas

    def step(self, moment: _Moment) -> tuple[list[_Moment], bool]:
        (state, home), scheduler = moment, self._scheduler
        new, *others, old = totals(state, len(self._kinds))
        if self._kinds[0].volume_topology_key and self._update.in_place:
            following, may_rest = self._one_by_one(moment, new, old)
        else:
            following = [(one, home) for one in self._surging(moment, new, old)]
            may_rest = not following
        for kind, placed in enumerate(others, 1):
            spots = scheduler.feasible_nodes(state, kind) if placed < self._kinds[kind].pods else []
            following += [(scheduler.changed(state, spot, kind), home) for spot in spots]
            may_rest = may_rest and (not spots or placed >= self._kinds[kind].min_pods)
        return following, may_rest

    def _surging(self, moment: _Moment, new: int, old: int) -> Iterator[Assignment]:
        (state, home), update = moment, self._update
        if new < update.updated and old + new < update.replicas + update.surge:
            yield from self._with_new_pod(state, home)
        if old + new > update.replicas - update.unavailable and old > update.kept:
            yield from (self._without(state, spot) for spot in self._old_spots(state))

    def _one_by_one(self, moment: _Moment, new: int, old: int) -> tuple[list[_Moment], bool]:
        """Each pod has a volume, which brings its successor back."""
        (state, home), update = moment, self._update
        if new == update.updated:
            return [], True
        if old + new < update.replicas:
            placed = self._with_new_pod(state, home)
            return [(one, None) for one in placed], not placed
        spots = self._old_spots(state)
        if self._kinds[0].volume_topology_key != HOSTNAME:
            return [(self._without(state, spot), spot[0]) for spot in spots], False
        swapped = [one for spot in spots for one in self._swapped_on_its_node(state, spot)]
        return [(one, None) for one in swapped], len(swapped) < len(spots)

    def _old_spots(self, state: Assignment) -> list[FeasibleNode]:
        spots = ((index, node) for index, site in enumerate(state) for node in site)
        return list(dict.fromkeys(spot for spot in spots if spot[1][self._old]))

    def _without(self, state: Assignment, spot: FeasibleNode) -> Assignment:
        return self._scheduler.changed(state, spot, self._old, -1)

    def _swapped_on_its_node(self, state: Assignment, spot: FeasibleNode) -> list[Assignment]:
        scheduler, emptied = self._scheduler, self._without(state, spot)
        same = (spot[0], with_pods(spot[1], self._old, -1))
        return (
            [scheduler.changed(emptied, same, 0)]
            if same in scheduler.feasible_nodes(emptied, 0)
            else []
        )

    def _with_new_pod(self, state: Assignment, home: int | None) -> list[Assignment]:
        scheduler = self._scheduler
        spots = scheduler.feasible_nodes(state, 0)
        if home is not None and self._kinds[0].volume_topology_key != HOSTNAME:
            spots = [spot for spot in spots if scheduler.problem.can_reach_volume(0, spot[0], home)]
        return [scheduler.changed(state, spot, 0) for spot in spots]
