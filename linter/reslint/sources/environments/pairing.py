"""Matches the alternatives of different releases by name: `web-eu` goes with `pay-eu`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache

from msgspec import Struct, field

from reslint.read.document import Document
from reslint.record import Record
from reslint.sources.environments.combination import Choices
from reslint.sources.environments.names import SHARED, environment_of, sort_of, words_in

_Words = frozenset[str]
_words = cache(words_in)
#: What is called so serves every place that has no copy of its own.
_DEFAULTS = frozenset({*SHARED, "base"})


class Side(Struct, eq=False):
    """A release, or a part of one target's folders, that may have alternatives."""

    name: str = ""
    choices: Choices = field(default_factory=dict)
    has_workloads: bool = False
    #: It has a PodDisruptionBudget or an autoscaler, which would hide another's fault.
    can_protect: bool = False
    #: The one that it is named after, such as `staging`.
    environment: str | None = None
    #: Its name surely says where it is deployed, and not only what it is.
    is_named: bool = False
    #: The names and the namespaces of its workloads.
    workload_names: Collection[str] = ()


def workload_names(documents: Iterable[Document], kinds: Collection[str]) -> set[str]:
    workloads = (document for document in documents if document.kind in kinds)
    return {name for workload in workloads for name in (workload.name, workload.namespace)}


class _Name(Record):
    """The words that tell an alternative from its rivals, and those of each of them."""

    words: _Words
    rivals: frozenset[_Words]
    #: It names no place: it is called `default`, or is unlike the names of its rivals.
    is_default: bool = False


#: The names of the alternatives in a combination, each with the sets of rivals that have it.
ChosenNames = dict[_Name, set[int]]


class Pairing:
    """Alternatives in sets of rivals, and which go together across the sets."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self.rivals = list(_sets_of_rivals(sides))
        self._names: dict[Side, _Name] = {}
        self._set_of: dict[Side, int] = {}
        for index, rivals in enumerate(self.rivals):
            words = {side: _words(side.name) for side in rivals}
            in_all = _without_environments(frozenset.intersection(*words.values()))
            common = {word for word in in_all if not sort_of(word)}
            every = frozenset(own - common for own in words.values())
            for side in rivals:
                own = words[side] - common
                is_default = own <= _DEFAULTS or not (common or side.is_named)
                self._names[side] = _Name(own, every, is_default)
            self._set_of |= dict.fromkeys(rivals, index)
        self._by_word = cache(_by_word)
        self._best = cache(self._best_likeness)
        uses = Counter(
            w for rivals in self.rivals for w in self._by_word(self._names[rivals[0]].rivals)
        )
        shared = frozenset(word for word in uses if uses[word] > 1)
        shortened = cache(lambda rivals: frozenset(words & shared for words in rivals))
        #: A word that only one set uses pairs nothing. Without those, most names are the same.
        self._short_names = {
            side: _Name(name.words & shared, shortened(name.rivals))
            for side, name in self._names.items()
        }

    def belongs_elsewhere(self, side: Side, chosen: ChosenNames) -> bool:
        """Whether it is more like a rival of one of them than like that one."""
        return any(self._prefers_a_rival(a.words, b) for a, b in self._pairs(side, chosen))

    def is_unwanted(self, side: Side, chosen: ChosenNames) -> bool:
        """Whether one of them is more like a rival of it."""
        return any(self._prefers_a_rival(b.words, a) for a, b in self._pairs(side, chosen))

    def is_mismatched(self, side: Side, chosen: ChosenNames) -> bool:
        """Whether it and one of them each have a better match, so that they never meet."""
        return any(
            self._prefers_a_rival(own.words, other) and self._prefers_a_rival(other.words, own)
            for own, other in self._pairs(side, chosen)
        )

    def is_named_for_another(self, side: Side, chosen: ChosenNames) -> bool:
        """Whether more than an environment in its name points away from one of them."""
        words = _words(side.name)
        others = _without_environments(words)
        return any(
            (self._prefers_a_rival(words, name) and self._prefers_a_rival(others, name))
            or (side.can_protect and _differ_in_one_sort(others, name.words))
            for name, sets in chosen.items()
            if sets != {self._set_of.get(side)}
        )

    def lacks_its_namesake(self, side: Side, chosen: ChosenNames) -> bool:
        """True for `scaling-tokyo` beside `web-us`, if its rival `scaling-eu` has a `web-eu`."""
        own = self._names.get(side)
        if own is None or own.is_default or not side.can_protect or side.environment:
            return False
        words = self._by_word(own.rivals).keys()
        placed = (name for name in chosen if not name.is_default)
        return any(
            known.isdisjoint(own.words) and _without_environments(frozenset(known & words))
            for known in (self._by_word(name.rivals).keys() for name in placed)
        )

    def whole_names_of(self, sides: Iterable[Side]) -> ChosenNames:
        """For the two questions above, which are also put about sides of no set."""
        return {self._names[side]: {self._set_of[side]} for side in sides if side in self._names}

    def names_of(self, sides: Iterable[Side]) -> ChosenNames:
        found: ChosenNames = {}
        for side in sides:
            self.add(side, found)
        return found

    def add(self, side: Side, chosen: ChosenNames) -> None:
        if side in self._names:
            chosen.setdefault(self._short_names[side], set()).add(self._set_of[side])

    def telling(self, sides: Iterable[Side]) -> Iterator[Side]:
        """Yield the alternatives among them, but for those that an earlier one's name implies."""
        seen: set[str] = set()
        for side in filter(self._names.__contains__, sides):
            words = self._names[side].words
            if not (words and words <= seen):
                yield side
            seen |= words

    def _pairs(self, side: Side, chosen: ChosenNames) -> Iterator[tuple[_Name, _Name]]:
        for other, sets in chosen.items() if side in self._names else ():
            if sets != {self._set_of[side]}:
                yield self._short_names[side], other

    def _prefers_a_rival(self, words: _Words, other: _Name) -> bool:
        return _likeness(words, other.words) < self._best(words, other.rivals)

    def _best_likeness(self, words: _Words, rivals: frozenset[_Words]) -> tuple[bool, int]:
        alike = (rival for word in words for rival in self._by_word(rivals).get(word, ()))
        return max((_likeness(words, rival) for rival in alike), default=(False, 0))


def names_a_place(chosen: ChosenNames) -> bool:
    """Whether more than an environment tells one of these alternatives from its rivals."""
    return any(_without_environments(name.words) for name in chosen if not name.is_default)


def _by_word(names: frozenset[_Words]) -> dict[str, list[_Words]]:
    found = defaultdict(list)
    for words in names:
        for word in words:
            found[word].append(words)
    return found


def _sets_of_rivals(sides: Sequence[Side]) -> Iterator[list[Side]]:
    """Yield the sides that a chain of choices links, in their order."""
    makers: dict[Hashable, list[Side]] = defaultdict(list)
    for side in sides:
        for key in side.choices:
            makers[key].append(side)
    rank = {side: index for index, side in enumerate(sides)}
    for first in sides:
        if any(key in makers for key in first.choices):
            found, waiting = {first}, [first]
            while waiting:
                new = {s for key in waiting.pop().choices for s in makers.pop(key, ())} - found
                found |= new
                waiting += new
            yield sorted(found, key=rank.__getitem__)


@cache
def _without_environments(words: _Words) -> _Words:
    return frozenset(word for word in words if not environment_of([word]))


def _differ_in_one_sort(own: _Words, other: _Words) -> bool:
    """Whether both name a region, say, and not the same."""
    sorts = set(map(sort_of, own)).intersection(map(sort_of, other))
    return bool(sorts - {None, *map(sort_of, own & other)})


def _likeness(own: _Words, other: _Words) -> tuple[bool, int]:
    """The same environment counts for more than any other word."""
    shared = own & other
    return environment_of(list(shared)) is not None, len(shared)
