"""Puts pods on nodes so that as few nodes as can be have room for one further pod.

The result is a placement that the scheduler may reach. No node is over its resources or its limit
for one workload, and no zone spread is over its maxSkew. So the pods pass every filter if they are
scheduled in rounds over the zones. The packing is greedy: a tighter one may exist.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from itertools import islice
from math import gcd
from operator import le, sub
from typing import NamedTuple

from msgspec import Struct, field

from reslint.model.cluster.nodes import UNLIMITED
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.problem import PackingOrder, ResourceVector, ceil_div

Zone = str | None
#: A node's resource is divided into at most this many units.
_MAX_UNITS = 2**17
#: The further pods that are tried once some fill a node, in the hope of a closer fit.
_FURTHER_PODS = 4
_ATTEMPTS_PER_NODE = 3
#: For each workload, the pods that are left over are tried on this many nodes that have room.
_TOPPED_UP = 3
#: All the pods that are left over are placed while they, times the nodes, are no more than this.
_MAX_WORK_ON_THE_REST = 3000
#: What a pod costs for its weight: one that a spread demands here, one that is held to this zone,
#: and one that could fill the next zone too.
_OWED, _HELD, _FREE = 0.9, 1.0, 1.15


class Filler(NamedTuple):
    """A workload whose pods only these limits, and their requests, keep off a node."""

    requests: ResourceVector
    #: The groups of nodes that it may use.
    groups: Collection[Hashable]
    pods: int
    per_node: int
    per_zone: int
    #: Those of its zone spread. Without one, there are no domains.
    domains: tuple[Zone, ...] = ()
    max_skew: int = UNLIMITED
    honors_taints: bool = False


class Node(Struct, eq=False):
    """A node, or any number of them where `is_unlimited`."""

    group: Hashable
    zone: Zone
    free: ResourceVector
    is_unlimited: bool = False
    #: By the index of their filler.
    pods: Counter[int] = field(default_factory=Counter)


#: The pods added to a packing, by the index of their filler: in all, in a zone and on a node.
_Added = Counter[int | tuple[int, Zone | Node]]


class _Ranking(NamedTuple):
    """The indexes of the fillers to use up a resource with, and what divides all their requests."""

    fillers: list[int]
    unit: int


class Packing:
    """Fills nodes against a pod with these `requests`."""

    def __init__(
        self,
        nodes: Sequence[Node],
        fillers: Sequence[Filler],
        requests: ResourceVector,
        order: PackingOrder,
    ) -> None:
        self._requests, self._order = requests, order
        self._fillers = [_after_loss(filler, order.lost_zone) for filler in fillers]
        self._nodes: dict[Zone, list[Node]] = defaultdict(list)
        # Small nodes are filled first, as they take fewest pods.
        for node in sorted(nodes, key=lambda node: (pods_that_fit(node.free, requests), node.free)):
            self._nodes[node.zone].append(node)
        self._left = [filler.pods for filler in fillers]
        self._in_zone: list[dict[Zone, int]] = [defaultdict(int) for _ in fillers]
        #: For the zone that is being filled, the further pods of each filler that it may get.
        self._spare: list[int] = []
        self._turn = 0
        self._by_size = sorted(range(len(fillers)), key=lambda index: fillers[index].requests)
        self._leftover: dict[Zone, list[tuple[int, int]]] = {}

    def fill(self) -> None:
        for zone in self._order.zones:
            self._spare = [self._share(index, zone) for index in range(len(self._fillers))]
            self._fill_zone(zone)
        by_size = self._by_size
        for index in reversed(by_size):
            self._restore_spread(index)
        for zone in self._order.zones:  # Fill again the nodes that pods were taken back from.
            spare = dict(self._unplaced(by_size, zone))
            self._spare = [spare.get(index, 0) for index in range(len(self._fillers))]
            self._fill_zone(zone)
        self._leftover = {zone: self._unplaced(by_size[::-1], zone) for zone in self._order.zones}

    def without(self, own: int, requests: ResourceVector) -> dict[Node, ResourceVector]:
        """Return what is free on each node, with pods that were left over in a filler's places.

        So one packing serves many workloads. `own` is that filler's index, or -1 for none.
        """
        nodes = [node for in_zone in self._nodes.values() for node in in_zone]
        free = {node: node.free for node in nodes}
        vacated = [node for node in nodes if own in node.pods and not node.is_unlimited]
        for node in vacated:
            amounts = zip(node.free, requests, strict=True)
            free[node] = tuple([left + node.pods[own] * each for left, each in amounts])
        added: _Added = Counter()
        for zone in self._leftover:
            is_open = (n for n in self._nodes[zone] if all(map(le, requests, n.free)))
            first_open = [
                n for n in islice(is_open, _TOPPED_UP) if not (n.is_unlimited or n in vacated)
            ]
            for node in (*(node for node in vacated if node.zone == zone), *first_open):
                free[node] = self._topped_up(node, free[node], own, requests, added)
        if len(nodes) * sum(self._left) <= _MAX_WORK_ON_THE_REST:
            self._add_the_rest(own, requests, free, added)
        return free

    def _topped_up(
        self, node: Node, free: ResourceVector, own: int, requests: ResourceVector, added: _Added
    ) -> ResourceVector:
        """Return what is free once left-over pods have taken the node's room for `requests`."""
        for index, spare in self._leftover[node.zone]:
            filler = self._fillers[index]
            if not all(map(le, filler.requests, free)) or index == own:
                continue
            pods = min(spare - added[index, node.zone], self._left[index] - added[index])
            pods = min(pods, filler.per_node - node.pods[index])
            while pods > 0 and node.group in filler.groups:
                left = tuple(map(sub, free, filler.requests))
                if min(left) < 0 or not all(map(le, requests, free)):
                    break
                free, pods = left, pods - 1
                added.update((index, (index, node.zone), (index, node)))
            if not all(map(le, requests, free)):
                break
        return free

    def _add_the_rest(
        self, own: int, requests: ResourceVector, free: dict[Node, ResourceVector], added: _Added
    ) -> None:
        """Pods that fill no node still take slots. The fullest nodes that have any get them."""
        turns = {zone: turn for turn, zone in enumerate(self._order.zones)}

        def rank(node: Node) -> tuple[int, bool, int]:
            slots = pods_that_fit(free[node], requests)
            return turns.get(node.zone, len(turns)), slots == 0, slots

        for index in reversed(self._by_size):
            filler = self._fillers[index]
            for _ in range(0 if index == own else self._left[index] - added[index]):
                counts = {z: self._in_zone[index][z] + added[index, z] for z in self._nodes}
                lowest = min((counts[zone] for zone in filler.domains), default=UNLIMITED)
                most = min(filler.per_zone, lowest + filler.max_skew)
                hosts = (
                    node
                    for zone in filler.domains or self._nodes
                    for node in (self._nodes[zone] if counts[zone] < most else ())
                    if node.group in filler.groups and not node.is_unlimited
                    if node.pods[index] + added[index, node] < filler.per_node
                    if all(map(le, filler.requests, free[node]))
                )
                if (host := min(hosts, key=rank, default=None)) is None:
                    break
                free[host] = tuple(map(sub, free[host], filler.requests))
                added.update(((index, host.zone), (index, host)))

    def _unplaced(self, indexes: list[int], zone: Zone) -> list[tuple[int, int]]:
        """Return the fillers that may put more pods in this zone as things stand, and how many."""
        found = []
        for index in filter(self._left.__getitem__, indexes):
            filler, counts = self._fillers[index], self._in_zone[index]
            others = (counts[other] for other in filler.domains if other != zone)
            most = min(filler.per_zone, min(others, default=UNLIMITED) + filler.max_skew)
            most = min(most, counts[zone] + self._left[index])
            if most > counts[zone]:
                found.append((index, most - counts[zone]))
        return found

    def _share(self, index: int, zone: Zone) -> int:
        """Return the most pods for this zone that leave the other domains what they must get."""
        filler, counts, left = self._fillers[index], self._in_zone[index], self._left[index]
        if zone not in filler.domains:
            return min(left, filler.per_zone)
        others = [counts[other] for other in filler.domains if other != zone]
        in_one_zone = (filler.pods + len(others) * filler.max_skew) // len(filler.domains)

        filled = self._order.zones[: self._order.zones.index(zone)]
        ahead = (counts[other] + filler.max_skew for other in filled if other in filler.domains)
        most = min([filler.per_zone, in_one_zone, *ahead])

        def is_possible(pods: int) -> bool:
            lowest = max([pods, *others]) - filler.max_skew
            return pods + sum(max(lowest - placed, 0) for placed in others) <= left

        return next(filter(is_possible, range(most, 0, -1)), 0)

    def _fill_zone(self, zone: Zone) -> None:
        nodes = [n for n in self._nodes[zone] if not n.is_unlimited and self._has_room(n)]
        if not nodes or not any(self._spare):
            return
        totals = map(sum, zip(*(node.free for node in nodes), strict=True))
        filling = [t / len(nodes) - r + 1 for t, r in zip(totals, self._requests, strict=True)]
        parts = self._parts(filling)
        rates = {index: self._rate(index) for index in parts}
        costs = {index: rates[index] * max(own.values()) for index, own in parts.items()}
        ranked = {i: self._ranked(i, parts, rates) for i in next(iter(parts.values()))}
        for node in nodes:
            self._fill_node(node, ranked, costs)

    def _parts(self, filling: list[float]) -> dict[int, dict[int, float]]:
        """By filler and resource, the part that one pod pays of `filling` an average node.

        The resources that too few pods are suited to are left out.
        """
        resources = [i for i, request in enumerate(self._requests) if request]
        while True:
            parts = {
                index: {i: filler.requests[i] / max(filling[i], 1) for i in resources}
                for index, filler in enumerate(self._fillers)
                if self._spare[index]
            }
            supply = dict.fromkeys(resources, 0.0)
            for index, own in parts.items():
                best = max(own, key=own.__getitem__)
                supply[best] += self._spare[index] * own[best]
            scarcest = min(supply, key=supply.__getitem__)
            if len(resources) <= 2 or supply[scarcest] >= 1:
                return parts
            resources.remove(scarcest)

    def _rate(self, index: int) -> float:
        filler = self._fillers[index]
        if max(self._in_zone[index].values(), default=0) > filler.max_skew:
            return _OWED
        return _HELD if filler.domains else _FREE

    def _ranked(
        self, resource: int, parts: dict[int, dict[int, float]], rates: dict[int, float]
    ) -> _Ranking:
        """Pods that take most of this resource go first. Small ones are kept to fill the gaps."""

        def rank(index: int) -> tuple[float, bool, float, float]:
            own = parts[index]
            # Pods that each need a node of their own are of no use if left for the last node.
            may_share = self._spare[index] <= self._fillers[index].per_node
            return max(own.values()) / own[resource], may_share, rates[index], -own[resource]

        fillers = sorted((index for index, own in parts.items() if own[resource]), key=rank)
        return _Ranking(fillers, gcd(*(self._fillers[i].requests[resource] for i in fillers)))

    def _fill_node(self, node: Node, ranked: dict[int, _Ranking], costs: dict[int, float]) -> None:
        """Use up the resource that costs the least of the pods."""

        def cost(pods: list[int]) -> tuple[bool, float]:
            amounts = zip(*(self._fillers[index].requests for index in pods), strict=True)
            return not all(map(le, map(sum, amounts), node.free)), sum([costs[i] for i in pods])

        for _ in range(_ATTEMPTS_PER_NODE):
            plans = [self._plan(node, resource, *ranking) for resource, ranking in ranked.items()]
            chosen = min(filter(None, plans), key=cost, default=[])
            for index in chosen:
                if self._passes(index, node):
                    self._spare[index] -= 1
                    self._bind(index, node)
            for fillers, _ in ranked.values() if chosen else ():
                fillers[:] = filter(self._spare.__getitem__, fillers)
            if not (chosen and self._has_room(node)):
                return

    def _plan(self, node: Node, resource: int, ranked: list[int], unit: int) -> list[int]:
        """Choose pods that leave too little of a resource, from as few of the first as will do.

        This is a subset sum: bit `n` of `sums[k]` says that some of the first `k` take `n` units.
        """
        if not ranked:
            return []
        free, fillers = node.free[resource], self._fillers
        unit *= ceil_div(free, unit * _MAX_UNITS)
        least, mask = (free - self._requests[resource]) // unit + 1, 2 ** (free // unit + 1) - 1
        pods: list[tuple[int, int]] = []
        sums, further = [1], _FURTHER_PODS
        for index in self._candidates(node, ranked):
            units = ceil_div(fillers[index].requests[resource], unit)
            if (reached := (sums[-1] | sums[-1] << units) & mask) != sums[-1]:
                pods.append((index, units))
                sums.append(reached)
            further -= reached.bit_length() > least
            if further < 0:
                break
        if not (enough := sums[-1] >> least):
            return []
        total, chosen = least + (enough & -enough).bit_length() - 1, []
        for (index, units), without in zip(reversed(pods), reversed(sums[:-1]), strict=True):
            if not without >> total & 1:
                chosen.append(index)
                total -= units
        return chosen[::-1]

    def _candidates(self, node: Node, ranked: list[int]) -> Iterator[int]:
        for index in ranked:
            if self._passes(index, node):
                allowed = self._fillers[index].per_node - node.pods.get(index, 0)
                yield from [index] * min(self._spare[index], allowed)

    def _restore_spread(self, index: int) -> None:
        """Add the pods that a spread demands elsewhere; without room, take back those ahead."""
        filler, counts = self._fillers[index], self._in_zone[index]
        lowest = max(counts.values(), default=0) - filler.max_skew
        if lowest <= 0:
            return
        for zone in filler.domains:
            while counts[zone] < lowest and self._left[index]:
                # The nodes take turns, so that each keeps room for as long as can be.
                self._turn += 1
                nodes, turn = self._nodes[zone], self._turn
                in_turn = (nodes[(turn + step) % len(nodes)] for step in range(len(nodes)))
                hosts = (node for node in in_turn if self._passes(index, node))
                if (host := next(hosts, None)) is None:
                    break
                self._bind(index, host)
        most = min(counts[zone] for zone in filler.domains) + filler.max_skew
        for zone in filler.domains:
            for node in reversed(self._nodes[zone]) if counts[zone] > most else ():
                self._bind(index, node, -min(node.pods[index], counts[zone] - most))

    def _has_room(self, node: Node) -> bool:
        return all(map(le, self._requests, node.free))

    def _passes(self, index: int, node: Node) -> bool:
        filler = self._fillers[index]
        return (
            all(map(le, filler.requests, node.free))
            and node.group in filler.groups
            and (node.is_unlimited or node.pods.get(index, 0) < filler.per_node)
        )

    def _bind(self, index: int, node: Node, pods: int = 1) -> None:
        self._left[index] -= pods
        self._in_zone[index][node.zone] += pods
        node.pods[index] += pods
        if not node.is_unlimited:
            amounts = zip(node.free, self._fillers[index].requests, strict=True)
            node.free = tuple([free - pods * request for free, request in amounts])


def _after_loss(filler: Filler, lost_zone: Zone) -> Filler:
    """With nodeTaintsPolicy Honor, the replacements are spread over the zones that are left."""
    if lost_zone is None or not filler.honors_taints:
        return filler
    return filler._replace(domains=tuple(zone for zone in filler.domains if zone != lost_zone))
