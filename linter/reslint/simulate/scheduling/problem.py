"""The scheduler's input without names: groups of like pods, and sets of like nodes.

Problems are hashable, so that each is solved once, however many workloads pose it.
"""

from collections.abc import Iterable

from reslint.model.cluster.nodes import UNLIMITED, NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.record import Record, replace
from reslint.simulate.inputs.constraints import SUBJECT, PodAffinityTerm, TopologySpread
from reslint.simulate.inputs.node_classes import EquivalenceClass

#: An amount of each resource. Where the subject is alone, the one resource is "pods that fit".
ResourceVector = tuple[int, ...]


class PodGroup(Record):
    """The pods of one revision of one workload. Constraints name a group by its index."""

    pods: int
    #: A shared quota, or something not modelled, may stop it at this many.
    min_pods: int
    requests: ResourceVector
    spreads: tuple[TopologySpread, ...]
    anti_affinity: tuple[PodAffinityTerm, ...]
    affinity: tuple[PodAffinityTerm, ...]
    #: A pod's volume holds its replacement to the same domain of this key.
    volume_topology_key: str | None
    #: The groups that mount one block volume with it, and the key that the volume is bound to.
    shared_volume: PodAffinityTerm | None
    tolerates_cordon: bool
    #: The pods of a task: each count up to `pods` really occurs.
    may_be_absent: bool = False
    #: The pods that static volumes serve in each domain of the zone key; empty for no limit.
    volumes_per_zone: tuple[tuple[str | None, int], ...] = ()

    @property
    def spreads_and_anti_affinity(self) -> tuple[TopologySpread | PodAffinityTerm, ...]:
        return (*self.spreads, *self.anti_affinity)


class NodeSet(Record):
    """Nodes that no filter can tell apart while they are empty."""

    zone: str | None
    #: UNLIMITED for "as many as it takes".
    nodes: int
    #: Their value of each of the problem's topology keys.
    domains: tuple[str | None, ...]
    #: What DaemonSets leave of one node's allocatable resources.
    free: ResourceVector
    #: For each pod group, whether an empty node passes the filters that ignore other pods.
    allows: tuple[bool, ...]
    #: For each pod group and each of its spreads, whether these nodes make an eligible domain.
    eligible: tuple[tuple[bool, ...], ...]
    classes: tuple[EquivalenceClass, ...]

    @property
    def node_groups(self) -> list[NodeGroup]:
        return [group for node_class in self.classes for group in node_class.node_groups]

    def unschedulable(self, groups: tuple[PodGroup, ...], *, is_cordon: bool) -> "NodeSet":
        """Return them cordoned or dead. They stay a domain unless nodeTaintsPolicy is Honor."""
        allows, eligible = [], []
        for group, allowed, flags in zip(groups, self.allows, self.eligible, strict=True):
            tolerates = is_cordon and group.tolerates_cordon
            allows.append(allowed and tolerates)
            spreads = zip(flags, group.spreads, strict=True)
            eligible.append(tuple(was and (tolerates or not s.honors_taints) for was, s in spreads))
        return replace(self, allows=tuple(allows), eligible=tuple(eligible))


class SchedulingProblem(Record):
    """Pods to schedule, and the nodes for them. The first group, the subject, is being judged."""

    #: Those in use, other than the hostname.
    topology_keys: tuple[str, ...]
    node_sets: tuple[NodeSet, ...]
    groups: tuple[PodGroup, ...]
    #: The one of `topology_keys` that holds the zone.
    zone_key: str

    @property
    def subject(self) -> PodGroup:
        return self.groups[SUBJECT]

    @property
    def is_volume_contested(self) -> bool:
        """Whether several pods want the subject's block volume, which attaches to one node."""
        volume = self.subject.shared_volume
        return volume is not None and sum(self.groups[group].pods for group in volume.groups) > 1

    @property
    def has_spread_neighbours(self) -> bool:
        """Whether a loss may leave more pods of another group than could be scheduled anew.

        A spread is checked only when a pod is placed, and a dead domain lowers its minimum to 0.
        """
        return any(group.spreads for group in self.groups[SUBJECT + 1 :])

    def is_one_per(self, *topology_keys: str) -> bool:
        """Whether anti-affinity gives each pod of the subject its own domain of one of the keys."""
        terms = self.subject.anti_affinity
        return any(term.topology_key in topology_keys and SUBJECT in term.groups for term in terms)

    def domain(self, node_set: NodeSet, topology_key: str) -> str | None:
        return node_set.domains[self.topology_keys.index(topology_key)]

    def can_reach_volume(self, group: int, node_set: int, origin: int) -> bool:
        """Whether VolumeBinding lets a pod run in `node_set` with the volume it had in `origin`."""
        key, node_sets = self.groups[group].volume_topology_key, self.node_sets
        if key is None or key == HOSTNAME:
            return key is None or node_set == origin
        return self.domain(node_sets[node_set], key) == self.domain(node_sets[origin], key)

    def without_zone(self, zone: str) -> "SchedulingProblem":
        node_sets = (
            nodes.unschedulable(self.groups, is_cordon=False) if nodes.zone == zone else nodes
            for nodes in self.node_sets
        )
        return replace(self, node_sets=tuple(node_sets))

    def without_node(self, index: int, *, is_cordon: bool) -> "SchedulingProblem":
        """Make one node of this set unschedulable. It becomes a set of its own, the last."""
        node_sets, chosen = list(self.node_sets), self.node_sets[index]
        if chosen.nodes < UNLIMITED:
            node_sets[index] = replace(chosen, nodes=chosen.nodes - 1)
        node_sets.append(replace(chosen, nodes=1).unschedulable(self.groups, is_cordon=is_cordon))
        return replace(self, node_sets=tuple(node_sets))

    def with_anti_affinity_per_revision(self) -> "SchedulingProblem":
        """As if the subject's anti-affinity terms had the revision label in `matchLabelKeys`."""
        terms = tuple(replace(term, other_revision=False) for term in self.subject.anti_affinity)
        return replace(self, groups=(replace(self.subject, anti_affinity=terms), *self.groups[1:]))

    def with_old_revision(self) -> "SchedulingProblem":
        """Make the subject the new revision of a rollout, and add a last group for the old."""
        old = len(self.groups)

        def revised(group: PodGroup, is_subject: bool) -> PodGroup:
            def matched(term: TopologySpread | PodAffinityTerm) -> tuple[int, ...]:
                matches_old = term.other_revision if is_subject else SUBJECT in term.groups
                return (*term.groups, old) if matches_old else term.groups

            volume = group.shared_volume
            return replace(
                group,
                spreads=tuple(replace(spread, groups=matched(spread)) for spread in group.spreads),
                anti_affinity=tuple(replace(t, groups=matched(t)) for t in group.anti_affinity),
                affinity=tuple(replace(term, groups=matched(term)) for term in group.affinity),
                shared_volume=volume and replace(volume, groups=matched(volume)),
            )

        groups = [revised(group, index == SUBJECT) for index, group in enumerate(self.groups)]
        # Old pods are never scheduled again, so all that matters is whom they keep away.
        against_others = tuple(
            replace(term, groups=tuple(group for group in term.groups if group != SUBJECT))
            for term in self.subject.anti_affinity
        )
        groups.append(replace(self.subject, pods=0, min_pods=0, anti_affinity=against_others))
        node_sets = (
            replace(s, allows=(*s.allows, False), eligible=(*s.eligible, s.eligible[SUBJECT]))
            for s in self.node_sets
        )
        return replace(self, node_sets=tuple(node_sets), groups=tuple(groups))


class ZoneSlots(Record):
    """The subject's pods that fit on a zone's nodes together, wherever other pods land."""

    #: CLUSTER_WIDE for all the zones together.
    zone: str | None
    pods: int
    #: The most of them that are counted on one node.
    per_node: int
    #: Those that are left without any one node, where that is more than `pods - per_node`.
    after_node_loss: int = 0

    def without_nodes(self, lost: int, largest: int) -> int:
        """Return the slots that are left without some nodes, none of which takes over `largest`."""
        per_node = min(self.per_node, largest)
        after_first = self.after_node_loss - (lost - 1) * per_node if lost > 0 else 0
        return max(self.pods - lost * per_node, after_first)


class Contention(Record):
    """The worst that other workloads can do to a problem that holds the subject alone."""

    #: For each of the subject's spreads, the other pods that it counts.
    counted_by_spread: tuple[int, ...]
    #: For each node set, the subject's pods that fit on a node whatever else lands on it.
    node_slots: tuple[int, ...]
    #: Often more than the sum of `node_slots`. A zone may have several, each of which holds.
    zone_slots: tuple[ZoneSlots, ...] = ()
    #: The same beside the subject's old pods, where those only take resources from the new.
    zone_slots_in_rollout: tuple[ZoneSlots, ...] = ()
    #: Other pods that each keep the subject off one node, in all and at most in one zone.
    conflicts: int = 0
    conflicts_per_zone: int = UNLIMITED
    #: Anti-affinity with other pods may keep the subject out of domains wider than a node.
    may_block_domains: bool = False
    #: The subject must run beside other pods, by affinity or to share a volume.
    follows_other_pods: bool = False
    #: Other pods may evict the subject's, which upsets a spread.
    may_preempt: bool = False
    #: Other pods take only local volumes from it, and none that is bound to one of its pods.
    only_takes_volumes: bool = False
    #: On all the other zones together: the pods that can fill any one zone seldom fill two.
    slots_outside_zone: tuple[ZoneSlots, ...] = ()
    #: By lost zone, `zone_slots` once the other workloads have replaced their pods too.
    slots_after_zone_loss: tuple[tuple[str, tuple[ZoneSlots, ...]], ...] = ()
    #: The other pods are so many, small and varied that they can take about all that is counted.
    is_fine_grained: bool = False

    @classmethod
    def none(cls, problem: SchedulingProblem) -> "Contention":
        return cls((0,) * len(problem.subject.spreads), tuple(s.free[0] for s in problem.node_sets))

    def without_zone_limits(self) -> "Contention":
        """Drop what rests on the other pods being spread over the zones, which a loss undoes."""
        return replace(
            self,
            zone_slots=(),
            zone_slots_in_rollout=(),
            conflicts_per_zone=UNLIMITED,
            slots_outside_zone=(),
            slots_after_zone_loss=(),
        )

    @property
    def only_restricts(self) -> bool:
        """Whether the other pods allow no placement that the subject could not reach alone."""
        return not (self.follows_other_pods or self.may_preempt or any(self.counted_by_spread))


class PackingOrder(Record):
    """One way for the other pods to fill the nodes."""

    #: They fill these zones, one after the other.
    zones: tuple[str | None, ...]
    lost_zone: str | None


def least(amounts: Iterable[ResourceVector]) -> ResourceVector:
    """Return the least of each resource."""
    return tuple(map(min, zip(*amounts, strict=True)))


def rounded_down(amounts: ResourceVector, bits: int) -> ResourceVector:
    """Keep that many leading bits of each amount."""
    steps = (2 ** max(amount.bit_length() - bits, 0) for amount in amounts)
    return tuple(amount - amount % step for amount, step in zip(amounts, steps, strict=True))


def ceil_div(dividend: int, divisor: int) -> int:
    """Divide and round up. Amounts of memory are too large for `math.ceil` on floats."""
    quotient, remainder = divmod(dividend, divisor)
    return quotient + 1 if remainder else quotient
