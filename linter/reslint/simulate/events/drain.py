"""Judges a drain by the budgets that cover a workload, and by the pods that share them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import NamedTuple

from reslint.model.workloads.workload import Budget, Workload, WorkloadType
from reslint.simulate.cluster.contention import interacting_workloads
from reslint.simulate.cluster.state import ClusterState
from reslint.simulate.cluster.workloads import WorkloadInput
from reslint.simulate.scheduling.drain_search import Guard, is_replaceable, search_drain
from reslint.simulate.scheduling.results import DrainStatus, Range, combined_status, hull
from reslint.simulate.scheduling.solver import Solver

_REASONS: dict[DrainStatus, str] = {
    "completes": "",
    "blocked": "the budget waits for a pod that has nowhere to start",
    "depends": "on some nodes, the budget waits for a pod that has nowhere to start",
    "unknown": "there are too many placements to try",
}


class Eviction(NamedTuple):
    result: DrainStatus
    reason: str = ""


class _Health(NamedTuple):
    """Of all the pods under one budget."""

    #: Those that never start.
    missing: Range
    most_on_node: int
    are_replaceable: bool


def binding_budgets(workload: Workload) -> list[Budget]:
    """An operator's own budget gives way when it has moved the pod's duties elsewhere."""
    budgets = workload.budgets
    return [] if len(budgets) == 1 and budgets[0].gives_way else list(budgets)


def budget_shape(workload: Workload) -> Hashable:
    """Equal for workloads whose drains are judged alike."""
    return tuple(
        [
            (one.min_available, one.max_unavailable)
            if len(one.workloads) == 1 and one.job is None
            else one
            for one in binding_budgets(workload)
        ]
    )


class Evictions:
    def __init__(self, world: ClusterState) -> None:
        self._world, self._stage = world, world.builder
        self._health: dict[Budget, _Health] = {}

    def judge(self, workload: Workload) -> Eviction:
        budgets, problems = binding_budgets(workload), self._problems(workload)
        if not budgets or not any(one.placements.ready.max for one in problems):
            return Eviction("completes")
        if len(budgets) > 1:
            return Eviction("blocked", "Kubernetes evicts no pod that two budgets select")
        budget = budgets[0]
        if budget.job and budget.needs_scale and not budget.daemon:
            return Eviction("depends", "the budget allows no eviction while a Job's pod exists")
        eviction = self._without_bare_pods(workload, budget)
        if eviction.result == "completes":
            return eviction
        if budget.daemon and not budget.needs_scale and self._stage.cluster.nodes is None:
            return Eviction(
                "unknown", "the budget also counts a DaemonSet's pods, one on each node"
            )
        if budget.bare_pods and budget.allowed(_expected(budget, workload)):
            return Eviction("depends", "the budget counts on a bare Pod, which nothing replaces")
        return eviction

    def _without_bare_pods(self, workload: Workload, budget: Budget) -> Eviction:
        """They may be the first to go. A DaemonSet's pods stay, and go on counting."""
        expected = _expected(budget, workload)
        healthy = expected + budget.daemon_pods
        if not budget.allowed(expected, healthy):
            return Eviction("blocked", f"the budget allows no eviction ({budget.limit})")
        missing, most_on_node, are_replaceable = self._health_of(budget)
        allowed = budget.allowed(expected, healthy - missing.max)
        if allowed >= most_on_node or (allowed and are_replaceable):
            return Eviction("completes")
        member = self._world.solve(workload, workload.floor)[0]
        if member.unsupported:
            return Eviction("unknown", member.unsupported)
        result = self._searched(workload, member)
        if result == "unknown" and not budget.allowed(expected, healthy - missing.min):
            # Pods that cannot start now will not with a node less, unless it counted as a domain.
            is_fixed = not any(spread.honors_taints for spread in member.constraints.spreads)
            result = "blocked" if is_fixed and len(budget.workloads) == 1 else result
        if result == "unknown" and member.constraints.shared_volume_key:
            return Eviction("depends", "the budget may wait for a pod that cannot get the volume")
        return Eviction(result, _REASONS[result])

    def _problems(self, workload: Workload) -> list[Solver]:
        return self._world.solve(workload, workload.floor)[1]

    def _searched(self, workload: Workload, member: WorkloadInput) -> DrainStatus:
        stage = self._stage
        members = interacting_workloads(workload, member, stage, with_budgets=True)
        guesses = stage.assumptions(member.constraints)
        if members is None or guesses is None or any(one.unsupported for one in members.values()):
            return "unknown"
        scenes = [stage.joint(members, guess) for guess in guesses]
        for kind in scenes[0].groups:
            if kind.shared_volume and (kind.pods > 1 or len(kind.shared_volume.groups) > 1):
                return "unknown"  # Not every pod that is placed is ready.
        guards = _guards(members)
        return combined_status(search_drain(scene, guards) or "unknown" for scene in scenes)

    def _health_of(self, budget: Budget) -> _Health:
        if budget not in self._health:
            fewest = most = on_node = 0
            are_replaceable = True
            for workload in budget.workloads:
                if workload.type is WorkloadType.SCALABLE and workload.floor:
                    problems = self._problems(workload)
                    ready = hull(one.placements.ready for one in problems)
                    fewest += workload.floor - ready.max
                    most += workload.floor - ready.min
                    on_node += max(one.most_on_any_node for one in problems)
                    are_replaceable = are_replaceable and all(map(is_replaceable, problems))
            self._health[budget] = _Health(Range(fewest, most), on_node, are_replaceable)
        return self._health[budget]


def _expected(budget: Budget, workload: Workload) -> int:
    return max(budget.pods_with(workload), workload.floor)


def _guards(members: Mapping[Workload, WorkloadInput]) -> tuple[Guard, ...]:
    kinds: dict[Budget, list[int]] = {}
    for index, workload in enumerate(members):
        for budget in binding_budgets(workload) if workload.type is WorkloadType.SCALABLE else ():
            kinds.setdefault(budget, []).append(index)
    floors = [workload.floor for workload in members]
    guards = []
    for budget, covered in kinds.items():
        expected = sum(floors[index] for index in covered)
        allowed = budget.allowed(expected, expected + budget.daemon_pods)
        guards.append(Guard(tuple(covered), expected - allowed))
    return tuple(guards)
