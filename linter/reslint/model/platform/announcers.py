"""Which nodes may answer for a load-balancer address on the local network."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from reslint.model.cluster.eligible import nodes_matching
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import NodeSelection
from reslint.model.kube.inventory import Inventory
from reslint.read.document import Field
from reslint.selector import Selector, read_selector


class Announcement(NamedTuple):
    """A CiliumL2AnnouncementPolicy, or MetalLB's L2Advertisement."""

    #: Its node selection, present or not.
    at: Field
    selection: NodeSelection
    #: The Services or pools that it is for, as written; None for all of them.
    scope: object
    #: Cilium's `loadBalancerIPs` and `externalIPs`, where they are on.
    address_kinds: frozenset[str] = frozenset()

    @property
    def is_metallb(self) -> bool:
        return self.at.document.kind == "L2Advertisement"

    def selected(self, cluster: Cluster) -> tuple[NodeGroup, ...]:
        """Taints do not count: the announcing agents are DaemonSets, made to run everywhere."""
        return nodes_matching(self.selection, (), cluster).selected

    def covers(self, other: Announcement) -> bool:
        """Whether its nodes announce all of the other's addresses too."""
        is_as_wide = self.scope in (None, other.scope) and self.address_kinds >= other.address_kinds
        return self.is_metallb == other.is_metallb and is_as_wide


def l2_announcements(inventory: Inventory) -> Iterator[Announcement]:
    """Return Cilium's L2 announcement policies and MetalLB's L2 advertisements."""
    for policy in inventory.of_kind("CiliumL2AnnouncementPolicy", "cilium.io"):
        spec = policy["spec"]
        at = spec["nodeSelector"]
        kinds = frozenset(k for k in ("loadBalancerIPs", "externalIPs") if spec[k].value is True)
        yield Announcement(at, _any_of(at), spec["serviceSelector"].value or None, kinds)
    for advertisement in inventory.of_kind("L2Advertisement", "metallb.io"):
        spec = advertisement["spec"]
        at = spec["nodeSelectors"]
        pools = (sorted(spec["ipAddressPools"].texts), spec["ipAddressPoolSelectors"].value or None)
        yield Announcement(at, _any_of(*at), pools if any(pools) else None)


def ignores_exclusion_label(inventory: Inventory) -> bool:
    """Whether MetalLB's speakers are here, and are told to announce from excluded nodes too."""
    return any(
        word in ("--ignore-exclude-lb", "--ignore-exclude-lb=true")
        for daemons in inventory.of_kind("DaemonSet", "apps")
        for container in daemons["spec"]["template"]["spec"]["containers"]
        for word in container["args"].texts
    )


def _any_of(*selectors: Field) -> NodeSelection:
    return NodeSelection(tuple(read_selector(s) or Selector() for s in selectors) or (Selector(),))
