"""How many pods each node and each domain can take at most, and how many it is sure to take.

These are the limits that the `filters/` come to, solved for any number of pods at once.
"""

from collections import Counter
from collections.abc import Mapping, Sequence

from reslint.model.cluster.nodes import UNLIMITED
from reslint.model.kube.constraints import HOSTNAME, ZONE
from reslint.record import Record
from reslint.simulate.inputs.constraints import CLUSTER_WIDE, SUBJECT, TopologySpread
from reslint.simulate.scheduling.problem import Contention, SchedulingProblem, ceil_div

#: A value of `Capacity.key`, usually a zone; None for the nodes that lack the label.
Domain = str | None


class DomainSpread(Record):
    """The spread constraint on `Capacity.key`, with its eligible domains."""

    constraint: TopologySpread
    domains: tuple[Domain, ...]
    #: The pods of other workloads that it counts.
    others: int

    @property
    def has_min_domains(self) -> bool:
        return len(self.domains) >= self.constraint.min_domains

    @property
    def counts_self(self) -> bool:
        return SUBJECT in self.constraint.groups

    def global_minimum(self, counts: Mapping[Domain, int]) -> int:
        """As in PodTopologySpread, it is 0 while there are fewer domains than minDomains."""
        return min(counts[domain] for domain in self.domains) if self.has_min_domains else 0

    def guaranteed_total(self, slots: Mapping[Domain, int]) -> int:
        """Scheduling stops only once each domain is full, or maxSkew ahead of one that is."""
        minimum = self.global_minimum(slots)
        if not self.counts_self:
            return minimum
        limit = minimum + self.constraint.max_skew
        return max(minimum, sum(min(pods, limit) for pods in slots.values()) - self.others)

    def max_in_domain(self, pods: int) -> int:
        if not self.counts_self:
            return pods
        return min(_max_in_domain(self.constraint, len(self.domains), pods + self.others), pods)


class Capacity:
    """Upper and lower limits on the pods of a problem that holds the subject alone.

    One topology key is followed exactly, beside the hostname. Constraints on further keys only
    take placements away, so the upper limits hold without them, and no pod is guaranteed.
    """

    def __init__(self, problem: SchedulingProblem, contention: Contention) -> None:
        self.problem, self.contention = problem, contention
        self.subject = subject = problem.subject
        spreads = subject.spreads
        in_effect = [index for index in range(len(spreads)) if self._can_refuse(index)]
        on_nodes = [index for index in in_effect if spreads[index].topology_key == HOSTNAME]
        on_domains = [index for index in in_effect if index not in on_nodes]
        keys = [spreads[index].topology_key for index in on_domains]
        keys += [term.topology_key for term in subject.anti_affinity if SUBJECT in term.groups]
        keys += [problem.zone_key] if subject.volumes_per_zone else []
        keys = [key for key in keys if key != HOSTNAME]
        self.key = problem.zone_key if problem.zone_key in keys or not keys else keys[0]
        self.is_by_zone = self.key in (ZONE, problem.zone_key)
        #: The domain of each node set.
        self.domains = [problem.domain(node_set, self.key) for node_set in problem.node_sets]
        self.is_one_per_domain = problem.is_one_per(self.key)
        main = (self._domain_spread(i) for i in on_domains if spreads[i].topology_key == self.key)
        self.spread = next(main, None)
        self.covers_all_constraints = not (
            len(on_domains) > (1 if self.spread else 0)
            or len(on_nodes) > (0 if subject.volumes_per_zone else 1)
            or set(keys) - {self.key}
            or subject.affinity
            or contention.may_block_domains
            or contention.follows_other_pods
        )
        # Another pod that a hostname spread counts blocks at most one node, as a conflict does.
        counted = sum(contention.counted_by_spread[index] for index in on_nodes)
        self._conflicts = contention.conflicts + counted
        self._node_slots = self._usable(contention.node_slots)
        index = next((i for i in on_nodes if SUBJECT in spreads[i].groups), None)
        self._node_spread = index
        #: Below this count, no spread over hostnames keeps a pod off a node.
        self.node_max_skew = UNLIMITED if index is None else spreads[index].max_skew
        #: For each node set, the most on one node: without the spread over hostnames, and with it.
        self.fit_per_node = self._usable([node_set.free[0] for node_set in problem.node_sets])
        limit = self._node_spread_limit()
        self.max_per_node = [min(pods, limit) for pods in self.fit_per_node]
        #: Each node set, with its domain and its `max_per_node`.
        self.node_sets = list(zip(problem.node_sets, self.domains, self.max_per_node, strict=True))
        self.max_per_domain = self.domain_limits(self.max_per_node)

    def domain_limits(self, per_node: Sequence[int]) -> dict[Domain, int]:
        """Return the most that each domain can get, if its nodes take that many."""
        sums, spread = self.sum_by_domain(per_node), self.spread
        if spread is None or not spread.counts_self:
            return sums
        # The other pods may all land in the smallest domain, and so raise the global minimum.
        others = spread.others if spread.has_min_domains else 0
        limit = spread.global_minimum(sums) + others + spread.constraint.max_skew
        return {domain: min(pods, limit) for domain, pods in sums.items()}

    def sum_by_domain(self, per_node: Sequence[int]) -> dict[Domain, int]:
        sums: Counter[Domain] = Counter()
        for (node_set, domain, _), pods in zip(self.node_sets, per_node, strict=True):
            sums[domain] += node_set.nodes * pods
        return self._within_domain_limits(sums)

    def guaranteed(self, per_node: int, lost_nodes: int = 0) -> dict[Domain, int]:
        """Return what each domain takes for certain, at up to `per_node` pods on a node.

        Every conflict and lost node is taken from each domain, as if it cost its largest node.
        """
        contention = self.contention
        sums: Counter[Domain] = Counter()
        largest: Counter[Domain] = Counter()
        for index, node_set in enumerate(self.problem.node_sets):
            domain, slots = self.domains[index], min(self._node_slots[index], per_node)
            sums[domain] += node_set.nodes * slots
            if node_set.nodes < UNLIMITED:
                largest[domain] = max(largest[domain], min(self.fit_per_node[index], per_node))
            elif slots:
                sums[domain] = UNLIMITED**3  # No number of other pods uses up these nodes.
        lost = self._conflicts + lost_nodes
        if self.is_by_zone:
            in_other_zones = max(contention.conflicts - contention.conflicts_per_zone, 0)
            lost = max(lost - in_other_zones, 0)
        left = {domain: max(pods - lost * largest[domain], 0) for domain, pods in sums.items()}
        for shared in contention.zone_slots if self.is_by_zone else ():
            if (zone := shared.zone) in left:
                left[zone] = max(left[zone], shared.without_nodes(lost, largest[zone]))
        return self._within_domain_limits(left)

    def guaranteed_total(self, per_node: int, lost_nodes: int = 0) -> int:
        """Return the pods that are scheduled, in any order, before one finds no feasible node."""
        if not self.covers_all_constraints:
            return 0
        by_domain, spread = self.guaranteed(per_node, lost_nodes), self.spread
        if spread is None:
            # A node that is lost is lost in one domain, not in each.
            intact = sum(self.guaranteed(per_node, -self._conflicts).values())
            largest = min(max(self.fit_per_node, default=0), per_node)
            lost = self._conflicts + lost_nodes
            cluster_wide = (
                shared.without_nodes(lost, largest)
                for shared in self.contention.zone_slots
                if shared.zone == CLUSTER_WIDE and largest and not self.is_one_per_domain
                if not self.subject.volumes_per_zone
            )
            return max(sum(by_domain.values()), intact - lost * largest, *cluster_wide)
        if lost_nodes != 1:
            return spread.guaranteed_total(by_domain)
        # One node is lost in one domain, and the others keep all theirs.
        whole = self.guaranteed(per_node)
        losses = (whole | {domain: pods} for domain, pods in by_domain.items())
        return min(map(spread.guaranteed_total, losses), default=0)

    def outside_while_pending(self, zone: str) -> int:
        """Return the fewest pods outside a zone, in any state in which a further one finds no node.

        Then each zone either has a pod in every slot, or has as many pods as it may.
        """
        subject, contention = self.subject, self.contention
        if self.key != self.problem.zone_key or not self.covers_all_constraints:
            return 0
        # A pod that was preempted may wait for the zone of its volume alone.
        is_held = contention.may_preempt and subject.volume_topology_key
        if is_held or any(contention.counted_by_spread):
            return 0
        if subject.volumes_per_zone or subject.min_pods < subject.pods:
            return 0
        by_zone = self.guaranteed(self.node_max_skew)
        slots = [sum(pods for domain, pods in by_zone.items() if domain != zone)]
        for together in contention.slots_outside_zone:
            if together.zone == zone:
                slots.append(together.without_nodes(self._conflicts, UNLIMITED))
        max_skew = self.spread.constraint.max_skew if self.spread else UNLIMITED
        return min(max(slots), 1 if self.is_one_per_domain else max_skew)

    @property
    def may_lose_a_slot(self) -> bool:
        """Whether other pods may keep the subject off some node that it could use."""
        contention = self.contention
        slots = zip(contention.node_slots, self.max_per_node, strict=True)
        is_filled = any(left < min(most, self.subject.pods) for left, most in slots)
        return is_filled or contention.conflicts > 0 or contention.may_block_domains

    @property
    def affinity_matches_nothing(self) -> bool:
        terms = self.subject.affinity
        return not self.contention.follows_other_pods and any(not term.groups for term in terms)

    @property
    def guaranteed_per_node(self) -> int:
        """The pods that a node takes before a spread over hostnames can block it for good."""
        smallest, spread = self._smallest_node(self._node_slots), self.spread
        if not smallest or self._conflicts or self.is_one_per_domain:
            return self.node_max_skew
        if spread is None:
            return self.node_max_skew + smallest
        if spread.others or not (spread.has_min_domains and spread.counts_self):
            return self.node_max_skew
        # The two spreads block each other once the domain with more nodes is too far ahead.
        nodes = self.sum_by_domain([min(pods, 1) for pods in self.fit_per_node])
        gap = max(nodes.values()) - spread.global_minimum(nodes)
        rounds = ceil_div(self.node_max_skew + spread.constraint.max_skew, gap) if gap else smallest
        return max(self.node_max_skew, min(rounds, smallest))

    def min_per_node(self, pods: int) -> int:
        """Return what the spread over hostnames puts on every usable node, of that many pods."""
        index = self._node_spread
        if index is None or self._conflicts or not self._smallest_node(self.fit_per_node):
            return 0
        nodes = self._eligible_nodes(index)
        return max(ceil_div(pods - (nodes - 1) * self.node_max_skew, nodes), 0)

    def _node_spread_limit(self) -> int:
        if (index := self._node_spread) is None:
            return UNLIMITED
        spread, others = self.subject.spreads[index], self.contention.counted_by_spread[index]
        nodes = self._eligible_nodes(index)
        if nodes >= UNLIMITED:
            return spread.max_skew  # Some node is always empty.
        above_smallest = self._smallest_node(self.fit_per_node) + others + spread.max_skew
        return min(above_smallest, _max_in_domain(spread, nodes, self.subject.pods + others))

    def _smallest_node(self, per_node: Sequence[int]) -> int:
        """Return the highest that the global minimum of the spread over hostnames can rise."""
        if (index := self._node_spread) is None:
            return 0
        if not self.subject.spreads[index].min_domains <= self._eligible_nodes(index) < UNLIMITED:
            return 0
        node_sets = zip(self.problem.node_sets, per_node, strict=True)
        return min(pods for s, pods in node_sets if s.eligible[SUBJECT][index] and s.nodes)

    def _eligible_nodes(self, index: int) -> int:
        return sum(s.nodes for s in self.problem.node_sets if s.eligible[SUBJECT][index])

    def _can_refuse(self, index: int) -> bool:
        """Whether this spread can ever refuse a node."""
        spread = self.subject.spreads[index]
        if not (spread.groups or self.contention.counted_by_spread[index]):
            return False
        if spread.topology_key == HOSTNAME or spread.min_domains > 1:
            return True
        return len(self._domain_spread(index).domains) > 1

    def _domain_spread(self, index: int) -> DomainSpread:
        spread, problem = self.subject.spreads[index], self.problem
        eligible = (s for s in problem.node_sets if s.eligible[SUBJECT][index] and s.nodes)
        domains = dict.fromkeys(problem.domain(s, spread.topology_key) for s in eligible)
        return DomainSpread(spread, tuple(domains), self.contention.counted_by_spread[index])

    def _usable(self, slots: Sequence[int]) -> list[int]:
        most = 1 if self.problem.is_one_per(HOSTNAME) else UNLIMITED
        if self.affinity_matches_nothing:
            most = 0
        node_sets = zip(self.problem.node_sets, slots, strict=True)
        return [min(pods, most) if s.allows[SUBJECT] and s.nodes else 0 for s, pods in node_sets]

    def _within_domain_limits(self, sums: Mapping[Domain, int]) -> dict[Domain, int]:
        if volumes := dict(self.subject.volumes_per_zone):
            sums = {domain: min(pods, volumes.get(domain, 0)) for domain, pods in sums.items()}
        is_one = self.is_one_per_domain
        return {d: min(pods, 1) if is_one and d is not None else pods for d, pods in sums.items()}


def _max_in_domain(spread: TopologySpread, domains: int, counted: int) -> int:
    """One domain has the most of `counted` pods when every other is maxSkew behind it."""
    if domains < spread.min_domains:
        return spread.max_skew
    return (counted + (domains - 1) * spread.max_skew) // domains
