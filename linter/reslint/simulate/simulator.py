"""Says what is guaranteed of each workload of a release."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import NamedTuple

from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.implausible import fatal_quantities
from reslint.model.kube.limits import MOST_REPLICAS
from reslint.model.release import Release
from reslint.model.workloads.pvcs import Storage
from reslint.model.workloads.workload import Unsupported, Workload
from reslint.simulate.cluster.build import Assumption
from reslint.simulate.cluster.contention import even_pressure
from reslint.simulate.cluster.object_quotas import ObjectLimit
from reslint.simulate.cluster.preemption import NODE, START, StatesByPriority
from reslint.simulate.cluster.quotas import QuotaLimit
from reslint.simulate.cluster.state import ClusterState
from reslint.simulate.events.drain import DrainResult, DrainSimulator, binding_budgets, budget_key
from reslint.simulate.events.reasons import why_pending
from reslint.simulate.events.recovery import read_fate
from reslint.simulate.events.rollout import judge_rollout
from reslint.simulate.inputs.node_classes import group_named
from reslint.simulate.inputs.priorities import read_ranks
from reslint.simulate.inputs.strategy import Update, read_update
from reslint.simulate.inputs.unsupported import claim_doubts, excluded_zone_doubts, find_doubts
from reslint.simulate.lazy_outcome import Forecast, Inquiries
from reslint.simulate.outcome import Outcome
from reslint.simulate.scheduling.placements import Placements
from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.results import Range, hull
from reslint.simulate.scheduling.solver import Solver
from reslint.simulate.verdict import Survival
from reslint.wording import listed


class Shortfall(NamedTuple):
    """Pods that the scheduler cannot place."""

    placed: Range
    reason: str
    #: False where the workload, and those around it, are all placed in a lucky order.
    is_certain: bool
    #: Some of the workloads that it must keep apart from.
    conflicting: tuple[Workload, ...]


class Simulator:
    def __init__(self, release: Release, cluster: Cluster) -> None:
        self.release, self.cluster = release, cluster
        self._worlds: dict[tuple[Cluster, bool], StatesByPriority] = {}
        self._evictions: dict[ClusterState, DrainSimulator] = {}
        self._outcomes: dict[Workload, Forecast] = {}
        self._shapes: dict[Hashable, Forecast] = {}
        self._doubts: dict[Workload, tuple[Unsupported, ...]] = {}
        self._survivals: dict[Workload, Survival] = {}

    def outcome(self, workload: Workload) -> Outcome:
        if workload not in self._outcomes:
            self._outcomes[workload] = self._forecast(workload)
        return self._outcomes[workload]

    def survival(self, workload: Workload) -> Survival:
        """As the manifests tell it; the engine adds what the API server would refuse."""
        if workload not in self._survivals:
            outcome = self.outcome(workload)
            is_open = not outcome.is_understood or self.is_start_in_doubt(workload)
            doubts = self.unsupported(workload)
            self._survivals[workload] = Survival(
                workload,
                outcome,
                is_stopped=any(fatal_quantities(workload.pod)),
                is_in_doubt=is_open or any(doubt.bears_on_a_loss for doubt in doubts),
                are_ranges_open=is_open,
            )
        return self._survivals[workload]

    def unsupported(self, workload: Workload) -> tuple[Unsupported, ...]:
        """All that was not judged of a workload that keeps a number of pods up."""
        if workload not in self._doubts:
            self._doubts[workload] = (
                *workload.unsupported,
                *claim_doubts(workload, self.cluster),
                *excluded_zone_doubts(workload, self.cluster, self.release.settings),
                *find_doubts(
                    workload, self.cluster, self._real.without_preemption.inputs.neighbours
                ),
                *self._doubts_of_nodes(workload),
            )
        return self._doubts[workload]

    def _doubts_of_nodes(self, workload: Workload) -> Iterator[Unsupported]:
        """What known nodes show, of a workload that would survive otherwise."""
        cluster = self.cluster
        if cluster.source == "profile":
            return
        plain = Survival(workload, self.outcome(workload))
        if plain.verdict != "survives":
            return
        unzoned = plain.outcome.most_in_no_zone if cluster.has_zones else 0
        if plain.survivors - unzoned < plain.needed:
            names = listed((group.name for group in cluster.groups_in_no_zone), "or")
            message = f"pods may run on {names}, in no known zone, and be lost with any zone"
            hint = "Keep the pods on nodes that are in a zone, or give every node its zone label."
            yield Unsupported(workload.pod.fields.node_affinity, message, hint)
        elif workload in self._preempted_at_peak:
            message = "at their autoscalers' maximum, pods of higher priority may preempt these"
            hint = "Add nodes, lower that maximum, or raise this priority."
            yield Unsupported(workload.pod.fields.priority_class, message, hint)

    @cached_property
    def _preempted_at_peak(self) -> set[Workload]:
        release = self.release
        ranks = read_ranks(release.all_workloads, release.inventory)
        lowest = min((rank.priority for rank in ranks.values()), default=0)
        peaks = {
            workload: replace(workload, floor=min(workload.ceiling or MOST_REPLICAS, MOST_REPLICAS))
            for workload, rank in ranks.items()
            if workload.autoscaler and workload.ceiling != workload.floor and rank.power > lowest
        }
        if not peaks or all(group.size is None for group in self.cluster.groups):
            return set()
        crowded = release.running([peaks.get(own, own) for own in release.all_workloads])
        simulator = Simulator(crowded, self.cluster.grown)
        highest = max(ranks[workload].power for workload in peaks)
        lower = (w for w in release.scalable if w in ranks and ranks[w].priority < highest)
        at_peak = {workload: peaks.get(workload, workload) for workload in lower}
        return {
            workload
            for workload, peak in at_peak.items()
            if Survival(peak, simulator.outcome(peak)).verdict != "survives"
        }

    def survivors_without(self, workload: Workload, node_name: str) -> Range:
        """A pool's nodes are called `pool-1` and so on. An unknown node has no pods to lose."""
        group = group_named(node_name, self.cluster)
        found = list(self._sites_of(workload, group)) if group else []
        ranges = (placements.without_node(site) for placements, site in found)
        return hull(ranges) if found else self.outcome(workload).ready

    def most_on_node(self, workload: Workload, group: NodeGroup) -> int:
        found = self._sites_of(workload, group)
        return max((placements.most_on_node(site) for placements, site in found), default=0)

    def quota_limits(self, workload: Workload) -> list[QuotaLimit]:
        return self._real.without_preemption.inputs.quotas.limits(workload)

    def object_limits(self, workload: Workload) -> list[ObjectLimit]:
        return self._real.without_preemption.inputs.quotas.object_limits(workload)

    def shortfall(self, workload: Workload, cluster: Cluster, pods: int) -> Shortfall | None:
        """What the scheduler alone makes of that many pods on that cluster, quotas aside.

        None where all are placed, and where it cannot be shown that some are not.
        """
        if (cluster, pods) == (self.cluster, workload.floor) and self.outcome(
            workload
        ).ready.min == pods:
            return None
        worlds = self._worlds_on(cluster, scheduling_only=True)
        world, (member, problems) = worlds.of(workload), worlds.solve(workload, pods)
        placed = hull(problem.placements.ready for problem in problems)
        worst = min(problems, key=lambda problem: problem.placements.ready)
        if placed.min == pods:
            return None
        is_certain = placed.max < pods or world.is_overbooked(workload, pods)
        if not (is_certain or worst.placements.is_exact):
            return None
        reason = why_pending(worst, member, world.builder.eligible_nodes(member.constraints), pods)
        return Shortfall(placed, reason, is_certain, member.related.rivals)

    def is_start_in_doubt(self, workload: Workload) -> bool:
        """Whether the search gave up, and it is shown neither that all pods start nor why not."""
        outcome, pods = self.outcome(workload), workload.floor
        if outcome.exact or outcome.ready.min == pods or not outcome.is_understood:
            return False
        problems = self._worlds_on(self.cluster, scheduling_only=True).solve(workload, pods)[1]
        is_open = any(problem.placements.ready.min < pods for problem in problems)
        return is_open and not self.shortfall(workload, self.cluster, pods)

    def may_be_preempted(self, workload: Workload) -> bool:
        """Whether it may lose further pods for good after the loss of a zone, or else of a node."""
        if self.outcome(workload).ready.min < workload.floor:
            return False  # It has a graver finding.
        zones = self.cluster.zones if self.cluster.has_zones else (None,)
        return any(map(self.outcome(workload).preempts_after, zones))

    def rolls_out_one_by_one(self, workload: Workload) -> bool:
        """Whether an update would finish with `maxSurge: 0` and `maxUnavailable: 1`."""
        update = read_update(workload, 0)._replace(unavailable=1, is_recreate=False)
        return _completes(self._problems(workload), update)

    def rolls_out_per_revision(self, workload: Workload) -> bool:
        """Whether it would, were the revision label in the anti-affinity's `matchLabelKeys`."""
        member, problems = self._real.solve(workload, workload.floor)
        update = read_update(workload, member.quota.spare)
        return _completes(
            [problem.with_anti_affinity_per_revision() for problem in problems], update
        )

    @cached_property
    def _real(self) -> StatesByPriority:
        return self._worlds_on(self.cluster, scheduling_only=False)

    def _eviction(self, workload: Workload) -> DrainResult:
        eviction = self._eviction_on(self.cluster, workload)
        may_grow = eviction.status == "blocked" and self.cluster.grown is not self.cluster
        if may_grow and self._eviction_on(self.cluster.grown, workload).status != "blocked":
            return DrainResult("depends", "the budget waits for the autoscaler to add a node")
        is_threatened = not self._real.preemption_risks(workload).isdisjoint((START, NODE))
        is_at_stake = is_threatened and eviction.status == "completes" and binding_budgets(workload)
        if is_at_stake and not all(solver.is_replaceable for solver in self._problems(workload)):
            return DrainResult("unknown", "the budget may wait for a pod that was preempted")
        return eviction

    def _eviction_on(self, cluster: Cluster, workload: Workload) -> DrainResult:
        world = self._worlds_on(cluster, scheduling_only=False).of(workload)
        if world not in self._evictions:
            self._evictions[world] = DrainSimulator(world)
        return self._evictions[world].drain(workload)

    def _worlds_on(self, cluster: Cluster, *, scheduling_only: bool) -> StatesByPriority:
        key = cluster, scheduling_only
        if key not in self._worlds:
            self._worlds[key] = StatesByPriority(
                self.release, cluster, scheduling_only=scheduling_only
            )
        return self._worlds[key]

    def _problems(self, workload: Workload) -> list[Solver]:
        return self._real.solve(workload, workload.floor)[1]

    def _forecast(self, workload: Workload) -> Forecast:
        member, problems = self._real.solve(workload, workload.floor)
        update = _doubted(read_update(workload, member.quota.spare), workload)
        fate, quorum = read_fate(workload, member.quota.spare_objects), workload.quorum
        votes = quorum and (quorum.voters, quorum.majority)
        threats = self._real.preemption_risks(workload)
        shape = id(problems), update, fate, budget_key(workload), votes, threats
        if shape not in self._shapes:
            world = self._real.of(workload)
            inquiries = Inquiries(
                partial(self._eviction, workload),
                partial(self._grown, workload),
                partial(self._enlarged, workload),
                partial(world.overcommit.fullness, workload),
                partial(even_pressure, workload, room=world.builder.resources),
            )
            self._shapes[shape] = Forecast(
                problems, member, update, world.builder, inquiries, fate, quorum, threats
            )
        return self._shapes[shape]

    def _grown(self, workload: Workload) -> list[Solver]:
        if self.cluster.grown is self.cluster:
            return []
        worlds = self._worlds_on(self.cluster.grown, scheduling_only=False)
        return worlds.solve(workload, workload.floor)[1]

    def _enlarged(self, workload: Workload) -> SchedulingProblem:
        world = self._worlds_on(self.cluster.enlarged, scheduling_only=True).without_preemption
        stage, member = world.builder, world.inputs.of(workload)
        guess = (stage.assumptions(member.constraints) or [Assumption()])[0]
        return stage.alone(member, stage.resources.needs(workload), guess)

    def _sites_of(self, workload: Workload, group: NodeGroup) -> Iterator[tuple[Placements, int]]:
        for problem in self._problems(workload):
            placements = problem.node_placements
            for index, site in enumerate(placements.problem.node_sets):
                if any(group in one.members for one in site.classes):
                    yield placements, index


def _completes(problems: list[Solver], update: Update) -> bool:
    return all(judge_rollout(problem, update).result == "completes" for problem in problems)


def _doubted(update: Update, workload: Workload) -> Update:
    """A claim that we cannot see may be a block volume, which the old pod would keep."""
    unseen = [claim.name for claim in workload.claims if claim.storage is Storage.UNKNOWN]
    if unseen and not update.unavailable:
        return update._replace(unknown=f"claim {unseen[0]} is not in the release")
    return update
