"""A quorum gathers less than its majority; a warning if it only lacks some votes.

Why: the majority is of the votes expected, absent ones included, so each vote
that is missing uses up a failure that the quorum would have tolerated. With
`--without` this is a warning, and `live-drain-quorum` decides.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, count, listed, rule


@rule("live-quorum", scope=Scope.LIVE)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    for votes in cluster.quorums:
        spare = votes.tolerates
        # live-vault-peer names the dead peers.
        is_explained = len(votes.dead_peers) == len(votes.missing) and votes.has_majority
        if votes.gathered < votes.expected and not is_explained:
            result = f"tolerates {count(spare, 'more failure') if spare else 'no failure'}"
            if not votes.has_majority:
                result = f"has lost its majority of {votes.majority}"
            yield Finding(
                f"{votes.title} {result}: {votes.gathered} of {count(votes.expected, 'vote')}"
                f" gathered; {listed(votes.missing)}",
                at=votes.at,
                hint="Bring the missing voters back before any maintenance.",
                about=votes.about,
                is_mild=votes.has_majority or cluster.drain is not None,
            )
