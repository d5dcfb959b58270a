"""A toleration keeps a workload's pods on a dead node for ever.

Why: pods normally tolerate an unreachable node for five minutes, and are then replaced. A
toleration that matches that taint with no time limit takes the place of this default.

Bad:
    tolerations:
      - {operator: Exists}
Good:
    tolerations:
      - {operator: Exists, effect: NoSchedule}
"""

from collections.abc import Iterator

from reslint.api import Context, Finding, Severity, Workload, rule
from reslint.model.kube.taints import UNREACHABLE, read_toleration, toleration_for
from reslint.policy import cel
from reslint.rule import Admission, Validation

_HINT = "Limit it to effect NoSchedule, or to NoExecute with tolerationSeconds: 300."


def _in_cel(context: Context) -> Admission:
    stays = cel.let(
        "size(matching) > 0 && !has(matching[0].tolerationSeconds)",
        matching=f"w.tolerations.filter(t, {cel.tolerates('t', 'taint')})",
    )
    taints = cel.literal([UNREACHABLE._asdict()])
    message = f"a toleration keeps the pods on a dead node for ever. {_HINT}"
    return Admission([Validation(cel.whole(f"{taints}.exists(taint, {stays})"), message)])


@rule("never-evicted", severity=Severity.WARNING, group="Outage and rollout", admission=_in_cel)
def check(workload: Workload) -> Iterator[Finding]:
    pod = workload.pod
    first = toleration_for(UNREACHABLE, pod.tolerations)
    if first is not None and first.seconds is None:
        tolerations = pod.fields.tolerations
        yield Finding(
            f"it tolerates {UNREACHABLE.key} for ever, so a pod on a dead node is never replaced",
            next((at for at in tolerations if read_toleration(at) == first), tolerations),
            _HINT,
        )
