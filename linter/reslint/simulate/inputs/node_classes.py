"""Sorts a cluster's nodes into classes that the scheduler cannot tell apart for some given pods."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property, partial
from itertools import count, islice
from typing import NamedTuple

from msgspec import Struct

from reslint.model.cluster.eligible import nodes_matching
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import ANY_NODE
from reslint.simulate.inputs.constraints import CLUSTER_WIDE, NodeConstraints


class NodeMatch(NamedTuple):
    """Whether a node passes NodeAffinity, TaintToleration and the rest of `NodeConstraints`."""

    is_selected: bool
    is_tolerated: bool
    #: Neither a volume's topology nor a DaemonSet rules it out.
    is_usable: bool


class EquivalenceClass(Struct, frozen=True, eq=False, dict=True):
    """Nodes with the same topology domains and free resources, which match the same pods."""

    node_groups: tuple[NodeGroup, ...]
    #: None for "as many as it takes".
    nodes: int | None
    domains: tuple[str | None, ...]
    #: One for each pod group.
    matches: tuple[NodeMatch, ...]

    @cached_property
    def members(self) -> frozenset[NodeGroup]:
        return frozenset(self.node_groups)

    @property
    def zone(self) -> str | None:
        return self.node_groups[0].zone


def equivalence_classes(
    cluster: Cluster,
    resources_of: Callable[[NodeGroup], Hashable],
    constraints: tuple[NodeConstraints, ...],
    topology_keys: tuple[str, ...],
) -> tuple[EquivalenceClass, ...]:
    matchers = [_matcher(own, cluster) for own in constraints]
    alike = defaultdict(list)
    for group in cluster.groups:
        if group.size != 0:
            domains = tuple([domain_of(group, key, cluster) for key in topology_keys])
            matches = tuple([match(group) for match in matchers])
            identity = domains, matches, group.zone, group.size is None, resources_of(group)
            alike[identity].append(group)
    return tuple(
        EquivalenceClass(tuple(groups), sum(g.size or 0 for g in groups) or None, domains, matches)
        for (domains, matches, *_), groups in alike.items()
    )


def domain_of(group: NodeGroup, topology_key: str, cluster: Cluster) -> str | None:
    return "the cluster" if topology_key == CLUSTER_WIDE else cluster.label_of(group, topology_key)


def names_in(classes: tuple[EquivalenceClass, ...], cluster: Cluster) -> Iterator[str]:
    """Yield the nodes' names. Where the cluster gives none, they are `pool-1`, `pool-2`..."""
    for group in (group for node_class in classes for group in node_class.node_groups):
        if cluster.source == "nodes":
            yield group.name
        else:
            yield from (f"{group.name}-{number}" for number in islice(count(1), group.size))


def _matcher(constraints: NodeConstraints, cluster: Cluster) -> Callable[[NodeGroup], NodeMatch]:
    selected = set(constraints.eligible(cluster).selected)
    matching = partial(nodes_matching, cluster=cluster, is_for_pod=False)
    tolerated = set(matching(ANY_NODE, constraints.tolerations).allowed)
    usable = set(cluster.groups) - constraints.excluded
    for volume in constraints.volumes:
        usable.intersection_update(matching(volume, ()).selected)
    return lambda group: NodeMatch(group in selected, group in tolerated, group in usable)
