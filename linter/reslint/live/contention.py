"""Whether other evicted pods could take the places that a replacement needs.

The scheduler chooses among the nodes that fit by score, and takes the pods in any order.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from reslint.live.snapshot import LivePod


class Mover(NamedTuple):
    """A replacement that has found a node."""

    pod: LivePod
    needs: Mapping[str, int]
    #: The nodes that pass every filter but that of room.
    nodes: frozenset[str]
    #: For enough of those that could take it, what each would have left if it came first.
    spare: Mapping[str, Mapping[str, int]]


def may_be_crowded_out(mover: Mover, rivals: Sequence[Mover]) -> bool:
    """False is sure: a node is full only once the rivals on it exceed what it can spare.

    That takes a number of them, and an amount of some resource. There are only so many of each.
    """
    if len(rivals) < len(mover.spare):
        return False
    demands = {name: [rival.needs.get(name, 0) for rival in rivals] for name in mover.needs}
    largest = {name: most for name, amounts in demands.items() if (most := max(amounts))}
    pods_to_fill = [
        min(
            (spare[name] // most + 1 for name, most in largest.items() if name in spare),
            default=len(rivals) + 1,
        )
        for spare in mover.spare.values()
    ]
    filled_by_amount = sum(
        _affordable([s[name] + 1 for s in mover.spare.values() if name in s], sum(demands[name]))
        for name in largest
    )
    return min(_affordable(pods_to_fill, len(rivals)), filled_by_amount) >= len(mover.spare)


def _affordable(costs: Sequence[int], total: int) -> int:
    return sum(spent <= total for spent in accumulate(sorted(costs)))
