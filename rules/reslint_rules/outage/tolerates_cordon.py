"""A workload's pods tolerate the taint of a cordoned node.

A toleration with no key does so, unless its effect is another than NoSchedule. DaemonSets are left
out, since a drain does not evict their pods. One that `never-evicted` reports is left to that rule.

Why: a drain cordons the node and then evicts its pods. The scheduler may put the replacement on
that same node, which is now the emptiest. The drain then never ends, or the pod goes down with the
node, whatever its PodDisruptionBudget says.

Bad:
    tolerations:
      - {operator: Exists, effect: NoSchedule}
Good:
    tolerations:
      - {key: k8s.scaleway.com/multiaz, operator: Exists, effect: NoSchedule}
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import CORDON, Context, Finding, Severity, Workload, rule

_EFFECT = "an evicted pod can return to the node being drained"
_HINT = "Tolerate only the taints that the pods need, each by its key."


@rule("tolerates-cordon", severity=Severity.WARNING)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    pod = workload.pod
    staying = api.toleration_for(api.UNREACHABLE, pod.tolerations)
    if staying and staying.matches(CORDON) and context.reports("never-evicted"):
        return
    if toleration := api.toleration_for(CORDON, pod.tolerations):
        how = "it tolerates" if toleration.key else "a toleration with no key matches"
        at = pod.fields.tolerations[pod.tolerations.index(toleration)] or pod.fields.tolerations
        hint = "Remove this toleration." if toleration.key else _HINT
        yield Finding(f"{_EFFECT}: {how} {CORDON.key}", at, hint)


@check.at_admission
def _in_cel(context: Context) -> api.Admission:
    from reslint.policy import cel

    taints = cel.literal([CORDON._asdict()])
    tolerates = f"{taints}.exists(taint, w.tolerations.exists(t, {cel.tolerates('t', 'taint')}))"
    if context.reports("never-evicted"):
        dead = cel.literal([api.UNREACHABLE._asdict()])
        is_first = cel.let(
            f"size(staying) > 0 && {taints}.exists(taint, {cel.tolerates('staying[0]', 'taint')})",
            staying=f"w.tolerations.filter(t, {dead}.exists(taint, {cel.tolerates('t', 'taint')}))",
        )
        tolerates += f" && !({is_first})"
    message = f"{_EFFECT}: it tolerates {CORDON.key}. {_HINT}"
    return api.Admission([api.Validation(cel.whole(tolerates), message)])
