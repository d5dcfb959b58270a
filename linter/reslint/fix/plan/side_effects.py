"""What differs between two renders, beyond the desired changes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from reslint.fix.files.data import contains, items_of, map_mappings, starts_with
from reslint.fix.plan.changes import PDB_KIND, DesiredChange, FieldChange
from reslint.fix.plan.entries import keeps_entries
from reslint.fix.state import ReleaseState
from reslint.model.kube.constraints import HOSTNAME, REQUIRED
from reslint.model.kube.selector import read_selector
from reslint.read.data import ABSENT, differences, value_at
from reslint.read.document import Document, Field, FieldPath, format_path
from reslint.wording import listed

_CHECKSUM_KEY = re.compile(r"checksum|hash|sha\d|digest", re.IGNORECASE)
_CHECKSUM = re.compile(r"[0-9a-f]{32,128}")
#: Harmless where a shared key also gives them to a pod that had none.
_SHAREABLE = ("tolerations", "priorityClassName", "resources")
_SELECTING = ("labelSelector", "matchLabelKeys")

ObjectKey = tuple[str, str, str, int]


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
        field_name = format_path(self.path).rpartition("template.spec.")[2]
        is_lost = any(item not in new for item in old)
        verb = "drop or change an entry in" if is_lost and not names else "change"
        return f"{verb} {field_name}{names and f' ({names})'} of {name}"

    def is_copy_of(self, change: DesiredChange, rendered: Mapping[ObjectKey, Document]) -> bool:
        """Whether it is a list that the change asked for, in an object that shares its key."""
        for own, path, _ in change.fields if type(self.new) is list else ():
            document = counterpart(own, rendered)
            if document and path[-1] == self.path[-1] and value_at(document.data, path) == self.new:
                return True
        return False


def by_identity(documents: Iterable[Document]) -> dict[ObjectKey, Document]:
    found: dict[ObjectKey, Document] = {}
    for document in documents:
        key = (document.kind, document.namespace, document.name, 0)
        while key in found:
            key = (*key[:3], key[3] + 1)
        found[key] = document
    return found


def counterpart(document: Document, rendered: Mapping[ObjectKey, Document]) -> Document | None:
    """Return the same object in another render."""
    return rendered.get((document.kind, document.namespace, document.name, 0))


def side_effects(before: Sequence[Document], after: Sequence[Document]) -> Iterator[SideEffect]:
    old, new = by_identity(before), by_identity(after)
    for was, now in _renamed(old, new):
        new[was] = new.pop(now)
    for key, document in (new | old).items():
        if key in old and key in new:
            for difference in differences(document.data, new[key].data):
                yield SideEffect(document, *difference)
        else:
            old_data, new_data = (side[key].data if key in side else ABSENT for side in (old, new))
            yield SideEffect(document, (), old_data, new_data)


def _renamed(
    old: Mapping[ObjectKey, Document], new: Mapping[ObjectKey, Document]
) -> list[tuple[ObjectKey, ObjectKey]]:
    """Objects that one template makes under another name each time, as hooks often are."""
    groups: dict[tuple[str, str], tuple[list[ObjectKey], list[ObjectKey]]] = {}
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
    rendered = by_identity(after.documents)
    for change in changes:
        for field in change.fields:
            fields.setdefault(field.document, []).append((field, change))
            if not keeps_entries(field.present, field.wanted, now := value_in(rendered, field)):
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


def value_in(rendered: Mapping[ObjectKey, Document], field: FieldChange) -> Any:
    document = counterpart(field.document, rendered)
    return value_at(document.data, field.path) if document else field.wanted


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
    is_setting = any(step in _SHAREABLE for step in leaf.path[-3:]) and "storage" not in leaf.path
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
    others = [term.value for term in terms if not is_idle_preference(term, labels)]
    return keeps_entries(others, others, leaf.new)


def is_idle_preference(term: Field, labels: Mapping[str, str]) -> bool:
    """Whether it only prefers the pods with these labels on separate nodes."""
    selector = read_selector(term["podAffinityTerm"]["labelSelector"])
    is_own = selector is None or selector.matches(labels)
    return is_own and term["podAffinityTerm"]["topologyKey"].text == HOSTNAME


def without_selectors(value: Any) -> Any:
    """Values that replace what a chart wrote itself cannot repeat the release's name."""
    return map_mappings(value, lambda m: {k: v for k, v in m.items() if k not in _SELECTING})
