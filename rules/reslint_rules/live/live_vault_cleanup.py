"""Vault's dead-server cleanup is on, with a `min_quorum` below the cluster's size.

Why: autopilot removes a server that stays away, for as long as `min_quorum`
voters remain. After a long outage the cluster is smaller, tolerates fewer
failures, and still reports itself healthy.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, Severity, rule


@rule("live-vault-cleanup", severity=Severity.WARNING, scope=Scope.LIVE)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    for votes in cluster.quorums:
        pods = sum(part.replicas for part in votes.placements)
        size = max(pods, votes.gathered) if pods else votes.expected
        if votes.cleanup and votes.cleanup.min_quorum < size:
            yield Finding(
                f"dead-server cleanup may shrink Vault below its {size} voters: "
                f"min_quorum is {votes.cleanup.min_quorum}",
                at=votes.cleanup.at,
                hint=f"Run: vault operator raft autopilot set-config -min-quorum={size}",
                about=votes.about,
            )
