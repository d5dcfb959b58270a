"""A container has a memory request, and its limit is absent or different.

Why: when a zone is lost the other nodes fill up, and the kubelet first evicts the pods that use
more than they requested.

Bad:
    resources: {requests: {cpu: 100m, memory: 512Mi}, limits: {memory: 1Gi}}
Good:
    resources: {requests: {cpu: 100m, memory: 1Gi}, limits: {memory: 1Gi}}
"""

from collections.abc import Iterator

from reslint.api import Edit, Field, Finding, Scope, Workload, rule
from reslint.model.quantity import format_quantity
from reslint.model.resources import Amount


@rule("memory-request-limit", scope=Scope.WORKLOAD, group="Checklist")
def check(workload: Workload) -> Iterator[Finding]:
    pod = workload.pod
    if "memory" in pod.resources.requests and "memory" in pod.resources.limits:
        # The pod's own limit bounds all its containers.
        total = pod.requests.get("memory", 0)
        request, limit = (
            Amount(total, pod.resources.requests["memory"].at),
            pod.resources.limits["memory"],
        )
        yield from _compare("the pod", "", request, limit, pod.fields.spec["resources"])
    else:
        for one in pod.containers:
            if own := one.requests.get("memory"):
                who = f"container {one.name}"
                yield from _compare(who, one.name, own, one.limits.get("memory"), one.resources_at)
        if (shared := pod.resources.requests.get("memory")) and "memory" not in pod.limits:
            yield from _compare("the pod", "", shared, None, pod.fields.spec["resources"])


def _compare(
    who: str, part: str, request: Amount, limit: Amount | None, at: Field
) -> Iterator[Finding]:
    if not request.value or (limit is not None and limit.value in (None, request.value)):
        return
    asked = format_quantity("memory", request.value)
    effect = "so it is among the first evicted from a full node"
    request_at, limit_at = at["requests"]["memory"], at["limits"]["memory"]
    if limit is None or not limit.value:
        message = f"{who} requests {asked} of memory but may use any amount, {effect}"
        hint, edit = f"Set limits.memory to {asked}.", Edit("set", limit_at, asked)
    elif limit.value < request.value:
        message = f"{who} requests {asked} of memory, above its limit of {limit}: no pod can start"
        hint, edit = f"Set limits.memory to {asked}.", Edit("set", limit_at, asked)
    else:
        message = f"{who} requests {asked} of memory but may use {limit}, {effect}"
        hint, edit = f"Set requests.memory to {limit}.", Edit("set", request_at, str(limit))
    yield Finding(message, request_at or limit_at or at, hint, part=part, fix=[edit])
