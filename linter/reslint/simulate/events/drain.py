"""Whether a node drain completes, given a workload's PodDisruptionBudgets and their other pods."""

from collections.abc import Hashable, Iterator, Sequence

from reslint.model.workloads.workload import Budget, Workload, WorkloadType
from reslint.record import Record
from reslint.simulate.cluster.build import ProblemBuilder
from reslint.simulate.cluster.contention import interacting_workloads
from reslint.simulate.cluster.state import ClusterState, SelectedPods
from reslint.simulate.cluster.workloads import WorkloadInput
from reslint.simulate.scheduling.eviction import BudgetStatus, eviction_refusal
from reslint.simulate.scheduling.results import DrainStatus, combined_status
from reslint.simulate.scheduling.solver import Solver

_WAITS = "the PodDisruptionBudget waits for a pod that has nowhere to start"
_REASONS: dict[DrainStatus, str] = {
    "completes": "",
    "blocked": _WAITS,
    "depends": f"on some nodes, {_WAITS}",
    "unknown": "there are too many placements to try",
}


class DrainResult(Record):
    """How the drain of a node ends for one workload, and why."""

    status: DrainStatus
    reason: str = ""


def binding_budgets(workload: Workload) -> list[Budget]:
    """The budgets that hold: an operator lifts its own once it has moved the pod's duties."""
    budgets = workload.budgets
    return [] if len(budgets) == 1 and budgets[0].is_lifted_for_drains else list(budgets)


def budget_key(workload: Workload) -> Hashable:
    """A cache key that is equal for workloads whose budgets allow the same."""
    return tuple(
        (budget.min_available, budget.max_unavailable)
        if len(budget.workloads) == 1 and budget.job is None and not budget.tasks
        else budget
        for budget in binding_budgets(workload)
    )


def drain_result(workload: Workload, state: ClusterState) -> DrainResult:
    """Drain any one node: by counting where that settles it, else by search."""
    budgets, solvers = binding_budgets(workload), state.solvers(workload)
    if not budgets or not any(solver.ready.max for solver in solvers):
        return DrainResult("completes")
    refusal = eviction_refusal([BudgetStatus(_allowed(each, workload)) for each in budgets])
    if refusal == "two-budgets":
        return DrainResult("blocked", "no pod that two PodDisruptionBudgets select is evicted")
    budget = budgets[0]
    has_job = budget.job or any(task.controller == "Job" for task in budget.tasks)
    if has_job and budget.needs_scale and not budget.daemon:
        reason = "the PodDisruptionBudget allows no eviction while a Job's pod exists"
        return DrainResult("depends", reason)
    blocked = f"the PodDisruptionBudget allows no eviction ({budget.limit})"
    result = DrainResult("blocked", blocked) if refusal else _evict(workload, budget, state)
    if result.status == "completes":
        return _with_stale_count(workload, budget, state)
    if budget.daemon and not budget.needs_scale and state.inputs.cluster.nodes is None:
        reason = "the PodDisruptionBudget also counts a DaemonSet's pods, one on each node"
        return DrainResult("unknown", reason)
    if budget.bare_pods and budget.allowed(_expected(budget, workload)):
        reason = "the PodDisruptionBudget counts on a bare Pod, which nothing replaces"
        return DrainResult("depends", reason)
    if budget.tasks and budget.allowed(_expected(budget, workload), budget.most_healthy):
        reason = f"the PodDisruptionBudget counts on the pods of {budget.tasks[0]}, which end"
        return DrainResult("depends", reason)
    return result


def _is_enough(evictions: int, selected: SelectedPods) -> bool:
    """Whether they empty any node: at once, or one by one as the replacements start."""
    return evictions >= selected.most_on_node or bool(evictions and selected.are_replaceable)


def _evict(workload: Workload, budget: Budget, state: ClusterState) -> DrainResult:
    """Under a budget that allows an eviction while all its pods are ready."""
    selected = state.selected_by(budget)
    if _is_enough(_allowed(budget, workload, selected.pending.max), selected):
        return DrainResult("completes")
    subject = state.solve(workload, workload.floor)[0]
    if subject.unsupported:
        return DrainResult("unknown", subject.unsupported)
    status = _search(workload, subject, state.builder)
    if status == "unknown" and not _allowed(budget, workload, selected.pending.min):
        # Pods that cannot start now will not with a node less, unless it counted as a domain.
        is_fixed = not any(spread.honors_taints for spread in subject.constraints.spreads)
        status = "blocked" if is_fixed and len(budget.workloads) == 1 else status
    if status == "unknown" and any(
        _may_block(s, workload, budget) for s in state.solvers(workload)
    ):
        status = "depends"
    if status == "unknown" and subject.constraints.shared_volume_key:
        reason = "the PodDisruptionBudget may wait for a pod that cannot get the volume"
        return DrainResult("depends", reason)
    return DrainResult(status, _REASONS[status])


def _with_stale_count(workload: Workload, budget: Budget, state: ClusterState) -> DrainResult:
    """For a drain that completes as long as the budget's status is current.

    When a pod that two budgets select becomes ready, the disruption controller updates only one
    of them (getPdbForPod). The other goes on counting that pod as unhealthy.
    """
    overlapped = [other for other in budget.workloads if len(other.budgets) > 1]
    if overlapped:
        selected = state.selected_by(budget)
        uncounted = sum(other.floor for other in overlapped)
        if not _is_enough(_allowed(budget, workload, selected.pending.max + uncounted), selected):
            reason = (
                f"the PodDisruptionBudget may not count the pods of {overlapped[0]} as ready:"
                " another one selects them too"
            )
            return DrainResult("depends", reason)
    return DrainResult("completes")


def _may_block(solver: Solver, workload: Workload, budget: Budget) -> bool:
    """Whether some packing leaves so many pods Pending that the budget allows no eviction."""
    pending = (workload.floor - packed.bounds.ready.max for packed in solver.packed())
    return any(not _allowed(budget, workload, pods) for pods in pending)


def _search(workload: Workload, subject: WorkloadInput, builder: ProblemBuilder) -> DrainStatus:
    # Few runs get this far, so start-up does not pay for it.
    from reslint.simulate.scheduling.drain_search import search_drain

    inputs = interacting_workloads(workload, subject, builder, with_budgets=True)
    assumptions = builder.assumptions(subject.constraints)
    if inputs is None or assumptions is None or any(w.unsupported for w in inputs.values()):
        return "unknown"
    problems = [builder.joint(inputs, assumption) for assumption in assumptions]
    for group in problems[0].groups:
        if group.shared_volume and (group.pods > 1 or len(group.shared_volume.groups) > 1):
            return "unknown"  # Not every pod that is placed is ready.
    budgets = tuple(_group_budgets(list(inputs)))
    return combined_status(search_drain(problem, budgets) for problem in problems)


def _expected(budget: Budget, workload: Workload) -> int:
    return max(budget.pods, workload.floor)


def _allowed(budget: Budget, workload: Workload, pending: int = 0) -> int:
    """Bare Pods may be the first to go, so they do not count. A DaemonSet's pods stay, and do."""
    expected = _expected(budget, workload)
    return budget.allowed(expected, expected + budget.daemon_pods - pending)


def _group_budgets(workloads: Sequence[Workload]) -> Iterator[tuple[tuple[int, ...], int]]:
    groups: dict[Budget, list[int]] = {}
    for index, workload in enumerate(workloads):
        for budget in binding_budgets(workload) if workload.type is WorkloadType.SCALABLE else ():
            groups.setdefault(budget, []).append(index)
    for budget, selected in groups.items():
        expected = sum(workloads[index].floor for index in selected)
        yield tuple(selected), expected - budget.allowed(expected, expected + budget.daemon_pods)
