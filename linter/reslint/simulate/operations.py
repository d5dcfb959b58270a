"""How a node drain and a rollout end for one workload.

`events/` plays them on the nodes as they are. This adds the cluster autoscaler, preemption, quotas
and webhooks.
"""

from collections.abc import Callable, Collection
from functools import cached_property

from reslint.model.workloads.workload import Workload
from reslint.simulate.cluster.contention import even_bounds
from reslint.simulate.cluster.preemption import AT_START, StatesByPriority, Trigger
from reslint.simulate.cluster.workloads import Solution
from reslint.simulate.events.drain import DrainResult, binding_budgets, drain_result
from reslint.simulate.events.rollout import (
    RolloutResult,
    behind_own_webhook,
    may_hang_if_packed,
    rollout_result,
    surely_completes,
)
from reslint.simulate.events.standstill import Impact, Standstill, Standstills, WorkloadWebhooks
from reslint.simulate.inputs.strategy import UpdateStrategy
from reslint.simulate.scheduling.results import DrainStatus, Range

_WAITS = "the PodDisruptionBudget may wait for"


class Operations:
    """The drain and the rollout of one workload at its minimum replicas."""

    def __init__(
        self,
        workload: Workload,
        states: StatesByPriority,
        solution: Solution,
        ready: Range,
        strategy: UpdateStrategy,
        preemption_risks: Collection[Trigger],
        webhooks: WorkloadWebhooks,
    ) -> None:
        self._workload, self._states, self._state = workload, states, states.of(workload)
        self._input, self._solvers = solution
        self._ready, self._strategy = ready, strategy
        self._risks, self._webhooks = preemption_risks, webhooks

    def drain(self, standstills: Standstills, impact: Callable[[], Impact]) -> DrainResult:
        """`impact` says what the drain does to the workloads behind webhooks."""
        workload, webhooks = self._workload, self._webhooks
        result = drain_result(workload, self._state)
        grown = self._states.grown if result.status == "blocked" else None
        if grown and drain_result(workload, grown.of(workload)).status != "blocked":
            return DrainResult("depends", f"{_WAITS} the cluster autoscaler to add a node")
        may_be_preempted = AT_START in self._risks or None in self._risks
        can_wait = result.status == "completes" and binding_budgets(workload)
        if may_be_preempted and can_wait and not all(s.is_replaceable for s in self._solvers):
            return DrainResult("unknown", f"{_WAITS} a pod that was preempted")
        if can_wait and webhooks.on_creation and self._needs_replacements_to_drain():
            stop = standstills.by_webhooks(impact(), webhooks.on_creation)
            if stop and stop.is_lasting:
                return DrainResult("depends", f"{_WAITS} a pod that is refused: {stop.cause}")
        if webhooks.on_eviction and self._ready.max and result.status in ("completes", "unknown"):
            stop = standstills.by_webhooks(impact(), webhooks.on_eviction)
            return _refused_evictions(stop) if stop else result
        return result

    def _needs_replacements_to_drain(self) -> bool:
        budget = binding_budgets(self._workload)[0]
        selected = self._state.selected_by(budget)
        return selected.most_on_node + selected.pending.max > budget.allowed()

    @cached_property
    def rollout(self) -> RolloutResult:
        result = self._rollout_if_admitted()
        if self._webhooks.own and not self._strategy.unsupported and result.status != "stuck":
            status = behind_own_webhook(self._strategy)
            if status == "stuck" or (status == "depends" and not result.obstacle):
                return RolloutResult(status, "webhook")
        return result

    def _rollout_if_admitted(self) -> RolloutResult:
        workload, strategy, quota = self._workload, self._strategy, self._input.quota
        if self._ready.max < strategy.replicas:
            return RolloutResult("stuck", "pending")
        if strategy.unsupported or self._input.unsupported or not strategy.replicas:
            return RolloutResult("unknown" if strategy.replicas else "completes")
        if quota.refuses_first_update:
            return RolloutResult("stuck", "revisions")
        result = rollout_result(self._solvers, strategy)
        must_surge = strategy.to_update and not strategy.max_unavailable
        is_open = result.status in ("unknown", "depends") and AT_START not in self._risks
        if must_surge and is_open and self._state.overcommit.where_full(workload) == "everywhere":
            result = RolloutResult("stuck", "surge")
        if result.status == "completes" and quota.refuses_some_update:
            return RolloutResult("depends", "revisions")
        if result.obstacle in ("surge", "order") and (grown := self._states.grown):
            _, solvers = grown.solve(workload, workload.floor)
            if rollout_result(solvers, strategy).status == "completes":
                return RolloutResult("depends", "autoscaler")
        may_hang = (may_hang_if_packed(solver, strategy) for solver in self._solvers)
        return RolloutResult("depends") if result.status == "unknown" and any(may_hang) else result

    def rollout_reason(self) -> str:
        result = self.rollout
        if result.obstacle:
            from reslint.simulate.events import reasons

            return reasons.OBSTACLES[result.obstacle]
        if result.status == "depends":
            return "the pods of other workloads may fill the nodes that a new pod needs"
        if result.status != "unknown":
            return ""
        if unsupported := self._strategy.unsupported or self._input.unsupported:
            return unsupported
        if self._ready.min < self._strategy.replicas:
            return "it is not shown that all the pods start"
        if self.is_rollout_in_doubt:
            return "there are too many placements to try"
        return "it completes on evenly filled nodes, but other pods could pack those that it needs"

    @cached_property
    def is_rollout_in_doubt(self) -> bool:
        is_open = self.rollout.status in ("unknown", "depends") and not self.rollout.obstacle
        if not is_open or self._strategy.unsupported or self._input.unsupported:
            return False
        if self._ready.min < self._strategy.replicas:
            return False  # It is the start that is in doubt.
        workload, resources = self._workload, self._state.builder.resources
        if self._state.overcommit.where_full(workload) != "nowhere":
            return True
        even = (even_bounds(workload, solver, resources) for solver in self._solvers)
        return not all(surely_completes(bounds, self._strategy) for bounds in even)


def _refused_evictions(stop: Standstill) -> DrainResult:
    """`kubectl drain` gives up on an eviction that a webhook fails, even if that returns."""
    when = " until the webhook is back" if stop.recovery == "after-webhook" else ""
    status: DrainStatus = "unknown" if stop.recovery == "unknown" else "depends"
    return DrainResult(status, f"evictions may fail{when}: {stop.cause}")
