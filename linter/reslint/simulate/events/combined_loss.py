"""The pods that are left when several zones and nodes fail together.

Both ends of a range are for the worst choice of nodes: in the worst placement, and in the best.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

from reslint.model.cluster.nodes import UNLIMITED
from reslint.record import replace
from reslint.simulate.inputs.lost_nodes import SURELY_LOST, Exposure, LostNodes, Place, worst_choice
from reslint.simulate.scheduling.bounds import Bounds, OneNodeBounds
from reslint.simulate.scheduling.capacity import Domain
from reslint.simulate.scheduling.results import Range, packed
from reslint.simulate.scheduling.search import SearchedPlacements, search
from reslint.simulate.scheduling.solver import Solver

#: The closed forms try each way to divide the pods among the domains, up to this many.
_MOST_DIVISIONS = 256


class OccupiedNode(NamedTuple):
    """A node of the placement that suffers most."""

    zone: str | None
    pods: int
    is_lost: bool


class Survivors(NamedTuple):
    """What several failures leave of one workload."""

    left: Range
    #: False where `left` may be wider than need be.
    is_exact: bool
    #: Empty where the placements were not searched.
    worst: tuple[OccupiedNode, ...] = ()


def survivors(solver: Solver, lost: LostNodes) -> Survivors:
    """Search with the nodes told apart by what can take them; failing that, use closed forms."""
    problem = solver.alone if solver.bounds.is_exact else solver.joint
    if problem is None or (coarse := search(problem)) is None:
        left = _closed_form(solver.bounds, lost)
        return Survivors(left, left.min == left.max)
    exposures = [lost.exposures(node_set.node_groups) for node_set in problem.node_sets]
    parts = [
        (replace(node_set, nodes=min(nodes, UNLIMITED)), {exposure: nodes})
        for node_set, own in zip(problem.node_sets, exposures, strict=True)
        for exposure, nodes in own.items()
    ]
    if found := search(replace(problem, node_sets=tuple(node_set for node_set, _ in parts))):
        return _searched(found, [own for _, own in parts], lost)
    # The worst case needs no more: any of a set's nodes may be the fullest.
    worst = _searched(coarse, exposures, lost)
    left = Range(worst.left.min, _closed_form(solver.bounds, lost).max)
    return Survivors(left, left.min == left.max, worst.worst)


def surely_placed(solver: Solver, lost: LostNodes) -> int:
    """Return the pods that are sure to find a node among those that are left."""
    before = solver.bounds.capacity
    groups = (
        group
        for node_set, _, pods in before.node_sets
        if pods and node_set.zone not in lost.zones
        for group in node_set.node_groups
    )
    nodes, after = lost.most_among(groups), without_zones(solver, lost)
    if not nodes:
        return after.ready.min
    if lost.most != lost.fewest:
        return 0  # A share of an unknown number of nodes.
    capacity = Solver(after.alone, after.contention.without_zone_limits()).bounds.capacity
    return capacity.guaranteed_total(capacity.node_max_skew, lost_nodes=nodes)


def without_zones(solver: Solver, lost: LostNodes) -> Solver:
    for zone in lost.zones:
        solver = solver.without_zone(zone)
    return solver


def _searched(
    found: SearchedPlacements, exposures: Sequence[Mapping[Exposure, int]], lost: LostNodes
) -> Survivors:
    nodes, node_sets = dict(enumerate(exposures)), found.problem.node_sets

    def after(quotas: Sequence[int]) -> Iterator[tuple[OccupiedNode, ...]]:
        for placement in found.every_placement:
            failed = worst_choice(dict(enumerate(placement)), nodes, quotas)
            yield tuple(
                OccupiedNode(node_sets[index].zone, pods, rank < failed[index])
                for index, counts in enumerate(placement)
                for rank, pods in enumerate(sorted(counts, reverse=True))
            )

    def left_of(placement: Sequence[OccupiedNode]) -> int:
        return sum(node.pods for node in placement if not node.is_lost)

    placements = list(after(lost.most))
    worst = min(placements, key=lambda placement: (left_of(placement), -len(placement)))
    is_counted = lost.most == lost.fewest
    best = max(map(left_of, placements if is_counted else after(lost.fewest)))
    return Survivors(Range(left_of(worst), best), found.is_exact and is_counted, worst)


def _closed_form(bounds: Bounds, lost: LostNodes) -> Range:
    nodes = {
        index: lost.exposures(node_set.node_groups)
        for index, (node_set, _, limit) in enumerate(bounds.capacity.node_sets)
        if limit
    }
    if isinstance(bounds, OneNodeBounds):
        exposures = {exposure for own in nodes.values() for exposure in own}
        is_spared = frozenset() in exposures
        return Range(
            0 if any(exposures) else bounds.ready.min, bounds.ready.max if is_spared else 0
        )
    return Range(_fewest_left(bounds, nodes, lost), _most_left(bounds, nodes, lost))


def _most_lost(
    pods: Mapping[Place, Sequence[int]],
    nodes: Mapping[Place, Mapping[Exposure, int]],
    lost: LostNodes,
) -> int:
    failed = worst_choice(pods, nodes, lost.most)
    return sum(sum(counts[: failed[place]]) for place, counts in pods.items())


def _fewest_left(bounds: Bounds, nodes: Mapping[int, Counter[Exposure]], lost: LostNodes) -> int:
    """Pods are packed on the nodes that fail: each node set alone, and each domain as a whole."""
    (fewest, most), sets = bounds.ready, bounds.capacity.node_sets
    in_domain: dict[Domain, Counter[Exposure]] = defaultdict(Counter)
    largest: Counter[Domain] = Counter()
    by_set = {}
    for index, exposures in nodes.items():
        _, domain, limit = sets[index]
        in_domain[domain].update(exposures)
        if any(exposures):
            largest[domain] = max(largest[domain], limit)
        by_set[index] = packed(bounds.most_in(domain, most), limit)

    def lost_of(division: Sequence[int]) -> int:
        pairs = zip(in_domain, division, strict=True)
        by_domain = {d: packed(pods, largest[d]) for d, pods in pairs if largest[d]}
        return _most_lost(by_domain, in_domain, lost)

    counts = [range(bounds.least_in(d, most), bounds.most_in(d, most) + 1) for d in in_domain]
    divisions = [tuple(bounds.most_in(domain, most) for domain in in_domain)]
    if fewest == most and prod(map(len, counts)) <= _MOST_DIVISIONS:
        divisions = [each for each in product(*counts) if sum(each) == most] or divisions
    return max(fewest - min(_most_lost(by_set, nodes, lost), max(map(lost_of, divisions))), 0)


def _most_left(bounds: Bounds, nodes: Mapping[int, Counter[Exposure]], lost: LostNodes) -> int:
    """Pods keep off the nodes that can fail, and the rest are spread evenly over those."""
    pods, sets = bounds.ready.max, bounds.capacity.node_sets

    def forced_onto(selections: Exposure) -> int:
        room: Counter[Domain] = Counter()
        for index, exposures in nodes.items():
            _, domain, limit = sets[index]
            room[domain] += limit * sum(n for own, n in exposures.items() if not own & selections)
        elsewhere = sum(min(spare, bounds.most_in(d, pods)) for d, spare in room.items())
        by_domain = sum(max(bounds.least_in(d, pods) - spare, 0) for d, spare in room.items())
        return max(pods - elsewhere, by_domain)

    surely, further = forced_onto(SURELY_LOST), 0
    for index, quota in enumerate(lost.fewest):
        matching = sum(n for own in nodes.values() for each, n in own.items() if index in each)
        if matching:
            each, more = divmod(forced_onto(SURELY_LOST | {index}) - surely, matching)
            further = max(further, each * min(quota, matching) + min(more, quota))
    return pods - surely - further
