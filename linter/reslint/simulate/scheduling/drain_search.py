"""Whether the pods can be evicted from a cordoned node, within their budgets."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.scheduling.filters import (
    Node,
    Scheduler,
    State,
    TooCostlyError,
    WorkLimit,
    explore,
    totals,
    with_pods,
)
from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.results import DrainStatus
from reslint.simulate.scheduling.search import search
from reslint.simulate.scheduling.solver import Solver


class Guard(NamedTuple):
    """A budget: an eviction must leave `needed` ready pods of these kinds."""

    kinds: tuple[int, ...]
    needed: int


def is_replaceable(problem: Solver) -> bool:
    """Whether each pod of a closed node surely finds another."""
    bounds, kind = problem.bounds, problem.alone.groups[0]
    capacity = bounds.capacity
    if kind.volume_topology_key == HOSTNAME or problem.alone.is_volume_contested:
        return False
    if capacity.guaranteed_total(capacity.node_max_skew, lost_nodes=1) < kind.pods:
        return False
    return kind.volume_topology_key is None or bounds.fits_beside_volumes(lost_nodes=1)


@lru_cache(maxsize=1024)
def search_drain(scene: SchedulingProblem, guards: tuple[Guard, ...]) -> DrainStatus | None:
    """None where it costs too much."""
    placed = search(scene, by_node=True)
    if placed is None:
        return None
    meter, endings = WorkLimit(), set()
    try:
        for site in range(len(scene.node_sets)):
            cordoned = scene.without_node(site, is_cordon=True)
            drain = _Drain(Scheduler(cordoned, (False,) * len(cordoned.node_sets), meter), guards)
            starts = (start for state in placed.states for start in _starts(state, site))
            for moment in explore(starts, drain.step):
                endings.add(moment.left[0] == 0)
                if len(endings) > 1:
                    return "depends"
    except TooCostlyError:
        return None
    return "blocked" if False in endings else "completes"


class _Moment(NamedTuple):
    #: The cordoned node is the last site.
    state: State
    #: The pods that are still to be evicted.
    left: Node
    #: The evicted pods that have not been placed again.
    owed: Node


def _starts(state: State, site: int) -> Iterator[_Moment]:
    for index, node in enumerate(state[site]):
        if node[0]:
            others = state[site][:index] + state[site][index + 1 :]
            moved = (*state[:site], others, *state[site + 1 :], (node,))
            yield _Moment(moved, node, (0,) * len(node))


class _Drain:
    def __init__(self, scheduler: Scheduler, guards: tuple[Guard, ...]) -> None:
        self._scheduler, self._guards = scheduler, guards
        self._cordoned = len(scheduler.scene.node_sets) - 1

    def step(self, moment: _Moment) -> tuple[list[_Moment], bool]:
        if not moment.left[0]:
            return [], True
        placed = totals(moment.state, len(moment.left))
        certain = [*self._evictions(moment, placed), *self._placings(moment, placed, owed=True)]
        late = list(self._placings(moment, placed, owed=False))
        is_sure = all(kind.min_pods == kind.pods for kind in self._scheduler.scene.groups)
        return certain + late, not (certain or (late and is_sure))

    def _evictions(self, moment: _Moment, placed: list[int]) -> Iterator[_Moment]:
        state, left, owed = moment
        for kind in (kind for kind, pods in enumerate(left) if pods):
            guards = [guard for guard in self._guards if kind in guard.kinds]
            if len(guards) < 2 and all(sum(placed[k] for k in g.kinds) > g.needed for g in guards):
                emptier = self._scheduler.changed(state, (self._cordoned, state[-1][0]), kind, -1)
                yield _Moment(emptier, with_pods(left, kind, -1), with_pods(owed, kind, 1))

    def _placings(self, moment: _Moment, placed: list[int], *, owed: bool) -> Iterator[_Moment]:
        """Of the evicted pods, or of those that were Pending all along."""
        scheduler, scene = self._scheduler, self._scheduler.scene
        for kind, debt in enumerate(moment.owed):
            if debt if owed else placed[kind] + debt < scene.groups[kind].pods:
                for spot in scheduler.spots(moment.state, kind):
                    if not owed or scene.can_reach_volume(kind, spot[0], self._cordoned):
                        state = scheduler.changed(moment.state, spot, kind)
                        yield _Moment(state, moment.left, with_pods(moment.owed, kind, -owed))
