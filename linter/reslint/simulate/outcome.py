"""What the simulator says about one workload: ranges at once, and the rest when it is asked for."""

from collections.abc import Callable, Collection, Hashable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from reslint.model.cluster.control_plane import in_zone, one_node_of
from reslint.model.cluster.nodes import UNLIMITED, NodeGroup
from reslint.model.workloads.workload import Quorum, Workload
from reslint.record import Record, replace
from reslint.simulate.cluster.build import Assumption
from reslint.simulate.cluster.preemption import StatesByPriority, Trigger
from reslint.simulate.cluster.workloads import unseen_claim
from reslint.simulate.events.drain import DrainResult, binding_budgets, budget_key
from reslint.simulate.events.recovery import (
    Recovery,
    ReplacementPolicy,
    read_replacement_policy,
    recovery_after,
)
from reslint.simulate.events.rollout import Obstacle
from reslint.simulate.events.skew_drift import fewest_after_drift
from reslint.simulate.events.standstill import Impact, Standstill, Standstills, WorkloadWebhooks
from reslint.simulate.inputs.node_classes import EquivalenceClass, names_in
from reslint.simulate.inputs.strategy import UpdateStrategy, read_strategy
from reslint.simulate.operations import Operations
from reslint.simulate.scheduling.problem import SchedulingProblem, ceil_div
from reslint.simulate.scheduling.results import (
    DrainStatus,
    Placements,
    Range,
    RolloutStatus,
    hull,
    left_after,
)
from reslint.simulate.scheduling.solver import Solver

if TYPE_CHECKING:
    from reslint.simulate.events.nodes_needed import NodesNeeded

LOST_PERCENT = 30


class PlacedNode(Record):
    """A node of an example placement, with the workload's pods on it."""

    #: Real, or made up (`par1-2`) where the cluster names no nodes.
    name: str
    zone: str | None
    pods: int


class QuorumOutcome(Record):
    """Whether a majority of a quorum's voters is sure to be left after each failure."""

    voters: int
    majority: int
    survives_zone_loss: bool
    survives_node_loss: bool


class OutcomeKey(Record):
    """All that an `Outcome` rests on. Workloads with equal keys share one."""

    solvers: tuple[Solver, ...]
    strategy: UpdateStrategy
    replacement: ReplacementPolicy
    budgets: Hashable
    votes: tuple[int, int] | None
    preemption_risks: frozenset[Trigger]
    webhooks: WorkloadWebhooks

    @classmethod
    def of(
        cls, workload: Workload, states: StatesByPriority, standstills: Standstills
    ) -> "OutcomeKey":
        (own, solvers), quorum = states.solve(workload, workload.floor), workload.quorum
        strategy = read_strategy(workload, own.quota.spare)
        if not strategy.max_unavailable and (unseen := unseen_claim(workload)):
            strategy = replace(strategy, unsupported=unseen)  # The old pod may keep that volume.
        policy = read_replacement_policy(workload, own.quota.spare_pod_objects)
        votes = quorum and (quorum.voters, quorum.majority)
        risks = states.preemption_risks(workload)
        return cls(
            solvers,
            strategy,
            policy,
            budget_key(workload),
            votes,
            risks,
            standstills.webhooks_of(workload),
        )


class Outcome:
    """What is guaranteed of one workload at its minimum replicas, and after each failure.

    Where a method takes a `zone`, None stands for the node that has most of the pods.
    """

    def __init__(
        self,
        workload: Workload,
        key: OutcomeKey,
        states: StatesByPriority,
        standstills: Standstills,
        outcome_of: "Callable[[Workload], Outcome]",
    ) -> None:
        """`outcome_of` answers for the cluster's other workloads, such as those behind webhooks."""
        self.standstills, self.outcome_of = standstills, outcome_of
        self._rescheduled: dict[tuple[str | None, NodeGroup | None], Recovery] = {}
        self._workload, self._strategy = workload, key.strategy
        self.key, self._risks = key, key.preemption_risks
        self.states, self._cluster = states, states.cluster
        self._input, self._solvers = solution = states.solve(workload, workload.floor)
        self._placements = placements = [solver.placements for solver in self._solvers]
        self._drifted: dict[str | None, int] = {}
        self._settled: dict[str | None, Range | None] = {}
        self.replicas = key.strategy.replicas
        #: The pods that start at all.
        self.ready = hull(placed.ready for placed in placements)
        #: By zone, the pods still ready at the moment of its loss. Empty where there are no zones.
        self.zone_loss = {zone: self._left_after(zone) for zone in self._cluster.zones}
        #: The same for the node that has most of the pods.
        self.node_loss = self._left_after(None)
        #: False where something is not modelled, so that the ranges start at 0.
        self.is_understood = not self._input.unsupported
        #: False where one of those ranges is wider than it need be.
        self.exact = self.is_understood and all(placed.is_exact for placed in placements)
        self.quorum = workload.quorum and self._quorum(workload.quorum)
        self._operations = Operations(
            workload, states, solution, self.ready, key.strategy, self._risks, key.webhooks
        )

    def evaluate(self) -> None:
        """Work out now each property that would be worked out when it is first read."""
        for name, attribute in vars(Outcome).items():
            if isinstance(attribute, cached_property):
                getattr(self, name)

    def _left_after(self, zone: str | None) -> Range:
        return hull(left_after(placed, zone) for placed in self._placements)

    def _quorum(self, quorum: Quorum) -> QuorumOutcome:
        # Where some pods do not vote, they may be the ones that survive.
        needed = quorum.majority + max(self.replicas - quorum.voters, 0)
        in_zones = min((left.min for left in self.zone_loss.values()), default=0)
        return QuorumOutcome(
            quorum.voters, quorum.majority, in_zones >= needed, self.node_loss.min >= needed
        )

    @property
    def worst_zone(self) -> str | None:
        """The zone whose loss leaves fewest pods; None where there is no second zone."""
        zones = self.zone_loss
        return min(zones, key=zones.__getitem__) if len(zones) > 1 else None

    @property
    def survivors(self) -> int:
        """The pods guaranteed after the failure that matters: a zone's, else a node's."""
        return self.left_after(self.worst_zone).min

    def left_after(self, zone: str | None) -> Range:
        return self.node_loss if zone is None else self.zone_loss[zone]

    def is_shown_to_fall_below(self, pods: int, zone: str | None) -> bool:
        """Whether an order of scheduling is known in which this loss leaves fewer pods."""
        if not self.is_understood:
            return False
        counted = (solver.placements for solver in self._solvers if solver.is_decided_by_count)
        if any(left_after(placements, zone).min < pods for placements in counted):
            return True
        packed = (packed.bounds for solver in self._solvers for packed in solver.packed())
        is_shown = (left_after(bounds, zone).max < pods for bounds in packed)
        return self.falls_below_on_empty_nodes(pods, zone) or any(is_shown)

    def falls_below_on_empty_nodes(self, pods: int, zone: str | None) -> bool:
        """Whether this loss may leave fewer pods even where they are scheduled before any other."""
        first = filter(None, (solver.scheduled_first for solver in self._solvers))
        return any(left_after(solver.placements, zone).min < pods for solver in first)

    @property
    def after_drift(self) -> int:
        """`survivors`, once rollouts and scale-downs have moved pods."""
        return min(map(self.left_after_drift, self.zone_loss if self.worst_zone else [None]))

    def left_after_drift(self, zone: str | None) -> int:
        if zone not in self._drifted:
            left = (fewest_after_drift(solver, self._strategy, zone) for solver in self._solvers)
            self._drifted[zone] = min(left)
        return self._drifted[zone]

    @cached_property
    def share_loss(self) -> Range:
        """The pods left by the loss of the 30% of nodes that have most of them."""
        return self.without_share(lambda nodes: ceil_div(nodes * LOST_PERCENT, 100))

    def without_share(self, share_of: Callable[[int], int]) -> Range:
        if (nodes := self._cluster.nodes) is None:
            # In a large enough cluster, the lost nodes have all the pods.
            return Range(0, self.ready.max - share_of(self.ready.max))
        return hull(s.node_placements.without_fullest(share_of(nodes)) for s in self._solvers)

    def without_node(self, group: NodeGroup) -> Range:
        """Return the pods that are left by the loss of one node of this group."""
        found = self._holding(group)
        return hull(p.without_node(index) for p, index, _ in found) if found else self.ready

    def groups_like(self, group: NodeGroup) -> frozenset[NodeGroup]:
        """Return the groups whose nodes could swap their pods with this one's in any placement."""
        alike = [node_class.members for *_, node_class in self._holding(group)]
        return frozenset.intersection(*alike) if alike else frozenset([group])

    def _holding(self, group: NodeGroup) -> list[tuple[Placements, int, EquivalenceClass]]:
        return [
            (placements, index, node_class)
            for placements in (solver.node_placements for solver in self._solvers)
            for index, node_set in enumerate(placements.problem.node_sets)
            for node_class in node_set.classes
            if group in node_class.members
        ]

    @cached_property
    def most_in_no_zone(self) -> int:
        """The most pods on nodes that are in no zone."""
        labels = {group.zone for group in self._cluster.groups_in_no_zone}
        return max(
            sum(placed.ready.max - placed.without_zone(label).min for label in labels)
            for placed in self._placements
        )

    @property
    def drain(self) -> DrainStatus:
        """Whether the pods can be evicted from each node that has some."""
        return self._drain.status

    @property
    def drain_reason(self) -> str:
        return self._drain.reason

    @cached_property
    def _drain(self) -> DrainResult:
        return self._operations.drain(self.standstills, self._drain_impact)

    def _drain_impact(self) -> Impact:
        """Unlike the loss of a node, a drain respects budgets, and the evicted pods do go."""
        loss = self._impact(None, self._groups)

        def left(workload: Workload) -> int | None:
            allowed = [budget.allowed() for budget in binding_budgets(workload)]
            kept = self.outcome_of(workload).ready.min - min(allowed, default=UNLIMITED)
            return kept if kept > 0 else loss.left(workload)

        def recovery(workload: Workload) -> Recovery:
            other, policy = self.outcome_of(workload), ReplacementPolicy(False, UNLIMITED)
            return (
                recovery_after(None, other._solvers, policy) if other.is_understood else "unknown"
            )

        return Impact(loss.most_lost, left, recovery, is_drain=True)

    @property
    def rollout(self) -> RolloutStatus:
        """Whether an update of the pod template finishes."""
        return self._operations.rollout.status

    @property
    def rollout_obstacle(self) -> Obstacle | None:
        return self._operations.rollout.obstacle

    @cached_property
    def rollout_reason(self) -> str:
        return self._operations.rollout_reason()

    @cached_property
    def is_rollout_in_doubt(self) -> bool:
        """Whether the search gave up, and it may hang even where the nodes are evenly filled."""
        return self._operations.is_rollout_in_doubt

    @cached_property
    def pending_reason(self) -> str:
        """Why some pods do not start, if some do not."""
        if self.ready.min == self.replicas:
            return ""
        from reslint.simulate.events import reasons

        return reasons.why_pending((self._input, self._solvers), self._cluster, self.replicas)

    @cached_property
    def after_zone_loss(self) -> Mapping[str, Recovery]:
        """By zone, the worst that can become of the pods that its loss takes."""
        return {zone: self._recovery(zone) for zone in self.zone_loss}

    @cached_property
    def after_node_loss(self) -> Recovery:
        return self._recovery(None)

    def _recovery(self, zone: str | None) -> Recovery:
        return self.recovery(zone, self.standstill(zone))

    def recovery(
        self, zone: str | None, standstill: Standstill | None, node: NodeGroup | None = None
    ) -> Recovery:
        """The worse of `rescheduling` and of what a standstill makes of the lost pods."""
        own = self.rescheduling(zone, node)
        return standstill.recovery if standstill and standstill.overrules(own) else own

    def standstill(self, zone: str | None, node: NodeGroup | None = None) -> Standstill | None:
        """What keeps the lost pods from being replaced at all. `node` has the node that fails."""
        groups = [g for g in self._groups if zone in (None, g.zone) and node in (None, g)]
        if not groups:
            return None
        found = self.standstills.after(
            self._impact(zone, groups, node), self.key.webhooks.on_creation
        )
        matters = found and (found.is_lasting or found.overrules(self.rescheduling(zone, node)))
        return found if matters else None

    @cached_property
    def _groups(self) -> frozenset[NodeGroup]:
        """The nodes that may hold its pods."""
        return frozenset(
            group
            for placed in self._placements
            for index, node_set in enumerate(placed.problem.node_sets)
            if placed.most_on_node(index)
            for group in node_set.node_groups
        )

    def _impact(
        self, zone: str | None, groups: Collection[NodeGroup], node: NodeGroup | None = None
    ) -> Impact:
        """The loss of this zone, or else of one node of these groups."""

        def left(workload: Workload) -> int | None:
            other = self.outcome_of(workload)
            if not other.is_understood:
                return None
            if zone is None and other._groups.isdisjoint(groups):
                return other.ready.min
            return 0 if other.preempts_after(zone) else other.left_after_drift(zone)

        most_lost = one_node_of(groups) if zone is None else in_zone(zone)
        return Impact(
            most_lost, left, lambda other: self.outcome_of(other).rescheduling(zone, node)
        )

    def rescheduling(self, zone: str | None, node: NodeGroup | None = None) -> Recovery:
        """The worst that can become of the lost pods, with the control plane and webhooks up."""
        if (zone, node) not in self._rescheduled:
            self._rescheduled[zone, node] = self._rescheduling(zone, node)
        return self._rescheduled[zone, node]

    def _rescheduling(self, zone: str | None, node: NodeGroup | None) -> Recovery:
        if not self.is_understood:
            return "unknown"
        if self.preempts_after(zone):
            return "preempted"
        if node and self.rescheduling(None) == "replaced":
            return "replaced"  # No node is worse than the worst.
        return recovery_after(zone, self._solvers, self.key.replacement, node)

    def preempts_after(self, zone: str | None) -> bool:
        """Whether other pods may evict more of these for good, after the loss of this zone."""
        settled = self._preempted(zone)
        return settled is not None and settled.min < self.left_after(zone).max

    def left_after_preemption(self, zone: str | None) -> Range:
        """`left_after`, without the pods that the replacements of others then evict for good."""
        return self._preempted(zone) or self.left_after(zone)

    def _preempted(self, zone: str | None) -> Range | None:
        if zone in self._risks and zone not in self._settled:
            from reslint.simulate.events.preempted import left_after_preemption

            workload = self._workload
            self._settled[zone] = left_after_preemption(workload, self.replicas, self.states, zone)
        return self._settled.get(zone)

    @cached_property
    def worst_for_zone(self) -> Mapping[str, tuple[PlacedNode, ...]]:
        """By zone, a placement that leaves the fewest pods when it fails. Occupied nodes only."""
        return {zone: self._worst_placement(zone) for zone in self.zone_loss}

    @cached_property
    def worst_for_node(self) -> tuple[PlacedNode, ...]:
        return self._worst_placement(None)

    def _worst_placement(self, zone: str | None) -> tuple[PlacedNode, ...]:
        worst = min(self._placements, key=lambda p: (left_after(p, zone), -p.ready.max))
        return tuple(
            PlacedNode(name, node_set.zone, pods)
            for node_set, counts in zip(worst.problem.node_sets, worst.worst(zone), strict=True)
            for pods, name in zip(counts, names_in(node_set.classes, self._cluster), strict=False)
        )

    def least_in_zone(self, zone: str) -> int:
        """Return the fewest pods in a zone, where there are nodes enough for all."""
        return Solver.uncontended(self._on_any_nodes).bounds.least_in_zone(zone, self.replicas)

    @cached_property
    def nodes_needed(self) -> "Mapping[str, NodesNeeded]":
        """By zone; the key is "" where there are no zones."""
        from reslint.simulate.events.nodes_needed import NodesNeeded, nodes_needed

        if not self.replicas:
            return dict.fromkeys(self._cluster.zones or ("",), NodesNeeded(0, 0))
        return nodes_needed(self._on_any_nodes, self._strategy, self._cluster)

    @cached_property
    def _on_any_nodes(self) -> SchedulingProblem:
        builder = self.states.enlarged.builder
        own = builder.inputs.of(self._workload, self.replicas)
        assumption, *_ = builder.assumptions(own.constraints) or [Assumption()]
        return builder.alone(self._workload, own, assumption)

    @cached_property
    def assumptions(self) -> tuple[str, ...]:
        """What the figures rest on, beyond the manifests and the nodes."""
        from reslint.simulate.events import reasons

        return tuple(reasons.assumptions(self._input, self._cluster))
