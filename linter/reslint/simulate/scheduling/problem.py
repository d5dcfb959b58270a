"""A scheduling problem without names: kinds of pods, and sites of identical nodes.

Scenes are hashable, so that each is solved once. Kind 0 is the workload in question.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.inputs.constraints import PodAffinityTerm, TopologySpread
from reslint.simulate.inputs.node_classes import NodeClass

#: More pods, nodes or room than any input can ask for.
UNLIMITED = 10**30


class PodGroup(NamedTuple):
    pods: int
    #: A shared quota, or something not modelled, may stop it at this many.
    min_pods: int
    #: What one pod takes of a site's `room`.
    requests: tuple[int, ...]
    spreads: tuple[TopologySpread, ...]
    anti_affinity: tuple[PodAffinityTerm, ...]
    affinity: tuple[PodAffinityTerm, ...]
    #: A volume brings a pod's replacement back to the same domain of this key.
    volume_topology_key: str | None
    #: The pods that mount one block volume with it, and the key that the volume is bound to.
    shared_volume: PodAffinityTerm | None
    tolerates_cordon: bool

    @property
    def spreads_and_anti_affinity(self) -> tuple[TopologySpread | PodAffinityTerm, ...]:
        """The constraints that keep its pods from gathering."""
        return (*self.spreads, *self.anti_affinity)


class NodeSet(NamedTuple):
    zone: str | None
    #: PLENTY for "as many as it takes".
    nodes: int
    #: Its value of each of the scene's keys.
    domains: tuple[str | None, ...]
    free: tuple[int, ...]
    #: For each kind, whether its pods may run here.
    allows: tuple[bool, ...]
    #: For each kind and each of its skews, whether these nodes are among the domains.
    eligible: tuple[tuple[bool, ...], ...]
    classes: tuple[NodeClass, ...]

    def unschedulable(self, kinds: tuple[PodGroup, ...], *, is_cordon: bool) -> NodeSet:
        """The same nodes, cordoned or dead."""
        stays = [is_cordon and kind.tolerates_cordon for kind in kinds]
        return self._replace(
            allows=tuple(was and stay for was, stay in zip(self.allows, stays, strict=True)),
            eligible=tuple(
                tuple(
                    was and (stay or not skew.honors_taints)
                    for was, skew in zip(flags, kind.spreads, strict=True)
                )
                for flags, kind, stay in zip(self.eligible, kinds, stays, strict=True)
            ),
        )


class SchedulingProblem(NamedTuple):
    #: The topology keys in use, other than the hostname.
    topology_keys: tuple[str, ...]
    node_sets: tuple[NodeSet, ...]
    groups: tuple[PodGroup, ...]
    #: The one of `keys` that holds the zone.
    zone_key: str

    def domain(self, site: NodeSet, key: str) -> str | None:
        return site.domains[self.topology_keys.index(key)]

    def can_reach_volume(self, kind: int, site: int, origin: int) -> bool:
        """Whether the volume that a pod had at one site lets its replacement run at another."""
        key = self.groups[kind].volume_topology_key
        if key is None or key == HOSTNAME:
            return key is None or site == origin
        return self.domain(self.node_sets[site], key) == self.domain(self.node_sets[origin], key)

    @property
    def subject(self) -> PodGroup:
        return self.groups[0]

    @property
    def is_volume_contested(self) -> bool:
        """Whether several pods want the workload's block volume, which serves one node."""
        volume = self.groups[0].shared_volume
        return volume is not None and sum(self.groups[kind].pods for kind in volume.groups) > 1

    def without_zone(self, zone: str) -> SchedulingProblem:
        sites = (
            s.unschedulable(self.groups, is_cordon=False) if s.zone == zone else s
            for s in self.node_sets
        )
        return self._replace(node_sets=tuple(sites))

    def without_node(self, index: int, *, is_cordon: bool) -> SchedulingProblem:
        """One node of this site is closed, and becomes the last site."""
        sites, site = list(self.node_sets), self.node_sets[index]
        sites[index] = site._replace(nodes=site.nodes - (site.nodes < UNLIMITED))
        sites.append(site._replace(nodes=1).unschedulable(self.groups, is_cordon=is_cordon))
        return self._replace(node_sets=tuple(sites))

    def with_anti_affinity_per_revision(self) -> SchedulingProblem:
        """As if the anti-affinity terms of kind 0 matched its own revision only."""
        repels = tuple(term._replace(other_revision=False) for term in self.groups[0].anti_affinity)
        return self._replace(
            groups=(self.groups[0]._replace(anti_affinity=repels), *self.groups[1:])
        )

    def with_old_revision(self) -> SchedulingProblem:
        """Kind 0 becomes the new revision, and a last kind stands for the old."""
        old = len(self.groups)

        def own(kinds: tuple[int, ...], other_revision: bool) -> tuple[int, ...]:
            return (*kinds, old) if other_revision else kinds

        def revised(kind: PodGroup, is_subject: bool) -> PodGroup:
            def seen(one: TopologySpread | PodAffinityTerm) -> tuple[int, ...]:
                return own(one.groups, one.other_revision if is_subject else 0 in one.groups)

            return kind._replace(
                spreads=tuple(skew._replace(groups=seen(skew)) for skew in kind.spreads),
                anti_affinity=tuple(
                    term._replace(groups=seen(term)) for term in kind.anti_affinity
                ),
                affinity=tuple(term._replace(groups=seen(term)) for term in kind.affinity),
                shared_volume=kind.shared_volume
                and kind.shared_volume._replace(groups=seen(kind.shared_volume)),
            )

        kinds = [revised(kind, index == 0) for index, kind in enumerate(self.groups)]
        # Old pods are never placed again, so all that matters is whom they keep away.
        shunned = (
            t._replace(groups=tuple(filter(None, t.groups))) for t in self.groups[0].anti_affinity
        )
        kinds.append(self.groups[0]._replace(pods=0, min_pods=0, anti_affinity=tuple(shunned)))
        sites = (
            s._replace(allows=(*s.allows, False), eligible=(*s.eligible, s.eligible[0]))
            for s in self.node_sets
        )
        return self._replace(node_sets=tuple(sites), groups=tuple(kinds))


class ZoneSlots(NamedTuple):
    """The pods that a zone's nodes have room for together, whatever else lands on them."""

    #: CLUSTER_WIDE for all the zones together.
    zone: str | None
    pods: int
    #: The most of them that stand on one node.
    per_node: int


class Contention(NamedTuple):
    """The most that other workloads can do to a scene that holds kind 0 alone."""

    #: For each skew, the other pods that it counts.
    counted_by_spread: tuple[int, ...]
    #: For each site, the pods that a node has room for whatever else lands on it.
    node_slots: tuple[int, ...]
    #: Often more than the sum of the above. A zone may have several, each of which holds.
    zone_slots: tuple[ZoneSlots, ...] = ()
    #: Other pods that each keep ours off one node.
    conflicts: int = 0
    #: The most of those that stand in one zone.
    conflicts_per_zone: int = UNLIMITED
    #: Other pods may keep ours out of whole domains.
    may_block_domains: bool = False
    #: Our pods follow other pods, by affinity or to a volume.
    follows_other_pods: bool = False
    #: As `zone_slots`, while our old pods stand there too. Only where they do no more than that.
    zone_slots_in_rollout: tuple[ZoneSlots, ...] = ()
    #: Other pods may evict ours, which upsets a spread.
    may_preempt: bool = False

    @classmethod
    def none(cls, scene: SchedulingProblem) -> Contention:
        return cls(
            (0,) * len(scene.groups[0].spreads), tuple(site.free[0] for site in scene.node_sets)
        )

    def without_zone_limits(self) -> Contention:
        """For when the other pods may no longer be spread over the zones."""
        return self._replace(zone_slots=(), zone_slots_in_rollout=(), conflicts_per_zone=UNLIMITED)

    @property
    def only_restricts(self) -> bool:
        """Whether the others allow no placement that the workload could not reach alone."""
        return not (self.follows_other_pods or self.may_preempt or any(self.counted_by_spread))


def keeps_apart(kind: PodGroup, keys: Collection[str | None] = (HOSTNAME,)) -> bool:
    """Whether no two pods of kind 0 share a domain of one of these keys."""
    return any(term.topology_key in keys and 0 in term.groups for term in kind.anti_affinity)
