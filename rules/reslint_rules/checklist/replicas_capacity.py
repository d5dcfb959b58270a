"""Fewer pods survive the loss of a zone than the workload needs.

Say how many it needs with the annotation `reslint/pods-needed`, or under `workloads` in the config.
Without that, it fires when a workload may not survive and no other error says why. Where there are
no zones, the loss is that of a node. A cause that you have waived, switched off or allowed by an
option does not come back as this rule.

Kafka and VictoriaMetrics can spare only as many pods as their data has spare copies.

On known nodes it also fires where other workloads take the room of the pods that are left: their
replacements preempt them, or they scale up to their maximum. So too where they may fill the nodes
before a workload's pods are placed. A cluster gets one finding for each of the three.

Why: with a hard spread the lost pods stay Pending until their zone returns, so the survivors carry
all the load. On two zones that takes twice the pods that the load needs.

Bad:
    metadata: {annotations: {reslint/pods-needed: "3"}}
    spec: {replicas: 4}
Good:
    metadata: {annotations: {reslint/pods-needed: "3"}}
    spec: {replicas: 6}
"""

from collections.abc import Iterator

from reslint.api import Context, Finding, Scope, Workload, WorkloadFact, count, replace, rule
from reslint_rules.advice.counts import advised_count, wrong_count
from reslint_rules.advice.crowding import FILLED_FIRST, crowded_out, filled_first
from reslint_rules.advice.snippets import names_of_parts
from reslint_rules.advice.spreading import is_spread


@rule(
    "replicas-capacity",
    scope=Scope.REPLICATED,
    ci_only="needs a simulation",
    exempt={WorkloadFact.NEEDS_EVERY_POD},
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    survival, needed = context.simulator.survival(workload), workload.pods_needed
    outcome, survivors = survival.outcome, survival.survivors
    loss = f"if {survival.worst_zone or 'a node'} fails"
    is_short = survival.verdict in ("down", "at-risk") and not survival.only_drifts
    if (copies := workload.data_copies) and is_short and not (needed or survival.crowding):
        spare = count(copies.spare, "pod")
        problem = f"some of its data may be unavailable {loss}, as it can spare {spare}"
        yield Finding(f"{problem}: {copies.cause}", copies.at, copies.hint, is_last_resort=True)
    elif workload.zone_group:
        yield from _of_group(workload, context)
    elif needed and survivors < needed and outcome.is_understood:
        left = f"{survivors} of {count(workload.floor, 'pod')}"
        verb = "is" if 1 in (survivors, workload.floor) else "are"
        problem = f"{left} {verb} left {loss}, and it needs {needed}"
        yield replace(_too_few(problem, workload, context), is_cause=True)
    elif survival.crowding:
        yield from crowded_out(workload, context)
    elif is_short:
        effect = "the majority may be lost" if workload.quorum else "no pod may be left"
        shared = filled_first(workload, context)
        cause, hint = (FILLED_FIRST, shared.hint) if shared else _cause(workload, context)
        message, at = f"{effect} {loss}: {cause}", workload.floor_at
        yield Finding(message, at, hint, is_last_resort=True, shared_cause=shared)


def _of_group(member: Workload, context: Context) -> Iterator[Finding]:
    survival, group = context.simulator.survival(member), member.zone_group
    if group and survival.verdict in ("down", "at-risk"):
        zone = survival.worst_zone
        left = sum(each.settled_after(zone).min for each in survival.members)
        names = names_of_parts(group.members)
        needs = f", and it needs {group.pods_needed}" if left < group.pods_needed > 1 else ""
        whole = f"Service {group.service}" if group.service else "the data store"
        yield Finding(
            f"{whole} may be left with {count(left, 'pod')} of {names} if {zone} fails{needs}",
            member.floor_at,
            "Get enough pods started in the other zones.",
            is_last_resort=True,
        )


def _too_few(problem: str, workload: Workload, context: Context) -> Finding:
    wanted, at = advised_count(workload, context), workload.floor_at
    if wanted <= workload.floor:
        return Finding(problem, at, "Keep the replicas, and get all the pods started and spread.")
    finding = wrong_count(problem, workload, context)
    hint, grown = finding.hint, context.cluster.grown
    if not is_spread(workload, context):
        hint += " They must also be spread: more pods alone guarantee nothing."
    if finding.fix and (shortfall := context.simulator.shortfall(workload, grown, wanted)):
        return replace(finding, hint=f"{hint} First make room: {shortfall.reason}.", fix=())
    return replace(finding, hint=hint)


def _cause(workload: Workload, context: Context) -> tuple[str, str]:
    outcome = context.simulator.outcome(workload)
    for claim in workload.claims:
        if claim.is_block and claim.immediate_binding:
            return (
                f"StorageClass {claim.class_name} may make every volume in one zone",
                "Use a StorageClass with volumeBindingMode: WaitForFirstConsumer.",
            )
    if not outcome.pending_reason and not outcome.exact:
        return (
            "there are too many placements to try, so that cannot be ruled out",
            "Keep DoNotSchedule on the zone spread, and set the others to ScheduleAnyway.",
        )
    return (
        outcome.pending_reason or "on today's nodes, the pods may all be placed there",
        "Add nodes elsewhere that the pods may use; reslint simulate shows the placement.",
    )
