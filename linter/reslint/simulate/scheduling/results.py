"""What the searches and the closed forms answer with, and how several answers combine."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeVar

DrainStatus = Literal["completes", "blocked", "depends", "unknown"]
RolloutStatus = Literal["completes", "stuck", "depends", "unknown"]
_Status = TypeVar("_Status", DrainStatus, RolloutStatus)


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


def combined_status(statuses: Iterable[_Status]) -> _Status:
    """Return the status that holds when any one of these may be the true one."""
    distinct = set(statuses)
    if len(distinct) == 1:
        return distinct.pop()
    return "unknown" if distinct == {"unknown", "completes"} else "depends"
