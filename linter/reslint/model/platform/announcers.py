"""Which nodes may answer for a load-balancer address on the local network."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from reslint.model.inventory import Inventory
from reslint.model.selector import Labels, Selector, read_selector
from reslint.read.document import Document, Field

_EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers"


class Announcement(NamedTuple):
    #: Its node selection, present or not.
    at: Field
    #: A node must match one of them.
    selectors: tuple[Selector, ...]
    #: The Services or pools that it is for; None for all of them.
    scope: object
    #: A node with this label stays silent, whatever selects it.
    silencing_label: str | None = None

    def selects(self, labels: Labels) -> bool:
        is_silenced = self.silencing_label in labels
        return not is_silenced and any(selector.matches(labels) for selector in self.selectors)

    def backs_up(self, other: Announcement) -> bool:
        """Whether its nodes announce all of the other's addresses too."""
        same_kind = self.at.document.kind == other.at.document.kind
        return same_kind and self.scope in (None, other.scope)


def read_announcements(inventory: Inventory) -> Iterator[Announcement]:
    for policy in inventory.of_kind("CiliumL2AnnouncementPolicy", "cilium.io"):
        at = policy["spec"]["nodeSelector"]
        yield Announcement(at, (read_selector(at) or Selector(),), _cilium_scope(policy))
    for advertisement in inventory.of_kind("L2Advertisement", "metallb.io"):
        spec = advertisement["spec"]
        selectors = tuple(read_selector(one) or Selector() for one in spec["nodeSelectors"])
        pools = (sorted(spec["ipAddressPools"].texts), spec["ipAddressPoolSelectors"].value or None)
        yield Announcement(
            spec["nodeSelectors"],
            selectors or (Selector(),),
            pools if any(pools) else None,
            _EXCLUDED if _honours_exclusion(inventory) else None,
        )


def _cilium_scope(policy: Document) -> object:
    spec = policy["spec"]
    services = spec["serviceSelector"].value or None
    kinds = (spec["loadBalancerIPs"].value is True, spec["externalIPs"].value is True)
    return None if services is None and all(kinds) else (services, kinds)


def _honours_exclusion(inventory: Inventory) -> bool:
    """MetalLB's speaker can be told to ignore the label, which kubeadm puts on control planes."""
    return not any(
        word in ("--ignore-exclude-lb", "--ignore-exclude-lb=true")
        for daemons in inventory.of_kind("DaemonSet", "apps")
        for container in daemons["spec"]["template"]["spec"]["containers"]
        for word in container["args"].texts
    )
