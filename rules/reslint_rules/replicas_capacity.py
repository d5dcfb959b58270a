"""Fewer pods survive the loss of a zone than the workload needs.

Say how many it needs with the annotation `reslint/pods-needed`, or under `workloads` in the config.
Without that, it fires when no pod survives and no other rule says why. Where there are no zones,
the loss is that of a node. A cause that you have waived, switched off or allowed by an option does
not come back as this rule.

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

from reslint.api import Context, Finding, Scope, Workload, rule
from reslint.model.constraints import HOSTNAME
from reslint.model.reach import reach_of
from reslint.simulate.outcome import Outcome
from reslint.wording import count
from reslint_rules.advice.capacity import ignored_pools
from reslint_rules.advice.counts import advised_count, count_advice
from reslint_rules.advice.spreading import has_zone_anti_affinity, is_binding, zone_spreads
from reslint_rules.advice.volumes import has_one_disk


@rule("replicas-capacity", scope=Scope.REPLICATED, group="Checklist")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    outcome, needed = context.simulator.outcome(workload), workload.pods_needed
    if outcome.survivors >= (needed or 1) or not outcome.is_understood:
        return
    loss = f"if {outcome.worst_zone or 'a node'} fails"
    if needed:
        left = f"{outcome.survivors} of {count(workload.floor, 'pod')}"
        verb = "is" if 1 in (outcome.survivors, workload.floor) else "are"
        problem = f"{left} {verb} left {loss}, and it needs {needed}"
        yield _too_few(problem, workload, context)
    elif outcome.exact and not _is_explained(workload, outcome, context):
        cause, hint = _cause(workload, outcome)
        yield Finding(f"no pod may be left {loss}: {cause}", workload.floor_at, hint)


def _too_few(problem: str, workload: Workload, context: Context) -> Finding:
    wanted, at = advised_count(workload, context), workload.floor_at
    if wanted <= workload.floor:
        return Finding(
            problem, at, "There are pods enough: make sure that they start, and are spread."
        )
    ending, hint, fix = count_advice(workload, context)
    if not _is_spread(workload, context):
        hint += " They must also be spread: more pods alone guarantee nothing."
    if fix and (shortfall := context.simulator.shortfall(workload, context.cluster.grown, wanted)):
        return Finding(problem + ending, at, f"{hint} First make room: {shortfall.reason}.")
    return Finding(problem + ending, at, hint, fix=fix)


def _is_explained(workload: Workload, outcome: Outcome, context: Context) -> bool:
    """Whether there is a cause that another rule stands for, be that rule on, off or waived."""
    simulator, pods = context.simulator, workload.floor
    if pods < 2 or workload.quorum or workload.refusal or not _is_spread(workload, context):
        return True
    return bool(
        has_one_disk(workload)
        or ignored_pools(workload, context)
        or any(limit.beside_others < pods for limit in simulator.quota_limits(workload))
        or any(limit.used > limit.hard for limit in simulator.object_limits(workload))
        or (outcome.ready.min < pods and simulator.shortfall(workload, context.cluster, pods))
    )


def _is_spread(workload: Workload, context: Context) -> bool:
    if not context.cluster.has_zones:
        terms = workload.pod.anti_affinity
        return any(t.required and t.selects_self and t.topology_key == HOSTNAME for t in terms)
    reach = reach_of(workload.pod, context.cluster.boundless)
    if len(reach.allowed_zones) < 2 or reach.unknown_zone:
        return False
    return has_zone_anti_affinity(workload, context) or any(
        is_binding(spread, workload, context) for spread in zone_spreads(workload, context)
    )


def _cause(workload: Workload, outcome: Outcome) -> tuple[str, str]:
    for claim in workload.claims:
        if claim.is_block and claim.binds_immediately:
            return (
                f"class {claim.class_name} may make every volume in one zone",
                "Use a storage class with volumeBindingMode: WaitForFirstConsumer.",
            )
    return (
        outcome.pending_reason or "the nodes that they may use today let them all gather there",
        "See where they may stand with reslint simulate, and give them nodes elsewhere.",
    )
