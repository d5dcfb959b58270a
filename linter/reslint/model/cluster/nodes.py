"""The nodes that a release runs on, as groups of identical ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

import reslint_schemas
from reslint.config.settings import Profile
from reslint.model.kube.constraints import HOSTNAME, NODE_NAME, REGION, ZONE
from reslint.model.kube.taints import (
    CONTROL_PLANE_LABELS,
    NOT_READY,
    UNREACHABLE,
    Taint,
    Toleration,
    untolerated,
)
from reslint.read.document import Field
from reslint.record import replace
from reslint.selector import Labels

if TYPE_CHECKING:
    from reslint.model.cluster.declared_pool import DeclaredPool

#: More pods, nodes or resources than any input can ask for.
UNLIMITED = 10**30

_ZONES = reslint_schemas.load("zones")
#: Beside the standard one, the labels that hold a zone's name, and those that hold its id.
ZONE_NAME_LABELS = frozenset(_ZONES["name_labels"])
ZONE_ID_LABELS = frozenset(_ZONES["id_labels"])
#: The standard one first.
_ZONE_KEYS = (ZONE, *_ZONES["name_labels"])

#: Every node has these, so a pool that leaves them out still does.
_AUTOMATIC_KEYS = frozenset(
    {
        *(HOSTNAME, NODE_NAME, REGION),
        *("kubernetes.io/arch", "beta.kubernetes.io/arch", "beta.kubernetes.io/os"),
        "node.kubernetes.io/instance-type",
    }
)
#: Every real node has these, so a description that leaves one out sets no limit on it.
_UNIVERSAL = ("pods", "cpu", "memory", "ephemeral-storage")


class NodeGroup(Struct, frozen=True, eq=False, dict=True):
    """A profile's zone, a pool, or one node of a nodes file."""

    name: str
    #: A real node has its hostname here, and its name under `NODE_NAME`; other groups have neither.
    labels: Labels
    #: A cordoned or unready node has the taint that Kubernetes gives it.
    taints: tuple[Taint, ...] = ()
    #: The nodes that are guaranteed; None for "as many as it takes".
    size: int | None = None
    #: What the autoscaler may grow it to; None if unknown.
    max_size: int | None = None
    #: On each node, in thousandths. In a pool or a profile, a resource left out has no limit.
    allocatable: Mapping[str, int] | None = None
    #: The pool's entry in the config, the object that declares it, or the Node.
    at: Field | None = None
    #: Its zone label holds an Azure fault domain: the scheduler spreads over it, within one site.
    is_in_fault_domain: bool = False
    #: The NodePool or MachineSet that makes these nodes.
    pool: DeclaredPool | None = None

    @property
    def size_or_unlimited(self) -> int:
        return UNLIMITED if self.size is None else self.size

    @property
    def size_at(self) -> Field | None:
        """Where the number of its nodes is set; for a Node, the Node."""
        if self.pool:
            return self.pool.size_at if self.pool.size is not None else self.at
        return self.at["min_size"] if self.at and NODE_NAME not in self.labels else self.at

    @cached_property
    def zone(self) -> str | None:
        """By the standard label; failing that, by the beta one or a cloud's own."""
        return next(filter(None, map(self.labels.get, _ZONE_KEYS)), None)

    @property
    def is_control_plane(self) -> bool:
        return any(label in self.labels for label in CONTROL_PLANE_LABELS)

    @property
    def is_ready(self) -> bool:
        """A cordoned node is Ready, and keeps its static pods."""
        return not any(taint.key in (NOT_READY.key, UNREACHABLE.key) for taint in self.taints)

    @property
    def node_names(self) -> list[str]:
        """A pool's nodes get made-up names; those of a profile's zone are not known."""
        if HOSTNAME in self.labels:
            return [self.name]
        return [f"{self.name}-{number + 1}" for number in range(self.size or 0)]

    def lasting_taints(self, tolerations: tuple[Toleration, ...] = ()) -> list[Taint]:
        """The taints that keep a pod off these nodes even once they are Ready and uncordoned."""
        return [taint for taint in untolerated(self.taints, tolerations) if not taint.is_transient]


class Cluster:
    """The nodes that releases run on, from a profile, from pools or from a nodes file."""

    def __init__(
        self,
        profile: Profile,
        source: Literal["profile", "pools", "nodes"],
        groups: Sequence[NodeGroup],
        assumed: Cluster | None = None,
        revealed: str = "",
    ) -> None:
        """`assumed` is the profile's cluster, where the manifests name other zones."""
        self.assumed = assumed
        #: The platform that the nodes or the manifests show, where the user named no profile.
        self.revealed = revealed
        self.profile = profile
        self.source = source
        self.groups = tuple(groups)
        #: Those that objects declare. The groups that have none then stand for all other nodes.
        self.pools = tuple(dict.fromkeys(group.pool for group in groups if group.pool))
        #: Empty where nodes have no zone, and the node is what fails.
        zoned = (group for group in groups if not group.is_in_fault_domain)
        self.zones = tuple(sorted({group.zone for group in zoned if group.zone}))
        self._zone_keys: dict[str, bool] = {ZONE: True}

    @property
    def name(self) -> str:
        """Baselines store it, so it stays the same where a platform is revealed."""
        return self.profile.name

    @property
    def platform(self) -> str:
        """The name of the profile whose storage and upgrades it has."""
        return self.revealed or self.profile.name

    @property
    def platform_facts(self) -> Mapping[str, Any]:
        """Its entry in platforms.json; empty if it has none."""
        from reslint.model.cluster.platforms import platforms

        return platforms().get(self.platform, {})

    @property
    def has_placeholder_zones(self) -> bool:
        """Whether its zones stand for whatever the manifests call theirs."""
        return self.source == "profile" and self.profile.placeholder_zones

    @property
    def has_zones(self) -> bool:
        """Whether there is another zone to survive in."""
        return len(self.zones) > 1

    @cached_property
    def nodes(self) -> int | None:
        """How many are guaranteed; None where the size of some pool is not known."""
        sizes = [group.size for group in self.groups]
        return None if None in sizes else sum(filter(None, sizes))

    @cached_property
    def label_keys(self) -> frozenset[str]:
        return frozenset(key for group in self.groups for key in group.labels)

    @cached_property
    def zone_bound_labels(self) -> frozenset[str]:
        """Beside the zone label, those of which each value is found in one zone only."""
        return ZONE_NAME_LABELS | ZONE_ID_LABELS | set(self.profile.zone_bound_labels)

    @cached_property
    def automatic_keys(self) -> frozenset[str]:
        """The labels that a pool's nodes have, whether it lists them or not."""
        return _AUTOMATIC_KEYS | self.zone_bound_labels

    @property
    def zone_name_labels(self) -> set[str]:
        """The labels by which a manifest may name the zones of this cluster."""
        return {ZONE, *(ZONE_NAME_LABELS if self.has_placeholder_zones else ())}

    @cached_property
    def groups_in_no_zone(self) -> list[NodeGroup]:
        return [group for group in self.groups if group.zone not in self.zones and group.size != 0]

    @cached_property
    def zone_key(self) -> str:
        """The label to spread over: the standard one, unless only another tells every zone."""
        zoned = [group for group in self.groups if group.zone]
        keys = (k for k in _ZONE_KEYS if all(g.labels.get(k) == g.zone for g in zoned))
        return next(keys, ZONE)

    def is_zone_key(self, key: str) -> bool:
        """Whether this label parts the nodes exactly as the zone label does."""
        if key not in self._zone_keys:
            zoned = (group for group in self.groups if group.zone in self.zones)
            pairs = {(group.zone, group.labels.get(key)) for group in zoned}
            values = {value for _, value in pairs}
            is_equal = None not in values and len(pairs) == len(values) == len(self.zones)
            # One node a zone is an accident of today's size, not a zone label.
            self._zone_keys[key] = is_equal and self.source != "profile" and key != HOSTNAME
        return self._zone_keys[key]

    def describes(self, key: str) -> bool:
        """Whether we know how this topology key parts the nodes."""
        return key in (HOSTNAME, ZONE, REGION) or self.source == "nodes" or key in self.label_keys

    def label_of(self, group: NodeGroup, key: str) -> str | None:
        """A well-known label that the description leaves out has one value on every node."""
        is_implied = self.source == "profile" or (self.source == "pools" and key == REGION)
        return group.labels.get(key, "the site" if is_implied else None)

    def allocatable_on(self, group: NodeGroup, resource: str) -> int | None:
        """What one node has of a resource, in thousandths; None where that sets no limit."""
        stated = group.allocatable or {}
        is_complete = bool(stated) and self.source == "nodes"
        return stated.get(resource, 0 if is_complete and resource not in _UNIVERSAL else None)

    @cached_property
    def grown(self) -> Cluster:
        """With every pool at its `max_size`; itself if none can grow."""
        if all(group.size == group.max_size for group in self.groups):
            return self
        groups = [replace(group, size=group.max_size) for group in self.groups]
        return self.with_groups(groups)

    @cached_property
    def enlarged(self) -> Cluster:
        """With any number of healthy nodes of each sort."""
        groups = []
        for group in self.groups:
            lasting = tuple(taint for taint in group.taints if not taint.is_transient)
            groups.append(replace(group, taints=lasting, size=None, max_size=None))
        return self if self.source == "profile" else self.with_groups(groups)

    @cached_property
    def boundless(self) -> Cluster:
        """The same, and each node holds any number of pods."""
        groups = [replace(group, allocatable=None) for group in self.enlarged.groups]
        return self if self.source == "profile" else self.with_groups(groups)

    def with_groups(self, groups: Sequence[NodeGroup]) -> Cluster:
        return Cluster(self.profile, self.source, groups, revealed=self.revealed)
