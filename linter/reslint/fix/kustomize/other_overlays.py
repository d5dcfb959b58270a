"""What an edit to a shared file does to another overlay, and whether that one may get it."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from msgspec import Struct, field

from reslint.errors import InputError
from reslint.fix.files.data import contains, map_mappings, overlap
from reslint.fix.kustomize.scratch import TrialCopy
from reslint.fix.plan.changes import DesiredChange
from reslint.fix.plan.nondeterminism import Nondeterminism
from reslint.fix.plan.planner import plan
from reslint.fix.plan.regressions import Regression, regressions
from reslint.fix.plan.result import AffectedTarget
from reslint.fix.plan.side_effects import (
    ObjectIndex,
    SideEffect,
    keeps_entries,
    leaves,
    side_effects,
)
from reslint.fix.state import Linter, ReleaseState
from reslint.read.data import ABSENT, value_at
from reslint.read.document import FieldPath
from reslint.rule import Harmful
from reslint.sources.kustomize.target import KustomizeTarget

_SELECTING = ("labelSelector", "matchLabelKeys")


class OtherOverlay(Struct, eq=False, dict=True):
    """A kustomization that may read an edited file. It is valid until the files change."""

    target: KustomizeTarget
    #: The real paths of the files that it reads.
    inputs: set[str]
    scratch: TrialCopy
    lint: Linter
    #: The user asked for this one to be fixed too, or for its base.
    is_asked_for: bool = True
    _built: dict[frozenset[tuple[str, bytes]], ReleaseState] = field(default_factory=dict)

    @cached_property
    def before(self) -> ReleaseState | None:
        """None if it does not build."""
        with suppress(InputError):
            return self._with({})
        return None

    def reads_any(self, paths: Iterable[str]) -> bool:
        return not self.inputs.isdisjoint(paths)

    def unjudged_readers(self, paths: Iterable[str]) -> Iterator[str]:
        if self.reads_any(paths) and self.before is None:
            yield f"{self.lint.name_of(self.target)} reads the file, and does not build"

    def regressions(
        self, contents: Mapping[str, bytes], suspects: Collection[DesiredChange] = ()
    ) -> Iterator[Regression]:
        """`contents` are the edited files, by real path, and `suspects` may be at fault."""
        if not self.reads_any(contents) or self.before is None:
            return
        name = self.lint.name_of(self.target)
        try:
            unasked = [effect for effect in self._effects(contents) if not self._is_welcome(effect)]
        except InputError:
            yield Regression(f"in {name} the build would fail")
            return
        for effect in unasked:
            reason = f"in {name} it would also {effect}{self._why_harmful(effect)}"
            yield Regression(reason, culprit=_culprit(effect, suspects))
        if not unasked:
            after = self._with(contents)
            for regression in regressions(self.before, self.before, after, self.lint.consent):
                yield Regression(f"in {name} {regression.reason}")

    def affected_by(self, contents: Mapping[str, bytes]) -> Iterator[AffectedTarget]:
        if self.reads_any(contents) and self.before and self._effects(contents):
            yield AffectedTarget(self.lint.name_of(self.target), self.before, self._with(contents))

    def _effects(self, contents: Mapping[str, bytes]) -> list[SideEffect]:
        """Raises InputError if it would no longer build."""
        found = side_effects(self._with({}).documents, self._with(contents).documents)
        split = (leaf for effect in found for leaf in leaves(effect))
        return [effect for effect in split if not self._nondeterminism.explains(effect)]

    def _with(self, contents: Mapping[str, bytes]) -> ReleaseState:
        if (key := frozenset(contents.items())) not in self._built:
            self._built[key] = self.lint(self.scratch.build(self.target, contents))
        return self._built[key]

    def _is_welcome(self, effect: SideEffect) -> bool:
        """Whether its own `fix` would make this change too."""
        planned = self._planned.counterpart(effect.document)
        if planned is None or (_is_a_size(effect) and not self.is_asked_for):
            return False
        if not effect.path:
            spec = value_at(effect.new, ("spec",), {})
            same = (spec[key] == planned["spec"][key].value for key in spec if key != "selector")
            return effect.old is ABSENT and all(same)
        wanted = value_at(planned.data, effect.path, ABSENT)
        if effect.new is ABSENT:
            return wanted is ABSENT
        is_asked_for = contains(_without_selectors(wanted), _without_selectors(effect.new))
        return is_asked_for and keeps_entries(effect.old, wanted, effect.new)

    def _why_harmful(self, effect: SideEffect) -> str:
        """Why its own `fix` leaves a replica count alone, if a rule shows that it would harm."""
        document = effect.document
        for finding in self._with({}).report.findings if effect.is_of_a_count else ():
            at = finding.workload.floor_at if finding.workload else None
            if at is None or finding.field != str(at) or not isinstance(finding.fix, Harmful):
                continue
            if (at.document.kind, at.document.name) == (document.kind, document.name):
                return f", and {finding.fix.reason}"
        return ""

    @cached_property
    def _planned(self) -> ObjectIndex:
        return ObjectIndex(plan(self._with({}), self.lint, {}).state.documents)

    @cached_property
    def _nondeterminism(self) -> Nondeterminism:
        return self.scratch.nondeterminism(self.target)


def _without_selectors(value: Any) -> Any:
    """Each overlay may add labels of its own to a selector."""
    return map_mappings(value, lambda m: {k: v for k, v in m.items() if k not in _SELECTING})


def _is_a_size(effect: SideEffect) -> bool:
    return "resources" in effect.path[-3:] or effect.is_of_a_count


def _culprit(effect: SideEffect, changes: Iterable[DesiredChange]) -> str | None:
    """Overlays rename objects and reorder containers, so the closest name counts, and no index."""
    kind, path = effect.document.kind, _without_indices(effect.path)
    names: dict[str, str] = {}
    for change in changes:
        for document, own, _ in change.fields if path else ():
            if document.kind == kind and overlap(_without_indices(own), path):
                names[change.key] = document.name
        for data, _ in () if path else change.additions:
            if data["kind"] == kind:
                names[change.key] = data["metadata"]["name"]
    name = effect.document.name
    return max(names, key=lambda k: SequenceMatcher(None, names[k], name).ratio(), default=None)


def _without_indices(path: FieldPath) -> FieldPath:
    return tuple(step for step in path if type(step) is str)
