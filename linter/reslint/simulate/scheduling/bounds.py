"""Ranges in closed form: exact for the usual constraints, and never too narrow for any."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from functools import lru_cache

from reslint.model.cluster.nodes import UNLIMITED
from reslint.simulate.scheduling.capacity import Capacity, Domain
from reslint.simulate.scheduling.problem import Contention, SchedulingProblem
from reslint.simulate.scheduling.results import PodsPerNode, Range, evenly, packed


@lru_cache(maxsize=4096)
def bounds(problem: SchedulingProblem, contention: Contention) -> Bounds:
    is_shared = problem.is_volume_contested or contention.follows_other_pods
    if problem.subject.shared_volume and is_shared:
        return OneNodeBounds(problem, contention)
    return (PreemptedBounds if contention.may_preempt else Bounds)(problem, contention)


class Bounds:
    """The `Placements` of the subject alone, worked out from its `Capacity` at any size."""

    def __init__(self, problem: SchedulingProblem, contention: Contention) -> None:
        self.problem = problem
        self.capacity = capacity = Capacity(problem, contention)
        most = min(problem.subject.pods, sum(capacity.max_per_domain.values()))
        guaranteed = capacity.guaranteed_total(capacity.guaranteed_per_node)
        self.ready = Range(min(problem.subject.min_pods, most, guaranteed), most)
        self._domains_of: dict[str | None, set[Domain]] = defaultdict(set)
        self._zones_of: dict[Domain, set[str | None]] = defaultdict(set)
        self._zone_limits: Counter[str | None] = Counter()
        self._zone_nodes: Counter[str | None] = Counter()
        self._sets = capacity.node_sets
        for node_set, domain, pods in self._sets:
            if pods:
                self._domains_of[node_set.zone].add(domain)
                self._zones_of[domain].add(node_set.zone)
                self._zone_limits[node_set.zone] += node_set.nodes * pods
                self._zone_nodes[node_set.zone] += node_set.nodes
        overlaps = (*self._domains_of.values(), *self._zones_of.values())
        self._domains_are_zones = all(len(overlap) == 1 for overlap in overlaps)
        if self.ready.min < most and (left := self._left_by_any_zone()):
            # Some zone has a pod, and that many are outside it.
            self.ready = Range(min(max(self.ready.min, left + 1), most), most)
        self.is_exact = most == 0 or (self.ready.min == most and self._are_limits_reached())

    def _are_limits_reached(self) -> bool:
        """Whether some order of scheduling reaches each limit, as no two constraints interact."""
        capacity = self.capacity
        has_fixed_node_limit = max(capacity.max_per_node) <= capacity.node_max_skew
        fills_nodes_evenly = capacity.node_max_skew == 1 and capacity.spread is None
        return (
            capacity.covers_all_constraints
            and capacity.contention.only_restricts
            and self._domains_are_zones
            and (has_fixed_node_limit or (fills_nodes_evenly and not capacity.is_one_per_domain))
        )

    def most_in(self, domain: Domain, pods: int) -> int:
        spread, limit = self.capacity.spread, self.capacity.max_per_domain[domain]
        return min(limit, spread.max_in_domain(pods) if spread else pods)

    def least_in(self, domain: Domain, pods: int) -> int:
        """Return the fewest in this domain with which the other domains can hold the rest."""
        spread, lead = self.capacity.spread, UNLIMITED
        if spread and spread.counts_self and spread.has_min_domains:
            lead = spread.constraint.max_skew + spread.others
        limits = [most for other, most in self.capacity.max_per_domain.items() if other != domain]

        def total(own: int) -> int:
            return own + sum(min(limit, own + lead) for limit in limits)

        return bisect_left(range(pods), pods, key=total)

    def fits_beside_volumes(self, lost_nodes: int) -> bool:
        """Whether each domain surely takes again all the pods whose volumes may be in it."""
        capacity = self.capacity
        return (
            capacity.key == self.problem.subject.volume_topology_key
            and capacity.contention.only_restricts
            and self._has_room_in_each_domain(capacity.node_max_skew, lost_nodes)
        )

    def _has_room_in_each_domain(self, per_node: int, lost_nodes: int = 0) -> bool:
        """Whether each domain is sure to take the most pods that it can get."""
        guaranteed, pods = self.capacity.guaranteed(per_node, lost_nodes), self.problem.subject.pods
        return all(slots >= self.most_in(domain, pods) for domain, slots in guaranteed.items())

    def without_zone(self, zone: str | None) -> Range:
        fewest, most = self.ready
        # With one domain to a zone, one more pod in all is at most one more in the zone.
        worst, best = (fewest, most) if self._domains_are_zones else (most, fewest)
        left = max(fewest - self._most_in_zone(zone, worst), self._left_by_either_end(zone))
        return Range(left, most - self.least_in_zone(zone, best))

    def _left_by_either_end(self, zone: str | None) -> int:
        """Scheduling ends with all the pods placed, or with one that finds no node."""
        pods = self.problem.subject.pods
        if zone is None or self.ready.min == pods:
            return 0
        if_all_start = pods - sum(self.most_in(d, pods) for d in self._domains_of.get(zone, ()))
        return min(max(if_all_start, 0), self.capacity.outside_while_pending(zone))

    def _left_by_any_zone(self) -> int:
        return min(map(self._left_by_either_end, self._domains_of), default=0)

    def without_fullest(self, nodes: int) -> Range:
        fewest, most = self.ready
        # One node takes no more pods than its zone does.
        by_zone = self._left_by_any_zone() if nodes == 1 else 0
        return Range(max(fewest - self._most_on(nodes), by_zone), most - self._least_on(nodes))

    def without_node(self, node_set: int) -> Range:
        (_, domain, here), (fewest, most) = self._sets[node_set], self.ready
        elsewhere = sum(s.nodes * pods for s, other, pods in self._sets if other == domain) - here
        forced = max(self.least_in(domain, fewest) - elsewhere, self._min_per_node) if here else 0
        return Range(fewest - min(here, self.most_in(domain, fewest)), most - forced)

    def most_on_node(self, node_set: int) -> int:
        _, domain, limit = self._sets[node_set]
        return min(limit, self.most_in(domain, self.ready.max))

    def worst(self, zone: str | None) -> PodsPerNode:
        capacity, pods = self.capacity, self.ready.min or self.ready.max
        if zone is None and self._sets:
            lost = {capacity.domains[max(range(len(self._sets)), key=self.most_on_node)]}
        else:
            lost = self._domains_of.get(zone, set())
        counts: dict[Domain, int] = {}
        for domain in sorted(lost, key=str):
            limit = pods if zone is None else self._most_in_zone(zone, pods)
            counts[domain] = min(self.most_in(domain, pods), limit - sum(counts.values()))
        rest = {d: most for d, most in capacity.max_per_domain.items() if d not in counts}
        divided = evenly(pods - sum(counts.values()), list(rest.values()))
        return self._onto_nodes(counts | dict(zip(rest, divided, strict=True)), zone)

    def _onto_nodes(self, counts: dict[Domain, int], zone: str | None) -> PodsPerNode:
        """Give each node its minimum, then pack the rest, on the largest nodes of `zone` first."""
        sets, limits = self.problem.node_sets, self.capacity.max_per_node
        minimums = [self._min_per_node if limit else 0 for limit in limits]
        for (node_set, domain, _), minimum in zip(self._sets, minimums, strict=True):
            counts[domain] = max(counts[domain] - node_set.nodes * minimum, 0)
        placed: list[tuple[int, ...]] = [()] * len(sets)
        for index in sorted(range(len(sets)), key=lambda i: (sets[i].zone != zone, -limits[i])):
            (node_set, domain, limit), minimum = self._sets[index], minimums[index]
            pods = min(counts[domain], node_set.nodes * (limit - minimum))
            counts[domain] -= pods
            fuller = tuple(minimum + more for more in packed(pods, limit - minimum))
            placed[index] = fuller + (minimum,) * (node_set.nodes - len(fuller) if minimum else 0)
        return tuple(placed)

    @property
    def _min_per_node(self) -> int:
        fewest, most = self.ready
        return self.capacity.min_per_node(most) if fewest == most else 0

    def _most_in_zone(self, zone: str | None, pods: int) -> int:
        by_domain = sum(self.most_in(domain, pods) for domain in self._domains_of.get(zone, ()))
        elsewhere = self._min_per_node * (self._zone_nodes.total() - self._zone_nodes[zone])
        return min(by_domain, self._zone_limits[zone], pods - elsewhere)

    def least_in_zone(self, zone: str | None, pods: int) -> int:
        inside = [d for d in self._domains_of.get(zone, ()) if self._zones_of[d] == {zone}]
        return max(
            sum(self.least_in(domain, pods) for domain in inside),
            pods - (self._zone_limits.total() - self._zone_limits[zone]),
            self._min_per_node * self._zone_nodes[zone],
        )

    def _most_on(self, nodes: int) -> int:
        """Return the most pods on that many nodes, when the largest nodes are packed first."""
        pods = self.ready.min if nodes == 1 else self.ready.max
        left = {domain: self.most_in(domain, pods) for domain in self.capacity.max_per_domain}
        counts: list[int] = []
        for node_set, domain, limit in sorted(self._sets, key=lambda entry: -entry[-1]):
            taken = min(left[domain], limit * min(node_set.nodes, nodes))
            left[domain] -= taken
            counts += packed(taken, limit)
        return sum(sorted(counts, reverse=True)[:nodes])

    def _least_on(self, nodes: int) -> int:
        """Return the pods on that many of the fullest nodes, when all are as even as can be."""
        capacity, pods = self.capacity, self.ready.max

        def total(per_node: int) -> int:
            limits = [min(limit, per_node) for limit in capacity.max_per_node]
            return sum(capacity.domain_limits(limits).values())

        usable = self._zone_nodes.total()
        if nodes >= usable:
            return pods
        on_fullest = bisect_left(range(pods), pods, key=total)
        each, more = divmod(pods - on_fullest, usable - 1)
        return on_fullest + each * (nodes - 1) + min(more, nodes - 1)


class PreemptedBounds(Bounds):
    """For pods that may be evicted: a domain keeps what it got while the others had pods too."""

    def __init__(self, problem: SchedulingProblem, contention: Contention) -> None:
        super().__init__(problem, contention)
        if problem.subject.volume_topology_key and not self._has_room_at_each_volume():
            # Room elsewhere is of no use, and the later ordinals may wait for that pod.
            self.ready = Range(0, self.ready.max)
            self.is_exact = self.ready.max == 0

    def _has_room_at_each_volume(self) -> bool:
        """Whether a pod that is preempted surely finds a node that reaches its volume."""
        capacity = self.capacity
        if capacity.key == self.problem.subject.volume_topology_key:
            return self._has_room_in_each_domain(capacity.guaranteed_per_node)
        return not capacity.may_lose_a_slot

    def most_in(self, domain: Domain, pods: int) -> int:
        return min(super().most_in(domain, self.problem.subject.pods), pods)

    def least_in(self, domain: Domain, pods: int) -> int:
        others = (self.most_in(d, pods) for d in self.capacity.max_per_domain if d != domain)
        return max(pods - sum(others), 0)

    @property
    def _min_per_node(self) -> int:
        return 0


class OneNodeBounds(Bounds):
    """For pods that share a block volume: only those on the node that attaches it start."""

    def __init__(self, problem: SchedulingProblem, contention: Contention) -> None:
        super().__init__(problem, contention)
        most = max(map(self.most_on_node, range(len(self._sets))), default=0)
        self.ready = Range(min(self.ready.min, 1), most)
        self.is_exact = most == 0

    def without_zone(self, zone: str | None) -> Range:
        fewest = 0 if self._zone_limits[zone] else self.ready.min
        return Range(fewest, self.ready.max if self._zone_limits.keys() - {zone} else 0)

    def without_fullest(self, nodes: int) -> Range:
        return Range(0, 0)

    def without_node(self, node_set: int) -> Range:
        return Range(0 if self.capacity.max_per_node[node_set] else self.ready.min, self.ready.max)

    def worst(self, zone: str | None) -> PodsPerNode:
        node_sets, indexes = self.problem.node_sets, range(len(self._sets))
        usable = filter(self.most_on_node, indexes)
        chosen = min(usable, key=lambda index: node_sets[index].zone != zone, default=None)
        return tuple((self.most_on_node(index),) if index == chosen else () for index in indexes)
