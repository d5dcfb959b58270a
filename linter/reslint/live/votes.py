"""The votes that each quorum gathers, against those that it expects."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from msgspec import Struct, field

from reslint.live.placement import Placement
from reslint.live.snapshot import LivePod, Snapshot
from reslint.live.vault import DeadServerCleanup, RaftPeer
from reslint.model.cluster.nodes import Cluster
from reslint.model.majority import failures_tolerated, majority_of
from reslint.model.programs.process import Process
from reslint.model.quorum import VAULT
from reslint.model.quorum.sentinel import UNREAD_THRESHOLD
from reslint.model.quorum.systems import examine
from reslint.model.workloads.workload import Quorum, Unsupported, Workload, quorum_title
from reslint.read.document import Document, Field
from reslint.record import replace
from reslint.selector import Requirement, Selector
from reslint.simulate.quorum import control_plane_quorum
from reslint.wording import count

CONTROL_PLANE_ETCD = "control-plane etcd"
_NO_CANARY = Requirement("mon_canary", "DoesNotExist")
#: Operators split these voters over several objects, or keep them in one that snapshots lack.
_BY_LABELS = {
    "Ceph mons": Selector((Requirement("app", "In", ("rook-ceph-mon",)), _NO_CANARY)),
    "Kafka KRaft": Selector.of({"strimzi.io/controller-role": "true"}),
    "ZooKeeper": Selector.of({"strimzi.io/component-type": "zookeeper"}),
}
#: As kubeadm and RKE2 label etcd's static pods, and as OpenShift does.
_ETCD_PODS = {"kube-system": {"component": "etcd"}, "openshift-etcd": {"app": "etcd"}}


class Membership(Struct, eq=False, kw_only=True):
    """The votes of a quorum at one time."""

    expected: int
    gathered: int
    #: The votes that it is configured to wait for, where it has such a setting.
    threshold: int = 0

    @property
    def majority(self) -> int:
        return majority_of(self.expected, self.threshold)

    @property
    def has_majority(self) -> bool:
        return self.gathered >= self.majority

    @property
    def tolerates(self) -> int:
        """How many more voters may fail."""
        return failures_tolerated(self.expected, self.gathered, self.threshold)

    def __str__(self) -> str:
        state = f"tolerates {count(self.tolerates, 'failure')}" if self.has_majority else "down"
        return (
            f"{self.gathered} of {count(self.expected, 'vote')}, majority {self.majority}, {state}"
        )


class Votes(Membership):
    """The votes of one quorum in a snapshot: expected, gathered, and on which nodes."""

    system: str
    about: Workload | Document | Cluster
    at: Field
    #: The most of the gathered votes that each node can hold.
    by_node: Counter[str]
    #: Why each of the other votes is missing.
    missing: list[str]
    placements: Sequence[Placement] = ()
    #: Votes whose node is not known.
    unplaced: int = 0
    #: What Vault's own output adds.
    dead_peers: list[RaftPeer] = field(default_factory=list)
    non_voters: list[LivePod] = field(default_factory=list)
    cleanup: DeadServerCleanup | None = None
    #: The snapshot does not tell whether these pods vote.
    is_assumed: bool = False
    #: The nodes of the control plane's members that do not vote.
    absent_hosts: Sequence[str] = ()

    @property
    def title(self) -> str:
        return quorum_title(self.system)

    @property
    def namespace(self) -> str | None:
        return self.placements[0].workload.namespace if self.placements else None

    def is_outside(self, namespace: str) -> bool:
        """False for the control plane, which every namespace needs."""
        return self.namespace not in (None, namespace)

    def without(self, node: str) -> int:
        """The votes that are surely left."""
        return max(self.gathered - self.by_node[node] - min(self.unplaced, 1), 0)

    def is_lost_without(self, node: str) -> bool:
        """A declared singleton may pause, though it is its own majority."""
        may_pause = self.expected == 1 and any(part.workload.singleton for part in self.placements)
        return self.without(node) < min(self.majority, self.gathered) and not may_pause


def count_votes(snapshot: Snapshot, placements: Sequence[Placement]) -> Iterator[Votes]:
    yield from _control_plane(snapshot)
    by_labels: dict[tuple[str, str, str], list[Placement]] = defaultdict(list)
    recognised: dict[Hashable, list[Placement]] = defaultdict(list)
    for placement in placements:
        workload = placement.workload
        labels = workload.pod.labels
        if system := next((name for name, s in _BY_LABELS.items() if s.matches(labels)), None):
            cluster = labels.get("strimzi.io/cluster", "")
            by_labels[system, workload.namespace, cluster].append(placement)
        elif workload.quorum and placement.replicas:
            recognised[_quorum_key(workload, workload.quorum)].append(placement)
        elif placement.is_replicated and _is_vault_with_data(workload, snapshot):
            yield _tally(VAULT, [placement], placement.pods)
    yield from map(_count_recognised, recognised.values())
    for (system, _, _), parts in by_labels.items():
        pods = [pod for part in parts for pod in part.pods if _NO_CANARY.matches(pod.labels)]
        if any(part.replicas for part in parts):
            yield _tally(system, parts, pods)


def assume_votes(
    snapshot: Snapshot, placements: Sequence[Placement], counted: Sequence[Votes]
) -> Iterator[Votes]:
    """The worst case of what is not known: pods that may vote do, and a threshold needs all."""
    known = {part for votes in counted for part in votes.placements}
    for part in placements:
        if part.is_replicated and part not in known and quorum_gaps(part.workload, snapshot):
            yield replace(_tally("if its pods vote", [part], part.pods), is_assumed=True)
    for votes in counted:
        gaps = (gap for part in votes.placements for gap in quorum_gaps(part.workload, snapshot))
        if votes.expected > 2 and any(UNREAD_THRESHOLD in gap.message for gap in gaps):
            system = f"{votes.system}, if a failover waits for all"
            yield replace(votes, system=system, threshold=votes.expected, is_assumed=True)


def quorum_gaps(workload: Workload, snapshot: Snapshot) -> list[Unsupported]:
    """What the snapshot leaves unknown about the votes of a workload."""
    if not workload.unsupported:
        return []
    kept = {gap.message for gap in workload.unsupported}
    member = examine(workload, snapshot.inventory)
    return [gap for gap in member.found.unsupported if gap.message in kept] if member else []


def can_vote(pod: LivePod) -> bool:
    """Some readiness probes pass a sealed Vault, but it then labels its own pod."""
    return pod.is_ready and pod.labels.get("vault-sealed") != "true"


def why_missing(pod: LivePod) -> str:
    return f"{pod.name} {'is sealed' if pod.is_ready else pod.why_not_ready}"


def _quorum_key(workload: Workload, quorum: Quorum) -> Hashable:
    """Equal for the parts of one quorum, those known by their pods alone included."""
    if len(quorum.members) > workload.floor:
        return quorum.system, workload.namespace, quorum.members
    return quorum.parts or workload


def _count_recognised(parts: list[Placement]) -> Votes:
    quorum = parts[0].workload.quorum
    assert quorum is not None
    pods = [pod for part in parts for pod in part.pods]
    replicas = sum(part.replicas for part in parts)
    listed = len(quorum.members)
    if not listed or (quorum.can_grow and replicas >= listed):
        votes = _tally(quorum.system, parts, pods)
    elif len(named := [pod for pod in pods if pod.name in quorum.members]) == listed:
        votes = _tally(quorum.system, parts, named, listed)
    else:
        votes = _tally(quorum.system, parts, pods, listed, max(replicas - listed, 0))
    votes.threshold = quorum.threshold
    return votes


def _tally(
    system: str, parts: list[Placement], pods: list[LivePod], listed: int = 0, observers: int = 0
) -> Votes:
    """Where nothing tells an observer from a voter, each pod that is down is taken for a voter."""
    voting = [pod for pod in pods if can_vote(pod)]
    # A mon whose Deployment is scaled to zero is still a member.
    expected = listed or max(sum(max(part.replicas, 1) for part in parts), len(voting))
    missing = [why_missing(pod) for pod in pods if not can_vote(pod)]
    if (podless := expected + observers - len(pods)) > 0:
        missing.append(f"no pod runs for {count(podless, 'member')}")
    return Votes(
        system,
        parts[0].workload,
        parts[0].at,
        expected=expected,
        gathered=min(max(len(voting) - observers, 0), expected),
        by_node=Counter(pod.node_name for pod in voting),
        missing=missing,
        placements=parts,
    )


def _is_vault_with_data(workload: Workload, snapshot: Snapshot) -> bool:
    """Snapshots seldom hold Vault's ConfigMap, but only on Raft does each server keep data."""
    if not quorum_gaps(workload, snapshot):
        return False
    for container in workload.pod.containers:
        process = Process(workload, container, snapshot.inventory)
        if process.image.startswith(("vault", "openbao")):
            has_data = any(claim.per_pod and claim.name == "data" for claim in workload.claims)
            if has_data or process.setting("VAULT_RAFT_NODE_ID", "BAO_RAFT_NODE_ID"):
                return True
    return False


def _control_plane(snapshot: Snapshot) -> Iterator[Votes]:
    """etcd's static pods, where the snapshot shows them; else its nodes."""
    quorum = control_plane_quorum(snapshot.cluster)
    pods = {
        pod.node_name: pod
        for namespace, labels in _ETCD_PODS.items()
        for pod in snapshot.select(namespace, Selector.of(labels))
        if pod.owner is None or pod.owner.kind == "Node"
    }
    members = dict.fromkeys([*(quorum.nodes if quorum else ()), *pods])
    missing = {}
    for name in members:
        if name in pods and not pods[name].is_ready:
            missing[name] = why_missing(pods[name])
        elif name not in pods and not snapshot.nodes[name].is_ready:
            missing[name] = f"{name} is not Ready"
        elif name not in pods and pods:
            missing[name] = f"{name} runs no etcd pod"
    if members:
        at = quorum.at if quorum else next(iter(pods.values())).document.root
        voting = Counter(name for name in members if name not in missing)
        reasons = list(missing.values())
        yield Votes(
            CONTROL_PLANE_ETCD,
            snapshot.cluster,
            at,
            expected=len(members),
            gathered=len(voting),
            by_node=voting,
            missing=reasons,
            absent_hosts=list(missing),
        )
