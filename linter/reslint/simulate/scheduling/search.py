"""Every placement of a small scene, found by trying every order of scheduling."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property, lru_cache

from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.placements import Picture, levelled, packed
from reslint.simulate.scheduling.problem import UNLIMITED, SchedulingProblem
from reslint.simulate.scheduling.results import Range, span
from reslint.simulate.scheduling.scheduler import (
    Assignment,
    Scheduler,
    TooCostlyError,
    WorkLimit,
    poolable,
    totals,
)

# Past these, a search would use up its work, so it is not begun.
_MOST_SITES = 64
_MOST_PODS = 48


@lru_cache(maxsize=256)
def search(scene: SchedulingProblem, *, by_node: bool = False) -> Search | None:
    """None where it costs too much. `by_node` pools no site."""
    if len(scene.node_sets) > _MOST_SITES:
        return None
    pooled = (False,) * len(scene.node_sets) if by_node else poolable(scene)
    if not all(pooled) and sum(kind.pods for kind in scene.groups) > _MOST_PODS:
        return None
    meter = WorkLimit()
    try:
        return Search(scene, pooled, list(_resting(Scheduler(scene, pooled, meter), meter)))
    except TooCostlyError:
        return None


def _resting(scheduler: Scheduler, meter: WorkLimit) -> Iterator[Assignment]:
    """Goes round by round, a pod at a time, so that it sees early when the work will run out."""
    kinds = scheduler.problem.groups
    states: dict[Assignment, None] = {((),) * len(scheduler.problem.node_sets): None}
    for rounds_left in range(sum(kind.pods for kind in kinds), -1, -1):
        following, before = [], meter.left
        for state in states:
            may_rest = True
            for index, placed in enumerate(totals(state, len(kinds))):
                spots = scheduler.feasible_nodes(state, index) if placed < kinds[index].pods else []
                following += [scheduler.changed(state, spot, index) for spot in spots]
                may_rest = may_rest and (not spots or placed >= kinds[index].min_pods)
            if may_rest:
                yield state
        each, states = (before - meter.left) / len(states), dict.fromkeys(following)
        if not states:
            return
        # Rounds seldom shrink before half of the remaining pods are placed.
        if each * len(states) * rounds_left / 2 > meter.left:
            raise TooCostlyError


class Search:
    def __init__(
        self, scene: SchedulingProblem, pooled: tuple[bool, ...], states: list[Assignment]
    ) -> None:
        self.problem, self.pooled, self.states = scene, pooled, states
        self.is_exact = all(kind.min_pods == kind.pods for kind in scene.groups)

    @cached_property
    def ready(self) -> Range:
        return span(map(_pods, self._pictures))

    @property
    def can_all_start(self) -> bool:
        wanted = [kind.pods for kind in self.problem.groups]
        return any(totals(state, len(wanted)) == wanted for state in self.states)

    def without_zone(self, zone: str | None) -> Range:
        return span(self._outside(picture, zone) for picture in self._pictures)

    def without_fullest(self, nodes: int) -> Range:
        return span(_beyond_fullest(picture, nodes) for picture in self._pictures)

    def without_node(self, site: int) -> Range:
        nodes = self.problem.node_sets[site].nodes
        return span(
            _pods(picture) - lost
            for picture in self._pictures
            for lost in (*picture[site], *[0] * (len(picture[site]) < nodes))
        )

    def most_on_node(self, site: int) -> int:
        return max(max(picture[site], default=0) for picture in self._pictures)

    def worst(self, zone: str | None) -> Picture:
        if zone is None:
            return min(self._pictures, key=lambda one: (_beyond_fullest(one, 1), -_pods(one)))
        return min(self._pictures, key=lambda one: (self._outside(one, zone), -_pods(one)))

    def _outside(self, picture: Picture, zone: str | None) -> int:
        sites = zip(self.problem.node_sets, picture, strict=True)
        return sum(sum(nodes) for site, nodes in sites if site.zone != zone)

    @cached_property
    def _pictures(self) -> list[Picture]:
        draw = self._attached if self.problem.is_volume_contested else self._extremes
        return list(dict.fromkeys(picture for state in self.states for picture in draw(state)))

    def _extremes(self, state: Assignment) -> Iterator[Picture]:
        """The pods of a pooled site may stand as close, or as far apart, as they like."""
        close, apart = [], []
        for index, nodes in enumerate(state):
            own = tuple(sorted((node[0] for node in nodes if node[0]), reverse=True))
            if own and self.pooled[index]:
                spread = min(own[0], self.problem.node_sets[index].nodes)
                close.append(packed(own[0], self._most_together(index)))
                apart.append(tuple(levelled(own[0], [UNLIMITED] * spread)))
            else:
                close.append(own)
                apart.append(own)
        yield from (tuple(close), tuple(apart))

    def _attached(self, state: Assignment) -> Iterator[Picture]:
        """Only the pods on the node that gets the volume start, and any node may get it."""
        volume = self.problem.groups[0].shared_volume
        holders = [
            (index, node[0])
            for index, nodes in enumerate(state)
            for node in nodes
            if volume and any(node[kind] for kind in volume.groups)
        ]
        for site, pods in holders or [(0, 0)]:
            yield tuple((pods,) if pods and index == site else () for index in range(len(state)))

    def _most_together(self, index: int) -> int:
        kind, site = self.problem.groups[0], self.problem.node_sets[index]
        for term in kind.anti_affinity:
            has_key = (
                term.topology_key == HOSTNAME
                or self.problem.domain(site, term.topology_key) is not None
            )
            if 0 in term.groups and has_key:
                return 1
        skews = [
            one.max_skew for one in kind.spreads if one.topology_key == HOSTNAME and 0 in one.groups
        ]
        return min([pods_that_fit(site.free, kind.requests), *skews])


def _pods(picture: Picture) -> int:
    return sum(map(sum, picture))


def _beyond_fullest(picture: Picture, nodes: int) -> int:
    return sum(sorted((pods for site in picture for pods in site), reverse=True)[nodes:])
