"""PodDisruptionBudgets, and how many evictions they allow."""

from collections.abc import Iterator, Sequence

from reslint.model.cluster.eligible import daemon_pods
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.hooks import is_transient_hook
from reslint.model.kube.int_or_percent import read_int_or_percent
from reslint.model.kube.inventory import Inventory
from reslint.model.workloads.ordinals import select_pods
from reslint.model.workloads.pod_index import PodIndex
from reslint.model.workloads.workload import Budget, Workload, WorkloadFact, WorkloadType
from reslint.read.document import Document
from reslint.selector import read_selector


def read_budget(document: Document) -> Budget:
    spec = document["spec"]
    minimum, maximum = spec["minAvailable"], spec["maxUnavailable"]
    return Budget(
        document,
        document.name,
        read_selector(spec["selector"]),
        read_int_or_percent(minimum),
        read_int_or_percent(maximum),
        at=minimum if minimum and not maximum else maximum,
    )


def join_budgets(
    written: Sequence[Budget],
    workloads: Sequence[Workload],
    pods: PodIndex,
    inventory: Inventory,
    cluster: Cluster | None,
) -> None:
    """The operators' own budgets come first, so that a user's on top of one is the second."""
    with_roles: dict[str, list[Workload]] = {}
    for workload in workloads:
        if workload.pod.varying_labels:
            with_roles.setdefault(workload.namespace, []).append(workload)
        own = workload.operator_budget
        # Several objects may share one budget, which the first of them has then joined.
        if own is not None and not any(other.name == own.name for other in workload.budgets):
            _join_budget(own, pods, inventory)
    for budget in written:
        candidates = with_roles.get(inventory.namespace_of(budget.document), ())
        _join_budget(budget, pods, inventory, tuple(_selected_by_role(budget, candidates)))
        if budget.daemon and cluster:
            daemons = (w for w in budget.workloads if w.type is WorkloadType.DAEMON_SET)
            budget.daemon_pods = sum(daemon_pods(daemon.pod, cluster) for daemon in daemons)


def _selected_by_role(budget: Budget, candidates: Sequence[Workload]) -> Iterator[Workload]:
    """Those of which the budget selects only the primary, say, or only the standbys."""
    selector = budget.selector
    for workload in candidates:
        labels = workload.pod.labels
        roles = workload.pod.varying_labels.items()
        variants = ({**labels, key: value} for key, values in roles for value in values)
        if selector and not selector.matches(labels) and any(map(selector.matches, variants)):
            yield workload


def _join_budget(
    budget: Budget, pods: PodIndex, inventory: Inventory, by_role: tuple[Workload, ...] = ()
) -> None:
    """`by_role` are the workloads of which it selects only the pods that have some role."""
    selected = select_pods(pods, inventory.namespace_of(budget.document), budget.selector)
    selected |= dict.fromkeys(by_role, False)
    for workload in [w for w in selected if not inventory.may_protect(budget.document, w.document)]:
        workload.foreign_budgets += (budget,)
        del selected[workload]
    budget.workloads = tuple(workload for workload in selected if workload.keeps_running)
    budget.job = next(filter(_leaves_job_pods, selected), None)
    budget.tasks = tuple(workload for workload in selected if workload.may_be_running)
    for workload in budget.workloads:
        if not selected[workload] and workload.operator_budget is None:
            _note_partial_cover(workload, budget, "role" if workload in by_role else "name")
        else:
            workload.budgets += (budget,)
        if workload.type is WorkloadType.DAEMON_SET:
            budget.daemon = workload
        elif workload.type is WorkloadType.SCALABLE:
            budget.pods += max(workload.floor, 1)
        elif workload.type is WorkloadType.BARE_POD:
            budget.bare_pods += 1


def _leaves_job_pods(workload: Workload) -> bool:
    """Whether a Job's pods stay beside the release, rather than go as soon as it is installed."""
    if workload.controller != "Job" or is_transient_hook(workload.document):
        return False
    from reslint.model.workloads.tasks import is_suspended

    if is_suspended(workload.document):
        return False
    return workload.kind != "Job" or workload.document["spec"]["ttlSecondsAfterFinished"].value != 0


def _note_partial_cover(workload: Workload, budget: Budget, by: str) -> None:
    cause = f"PodDisruptionBudget {budget.name} selects only some pods, by their {by}"
    message, hint = f"drains are not judged: {cause}", f"Select them all, with {workload.selector}"
    hint += ", or leave it to the operator." if by == "role" else "."
    at = budget.document["spec"]["selector"]
    workload.add_unsupported(at, message, hint, bears_on_a_loss=False)
    workload.facts |= {WorkloadFact.PDB_BY_ROLE}
