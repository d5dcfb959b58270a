"""A workload can run with too few replicas: by default, fewer than 2.

What counts is its minimum replicas: the autoscaler's minimum if it has one, else `replicas`.

Why: one pod runs on one node in one zone. Whatever stops that node stops the workload.

Bad:
    spec: {replicas: 1}
Good:
    spec: {replicas: 2}
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Context, Finding, Option, Scope, Workload, WorkloadFact, replace, rule
from reslint_rules.advice.counts import floor_in_words, wrong_count

OPTIONS = {"min": Option(2, "the fewest pods to run")}


@rule(
    "replicas-min",
    scope=Scope.REPLICATED,
    options=OPTIONS,
    exempt={WorkloadFact.QUORUM_PART},
    fix_priority=-1,
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    minimum, floor = context.options["replicas-min"]["min"], workload.floor
    if workload.floor_with_group >= minimum:
        return
    if floor == 0:
        problem = f"no pod may be running: {workload.autoscaler} can scale to 0 replicas"
    elif floor == 1 and not workload.zone_group:
        problem = f"one node failure stops it: it runs {floor_in_words(workload)}"
    else:
        problem = f"it runs {floor_in_words(workload)}, fewer than the {minimum} required here"
    yield replace(wrong_count(problem, workload, context), is_cause=workload.floor_with_group < 2)


@check.at_admission
def _in_cel(context: Context) -> api.Admission:
    from reslint.policy import cel

    minimum = context.options["replicas-min"]["min"]
    is_too_few = f"w.replicas > 0 && w.replicas < {cel.literal(minimum)}"
    message = (
        f"there are too few pods. Run {minimum} or more, in spec.replicas or as the"
        " autoscaler's minimum; if it must be one pod, say why in the annotation reslint/singleton."
    )
    reason = "since admission cannot see an autoscaler"
    return api.Admission([api.Validation(cel.whole(is_too_few), message, only_warns=reason)])
