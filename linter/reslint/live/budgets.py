"""How many evictions each PodDisruptionBudget allows now."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from reslint.live.placement import WorkloadPlacement
from reslint.live.snapshot import LivePod, OwnerReference, Snapshot, owner_of
from reslint.model.workloads.pdbs import read_budget
from reslint.model.workloads.workload import Budget

#: More pods than any budget asks for.
_PLENTY = 10**12
_WITHOUT_A_SCALE = (("batch", "Job"), ("apps", "DaemonSet"), ("v1", "Node"))


@dataclass(eq=False)
class LiveBudget:
    budget: Budget
    pods: Sequence[LivePod]
    healthy: int
    #: The pods that must stay healthy; None where that cannot be worked out, and none may go.
    desired: int | None
    allowed: int
    #: Why the disruption controller cannot work it out, and so allows no eviction.
    failure: str = ""
    #: An owner of a custom kind, whose scale it needs, where it has no status to tell that.
    unscaled: OwnerReference | None = None

    @property
    def lets_unready_pods_go(self) -> bool:
        if self.budget.document["spec"]["unhealthyPodEvictionPolicy"].text == "AlwaysAllow":
            return True
        return self.allowed > 0 or 0 < (self.desired or 0) <= self.healthy

    def is_lifted(self, placement: WorkloadPlacement | None, node: str) -> bool:
        """CloudNativePG moves a primary off a cordoned node; Rook frees the OSDs of one host."""
        if self.budget.name == "rook-ceph-osd":
            return self.allowed > 0
        owner = owner_of(self.budget.document)
        is_cnpg = owner is not None and owner.api_version.startswith("postgresql.cnpg.io/")
        has_standby = placement is not None and any(other != node for other in placement.by_node)
        return is_cnpg and has_standby and self.budget.name.endswith("-primary")


def budgets_on(
    node: str, snapshot: Snapshot, placements: Mapping[LivePod, WorkloadPlacement]
) -> Iterator[LiveBudget]:
    """Of the budgets that select a pod on this node."""
    for document in snapshot.release.inventory.of_kind("PodDisruptionBudget"):
        budget = read_budget(document)
        namespace = snapshot.release.namespace_of(document)
        pods = snapshot.select(namespace, budget.selector)
        if not (budget.selector and any(pod.node_name == node for pod in pods)):
            continue
        # The status lags behind a node that has just died, so the pods are counted afresh.
        healthy = sum(p.says_ready if p.node_name == node else p.is_ready for p in pods)
        ended = [p for p in snapshot.finished[namespace] if budget.selector.matches(p.labels)]
        # The drain deletes the finished pods of its own node, whatever the budget says.
        lasting = [*pods, *(pod for pod in ended if pod.node_name != node)]
        failure = _failure(budget, lasting)
        if not failure and not _failure(budget, ended) and _has_failed(budget):
            failure = "its status says SyncFailed"
        if failure:
            desired = document["status"]["desiredHealthy"].integer
            yield LiveBudget(budget, pods, healthy, desired, 0, failure)
        else:
            stated = None if _has_failed(budget) else _by_status(budget, pods, healthy)
            yield stated or _computed(budget, pods, healthy, placements, lasting)


def _failure(budget: Budget, pods: Sequence[LivePod]) -> str:
    """As in the controller's getExpectedScale, to which a finished pod counts like any other."""
    for pod in pods if budget.needs_scale else ():
        owner = pod.controller
        if owner and (owner.api_version.partition("/")[0], owner.kind) in _WITHOUT_A_SCALE:
            return f"it also selects {pod.name} of {owner.kind} {owner.name}, which has no scale"
    return ""


def _has_failed(budget: Budget) -> bool:
    """The controller then leaves the rest of the status as it was, observedGeneration too."""
    conditions = budget.document["status"]["conditions"]
    return any(condition["reason"].text == "SyncFailed" for condition in conditions)


def _by_status(budget: Budget, pods: Sequence[LivePod], healthy: int) -> LiveBudget | None:
    status, generation = budget.document["status"], budget.document["metadata"]["generation"]
    allowed, desired = status["disruptionsAllowed"].integer, status["desiredHealthy"].integer
    if allowed is None or (status["observedGeneration"].integer or 0) < (generation.integer or 0):
        return None
    if desired is not None:
        allowed = min(allowed, healthy - desired)
    return LiveBudget(budget, pods, healthy, desired, max(allowed, 0))


def _computed(
    budget: Budget,
    pods: Sequence[LivePod],
    healthy: int,
    placements: Mapping[LivePod, WorkloadPlacement],
    lasting: Sequence[LivePod],
) -> LiveBudget:
    """`lasting` adds to the pods those that have finished on other nodes."""
    expected, unscaled = len(pods), None
    if budget.needs_scale:
        owners = {placements.get(pod) for pod in pods if pod.controller}
        expected = 0 if None in owners else sum(owner.replicas for owner in owners if owner)
        controllers = filter(None, (pod.controller for pod in lasting))
        unscaled = next((owner for owner in controllers if "." in owner.api_version), None)
    if not expected or (budget.min_available is None and budget.max_unavailable is None):
        return LiveBudget(budget, pods, healthy, None, 0)
    desired = _PLENTY - budget.allowed(expected, _PLENTY)
    return LiveBudget(
        budget, pods, healthy, desired, budget.allowed(expected, healthy), "", unscaled
    )
