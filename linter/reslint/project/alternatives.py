"""Tells which releases of one cluster are alternatives, and which can be applied together.

Two releases that define the same workload are alternatives, as are the environments of one
target, and a chart's values files. So are two environments that define the same Service.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from reslint.model.kube.inventory import is_one_off, object_key
from reslint.project.members import Member, bearing_on, discovered_folder
from reslint.sources.environments.alternatives import MOST_COMBINATIONS, Alternatives
from reslint.sources.environments.combination import Choices, Combination
from reslint.sources.environments.names import environment_named, environment_of, steps_of
from reslint.sources.environments.pairing import Side, workload_names
from reslint.sources.source import LoadedTarget
from reslint.sources.workloads import TIED_TO_WORKLOADS, workload_kinds
from reslint.wording import count, listed

#: With more, and no known nodes, a combination leaves out the releases that cannot bear on it.
_FEW_COMBINATIONS = 4


def combinations(members: Sequence[Member]) -> tuple[list[Combination[Member]], list[str]]:
    """Return combinations that between them judge each member, and notes on those left out.

    Each keeps the members' order.
    """
    if not (choices := _contested(members)):
        return [Combination(members=list(members))], []
    kinds = workload_kinds(members[0].settings)
    member_of = {_side(member, choices.get(member, {}), kinds): member for member in members}
    alternatives = Alternatives(list(member_of))
    rank = {member: index for index, member in enumerate(members)}
    are_nodes_known = members[0].settings.cluster.are_nodes_known
    are_many = len(alternatives.combinations) > _FEW_COMBINATIONS
    particular = {m: s.environment for s, m in member_of.items() if s.choices or s.environment}
    found: list[Combination[Member]] = []
    for sides, made_for in alternatives.combinations.items():
        held = [member_of[side] for side in sides.members]
        if found and are_many and not are_nodes_known:
            own = [member_of[side] for side in made_for if side in sides.members]
            held = list({*own, *bearing_on(own, held)})
        stand_ins = {member_of[side] for side in sides.stand_ins}
        combination = Combination(sides.name, sorted(held, key=rank.__getitem__), stand_ins)
        combination.particular, combination.lent = particular, stand_ins & particular.keys()
        found.append(combination)
    return found, [_too_many_note(unjudged)] if (unjudged := alternatives.unjudged()) else []


def _too_many_note(unjudged: Sequence[Side]) -> str:
    *others, last = (side.name for side in unjudged)
    return (
        f"Some alternatives are not judged together, such as {last} with {listed(others, most=3)}:"
        f" there are more than {MOST_COMBINATIONS} combinations. End the names of those that run"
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


def _side(member: Member, choices: Choices, workload_kinds: set[str]) -> Side:
    kinds = {document.kind for document in member.environment.documents}
    has_workloads = not kinds.isdisjoint(workload_kinds)
    can_be_named = choices or not has_workloads or _ends_in_environment(member)
    environment = environment_named(member.name) if can_be_named else None
    can_protect = not kinds.isdisjoint(TIED_TO_WORKLOADS)
    names = workload_names(member.environment.documents, workload_kinds)
    return Side(member.name, choices, has_workloads, can_protect, environment, workload_names=names)


def _ends_in_environment(member: Member) -> bool:
    """True for `tools-dev` and `dev/tools`. In `dev-portal`, the word may be part of the name."""
    step = environment_of(steps_of(member.name)) or ""
    return environment_of(re.split("[-_.]", step)[-1:]) is not None or not environment_of([step])


def _repeated(members: Sequence[Member]) -> dict[tuple[str, str, str, str], list[Member]]:
    """Return the objects that make alternatives of several targets, each with who defines it."""
    kinds = {*TIED_TO_WORKLOADS, *workload_kinds(members[0].settings)}
    owners, of_services = defaultdict(list), defaultdict(list)
    for member in members:
        for document in member.environment.documents:
            if document.kind in kinds and not is_one_off(document):
                owners[object_key(document, member.namespace)].append(member)
            elif document.kind == "Service":
                of_services[object_key(document, member.namespace)].append(member)
    for key, same in of_services.items():  # `blue` and `green` may share one, and run together.
        named = [m for m in same if same[1:] and _ends_in_environment(m)]
        environments = {m: name for m in named if (name := environment_named(m.name))}
        if len(set(environments.values())) > 1:
            owners[key] = list(environments)
    return {key: same for key, same in owners.items() if len({m.source for m in same}) > 1}


def _contested(members: Sequence[Member]) -> dict[Member, Choices]:
    """Return the members that have an alternative, each with the choices that show it."""
    made: dict[Member, Choices] = {member: dict(_choices_of_target(member)) for member in members}
    for key, owners in _repeated(members).items():
        for member in owners:
            made[member][key] = member.source
    by_name = defaultdict(list)
    for member in members:
        by_name[member.source.target.name].append(member)
    for listed_member in members:  # A folder as it is written never runs beside its deployed copy.
        target = listed_member.source.target
        for member in (own for name in target.deployed_as for own in by_name[name]):
            made[listed_member][target], made[member][target] = "as written", "as deployed"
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
