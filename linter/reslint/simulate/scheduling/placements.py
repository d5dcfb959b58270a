"""What is asked of a problem's placements, whether a search or a closed form answers."""

from typing import Protocol

from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.results import Range

#: One placement: for each node set, the subject's ready pods on each node that has any.
PodsPerNode = tuple[tuple[int, ...], ...]


class Placements(Protocol):
    """Every way in which the subject's pods may be placed. `without_*` count the pods left."""

    problem: SchedulingProblem
    is_exact: bool

    @property
    def ready(self) -> Range: ...

    def without_zone(self, zone: str | None) -> Range: ...

    def without_fullest(self, nodes: int) -> Range:
        """Lose that many nodes, those with the most pods."""

    def without_node(self, node_set: int) -> Range: ...

    def most_on_node(self, node_set: int) -> int: ...

    def worst(self, zone: str | None) -> PodsPerNode:
        """Return a placement that suffers most from the loss of this zone, or else of a node."""


def left_after(placements: Placements, zone: str | None) -> Range:
    """Return the pods that are left by the loss of this zone, or else of the fullest node."""
    return placements.without_fullest(1) if zone is None else placements.without_zone(zone)


def packed(pods: int, per_node: int) -> tuple[int, ...]:
    """Put the pods on as few nodes as can be."""
    full, rest = divmod(pods, per_node or 1)
    return (per_node,) * full + ((rest,) if rest else ())


def evenly(pods: int, limits: list[int]) -> list[int]:
    """Divide the pods as evenly as the limits allow."""
    counts = [0] * len(limits)
    for done, index in enumerate(sorted(range(len(limits)), key=limits.__getitem__)):
        counts[index] = min(limits[index], pods // (len(limits) - done))
        pods -= counts[index]
    return counts
