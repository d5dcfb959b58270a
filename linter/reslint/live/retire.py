"""What is left of each quorum once a node is gone for good: the answer of `verify --retire`."""

from collections.abc import Collection
from typing import NamedTuple

from reslint.live.drain.logs import lost_log
from reslint.live.snapshot import LivePod
from reslint.live.votes import CONTROL_PLANE_ETCD, Membership, Votes, can_vote
from reslint.model.kube.inventory import Inventory
from reslint.model.quorum import VAULT

_REMOVAL = {
    CONTROL_PLANE_ETCD: "etcdctl member remove ID",
    "etcd": "etcdctl member remove ID",
    VAULT: "vault operator raft remove-peer ID",
    "Consul": "consul leave",
    "Ceph mons": "ceph mon remove ID",
    "ZooKeeper": "reconfig -remove ID",
    "Kafka KRaft": "kafka-metadata-quorum.sh remove-controller",
}
#: These forget only a member that has stopped.
_REMOVAL_ONCE_STOPPED = {
    "RabbitMQ": "rabbitmqctl forget_cluster_node NAME",
    "Redis Sentinel": "SENTINEL RESET on each of the others",
}


class RetiredQuorum(NamedTuple):
    """One quorum, before and after a node is retired."""

    votes: Votes
    node: str
    #: The members on the node that are sure to start on another, and those that are not.
    moved: int
    lost: int
    #: While the lost members stay in its member list, and once they are removed from it.
    if_kept: Membership
    if_removed: Membership

    @property
    def now(self) -> Membership:
        return self.votes

    @property
    def is_left_fragile(self) -> bool:
        """Whether it loses its majority, or the last failure that it tolerated."""
        after = self.if_removed
        return bool(self.lost) and (
            not after.has_majority or self.now.tolerates > after.tolerates == 0
        )

    @property
    def steps(self) -> list[str]:
        """What to do, in order. A member list changes only while there is a majority."""
        system, after = self.votes.system, self.if_removed
        if not self.lost:
            return []
        steps = []
        if not self.now.has_majority or (after.gathered < after.expected and not after.tolerates):
            steps.append("Bring the missing voters back.")
        if after.tolerates < self.now.tolerates or not after.expected:
            steps.append("Add a voter on another node, and wait until it votes.")
        stop, members = (
            f"Drain {self.node}, and switch it off.",
            "member" if self.lost == 1 else "members",
        )
        if command := _REMOVAL_ONCE_STOPPED.get(system):
            return [*steps, stop, f"Have the others forget its {members}: {command}"]
        remove = f"Remove the {members} on {self.node} from the member list"
        remove += f": {_REMOVAL[system]}" if system in _REMOVAL else "."
        # To add a voter beside a dead one raises the majority before the new one votes.
        is_dead = self.if_kept.gathered == self.now.gathered
        return (
            [remove, *steps, stop] if is_dead and self.now.has_majority else [*steps, remove, stop]
        )


def retire(
    votes: Votes, node: str, movable: Collection[LivePod], inventory: Inventory
) -> RetiredQuorum:
    """`movable` are the node's pods whose replacements are sure to start, with their volumes."""
    pods = [pod for part in votes.placements for pod in part.pods if pod.node_name == node]
    pods = [pod for pod in pods if pod not in votes.non_voters]
    voting = votes.gathered - votes.without(node)
    emptied = {pod for part in votes.placements if lost_log(part, inventory) for pod in part.pods}
    staying = [pod for pod in pods if pod not in movable or pod in emptied]
    # Where nothing tells which pods vote, the voters are those that cannot move.
    moved = min(max(voting - sum(map(can_vote, staying)), 0), votes.by_node[node], len(pods))
    absent = sum(not can_vote(pod) for pod in staying) + (node in votes.absent_hosts)
    lost = voting - moved + min(absent, votes.expected - votes.gathered)
    left = votes.gathered - voting + moved
    return RetiredQuorum(
        votes,
        node,
        moved=moved,
        lost=lost,
        if_kept=Membership(expected=votes.expected, gathered=left, threshold=votes.threshold),
        if_removed=Membership(
            expected=votes.expected - lost, gathered=left, threshold=votes.threshold
        ),
    )
