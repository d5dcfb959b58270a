"""Sorts alternatives into combinations: the folders of one target, or the releases of a cluster.

A combination takes one side of each choice, and all that is no choice. Sides are paired by their
names. Where those do not tell, a few are combined in every way, and many are paired in order.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice, product

from reslint.sources.environments.combination import Combination
from reslint.sources.environments.names import PRODUCTION, qualifiers_in, words_in
from reslint.sources.environments.pairing import ChosenNames, Pairing, Side, names_a_place
from reslint.wording import listed

#: Each combination is a simulation of the cluster, so unpaired sides give no more than this.
MOST_COMBINATIONS = 16
_Sides = Combination[Side]


class Alternatives:
    """The combinations of some sides, at least one of which has a choice."""

    def __init__(self, sides: Sequence[Side]) -> None:
        contested = [side for side in sides if side.choices]
        self._sides = [*contested, *(s for s in sides if s.environment and not s.choices)]
        self._contested = Counter(side.environment for side in contested if side.environment)
        self._pairing = Pairing(contested)
        self._workloads = Pairing([side for side in contested if side.has_workloads])
        self._with_workloads = [side for side in sides if side.has_workloads]
        self._are_too_many = False
        self._index = _ChoiceIndex()
        self._chosen: dict[_Sides, ChosenNames] = defaultdict(dict)
        #: The environments of the alternatives in each combination.
        self._named: dict[_Sides, set[str | None]] = defaultdict(set)
        #: Between them they judge each side. Each has the sides that it was made for.
        self.combinations = self._combined()
        shared = [side for side in sides if not (side.choices or side.environment)]
        for combination in self.combinations:
            combination.members += shared
        self._holders = _holders(self.combinations)
        self._keep_with_namesakes()

    def unjudged(self) -> list[Side]:
        """Return some sides that no name keeps apart and yet no combination holds, if any."""
        if not self._are_too_many:
            return []
        ways: list[tuple[list[Side], set[_Sides]]] = [([], set(self.combinations))]
        for sides in self._combinable():
            longer = []
            for way, holding in ways:
                chosen = self._pairing.names_of(way)
                for side in (s for s in sides if not self._pairing.is_mismatched(s, chosen)):
                    if not (both := holding.intersection(self._holders[side])):
                        return [*way, side]
                    longer.append(([*way, side], both))
            # Rivals that can run together would give more ways than there are combinations.
            ways = longer[: len(self.combinations)] or ways
        return []

    def _combined(self) -> dict[_Sides, list[Side]]:
        self._pair()
        paired = len(self._index.all)
        for way in self._every_way():
            names = self._workloads.whole_names_of(way)
            if any(not s.has_workloads and self._is_misplaced(s, names) for s in way):
                continue
            combination = self._index.new("")
            for side in way:
                self._place(side, combination)
            chosen = self._chosen[combination]
            combination.stand_ins = {s for s in way if self._pairing.belongs_elsewhere(s, chosen)}
        found = {combination: list(combination.members) for combination in self._index.all}
        self._complete()
        distinct = {frozenset(c.members): c for c in reversed(found)}
        kept = {*self._index.all[:paired], *distinct.values()}
        for combination in kept if len(kept) > paired else ():
            self._rename(combination)
        return {combination: own for combination, own in found.items() if combination in kept}

    def _pair(self) -> None:
        """Put each side into one combination."""
        counts, pairing = self._contested, self._pairing

        def suits(side: Side, combination: _Sides) -> bool:
            if counts[side.environment or ""] > (1 if side.choices else 0):
                may_join = side.environment in self._named[combination]
            else:
                may_join = self._may_join(side, combination)
            chosen = self._chosen[combination]
            return may_join and not (
                pairing.belongs_elsewhere(side, chosen) or pairing.is_unwanted(side, chosen)
            )

        def order(side: Side) -> tuple[bool, bool]:
            return not side.choices, counts[side.environment or ""] < 2

        for side in sorted(self._sides, key=order):
            suitable = (c for c in self._index.open_to(side) if suits(side, c))
            found = next(suitable, None)
            self._place(side, found or self._index.new(side.name))

    def _every_way(self) -> list[list[Side]]:
        """Return each way to take one of each set of rivals that no name rules out, if few."""
        ways: list[tuple[list[Side], ChosenNames]] = [([], {})]
        for sides in self._combinable():
            longer = (
                [*way, side]
                for way, chosen in ways
                for side in sides
                if not self._pairing.is_mismatched(side, chosen)
            )
            few = list(islice(longer, MOST_COMBINATIONS + 1))
            self._are_too_many |= len(few) > MOST_COMBINATIONS
            # A set that would make too many is paired in order, when a combination is completed.
            if 0 < len(few) <= MOST_COMBINATIONS:
                ways = [(way, self._pairing.names_of(way)) for way in few]
        return [way for way, _ in ways if len(way) > 1]

    def _complete(self) -> None:
        """Add to each combination a side of each choice that it has not made, the best first."""
        holders = {side: set(held) for side, held in _holders(self._index.all).items()}
        production_first = sorted(self._sides, key=lambda side: side.environment != PRODUCTION)
        for *drawbacks, side in product((False, True), (False, True), production_first):
            for combination in [c for c in self._index.open_to(side) if c not in holders[side]]:
                chosen, is_foreign = self._chosen[combination], self._is_foreign(side, combination)
                is_due = [is_foreign, self._pairing.is_unwanted(side, chosen)] == drawbacks
                if is_due and self._may_join(side, combination):
                    self._index.add(side, combination)
                    holders[side].add(combination)
                    is_lent = side.choices and is_foreign
                    if is_lent or self._pairing.belongs_elsewhere(side, chosen):
                        combination.stand_ins.add(side)

    def _keep_with_namesakes(self) -> None:
        """Take a side without workloads, such as `scaling-eu`, away from `web-us`."""
        chosen = {c: self._workloads.whole_names_of(c.members) for c in self.combinations}
        for side, places in self._holders.items():
            if not (wrong := {c for c in places if self._is_misplaced(side, chosen[c])}):
                continue
            # It has to be judged somewhere.
            right = (c for c in places if c not in wrong and side not in c.stand_ins)
            if (home := next(right, None)) is None:
                members = places[0].members
                home = Combination(side.name, list(members), set(members) - {side})
            self.combinations.setdefault(home, []).append(side)
            for combination in wrong:
                if side.has_workloads:
                    combination.stand_ins.add(side)
                else:
                    combination.members.remove(side)
                    if side.name in combination.name:
                        self._rename(combination)

    def _is_misplaced(self, side: Side, workloads: ChosenNames) -> bool:
        if not side.name or (side.has_workloads and (side.choices or not side.is_named)):
            return False
        if not side.has_workloads and self._is_left_over(side, workloads):
            return True
        return self._workloads.is_named_for_another(side, workloads)

    def _is_left_over(self, side: Side, workloads: ChosenNames) -> bool:
        """True too for `scaling-lagos` beside `web-eu`, where nothing else is called `lagos`."""
        qualifiers = qualifiers_in(side.name) if side.can_protect else frozenset()
        if qualifiers and not qualifiers <= self._known_words and names_a_place(workloads):
            return True
        return self._pairing.lacks_its_namesake(side, workloads)

    @cached_property
    def _known_words(self) -> frozenset[str]:
        names = {n for side in self._with_workloads for n in (side.name, *side.workload_names)}
        return frozenset().union(*map(words_in, names))

    def _place(self, side: Side, combination: _Sides) -> None:
        self._index.add(side, combination)
        self._pairing.add(side, self._chosen[combination])
        if side.choices and side.environment:
            self._named[combination].add(side.environment)

    def _rename(self, combination: _Sides) -> None:
        combination.name = listed(side.name for side in self._pairing.telling(combination.members))

    def _combinable(self) -> Iterator[list[Side]]:
        for rivals in self._pairing.rivals:
            yield [side for side in rivals if side.has_workloads or not side.environment]

    def _is_foreign(self, side: Side, combination: _Sides) -> bool:
        return side.environment not in (None, *self._named[combination])

    def _may_join(self, side: Side, combination: _Sides) -> bool:
        """Another environment lends pods, which take room. Its autoscalers would hide a fault."""
        if not self._is_foreign(side, combination):
            return True
        if not side.choices and side.environment in self._contested:
            return False
        return not self._named[combination] or side.has_workloads


class _ChoiceIndex:
    """Combinations by the choices that they have made, so that many take no quadratic time."""

    def __init__(self) -> None:
        self.all: list[_Sides] = []
        self._place: dict[_Sides, int] = {}
        #: By choice, how many of the first combinations have made it.
        self._decided: Counter[Hashable] = Counter()
        #: By choice and version, the places of those that have taken it.
        self._takers: dict[tuple[Hashable, Hashable], set[int]] = defaultdict(set)

    def new(self, name: str) -> _Sides:
        self.all.append(Combination(name))
        self._place[self.all[-1]] = len(self._place)
        return self.all[-1]

    def open_to(self, side: Side) -> Iterator[_Sides]:
        """Yield those that agree with a side, in order."""
        key = max(side.choices, key=self._decided.__getitem__, default=None)
        start, takers = self._decided[key], self._takers[key, side.choices.get(key)]
        places = chain(sorted(n for n in takers if n < start), range(start, len(self.all)))
        return (self.all[n] for n in places if self.all[n].agrees_with(side.choices))

    def add(self, side: Side, combination: _Sides) -> None:
        combination.add(side, side.choices)
        for key, version in side.choices.items():
            self._takers[key, version].add(self._place[combination])
            while (n := self._decided[key]) < len(self.all) and key in self.all[n].choices:
                self._decided[key] += 1


def _holders(combinations: Iterable[_Sides]) -> dict[Side, list[_Sides]]:
    found = defaultdict(list)
    for combination in combinations:
        for side in combination.members:
            found[side].append(combination)
    return found
