"""What a workload's own manifest asks of the scheduler. Equal workloads give equal values."""

from reslint.model.cluster.eligible import EligibleNodes, nodes_matching
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import ANY_NODE, HOSTNAME, AffinityTerm, NodeSelection, Spread
from reslint.model.kube.pod import Pod
from reslint.model.kube.taints import Toleration
from reslint.model.workloads.pvcs import Claim, Storage
from reslint.model.workloads.workload import Workload
from reslint.record import Record, replace

#: A topology key with one domain, the cluster.
CLUSTER_WIDE = "(cluster)"
#: The workload in question is the first pod group of a scheduling problem.
SUBJECT = 0


class NodeConstraints(Record):
    """What NodeAffinity, TaintToleration and VolumeBinding ask of a node, whatever runs there."""

    selection: NodeSelection
    tolerations: tuple[Toleration, ...]
    volumes: tuple[NodeSelection, ...] = ()
    #: Ruled out by affinity or anti-affinity to the pods of a DaemonSet.
    excluded: frozenset[NodeGroup] = frozenset()

    def eligible(self, cluster: Cluster) -> EligibleNodes:
        return nodes_matching(self.selection, self.tolerations, cluster)


class TopologySpread(Record):
    """A DoNotSchedule constraint of PodTopologySpread, with its selector resolved."""

    topology_key: str
    #: The pod groups that it counts. Until a problem is built, that is SUBJECT or none.
    groups: tuple[int, ...]
    #: Whether it also counts its own workload's pods of another revision.
    other_revision: bool
    max_skew: int
    min_domains: int
    honors_affinity: bool
    honors_taints: bool
    #: It stands for an operator's list of zones, so no `minDomains` is written.
    is_listed: bool


class PodAffinityTerm(Record):
    """A required term of InterPodAffinity, with its selector resolved as in `TopologySpread`."""

    topology_key: str
    groups: tuple[int, ...]
    other_revision: bool


class HostPort(Record):
    """A port that a pod binds on its node."""

    port: int
    protocol: str
    #: Empty for every address.
    address: str

    def conflicts_with(self, other: "HostPort") -> bool:
        """Whether NodePorts keeps the two off one node."""
        is_same_address = self.address == other.address or "" in (self.address, other.address)
        return (self.port, self.protocol) == (other.port, other.protocol) and is_same_address


class SchedulingConstraints(Record):
    """The hard constraints of a workload's pods. Preferences guarantee nothing, so none is here."""

    nodes: NodeConstraints
    spreads: tuple[TopologySpread, ...] = ()
    #: Host ports (NodePorts) and ReadWriteOncePod (VolumeRestrictions) are written as terms too.
    anti_affinity: tuple[PodAffinityTerm, ...] = ()
    affinity: tuple[PodAffinityTerm, ...] = ()
    #: A pod's volume holds its replacement to the same domain of this key.
    volume_topology_key: str | None = None
    #: The same for a block volume that all the pods mount.
    shared_volume_key: str | None = None
    #: With `volumeBindingMode: Immediate`, a volume picks its zone before the pod is scheduled.
    immediate_binding: bool = False
    #: The zone spread may find nodes in only this many zones; None if it finds them in all.
    fewest_zones: int | None = None

    @property
    def required_keys(self) -> list[str]:
        """The topology keys that a node must carry as labels."""
        return [s.topology_key for s in self.spreads] + [t.topology_key for t in self.affinity]


def read_constraints(workload: Workload, cluster: Cluster) -> SchedulingConstraints:
    pod, claims = workload.pod, workload.claims
    if pod.scheduler:
        return SchedulingConstraints(NodeConstraints(ANY_NODE, (Toleration("", "Exists", "", ""),)))
    conflicts = [PodAffinityTerm(HOSTNAME, (SUBJECT,), True)] if host_ports(pod) else []
    if has_node_name(pod):
        nodes = NodeConstraints(pod.node_selection, tolerations_of(pod))
        constraints = SchedulingConstraints(nodes, anti_affinity=tuple(conflicts))
        return _with_block_volumes(constraints, workload, cluster)
    if any(claim.is_single_pod and not claim.per_pod for claim in claims):
        conflicts.append(PodAffinityTerm(CLUSTER_WIDE, (SUBJECT,), True))
    volumes = [near for claim in claims if (near := claim.nodes_in(cluster)) != ANY_NODE]
    constraints = SchedulingConstraints(
        NodeConstraints(pod.node_selection, pod.tolerations, tuple(volumes)),
        spreads=tuple(map(_spread, hard_spreads(pod, cluster))),
        anti_affinity=(*map(_term, required_terms(pod.anti_affinity, cluster)), *conflicts),
        affinity=tuple(map(_term, required_terms(pod.affinity, cluster))),
        fewest_zones=fewest_zones(pod, cluster),
    )
    return _with_block_volumes(constraints, workload, cluster)


def fewest_zones(pod: Pod, cluster: Cluster) -> int | None:
    """Return how few zones may have nodes while its zone spread lets every pod start."""
    spreads = [s for s in pod.spreads if s.hard and cluster.is_zone_key(s.topology_key)]
    # Anti-affinity leaves the pods Pending until there are nodes in further zones.
    if not spreads or is_one_per_zone(pod, cluster):
        return None
    if not all(overlooks_empty_zones(pod, spread, cluster) for spread in spreads):
        return None
    return max(spread.min_domains for spread in spreads)


def overlooks_empty_zones(pod: Pod, spread: Spread | None, cluster: Cluster) -> bool:
    """Whether a zone may have no node that this spread, or else a plain one, counts."""
    if not cluster.pools and (pod.node_selection is ANY_NODE or cluster.source != "profile"):
        return False
    from reslint.model.cluster.karpenter import counts_only_karpenter_nodes

    return counts_only_karpenter_nodes(pod, spread, cluster)


def has_node_name(pod: Pod) -> bool:
    """With `nodeName`, no scheduler sees the pod: only the kubelet's own checks apply."""
    return pod.node_selection is not ANY_NODE and bool(pod.fields.spec["nodeName"].text)


def uses_default_scheduler(pod: Pod) -> bool:
    """If not, nothing is known to enforce its spreads and its affinity to other pods."""
    return not (pod.scheduler or has_node_name(pod))


def tolerations_of(pod: Pod) -> tuple[Toleration, ...]:
    """The kubelet ignores NoSchedule taints, so a pod with `nodeName` tolerates them in effect."""
    no_schedule = Toleration("", "Exists", "", "NoSchedule")
    return (*pod.tolerations, no_schedule) if has_node_name(pod) else pod.tolerations


def hard_spreads(pod: Pod, cluster: Cluster) -> list[Spread]:
    return [s for s in pod.spreads if s.hard and cluster.describes(s.topology_key)]


def required_terms(terms: tuple[AffinityTerm, ...], cluster: Cluster) -> list[AffinityTerm]:
    return [term for term in terms if term.required and cluster.describes(term.topology_key)]


def one_pod_per(pod: Pod) -> list[str]:
    """Return the topology keys by which required anti-affinity separates a workload's own pods."""
    return [term.topology_key for term in pod.anti_affinity if term.required and term.selects_self]


def is_one_per_zone(pod: Pod, cluster: Cluster) -> bool:
    return any(map(cluster.is_zone_key, one_pod_per(pod)))


def host_ports(pod: Pod) -> list[HostPort]:
    """Return the ports that a pod binds on its node, as the NodePorts plugin sees them."""
    # On the host's network, a container's port is a host port.
    name = "containerPort" if pod.fields.spec["hostNetwork"].value is True else "hostPort"
    return [
        HostPort(number, port["protocol"].text or "TCP", _address(port["hostIP"].text))
        for container in pod.containers
        if container.keeps_running
        for port in container.at["ports"]
        if (number := port[name].integer)
    ]


def _address(written: str) -> str:
    return "" if written == "0.0.0.0" else written


def _spread(spread: Spread) -> TopologySpread:
    return TopologySpread(
        spread.topology_key,
        (SUBJECT,) if spread.counts_self else (),
        spread.counts_self and not spread.per_revision,
        spread.max_skew,
        spread.min_domains,
        spread.honors_affinity,
        spread.honors_taints,
        spread.is_listed,
    )


def _term(term: AffinityTerm) -> PodAffinityTerm:
    groups = (SUBJECT,) if term.selects_self else ()
    return PodAffinityTerm(term.topology_key, groups, term.selects_other_revisions)


def _with_block_volumes(
    constraints: SchedulingConstraints, workload: Workload, cluster: Cluster
) -> SchedulingConstraints:
    claims = [claim for claim in workload.claims if claim.is_block]
    if not claims:
        return constraints
    key = _narrowest_key([claim for claim in claims if not claim.is_ephemeral], cluster)
    return replace(
        constraints,
        volume_topology_key=None if key == CLUSTER_WIDE else key,
        shared_volume_key=_narrowest_key([claim for claim in claims if not claim.per_pod], cluster),
        immediate_binding=any(c.immediate_binding and c.storage is Storage.ZONE for c in claims),
    )


def _narrowest_key(claims: list[Claim], cluster: Cluster) -> str | None:
    used = {claim.storage for claim in claims}
    keys = {Storage.NODE: HOSTNAME, Storage.ZONE: cluster.zone_key, Storage.ANYWHERE: CLUSTER_WIDE}
    return next((key for storage, key in keys.items() if storage in used), None)
