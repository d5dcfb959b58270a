"""Where voters can stand: those of a release's quorums, and of the control plane's own etcd."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from reslint.model.cluster.control_plane import ControlPlane, nodes_in
from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.majority import majority_of
from reslint.model.release import Release
from reslint.model.workloads.workload import Quorum, StoreFault, Workload
from reslint.read.document import Document, Field
from reslint.record import Record
from reslint.simulate.inputs.constraints import is_one_per_zone, one_pod_per
from reslint.simulate.outcome import QuorumOutcome
from reslint.simulate.simulator import Simulator

if TYPE_CHECKING:
    from reslint.model.programs.stores import Store

CONTROL_PLANE = "the control plane's etcd"


class ControlPlaneQuorum(Record):
    """The control plane's etcd, as the known nodes show it."""

    #: With the members that are not Ready down already.
    outcome: QuorumOutcome
    #: Each node of these holds one vote.
    groups: tuple[NodeGroup, ...]
    #: The members in each zone; empty where some voter's zone is not known.
    zones: dict[str, int]
    #: False where we take every control-plane node for a member, though etcd may be external.
    is_labelled: bool
    #: The nodes with the control-plane role.
    api_servers: tuple[NodeGroup, ...]
    #: `outcome`, once every member is Ready.
    when_ready: QuorumOutcome

    @property
    def not_ready(self) -> list[str]:
        return [name for group in self.groups if not group.is_ready for name in group.node_names]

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


class Vote(Record):
    """A voter of one quorum that runs, or may run, on some node."""

    #: None for the control plane's etcd.
    workload: Workload | None
    #: Whether every placement puts a voter on the node.
    is_certain: bool

    def __str__(self) -> str:
        return str(self.workload or CONTROL_PLANE)


class SharedNode(Record):
    """A node that holds, or may hold, voters of several quorums."""

    node: str
    #: Two or more, the certain ones first.
    votes: tuple[Vote, ...]

    @property
    def is_certain(self) -> bool:
        """Whether its loss costs a vote in two quorums, wherever the pods were placed."""
        return self.votes[1].is_certain


def _judged(release: Release) -> set[Workload]:
    return set(release.workloads)


def _topic_faults(release: Release) -> dict[Document, StoreFault]:
    from reslint.model.quorum.kafka import topic_faults

    return topic_faults(release.all_workloads, release.inventory)


class Quorums:
    """The quorums of one release, and where their voters can run."""

    def __init__(self, simulator: Simulator, release: Release) -> None:
        self._simulator, self._cluster, self._release = simulator, simulator.cluster, release

    def __iter__(self) -> Iterator[tuple[Workload, Quorum]]:
        """A quorum that is split over several workloads comes once, with the first of them."""
        judged = self._release.of_cluster(_judged)
        for workload in self._release.workloads:
            quorum = workload.quorum
            if quorum and workload is next((p for p in quorum.parts if p in judged), workload):
                yield workload, quorum

    @property
    def control_plane(self) -> ControlPlaneQuorum | None:
        return control_plane_quorum(self._cluster)

    def store(self, workload: Workload) -> "Store":
        """The description of the system whose voters its pods are."""
        from reslint.model.programs.stores import store_named

        system = workload.quorum.system if workload.quorum else ""
        return store_named(system, self._release.settings_of(workload).stores)

    @property
    def topic_faults(self) -> dict[Document, StoreFault]:
        """Those of the cluster's KafkaTopics."""
        return self._release.of_cluster(_topic_faults)

    def voter_groups(self, workload: Workload) -> list[NodeGroup]:
        return _voter_groups(workload, self._cluster)

    def has_domains_for(self, workload: Workload, pods: int) -> bool:
        """Whether so many could each have a node, and a zone if they ask for one, of their own."""
        eligible = eligible_nodes(workload.pod, self._cluster)
        limits = [] if eligible.named_nodes is None else [eligible.named_nodes]
        if all(group.size is not None for group in eligible.allowed):
            limits.append(nodes_in(eligible.allowed))
        if is_one_per_zone(workload.pod, self._cluster):
            limits.append(len(eligible.allowed_zones))
        return all(limit >= pods for limit in limits)

    def most_together(self, workload: Workload) -> tuple[int, str | None, int]:
        """Return the most pods on one node, the zone that can hold most, and how many that is."""
        survival = self._simulator.survival(workload)
        if survival.split:
            ready = sum(part.outcome.ready.min for part in survival.members)
            held = {z: ready - survival.left_together(z) for z in survival.outcome.zone_loss}
            fullest = max(held, key=held.__getitem__) if len(held) > 1 else None
            on_a_node = ready - survival.left_together(None)
            return on_a_node, fullest, held[fullest] if fullest else on_a_node
        outcome = survival.outcome
        ready = outcome.ready.min
        return ready - outcome.node_loss.min, outcome.worst_zone, ready - outcome.survivors


def control_plane_quorum(cluster: Cluster) -> ControlPlaneQuorum | None:
    """None where no control-plane node is known, as on a managed cluster."""
    plane = ControlPlane.of(cluster)
    if not (groups := plane.etcd):
        return None
    voters = nodes_in(groups)
    majority = majority_of(voters)
    zones: Counter[str] = Counter()
    for group in groups if all(group.zone for group in groups) else ():
        zones[group.zone or ""] += group.size or 0

    def outcome(up: Sequence[NodeGroup]) -> QuorumOutcome:
        left = min((nodes_in([g for g in up if g.zone != zone]) for zone in zones), default=0)
        return QuorumOutcome(voters, majority, left >= majority, nodes_in(up) > majority)

    now = outcome([group for group in groups if group.is_ready])
    return ControlPlaneQuorum(
        now, groups, dict(zones), plane.is_labelled, plane.api_servers, outcome(groups)
    )


def shared_voter_nodes(workloads: Iterable[Workload], cluster: Cluster) -> list[SharedNode]:
    """Return the known nodes whose loss costs, or may cost, a vote in two quorums at once."""
    votes: dict[NodeGroup, list[Vote]] = defaultdict(list)
    control_plane = control_plane_quorum(cluster)
    for group in control_plane.groups if control_plane else ():
        if group.is_ready:
            votes[group].append(Vote(None, True))
    for workload in workloads:
        if workload.quorum is not None:
            groups = _voter_groups(workload, cluster)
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


def _voter_groups(workload: Workload, cluster: Cluster) -> list[NodeGroup]:
    """Return where a voter may run. A cordoned node counts: it keeps the voter that it has."""
    selected = eligible_nodes(workload.pod, cluster).selected
    return [group for group in selected if not group.lasting_taints(workload.pod.tolerations)]


def _fills_every_node(workload: Workload, groups: list[NodeGroup], cluster: Cluster) -> bool:
    """Whether each of these nodes must hold one of its voters."""
    if workload.quorum is None or any(g.size is None or g.max_size != g.size for g in groups):
        return False
    if workload.quorum.voters < workload.floor or eligible_nodes(workload.pod, cluster).assumed:
        return False
    pod, nodes = workload.pod, nodes_in(groups)
    is_apart_by_zone = len({g.zone for g in groups}) == nodes and is_one_per_zone(pod, cluster)
    is_apart = HOSTNAME in one_pod_per(pod) or is_apart_by_zone
    return nodes == 1 or (is_apart and nodes <= workload.floor)
