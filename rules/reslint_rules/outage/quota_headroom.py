"""A ResourceQuota refuses some of a workload's pods, the workload itself or its claims.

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

from reslint.api import Context, Finding, QuotaLimit, Workload, count, format_quantity, rule
from reslint_rules.advice.quotas import enough_quota, extra_pods, update_hangs_on_quota


@rule("quota-headroom", ci_only="needs the ResourceQuotas and every workload under them")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    if full := [one for one in context.simulator.object_limits(workload) if one.used > one.hard]:
        resource, at = full[0].resource, full[0].at
        used = format_quantity(resource, full[0].used)
        quota = f"ResourceQuota {at.document.name} ({resource}: {at.as_written})"
        ending = "no pod starts" if full[0].own > full[0].hard else "these pods may never start"
        message = f"{quota} is below the {used} that the namespace needs, so {ending}"
        yield Finding(message, at, f"Raise {resource} to {used} or more.", is_cause=True)
        return
    limits, pods = context.simulator.quota_limits(workload), workload.floor
    if not limits or not pods:
        return
    if update_hangs_on_quota(workload, context):
        return
    extra, purpose = extra_pods(workload, context)
    short = [
        one for one in limits if one.pods_beside_others < pods + extra * (not one.is_on_claims)
    ]
    if not short:
        return
    limit = min(short, key=lambda one: one.pods_beside_others)
    quota = f"ResourceQuota {limit.at.document.name}"
    if limit.per_pod is None:
        message = f"{quota} limits {limit.resource}, and refuses pods that do not state it"
        hint = f"Set {limit.resource} in every container, or add a LimitRange with defaults."
        yield Finding(message, limit.at, hint, is_cause=True)
        return
    hint = f"Raise {enough_quota(limit, pods, extra)}."
    quota += f" ({limit.resource}: {limit.at.as_written})"
    if limit.pods_beside_others < pods:
        yield Finding(f"{quota} {_holds(limit, pods)}", limit.at, hint, is_cause=True)
    else:
        spare = limit.pods_beside_others - pods
        room = f"only {count(spare, 'more pod')}" if spare else "no more pods"
        yield Finding(f"{quota} has room for {room}, and {purpose}", limit.at, hint, is_mild=True)


def _holds(limit: QuotaLimit, pods: int) -> str:
    beside = ", beside the other workloads" if limit.pods_beside_others < limit.pods_alone else ""
    return f"holds {limit.pods_beside_others} of {count(pods, 'pod')}{beside}"
