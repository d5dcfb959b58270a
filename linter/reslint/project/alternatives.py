"""Sorts the releases of one cluster into combinations that can be applied together.

Two releases that define the same workload are alternatives, as are the environments of one
target, and a chart's values files. A combination takes one side of each such choice, and all the
releases that are no choice. Sides are paired by their names. Where those do not tell, a few are
combined in every way, and many are paired in order.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from itertools import islice

import reslint_schemas
from reslint.model.kube.inventory import is_one_off, object_key
from reslint.project.members import Choices, Combination, Member, bearing_on, discovered_folder
from reslint.project.pairing import Company, Pairing
from reslint.sources.environment_names import environment_of, is_production
from reslint.sources.source import LoadedTarget
from reslint.wording import count, listed

#: Beside workloads, the kinds of which even an equal copy shows that two releases are one.
_TIED_TO_WORKLOADS = ("PodDisruptionBudget", "HorizontalPodAutoscaler", "ScaledObject")
_PRODUCTION = "production"
#: With more, and no known nodes, a combination leaves out the releases that cannot bear on it.
_FEW_COMBINATIONS = 4
#: Each combination is a simulation of the cluster, so unpaired sides give no more than this.
_MOST_COMBINATIONS = 16


def combinations(members: Sequence[Member]) -> tuple[list[Combination], list[str]]:
    """Return combinations that between them judge each member, and notes on those left out.

    Each keeps the members' order.
    """
    sides = _Sides(members)
    if not sides.choices:
        return [Combination(members=list(members))], []
    found = sides.combined()
    notes = [_too_many_note(unjudged)] if (unjudged := sides.unjudged(list(found))) else []
    first = next(iter(found))
    rank = {member: index for index, member in enumerate(members)}
    shared = [member for member in members if member not in sides.choices]
    are_nodes_known = members[0].settings.cluster.are_nodes_known
    for combination, own in found.items():
        others = [*combination.members[len(own) :], *shared]
        if len(found) > _FEW_COMBINATIONS and combination is not first and not are_nodes_known:
            others = bearing_on(own, others)
        combination.members = sorted([*own, *others], key=rank.__getitem__)
    sides.keep_with_namesakes(list(found))
    return list(found), notes


def _too_many_note(unjudged: Sequence[Member]) -> str:
    *others, last = (member.name for member in unjudged)
    return (
        f"Some alternatives are not judged together, such as {last} with {listed(others, most=3)}:"
        f" there are more than {_MOST_COMBINATIONS} combinations. End the names of those that run"
        " together in the same word, as in web-eu and api-eu."
    )


def alternatives_note(members: Sequence[Member]) -> str | None:
    """Say which targets are kept off each other's nodes, and by which object."""
    groups: dict[frozenset[LoadedTarget], str] = {}
    for (_, kind, namespace, name), owners in _repeated(members).items():
        if len({discovered_folder(m.source.target) or m.source for m in owners}) > 1:
            names = listed(dict.fromkeys(m.source.target.name or m.name for m in owners), most=3)
            groups.setdefault(
                frozenset(member.source for member in owners),
                f"{names} are taken for alternatives, which do not add up on the nodes:"
                f" each defines {kind} {namespace}/{name}.",
            )
    if not groups:
        return None
    first, *others = groups.values()
    more = f" The same goes for {count(len(others), 'more set')} of targets." if others else ""
    return first + more


class _Sides:
    """The members that have an alternative, and with them those named after an environment."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._workload_kinds = _workload_kinds(members[0])
        self.choices = _contested(members)
        self._environments = {member: _environment(member) for member in members}
        self._contested = {self._environments[member] for member in self.choices}
        self._pairing = Pairing(self.choices)
        self._company: dict[Combination, Company] = defaultdict(dict)
        if self.choices:
            others = (m for m in members if self._environments[m] and m not in self.choices)
            named = [m for m in others if _ends_in_environment(m) or not self._has_workloads(m)]
            self.choices |= {member: {} for member in named}
        self._are_too_many = False
        #: The environments of the alternatives in each combination.
        self._named: dict[Combination, set[str | None]] = defaultdict(set)

    def combined(self) -> dict[Combination, list[Member]]:
        """Return the combinations, each with the sides that it was made for."""
        found = {combination: list(combination.members) for combination in self._paired()}
        for combination in found:
            self._complete(combination)
        paired = len(found)
        seen = {frozenset(combination.members) for combination in found}
        for sides in self._every_way():
            combination = Combination()
            for member in sides:
                self._place(member, combination)
            self._complete(combination)
            company = self._company[combination]
            combination.stand_ins |= {
                m for m in sides if self._pairing.belongs_elsewhere(m, company)
            }
            if (members := frozenset(combination.members)) not in seen:
                seen.add(members)
                found[combination] = sides
        for combination in found if len(found) > paired else ():
            combination.name = listed(m.name for m in self._pairing.telling(combination.members))
        return found

    def unjudged(self, found: Sequence[Combination]) -> list[Member]:
        """Return some sides that no name keeps apart and yet no combination holds, if any."""
        if not self._are_too_many:
            return []
        holders: dict[Member, set[Combination]] = defaultdict(set)
        for combination in found:
            for member in combination.members:
                holders[member].add(combination)
        ways: list[tuple[list[Member], set[Combination]]] = [([], set(found))]
        for sides in self._combinable():
            longer = []
            for way, holding in ways:
                company = self._pairing.company(way)
                for side in (s for s in sides if not self._pairing.is_mismatched(s, company)):
                    if not (both := holding & holders[side]):
                        return [*way, side]
                    longer.append(([*way, side], both))
            # Rivals that can run together would give more ways than there are combinations.
            ways = longer[: len(found)] or ways
        return []

    def keep_with_namesakes(self, found: Sequence[Combination]) -> None:
        """Take a member without workloads, such as `scaling-eu`, away from `web-us`."""
        places: dict[Member, list[Combination]] = defaultdict(list)
        for combination in found:
            for member in combination.members:
                places[member].append(combination)
        sides = {c: [m for m in c.members if m in self._with_workloads] for c in found}
        for member in (member for member in places if not self._has_workloads(member)):
            wrong = [
                combination
                for combination in places[member]
                if any(self._pairing.is_named_for_a_rival(member, s) for s in sides[combination])
            ]
            # It has to be judged somewhere.
            if any(member not in c.stand_ins for c in set(places[member]).difference(wrong)):
                for combination in wrong:
                    combination.members.remove(member)
                    if member.name in combination.name:
                        telling = self._pairing.telling(combination.members)
                        combination.name = listed(side.name for side in telling)

    def _combinable(self) -> Iterator[list[Member]]:
        for rivals in self._pairing.rivals:
            yield [m for m in rivals if m in self._with_workloads or not self._environments[m]]

    def _every_way(self) -> list[list[Member]]:
        """Return each way to take one of each set of rivals that no name rules out, if few."""
        ways: list[tuple[list[Member], Company]] = [([], {})]
        for sides in self._combinable():
            longer = (
                [*way, side]
                for way, company in ways
                for side in sides
                if not self._pairing.is_mismatched(side, company)
            )
            few = list(islice(longer, _MOST_COMBINATIONS + 1))
            self._are_too_many |= len(few) > _MOST_COMBINATIONS
            # A set that would make too many is paired in order, when a combination is completed.
            if 0 < len(few) <= _MOST_COMBINATIONS:
                ways = [(way, self._pairing.company(way)) for way in few]
        return [way for way, _ in ways if len(way) > 1]

    def _paired(self) -> list[Combination]:
        """Put each side into one combination."""
        counts = Counter(self._environments[m] for m, choices in self.choices.items() if choices)
        del counts[None]
        found: list[Combination] = []

        def order(member: Member) -> tuple[bool, bool]:
            return not self.choices[member], counts[self._environments[member]] < 2

        for member in sorted(self.choices, key=order):
            choices, environment = self.choices[member], self._environments[member]
            if counts[environment] > (1 if choices else 0):
                candidates = (c for c in found if environment in self._named[c])
            else:
                candidates = (c for c in found if self._may_join(member, c))
            agreeing = (c for c in candidates if c.agrees_with(choices))
            combination = next((c for c in agreeing if self._suits(member, c)), None)
            if combination is None:
                found.append(combination := Combination(member.name))
            self._place(member, combination)
        return found

    def _place(self, member: Member, combination: Combination) -> None:
        combination.add(member, self.choices[member])
        self._pairing.add(member, self._company[combination])
        if self.choices[member] and self._environments[member]:
            self._named[combination].add(self._environments[member])

    def _suits(self, member: Member, combination: Combination) -> bool:
        pairing, company = self._pairing, self._company[combination]
        return not (
            pairing.belongs_elsewhere(member, company) or pairing.is_unwanted(member, company)
        )

    def _complete(self, combination: Combination) -> None:
        """Add a side of each choice that it has not made."""
        taken = set(combination.members)
        company = self._company[combination]

        def order(side: Member) -> tuple[bool, bool]:
            return self._is_foreign(side, combination), self._pairing.is_unwanted(side, company)

        others = (m for m in self._production_first if m not in taken)
        for member in sorted(
            (m for m in others if combination.agrees_with(self.choices[m])), key=order
        ):
            choices = self.choices[member]
            if combination.agrees_with(choices) and self._may_join(member, combination):
                combination.add(member, choices)
                is_foreign = choices and self._is_foreign(member, combination)
                if is_foreign or self._pairing.belongs_elsewhere(member, company):
                    combination.stand_ins.add(member)

    def _is_foreign(self, member: Member, combination: Combination) -> bool:
        return self._environments[member] not in (None, *self._named[combination])

    def _may_join(self, member: Member, combination: Combination) -> bool:
        """Another environment lends pods, which take room. Its autoscalers would hide a fault."""
        if not self._is_foreign(member, combination):
            return True
        if not self.choices[member] and self._environments[member] in self._contested:
            return False
        return not self._named[combination] or member in self._with_workloads

    @cached_property
    def _with_workloads(self) -> set[Member]:
        return set(filter(self._has_workloads, self.choices))

    def _has_workloads(self, member: Member) -> bool:
        return any(d.kind in self._workload_kinds for d in member.environment.documents)

    @cached_property
    def _production_first(self) -> list[Member]:
        return sorted(self.choices, key=lambda side: self._environments[side] != _PRODUCTION)


def _environment(member: Member) -> str | None:
    """`staging`, for `web-staging`, `charts/web@staging` and `web/overlays/staging`."""
    steps = member.name.replace("@", "/envs/").split("/")
    if (step := environment_of(steps)) is None:
        return None
    if is_production(step):
        return _PRODUCTION
    return environment_of(step.replace("_", "-").split("-")) or step


def _ends_in_environment(member: Member) -> bool:
    """True for `tools-dev` and `dev/tools`. In `dev-portal`, the word may be part of the name."""
    step = environment_of(member.name.replace("@", "/envs/").split("/")) or ""
    return environment_of(re.split("[-_.]", step)[-1:]) is not None or not environment_of([step])


def _workload_kinds(member: Member) -> set[str]:
    described = (*member.settings.kinds, *reslint_schemas.load("kinds"))
    return {description["kind"] for description in described}


def _repeated(members: Sequence[Member]) -> dict[tuple[str, str, str, str], list[Member]]:
    """Return the objects that make alternatives of several targets, each with who defines it."""
    kinds = {*_TIED_TO_WORKLOADS, *_workload_kinds(members[0])}
    owners = defaultdict(list)
    for member in members:
        for document in member.environment.documents:
            if document.kind in kinds and not is_one_off(document):
                owners[object_key(document, member.namespace)].append(member)
    return {key: same for key, same in owners.items() if len({m.source for m in same}) > 1}


def _contested(members: Sequence[Member]) -> dict[Member, Choices]:
    """Return the members that have an alternative, each with the choices that show it."""
    made: dict[Member, Choices] = {member: dict(_choices_of_target(member)) for member in members}
    for key, owners in _repeated(members).items():
        for member in owners:
            made[member][key] = member.source
    distinct = {choice for choices in made.values() for choice in choices.items()}
    versions = Counter(key for key, _ in distinct)
    contested = {
        member: {key: version for key, version in choices.items() if versions[key] > 1}
        for member, choices in made.items()
    }
    return {member: choices for member, choices in contested.items() if choices}


def _choices_of_target(member: Member) -> Iterator[tuple[Hashable, Hashable]]:
    yield member.source, member
    if folder := discovered_folder(member.source.target):
        yield folder, member.source
