"""Where the names of a target, its folders and a file say that an object is deployed."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise, takewhile

from reslint.record import Record
from reslint.sources.environments.names import (
    FOLDERS,
    PROTECTING,
    SHARED,
    environment_of,
    is_production,
    sort_of,
    stages_in,
)

_Words = frozenset[str]
_SPELLINGS = {"stag": "staging", "development": "dev"}
#: Unlike `canary` or `preview`, these name an environment even where a workload is called so.
_UNMISTAKABLE = frozenset({"prod", "preprod", "nonprod", "staging", "dev", "qa", "uat"})
_OF_NO_ENVIRONMENT = frozenset({*SHARED, "base", "all"})


class Destination(Record):
    """Each part is empty where the names do not tell it."""

    #: Such as `prod`.
    stages: _Words
    #: Such as `us`, `east` and `1`.
    place: _Words
    #: The folders below `clusters`.
    clusters: _Words

    def differs_from(self, other: Destination) -> bool:
        """`prod-eu` differs from `prod-us`, and not from `prod` or `eu`."""
        # `nonprod` stands for every stage but one.
        vague = set() if "prod" in self.stages | other.stages else {"nonprod"}
        pairs = (
            (self.stages - vague, other.stages - vague),
            (self.place, other.place),
            (self.clusters, other.clusters),
        )
        return any(ours - theirs and theirs - ours for ours, theirs in pairs)

    def is_like(self, other: Destination) -> bool:
        """Whether both name the same, and nothing that differs."""
        shared = (self.stages & other.stages, self.place & other.place)
        return any((*shared, self.clusters & other.clusters)) and not self.differs_from(other)

    def without_name(self, workload: str) -> Destination:
        """`link-preview/` and `contact-us/` name no environment for a workload of that name."""
        own = set(_words(workload)) - _UNMISTAKABLE
        return Destination(self.stages - own, self.place - own, self.clusters)


ANYWHERE = Destination(frozenset(), frozenset(), frozenset())


def destination_of(paths: Iterable[Sequence[str]]) -> Destination:
    """A later stage, as in `prod/hpa-staging`, replaces an earlier one; `canary` is added."""
    stages: set[str] = set()
    place: set[str] = set()
    clusters: set[str] = set()
    for parent, step in (
        pair for steps in paths for pair in pairwise(["", *map(str.lower, steps)])
    ):
        own_stages, own_place = _named_by(step)
        if own_stages & _UNMISTAKABLE:
            stages -= _UNMISTAKABLE
        stages |= own_stages
        place |= own_place
        # An overlay may as well be a size or a feature.
        is_environment = parent in FOLDERS and parent != "overlays"
        if is_environment and not (own_stages or own_place or step in _OF_NO_ENVIRONMENT):
            (clusters if parent == "clusters" else stages).add(step)
    return Destination(frozenset(stages), frozenset(place), frozenset(clusters))


@cache
def _named_by(step: str) -> tuple[_Words, _Words]:
    """Return the stages and the place. Most words count only at the end: not in `dev-portal`."""
    words = [word for word in _words(step) if not re.fullmatch(PROTECTING, word)]
    ending = list(takewhile(_may_be_a_destination, reversed(words)))
    stages = {word for word in (*ending, *stages_in([step])) if environment_of([word])}
    place = {word for word in ending if word not in stages}
    has_region = "region" in map(sort_of, place)
    return frozenset(map(_spelled, stages)), frozenset(place if has_region else ())


def _words(name: str) -> list[str]:
    joined = re.sub(r"(?<![a-z])(pre|non)[-_](?=prod)", r"\1", name)
    return re.findall(r"[^\W_]+", joined.replace("preproduction", "preprod"))


def _may_be_a_destination(word: str) -> bool:
    return bool(environment_of([word])) or sort_of(word) in ("region", "direction", "number")


def _spelled(stage: str) -> str:
    """Return the one spelling of a stage, without its number."""
    word = "prod" if is_production(stage) else next(stages_in([stage]))
    return _SPELLINGS.get(word, word)
