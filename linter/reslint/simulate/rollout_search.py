"""Plays every course that an update of a small scene can take."""

from __future__ import annotations

from functools import lru_cache

from reslint.model.constraints import HOSTNAME
from reslint.simulate.outcome import Rollout
from reslint.simulate.scene import Scene
from reslint.simulate.scheduler import (
    Meter,
    Scheduler,
    Spot,
    State,
    TooCostlyError,
    explore,
    totals,
    with_pods,
)
from reslint.simulate.search import search
from reslint.simulate.update import Update


@lru_cache(maxsize=1024)
def search_rollout(scene: Scene, update: Update) -> Rollout | None:
    placed = search(scene)
    if placed is None:
        return None
    rollout = _Rollout(Scheduler(scene.with_old_revision(), placed.pooled, Meter()), update)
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
_Moment = tuple[State, int | None]


class _Rollout:
    def __init__(self, scheduler: Scheduler, update: Update) -> None:
        self._scheduler, self._update = scheduler, update
        self._kinds = scheduler.scene.kinds
        self._old = len(self._kinds) - 1

    def start(self, state: State) -> _Moment:
        keeps_old = not self._update.is_recreate
        aged = (((0, *node[1:], node[0] * keeps_old) for node in site) for site in state)
        occupied = (index for index, site in enumerate(state) if any(node[0] for node in site))
        home = next(occupied, None) if self._kinds[0].volume else None
        return tuple(tuple(sorted(filter(any, site))) for site in aged), home

    def is_done(self, state: State) -> bool:
        placed = totals(state, len(self._kinds))
        return placed[0] == self._update.updated and placed[0] + placed[-1] == self._update.replicas

    def step(self, moment: _Moment) -> tuple[list[_Moment], bool]:
        (state, home), scheduler, update = moment, self._scheduler, self._update
        new, *others, old = totals(state, len(self._kinds))
        following: list[State] = []
        is_stuck = False
        if self._kinds[0].home and update.in_place and old + new == update.replicas:
            for spot in self._old_spots(state) if new < update.updated else ():
                swapped = self._swapped(state, spot)
                following += swapped
                is_stuck = is_stuck or not swapped
        else:
            if new < update.updated and old + new < update.replicas + update.surge:
                following += self._with_new_pod(state, home)
            if old + new > update.replicas - update.unavailable and old > update.kept:
                following += [
                    scheduler.changed(state, s, self._old, -1) for s in self._old_spots(state)
                ]
        may_rest = is_stuck or not following
        for kind, placed in enumerate(others, 1):
            if placed < self._kinds[kind].pods:
                following += [
                    scheduler.changed(state, s, kind) for s in scheduler.spots(state, kind)
                ]
        return [(one, home) for one in following], may_rest

    def _old_spots(self, state: State) -> list[Spot]:
        spots = ((index, node) for index, site in enumerate(state) for node in site)
        return list(dict.fromkeys(spot for spot in spots if spot[1][self._old]))

    def _swapped(self, state: State, spot: Spot) -> list[State]:
        scheduler = self._scheduler
        emptied = scheduler.changed(state, spot, self._old, -1)
        if self._kinds[0].home != HOSTNAME:
            return self._with_new_pod(emptied, spot[0])
        same = (spot[0], with_pods(spot[1], self._old, -1))
        return [scheduler.changed(emptied, same, 0)] if same in scheduler.spots(emptied, 0) else []

    def _with_new_pod(self, state: State, home: int | None) -> list[State]:
        scheduler = self._scheduler
        spots = scheduler.spots(state, 0)
        if home is not None and self._kinds[0].home != HOSTNAME:
            spots = [spot for spot in spots if scheduler.scene.is_at_home(0, spot[0], home)]
        return [scheduler.changed(state, spot, 0) for spot in spots]
