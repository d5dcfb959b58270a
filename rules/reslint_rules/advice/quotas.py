"""The room that a workload needs in a quota, and the one rule that says so."""

from reslint.api import Context, QuotaLimit, Workload, count, format_quantity


def is_refused_by_quota(workload: Workload, context: Context) -> bool:
    """Whether some of its pods may never be created."""
    simulator = context.simulator
    return any(
        one.pods_beside_others < workload.floor for one in simulator.quota_limits(workload)
    ) or any(one.used > one.hard for one in simulator.object_limits(workload))


def update_hangs_on_quota(workload: Workload, context: Context) -> bool:
    """Whether its pods all start, and a quota refuses the one more that an update waits for."""
    simulator = context.simulator
    return (
        simulator.outcome(workload).rollout_obstacle == "quota"
        and not is_refused_by_quota(workload, context)
        and not simulator.shortfall(workload, context.cluster, workload.floor)
    )


def extra_pods(workload: Workload, context: Context) -> tuple[int, str]:
    """How many pods are charged on top of the floor at the worst of times, and when."""
    strategy, pods = workload.strategy, workload.floor
    surge = min(strategy.surge(pods), pods) if strategy and strategy.type == "RollingUpdate" else 0
    outcome = context.simulator.outcome(workload)
    # A StatefulSet's pod is replaced only once it is gone.
    lost = 0 if workload.controller == "StatefulSet" else outcome.ready.min - outcome.survivors
    if surge >= lost:
        return surge, f"an update adds {surge}"
    return lost, f"the loss of a {'zone' if outcome.worst_zone else 'node'} calls for {lost}"


def enough_quota(limit: QuotaLimit, pods: int, extra: int) -> str:
    """`pods to 8`"""
    wanted = limit.others + (limit.per_pod or 0) * (pods + extra * (not limit.is_on_claims))
    words = f"{limit.resource} to {format_quantity(limit.resource, wanted)}"
    if limit.assumed_nodes:
        words += f" (more if DaemonSets run on more than {count(limit.assumed_nodes, 'node')})"
    return words
