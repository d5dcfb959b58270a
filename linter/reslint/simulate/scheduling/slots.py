"""The pods that some nodes are sure to have room for, wherever their neighbours land."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Mapping
from math import gcd
from typing import NamedTuple

from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit

#: An amount of each of `Room.resources`.
Vector = tuple[int, ...]
#: What it takes to close a node to a pod, in the weights of `_closed_nodes`.
_CLOSED = 10**6


class Share(NamedTuple):
    """What one pod of a workload needs, and the most of them on a node, in a zone and in all."""

    needs: Vector
    on_node: int
    in_zone: int
    in_all: int


def in_one_zone(shares: Mapping[Share, int]) -> Counter[Share]:
    """As if the whole cluster were one zone."""
    merged: Counter[Share] = Counter()
    for share, workloads in shares.items():
        merged[share._replace(in_zone=share.in_all)] += workloads
    return merged


def sure_slots(nodes: list[tuple[int, Vector]], needs: Vector, most: int, load: Vector) -> int:
    """The pods, at `most` to a node, that fit on (count, room) nodes wherever `load` lands."""
    held = [(count, room, min(most, pods_that_fit(room, needs))) for count, room in nodes]
    lost = sum(
        _lost_slots([(n, room[index], pods) for n, room, pods in held if pods], need, load[index])
        for index, need in enumerate(needs)
        if need and load[index]
    )
    return max(sum(count * pods for count, _, pods in held) - lost, 0)


def _lost_slots(nodes: list[tuple[int, int, int]], need: int, load: int) -> int:
    """A node loses its first slot once its slack is used up, and one more with each `need`."""
    # The least that a slot can cost on each sort of node: as the first, or as one of all.
    prices = sorted(
        (min(room - pods * need + 1, (room - need + 1) // pods) or 1, count * pods)
        for count, room, pods in nodes
    )
    lost, left = 0, load
    for price, slots in prices:
        taken = min(slots, left // price)
        lost, left = lost + taken, left - taken * price
    return min(lost, sum(count for count, _, _ in nodes) + load // need)


def sure_slots_among(
    nodes: list[tuple[int, Vector]], needs: Vector, most: int, others: Mapping[Share, int]
) -> int:
    """As `sure_slots`, but knowing that the load comes in whole pods, from so many workloads."""
    held = [(count, room, min(most, pods_that_fit(room, needs))) for count, room in nodes]
    slots = sum(count * pods for count, _, pods in held)
    if most == 1 and slots:
        rooms = [room for _, room, pods in held if pods]
        return slots - _closed_nodes(
            slots, tuple(map(min, zip(*rooms, strict=True))), needs, others
        )
    lost = 0
    for share, workloads in others.items():
        sizes = (-(-taken // need) for taken, need in zip(share.needs, needs, strict=True) if need)
        lost += workloads * share.in_zone * min(most, max(sizes))
    return max(slots - lost, 0)


def _closed_nodes(nodes: int, room: Vector, needs: Vector, others: Mapping[Share, int]) -> int:
    """A pod weighs the largest part that it pays, in any resource, of closing a node."""
    weights = dict.fromkeys(others, 0)
    for index, need in enumerate(needs):
        slack = room[index] - need
        if need and sum(n * s.on_node * s.needs[index] for s, n in others.items()) > slack:
            step = gcd(*(share.needs[index] for share in others))
            price = (slack // step + 1) * step
            for share, weight in weights.items():
                weights[share] = max(weight, -(-min(share.needs[index], price) * _CLOSED // price))

    def stays_open(closed: int) -> bool:
        paid = (n * weights[s] * min(s.in_zone, closed * s.on_node) for s, n in others.items())
        return sum(paid) < closed * _CLOSED

    most = min(nodes, sum(workloads * share.in_zone for share, workloads in others.items()))
    return bisect_left(range(1, most + 1), True, key=stays_open)
