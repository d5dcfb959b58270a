"""How many evictions each PodDisruptionBudget allows now."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from reslint.live.placement import Placement
from reslint.live.snapshot import LivePod, Snapshot, owner_of
from reslint.model.budgets import Budget, read_budget

#: More pods than any budget asks for.
_PLENTY = 10**12


@dataclass(eq=False)
class Allowance:
    budget: Budget
    pods: Sequence[LivePod]
    healthy: int
    #: The pods that must stay healthy; None where that cannot be worked out, and none may go.
    desired: int | None
    allowed: int

    @property
    def lets_unready_pods_go(self) -> bool:
        if self.budget.document["spec"]["unhealthyPodEvictionPolicy"].text == "AlwaysAllow":
            return True
        return self.allowed > 0 or 0 < (self.desired or 0) <= self.healthy

    def is_lifted(self, placement: Placement | None, node: str) -> bool:
        """CloudNativePG moves a primary off a cordoned node; Rook frees the OSDs of one host."""
        if self.budget.name == "rook-ceph-osd":
            return self.allowed > 0
        owner = owner_of(self.budget.document)
        is_cnpg = owner is not None and owner.api_version.startswith("postgresql.cnpg.io/")
        has_standby = placement is not None and any(other != node for other in placement.by_node)
        return is_cnpg and has_standby and self.budget.name.endswith("-primary")


def allowances_on(
    node: str, snapshot: Snapshot, placements: Mapping[LivePod, Placement]
) -> Iterator[Allowance]:
    """Of the budgets that select a pod on this node."""
    for document in snapshot.release.inventory.of_kind("PodDisruptionBudget"):
        budget = read_budget(document)
        pods = snapshot.select(snapshot.release.namespace_of(document), budget.selector)
        if any(pod.node_name == node for pod in pods):
            # The status lags behind a node that has just died, so the pods are counted afresh.
            healthy = sum(p.says_ready if p.node_name == node else p.is_ready for p in pods)
            yield _by_status(budget, pods, healthy) or _computed(budget, pods, healthy, placements)


def _by_status(budget: Budget, pods: Sequence[LivePod], healthy: int) -> Allowance | None:
    status, generation = budget.document["status"], budget.document["metadata"]["generation"]
    allowed, desired = status["disruptionsAllowed"].integer, status["desiredHealthy"].integer
    if allowed is None or (status["observedGeneration"].integer or 0) < (generation.integer or 0):
        return None
    if desired is not None:
        allowed = min(allowed, healthy - desired)
    return Allowance(budget, pods, healthy, desired, max(allowed, 0))


def _computed(
    budget: Budget, pods: Sequence[LivePod], healthy: int, placements: Mapping[LivePod, Placement]
) -> Allowance:
    expected = len(pods)
    if budget.needs_scale:
        owners = {placements.get(pod) for pod in pods if pod.owner}
        # An owner without a scale, such as a DaemonSet or a Job, fails the whole budget.
        expected = 0 if None in owners else sum(one.replicas for one in owners if one)
    if not expected or (budget.min_available is None and budget.max_unavailable is None):
        return Allowance(budget, pods, healthy, None, 0)
    desired = _PLENTY - budget.allowed(expected, _PLENTY)
    return Allowance(budget, pods, healthy, desired, budget.allowed(expected, healthy))
