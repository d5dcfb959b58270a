"""Matches the alternatives of different releases by name: `web-eu` goes with `pay-eu`."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import cache
from typing import NamedTuple

from reslint.project.members import Choices, Member
from reslint.sources.environment_names import environment_of, is_production, stages_in

_Words = frozenset[str]


class _Name(NamedTuple):
    """The words that tell an alternative from its rivals, and those of each of them."""

    words: _Words
    rivals: frozenset[_Words]


class Pairing:
    """The alternatives of a cluster in sets of rivals, and which go together across the sets."""

    def __init__(self, choices: Mapping[Member, Choices]) -> None:
        self.rivals = list(_sets_of_rivals(choices))
        self._names: dict[Member, _Name] = {}
        self._set_of: dict[Member, int] = {}
        for index, rivals in enumerate(self.rivals):
            words = {member: _words(member.name) for member in rivals}
            common = {w for w in frozenset.intersection(*words.values()) if not environment_of([w])}
            every = frozenset(own - common for own in words.values())
            self._names |= {member: _Name(words[member] - common, every) for member in rivals}
            self._set_of |= dict.fromkeys(rivals, index)
        self._best = cache(lambda words, rivals: max(_likeness(words, other) for other in rivals))

    def belongs_elsewhere(self, member: Member, company: "Company") -> bool:
        """Whether it is more like a rival of one of them than like that one."""
        return any(self._prefers_a_rival(*pair) for pair in self._pairs(member, company))

    def is_unwanted(self, member: Member, company: "Company") -> bool:
        """Whether one of them is more like a rival of it."""
        return any(self._prefers_a_rival(b, a) for a, b in self._pairs(member, company))

    def is_mismatched(self, member: Member, company: "Company") -> bool:
        """Whether it and one of them each have a better match, so that they never meet."""
        return any(
            self._prefers_a_rival(own, other) and self._prefers_a_rival(other, own)
            for own, other in self._pairs(member, company)
        )

    def is_named_for_a_rival(self, member: Member, side: Member) -> bool:
        """Whether more than an environment in its name points to a rival of `side`."""
        if side not in self._names or self._set_of[side] == self._set_of.get(member):
            return False
        words, name = _words(member.name), self._names[side]
        if not self._prefers_a_rival(_Name(words, frozenset()), name):
            return False
        others = frozenset(word for word in words if not environment_of([word]))
        return self._prefers_a_rival(_Name(others, frozenset()), name)

    def company(self, members: Iterable[Member]) -> "Company":
        found: Company = {}
        for member in members:
            self.add(member, found)
        return found

    def add(self, member: Member, company: "Company") -> None:
        if member in self._names:
            company.setdefault(self._names[member], set()).add(self._set_of[member])

    def telling(self, members: Iterable[Member]) -> Iterator[Member]:
        """Yield the alternatives among them, but for those that an earlier one's name implies."""
        seen: set[str] = set()
        for member in filter(self._names.__contains__, members):
            words = self._names[member].words
            if not (words and words <= seen):
                yield member
            seen |= words

    def _pairs(self, member: Member, company: "Company") -> Iterator[tuple[_Name, _Name]]:
        for other, sets in company.items() if member in self._names else ():
            if sets != {self._set_of[member]}:
                yield self._names[member], other

    def _prefers_a_rival(self, own: _Name, other: _Name) -> bool:
        return _likeness(own.words, other.words) < self._best(own.words, other.rivals)


#: The names of some alternatives, each with the sets of rivals that have it. Most have the same.
Company = dict[_Name, set[int]]


def _sets_of_rivals(choices: Mapping[Member, Choices]) -> Iterator[list[Member]]:
    """Yield the members that a chain of choices links, in their order."""
    makers: dict[Hashable, list[Member]] = defaultdict(list)
    for member, made in choices.items():
        for key in made:
            makers[key].append(member)
    rank = {member: index for index, member in enumerate(choices)}
    for first, made in choices.items():
        if any(key in makers for key in made):
            found, waiting = {first}, [first]
            while waiting:
                new = {m for key in choices[waiting.pop()] for m in makers.pop(key, ())} - found
                found |= new
                waiting += new
            yield sorted(found, key=rank.__getitem__)


@cache
def _words(name: str) -> _Words:
    found: set[str] = set()
    for word in re.findall(r"(?:(?:pre|non)-(?=prod))?[^\W_]+", name.lower()):
        found.update(list(stages_in([word.replace("-", "")])) or [word])
        if is_production(word):
            found.add("prod")
    return frozenset(found)


def _likeness(own: _Words, other: _Words) -> tuple[bool, int]:
    """The same environment counts for more than any other word."""
    shared = own & other
    return environment_of(list(shared)) is not None, len(shared)
