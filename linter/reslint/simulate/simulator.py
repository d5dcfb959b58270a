"""Says what is guaranteed of each workload of the releases on a cluster."""

from collections.abc import Iterator
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import Spread
from reslint.model.kube.implausible import fatal_quantities
from reslint.model.release import Release
from reslint.model.workloads.workload import Unsupported, Workload
from reslint.record import Record, replace
from reslint.simulate.cluster.preemption import AT_START, StatesByPriority
from reslint.simulate.cluster.quotas import ObjectLimit, QuotaLimit
from reslint.simulate.cluster.workloads import WorkloadInputs
from reslint.simulate.events.rollout import behind_own_webhook, rollout_result
from reslint.simulate.events.standstill import Standstills
from reslint.simulate.inputs.constraints import overlooks_empty_zones
from reslint.simulate.inputs.daemon_sets import Unfit
from reslint.simulate.inputs.strategy import read_strategy
from reslint.simulate.inputs.unsupported import (
    unknown_values,
    unsupported_claims,
    unsupported_scheduling,
    unsupported_zone_exclusions,
)
from reslint.simulate.outcome import Outcome, OutcomeKey
from reslint.simulate.scheduling.results import Range, hull
from reslint.simulate.verdict import Survival
from reslint.wording import listed

if TYPE_CHECKING:
    from reslint.simulate.application.application import Application
    from reslint.simulate.events.missing_nodes import LossKind, MissingNodes, NodeShortage
    from reslint.simulate.events.peak import Peak


class Shortfall(Record):
    """Pods that the scheduler cannot place."""

    placed: Range
    reason: str
    #: False where the workload, and those around it, are all placed in a lucky order.
    is_certain: bool
    #: Some of the workloads that anti-affinity or a host port keeps away from it.
    conflicting: tuple[Workload, ...]


class Simulator:
    """Answers questions about the workloads on one cluster, each only once."""

    def __init__(self, release: Release, cluster: Cluster) -> None:
        self.release, self.cluster = release, cluster
        self._scheduler_on = cache(partial(StatesByPriority, release, scheduling_only=True))
        self._outcomes: dict[Workload, Outcome] = {}
        self._by_key: dict[OutcomeKey, Outcome] = {}
        self._unsupported: dict[Workload, tuple[Unsupported, ...]] = {}
        self._survivals: dict[Workload, Survival] = {}

    @cached_property
    def _states(self) -> StatesByPriority:
        return StatesByPriority(self.release, self.cluster)

    @property
    def _inputs(self) -> WorkloadInputs:
        return self._states.without_preemption.inputs

    @cached_property
    def _standstills(self) -> Standstills:
        return Standstills(self.release, self.cluster)

    def outcome(self, workload: Workload) -> Outcome:
        if workload not in self._outcomes:
            key = OutcomeKey.of(workload, self._states, self._standstills)
            if key not in self._by_key:
                self._by_key[key] = Outcome(
                    workload, key, self._states, self._standstills, self.outcome
                )
            self._outcomes[workload] = self._by_key[key]
        return self._outcomes[workload]

    def survival(self, workload: Workload) -> Survival:
        """As the manifests tell it; the engine adds what the API server would refuse."""
        if workload not in self._survivals:
            if workload.quorum and len(workload.quorum.parts) > 1:
                self._survivals.update(self._of_parts(workload.quorum.parts))
            group = workload.zone_group
            if workload not in self._survivals:
                members = tuple(map(self._new_survival, group.members)) if group else ()
                self._survivals[workload] = self._new_survival(workload, members)
        return self._survivals[workload]

    def _of_parts(self, parts: tuple[Workload, ...]) -> dict[Workload, Survival]:
        from reslint.simulate.split_quorum import SplitQuorum

        members = tuple(map(self._new_survival, parts))
        split = SplitQuorum(parts, self.cluster, self.release.pods)
        return {each.workload: replace(each, members=members, split=split) for each in members}

    def _new_survival(self, workload: Workload, members: tuple[Survival, ...] = ()) -> Survival:
        outcome = self.outcome(workload)
        is_unjudged = any(found.bears_on_a_loss for found in self.unsupported(workload))
        return Survival(
            workload,
            outcome,
            is_stopped=any(fatal_quantities(workload.pod)),
            is_in_doubt=is_unjudged or not outcome.is_understood,
            are_ranges_open=not outcome.is_understood or self.is_start_in_doubt(workload),
            peak=self._peak,
            rests_on_stand_ins=any(unknown_values(workload, self.cluster)),
            members=members,
        )

    @cached_property
    def application(self) -> "Application | None":
        """The verdicts with needs; None where there is neither a call nor an entry point."""
        if not (self.release.calls or self.release.entry_points):
            return None
        from reslint.simulate.application.application import Application

        return Application(self.release, self.cluster, self.survival)

    def unsupported(self, workload: Workload) -> tuple[Unsupported, ...]:
        """Return all that was not judged of a workload that keeps a number of pods up."""
        if workload not in self._unsupported:
            inputs = self._inputs
            volumes = inputs.volumes.supply(workload, workload.floor) if inputs.volumes else None
            settings = self.release.settings_of(workload)
            self._unsupported[workload] = (
                *workload.unsupported,
                *unsupported_claims(workload, self.cluster),
                *filter(None, [volumes and volumes.unsupported]),
                *unsupported_zone_exclusions(workload, self.cluster, settings),
                *unsupported_scheduling(workload, self.cluster, inputs.matcher),
                *self._unsupported_on_known_nodes(workload),
            )
        return self._unsupported[workload]

    def _unsupported_on_known_nodes(self, workload: Workload) -> Iterator[Unsupported]:
        """Yield what known nodes show, of a workload that would survive otherwise."""
        cluster = self.cluster
        if cluster.source == "profile":
            return
        plain = Survival(workload, self.outcome(workload))
        if plain.verdict != "survives":
            return
        in_no_zone = plain.outcome.most_in_no_zone if cluster.has_zones else 0
        if plain.survivors - in_no_zone < plain.needed:
            names = listed((group.name for group in cluster.groups_in_no_zone), "or")
            message = f"pods may be lost with any zone: they may run on {names}, in no known zone"
            hint = "Keep the pods on nodes that are in a zone, or give every node its zone label."
            yield Unsupported(workload.pod.fields.node_affinity, message, hint)

    @cached_property
    def _peak(self) -> "Peak | None":
        """None where the nodes are as many as it takes."""
        if all(group.size is None for group in self.cluster.groups):
            return None
        # Runs without known nodes do not pay for it at start-up.
        from reslint.simulate.events.peak import Peak

        return Peak(self.release, self.cluster, self._inputs.quotas, self._scheduler_on)

    def overlooks_empty_zones(self, workload: Workload, spread: Spread | None) -> bool:
        """Whether a zone may have no node that this zone spread, or else a plain one, counts."""
        return overlooks_empty_zones(workload.pod, spread, self.cluster)

    def missing_nodes(self, loss: "LossKind") -> "tuple[MissingNodes, ...]":
        """Return what the known nodes lack to run every pod after that loss."""
        return () if self.cluster.source == "profile" else self._shortage.missing(loss)

    @cached_property
    def _shortage(self) -> "NodeShortage":
        from reslint.simulate.events.missing_nodes import NodeShortage

        resources = self._states.without_preemption.builder.resources
        return NodeShortage(self.cluster, resources, lambda w, z: self.outcome(w).least_in_zone(z))

    def unfit_nodes(self, daemon_set: Workload) -> dict[NodeGroup, Unfit]:
        """Return the known nodes that a DaemonSet selects, and on which its pod may not fit."""
        placement = self._inputs.matcher.daemon_sets
        unfit = {} if daemon_set in placement.on_unknown_nodes else placement.unfit.get(daemon_set)
        return {group: why for group, why in (unfit or {}).items() if group.max_size != 0}

    def preemptors_at_start(self, workload: Workload) -> list[Workload]:
        """Return those that may have to evict this workload's pods while nothing has failed."""
        return self._states.preemptors(workload, AT_START)

    def quota_limits(self, workload: Workload) -> list[QuotaLimit]:
        return self._inputs.quotas.limits(workload)

    def object_limits(self, workload: Workload) -> list[ObjectLimit]:
        return self._inputs.quotas.object_limits(workload)

    def shortfall(self, workload: Workload, cluster: Cluster, pods: int) -> Shortfall | None:
        """Say what the scheduler alone makes of that many pods on that cluster, quotas aside.

        None where all are placed, and where it cannot be shown that some are not.
        """
        is_as_deployed = cluster is self.cluster and pods == workload.floor
        if is_as_deployed and self.outcome(workload).ready.min == pods:
            return None
        states = self._scheduler_on(cluster)
        own, solvers = solution = states.solve(workload, pods)
        placed = hull(solver.ready for solver in solvers)
        if placed.min == pods:
            return None
        worst = min(solvers, key=lambda solver: solver.ready)
        is_certain = placed.max < pods or states.of(workload).overcommit.is_overcommitted(
            workload, pods
        )
        is_certain = is_certain or bool(own.volumes and own.volumes.is_certain)
        if not (is_certain or worst.placements.is_exact or (own.volumes and own.volumes.shortage)):
            return None
        from reslint.simulate.events.reasons import why_pending

        reason = why_pending(solution, cluster, pods)
        return Shortfall(placed, reason, is_certain, own.related.conflicting)

    def is_start_in_doubt(self, workload: Workload) -> bool:
        """Whether the search gave up, and it is shown neither that all pods start nor why not."""
        outcome, pods = self.outcome(workload), workload.floor
        if outcome.exact or outcome.ready.min == pods or not outcome.is_understood:
            return False
        _, solvers = self._scheduler_on(self.cluster).solve(workload, pods)
        is_open = any(solver.ready.min < pods for solver in solvers)
        return is_open and not self.shortfall(workload, self.cluster, pods)

    def preemptors_after(self, workload: Workload, zone: str | None) -> list[Workload]:
        """Return those whose replacements may evict its pods after a zone loss, or a node loss."""
        return self._states.preemptors(workload, zone)

    def rolls_out_one_by_one(self, workload: Workload) -> bool:
        """Whether a rollout would finish with `maxSurge: 0` and `maxUnavailable: 1`."""
        _, solvers = self._states.solve(workload, workload.floor)
        strategy = replace(read_strategy(workload, 0), max_unavailable=1, is_recreate=False)
        if self.outcome(workload).key.webhooks.own and behind_own_webhook(strategy) != "completes":
            return False
        return rollout_result(solvers, strategy).status == "completes"

    def rolls_out_per_revision(self, workload: Workload) -> bool:
        """Whether a rollout would finish, with the revision in anti-affinity's matchLabelKeys."""
        own, solvers = self._states.solve(workload, workload.floor)
        changed = (solver.with_anti_affinity_per_revision() for solver in solvers)
        strategy = read_strategy(workload, own.quota.spare)
        return rollout_result(changed, strategy).status == "completes"
