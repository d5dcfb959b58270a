"""Vault counts a dead peer among its voters, or one of its pods has no vote.

Why: a dead peer raises the majority and adds no vote, so a cluster that looks
whole tolerates fewer failures than its pods suggest.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, Severity, count, rule


@rule("live-vault-peer", severity=Severity.WARNING, scope=Scope.LIVE)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    for votes in cluster.quorums:
        tally = f"{votes.gathered} of {count(votes.expected, 'vote')} gathered"
        for peer in votes.dead_peers:
            where = f" at {peer.host}" if peer.host else ""
            yield Finding(
                f"Vault has {tally}, and needs {votes.majority}: peer {peer.name}{where} is not"
                " healthy but is still counted",
                at=peer.at,
                hint="Bring it back; if it is gone for good: vault operator raft remove-peer ID",
                about=votes.about,
                part=peer.name,
            )
        for pod in votes.non_voters:
            yield Finding(
                f"{pod.name} has no vote: it is ready, but not among Vault's voters",
                at=votes.at,
                hint="Join it with vault operator raft join, and give it retry_join.",
                about=votes.about,
                part=pod.name,
            )
