"""Turns workloads and a cluster into scenes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations_with_replacement, islice
from typing import NamedTuple

from reslint.model.cluster.eligible import EligibleNodes, nodes_matching
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.taints import Taint, untolerated
from reslint.model.workloads.workload import Workload
from reslint.simulate.cluster.resources import NodeResources
from reslint.simulate.cluster.workloads import WorkloadInput, WorkloadInputs
from reslint.simulate.inputs.constraints import NodeConstraints, SchedulingConstraints
from reslint.simulate.inputs.node_classes import NodeClass, Standing, classify
from reslint.simulate.inputs.related import MatchedPods
from reslint.simulate.scheduling.problem import (
    UNLIMITED,
    NodeSet,
    PodAffinityTerm,
    PodGroup,
    SchedulingProblem,
    TopologySpread,
    fitting,
)
from reslint.simulate.scheduling.slots import Vector

_CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")
_MOST_GUESSES = 64


class Assumption(NamedTuple):
    """One way in which what the manifests leave open may turn out."""

    #: The zone of the pool that the pods select.
    pinned_zone: str | None = None
    #: The zone that their volumes chose.
    volume_zone: str | None = None
    #: The class of each node that they name.
    named: tuple[NodeClass, ...] | None = None


class ProblemBuilder:
    def __init__(self, cast: WorkloadInputs) -> None:
        self.cast, self.cluster = cast, cast.cluster
        self.room = NodeResources(cast.neighbours, cast.cluster)
        self._classes = cache(self._classify)

    def reach(self, traits: SchedulingConstraints) -> EligibleNodes:
        return nodes_matching(traits.access.selection, traits.access.tolerations, self.cluster)

    def guesses(self, traits: SchedulingConstraints) -> list[Assumption] | None:
        """None where there are too many to try."""
        where = self.reach(traits)
        guesses = [Assumption()]
        if where.named_nodes:
            guesses = list(islice(self._namings(traits, where), _MOST_GUESSES + 1)) or guesses
        elif where.unknown_zone:
            guesses = [Assumption(zone) for zone in where.allowed_zones] or guesses
        if traits.immediate_binding:
            zones = set(self.cluster.zones)
            for volume in traits.access.volumes:
                zones.intersection_update(nodes_matching(volume, (), self.cluster).selected_zones)
            guesses += [one._replace(volume_zone=z) for one in guesses for z in sorted(zones)]
        return guesses if len(guesses) <= _MOST_GUESSES else None

    def alone(self, member: WorkloadInput, needs: Vector, guess: Assumption) -> SchedulingProblem:
        """Room is counted in pods, so that workloads of different sizes share a scene."""
        kind = _kind(member, 0, {}, (1,))
        most = 2 * kind.pods + 1
        sites = [
            site._replace(room=(min(fitting(site.room, needs), most),))
            for site in self._sites([member.traits], [needs], guess)
        ]
        return SchedulingProblem(
            self._keys([member.traits]), _merged(sites), (kind,), self.cluster.zone_key
        )

    def together(
        self, members: Mapping[Workload, WorkloadInput], guess: Assumption
    ) -> SchedulingProblem:
        places = {workload: index for index, workload in enumerate(members)}
        traits = [member.traits for member in members.values()]
        needs = [self.room.needs(workload) for workload in members]
        shunned = {key for one in members.values() for key, _ in one.ties.shunned}
        sites = list(self._sites(traits, needs, guess, shunned))
        counts = [member.admission.most for member in members.values()]
        counts[0] *= 2  # Both revisions, in a rollout.
        asked = [sum(map(int.__mul__, counts, column)) for column in zip(*needs, strict=True)]
        scarce = [i for i, most in enumerate(asked) if any(s.room[i] < most for s in sites)]
        kinds = [
            _kind(member, index, places, tuple(needs[index][i] for i in scarce))
            for index, member in enumerate(members.values())
        ]
        sites = [s._replace(room=tuple(min(s.room[i], asked[i]) for i in scarce)) for s in sites]
        return SchedulingProblem(
            self._keys(traits, shunned), _merged(sites), tuple(kinds), self.cluster.zone_key
        )

    def _keys(
        self, traits: Sequence[SchedulingConstraints], more: set[str] | None = None
    ) -> tuple[str, ...]:
        keys = {self.cluster.zone_key, *(more or ())}
        for one in traits:
            keys.update(one.required_keys, (term.key for term in one.apart))
            keys.add(one.common_volume or self.cluster.zone_key)
        return tuple(sorted(keys - {HOSTNAME}))

    def _classify(
        self, accesses: tuple[NodeConstraints, ...], keys: tuple[str, ...]
    ) -> tuple[NodeClass, ...]:
        return classify(self.cluster, accesses, keys, self.room.of)

    def _namings(self, traits: SchedulingConstraints, where: EligibleNodes) -> Iterator[Assumption]:
        classes = self._classes((traits.access,), self._keys([traits]))
        usable = [one for one in classes if all(one.standings[0][:2])]
        count = min(where.named_nodes or 0, sum(one.nodes or UNLIMITED for one in usable))
        for named in combinations_with_replacement(usable, count):
            exist = all(named.count(one) <= (one.nodes or UNLIMITED) for one in set(named))
            if exist and not (where.unknown_zone and len({one.zone for one in named}) > 1):
                yield Assumption(named=named)

    def _sites(
        self,
        traits: Sequence[SchedulingConstraints],
        needs: Sequence[Vector],
        guess: Assumption,
        more_keys: set[str] | None = None,
    ) -> Iterator[NodeSet]:
        keys = self._keys(traits, more_keys)
        pinned = [guess.pinned_zone and self.reach(one).unknown_zone for one in traits]
        for one in self._classes(tuple(each.access for each in traits), keys):
            room = self.room.of(one.groups[0]).free
            carried = {
                HOSTNAME,
                *(k for k, v in zip(keys, one.domains, strict=True) if v is not None),
            }
            standings = list(one.standings)
            for index, is_pinned in enumerate(pinned):
                if is_pinned and one.zone != guess.pinned_zone:
                    standings[index] = standings[index]._replace(is_selected=False)
            if guess.volume_zone and one.zone != guess.volume_zone:
                standings[0] = standings[0]._replace(is_usable=False)
            for nodes, first in _split(one, standings[0], guess):
                standings[0] = first
                admits = tuple(
                    all(standing)
                    and carried.issuperset(own.required_keys)
                    and fitting(room, need) > 0
                    for standing, own, need in zip(standings, traits, needs, strict=True)
                )
                eligible = tuple(
                    _eligible(*pair, carried) for pair in zip(standings, traits, strict=True)
                )
                yield NodeSet(one.zone, nodes, one.domains, room, admits, eligible, (one,))


def _split(one: NodeClass, standing: Standing, guess: Assumption) -> list[tuple[int, Standing]]:
    """The nodes that the pods name, and the rest."""
    nodes = one.nodes or UNLIMITED
    if guess.named is None:
        return [(nodes, standing)]
    named = guess.named.count(one)
    rest = nodes - named if one.nodes else UNLIMITED
    parts = [(named, standing), (rest, standing._replace(is_selected=False))]
    return [part for part in parts if part[0]]


def _eligible(
    standing: Standing, traits: SchedulingConstraints, carried: set[str]
) -> tuple[bool, ...]:
    has_keys = all(spread.key in carried for spread in traits.spreads)
    return tuple(
        has_keys
        and (standing.is_selected or not spread.honors_affinity)
        and (standing.is_tolerated or not spread.honors_taints)
        for spread in traits.spreads
    )


def _merged(sites: list[NodeSet]) -> tuple[NodeSet, ...]:
    alike = defaultdict(list)
    for site in sites:
        room = site.room if any(site.admits) else (0,) * len(site.room)
        alike[site._replace(nodes=0, room=room, classes=())].append(site)
    return tuple(
        like._replace(
            nodes=min(sum(site.nodes for site in same), UNLIMITED),
            classes=tuple(one for site in same for one in site.classes),
        )
        for like, same in alike.items()
    )


def _kind(
    member: WorkloadInput, index: int, places: Mapping[Workload, int], needs: Vector
) -> PodGroup:
    traits, ties = member.traits, member.ties

    def kinds(itself: bool, *companies: MatchedPods) -> tuple[int, ...]:
        others = {places[w] for company in companies for w in company.services if w in places}
        return tuple(sorted(others | {index} if itself else others))

    skews = [
        TopologySpread(
            one.key,
            one.max_skew,
            one.min_domains,
            kinds(one.counts_self, company),
            one.counts_self and not one.per_revision,
            one.honors_taints,
        )
        for one, company in zip(traits.spreads, ties.counted, strict=True)
    ]
    repels = [
        PodAffinityTerm(t.key, kinds(t.selects_self), t.selects_other_revisions)
        for t in traits.apart
    ]
    repels += [PodAffinityTerm(key, kinds(False, company), False) for key, company in ties.shunned]
    # Only a pod that matches every affinity term counts for any of them.
    sought = kinds(all(term.selects_self for term in traits.together), ties.sought)
    seeks_old = all(term.selects_other_revisions for term in traits.together)
    volume = traits.common_volume
    return PodGroup(
        pods=member.admission.most,
        fewest=0 if member.doubt else member.admission.fewest,
        needs=needs,
        skews=tuple(skews),
        repels=tuple(dict.fromkeys(term for term in repels if term.kinds or term.other_revision)),
        attracts=tuple(PodAffinityTerm(term.key, sought, seeks_old) for term in traits.together),
        volume_topology_key=traits.volume_topology_key,
        volume=PodAffinityTerm(volume, kinds(True, *ties.sharers), True) if volume else None,
        tolerates_cordon=not untolerated([_CORDON], traits.access.tolerations),
    )
