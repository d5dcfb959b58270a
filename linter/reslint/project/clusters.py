"""A cluster as the simulation shows it: its nodes, and the quorums that stand on them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

from reslint.engine.releases import Assembly
from reslint.errors import InputError
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.project.failure import Failure
from reslint.simulate.quorum import (
    ControlPlaneQuorum,
    SharedNode,
    control_plane_quorum,
    shared_voter_nodes,
)
from reslint.wording import listed, suggestion

_MOST_NAMES_LISTED = 30


class ClusterView(NamedTuple):
    """A cluster with what `simulate` tells of it as a whole."""

    cluster: Cluster
    #: Those that are deployed on it.
    targets: list[str]
    #: By name. Empty under a profile, whose nodes are not known.
    nodes: dict[str, NodeGroup]
    control_plane: ControlPlaneQuorum | None
    shared_nodes: list[SharedNode]

    def control_plane_votes(self, failure: Failure) -> int:
        """The fewest members of the control plane's etcd that this failure leaves."""
        voting = self.control_plane.groups if self.control_plane else ()
        voters = sum(group.size or 0 for group in voting)
        if failure.kind == "share":
            return max(voters - failure.share_of(len(self.nodes)), 0)
        if failure.kind == "node":
            return voters - (failure.name is None or self.nodes.get(failure.name) in voting)
        if failure.name not in self.cluster.zones:
            return voters
        # A member whose zone is not known may be in this one.
        return sum(group.size or 0 for group in voting if group.zone not in (None, failure.name))


def cluster_views(assembly: Assembly) -> list[ClusterView]:
    return [
        ClusterView(
            cluster,
            list(dict.fromkeys(filter(None, (loaded.release.target for loaded in releases)))),
            {name: group for group in cluster.groups for name in group.node_names},
            control_plane_quorum(cluster),
            shared_voter_nodes(
                (
                    w
                    for loaded in releases
                    for w in loaded.release.scalable
                    if w in assembly.workloads
                ),
                cluster,
            ),
        )
        for shared in assembly.clusters
        for cluster, releases in shared.by_zones().items()
    ]


def require_known(failure: Failure, views: Sequence[ClusterView]) -> None:
    """A misspelt name would take no pod, and everything would seem to survive."""
    kind, name, _ = failure
    names = (view.cluster.zones if kind == "zone" else view.nodes for view in views)
    known = list(dict.fromkeys(chain.from_iterable(names)))
    if name is None or name in known or not views:
        return
    if known:
        cause = f"the known {kind}s are {listed(known, most=_MOST_NAMES_LISTED)}"
        cause += suggestion(name, known)
    elif kind == "zone":
        cause = "the cluster has no zones; try --lose node"
    else:
        cause = "no node is known; give --nodes or cluster.pools, or --lose node for the worst one"
    raise InputError(f"no {kind} is called {name}: {cause}")
