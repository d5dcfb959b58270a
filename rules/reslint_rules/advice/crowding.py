"""The finding for a workload whose surviving pods lose their room to other workloads."""

from collections.abc import Iterator

from reslint.api import Context, Finding, Workload, count, listed

FILLED_FIRST = "the pods of other workloads may fill the nodes first, and leave some Pending"


def filled_first(workload: Workload, context: Context) -> Finding | None:
    """The cause that a workload shares with others, if it would survive on empty nodes."""
    survival = context.simulator.survival(workload)
    if not context.simulator.is_start_in_doubt(workload):
        return None
    if survival.outcome.falls_below_on_empty_nodes(survival.needed, survival.worst_zone):
        return None
    loss = "a zone" if survival.worst_zone else "a node"
    spread = " spread the other workloads over the zones," if survival.worst_zone else ""
    return Finding(
        f"too few pods of {{workloads}} may be left if {loss} fails: {FILLED_FIRST}",
        context.cluster.groups[0].at or workload.floor_at,
        f"Add nodes,{spread} or give these pods a higher PriorityClass.",
        part="filled",
    )


def crowded_out(workload: Workload, context: Context) -> Iterator[Finding]:
    survival = context.simulator.survival(workload)
    if (crowding := survival.crowding) is None:
        return
    is_sure = survival.verdict == "down"
    if crowding.scaled_up:
        sizes = (
            f"{w} ({count(w.ceiling, 'pod') if w.ceiling else 'no maximum'})"
            for w in crowding.scaled_up
        )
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
