"""What a workload's own manifest asks of the scheduler, without its names."""

from __future__ import annotations

from typing import NamedTuple

from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import ANY_NODE, HOSTNAME, AffinityTerm, NodeSelection, Spread
from reslint.model.kube.pod import Pod
from reslint.model.kube.taints import Toleration
from reslint.model.workloads.pvcs import Claim, Storage
from reslint.model.workloads.workload import Workload

#: A topology key with one domain, the cluster.
EVERYWHERE = "(cluster)"


class NodeConstraints(NamedTuple):
    """What decides whether a pod may run on a node, whatever else runs there."""

    selection: NodeSelection
    tolerations: tuple[Toleration, ...]
    volumes: tuple[NodeSelection, ...] = ()
    #: Ruled out by the DaemonSets that run there, or that do not.
    barred: frozenset[NodeGroup] = frozenset()


class SpreadTrait(NamedTuple):
    key: str
    max_skew: int
    min_domains: int
    counts_self: bool
    per_revision: bool
    honors_affinity: bool
    honors_taints: bool
    #: It stands for an operator's list of zones, so no `minDomains` is written.
    is_listed: bool


class TermTrait(NamedTuple):
    key: str
    selects_self: bool
    selects_other_revisions: bool


class HostPort(NamedTuple):
    port: int
    protocol: str
    #: Empty for every address.
    address: str

    def conflicts_with(self, other: HostPort) -> bool:
        """As NodePorts has it."""
        is_same_address = self.address == other.address or "" in (self.address, other.address)
        return (self.port, self.protocol) == (other.port, other.protocol) and is_same_address


class SchedulingConstraints(NamedTuple):
    access: NodeConstraints
    spreads: tuple[SpreadTrait, ...] = ()
    apart: tuple[TermTrait, ...] = ()
    together: tuple[TermTrait, ...] = ()
    #: The topology keys that a node must carry.
    required_keys: tuple[str, ...] = ()
    #: The key of the domain that a volume brings a replacement back to.
    volume_topology_key: str | None = None
    #: The same for a block volume that all the pods mount.
    common_volume: str | None = None
    #: A volume picks its zone before the pod is placed.
    immediate_binding: bool = False


_ONE_PER_NODE = TermTrait(HOSTNAME, True, True)


def read_traits(workload: Workload, cluster: Cluster) -> SchedulingConstraints:
    pod, claims = workload.pod, workload.claims
    if pod.scheduler:
        return SchedulingConstraints(NodeConstraints(ANY_NODE, (Toleration("", "Exists", "", ""),)))
    if is_bound_by_name(pod):
        tolerations = (*pod.tolerations, Toleration("", "Exists", "", "NoSchedule"))
        ports = (_ONE_PER_NODE,) if host_ports(pod) else ()
        traits = SchedulingConstraints(
            NodeConstraints(pod.node_selection, tolerations), apart=ports
        )
        return _with_volumes(traits, [claim for claim in claims if claim.is_block], cluster)
    spreads = [
        SpreadTrait(
            one.topology_key,
            one.max_skew,
            one.min_domains,
            one.counts_self,
            one.per_revision,
            one.honors_affinity,
            one.honors_taints,
            one.is_listed,
        )
        for one in hard_spreads(pod, cluster)
    ]
    apart = [_term(term) for term in required_terms(pod.anti_affinity, cluster)]
    if host_ports(pod):
        apart.append(_ONE_PER_NODE)
    if any(claim.is_single_pod and not claim.per_pod for claim in claims):
        apart.append(TermTrait(EVERYWHERE, True, True))
    together = [_term(term) for term in required_terms(pod.affinity, cluster)]
    keys = [spread.key for spread in spreads] + [term.key for term in together]
    volumes = tuple([nodes for c in claims if (nodes := c.nodes_in(cluster)) != ANY_NODE])
    access = NodeConstraints(pod.node_selection, pod.tolerations, volumes)
    traits = SchedulingConstraints(
        access, tuple(spreads), tuple(apart), tuple(together), tuple(keys)
    )
    return _with_volumes(traits, [claim for claim in claims if claim.is_block], cluster)


def is_bound_by_name(pod: Pod) -> bool:
    """With `nodeName`, no scheduler sees the pod: only the kubelet's own checks apply."""
    return pod.node_selection is not ANY_NODE and bool(pod.fields.spec["nodeName"].text)


def hard_spreads(pod: Pod, cluster: Cluster) -> list[Spread]:
    return [one for one in pod.spreads if one.hard and cluster.describes(one.topology_key)]


def required_terms(terms: tuple[AffinityTerm, ...], cluster: Cluster) -> list[AffinityTerm]:
    return [term for term in terms if term.required and cluster.describes(term.topology_key)]


def host_ports(pod: Pod) -> list[HostPort]:
    # On the host's network, a container's port is a host port.
    name = "containerPort" if pod.fields.spec["hostNetwork"].value is True else "hostPort"
    return [
        HostPort(number, port["protocol"].text or "TCP", _address(port["hostIP"].text))
        for container in pod.containers
        if container.is_sidecar or not container.is_init
        for port in container.at["ports"]
        if (number := port[name].integer)
    ]


def _address(written: str) -> str:
    return "" if written == "0.0.0.0" else written


def _term(term: AffinityTerm) -> TermTrait:
    return TermTrait(term.topology_key, term.selects_self, term.selects_other_revisions)


def _with_volumes(
    traits: SchedulingConstraints, block: list[Claim], cluster: Cluster
) -> SchedulingConstraints:
    if not block:
        return traits
    home = _narrowest([claim for claim in block if not claim.is_ephemeral], cluster)
    return traits._replace(
        volume_topology_key=None if home == EVERYWHERE else home,
        common_volume=_narrowest([claim for claim in block if not claim.per_pod], cluster),
        immediate_binding=any(c.immediate_binding and c.storage is Storage.ZONE for c in block),
    )


def _narrowest(claims: list[Claim], cluster: Cluster) -> str | None:
    used = {claim.storage for claim in claims}
    keys = {Storage.NODE: HOSTNAME, Storage.ZONE: cluster.zone_key, Storage.ANYWHERE: EVERYWHERE}
    return next((key for storage, key in keys.items() if storage in used), None)
