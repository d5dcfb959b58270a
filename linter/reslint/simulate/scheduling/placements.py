"""What is asked of the placements of a scene, whichever way they are worked out."""

from __future__ import annotations

from typing import Protocol

from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.results import Range

#: For each site, the workload's ready pods on each node that has any.
Picture = tuple[tuple[int, ...], ...]


class Placements(Protocol):
    @property
    def problem(self) -> SchedulingProblem: ...

    @property
    def is_exact(self) -> bool: ...

    @property
    def ready(self) -> Range: ...

    def without_zone(self, zone: str | None) -> Range: ...

    def without_fullest(self, nodes: int) -> Range:
        """The survivors of the loss of that many nodes, those with the most pods."""

    def without_node(self, site: int) -> Range: ...

    def most_on_node(self, site: int) -> int: ...

    def worst(self, zone: str | None) -> Picture:
        """A placement that suffers most from the loss of this zone, or else of a node."""


def packed(pods: int, most: int) -> tuple[int, ...]:
    """On as few nodes as can be."""
    full, rest = divmod(pods, most or 1)
    return (most,) * full + (rest,) * bool(rest)


def levelled(pods: int, limits: list[int]) -> list[int]:
    """As evenly as the limits allow."""
    shares = [0] * len(limits)
    for done, index in enumerate(sorted(range(len(limits)), key=limits.__getitem__)):
        shares[index] = min(limits[index], pods // (len(limits) - done))
        pods -= shares[index]
    return shares
