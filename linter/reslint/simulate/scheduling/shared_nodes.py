"""Counts the slots that any number of other pods must leave on nodes of mixed sizes.

Take any reference amount of each resource. A pod weighs the largest part that it requests of one of
them. A node turns a pod away only if, in some resource, more is taken than `free - request`. The
pods on it then weigh at least its price: the smallest such part. So however the pods are placed,
the prices of the full nodes add up to no more than the weight of all the pods. That holds for every
reference, so several are tried. A pod's cpu and its memory are not counted twice, as they are where
each resource is summed alone.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import zip_longest
from math import gcd
from typing import NamedTuple

from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.problem import ResourceVector, ceil_div, rounded_down
from reslint.simulate.scheduling.slots import FreeNodes

#: The weight of a pod that requests a whole reference amount.
_WHOLE = 10**9
#: Past this many sizes of node, each is rounded down, so that near-equal ones are one.
_MAX_NODE_SIZES = 6
_BITS_OF_NODE_SIZE = 8
#: References are rounded, so that workloads of near-equal size share the sum of the weights.
_BITS_OF_REFERENCE, _BITS_IF_MANY_PODS = 8, 6
_MANY_SIZES_OF_POD = 200
_MAX_REFERENCES = 3


class SureSlots(NamedTuple):
    """What the other pods cannot take from pods of one size."""

    #: The nodes that take at least one.
    nodes: int
    pods: int
    #: The same, once any one of the nodes is lost.
    pods_after_node_loss: int


class OtherPods:
    """Some pods, counted by their requests."""

    def __init__(self, pods: Mapping[ResourceVector, int]) -> None:
        self.are_varied = len(pods) > _MANY_SIZES_OF_POD
        #: For each resource, what divides all their requests.
        self.units = tuple(gcd(*column) for column in zip(*pods, strict=True))
        self.weight = cache(lambda ref: sum(n * _weight(r, ref) for r, n in pods.items()))


class SharedNodes:
    """Some nodes, and the most pods that may stand on them."""

    def __init__(self, nodes: FreeNodes, pods: OtherPods) -> None:
        is_varied = len({free for _, free in nodes}) > _MAX_NODE_SIZES
        sizes: Counter[ResourceVector] = Counter()
        for count, free in nodes:
            sizes[rounded_down(free, _BITS_OF_NODE_SIZE) if is_varied else free] += count
        self._sizes, self._pods = sizes.most_common(), pods

    def slots(self, requests: ResourceVector, own_pods: int = 0) -> SureSlots:
        """`own_pods` of the pods have these requests, and are left out."""
        units = [gcd(*pair) for pair in zip_longest(requests, self._pods.units, fillvalue=0)]
        usable = [
            (count, _filling(free, requests, units))
            for free, count in self._sizes
            if pods_that_fit(free, requests)
        ]
        found = [SureSlots(0, 0, 0)]
        bits = _BITS_IF_MANY_PODS if self._pods.are_varied else _BITS_OF_REFERENCE
        for reference in {rounded_down(each, bits) for each in _references(usable, requests)}:
            prices = sorted((_price(filling, reference), count) for count, filling in usable)
            per_slot = _weight(requests, reference)
            others = self._pods.weight(reference) - own_pods * per_slot
            found.append(_sure_slots(prices, others, per_slot))
        return SureSlots(*map(max, zip(*found, strict=True)))


def _sure_slots(prices: list[tuple[int, int]], others: int, per_slot: int) -> SureSlots:
    """Most nodes are filled if the cheapest go first.

    On a node with `k` slots left, `k` more pods would fill it. So its pods weigh at least
    `price - k * per_slot`, and the sum over the nodes gives the fewest slots.
    """
    open_nodes, left = 0, others
    for price, count in prices:
        filled = min(count, left // price) if price else count
        open_nodes, left = open_nodes + count - filled, left - filled * price
    unpaid = sum(price * count for price, count in prices) - others
    pods, after_loss = (ceil_div(amount, per_slot) for amount in (unpaid, unpaid - prices[-1][0]))
    return SureSlots(open_nodes, max(pods, open_nodes), max(after_loss, open_nodes - 1, 0))


def _filling(free: ResourceVector, requests: ResourceVector, units: list[int]) -> ResourceVector:
    """Return the least that whole pods take of each resource to turn this one away; else 0."""
    amounts = zip(free, requests, units, strict=True)
    return tuple([own and (left - own) // unit * unit + unit for left, own, unit in amounts])


def _references(nodes: FreeNodes, requests: ResourceVector) -> Iterator[ResourceVector]:
    """Yield what fills the average node, and the commonest ones; 0 for what is not requested."""
    if not (nodes and any(requests)):
        return
    total = sum(count for count, _ in nodes)
    yield tuple(sum(n * filling[i] for n, filling in nodes) // total for i in range(len(requests)))
    yield from (filling for _, filling in nodes[:_MAX_REFERENCES])


def _weight(requests: ResourceVector, reference: ResourceVector) -> int:
    pairs = zip(requests, reference, strict=True)
    return max([ceil_div(request * _WHOLE, whole) for request, whole in pairs if whole])


def _price(filling: ResourceVector, reference: ResourceVector) -> int:
    pairs = zip(filling, reference, strict=True)
    return min([amount * _WHOLE // whole for amount, whole in pairs if whole])
