"""A toleration keeps a workload's pods on a dead node for ever, or for over ten minutes.

Why: pods normally tolerate an unreachable node for five minutes, and are then replaced. A
toleration that matches that taint takes the place of this default. Until its time is up, the
workload runs short of the pods that were lost.

Bad:
    tolerations:
      - {operator: Exists}
Good:
    tolerations:
      - {operator: Exists, effect: NoExecute, tolerationSeconds: 300}
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import UNREACHABLE, Context, Finding, Option, Severity, Workload, rule

OPTIONS = {"max_seconds": Option(600, "the longest that a pod may stay on a dead node")}
_HINT = "Name the taints that it needs by key, or use effect NoExecute with tolerationSeconds: 300."


@rule("never-evicted", severity=Severity.WARNING, options=OPTIONS)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    pod, longest = workload.pod, context.options["never-evicted"]["max_seconds"]
    first = api.toleration_for(UNREACHABLE, pod.tolerations)
    if first is None:
        return
    at = pod.fields.tolerations[pod.tolerations.index(first)] or pod.fields.tolerations
    cause = f"it tolerates {UNREACHABLE.key}"
    if first.seconds is None:
        message = f"a pod on a dead node is never replaced: {cause} with no tolerationSeconds"
        yield Finding(message, at, _HINT)
    elif first.seconds > longest:
        yield Finding(
            f"a pod on a dead node is not replaced for {first.seconds} s: {cause} that long",
            at["tolerationSeconds"] or at,
            f"Set tolerationSeconds: {min(longest, 300)}.",
        )


@check.at_admission
def _in_cel(context: Context) -> api.Admission:
    from reslint.policy import cel

    longest = cel.literal(context.options["never-evicted"]["max_seconds"])
    seconds = "matching[0].tolerationSeconds"
    stays = cel.let(
        f"size(matching) > 0 && (!has({seconds}) || {seconds} > {longest})",
        matching=f"w.tolerations.filter(t, {cel.tolerates('t', 'taint')})",
    )
    taints = cel.literal([UNREACHABLE._asdict()])
    message = f"a pod on a dead node is replaced late or never: a toleration keeps it. {_HINT}"
    return api.Admission([api.Validation(cel.whole(f"{taints}.exists(taint, {stays})"), message)])
