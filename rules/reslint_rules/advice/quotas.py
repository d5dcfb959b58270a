"""The room that a workload needs in a ResourceQuota."""

from reslint.api import Context, QuotaLimit, Workload, count, format_quantity


def is_refused_by_quota(workload: Workload, context: Context) -> bool:
    """Whether some of its pods may never be created."""
    simulator = context.simulator
    if any(limit.pods_beside_others < workload.floor for limit in simulator.quota_limits(workload)):
        return True
    return any(limit.used > limit.hard for limit in simulator.object_limits(workload))


def extra_pods(workload: Workload, context: Context) -> tuple[int, str]:
    """How many pods are charged beyond the minimum replicas at worst, and when."""
    strategy, pods = workload.strategy, workload.floor
    surge = min(strategy.surge(pods), pods) if strategy and strategy.type == "RollingUpdate" else 0
    outcome = context.simulator.outcome(workload)
    # A StatefulSet's pod is replaced only once it is gone.
    lost = 0 if workload.controller == "StatefulSet" else outcome.ready.min - outcome.survivors
    if surge >= lost:
        return surge, f"a rolling update adds {surge}"
    return lost, f"the loss of a {'zone' if outcome.worst_zone else 'node'} needs {lost} more"


def enough_quota(limit: QuotaLimit, pods: int, extra: int) -> str:
    """`pods to 8`"""
    wanted = limit.others + (limit.per_pod or 0) * (pods if limit.is_on_claims else pods + extra)
    words = f"{limit.resource} to {format_quantity(limit.resource, wanted)}"
    if limit.assumed_nodes:
        words += f" (more if DaemonSets run on more than {count(limit.assumed_nodes, 'node')})"
    return words
