"""The control plane's own etcd, and the nodes on which two quorums meet."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.taints import untolerated
from reslint.model.majority import majority_of
from reslint.model.release import Release
from reslint.model.workloads.workload import Quorum, Workload
from reslint.read.document import Field

CONTROL_PLANE = "the control plane's etcd"
#: RKE and k3s mark their members, which need not be the control-plane nodes.
_ETCD_ROLE = "node-role.kubernetes.io/etcd"


class QuorumOutcome(NamedTuple):
    """Whether a majority of a quorum's voters is sure to be left after each failure."""

    voters: int
    majority: int
    survives_zone_loss: bool
    survives_node_loss: bool


class ControlPlaneQuorum(NamedTuple):
    """The control plane's etcd, as the known nodes show it."""

    outcome: QuorumOutcome
    #: Each node of these holds one vote.
    groups: tuple[NodeGroup, ...]
    #: The votes in each zone; empty where some voter's zone is not known.
    zones: dict[str, int]
    #: False where we take every control-plane node for a member, though etcd may be external.
    is_labelled: bool

    @property
    def nodes(self) -> list[str]:
        return [name for group in self.groups for name in group.node_names]

    @property
    def at(self) -> Field:
        """The last member's Node, or its pool in the config."""
        at = self.groups[-1].at
        assert at is not None  # Only a profile's zones have no place, and they have no size.
        return at

    @property
    def evidence(self) -> str:
        return "nodes with the etcd role" if self.is_labelled else "control-plane nodes"


class Vote(NamedTuple):
    """A voter of one quorum that runs, or may run, on some node."""

    #: None for the control plane's etcd.
    workload: Workload | None
    #: Whether every placement puts a voter on the node.
    is_certain: bool

    def __str__(self) -> str:
        return str(self.workload or CONTROL_PLANE)


class SharedNode(NamedTuple):
    """A node that holds, or may hold, voters of several quorums."""

    node: str
    #: Two or more, the certain ones first.
    votes: tuple[Vote, ...]

    @property
    def is_certain(self) -> bool:
        """Whether its loss costs a vote in two quorums, wherever the pods were placed."""
        return self.votes[1].is_certain


def quorums_of(release: Release) -> list[tuple[Workload, Quorum]]:
    """A quorum that is split over several workloads comes once, with the first of them."""
    judged = set(release.workloads)
    return [
        (workload, quorum)
        for workload in release.workloads
        if (quorum := workload.quorum)
        and workload is next((part for part in quorum.parts if part in judged), workload)
    ]


def control_plane_quorum(cluster: Cluster) -> ControlPlaneQuorum | None:
    """None where no control-plane node is known, as on a managed cluster."""
    known = [group for group in cluster.groups if group.size]
    labelled = [group for group in known if group.labels.get(_ETCD_ROLE, "false") != "false"]
    groups = tuple(labelled or (group for group in known if group.is_control_plane))
    if not groups:
        return None
    voters = nodes_in(groups)
    majority = majority_of(voters)
    zones: Counter[str] = Counter()
    for group in groups if all(group.zone for group in groups) else ():
        zones[group.zone or ""] += group.size or 0
    in_one_zone = max(zones.values(), default=voters)
    outcome = QuorumOutcome(voters, majority, voters - in_one_zone >= majority, voters > majority)
    return ControlPlaneQuorum(outcome, groups, dict(zones), bool(labelled))


def shared_voter_nodes(workloads: Iterable[Workload], cluster: Cluster) -> list[SharedNode]:
    """Return the known nodes whose loss costs, or may cost, a vote in two quorums at once."""
    votes: dict[NodeGroup, list[Vote]] = defaultdict(list)
    control_plane = control_plane_quorum(cluster)
    for group in control_plane.groups if control_plane else ():
        votes[group].append(Vote(None, True))
    for workload in workloads:
        if workload.quorum is not None:
            groups = voter_groups(workload, cluster)
            vote = Vote(workload, _fills_every_node(workload, groups, cluster))
            for group in groups:
                votes[group].append(vote)
    shared = [
        SharedNode(name, tuple(sorted(votes[group], key=lambda vote: not vote.is_certain)))
        for group in cluster.groups
        if len(votes[group]) > 1
        for name in group.node_names
    ]
    return sorted(shared, key=lambda node: not node.is_certain)


def voter_groups(workload: Workload, cluster: Cluster) -> list[NodeGroup]:
    """Return where a voter may run. A cordoned node counts: it keeps the voter that it has."""
    tolerations = workload.pod.tolerations
    return [
        group
        for group in eligible_nodes(workload.pod, cluster).selected
        if all(taint.is_transient for taint in untolerated(group.taints, tolerations))
    ]


def has_domains_for(workload: Workload, pods: int, cluster: Cluster) -> bool:
    """Whether so many could each have a node, and a zone if they ask for one, of their own."""
    eligible = eligible_nodes(workload.pod, cluster)
    limits = [] if eligible.named_nodes is None else [eligible.named_nodes]
    if all(group.size is not None for group in eligible.allowed):
        limits.append(nodes_in(eligible.allowed))
    if any(map(cluster.is_zone_key, _anti_affinity_keys(workload))):
        limits.append(len(eligible.allowed_zones))
    return all(limit >= pods for limit in limits)


def nodes_in(groups: Iterable[NodeGroup]) -> int:
    return sum(group.size or 0 for group in groups)


def _fills_every_node(workload: Workload, groups: list[NodeGroup], cluster: Cluster) -> bool:
    """Whether each of these nodes must hold one of its voters."""
    if workload.quorum is None or any(g.size is None or g.max_size != g.size for g in groups):
        return False
    if workload.quorum.voters < workload.floor or eligible_nodes(workload.pod, cluster).assumed:
        return False
    nodes = nodes_in(groups)
    one_each = HOSTNAME in _anti_affinity_keys(workload) or (
        len({group.zone for group in groups}) == nodes
        and any(map(cluster.is_zone_key, _anti_affinity_keys(workload)))
    )
    return nodes == 1 or (one_each and nodes <= workload.floor)


def _anti_affinity_keys(workload: Workload) -> list[str]:
    """Return the topology keys by which required anti-affinity separates its own pods."""
    return [t.topology_key for t in workload.pod.anti_affinity if t.required and t.selects_self]
