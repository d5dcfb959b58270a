"""With `--retire`: a quorum loses a member for good.

Why: a member that is gone still counts until it is removed from the member list, and two
voters tolerate no failure. It is an error if the quorum is left without a majority, or loses the
last failure that it tolerated. Otherwise it is a warning, which gives the steps.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, count, rule


@rule("live-retire-quorum", scope=Scope.LIVE, answers_a_drain=True)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    for quorum in cluster.retired or ():
        votes = quorum.votes
        # live-drain-quorum reports a majority that the drain itself would cost.
        if quorum.lost and not (cluster.drain and votes in cluster.drain.lost_quorums):
            yield Finding(
                f"{votes.title} is left with {quorum.if_removed}: {count(quorum.lost, 'member')}"
                f" on {quorum.node} may start nowhere else, or with no data",
                at=votes.at,
                hint=quorum.steps[0],
                about=votes.about,
                is_mild=not quorum.is_left_fragile,
            )
