"""Rollouts and scale-downs can leave too few pods outside one zone.

It is an error where that breaks `pods_needed`. Where there are no zones, it is about one node.

Why: a spread holds only as each pod is placed. A scale-down picks its pods without regard to zones,
so from 10 pods to 4 it may keep 4 that share one.

Bad:
    kind: HorizontalPodAutoscaler
    spec:
      minReplicas: 4
      maxReplicas: 10
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
Good:
    kind: HorizontalPodAutoscaler
    spec:
      minReplicas: 6
      maxReplicas: 10
      scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
"""

import math
from collections.abc import Iterator

from reslint.api import Context, Finding, Scope, Severity, Workload, count, rule
from reslint_rules.advice.counts import must_be_even

_DESCHEDULE = "let the descheduler restore the spread and waive this finding"


@rule(
    "scale-down-drift",
    severity=Severity.WARNING,
    scope=Scope.REPLICATED,
    ci_only="needs a simulation",
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    survival = context.simulator.survival(workload)
    if not survival.only_drifts:
        return
    left = survival.outcome.left_after_drift(survival.worst_zone)
    effect = f"only {count(left, 'pod')}" if left else "no pod"
    effect += f" may be left if {survival.worst_zone or 'a node'} fails"
    if workload.pods_needed:
        effect += f", and it needs {workload.pods_needed}"
    cause, hint = "rollouts can leave the pods uneven", f"Run more pods, or {_DESCHEDULE}."
    if workload.ceiling != workload.floor:
        peak = f"from {workload.ceiling} " if workload.ceiling else ""
        cause = f"a scale-down {peak}to {count(workload.floor, 'pod')} ignores the spread"
        hint = f"{_narrower_range(workload, context)}, or {_DESCHEDULE}."
    yield Finding(
        f"{effect}: {cause}",
        workload.floor_at,
        hint,
        is_grave=bool(workload.pods_needed),
        is_last_resort=True,
    )


def _narrower_range(workload: Workload, context: Context) -> str:
    """A zone keeps at most its even share of the maximum."""
    zones, ceiling = len(context.cluster.zones), workload.ceiling
    if ceiling and zones > 1:
        wanted = math.ceil(ceiling / zones) + context.simulator.survival(workload).needed
        if must_be_even(workload, context):
            wanted += wanted % 2
        if workload.floor < wanted <= ceiling:
            return f"Raise the minimum replicas to {wanted}, lower the maximum"
    return "Bring the minimum and the maximum replicas closer"
