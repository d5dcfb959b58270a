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
from reslint.fix.plan.regressions import Regression, regressions
from reslint.fix.plan.result import AffectedTarget
from reslint.fix.plan.side_effects import (
    ObjectKey,
    SideEffect,
    by_identity,
    leaves,
    side_effects,
    without_selectors,
)
from reslint.fix.state import Consent, Linter, ReleaseState
from reslint.read.data import ABSENT, value_at
from reslint.read.document import Document, FieldPath
from reslint.rule import Harmful
from reslint.sources.source import Target

_COUNT = re.compile("replica|instances|^count$", re.IGNORECASE)


class OtherOverlay:
    """Valid until the files change."""

    def __init__(self, target: Target, scratch: Scratch, lint: Linter, is_asked_for: bool) -> None:
        """`is_asked_for`: the user asked for this one to be fixed too, or for its base."""
        self._target = target
        self._scratch = scratch
        # What the user vouches for in one overlay says nothing of another.
        self._lint = lint if is_asked_for else lint._replace(consent=Consent())
        self._is_asked_for = is_asked_for
        self._built: dict[frozenset[tuple[str, bytes]], ReleaseState] = {}

    @cached_property
    def before(self) -> ReleaseState | None:
        """None if it does not build."""
        with suppress(InputError):
            return self._with({})
        return None

    def changes(self, contents: Mapping[str, bytes]) -> list[SideEffect]:
        """Raises InputError if it would no longer build."""
        found = (
            side_effects(self.before.documents, self._with(contents).documents)
            if self.before
            else ()
        )
        split = (SideEffect(effect.document, *leaf) for effect in found for leaf in leaves(effect))
        return [effect for effect in split if not self._nondeterminism.explains(effect)]

    def reached(self, contents: Mapping[str, bytes]) -> AffectedTarget:
        states = (self.before, self._with(contents)) if self.before else None
        return AffectedTarget(self._target.name or "", states)

    def regressions(
        self, contents: Mapping[str, bytes], changes: Iterable[DesiredChange]
    ) -> Iterator[Regression]:
        """`changes` are those that may be at fault."""
        name, suspects = self._target.name, list(changes)
        try:
            unasked = [effect for effect in self.changes(contents) if not self._is_welcome(effect)]
        except InputError:
            yield Regression(f"in {name} the build would fail")
            return
        for effect in unasked:
            reason = f"in {name} it would also {effect}{self._why_not(effect)}"
            yield Regression(reason, culprit=_culprit(effect, suspects))
        if self.before and not unasked:
            after = self._with(contents)
            for regression in regressions(self.before, self.before, after, self._lint.consent):
                yield Regression(f"in {name} {regression.reason}")

    def _with(self, contents: Mapping[str, bytes]) -> ReleaseState:
        if (key := frozenset(contents.items())) not in self._built:
            self._built[key] = self._lint(self._scratch.build(self._target, contents))
        return self._built[key]

    def _is_welcome(self, effect: SideEffect) -> bool:
        """Whether its own `fix` would make this change too."""
        document = effect.document
        planned = self._planned.get((document.kind, document.namespace, document.name, 0))
        if planned is None or (_is_a_size(effect.path) and not self._is_asked_for):
            return False
        if not effect.path:
            spec = value_at(effect.new, ("spec",), {})
            same = (
                value == planned["spec"][k].value for k, value in spec.items() if k != "selector"
            )
            return effect.old is ABSENT and all(same)
        wanted = value_at(planned.data, effect.path, ABSENT)
        if effect.new is ABSENT:
            return wanted is ABSENT
        is_asked_for = contains(without_selectors(wanted), without_selectors(effect.new))
        return is_asked_for and keeps_entries(effect.old, wanted, effect.new)

    def _why_not(self, effect: SideEffect) -> str:
        """The harm for which its own `fix` leaves a count alone, if there is one."""
        document = effect.document
        for finding in self._with({}).report.findings if _is_a_count(effect.path) else ():
            at = finding.workload.floor_at if finding.workload else None
            if at is None or finding.field != str(at) or not isinstance(finding.fix, Harmful):
                continue
            if (at.document.kind, at.document.name) == (document.kind, document.name):
                return f", and {finding.fix.reason}"
        return ""

    @cached_property
    def _planned(self) -> dict[ObjectKey, Document]:
        return by_identity(plan(self._with({}), self._lint, {}).draft.state.documents)

    @cached_property
    def _nondeterminism(self) -> Nondeterminism:
        return self._scratch.nondeterminism(self._target)


def _is_a_size(path: FieldPath) -> bool:
    return "resources" in path[-3:] or _is_a_count(path)


def _is_a_count(path: FieldPath) -> bool:
    return bool(path and _COUNT.search(str(path[-1])))


def _culprit(effect: SideEffect, changes: Iterable[DesiredChange]) -> str | None:
    """Overlays rename objects and reorder containers, so the likest name counts, and no index."""
    kind, path = effect.document.kind, _without_indices(effect.path)
    names: dict[str, str] = {}
    for change in changes:
        for document, own, _ in change.fields if path else ():
            if document.kind == kind and overlap(_without_indices(own), path):
                names[change.key] = document.name
        for data, _ in () if path else change.additions:
            if data["kind"] == kind:
                names[change.key] = data["metadata"]["name"]
    return max(names, key=lambda key: _likeness(names[key], effect.document.name), default=None)


def _without_indices(path: FieldPath) -> FieldPath:
    return tuple(step for step in path if type(step) is str)


def _likeness(name: str, other: str) -> float:
    return SequenceMatcher(None, name, other).ratio()
