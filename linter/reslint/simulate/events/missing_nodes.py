"""The nodes that a cluster lacks to run every pod: as it stands, without a node, without a zone.

Each figure is a count, so fewer nodes cannot do, whatever the placement. A resource is counted in
units of the commonest requests too: a node with 4 cores holds two pods of 1.5, not 2.67.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from typing import Literal, NamedTuple

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import UNLIMITED, Cluster, NodeGroup
from reslint.model.kube.constraints import ANY_NODE, HOSTNAME
from reslint.model.kube.quantity import UNIT
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.simulate.cluster.resources import NodeResources
from reslint.simulate.inputs.constraints import one_pod_per
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.problem import ResourceVector, ceil_div
from reslint.wording import count, listed

LossKind = Literal["none", "node", "zone"]
_Groups = frozenset[NodeGroup]
_MAX_UNIT_SIZES = 8


class MissingNodes(NamedTuple):
    """The fewest nodes to add, so that there is room for every pod after a loss."""

    loss: LossKind
    lost_zone: str | None
    #: Where they may be added. Empty where the cluster has no zones.
    zones: tuple[str, ...]
    nodes: int
    #: The pool or the node that they are like.
    like: NodeGroup
    #: The pools' `max_size` allows that many more.
    can_grow: bool

    def __str__(self) -> str:
        """`to lose fr-par-1, fr-par-2 needs 2 more nodes of this size (par2: 4 cpu, 16Gi)`"""
        purpose = f"lose {self.lost_zone or 'a node'}" if self.loss != "none" else "start every pod"
        verb = "together need" if len(self.zones) > 1 else "needs"
        amounts = self.like.allocatable or {}
        units = (("cpu", UNIT, " cpu"), ("memory", UNIT * 2**30, "Gi"))
        size = [f"{round(amounts[r] / unit, 1):g}{name}" for r, unit, name in units if r in amounts]
        like = ": ".join(filter(None, [self.like.name, ", ".join(size)]))
        return (
            f"to {purpose}, {listed(self.zones) if self.zones else 'the cluster'} {verb}"
            f" {count(self.nodes, 'more node')} of this size ({like})"
            + (", which the autoscaler may add" if self.can_grow else "")
        )


class NodeShortage:
    """Counts the pods of a cluster's workloads against the nodes that each may use."""

    def __init__(
        self,
        cluster: Cluster,
        resources: NodeResources,
        least_in_zone: Callable[[Workload, str], int],
    ) -> None:
        self._cluster, self._resources, self._least_in_zone = cluster, resources, least_in_zone
        self.missing = cache(self._missing)
        self._workloads: dict[_Groups, list[Workload]] = defaultdict(list)
        for peers in resources.peers:
            if peers[0].type is WorkloadType.SCALABLE:
                allowed = frozenset(eligible_nodes(peers[0].pod, cluster).allowed)
                frees = {resources.on(group).free for group in allowed}
                # More nodes do nothing for a pod that is too large for any.
                self._workloads[allowed] += (
                    workload
                    for workload in peers
                    if any(pods_that_fit(free, resources.requests(workload)) for free in frees)
                )

    def _missing(self, loss: LossKind) -> tuple[MissingNodes, ...]:
        if loss != "zone":
            return tuple(self._after(loss))
        zones = self._cluster.zones if self._cluster.has_zones else ()
        return tuple(missing for zone in zones for missing in self._after(loss, zone))

    def _after(self, loss: LossKind, lost_zone: str | None = None) -> Iterator[MissingNodes]:
        """The nodes that are added for a few groups count for the sets that contain them."""
        added: Counter[NodeGroup] = Counter()
        for groups, pods in sorted(self._demands(lost_zone), key=lambda demand: len(demand[0])):
            ordered = [group for group in self._cluster.groups if group in groups]
            if any(group.size is None for group in ordered) or not any(pods.values()):
                continue
            nodes = {group: (group.size or 0) + added[group] for group in ordered}
            like = self._commonest(ordered)
            if loss == "node":
                largest = max(nodes, key=lambda g: (nodes[g] > 0, self._size(g)))
                nodes[largest] = max(nodes[largest] - 1, 0)
            if lacking := self._lacking(nodes, pods, like, loss):
                added[like] += lacking
                zones = sorted({g.zone for g in ordered if g.zone in self._cluster.zones if g.zone})
                same = (g for g in ordered if g.allocatable == like.allocatable)
                growth = sum((g.max_size or g.size or 0) - (g.size or 0) - added[g] for g in same)
                where = tuple(zones) if self._cluster.has_zones else ()
                yield MissingNodes(loss, lost_zone, where, lacking, like, growth >= 0)

    def _demands(self, lost_zone: str | None) -> Iterator[tuple[_Groups, dict[Workload, int]]]:
        """Yield sets of nodes, each with the pods that can run nowhere else."""
        usable: dict[_Groups, list[Workload]] = defaultdict(list)
        for allowed, workloads in self._workloads.items():
            left = frozenset(g for g in allowed if lost_zone is None or g.zone != lost_zone)
            usable[left] += workloads
        for groups, own in usable.items():
            if not groups or all(_is_pinned(workload, groups) for workload in own):
                continue
            within = (found for inner, found in usable.items() if inner and inner <= groups)
            confined = [workload for found in within for workload in found]
            yield groups, {workload: workload.floor for workload in confined}
            zones = [z for z in self._cluster.zones if any(group.zone == z for group in groups)]
            for zone in zones if lost_zone is None and len(zones) > 1 else ():
                inside = frozenset(group for group in groups if group.zone == zone)
                yield inside, {workload: self._least_in(zone, workload) for workload in confined}

    def _least_in(self, zone: str, workload: Workload) -> int:
        """Return the pods that a spread holds to a zone even on nodes to spare."""
        spreads = (s for s in workload.pod.spreads if s.hard and not s.honors_taints)
        if not any(self._cluster.is_zone_key(spread.topology_key) for spread in spreads):
            return 0
        return self._least_in_zone(workload, zone)

    def _commonest(self, groups: list[NodeGroup]) -> NodeGroup:
        nodes: Counter[object] = Counter()
        for group in groups:
            nodes[self._size(group)] += group.size or 0
        return max(groups, key=lambda g: (nodes[free := self._size(g)], free))

    def _size(self, group: NodeGroup) -> ResourceVector:
        """What a further node like this brings, which is none of its local volumes."""
        return self._resources.without_volumes(self._resources.on(group).free)

    def _lacking(
        self,
        nodes: Mapping[NodeGroup, int],
        pods: Mapping[Workload, int],
        like: NodeGroup,
        loss: LossKind,
    ) -> int:
        resources, lacking = self._resources, [0]
        for index, each in enumerate(self._size(like)):
            by_request: Counter[int] = Counter()
            for workload, number in pods.items():
                by_request[resources.requests(workload)[index]] += number
            sizes = sorted(filter(None, by_request), key=lambda r: -r * by_request[r])
            units = (1, *sizes[:_MAX_UNIT_SIZES]) if each < UNLIMITED // 2 else ()
            for size in (size for size in units if size <= each):
                offered = sum(n * (resources.on(g).free[index] // size) for g, n in nodes.items())
                requested = sum(n * (request // size) for request, n in by_request.items())
                lacking.append(ceil_div(requested - offered, each // size))
        # A spread seldom lets the pods of a lost zone move, so they are given no node each.
        apart = (
            number
            for workload, number in pods.items()
            if HOSTNAME in one_pod_per(workload.pod)
            if loss != "zone" or not any(spread.hard for spread in workload.pod.spreads)
        )
        return max(*lacking, max(apart, default=0) - sum(nodes.values()))


def _is_pinned(workload: Workload, groups: _Groups) -> bool:
    """Whether it selects one real node, so that a further node may be of no use to it."""
    is_one_node = len(groups) == 1 and all(HOSTNAME in group.labels for group in groups)
    return is_one_node and workload.pod.node_selection != ANY_NODE
