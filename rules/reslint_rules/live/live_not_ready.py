"""A workload has no ready pod, or fewer than `pods-needed`; a warning if only some are missing.

Why: a workload with no pod in any zone is not well spread. A pod is ready if
it says so, is not terminating, and stands on a node that is in the snapshot
and is Ready itself. A workload of one pod gets a warning at most, unless
it declares `pods-needed`.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, count, listed, rule


@rule("live-not-ready", scope=Scope.LIVE)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    voters = {part for votes in cluster.quorums if votes.missing for part in votes.placements}
    for placement in cluster.judged:
        ready, needed = len(placement.ready), placement.workload.pods_needed or 0
        is_down = ready < needed or (not ready and placement.is_replicated)
        # live-quorum names the missing voters.
        if is_down or (ready < placement.replicas and placement not in voters):
            troubles = (
                f"{pod.name} {pod.why_not_ready}" for pod in placement.pods if not pod.is_ready
            )
            need = f", {needed} needed" if needed else ""
            yield Finding(
                f"{ready} of {count(placement.replicas, 'pod')} ready{need}: "
                f"{listed(troubles, most=3) or 'no other pod exists'}",
                at=placement.at,
                hint="Run kubectl describe on the pod, or on its owner, to see why.",
                about=placement.workload,
                is_mild=not is_down or placement.has_unknown_owner,
            )
