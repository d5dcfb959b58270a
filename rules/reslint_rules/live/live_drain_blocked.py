"""With `--without`: a pod on the node cannot be evicted now.

Why: `kubectl drain` waits for ever on a PodDisruptionBudget that allows nothing, that
cannot be computed, or that waits for a replacement which never starts. It fails
on a pod under two budgets, on one that no controller would recreate, and while a
webhook that covers evictions is down, or goes down with this drain. A budget that
its operator lifts during a drain gets a warning.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, count, listed, rule


@rule("live-drain-blocked", scope=Scope.LIVE, answers_a_drain=True)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    for refusal in cluster.drain.refusals if cluster.drain else ():
        pods = listed(pod.name for pod in refusal.pods)
        cause, hint = _explained(refusal)
        if refusal.is_lifted:
            hint = "Its operator should lift this as the drain starts."
        at = refusal.pods[0].document["metadata"]["name"]
        budgets = [status.budget for status in refusal.budgets]
        yield Finding(
            f"{pods} cannot be evicted: {cause}",
            at=budgets[-1].at if budgets and refusal.cause not in ("ownerless", "orphaned") else at,
            hint=hint,
            about=refusal.about,
            part=" ".join([refusal.cause, *(budget.name for budget in budgets)]),
            is_mild=refusal.is_lifted,
        )


def _explained(refusal: "api.RefusedEviction") -> tuple[str, str]:
    """The cause, and the hint."""
    if refusal.cause == "ownerless":
        return "no controller would recreate it", "Delete it yourself, or drain with --force."
    if refusal.cause == "orphaned":
        return "kubectl cannot find its DaemonSet", "Delete it yourself, or drain with --force."
    if refusal.cause == "webhook":
        cause = f"webhook {refusal.obstacle} covers evictions, and has no ready pod"
        return cause, "Get a pod of the webhook ready first."
    if refusal.cause == "webhook-evicted":
        cause = f"webhook {refusal.obstacle} covers evictions, and the drain may stop it first"
        return cause, "Get a pod of the webhook ready on another node first."
    if refusal.cause == "two-budgets":
        names = listed(status.budget.name for status in refusal.budgets)
        return f"PodDisruptionBudgets {names} overlap", "Keep only one for each pod."
    status = refusal.budgets[0]
    budget = f"PodDisruptionBudget {status.budget.name} ({status.budget.limit})"
    healthy = count(status.healthy, "healthy pod")
    if status.failure:
        return (
            f"{budget} cannot be computed, and allows no eviction: {status.failure}",
            "Select only the workload's own pods, or give minAvailable as a number.",
        )
    if refusal.cause == "unready":
        return (
            f"with {healthy}, {budget} holds even a pod that is not ready",
            "Set unhealthyPodEvictionPolicy: AlwaysAllow in the PodDisruptionBudget.",
        )
    if refusal.cause == "no-replacement":
        return (
            f"{budget} lets {status.allowed} go, then waits for a replacement, "
            f"and {refusal.obstacle}",
            "Let the replacement start first.",
        )
    return (
        f"{budget} allows no eviction with {healthy}",
        "Get another pod ready, or loosen the PodDisruptionBudget.",
    )
