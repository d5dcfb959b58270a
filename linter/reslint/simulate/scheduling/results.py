"""What the searches and the closed forms answer with, and how several answers combine."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol, TypeVar

from reslint.simulate.scheduling.problem import SchedulingProblem

DrainStatus = Literal["completes", "blocked", "depends", "unknown"]
RolloutStatus = Literal["completes", "stuck", "depends", "unknown"]
Status = TypeVar("Status", DrainStatus, RolloutStatus)
#: One placement: for each node set, the subject's ready pods on each node that has any.
PodsPerNode = tuple[tuple[int, ...], ...]


class Range(NamedTuple):
    """A number of pods, over every placement that the hard constraints allow."""

    min: int
    max: int

    def __str__(self) -> str:
        return str(self.min) if self.min == self.max else f"{self.min}–{self.max}"


def span(values: Iterable[int]) -> Range:
    values = list(values)
    return Range(min(values), max(values))


def hull(ranges: Iterable[Range]) -> Range:
    """Return the narrowest range that covers all of these."""
    return span(end for ends in ranges for end in ends)


def combined_status(statuses: Iterable[Status]) -> Status:
    """Return the status that holds when any one of these may be the true one."""
    distinct = set(statuses)
    if len(distinct) == 1:
        return distinct.pop()
    return "unknown" if distinct == {"unknown", "completes"} else "depends"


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
