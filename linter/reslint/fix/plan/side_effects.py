"""What differs between two renders, beyond the desired changes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from reslint.fix.files.data import contains, items_of, starts_with
from reslint.fix.plan.changes import PDB_KIND, DesiredChange, FieldChange, field_name
from reslint.fix.state import ReleaseState
from reslint.model.kube.constraints import HOSTNAME, REQUIRED
from reslint.read.data import ABSENT, differences, value_at
from reslint.read.document import Document, Field, FieldPath
from reslint.selector import read_selector
from reslint.wording import listed

_CHECKSUM_KEY = re.compile(r"checksum|hash|sha\d|digest", re.IGNORECASE)
_CHECKSUM = re.compile(r"[0-9a-f]{32,128}")
#: Harmless where a shared key also gives them to a pod that had none.
SHAREABLE = ("tolerations", "priorityClassName", "resources")

_ObjectKey = tuple[str, str, str, int]


class ObjectIndex(dict[_ObjectKey, Document]):
    """The objects of one render, by kind, namespace, name and the number of earlier namesakes."""

    def __init__(self, documents: Iterable[Document]) -> None:
        for document in documents:
            key = (document.kind, document.namespace, document.name, 0)
            while key in self:
                key = (*key[:3], key[3] + 1)
            self[key] = document

    def counterpart(self, document: Document) -> Document | None:
        """Return this render's version of an object from another."""
        return self.get((document.kind, document.namespace, document.name, 0))

    def value_of(self, field: FieldChange) -> Any:
        document = self.counterpart(field.document)
        return value_at(document.data, field.path) if document else field.wanted


class SideEffect(NamedTuple):
    """One difference between two renders of a release."""

    document: Document
    #: Empty where the whole object comes or goes.
    path: FieldPath
    old: Any
    new: Any

    def __str__(self) -> str:
        """Without the values, which may be secret."""
        name = f"{self.document.kind} {self.document.name}"
        if not self.path:
            return f"{'add' if self.old is ABSENT else 'remove'} {name}"
        old, new = items_of(self.old), items_of(self.new)
        items = [item for item in new if item not in old]
        items += [value_at(self.document.data, self.path[:-1])] if self.path[-1] == "value" else []
        names = listed(filter(None, (value_at(item, ("name",)) for item in items)))
        is_lost = any(item not in new for item in old)
        verb = "drop or change an entry in" if is_lost and not names else "change"
        return f"{verb} {field_name(self.path)}{names and f' ({names})'} of {name}"

    @property
    def is_of_a_count(self) -> bool:
        """Whether it changes a number of pods, under whatever name its kind has for that."""
        return bool(re.search("(?i)replica|instances|(?<!ac)count", str(self.path[-1:])))

    def is_in(self, rendered: ObjectIndex) -> bool:
        """Whether another render of the release has it too."""
        document = rendered.counterpart(self.document)
        if not self.path:
            return (document is None) == (self.new is ABSENT)
        now = value_at(document.data, self.path, ABSENT) if document else self.old
        return bool(now != self.old and (now is not ABSENT or self.old is not None))


def side_effects(before: Sequence[Document], after: Sequence[Document]) -> Iterator[SideEffect]:
    old, new = ObjectIndex(before), ObjectIndex(after)
    for was, now in _renamed(old, new):
        new[was] = new.pop(now)
    for key, document in (new | old).items():
        if key in old and key in new:
            for difference in differences(document.data, new[key].data):
                yield SideEffect(document, *difference)
        else:
            old_data, new_data = (side[key].data if key in side else ABSENT for side in (old, new))
            yield SideEffect(document, (), old_data, new_data)


def _renamed(old: ObjectIndex, new: ObjectIndex) -> list[tuple[_ObjectKey, _ObjectKey]]:
    """Objects that one template makes under another name each time, as hooks often are."""
    groups: dict[tuple[str, str], tuple[list[_ObjectKey], list[_ObjectKey]]] = {}
    for side, (own, other) in enumerate(((old, new), (new, old))):
        for key, document in own.items():
            if key not in other and document.template:
                groups.setdefault((document.template, document.kind), ([], []))[side].append(key)
    even = (sides for sides in groups.values() if len(sides[0]) == len(sides[1]))
    return [pair for sides in even for pair in zip(*sides, strict=True)]


def unwanted(
    before: ReleaseState, after: ReleaseState, changes: Sequence[DesiredChange]
) -> Iterator[SideEffect]:
    fields: dict[Document, list[tuple[FieldChange, DesiredChange]]] = {}
    rendered = ObjectIndex(after.documents)
    for change in changes:
        for field in change.fields:
            fields.setdefault(field.document, []).append((field, change))
            if not keeps_entries(field.present, field.wanted, now := rendered.value_of(field)):
                yield SideEffect(field.document, field.path, field.present, now)
    helped = {finding.object for change in changes for finding in change.findings}
    # A chart may bring its PodDisruptionBudget along with a second replica.
    workloads = (result.workload for result in after.report.results if result.object in helped)
    pdb_names = {pdb.name for workload in workloads for pdb in workload.budgets}
    waived = {finding.workload.document for finding in before.report.waived if finding.workload}
    for effect in side_effects(before.documents, after.documents):
        document = effect.document
        if document.kind == PDB_KIND and document.name in pdb_names:
            continue
        for leaf in leaves(effect):
            is_shared = document not in waived and _is_shared_setting(leaf)
            if not (is_shared or _is_checksum(leaf) or _is_desired(leaf, fields.get(document, []))):
                yield leaf


def keeps_entries(present: Any, wanted: Any, rendered: Any) -> bool:
    """Whether a list holds each entry as often as it did, changed only in what the fix changes."""
    present, wanted, left = map(items_of, (present, wanted, rendered))
    for old in (entry for entry in present if entry in wanted):
        same = [entry for entry in left if _is_same(old, entry)]
        if not same:
            return False
        left.remove(old if old in same else same[0])
    for old, new in zip(present, wanted, strict=False):
        if old not in wanted and type(old) is dict:
            untouched = [key for key in old if old[key] == value_at(new, (key,))]
            kept = (e for e in left if all(_is_same(old[k], value_at(e, (k,))) for k in untouched))
            if (changed := next(kept, None)) is None:
                return False
            left.remove(changed)
    return not any(entry in present and entry in wanted for entry in left)


def _is_same(old: Any, new: Any, key: str = "") -> bool:
    """Values that repeat what a chart wrote itself leave out the labels that name the release."""
    if type(old) is not dict or type(new) is not dict:
        return bool(old == new)
    if key == "matchLabels" and new:
        return new.items() <= old.items()
    return old.keys() == new.keys() and all(_is_same(old[k], new[k], k) for k in old)


def leaves(effect: SideEffect) -> Iterator[SideEffect]:
    """A mapping that appears or goes is looked at key by key."""
    _, path, old, new = effect
    sides: list[Any] = [{} if side is ABSENT or side is None else side for side in (old, new)]
    if path and all(type(side) is dict for side in sides):
        for inner in differences(sides[0], sides[1], path):
            yield from leaves(SideEffect(effect.document, *inner))
    elif not path or any(side not in ({}, [], "") for side in sides):
        yield effect


def _is_checksum(leaf: SideEffect) -> bool:
    if leaf.path[-2:-1] != ("annotations",) or type(leaf.old) is not str:
        return False
    return bool(_CHECKSUM_KEY.search(str(leaf.path[-1])) or _CHECKSUM.fullmatch(leaf.old))


def _is_shared_setting(leaf: SideEffect) -> bool:
    is_of_a_pod = "spec" in leaf.path and "volumeClaimTemplates" not in leaf.path
    is_setting = any(step in SHAREABLE for step in leaf.path[-3:]) and "storage" not in leaf.path
    return is_of_a_pod and is_setting and contains(leaf.new, leaf.old)


def _is_desired(leaf: SideEffect, fields: Sequence[tuple[FieldChange, DesiredChange]]) -> bool:
    for field, change in fields:
        if starts_with(leaf.path, field.path):
            return True
        if field.path[-1] == REQUIRED and starts_with(leaf.path, field.path[:-1]):
            terms = field.document.root.follow(leaf.path)
            return _loses_only_what_is_now_required(leaf, terms, change.pod_labels)
    return False


def _loses_only_what_is_now_required(
    leaf: SideEffect, terms: Field, labels: Mapping[str, str]
) -> bool:
    if "matchLabels" in leaf.path:
        return leaf.new is ABSENT
    if type(leaf.old) is not list:
        return False
    others = [term.value for term in terms if not is_redundant_preference(term, labels)]
    return keeps_entries(others, others, leaf.new)


def is_redundant_preference(term: Field, labels: Mapping[str, str]) -> bool:
    """Whether it only prefers the pods with these labels on separate nodes."""
    selector = read_selector(term["podAffinityTerm"]["labelSelector"])
    is_own = selector is None or selector.matches(labels)
    return is_own and term["podAffinityTerm"]["topologyKey"].text == HOSTNAME
