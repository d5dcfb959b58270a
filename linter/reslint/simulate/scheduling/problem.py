"""A scheduling problem without names: kinds of pods, and sites of identical nodes.

Scenes are hashable, so that each is solved once. Kind 0 is the workload in question.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.inputs.node_classes import NodeClass

#: More pods, nodes or room than any input can ask for.
UNLIMITED = 10**30


class TopologySpread(NamedTuple):
    """A hard spread constraint."""

    key: str
    max_skew: int
    min_domains: int
    #: The kinds whose pods it counts.
    kinds: tuple[int, ...]
    #: Whether it counts its owner's pods of another revision.
    other_revision: bool
    honors_taints: bool


class PodAffinityTerm(NamedTuple):
    """The pods that a pod must stand with, or apart from."""

    key: str
    kinds: tuple[int, ...]
    other_revision: bool


class PodGroup(NamedTuple):
    pods: int
    #: A shared quota, or something not modelled, may stop it at this many.
    fewest: int
    #: What one pod takes of a site's `room`.
    needs: tuple[int, ...]
    skews: tuple[TopologySpread, ...]
    repels: tuple[PodAffinityTerm, ...]
    attracts: tuple[PodAffinityTerm, ...]
    #: A volume brings a pod's replacement back to the same domain of this key.
    volume_topology_key: str | None
    #: The pods that mount one block volume with it, and the key that the volume is bound to.
    volume: PodAffinityTerm | None
    tolerates_cordon: bool

    @property
    def limits(self) -> tuple[TopologySpread | PodAffinityTerm, ...]:
        """The constraints that keep its pods from gathering."""
        return (*self.skews, *self.repels)


class NodeSet(NamedTuple):
    zone: str | None
    #: PLENTY for "as many as it takes".
    nodes: int
    #: Its value of each of the scene's keys.
    domains: tuple[str | None, ...]
    room: tuple[int, ...]
    #: For each kind, whether its pods may run here.
    admits: tuple[bool, ...]
    #: For each kind and each of its skews, whether these nodes are among the domains.
    eligible: tuple[tuple[bool, ...], ...]
    classes: tuple[NodeClass, ...]

    def closed(self, kinds: tuple[PodGroup, ...], *, is_cordon: bool) -> NodeSet:
        """The same nodes, cordoned or dead."""
        stays = [is_cordon and kind.tolerates_cordon for kind in kinds]
        return self._replace(
            admits=tuple(was and stay for was, stay in zip(self.admits, stays, strict=True)),
            eligible=tuple(
                tuple(
                    was and (stay or not skew.honors_taints)
                    for was, skew in zip(flags, kind.skews, strict=True)
                )
                for flags, kind, stay in zip(self.eligible, kinds, stays, strict=True)
            ),
        )


class SchedulingProblem(NamedTuple):
    #: The topology keys in use, other than the hostname.
    keys: tuple[str, ...]
    sites: tuple[NodeSet, ...]
    kinds: tuple[PodGroup, ...]
    #: The one of `keys` that holds the zone.
    zone_key: str

    def domain(self, site: NodeSet, key: str) -> str | None:
        return site.domains[self.keys.index(key)]

    def is_at_home(self, kind: int, site: int, origin: int) -> bool:
        """Whether the volume that a pod had at one site lets its replacement run at another."""
        key = self.kinds[kind].volume_topology_key
        if key is None or key == HOSTNAME:
            return key is None or site == origin
        return self.domain(self.sites[site], key) == self.domain(self.sites[origin], key)

    @property
    def is_volume_contested(self) -> bool:
        """Whether several pods want the workload's block volume, which serves one node."""
        volume = self.kinds[0].volume
        return volume is not None and sum(self.kinds[kind].pods for kind in volume.kinds) > 1

    def without_zone(self, zone: str) -> SchedulingProblem:
        sites = (s.closed(self.kinds, is_cordon=False) if s.zone == zone else s for s in self.sites)
        return self._replace(sites=tuple(sites))

    def without_node(self, index: int, *, is_cordon: bool) -> SchedulingProblem:
        """One node of this site is closed, and becomes the last site."""
        sites, site = list(self.sites), self.sites[index]
        sites[index] = site._replace(nodes=site.nodes - (site.nodes < UNLIMITED))
        sites.append(site._replace(nodes=1).closed(self.kinds, is_cordon=is_cordon))
        return self._replace(sites=tuple(sites))

    def apart_per_revision(self) -> SchedulingProblem:
        """As if the anti-affinity terms of kind 0 matched its own revision only."""
        repels = tuple(term._replace(other_revision=False) for term in self.kinds[0].repels)
        return self._replace(kinds=(self.kinds[0]._replace(repels=repels), *self.kinds[1:]))

    def with_old_revision(self) -> SchedulingProblem:
        """Kind 0 becomes the new revision, and a last kind stands for the old."""
        old = len(self.kinds)

        def own(kinds: tuple[int, ...], other_revision: bool) -> tuple[int, ...]:
            return (*kinds, old) if other_revision else kinds

        def revised(kind: PodGroup, is_subject: bool) -> PodGroup:
            def seen(one: TopologySpread | PodAffinityTerm) -> tuple[int, ...]:
                return own(one.kinds, one.other_revision if is_subject else 0 in one.kinds)

            return kind._replace(
                skews=tuple(skew._replace(kinds=seen(skew)) for skew in kind.skews),
                repels=tuple(term._replace(kinds=seen(term)) for term in kind.repels),
                attracts=tuple(term._replace(kinds=seen(term)) for term in kind.attracts),
                volume=kind.volume and kind.volume._replace(kinds=seen(kind.volume)),
            )

        kinds = [revised(kind, index == 0) for index, kind in enumerate(self.kinds)]
        # Old pods are never placed again, so all that matters is whom they keep away.
        shunned = (t._replace(kinds=tuple(filter(None, t.kinds))) for t in self.kinds[0].repels)
        kinds.append(self.kinds[0]._replace(pods=0, fewest=0, repels=tuple(shunned)))
        sites = (
            s._replace(admits=(*s.admits, False), eligible=(*s.eligible, s.eligible[0]))
            for s in self.sites
        )
        return self._replace(sites=tuple(sites), kinds=tuple(kinds))


class ZoneSlots(NamedTuple):
    """The pods that a zone's nodes have room for together, whatever else lands on them."""

    #: EVERYWHERE for all the zones together.
    zone: str | None
    pods: int
    #: The most of them that stand on one node.
    per_node: int


class Contention(NamedTuple):
    """The most that other workloads can do to a scene that holds kind 0 alone."""

    #: For each skew, the other pods that it counts.
    counted: tuple[int, ...]
    #: For each site, the pods that a node has room for whatever else lands on it.
    slots: tuple[int, ...]
    #: Often more than the sum of the above. A zone may have several, each of which holds.
    zone_slots: tuple[ZoneSlots, ...] = ()
    #: Other pods that each keep ours off one node.
    blockers: int = 0
    #: The most of those that stand in one zone.
    zone_blockers: int = UNLIMITED
    #: Other pods may keep ours out of whole domains.
    may_bar: bool = False
    #: Our pods follow other pods, by affinity or to a volume.
    follows: bool = False
    #: As `zone_slots`, while our old pods stand there too. Only where they do no more than that.
    slots_amid_old: tuple[ZoneSlots, ...] = ()
    #: Other pods may evict ours, which upsets a spread.
    preempts: bool = False

    @classmethod
    def none(cls, scene: SchedulingProblem) -> Contention:
        return cls((0,) * len(scene.kinds[0].skews), tuple(site.room[0] for site in scene.sites))

    def without_shares(self) -> Contention:
        """For when the other pods may no longer be spread over the zones."""
        return self._replace(zone_slots=(), slots_amid_old=(), zone_blockers=UNLIMITED)

    @property
    def only_restricts(self) -> bool:
        """Whether the others allow no placement that the workload could not reach alone."""
        return not (self.follows or self.preempts or any(self.counted))


def keeps_apart(kind: PodGroup, keys: Collection[str | None] = (HOSTNAME,)) -> bool:
    """Whether no two pods of kind 0 share a domain of one of these keys."""
    return any(term.key in keys and 0 in term.kinds for term in kind.repels)


def fitting(room: tuple[int, ...], needs: tuple[int, ...]) -> int:
    fits = (max(free, 0) // need for free, need in zip(room, needs, strict=True) if need)
    return min(fits, default=UNLIMITED)
