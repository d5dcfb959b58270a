"""Sorts a cluster's nodes into classes that some given pods cannot tell apart."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count, islice
from typing import NamedTuple

from reslint.model.cluster.eligible import nodes_matching
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import ANY_NODE
from reslint.simulate.inputs.constraints import CLUSTER_WIDE, NodeConstraints


class Standing(NamedTuple):
    """How a node stands with one kind of pod."""

    is_selected: bool
    is_tolerated: bool
    #: Neither a volume's topology nor a DaemonSet rules it out.
    is_usable: bool


@dataclass(frozen=True, eq=False)
class NodeClass:
    groups: tuple[NodeGroup, ...]
    #: None for "as many as it takes".
    nodes: int | None
    domains: tuple[str | None, ...]
    standings: tuple[Standing, ...]

    @cached_property
    def members(self) -> frozenset[NodeGroup]:
        return frozenset(self.groups)

    @property
    def zone(self) -> str | None:
        return self.groups[0].zone


def classify(
    cluster: Cluster,
    accesses: tuple[NodeConstraints, ...],
    keys: tuple[str, ...],
    room_of: Callable[[NodeGroup], Hashable],
) -> tuple[NodeClass, ...]:
    judges = [_judge(access, cluster) for access in accesses]
    alike = defaultdict(list)
    for group in cluster.groups:
        if group.size != 0:
            domains = tuple([domain_of(group, key, cluster) for key in keys])
            standings = tuple([judge(group) for judge in judges])
            alike[domains, standings, group.zone, group.size is None, room_of(group)].append(group)
    return tuple(
        NodeClass(tuple(groups), sum(g.size or 0 for g in groups) or None, domains, standings)
        for (domains, standings, *_), groups in alike.items()
    )


def domain_of(group: NodeGroup, key: str, cluster: Cluster) -> str | None:
    return "the cluster" if key == CLUSTER_WIDE else cluster.label_of(group, key)


def names_in(classes: tuple[NodeClass, ...], cluster: Cluster) -> Iterator[str]:
    """Made up, where the cluster names no nodes."""
    for group in (group for one in classes for group in one.groups):
        if cluster.source == "nodes":
            yield group.name
        else:
            yield from (f"{group.name}-{number}" for number in islice(count(1), group.size))


def group_named(node_name: str, cluster: Cluster) -> NodeGroup | None:
    pool, _, number = node_name.rpartition("-")
    groups = _by_name(cluster)
    is_made_up = cluster.source != "nodes" and number.isdecimal()
    return groups.get(pool) if is_made_up and pool in groups else groups.get(node_name)


@lru_cache(maxsize=8)
def _by_name(cluster: Cluster) -> dict[str, NodeGroup]:
    return {group.name: group for group in cluster.groups}


def _judge(access: NodeConstraints, cluster: Cluster) -> Callable[[NodeGroup], Standing]:
    selected = set(nodes_matching(access.selection, access.tolerations, cluster).selected)
    tolerated = set(nodes_matching(ANY_NODE, access.tolerations, cluster).allowed)
    usable = set(cluster.groups) - access.excluded
    for volume in access.volumes:
        usable.intersection_update(nodes_matching(volume, (), cluster).selected)
    return lambda group: Standing(group in selected, group in tolerated, group in usable)
