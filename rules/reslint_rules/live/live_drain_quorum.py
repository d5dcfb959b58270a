"""With `--without`: maintenance on the node would cost a quorum its majority, or a voter for good.

Why: the votes on the node are gone for as long as the work lasts, on top of
those that are missing already. No PodDisruptionBudget guards the control plane's etcd.
Pods that may be voters are taken for voters.

etcd refuses a member that comes back without its log, which lay in an `emptyDir`, an ephemeral
volume, a `hostPath` or no volume. That is an error if no failure is tolerated afterwards, and
otherwise a warning.
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Finding, Scope, count, listed, majority_of, rule


@rule("live-drain-quorum", scope=Scope.LIVE, answers_a_drain=True)
def check(cluster: "api.LiveCluster") -> Iterator[Finding]:
    if cluster.drain is None:
        return
    node = cluster.drain.node.name
    for votes in cluster.drain.lost_quorums:
        remarks = f"; {listed(votes.missing)}" if votes.missing else ""
        if votes.unplaced:
            remarks += f"; no pod matches {count(votes.unplaced, 'peer')}, so one may be here"
        hint = "Have a majority of the voters on other nodes first."
        if votes.is_assumed:
            hint = "Add configmaps to kubectl get, or set the annotation reslint/quorum."
        elif votes.missing:
            hint = "Bring the missing voters back first."
        elif votes.threshold >= votes.expected > 2 and "Sentinel" in votes.system:
            majority = majority_of(votes.expected)
            hint = f"Lower the last number of `sentinel monitor` to {majority} first."
        steps = next((each.steps for each in cluster.retired or () if each.votes is votes), None)
        hint = steps[0] if steps else hint
        left = f"{votes.without(node)} of {count(votes.expected, 'vote')} left without {node}"
        message = f"{votes.title} would lose its majority of {votes.majority}: {left}{remarks}"
        yield Finding(message, votes.at, hint, about=votes.about)
    for lost in cluster.drain.lost_voters:
        yield Finding(
            f"{lost.votes.title} loses {listed(pod.name for pod in lost.pods)} for good, and is"
            f" left with {lost.left}: its log lies in {lost.log.place or 'no volume that lasts'}",
            lost.votes.at,
            "Remove the member before the drain, and add it again for the new pod. Then keep the"
            " log in a StatefulSet's volumeClaimTemplates.",
            about=lost.votes.about,
            part="log",
            is_mild=not lost.stops_the_drain,
        )
