"""A release's documents with fixes applied to them, in memory."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from reslint.engine.result import ReportedFinding
from reslint.fix.files.data import UnsafeEditError, with_value
from reslint.fix.safety.risk import ChangedField
from reslint.fix.state import ReleaseState
from reslint.read.data import ABSENT, value_at
from reslint.read.document import Document, FieldPath
from reslint.record import replace
from reslint.rule import Edit, NewObject
from reslint.sources.source import LoadedTarget

_VARIABLE = re.compile(r'\$[{(A-Za-z_]|\{\{|#\{|"(__\w+__|<[^<>"]+>|%\w+%|@\w+@)"')
#: Raises UnsafeEditError if a field cannot be changed; with no path, if nothing can be added.
EditGuard = Callable[[Document, FieldPath | None], None]


class Applied(NamedTuple):
    """A finding whose fix has been applied to a draft."""

    finding: ReportedFinding
    #: The first version of each document that it changed or added, and the field.
    places: list[tuple[Document, FieldPath]]


class Draft:
    """A release with fixes applied in memory. A document is known by its first version."""

    def __init__(self, state: ReleaseState, declined: dict[str, str]) -> None:
        self.state = state
        #: By fingerprint, the reason why a fix is not made.
        self.declined = declined
        self.applied: list[Applied] = []
        #: The latest version of each document that has changed or is new.
        self.changed: dict[Document, Document] = {}
        #: For each new document, the one that it goes beside.
        self.beside: dict[Document, Document] = {}
        self._start = state.source
        self._first = {document: document for document in state.documents}

    def apply(self, finding: ReportedFinding, guard: EditGuard) -> None:
        """All of its fix, or UnsafeEditError and none of it."""
        drafts: dict[Document, Any] = {}
        added: dict[Document, Document] = {}
        places: list[tuple[Document, FieldPath]] = []
        for step in finding.fix:
            if isinstance(step, NewObject):
                beside = self._first_of(step.beside)
                guard(beside, None)
                first = Document(dict(step.data), beside.path, beside.locate)
                added[first], drafts[first] = beside, first.data
                places.append((first, ()))
                continue
            first = self._first_of(step.at.document)
            _refuse_a_variable(step)
            if first not in self.beside:
                guard(first, step.at.path)
            drafts[first] = _edited(drafts.get(first, self.changed.get(first, first).data), step)
            places.append((first, step.at.path))
        for first, data in drafts.items():
            latest = Document(data, first.path, first.locate, first.template, first.duplicate_keys)
            latest.may_fall_back = first.may_fall_back
            self.changed[first], self._first[latest] = latest, first
        self.beside |= added
        self.applied.append(Applied(finding, places))

    @property
    def places(self) -> list[ChangedField]:
        return [(a.finding.fingerprint, *place) for a in self.applied for place in a.places]

    def source(self) -> LoadedTarget:
        reading = self._start.reading
        documents = [self.changed.get(first, first) for first in (*reading.documents, *self.beside)]
        return replace(self._start, reading=replace(reading, documents=documents))

    def _first_of(self, document: Document) -> Document:
        if document not in self._first:
            raise UnsafeEditError(f"{document.kind} {document.name} is no part of this release")
        return self._first[document]


def _refuse_a_variable(edit: Edit) -> None:
    """Flux, envsubst or a pipeline fills it in, with a value that may differ for each cluster."""
    written = edit.at.value
    if edit.at.is_stand_in:
        raise UnsafeEditError(f"{edit.at} rests on a value that is not known")
    if written is None or (edit.operation == "append" and type(written) is list):
        return
    stands_for_a_number = type(edit.value) is int and not re.fullmatch(r"(\d+%?)?", edit.at.text)
    if stands_for_a_number or _VARIABLE.search(json.dumps(written)):
        raise UnsafeEditError(f"{edit.at} is a variable, whose real value is set elsewhere")


def _edited(data: Any, edit: Edit) -> Any:
    path = edit.at.path
    if edit.operation in ("set", "remove"):
        return with_value(data, path, edit.value if edit.operation == "set" else ABSENT)
    if edit.operation != "append":
        raise UnsafeEditError(f"its rule asks to {edit.operation}; use set, append or remove")
    items = value_at(data, path)
    if items is not None and type(items) is not list:
        raise UnsafeEditError(f"{edit.at} is not a list")
    return with_value(data, path, [*(items or ()), edit.value])
