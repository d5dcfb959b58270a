"""The outcome for one shape of workload: ranges at once, and the rest when it is asked for."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from reslint.model.workloads.workload import Quorum
from reslint.simulate.cluster.build import ProblemBuilder
from reslint.simulate.cluster.overcommit import Fullness
from reslint.simulate.cluster.preemption import NODE, START, Occasion, zone_loss
from reslint.simulate.cluster.workloads import WorkloadInput
from reslint.simulate.events import reasons
from reslint.simulate.events import recovery as aftermath
from reslint.simulate.events.drain import DrainResult
from reslint.simulate.events.nodes_needed import NodesNeeded, nodes_needed
from reslint.simulate.events.recovery import Recovery
from reslint.simulate.events.rollout import Obstacle, RolloutResult, judge_rollout, surely_completes
from reslint.simulate.events.skew_drift import fewest_after_drift
from reslint.simulate.inputs.node_classes import names_in
from reslint.simulate.inputs.strategy import Update
from reslint.simulate.outcome import LOST_PERCENT, Outcome, PlacedNode
from reslint.simulate.quorum.voters import QuorumOutcome
from reslint.simulate.scheduling.bounds import bounds
from reslint.simulate.scheduling.placements import Placements
from reslint.simulate.scheduling.problem import Contention, SchedulingProblem
from reslint.simulate.scheduling.results import (
    DrainStatus,
    Range,
    RolloutStatus,
    combined_status,
    hull,
)
from reslint.simulate.scheduling.solver import Solver


class Inquiries(NamedTuple):
    """What takes more than the workload's own problems to answer."""

    eviction: Callable[[], DrainResult]
    #: The problems with every pool at its largest; none if no pool can grow.
    grown: Callable[[], list[Solver]]
    #: The workload alone, on as many nodes as it takes.
    enlarged: Callable[[], SchedulingProblem]
    #: Where counting shows that no node has a place for one more of its pods.
    fullness: Callable[[], Fullness]
    #: What the neighbours do to a problem when they fill the nodes evenly.
    evenly: Callable[[SchedulingProblem, Contention], Contention]


class Forecast(Outcome):
    def __init__(
        self,
        problems: list[Solver],
        member: WorkloadInput,
        update: Update,
        stage: ProblemBuilder,
        inquiries: Inquiries,
        fate: aftermath.ReplacementPolicy,
        quorum: Quorum | None,
        threats: frozenset[Occasion],
    ) -> None:
        """There is a problem for each guess at what the manifests leave open.

        `threats` are the occasions on which pods of higher priority may evict its own.
        """
        self._threats = threats
        self._drifted: dict[str | None, int] = {}
        self.problems, self._member, self._update = problems, member, update
        self._stage, self._inquiries, self._fate = stage, inquiries, fate
        self._zones = stage.cluster.zones
        placements = [problem.placements for problem in problems]
        self.replicas = update.replicas
        self.ready = hull(one.ready for one in placements)
        self.zone_loss = {z: hull(one.without_zone(z) for one in placements) for z in self._zones}
        self.node_loss = hull(one.without_fullest(1) for one in placements)
        self.is_understood = not member.unsupported
        self.exact = self.is_understood and all(one.is_exact for one in placements)
        self.tolerated_seconds = fate.seconds
        self.quorum = quorum and self._quorum(quorum)

    def _quorum(self, quorum: Quorum) -> QuorumOutcome:
        # Where some pods do not vote, they may be the ones that survive.
        needed = quorum.majority + max(self.replicas - quorum.voters, 0)
        in_zones = min((left.min for left in self.zone_loss.values()), default=0)
        return QuorumOutcome(
            quorum.voters, quorum.majority, in_zones >= needed, self.node_loss.min >= needed
        )

    @cached_property
    def share_loss(self) -> Range:
        return self.without_share(self._stage.cluster.nodes, _share)

    def without_share(self, nodes: int | None, share_of: Callable[[int], int]) -> Range:
        if nodes is None:  # In a large enough cluster, the lost nodes have all the pods.
            return Range(0, self.ready.max - share_of(self.ready.max))
        return hull(
            problem.node_placements.without_fullest(share_of(nodes)) for problem in self.problems
        )

    def left_after_drift(self, zone: str | None) -> int:
        if zone not in self._drifted:
            left = (fewest_after_drift(problem, self._update, zone) for problem in self.problems)
            self._drifted[zone] = min(left)
        return self._drifted[zone]

    @cached_property
    def most_in_no_zone(self) -> int:
        labels = {group.zone for group in self._stage.cluster.groups_in_no_zone}
        return max(
            sum(placed.ready.max - placed.without_zone(label).min for label in labels)
            for placed in (problem.placements for problem in self.problems)
        )

    @cached_property
    def _eviction(self) -> DrainResult:
        return self._inquiries.eviction()

    @property
    def drain(self) -> DrainStatus:
        return self._eviction.status

    @property
    def drain_reason(self) -> str:
        return self._eviction.reason

    @cached_property
    def _ending(self) -> RolloutResult:
        if self.ready.max < self.replicas:
            return RolloutResult("stuck", "pending")
        if self._update.unknown or not self.is_understood or not self.replicas:
            return RolloutResult("unknown" if self.replicas else "completes")
        admission = self._member.quota
        if admission.refuses_first_update:
            return RolloutResult("stuck", "revisions")
        ending = self._ending_of(self.problems)
        must_surge = self._update.updated and not self._update.unavailable
        is_open = ending.result in ("unknown", "depends") and START not in self._threats
        if must_surge and is_open and self._inquiries.fullness() == "everywhere":
            ending = RolloutResult("stuck", "surge")
        if ending.result == "completes" and admission.refuses_some_update:
            return RolloutResult("depends", "revisions")
        grown = self._inquiries.grown() if ending.obstacle in ("surge", "order") else []
        if grown and self._ending_of(grown).result == "completes":
            return RolloutResult("depends", "autoscaler")
        return ending

    def _ending_of(self, problems: list[Solver]) -> RolloutResult:
        endings = [judge_rollout(problem, self._update) for problem in problems]
        obstacle = next((one.obstacle for one in endings if one.obstacle), None)
        return RolloutResult(combined_status(one.result for one in endings), obstacle)

    @property
    def rollout(self) -> RolloutStatus:
        return self._ending.result

    @property
    def rollout_obstacle(self) -> Obstacle | None:
        return self._ending.obstacle

    @property
    def rollout_reason(self) -> str:
        result, obstacle = self._ending
        if obstacle is not None:
            return reasons.OBSTACLES[obstacle]
        if result != "unknown":
            return ""
        if known := self._update.unknown or self._member.unsupported:
            return known
        if self.ready.min < self.replicas:
            return "it is not shown that all the pods start"
        if self.is_rollout_in_doubt:
            return "there are too many placements to try"
        return "it completes on evenly filled nodes, but other pods could pack those that it needs"

    @cached_property
    def is_rollout_in_doubt(self) -> bool:
        if self.rollout != "unknown" or self._update.unknown or not self.is_understood:
            return False
        if self.ready.min < self.replicas:
            return False  # It is the start that is in doubt.
        if self._inquiries.fullness() != "nowhere":
            return True
        evenly = self._inquiries.evenly
        eased = (bounds(one.alone, evenly(one.alone, one.contention)) for one in self.problems)
        return not all(surely_completes(one, self._update) for one in eased)

    @cached_property
    def pending_reason(self) -> str:
        if self.ready.min == self.replicas:
            return ""
        problem = min(self.problems, key=lambda one: one.placements.ready)
        if (
            self._member.constraints.immediate_binding
            and self.problems[0].placements.ready.min == self.replicas
        ):
            return reasons.EARLY_VOLUMES  # The first guess leaves the volumes free.
        where = self._stage.eligible_nodes(self._member.constraints)
        return reasons.why_pending(problem, self._member, where, self.replicas)

    @cached_property
    def after_zone_loss(self) -> dict[str, Recovery]:
        return {zone: self._aftermath(zone) for zone in self._zones}

    @cached_property
    def after_node_loss(self) -> Recovery:
        return self._aftermath(None)

    def _aftermath(self, zone: str | None) -> Recovery:
        """Of the loss of this zone, or else of a node."""
        if not self.is_understood:
            return "unknown"
        if self.preempts_after(zone):
            return "preempted"
        if zone is None:
            return aftermath.worst(aftermath.after_node_loss(p, self._fate) for p in self.problems)
        return aftermath.worst(
            aftermath.after_zone_loss(p, zone, self._fate) for p in self.problems
        )

    def preempts_after(self, zone: str | None) -> bool:
        is_threatened = (NODE if zone is None else zone_loss(zone)) in self._threats
        return is_threatened and any(aftermath.may_lose_more(one, zone) for one in self.problems)

    @cached_property
    def worst_for_zone(self) -> dict[str, tuple[PlacedNode, ...]]:
        return {zone: self._worst(zone) for zone in self._zones}

    @cached_property
    def worst_for_node(self) -> tuple[PlacedNode, ...]:
        return self._worst(None)

    def _worst(self, zone: str | None) -> tuple[PlacedNode, ...]:
        def left(one: Placements) -> tuple[Range, int]:
            survivors = one.without_fullest(1) if zone is None else one.without_zone(zone)
            return survivors, -one.ready.max

        placements = min((problem.placements for problem in self.problems), key=left)
        return tuple(
            PlacedNode(name, site.zone, pods)
            for site, nodes in zip(
                placements.problem.node_sets, placements.worst(zone), strict=True
            )
            for pods, name in zip(nodes, names_in(site.classes, self._stage.cluster), strict=False)
        )

    @cached_property
    def nodes_needed(self) -> dict[str, NodesNeeded]:
        if not self.replicas:
            return dict.fromkeys(self._zones or ("",), NodesNeeded(0, 0))
        scene, is_assumed = self._inquiries.enlarged(), self._stage.cluster.nodes is None
        return nodes_needed(scene, self._update, self._zones, is_assumed=is_assumed)

    @cached_property
    def assumptions(self) -> tuple[str, ...]:
        where = self._stage.eligible_nodes(self._member.constraints)
        return tuple(reasons.assumptions(self._member, where, self._stage.cluster))


def _share(number: int) -> int:
    return -(-number * LOST_PERCENT // 100)
