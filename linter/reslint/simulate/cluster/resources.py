"""The nodes' resources: what DaemonSets leave free, and how much of it others may request."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from reslint.model.cluster.eligible import nodes_matching
from reslint.model.cluster.nodes import UNLIMITED, Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME, ZONE, NodeSelection
from reslint.model.kube.quantity import UNIT
from reslint.model.kube.taints import Toleration
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.simulate.cluster.node_sizes import NodeSizes
from reslint.simulate.inputs.constraints import one_pod_per, tolerations_of, uses_default_scheduler
from reslint.simulate.inputs.node_classes import EquivalenceClass, domain_of
from reslint.simulate.inputs.related import MAX_JOINT_WORKLOADS, NO_PODS, PodMatcher, Selected
from reslint.simulate.scheduling.problem import ResourceVector, least
from reslint.simulate.scheduling.slots import Footprint

if TYPE_CHECKING:
    from reslint.simulate.inputs.volume_supply import StaticVolumes

#: Indexes into `NodeResources.peers`: the workloads that may run on some nodes.
Competitors = tuple[int, ...]


class Requested(NamedTuple):
    """The most that some workloads can request on one node, in one zone, and in all."""

    node: ResourceVector
    zone: ResourceVector
    total: ResourceVector

    @classmethod
    def by(cls, footprint: Footprint) -> "Requested":
        counts = footprint.on_node, footprint.in_zone, footprint.in_all
        return cls(*(tuple(amount * pods for amount in footprint.requests) for pods in counts))


class FreeResources(NamedTuple):
    """What DaemonSets leave of a node's allocatable resources, and who competes for that."""

    free: ResourceVector
    competitors: Competitors


class NodeResources:
    """The requests of a release against its nodes, summed once for all its workloads."""

    def __init__(
        self, matcher: PodMatcher, cluster: Cluster, volumes: "StaticVolumes | None"
    ) -> None:
        self._matcher, self._cluster, self._volumes = matcher, cluster, volumes
        volume_requests = volumes.requests if volumes else {}
        self.is_limited = bool(volume_requests) or any(g.allocatable for g in cluster.groups)
        workloads = matcher.unevictable if self.is_limited else []
        asked = {workload: {**workload.pod.requests, "pods": UNIT} for workload in workloads}
        # A pod that is preempted keeps its local volumes.
        asked |= {w: {**asked.get(w, {}), **taken} for w, taken in volume_requests.items()}
        workloads = list(asked)
        self.names = sorted({name for amounts in asked.values() for name in amounts})
        self._no_pods = Footprint((0,) * len(self.names), 0, 0, 0)
        self._footprint = {w: self._read_footprint(w, amounts) for w, amounts in asked.items()}
        #: Lists of the workloads that have one node selection and the same tolerations.
        self.peers: list[Selected] = []
        #: Those with too many peers for one search.
        self.with_many_peers: set[Workload] = set()
        self._requested_by_peers: list[Requested] = []
        self._requested_by = cache(Requested.by)
        self._by_id: dict[int, tuple[Selected, tuple[frozenset[Workload], int]]] = {}
        self._with_pods_in_zone = cache(lambda found: (found, sum(map(self.max_in_zones, found))))
        self.requested = cache(self._requested)
        self.requested_by_others = lru_cache(maxsize=16)(self._requested_by_others)
        self._free = self._read_free(workloads)
        self.sizes = NodeSizes(node.free for node in self._free.values())
        self.tightest = cache(self._tightest)

    def footprint(self, workload: Workload) -> Footprint:
        return self._footprint.get(workload, self._no_pods)

    def requests(self, workload: Workload) -> ResourceVector:
        return self.footprint(workload).requests

    def without_volumes(self, amounts: ResourceVector) -> ResourceVector:
        pairs = zip(self.names, amounts, strict=True)
        volumes = self._volumes.resource_names if self._volumes else ()
        return tuple(0 if name in volumes else amount for name, amount in pairs)

    def on(self, group: NodeGroup) -> FreeResources:
        return self._free[group]

    def _tightest(self, classes: tuple[EquivalenceClass, ...]) -> list[FreeResources]:
        """For each set of competitors, the least that these nodes have of each resource."""
        sizes = defaultdict(list)
        for free, competitors in (self.on(each.node_groups[0]) for each in classes):
            sizes[competitors].append(free)
        return [FreeResources(least(free), competitors) for competitors, free in sizes.items()]

    def _requested_by_others(self, workload: Workload, competitors: Competitors) -> Requested:
        """The workload must be among the competitors."""
        own = self._requested_by(self.footprint(workload))
        return Requested(*map(minus, self.requested(competitors), own))

    def conflicts_per_zone(self, workload: Workload) -> int:
        """Return the most pods in one zone that each keep this workload's off a node."""
        in_zone = dict(map(self._in_one_zone, self._matcher.node_conflicts(workload)))
        own = self.max_in_zones(workload)
        return sum(pods - (own if workload in found else 0) for found, pods in in_zone.items())

    def _requested(self, competitors: Competitors) -> Requested:
        return self._sum(self._requested_by_peers[index] for index in competitors)

    def _in_one_zone(self, found: Selected) -> tuple[frozenset[Workload], int]:
        """Equal lists get the very same set and count, so that a long one is summed only once."""
        if id(found) not in self._by_id:
            running = (workload for workload in found if workload.takes_room)
            members = frozenset(w for w in running if w.type is not WorkloadType.DAEMON_SET)
            # Holding `found` keeps its id from reuse.
            self._by_id[id(found)] = found, self._with_pods_in_zone(members)
        return self._by_id[id(found)][1]

    def _read_free(self, workloads: list[Workload]) -> dict[NodeGroup, FreeResources]:
        free = {group: self._allocatable(group) for group in self._cluster.groups}
        competitors: dict[NodeGroup, list[int]] = defaultdict(list)
        alike = defaultdict(list)
        for workload in workloads:
            pod = workload.pod
            alike[pod.node_selection, tolerations_of(pod), workload.type].append(workload)
        for (selection, tolerations, _), peers in alike.items():
            requested = [self._requested_by(self.footprint(workload)) for workload in peers]
            for group in nodes_matching(selection, tolerations, self._cluster).allowed:
                if peers[0].type is WorkloadType.DAEMON_SET:
                    # A pod that does not fit stays Pending, and takes nothing.
                    may_run = self._matcher.daemon_sets.may_run
                    fit = (r for w, r in zip(peers, requested, strict=True) if may_run(w, group))
                    free[group] = minus(free[group], self._sum(fit).node)
                else:
                    competitors[group].append(len(self.peers))
            self.peers.append(tuple(peers))
            self._requested_by_peers.append(self._sum(requested))
            if len({(w.namespace, w.name) for w in peers if w.floor}) > MAX_JOINT_WORKLOADS:
                self.with_many_peers.update(peers)
        return {g: FreeResources(left, tuple(competitors[g])) for g, left in free.items()}

    def _allocatable(self, group: NodeGroup) -> ResourceVector:
        local = self._volumes
        volumes = {n: local.on_node[group][n] for n in local.resource_names} if local else {}
        amounts = (volumes.get(n, self._cluster.allocatable_on(group, n)) for n in self.names)
        return tuple(UNLIMITED if amount is None else amount for amount in amounts)

    def _read_footprint(self, workload: Workload, amounts: dict[str, int]) -> Footprint:
        requests = tuple(amounts.get(name, 0) for name in self.names)
        pods = 1 if workload.type is WorkloadType.DAEMON_SET else workload.floor
        keys = one_pod_per(workload.pod) if uses_default_scheduler(workload.pod) else []
        on_node = min(pods, 1 if HOSTNAME in keys else self._max_by_node_spread(workload))
        return Footprint(requests, on_node, self.max_in_zones(workload), pods)

    def _max_by_node_spread(self, workload: Workload) -> int:
        """Only a spread that counts no other workload, and goes on counting dead nodes, holds."""
        pod = workload.pod
        hard = [spread for spread in pod.spreads if spread.hard]
        skews = [
            spread.max_skew
            for spread in hard
            if spread.topology_key == HOSTNAME and spread.counts_self and not spread.honors_taints
        ]
        if not skews or not uses_default_scheduler(pod):
            return UNLIMITED
        if any(matched != NO_PODS for matched in self._matcher.related(workload).counted_by_spread):
            return UNLIMITED
        keys = frozenset(spread.topology_key for spread in hard) - {HOSTNAME}
        nodes = _nodes_with(keys, pod.node_selection, pod.tolerations, self._cluster)
        return (workload.floor + (nodes - 1) * min(skews)) // nodes

    def max_in_zones(self, workload: Workload, within: int = 1, lost_zones: int = 0) -> int:
        """Return the most pods in that many zones together.

        Only a lone zone spread that counts no other workload is relied on to divide the pods.
        """
        pod, pods = workload.pod, workload.floor
        spreads = [s for s in pod.spreads if s.hard and s.topology_key != HOSTNAME]
        if len(spreads) != 1 or spreads[0].topology_key != ZONE or not spreads[0].counts_self:
            return pods
        counted = self._matcher.related(workload).counted_by_spread
        if pod.scheduler or any(matched != NO_PODS for matched in counted):
            return pods
        zones, fewest_nodes = _zones_with_nodes(pod.node_selection, pod.tolerations, self._cluster)
        if spreads[0].honors_taints:
            # Dead nodes are no domain, and the loss of a node is that of a zone which has no other.
            zones = max(zones - (lost_zones or int(fewest_nodes == 1)), 1)
        max_skew = spreads[0].max_skew
        in_one = min(pods, (pods + (zones - 1) * max_skew) // zones)
        if within == 1 or lost_zones or within >= zones:
            return min(pods, within * in_one)
        # Each other zone is at most maxSkew behind the fullest.
        elsewhere = (zones - within) * max(in_one - max_skew, 0)
        return max(min(within * in_one, pods - elsewhere), min(within * (in_one - 1), pods))

    def _sum(self, terms: Iterable[Requested]) -> Requested:
        parts = zip(self._requested_by(self._no_pods), *terms, strict=True)
        return Requested(*(tuple(map(sum, zip(*part, strict=True))) for part in parts))


@lru_cache(maxsize=256)
def _zones_with_nodes(
    selection: NodeSelection, tolerations: tuple[Toleration, ...], cluster: Cluster
) -> tuple[int, int]:
    """Count the zones that are sure to be domains of a zone spread, and the nodes of the least."""
    eligible = nodes_matching(selection, tolerations, cluster)
    if eligible.unknown_zone or eligible.named_nodes:
        return 1, 0
    nodes: Counter[str] = Counter()
    for group in eligible.allowed:
        if group.zone and group.size != 0:
            nodes[group.zone] += group.size_or_unlimited
    return len(nodes) or 1, min(nodes.values(), default=0)


@lru_cache(maxsize=256)
def _nodes_with(
    keys: frozenset[str],
    selection: NodeSelection,
    tolerations: tuple[Toleration, ...],
    cluster: Cluster,
) -> int:
    """Count the nodes that are sure to be domains of a spread which needs these labels too."""
    eligible = nodes_matching(selection, tolerations, cluster)
    if eligible.assumed or eligible.unknown_zone or eligible.named_nodes:
        return 1
    groups = (g for g in eligible.allowed if all(domain_of(g, key, cluster) for key in keys))
    return sum(group.size or 0 for group in groups) or 1


def competitors_on(nodes: Iterable[FreeResources]) -> Competitors:
    return tuple(sorted({index for node in nodes for index in node.competitors}))


def minus(free: ResourceVector, requested: ResourceVector) -> ResourceVector:
    return tuple([max(left - amount, 0) for left, amount in zip(free, requested, strict=True)])
