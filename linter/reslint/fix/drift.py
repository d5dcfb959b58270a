"""What differs between two renders, beyond what was wished for."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from reslint.fix.data import ABSENT, Difference, contains, differences, overlap, starts_with
from reslint.fix.data import value_at as at
from reslint.fix.state import State
from reslint.fix.wishes import BUDGET, Slot, Wish
from reslint.model.constraints import HOSTNAME, REQUIRED
from reslint.read.document import Document, FieldPath, format_path
from reslint.wording import listed

_CHECKSUM_KEY = re.compile(r"checksum|hash|sha\d|digest", re.IGNORECASE)
_CHECKSUM = re.compile(r"[0-9a-f]{32,128}")
#: Harmless where a shared key also gives them to a pod that had none.
_SHAREABLE = ("tolerations", "priorityClassName", "resources")
_SELECTING = ("labelSelector", "matchLabelKeys")

Identity = tuple[str, str, str, int]


class Drift(NamedTuple):
    document: Document
    #: Empty where the whole object comes or goes.
    path: FieldPath
    old: Any
    new: Any

    @property
    def place(self) -> tuple[str | None, str, str, FieldPath]:
        """The same in every render, even for an object with a random name."""
        document = self.document
        return document.template, document.kind, document.name if self.path else "", self.path

    def __str__(self) -> str:
        """Without the values, which may be secret."""
        name = f"{self.document.kind} {self.document.name}"
        if not self.path:
            return f"{'add' if self.old is ABSENT else 'remove'} {name}"
        old = self.old if type(self.old) is list else []
        items = [i for i in self.new if i not in old] if type(self.new) is list else []
        items += [at(self.document.data, self.path[:-1])] if self.path[-1] == "value" else []
        names = listed(filter(None, (at(item, ("name",)) for item in items)))
        field = format_path(self.path).rpartition("template.spec.")[2]
        return f"change {field}{names and f' ({names})'} of {name}"

    def is_copy_of(self, wish: Wish, rendered: Mapping[Identity, Document]) -> bool:
        """Whether it is a list that the wish asked for, in an object that shares its key."""
        for own, path, _ in wish.slots if type(self.new) is list else ():
            document = rendered.get((own.kind, own.namespace, own.name, 0))
            if document and path[-1] == self.path[-1] and at(document.data, path) == self.new:
                return True
        return False


def by_identity(documents: Iterable[Document]) -> dict[Identity, Document]:
    found: dict[Identity, Document] = {}
    for document in documents:
        key = (document.kind, document.namespace, document.name, 0)
        while key in found:
            key = (*key[:3], key[3] + 1)
        found[key] = document
    return found


def drifts(before: Sequence[Document], after: Sequence[Document]) -> Iterator[Drift]:
    old, new = by_identity(before), by_identity(after)
    for key, document in (new | old).items():
        if key not in old or key not in new:
            yield Drift(document, (), *(d[key].data if key in d else ABSENT for d in (old, new)))
        else:
            yield from (Drift(document, *one) for one in differences(document.data, new[key].data))


def unwanted(before: State, after: State, wishes: Sequence[Wish]) -> Iterator[Drift]:
    slots: dict[Document, list[Slot]] = {}
    for slot in (slot for wish in wishes for slot in wish.slots):
        slots.setdefault(slot.document, []).append(slot)
    helped = {finding.object for wish in wishes for finding in wish.findings}
    # A chart may bring its budget along with a second replica.
    budgets = {
        budget.name
        for judged in after.report.services
        if judged.object in helped
        for budget in judged.workload.budgets
    }
    waived = {finding.workload.document for finding in before.report.waived if finding.workload}
    for drift in drifts(before.documents, after.documents):
        document = drift.document
        if document.kind == BUDGET and document.name in budgets:
            continue
        for leaf in leaves(drift):
            is_shared = document not in waived and _is_shared_setting(leaf)
            if not (is_shared or _is_checksum(leaf) or _is_wished(leaf, slots.get(document, []))):
                yield Drift(document, *leaf)


def leaves(drift: Drift) -> Iterator[Difference]:
    """A mapping that appears or goes is looked at key by key."""
    _, path, old, new = drift
    sides: list[Any] = [{} if side is ABSENT or side is None else side for side in (old, new)]
    if path and all(type(side) is dict for side in sides):
        for inner in differences(sides[0], sides[1], path):
            yield from leaves(Drift(drift.document, *inner))
    elif not path or any(side not in ({}, [], "") for side in sides):
        yield Difference(path, old, new)


def _is_checksum(leaf: Difference) -> bool:
    if leaf.path[-2:-1] != ("annotations",) or type(leaf.old) is not str:
        return False
    return bool(_CHECKSUM_KEY.search(str(leaf.path[-1])) or _CHECKSUM.fullmatch(leaf.old))


def _is_shared_setting(leaf: Difference) -> bool:
    is_of_a_pod = "spec" in leaf.path and "volumeClaimTemplates" not in leaf.path
    is_setting = any(step in _SHAREABLE for step in leaf.path[-3:]) and "storage" not in leaf.path
    return is_of_a_pod and is_setting and contains(leaf.new, leaf.old)


def _is_wished(leaf: Difference, slots: Sequence[Slot]) -> bool:
    for slot in slots:
        if overlap(leaf.path, slot.path):
            return leaf.path != slot.path or _keeps_items(slot, leaf.new)
        if slot.path[-1] == REQUIRED and starts_with(leaf.path, slot.path[:-1]):
            return _loses_only_what_is_now_required(leaf)
    return False


def _keeps_items(slot: Slot, rendered: Any) -> bool:
    if type(slot.present) is not list or type(slot.wanted) is not list:
        return True
    kept = [item for item in slot.present if item in slot.wanted]
    return contains(without_selectors(rendered), without_selectors(kept))


def _loses_only_what_is_now_required(leaf: Difference) -> bool:
    if any(step in _SELECTING for step in leaf.path):
        return True
    if type(leaf.old) is not list:
        return False
    others = [term for term in leaf.old if at(term, ("podAffinityTerm", "topologyKey")) != HOSTNAME]
    return contains(without_selectors(leaf.new), without_selectors(others))


def without_selectors(value: Any) -> Any:
    """Values that replace what a chart wrote itself cannot repeat the release's name."""
    if type(value) is list:
        return list(map(without_selectors, value))
    if type(value) is dict:
        return {k: without_selectors(v) for k, v in value.items() if k not in _SELECTING}
    return value
