"""On two zones, a workload's minimum replicas are an odd number above 1.

Quorum members and databases run by an operator are exempt.

Why: an odd count cannot be split evenly, so the extra pod adds nothing to what is
guaranteed. Three pods leave one if the wrong zone fails, just as two do.

Bad:
    spec: {replicas: 3}
Good:
    spec: {replicas: 4}
"""

from collections.abc import Iterator

from reslint.api import Admission, Context, Finding, Scope, Validation, Workload, WorkloadFact, rule
from reslint_rules.advice.counts import fewest_replicas, floor_in_words, must_be_even, wrong_count


@rule(
    "replicas-even",
    scope=Scope.REPLICATED,
    exempt={WorkloadFact.QUORUM_PART, WorkloadFact.POSSIBLE_QUORUM, WorkloadFact.ZONE_GROUP_MEMBER},
    fix_priority=-3,
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    floor = workload.floor
    if floor % 2 and floor >= fewest_replicas(context) and must_be_even(workload, context):
        left = f"{floor // 2} or {floor // 2 + 1} pods"
        if context.simulator.outcome(workload).survivors < floor // 2:
            left = f"at best {left}"
        message = f"a zone loss leaves {left}: {floor_in_words(workload)} is an odd count"
        yield wrong_count(message, workload, context)


@check.at_admission
def _in_cel(context: Context) -> Admission:
    from reslint.policy import cel

    if len(context.cluster.zones) != 2:
        return Admission()
    lowest = fewest_replicas(context)
    is_odd = f"w.replicas % 2 == 1 && w.replicas >= {cel.literal(lowest)} && !variables.isQuorum"
    message = (
        "an odd count cannot be split evenly over two zones. Add one to spec.replicas; if the pods"
        ' vote, set the annotation reslint/quorum to "true".'
    )
    reason = "since admission cannot see an autoscaler or the evidence of a quorum"
    return Admission([Validation(cel.whole(is_odd), message, only_warns=reason)])
