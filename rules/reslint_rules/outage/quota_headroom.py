"""A ResourceQuota refuses some of a workload's pods, the workload itself or its volumes.

It is a warning where it refuses only the extra pods of an update, or those that replace lost ones.
Where an update hangs for that reason, the finding is `rollout-deadlock`.

Why: the workload is accepted and its pods are not, which shows only in an event. A pod on a dead
node is still charged while it terminates, so its replacement needs room of its own.

Bad:
    kind: ResourceQuota  # for 4 replicas
    spec: {hard: {pods: "4"}}
Good:
    kind: ResourceQuota
    spec: {hard: {pods: "8"}}
"""

from collections.abc import Iterator

from reslint.api import Context, Field, Finding, Workload, count, format_quantity, rule
from reslint_rules.advice.quotas import enough_quota, extra_pods, is_refused_by_quota


@rule("quota-headroom", ci_only="needs the ResourceQuotas and every workload under them")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    for objects in context.simulator.object_limits(workload):
        if objects.used > objects.hard:
            used, at = format_quantity(objects.resource, objects.used), objects.at
            effect = "no pod starts" if objects.own > objects.hard else "these pods may never start"
            message = f"{effect}: {_quota(objects.resource, at)} is below the {used} needed"
            yield Finding(message, at, f"Raise {objects.resource} to {used}.", is_cause=True)
            return
    limits, pods = context.simulator.quota_limits(workload), workload.floor
    if not limits or not pods or _update_hangs_on_quota(workload, context):
        return
    extra, purpose = extra_pods(workload, context)
    short = [q for q in limits if q.pods_beside_others < (pods if q.is_on_claims else pods + extra)]
    if not short:
        return
    limit = min(short, key=lambda limit: limit.pods_beside_others)
    quota, admitted = _quota(limit.resource, limit.at), limit.pods_beside_others
    if limit.per_pod is None:
        message = f"the pods are refused: they set no {limit.resource}, which {quota} requires"
        hint = f"Set {limit.resource} in every container, or add a LimitRange with defaults."
        yield Finding(message, limit.at, hint, is_cause=True)
        return
    hint = f"Raise {enough_quota(limit, pods, extra)}."
    if admitted < pods:
        beside = ", beside the other workloads" if admitted < limit.pods_alone else ""
        message = f"pods are refused: {quota} admits {admitted} of {count(pods, 'pod')}{beside}"
        yield Finding(message, limit.at, hint, is_cause=True)
    else:
        room = f"only {count(admitted - pods, 'more pod')}" if admitted > pods else "no more pods"
        message = f"new pods must wait: {quota} has room for {room}, and {purpose}"
        yield Finding(message, limit.at, hint, is_mild=True)


def _quota(resource: str, at: Field) -> str:
    return f"ResourceQuota {at.document.name} ({resource}: {at.as_written})"


def _update_hangs_on_quota(workload: Workload, context: Context) -> bool:
    """Whether its pods all start, and a quota refuses the one more that an update waits for."""
    simulator = context.simulator
    return (
        simulator.outcome(workload).rollout_obstacle == "quota"
        and not is_refused_by_quota(workload, context)
        and not simulator.shortfall(workload, context.cluster, workload.floor)
    )
