"""Turns workloads and a cluster into scenes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations_with_replacement, islice
from typing import NamedTuple

from reslint.model.cluster.eligible import EligibleNodes, nodes_matching
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.taints import CORDON, untolerated
from reslint.model.workloads.workload import Workload
from reslint.simulate.cluster.resources import NodeResources
from reslint.simulate.cluster.workloads import WorkloadInput, WorkloadInputs
from reslint.simulate.inputs.constraints import (
    NodeConstraints,
    PodAffinityTerm,
    SchedulingConstraints,
)
from reslint.simulate.inputs.node_classes import NodeClass, Standing, classify
from reslint.simulate.inputs.related import MatchedPods
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.filters.pod_topology_spread import is_eligible
from reslint.simulate.scheduling.problem import UNLIMITED, NodeSet, PodGroup, SchedulingProblem
from reslint.simulate.scheduling.slots import Vector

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
        self.inputs, self.cluster = cast, cast.cluster
        self.resources = NodeResources(cast.neighbours, cast.cluster)
        self._classes = cache(self._classify)

    def eligible_nodes(self, traits: SchedulingConstraints) -> EligibleNodes:
        return nodes_matching(traits.nodes.selection, traits.nodes.tolerations, self.cluster)

    def assumptions(self, traits: SchedulingConstraints) -> list[Assumption] | None:
        """None where there are too many to try."""
        where = self.eligible_nodes(traits)
        guesses = [Assumption()]
        if where.named_nodes:
            guesses = list(islice(self._namings(traits, where), _MOST_GUESSES + 1)) or guesses
        elif where.unknown_zone:
            guesses = [Assumption(zone) for zone in where.allowed_zones] or guesses
        if traits.immediate_binding:
            zones = set(self.cluster.zones)
            for volume in traits.nodes.volumes:
                zones.intersection_update(nodes_matching(volume, (), self.cluster).selected_zones)
            guesses += [one._replace(volume_zone=z) for one in guesses for z in sorted(zones)]
        return guesses if len(guesses) <= _MOST_GUESSES else None

    def alone(self, member: WorkloadInput, needs: Vector, guess: Assumption) -> SchedulingProblem:
        """Room is counted in pods, so that workloads of different sizes share a scene."""
        kind = _kind(member, 0, {}, (1,))
        most = 2 * kind.pods + 1
        sites = [
            site._replace(free=(min(pods_that_fit(site.free, needs), most),))
            for site in self._sites([member.constraints], [needs], guess)
        ]
        return SchedulingProblem(
            self._keys([member.constraints]), _merged(sites), (kind,), self.cluster.zone_key
        )

    def joint(
        self, members: Mapping[Workload, WorkloadInput], guess: Assumption
    ) -> SchedulingProblem:
        places = {workload: index for index, workload in enumerate(members)}
        traits = [member.constraints for member in members.values()]
        needs = [self.resources.needs(workload) for workload in members]
        shunned = {key for one in members.values() for key, _ in one.related.shunned}
        sites = list(self._sites(traits, needs, guess, shunned))
        counts = [member.quota.most for member in members.values()]
        counts[0] *= 2  # Both revisions, in a rollout.
        asked = [sum(map(int.__mul__, counts, column)) for column in zip(*needs, strict=True)]
        scarce = [i for i, most in enumerate(asked) if any(s.free[i] < most for s in sites)]
        kinds = [
            _kind(member, index, places, tuple(needs[index][i] for i in scarce))
            for index, member in enumerate(members.values())
        ]
        sites = [s._replace(free=tuple(min(s.free[i], asked[i]) for i in scarce)) for s in sites]
        return SchedulingProblem(
            self._keys(traits, shunned), _merged(sites), tuple(kinds), self.cluster.zone_key
        )

    def _keys(
        self, traits: Sequence[SchedulingConstraints], more: set[str] | None = None
    ) -> tuple[str, ...]:
        keys = {self.cluster.zone_key, *(more or ())}
        for one in traits:
            keys.update(one.required_keys, (term.topology_key for term in one.anti_affinity))
            keys.add(one.shared_volume_key or self.cluster.zone_key)
        return tuple(sorted(keys - {HOSTNAME}))

    def _classify(
        self, accesses: tuple[NodeConstraints, ...], keys: tuple[str, ...]
    ) -> tuple[NodeClass, ...]:
        return classify(self.cluster, accesses, keys, self.resources.of)

    def _namings(self, traits: SchedulingConstraints, where: EligibleNodes) -> Iterator[Assumption]:
        classes = self._classes((traits.nodes,), self._keys([traits]))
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
        pinned = [guess.pinned_zone and self.eligible_nodes(one).unknown_zone for one in traits]
        for one in self._classes(tuple(each.nodes for each in traits), keys):
            room = self.resources.of(one.groups[0]).free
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
                    and pods_that_fit(room, need) > 0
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
    has_keys = all(spread.topology_key in carried for spread in traits.spreads)
    return tuple(
        is_eligible(
            spread,
            has_keys=has_keys,
            is_selected=standing.is_selected,
            is_tolerated=standing.is_tolerated,
        )
        for spread in traits.spreads
    )


def _merged(sites: list[NodeSet]) -> tuple[NodeSet, ...]:
    alike = defaultdict(list)
    for site in sites:
        room = site.free if any(site.allows) else (0,) * len(site.free)
        alike[site._replace(nodes=0, free=room, classes=())].append(site)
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
    traits, ties = member.constraints, member.related

    def kinds(itself: bool, *companies: MatchedPods) -> tuple[int, ...]:
        others = {places[w] for company in companies for w in company.services if w in places}
        return tuple(sorted(others | {index} if itself else others))

    skews = [
        one._replace(groups=kinds(bool(one.groups), company))
        for one, company in zip(traits.spreads, ties.counted, strict=True)
    ]
    repels = [
        PodAffinityTerm(t.topology_key, kinds(bool(t.groups)), t.other_revision)
        for t in traits.anti_affinity
    ]
    repels += [PodAffinityTerm(key, kinds(False, company), False) for key, company in ties.shunned]
    # Only a pod that matches every affinity term counts for any of them.
    sought = kinds(all(term.groups for term in traits.affinity), ties.sought)
    seeks_old = all(term.other_revision for term in traits.affinity)
    volume = traits.shared_volume_key
    return PodGroup(
        pods=member.quota.most,
        min_pods=0 if member.unsupported else member.quota.fewest,
        requests=needs,
        spreads=tuple(skews),
        anti_affinity=tuple(
            dict.fromkeys(term for term in repels if term.groups or term.other_revision)
        ),
        affinity=tuple(
            PodAffinityTerm(term.topology_key, sought, seeks_old) for term in traits.affinity
        ),
        volume_topology_key=traits.volume_topology_key,
        shared_volume=PodAffinityTerm(volume, kinds(True, *ties.sharers), True) if volume else None,
        tolerates_cordon=not untolerated([CORDON], traits.nodes.tolerations),
    )
