"""Decides whose copy holds, where releases that run together define one object differently.

The cluster keeps whichever copy is applied last. So a release is judged with its own copy, and one
that has none is judged with each, and gets its worst verdict.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from reslint.model.kube.classes import NODE_SELECTORS
from reslint.model.kube.inventory import is_one_off, object_key
from reslint.project.members import FAR_REACHING_KINDS, Member
from reslint.read.data import scalars_in
from reslint.read.document import CLUSTER_WIDE_KINDS, Document
from reslint.sources.environments.combination import Choices, Combination

#: Whichever copy of these holds, no verdict changes.
_WITHOUT_BEARING = frozenset(
    {*CLUSTER_WIDE_KINDS, "NetworkPolicy", "Role", "RoleBinding", "ServiceAccount"}
    - {*FAR_REACHING_KINDS, "CiliumL2AnnouncementPolicy", "Namespace"}
)
#: By object and part, the value that a release gives it, and the copy that has the value.
_Copies = dict[Hashable, tuple[Hashable, Document]]


def with_each_copy(combination: Combination[Member]) -> list[Combination[Member]]:
    """Return the combination once for each set of copies that may hold, with those applied last."""
    differing = _differing(combination.members)
    if not differing:
        return [combination]
    choices = {m: {key: value for key, (value, _) in own.items()} for m, own in differing.items()}
    relied_on = {member: _relied_on(member, own) for member, own in differing.items()}
    found: list[Combination[Member]] = []
    has_held: set[Member] = set()
    for owner in (member for member in differing if member not in has_held):
        holding = Combination[Member]()
        for member in (owner, *(other for other in differing if other is not owner)):
            if holding.agrees_with(choices[member]):
                holding.add(member, choices[member])
        has_held.update(holding.members)
        replaced = differing.keys() - holding.members
        _, document = next(iter(differing[owner].values()))
        name = f"the {document.kind} {document.name} of {owner.name}"
        judged_elsewhere = {m for m in replaced if not holding.agrees_with(relied_on[m])}
        variant = Combination(
            f"{combination.name} and {name}" if combination.name else name,
            sorted(combination.members, key=set(holding.members).__contains__),
            combination.stand_ins | judged_elsewhere,
        )
        rivals = (m for m in replaced if not holding.agrees_with(_of_services(differing[m])))
        variant.particular, variant.lent = combination.particular, combination.lent.union(rivals)
        found.append(variant)
    return found


def _differing(members: Sequence[Member]) -> dict[Member, _Copies]:
    """Return the members that disagree with another, each with what it is about."""
    copies: dict[Hashable, dict[Member, Document]] = defaultdict(dict)
    for member in members:
        for document in member.environment.documents:
            if document.kind not in _WITHOUT_BEARING and not is_one_off(document):
                copies[object_key(document, member.namespace)][member] = document
    found: dict[Member, _Copies] = {member: {} for member in members}
    for key, same in copies.items():
        by_part: dict[str, dict[Member, str]] = defaultdict(dict)
        for member, document in same.items() if len(same) > 1 else ():
            for part, value in _parts(document):
                by_part[part][member] = value
        for part, values in by_part.items():
            if len(set(values.values())) > 1:
                for member, value in values.items():
                    found[member][key, part] = value, same[member]
    return {member: own for member, own in found.items() if own}


def _parts(document: Document) -> Iterator[tuple[str, str]]:
    """Yield each part of an object that replaces the same part of another copy, with its value."""
    metadata = document["metadata"]
    labels, annotations = metadata["labels"].labels, metadata["annotations"].labels
    if document.kind == "Namespace":
        yield from ((key, level) for key, level in labels.items() if key.startswith("pod-security"))
        yield from ((key, annotations[key]) for key in NODE_SELECTORS if key in annotations)
        return
    content = {k: part for k, part in document.data.items() if k not in ("metadata", "description")}
    if document.kind == "StorageClass":
        content["default"] = [v for k, v in annotations.items() if k.endswith("is-default-class")]
    elif document.kind == "PersistentVolume":
        content["labels"] = labels
    yield "", json.dumps(content, sort_keys=True, default=str)


def _of_services(copies: _Copies) -> Choices:
    return {key: value for key, (value, document) in copies.items() if document.kind == "Service"}


def _relied_on(member: Member, copies: _Copies) -> Choices:
    """Leave out a PriorityClass that only others' pods name: by their copy, they may preempt."""
    specs = (document["spec"].value for document in member.environment.documents)
    named = {text for spec in specs for _, text in scalars_in(spec)}
    return {
        key: value
        for key, (value, document) in copies.items()
        if document.kind != "PriorityClass" or document.name in named
    }
