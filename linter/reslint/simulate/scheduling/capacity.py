"""How many pods each node and each domain can take at most, and how many it is sure to take."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reslint.model.kube.constraints import HOSTNAME, ZONE
from reslint.simulate.inputs.constraints import CLUSTER_WIDE, TopologySpread
from reslint.simulate.scheduling.problem import (
    UNLIMITED,
    Contention,
    SchedulingProblem,
    keeps_apart,
)

#: A domain of the main topology key; None for the nodes that lack the key.
Cell = str | None


class Balance(NamedTuple):
    """The spread constraint over the cells."""

    skew: TopologySpread
    cells: tuple[Cell, ...]
    #: The other pods that it counts.
    others: int

    @property
    def has_domains(self) -> bool:
        return len(self.cells) >= self.skew.min_domains

    @property
    def counts_self(self) -> bool:
        return 0 in self.skew.groups

    def least(self, counts: Mapping[Cell, int]) -> int:
        return min(counts[cell] for cell in self.cells) if self.has_domains else 0

    def share(self, pods: int) -> int:
        """The most of that many pods that one cell can get."""
        if not self.counts_self:
            return pods
        return _share(pods + self.others, len(self.cells), self.skew, pods)


class Capacity:
    """For the workload of a scene in which it stands alone.

    One topology key is followed exactly, beside the hostname. Constraints on further keys
    only take placements away, so the upper limits hold without them, and nothing is sure.
    """

    def __init__(self, scene: SchedulingProblem, pressure: Contention) -> None:
        self.problem, self.contention = scene, pressure
        self.kind = kind = scene.groups[0]
        skews = [i for i in range(len(kind.spreads)) if self._binds(i)]
        wide = [i for i in skews if kind.spreads[i].topology_key != HOSTNAME]
        keys = [kind.spreads[i].topology_key for i in wide]
        keys += [
            term.topology_key
            for term in kind.anti_affinity
            if term.topology_key != HOSTNAME and 0 in term.groups
        ]
        self.key = scene.zone_key if scene.zone_key in keys or not keys else keys[0]
        self.is_by_zone = self.key in (ZONE, scene.zone_key)
        self.cells = [scene.domain(site, self.key) for site in scene.node_sets]
        self.is_one_per_cell = keeps_apart(kind, (self.key,))
        main = next((i for i in wide if kind.spreads[i].topology_key == self.key), None)
        self.balance = None if main is None else self._balance(main)
        self._on_nodes = [i for i in skews if i not in wide]
        #: Whether every constraint is followed.
        self.is_plain = not (
            len(wide) > (main is not None)
            or len(self._on_nodes) > 1
            or set(keys) - {self.key}
            or kind.affinity
            or pressure.may_block_domains
            or pressure.follows_other_pods
        )
        self._blockers = pressure.conflicts + sum(
            pressure.counted_by_spread[i] for i in self._on_nodes
        )
        own = self._limited([site.free[0] for site in scene.node_sets])
        self._sure_slots = self._limited(pressure.node_slots)
        self._node_skew = next((i for i in self._on_nodes if 0 in kind.spreads[i].groups), None)
        #: Below this count, no spread over hostnames keeps a pod off a node.
        self.node_max_skew = (
            UNLIMITED if self._node_skew is None else kind.spreads[self._node_skew].max_skew
        )
        #: For each site, the most on one node: without the spread over hostnames, and with it.
        self.node_room = own
        self.per_node = [min(pods, self._top_level()) for pods in own]
        self.per_cell = self.held(self.per_node)

    def held(self, per_node: Sequence[int]) -> dict[Cell, int]:
        """The most that each cell can get, if its nodes take that many."""
        held, balance = self.summed(per_node), self.balance
        if balance is None or not balance.counts_self:
            return held
        lead = balance.least(held) + balance.skew.max_skew + balance.others * balance.has_domains
        return {cell: min(pods, lead) for cell, pods in held.items()}

    def summed(self, per_node: Sequence[int]) -> dict[Cell, int]:
        held: Counter[Cell] = Counter()
        for site, cell, pods in zip(self.problem.node_sets, self.cells, per_node, strict=True):
            held[cell] += site.nodes * pods
        return {cell: self._one_if_apart(cell, pods) for cell, pods in held.items()}

    def sure(self, level: int, lost_nodes: int = 0) -> dict[Cell, int]:
        """What each cell takes for certain, at up to `level` pods a node."""
        slots = [min(pods, level) for pods in self._sure_slots]
        held: Counter[Cell] = Counter()
        fullest: Counter[Cell] = Counter()
        for index, (site, cell) in enumerate(zip(self.problem.node_sets, self.cells, strict=True)):
            held[cell] += site.nodes * slots[index]
            if site.nodes < UNLIMITED:
                fullest[cell] = max(fullest[cell], min(self.node_room[index], level))
            elif slots[index]:
                held[cell] = UNLIMITED**3  # No number of other pods uses up these nodes.
        elsewhere = max(self.contention.conflicts - self.contention.conflicts_per_zone, 0)
        lost = max(self._blockers - elsewhere * self.is_by_zone + lost_nodes, 0)
        left = {cell: max(pods - lost * fullest[cell], 0) for cell, pods in held.items()}
        for zone, pods, per_node in self.contention.zone_slots if self.is_by_zone else ():
            if zone in left:
                left[zone] = max(left[zone], pods - lost * min(per_node, fullest[zone]))
        return {cell: self._one_if_apart(cell, pods) for cell, pods in left.items()}

    def guaranteed_total(self, level: int, lost_nodes: int = 0) -> int:
        """The pods that find a node before the scheduler runs out of places."""
        if not self.is_plain:
            return 0
        sure, balance = self.sure(level, lost_nodes), self.balance
        if balance is None:
            # A node that is lost is lost in one cell, not in each.
            whole = sum(self.sure(level, -self._blockers).values())
            fullest = min(max(self.node_room, default=0), level)
            lost = self._blockers + lost_nodes
            anywhere = (
                pods - lost * min(per_node, fullest)
                for zone, pods, per_node in self.contention.zone_slots
                if zone == CLUSTER_WIDE and fullest and not self.is_one_per_cell
            )
            return max(sum(sure.values()), whole - lost * fullest, *anywhere)
        least = balance.least(sure)
        if not balance.counts_self:
            return least
        lead = least + balance.skew.max_skew
        return max(least, sum(min(pods, lead) for pods in sure.values()) - balance.others)

    @property
    def seeks_nobody(self) -> bool:
        return not self.contention.follows_other_pods and any(
            not term.groups for term in self.kind.affinity
        )

    @property
    def sure_level(self) -> int:
        """A node holds this many before a spread over hostnames can block it for good."""
        least = self._least_on_nodes(self._sure_slots)
        if not least or self._blockers or self.is_one_per_cell:
            return self.node_max_skew
        balance = self.balance
        if balance is None:
            return self.node_max_skew + least
        if balance.others or not (balance.has_domains and balance.counts_self):
            return self.node_max_skew
        # The two spreads block each other once the larger cell is too far ahead.
        nodes = self.summed([min(pods, 1) for pods in self.node_room])
        gap = max(nodes.values()) - balance.least(nodes)
        level = -(-(self.node_max_skew + balance.skew.max_skew) // gap) if gap else least
        return max(self.node_max_skew, min(level, least))

    def floor_on_nodes(self, pods: int) -> int:
        """What the spread over hostnames puts on every usable node, out of that many pods."""
        if self._node_skew is None or self._blockers or not self._least_on_nodes(self.node_room):
            return 0
        nodes = self._eligible_nodes(self._node_skew)
        return max(-(((nodes - 1) * self.node_max_skew - pods) // nodes), 0)

    def _top_level(self) -> int:
        if self._node_skew is None:
            return UNLIMITED
        skew, others = (
            self.kind.spreads[self._node_skew],
            self.contention.counted_by_spread[self._node_skew],
        )
        nodes, pods = self._eligible_nodes(self._node_skew), self.kind.pods
        if nodes >= UNLIMITED:
            return skew.max_skew
        lead = self._least_on_nodes(self.node_room) + others + skew.max_skew
        return min(lead, _share(pods + others, nodes, skew, UNLIMITED))

    def _least_on_nodes(self, per_node: Sequence[int]) -> int:
        """The lowest of these among the domains of the spread over hostnames."""
        index = self._node_skew
        if (
            index is None
            or not self.kind.spreads[index].min_domains <= self._eligible_nodes(index) < UNLIMITED
        ):
            return 0
        sites = zip(self.problem.node_sets, per_node, strict=True)
        return min(pods for site, pods in sites if site.eligible[0][index] and site.nodes)

    def _eligible_nodes(self, index: int) -> int:
        return sum(site.nodes for site in self.problem.node_sets if site.eligible[0][index])

    def _binds(self, index: int) -> bool:
        skew = self.kind.spreads[index]
        if not (skew.groups or self.contention.counted_by_spread[index]):
            return False
        return (
            skew.topology_key == HOSTNAME or skew.min_domains > 1 or len(self._domains(index)) > 1
        )

    def _domains(self, index: int) -> tuple[Cell, ...]:
        key, sites = self.kind.spreads[index].topology_key, self.problem.node_sets
        found = (self.problem.domain(s, key) for s in sites if s.eligible[0][index] and s.nodes)
        return tuple(dict.fromkeys(found))

    def _balance(self, index: int) -> Balance:
        return Balance(
            self.kind.spreads[index], self._domains(index), self.contention.counted_by_spread[index]
        )

    def _limited(self, slots: Sequence[int]) -> list[int]:
        most = 1 if keeps_apart(self.kind) else UNLIMITED
        if self.seeks_nobody:
            most = 0
        sites = zip(self.problem.node_sets, slots, strict=True)
        return [min(pods, most) if site.allows[0] and site.nodes else 0 for site, pods in sites]

    def _one_if_apart(self, cell: Cell, pods: int) -> int:
        return min(pods, 1) if self.is_one_per_cell and cell is not None else pods


def _share(counted: int, domains: int, skew: TopologySpread, limit: int) -> int:
    if domains < skew.min_domains:
        return min(skew.max_skew, limit)
    return min((counted + (domains - 1) * skew.max_skew) // domains, limit)
