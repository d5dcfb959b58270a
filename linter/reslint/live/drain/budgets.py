"""The status of each PodDisruptionBudget now, as the disruption controller would write it."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from reslint.live.drain.unknowns import Unknown
from reslint.live.placement import Placement
from reslint.live.snapshot import LivePod, Snapshot, owner_of
from reslint.model.workloads.pdbs import read_budget
from reslint.model.workloads.workload import Budget, disruptions_allowed
from reslint.simulate.scheduling.eviction import BudgetStatus

_WITHOUT_A_SCALE = (("batch", "Job"), ("apps", "DaemonSet"), ("v1", "Node"))


class LiveBudget(Struct, eq=False):
    """A PodDisruptionBudget of a snapshot, with the pods that it selects."""

    budget: Budget
    pods: Sequence[LivePod]
    healthy: int
    allowed: int = 0
    desired: int = 0
    #: Why the disruption controller cannot compute it, and so allows no eviction.
    failure: str = ""
    #: It has no status, and needs the scale of a custom resource.
    unknown: Unknown | None = None

    @property
    def status(self) -> BudgetStatus:
        policy = self.budget.document["spec"]["unhealthyPodEvictionPolicy"].text
        return BudgetStatus(self.allowed, self.healthy, self.desired, policy)

    def is_lifted(self, placement: Placement | None, node: str) -> bool:
        """CloudNativePG moves a primary off a cordoned node; Rook frees the OSDs of one host."""
        if self.failure:
            return False
        if self.budget.name == "rook-ceph-osd":
            return self.allowed > 0
        owner = owner_of(self.budget.document)
        is_cnpg = owner is not None and owner.api_version.startswith("postgresql.cnpg.io/")
        has_standby = placement is not None and any(other != node for other in placement.by_node)
        return is_cnpg and has_standby and self.budget.name.endswith("-primary")


def budgets_on(
    node: str, snapshot: Snapshot, placements: Mapping[LivePod, Placement]
) -> Iterator[LiveBudget]:
    """The budgets that select a pod on this node."""
    for document in snapshot.inventory.of_kind("PodDisruptionBudget"):
        budget, status = read_budget(document), document["status"]
        namespace = snapshot.release.namespace_of(document)
        pods = snapshot.select(namespace, budget.selector)
        if not (budget.selector and any(pod.node_name == node for pod in pods)):
            continue
        # The status lags behind a node that has just died, so the pods are counted afresh.
        healthy = sum(p.says_ready if p.node_name == node else p.is_ready for p in pods)
        finished = [p for p in snapshot.finished[namespace] if budget.selector.matches(p.labels)]
        # The drain deletes the finished pods of its own node, whatever the budget says.
        remaining = [*pods, *(pod for pod in finished if pod.node_name != node)]
        failure = _failure(budget, remaining)
        has_failed = any(entry["reason"].text == "SyncFailed" for entry in status["conditions"])
        if has_failed and not failure and not _failure(budget, finished):
            failure = "its status says SyncFailed"
        allowed, desired = status["disruptionsAllowed"].integer, status["desiredHealthy"].integer
        generation = document["metadata"]["generation"].integer or 0
        if failure:
            # The controller leaves the rest of the status as it was, and the API server reads that.
            healthy = min(healthy, status["currentHealthy"].integer or 0)
            yield LiveBudget(budget, pods, healthy, 0, desired or 0, failure)
        elif (
            has_failed
            or allowed is None
            or (status["observedGeneration"].integer or 0) < generation
        ):
            yield _computed(LiveBudget(budget, pods, healthy), placements, remaining)
        else:
            most = allowed if desired is None else disruptions_allowed(healthy, desired)
            yield LiveBudget(budget, pods, healthy, max(min(allowed, most), 0), desired or 0)


def _failure(budget: Budget, pods: Sequence[LivePod]) -> str:
    """As in the controller's getExpectedScale, to which a finished pod counts like any other."""
    for pod in pods if budget.needs_scale else ():
        owner = pod.controller
        if owner and (owner.api_version.partition("/")[0], owner.kind) in _WITHOUT_A_SCALE:
            return f"it also selects {pod.name} of {owner.kind} {owner.name}, which has no scale"
    return ""


def _computed(
    live: LiveBudget, placements: Mapping[LivePod, Placement], remaining: Sequence[LivePod]
) -> LiveBudget:
    """`remaining` adds to the budget's pods those that have finished on other nodes."""
    budget = live.budget
    owners = {placements.get(pod) for pod in live.pods if pod.controller}
    expected = 0 if None in owners else sum(owner.replicas for owner in owners if owner)
    if (desired := budget.desired_healthy(expected)) is None:
        return live
    live.allowed, live.desired = disruptions_allowed(live.healthy, desired), desired
    controllers = filter(None, (pod.controller for pod in remaining if budget.needs_scale))
    if kind := next((owner.kind for owner in controllers if "." in owner.api_version), None):
        stale = f"PodDisruptionBudget {budget.name} has no current status"
        cause = f"{stale}, and allows nothing if {kind} has no scale"
        live.unknown = Unknown("budget", cause, "Take the snapshot again, with the status fields.")
    return live
