"""How many pods NodeResourcesFit is sure to let onto some nodes, wherever other pods land.

A slot is the place of one such pod. Each bound lets the other pods take slots at the lowest
possible cost in resources, so no real placement takes more.
"""

from bisect import bisect_left
from collections.abc import Mapping
from math import gcd

from reslint.record import Record
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.problem import ResourceVector, ceil_div, least

#: Pairs of a number of nodes, and what is free on each of them.
FreeNodes = list[tuple[int, ResourceVector]]
#: The weight of the pods that fill one node, in `_filled_nodes`.
_FULL = 10**6


class Footprint(Record):
    """What one pod of a workload requests, and the most pods on a node, in a zone and in all."""

    requests: ResourceVector
    on_node: int
    in_zone: int
    in_all: int


def slots_beside_requests(
    nodes: FreeNodes, requests: ResourceVector, per_node: int, requested: ResourceVector
) -> int:
    """Return the slots, at up to `per_node` on a node, however `requested` is split over them."""
    slots = [(count, free, min(per_node, pods_that_fit(free, requests))) for count, free in nodes]
    lost = sum(
        _lost_slots([(n, free[i], pods) for n, free, pods in slots if pods], request, requested[i])
        for i, request in enumerate(requests)
        if request and requested[i]
    )
    return max(sum(count * pods for count, _, pods in slots) - lost, 0)


def _lost_slots(nodes: list[tuple[int, int, int]], request: int, requested: int) -> int:
    """A node loses its first slot once its slack is used up, and one more with each `request`."""
    # The least that a slot can cost on each sort of node: as the first, or as one of all.
    costs = sorted(
        (min(free - pods * request + 1, (free - request + 1) // pods) or 1, count * pods)
        for count, free, pods in nodes
    )
    lost, left = 0, requested
    for cost, slots in costs:
        taken = min(slots, left // cost)
        lost, left = lost + taken, left - taken * cost
    return min(lost, sum(count for count, _, _ in nodes) + requested // request)


def slots_beside_pods(
    nodes: FreeNodes, requests: ResourceVector, per_node: int, others: Mapping[Footprint, int]
) -> int:
    """Return the slots that whole pods leave. `others` counts the workloads of each footprint."""
    slots = sum(count * min(per_node, pods_that_fit(free, requests)) for count, free in nodes)
    if per_node == 1 and slots:
        smallest = least(free for _, free in nodes if pods_that_fit(free, requests))
        return slots - _filled_nodes(slots, smallest, requests, others)
    lost = 0
    for other, workloads in others.items():
        pairs = zip(other.requests, requests, strict=True)
        slots_per_pod = max(ceil_div(theirs, ours) for theirs, ours in pairs if ours)
        lost += workloads * other.in_zone * min(per_node, slots_per_pod)
    return max(slots - lost, 0)


def _filled_nodes(
    nodes: int, free: ResourceVector, requests: ResourceVector, others: Mapping[Footprint, int]
) -> int:
    """Each other pod weighs the largest part that it pays, in any resource, of filling a node."""
    weights = dict.fromkeys(others, 0)
    for i, request in enumerate(requests):
        slack = free[i] - request
        if request and sum(n * o.on_node * o.requests[i] for o, n in others.items()) > slack:
            step = gcd(*(other.requests[i] for other in others))
            cost = (slack // step + 1) * step
            for other, weight in weights.items():
                weights[other] = max(weight, ceil_div(min(other.requests[i], cost) * _FULL, cost))

    def cannot_fill(count: int) -> bool:
        paid = (n * weights[o] * min(o.in_zone, count * o.on_node) for o, n in others.items())
        return sum(paid) < count * _FULL

    most = min(nodes, sum(workloads * other.in_zone for other, workloads in others.items()))
    return bisect_left(range(1, most + 1), True, key=cannot_fill)
