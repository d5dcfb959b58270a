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

from reslint.api import Finding, Severity, Workload, rule
from reslint.model.taints import Taint, read_toleration

_DEAD_NODE = [
    Taint(f"node.kubernetes.io/{key}", "", "NoExecute") for key in ("unreachable", "not-ready")
]


@rule("never-evicted", severity=Severity.WARNING, group="Outage and rollout")
def check(workload: Workload) -> Iterator[Finding]:
    pod = workload.pod
    for taint in _DEAD_NODE:
        first = next((one for one in pod.tolerations if one.matches(taint)), None)
        if first is not None and first.seconds is None:
            tolerations = pod.fields.tolerations
            yield Finding(
                f"it tolerates {taint.key} for ever, so a pod on a dead node is never replaced",
                next((at for at in tolerations if read_toleration(at) == first), tolerations),
                "Limit it to effect NoSchedule, or to NoExecute with tolerationSeconds: 300.",
            )
            return
