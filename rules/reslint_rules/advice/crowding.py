"""The finding for a workload whose surviving pods lose their room to other workloads."""

from collections.abc import Iterator

from reslint.api import Context, Finding, Workload, count, listed


def crowded_out(workload: Workload, context: Context) -> Iterator[Finding]:
    survival = context.simulator.survival(workload)
    if (crowding := survival.crowding) is None:
        return
    is_sure = survival.verdict == "down"
    if crowding.scaled_up:
        sizes = (f"{w} ({count(w.ceiling or 0, 'pod')})" for w in crowding.scaled_up)
        cause = f"at the maximum replicas, {listed(sizes)} may take their nodes"
        hint = "Lower that maximum, let the pools grow further, or use a higher PriorityClass."
        part, shared_cause = (
            "maximum",
            "other workloads may take their nodes at the maximum replicas",
        )
    else:
        preemptors = listed(context.simulator.preemptors_after(workload, crowding.zone))
        cause = f"the replacements of {preemptors} {'preempt' if is_sure else 'may preempt'} them"
        hint = "Add nodes, or use a higher PriorityClass."
        part, shared_cause = "preemption", "pods of higher priority may preempt them"
    at = workload.pod.fields.priority_class
    loss = "a zone" if crowding.zone else "a node"
    shared = Finding(
        f"too few pods of {{workloads}} may be left if {loss} fails: {shared_cause}",
        context.cluster.groups[0].at or at,
        hint,
        part=part,
    )
    effect = f"too few pods {'are' if is_sure else 'may be'} left"
    message = f"{effect} if {crowding.zone or 'a node'} fails: {cause}"
    yield Finding(message, at, hint, part=part, is_cause=True, shared_cause=shared)
