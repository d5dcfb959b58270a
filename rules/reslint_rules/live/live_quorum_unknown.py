"""A workload may be a quorum, but the snapshot does not tell, or not of how many.

Why: its votes are not counted, so a lost majority goes unseen. With `--without`,
`live-drain-quorum` takes each of its pods for a voter.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, Severity, rule


@rule("live-quorum-unknown", severity=Severity.WARNING, scope=Scope.LIVE)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    for workload, unsupported in cluster.uncounted_quorums():
        hint = "Add configmaps to kubectl get, or set the annotation reslint/quorum."
        if unsupported.at is workload.floor_at:
            hint = unsupported.hint
        message = unsupported.message.replace("in the release", "in the snapshot")
        yield Finding(message, at=unsupported.at, hint=hint, about=workload)
