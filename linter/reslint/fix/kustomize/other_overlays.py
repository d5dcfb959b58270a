"""What an edit to a shared file does to another overlay, and whether that one may get it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property

from reslint.errors import InputError
from reslint.fix.files.data import contains, overlap
from reslint.fix.kustomize.scratch import Scratch
from reslint.fix.plan.changes import DesiredChange
from reslint.fix.plan.entries import keeps_entries
from reslint.fix.plan.nondeterminism import Nondeterminism
from reslint.fix.plan.planner import plan
from reslint.fix.plan.regressions import Regression, objections
from reslint.fix.plan.result import Reached
from reslint.fix.plan.side_effects import (
    Identity,
    SideEffect,
    by_identity,
    drifts,
    leaves,
    without_selectors,
)
from reslint.fix.plan.state import Consent, Linter, State
from reslint.read.data import ABSENT, value_at
from reslint.read.document import Document, FieldPath
from reslint.rule import Harmful
from reslint.sources.source import Target

_COUNT = re.compile("replica|instances|^count$", re.IGNORECASE)


class Neighbour:
    """Valid until the files change."""

    def __init__(self, target: Target, scratch: Scratch, lint: Linter, is_asked_for: bool) -> None:
        """`is_asked_for`: the user asked for this one to be fixed too, or for its base."""
        self._target = target
        self._scratch = scratch
        # What the user vouches for in one overlay says nothing of another.
        self._lint = lint if is_asked_for else lint._replace(consent=Consent())
        self._is_asked_for = is_asked_for
        self._built: dict[frozenset[tuple[str, bytes]], State] = {}

    @cached_property
    def before(self) -> State | None:
        """None if it does not build."""
        with suppress(InputError):
            return self._with({})
        return None

    def changes(self, contents: Mapping[str, bytes]) -> list[SideEffect]:
        """Raises InputError if it would no longer build."""
        found = drifts(self.before.documents, self._with(contents).documents) if self.before else ()
        split = (SideEffect(drift.document, *leaf) for drift in found for leaf in leaves(drift))
        return [drift for drift in split if not self._noise.explains(drift)]

    def reached(self, contents: Mapping[str, bytes]) -> Reached:
        states = (self.before, self._with(contents)) if self.before else None
        return Reached(self._target.name or "", states)

    def objections(
        self, contents: Mapping[str, bytes], wishes: Iterable[DesiredChange]
    ) -> Iterator[Regression]:
        """`wishes` are those that may be at fault."""
        name, suspects = self._target.name, list(wishes)
        try:
            unasked = [drift for drift in self.changes(contents) if not self._is_welcome(drift)]
        except InputError:
            yield Regression(f"in {name} the build would fail")
            return
        for drift in unasked:
            reason = f"in {name} it would also {drift}{self._why_not(drift)}"
            yield Regression(reason, culprit=_culprit(drift, suspects))
        if self.before and not unasked:
            after = self._with(contents)
            for harm in objections(self.before, self.before, after, self._lint.consent):
                yield Regression(f"in {name} {harm.reason}")

    def _with(self, contents: Mapping[str, bytes]) -> State:
        if (key := frozenset(contents.items())) not in self._built:
            self._built[key] = self._lint(self._scratch.build(self._target, contents))
        return self._built[key]

    def _is_welcome(self, drift: SideEffect) -> bool:
        """Whether its own `fix` would make this change too."""
        document = drift.document
        planned = self._planned.get((document.kind, document.namespace, document.name, 0))
        if planned is None or (_is_a_size(drift.path) and not self._is_asked_for):
            return False
        if not drift.path:
            spec = value_at(drift.new, ("spec",), {})
            same = (
                value == planned["spec"][k].value for k, value in spec.items() if k != "selector"
            )
            return drift.old is ABSENT and all(same)
        wanted = value_at(planned.data, drift.path, ABSENT)
        if drift.new is ABSENT:
            return wanted is ABSENT
        is_asked_for = contains(without_selectors(wanted), without_selectors(drift.new))
        return is_asked_for and keeps_entries(drift.old, wanted, drift.new)

    def _why_not(self, drift: SideEffect) -> str:
        """The harm for which its own `fix` leaves a count alone, if there is one."""
        document = drift.document
        for finding in self._with({}).report.findings if _is_a_count(drift.path) else ():
            at = finding.workload.floor_at if finding.workload else None
            if at is None or finding.field != str(at) or not isinstance(finding.fix, Harmful):
                continue
            if (at.document.kind, at.document.name) == (document.kind, document.name):
                return f", and {finding.fix.reason}"
        return ""

    @cached_property
    def _planned(self) -> dict[Identity, Document]:
        return by_identity(plan(self._with({}), self._lint, {}).draft.state.documents)

    @cached_property
    def _noise(self) -> Nondeterminism:
        return self._scratch.noise(self._target)


def _is_a_size(path: FieldPath) -> bool:
    return "resources" in path[-3:] or _is_a_count(path)


def _is_a_count(path: FieldPath) -> bool:
    return bool(path and _COUNT.search(str(path[-1])))


def _culprit(drift: SideEffect, wishes: Iterable[DesiredChange]) -> str | None:
    """Overlays rename objects and reorder containers, so the likest name counts, and no index."""
    kind, path = drift.document.kind, _without_indices(drift.path)
    names: dict[str, str] = {}
    for wish in wishes:
        for document, own, _ in wish.slots if path else ():
            if document.kind == kind and overlap(_without_indices(own), path):
                names[wish.key] = document.name
        for data, _ in () if path else wish.additions:
            if data["kind"] == kind:
                names[wish.key] = data["metadata"]["name"]
    return max(names, key=lambda key: _likeness(names[key], drift.document.name), default=None)


def _without_indices(path: FieldPath) -> FieldPath:
    return tuple(step for step in path if type(step) is str)


def _likeness(name: str, other: str) -> float:
    return SequenceMatcher(None, name, other).ratio()
