"""An update of 2 or more replicas can take every pod down.

Why: the replicas then guard against the loss of a node, but not against a release. A
PodDisruptionBudget plays no part in an update. If the new version does not start, nothing is left.

Bad:
    spec: {replicas: 4, strategy: {type: Recreate}}
Good:
    spec: {replicas: 4, strategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}}
"""

from collections.abc import Iterator

from reslint.api import Context, Edit, Finding, Severity, Workload, rule


@rule(
    "rollout-downtime", severity=Severity.WARNING, ci_only="needs the autoscaler's minimum replicas"
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    strategy, pods = workload.strategy, workload.floor
    # For a quorum, quorum-budget says so.
    if strategy is None or pods < 2 or workload.quorum or strategy.partition:
        return
    if strategy.type == "Recreate":
        yield Finding(
            f"an update stops all {pods} pods: the strategy is Recreate",
            strategy.at["type"],
            "Use RollingUpdate, unless two versions must never run at once.",
        )
    elif strategy.type == "RollingUpdate" and strategy.unavailable(pods) == pods:
        at = strategy.limits_at["maxUnavailable"]
        is_safe = context.simulator.rolls_out_one_by_one(workload)
        yield Finding(
            f"an update may stop all {pods} pods: maxUnavailable is {strategy.max_unavailable}",
            at,
            "Set it to 1." if is_safe else "Set it to 1, and keep room for the new pods.",
            fix=[Edit("set", at, 1)] if is_safe and at else (),
        )
