"""The known nodes that run the control plane, and the failures that stop it."""

from collections.abc import Callable, Collection

from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.majority import majority_of
from reslint.record import Record

#: RKE and k3s mark their members, which need not be the control-plane nodes.
_ETCD_ROLE = "node-role.kubernetes.io/etcd"
#: Counts the most nodes that a failure can take of some groups.
MostLost = Callable[[Collection[NodeGroup]], int]


class ControlPlane(Record):
    """Both are empty where no such node is known, as on a managed cluster."""

    #: Each node of these holds one vote. One that is not Ready is down, but still a member.
    etcd: tuple[NodeGroup, ...]
    api_servers: tuple[NodeGroup, ...]
    #: False where we take every control-plane node for a member, though etcd may be external.
    is_labelled: bool

    @classmethod
    def of(cls, cluster: Cluster) -> "ControlPlane":
        known = [group for group in cluster.groups if group.size]
        labelled = tuple(g for g in known if g.labels.get(_ETCD_ROLE, "false") != "false")
        api_servers = tuple(group for group in known if group.is_control_plane)
        return cls(labelled or api_servers, api_servers, bool(labelled))

    def outage(self, most_lost: MostLost) -> str:
        """Say why a failure may stop it; empty if it goes on."""
        voters = nodes_in(self.etcd)
        if voters and ready_after(self.etcd, most_lost) < majority_of(voters):
            return "the control plane may have no majority"
        if self.api_servers and not ready_after(self.api_servers, most_lost):
            return "no API server may be left"
        return ""


def ready_after(groups: Collection[NodeGroup], most_lost: MostLost) -> int:
    """Return the fewest Ready nodes of these groups that a failure leaves."""
    ready = [group for group in groups if group.is_ready]
    return nodes_in(ready) - most_lost(ready)


def in_zone(zone: str) -> MostLost:
    """The loss of a zone. A node whose zone is not known may be in this one."""
    return lambda groups: nodes_in([group for group in groups if group.zone in (None, zone)])


def one_node_of(candidates: Collection[NodeGroup]) -> MostLost:
    return lambda groups: int(not set(groups).isdisjoint(candidates))


def nodes_in(groups: Collection[NodeGroup]) -> int:
    """A pool of unknown size has more than any failure of single nodes can take."""
    return sum(group.size_or_unlimited for group in groups)
