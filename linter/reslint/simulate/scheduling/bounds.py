"""Ranges in closed form: exact for the usual shapes, and never too narrow for any."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from functools import lru_cache

from reslint.simulate.scheduling.capacity import Capacity, Cell
from reslint.simulate.scheduling.placements import Picture, levelled, packed
from reslint.simulate.scheduling.problem import UNLIMITED, Contention, SchedulingProblem
from reslint.simulate.scheduling.results import Range


@lru_cache(maxsize=4096)
def bounds(scene: SchedulingProblem, pressure: Contention) -> Bounds:
    shared = scene.groups[0].shared_volume and (
        scene.is_volume_contested or pressure.follows_other_pods
    )
    if shared:
        return OneNodeBounds(scene, pressure)
    return (PreemptedBounds if pressure.may_preempt else Bounds)(scene, pressure)


class Bounds:
    def __init__(self, scene: SchedulingProblem, pressure: Contention) -> None:
        self.problem = scene
        self.capacity = capacity = Capacity(scene, pressure)
        kind = scene.groups[0]
        most = min(kind.pods, sum(capacity.per_cell.values()))
        self.ready = Range(
            min(kind.min_pods, most, capacity.guaranteed_total(capacity.sure_level)), most
        )
        self._cells_of: dict[str | None, set[Cell]] = defaultdict(set)
        self._zones_of: dict[Cell, set[str | None]] = defaultdict(set)
        self._zone_room: Counter[str | None] = Counter()
        self._zone_nodes: Counter[str | None] = Counter()
        for site, cell, pods in zip(
            scene.node_sets, capacity.cells, capacity.per_node, strict=True
        ):
            if pods:
                self._cells_of[site.zone].add(cell)
                self._zones_of[cell].add(site.zone)
                self._zone_room[site.zone] += site.nodes * pods
                self._zone_nodes[site.zone] += site.nodes
        parts = (*self._cells_of.values(), *self._zones_of.values())
        self._cells_are_zones = all(len(part) == 1 for part in parts)
        self.is_exact = most == 0 or (self.ready.min == most and self._follows_everything())

    def _follows_everything(self) -> bool:
        capacity = self.capacity
        is_level_fixed = max(capacity.per_node) <= capacity.node_max_skew
        is_level_even = capacity.node_max_skew == 1 and capacity.balance is None
        return (
            capacity.is_plain
            and capacity.contention.only_restricts
            and self._cells_are_zones
            and (is_level_fixed or (is_level_even and not capacity.is_one_per_cell))
        )

    def most_in(self, cell: Cell, pods: int) -> int:
        balance = self.capacity.balance
        return min(self.capacity.per_cell[cell], balance.share(pods) if balance else pods)

    def least_in(self, cell: Cell, pods: int) -> int:
        balance = self.capacity.balance
        is_held = balance is not None and balance.counts_self and balance.has_domains
        lead = balance.skew.max_skew + balance.others if balance and is_held else UNLIMITED
        others = [most for other, most in self.capacity.per_cell.items() if other != cell]

        def total(own: int) -> int:
            return own + sum(min(most, own + lead) for most in others)

        return bisect_left(range(pods), pods, key=total)

    def fits_beside_volumes(self, lost_nodes: int) -> bool:
        """Whether each domain surely holds again the pods that their volumes bring back to it."""
        capacity, kind = self.capacity, self.problem.groups[0]
        sure = capacity.sure(capacity.node_max_skew, lost_nodes)
        return (
            capacity.key == kind.volume_topology_key
            and capacity.contention.only_restricts
            and all(pods >= self.most_in(cell, kind.pods) for cell, pods in sure.items())
        )

    def without_zone(self, zone: str | None) -> Range:
        fewest, most = self.ready
        # With one cell to a zone, one more pod in all is at most one more in the zone.
        worst, best = (fewest, most) if self._cells_are_zones else (most, fewest)
        return Range(
            max(fewest - self._most_in_zone(zone, worst), 0), most - self.least_in_zone(zone, best)
        )

    def without_fullest(self, nodes: int) -> Range:
        fewest, most = self.ready
        return Range(max(fewest - self._most_on(nodes), 0), most - self._least_on(nodes))

    def without_node(self, site: int) -> Range:
        capacity, (fewest, most) = self.capacity, self.ready
        cell, here = capacity.cells[site], capacity.per_node[site]
        sites = zip(self.problem.node_sets, capacity.cells, capacity.per_node, strict=True)
        elsewhere = sum(one.nodes * pods for one, other, pods in sites if other == cell) - here
        forced = max(self.least_in(cell, fewest) - elsewhere, self._floor) if here else 0
        return Range(fewest - min(here, self.most_in(cell, fewest)), most - forced)

    def most_on_node(self, site: int) -> int:
        capacity = self.capacity
        return min(capacity.per_node[site], self.most_in(capacity.cells[site], self.ready.max))

    def worst(self, zone: str | None) -> Picture:
        capacity, sites = self.capacity, self.problem.node_sets
        pods = self.ready.min or self.ready.max
        if zone is None and sites:
            first = {capacity.cells[max(range(len(sites)), key=self.most_on_node)]}
        else:
            first = self._cells_of.get(zone, set())
        counts: dict[Cell, int] = {}
        for cell in sorted(first, key=str):
            limit = pods if zone is None else self._most_in_zone(zone, pods)
            counts[cell] = min(self.most_in(cell, pods), limit - sum(counts.values()))
        rest = {cell: most for cell, most in capacity.per_cell.items() if cell not in counts}
        shares = levelled(pods - sum(counts.values()), list(rest.values()))
        return self._drawn(counts | dict(zip(rest, shares, strict=True)), zone)

    def _drawn(self, counts: dict[Cell, int], zone: str | None) -> Picture:
        capacity, sites = self.capacity, self.problem.node_sets
        floors = [self._floor if pods else 0 for pods in capacity.per_node]
        for site, cell, floor in zip(sites, capacity.cells, floors, strict=True):
            counts[cell] = max(counts[cell] - site.nodes * floor, 0)
        drawn: dict[int, tuple[int, ...]] = {}
        order = sorted(
            range(len(sites)), key=lambda i: (sites[i].zone != zone, -capacity.per_node[i])
        )
        for index in order:
            floor, nodes = floors[index], sites[index].nodes
            most = capacity.per_node[index] - floor
            pods = min(counts[capacity.cells[index]], nodes * most)
            counts[capacity.cells[index]] -= pods
            above = tuple(floor + more for more in packed(pods, most))
            drawn[index] = above + (floor,) * (nodes - len(above) if floor else 0)
        return tuple(drawn[index] for index in range(len(sites)))

    @property
    def _floor(self) -> int:
        fewest, most = self.ready
        return self.capacity.floor_on_nodes(most) if fewest == most else 0

    def _most_in_zone(self, zone: str | None, pods: int) -> int:
        by_cell = sum(self.most_in(cell, pods) for cell in self._cells_of.get(zone, ()))
        elsewhere = self._floor * (self._zone_nodes.total() - self._zone_nodes[zone])
        return min(by_cell, self._zone_room[zone], pods - elsewhere)

    def least_in_zone(self, zone: str | None, pods: int) -> int:
        inside = [cell for cell in self._cells_of.get(zone, ()) if self._zones_of[cell] == {zone}]
        return max(
            sum(self.least_in(cell, pods) for cell in inside),
            pods - (self._zone_room.total() - self._zone_room[zone]),
            self._floor * self._zone_nodes[zone],
        )

    def _most_on(self, nodes: int) -> int:
        """On that many nodes together."""
        capacity = self.capacity
        pods = self.ready.min if nodes == 1 else self.ready.max
        left = {cell: self.most_in(cell, pods) for cell in capacity.per_cell}
        loads: list[int] = []
        for index in sorted(range(len(capacity.cells)), key=lambda i: -capacity.per_node[i]):
            cell, most = capacity.cells[index], capacity.per_node[index]
            taken = min(left[cell], most * min(self.problem.node_sets[index].nodes, nodes))
            left[cell] -= taken
            loads += packed(taken, most)
        return sum(sorted(loads, reverse=True)[:nodes])

    def _least_on(self, nodes: int) -> int:
        """On that many of the fullest nodes, when the pods stand as far apart as they can."""
        capacity, pods = self.capacity, self.ready.max

        def total(level: int) -> int:
            return sum(capacity.held([min(most, level) for most in capacity.per_node]).values())

        top = bisect_left(range(pods), pods, key=total)
        usable = self._zone_nodes.total()
        if nodes >= usable:
            return pods
        # The rest is at best even over the other nodes.
        each, more = divmod(pods - top, usable - 1)
        return top + each * (nodes - 1) + min(more, nodes - 1)


class PreemptedBounds(Bounds):
    """For pods that may be evicted: a domain keeps what it got while the others had pods too."""

    def most_in(self, cell: Cell, pods: int) -> int:
        return min(super().most_in(cell, self.problem.groups[0].pods), pods)

    def least_in(self, cell: Cell, pods: int) -> int:
        others = (self.most_in(other, pods) for other in self.capacity.per_cell if other != cell)
        return max(pods - sum(others), 0)

    @property
    def _floor(self) -> int:
        return 0


class OneNodeBounds(Bounds):
    """For pods that share a block volume: only those on the node that gets it start."""

    def __init__(self, scene: SchedulingProblem, pressure: Contention) -> None:
        super().__init__(scene, pressure)
        most = max(map(self.most_on_node, range(len(scene.node_sets))), default=0)
        self.ready = Range(min(self.ready.min, 1), most)
        self.is_exact = most == 0

    def without_zone(self, zone: str | None) -> Range:
        fewest = 0 if self._zone_room[zone] else self.ready.min
        return Range(fewest, self.ready.max if self._zone_room.keys() - {zone} else 0)

    def without_fullest(self, nodes: int) -> Range:
        return Range(0, 0)

    def without_node(self, site: int) -> Range:
        return Range(0 if self.capacity.per_node[site] else self.ready.min, self.ready.max)

    def worst(self, zone: str | None) -> Picture:
        sites, indexes = self.problem.node_sets, range(len(self.problem.node_sets))
        usable = [index for index in indexes if self.most_on_node(index)]
        chosen = min(usable, key=lambda index: sites[index].zone != zone, default=None)
        return tuple((self.most_on_node(index),) if index == chosen else () for index in indexes)
