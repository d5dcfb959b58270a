"""The user's own chart as something to fix: by its keys, or else by its templates."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import Any

from reslint.errors import InputError
from reslint.fix.backends import FixRun
from reslint.fix.chart import backend as by_values
from reslint.fix.chart.backend import Chosen
from reslint.fix.chart.own.candidates import EditSearch, TemplateCandidate, keys_to_mark
from reslint.fix.chart.own.copy import ChartCopy, EditedFiles, Mirror
from reslint.fix.chart.own.edit import ChartEdit, edited, joined
from reslint.fix.chart.own.origins import Origins, OwnTemplates
from reslint.fix.chart.own.releases import OtherRelease, copy_of, other_targets
from reslint.fix.chart.own.sections import KeyNamer
from reslint.fix.chart.own.values import (
    Setting,
    ValuesFileLayer,
    ValuesWriter,
    given_layers,
    leaves_of,
    pins_for,
)
from reslint.fix.chart.ownership import Ownership
from reslint.fix.chart.renderer import Naming
from reslint.fix.chart.search.candidates import NO_KEY
from reslint.fix.chart.settings import Candidate
from reslint.fix.chart.values_file import FixValuesFile
from reslint.fix.files.data import UnsafeEditError, overlap, with_value
from reslint.fix.other_configs import unverifiable_inputs
from reslint.fix.plan.changes import OUTER_STEPS, DesiredChange
from reslint.fix.plan.regressions import Regression, unknown_effect
from reslint.fix.plan.result import Repair
from reslint.fix.plan.side_effects import SHAREABLE
from reslint.fix.state import ReleaseState
from reslint.fix.together import joint_regressions
from reslint.read.document import FieldPath
from reslint.read.paths import is_within
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.target import ChartTarget
from reslint.sources.helm.template.scope import ChartScope
from reslint.sources.helm.values_file import Layer, merged
from reslint.sources.source import LoadedTarget


def fix(target: ChartTarget, run: FixRun) -> Repair:
    ownership = Ownership(run.lint.config)
    if run.values_path or ownership.why_not_own(target):
        return by_values.fix(target, run)
    with tempfile.TemporaryDirectory(prefix="reslint-") as scratch:
        try:
            copy = copy_of(target, Mirror(scratch), run.workspace.edited)
            today, source = copy.with_files({}), copy.render({})
        except InputError:
            return by_values.fix(target, run)  # Its error names the chart's files, and no copy's.
        state = run.lint(source)
        if source.reading.errors:
            return Repair(state, state)
        backend = OwnChartBackend(target, copy, run, state, ownership, scratch)
        before = state if today is source else run.lint(today)
        repair = by_values.fix_with_values(backend, run.lint, state, before)
        files = backend.files({})
        if repair.chart_values:
            repair.chart_values = repair.chart_values._replace(text="", file=target.chart)
        for other in backend.others if files else ():
            if not other.is_in_run:
                repair.also_changed += other.affected_by(files)
    run.workspace.update(files)
    repair.reload = partial(_reload, target, run, repair.after.source, run.workspace.edited)
    return repair


def _reload(
    target: ChartTarget, run: FixRun, known: LoadedTarget, then: EditedFiles
) -> LoadedTarget:
    changed = [path for path, content in run.workspace.edited.items() if then.get(path) != content]
    inputs = list(target.root.realpaths(target.inputs()))
    if not any(is_within(path, own) for path in changed for own in inputs):
        return known
    with tempfile.TemporaryDirectory(prefix="reslint-") as scratch:
        return copy_of(target, Mirror(scratch), run.workspace.edited).render({})


class OwnChartBackend(by_values.ChartBackend):
    """Tries each candidate as the files that it would write."""

    def __init__(
        self,
        target: ChartTarget,
        copy: ChartCopy,
        run: FixRun,
        start: ReleaseState,
        ownership: Ownership,
        scratch: str,
    ) -> None:
        super().__init__(copy, run.lint, FixValuesFile(None, run.workspace), start, ())
        self._target, self._copy, self._run, self._ownership = target, copy, run, ownership
        self._pending, self._scratch = run.workspace.edited, scratch
        self._kept: dict[DesiredChange, Candidate] = {}
        #: By file, what other releases must set so as not to be harmed: kept, and on trial.
        self._pins: dict[str, list[Setting]] = {}
        self._trial_pins: dict[frozenset[str], dict[str, list[Setting]]] = {}
        self._refused_elsewhere: set[str] = set()
        #: By change, why no edit of a template makes it.
        self._obstacles: dict[str, str] = {}

    def candidates(
        self, changes: Sequence[DesiredChange], state: ReleaseState
    ) -> dict[DesiredChange, list[Candidate]]:
        offers = super().candidates(changes, state)
        open_changes = [c for c in changes if self._may_need_an_edit(c, bool(offers[c]))]
        if origins := self._origins(open_changes):
            search = EditSearch(origins, self._templates, self._namer, self._selectors, state)
            for change in sorted(open_changes, key=lambda change: len(change.subject_name)):
                edits, obstacle = search.candidates(change, has_keys=bool(offers[change]))
                offers[change] += edits
                if obstacle:
                    self._obstacles.setdefault(change.key, obstacle)
        return offers

    def why_no_candidate(self, change: DesiredChange) -> str:
        reasons = super().why_no_candidate(change), self._obstacles.get(change.key)
        return ", and ".join(filter(None, reasons))

    def unjudged_reader(self, candidates: Sequence[Candidate]) -> str | None:
        return next(self._unjudged_readers(self._files(candidates, {})), None)

    def render(self, candidates: Sequence[Candidate], naming: Naming | None = None) -> LoadedTarget:
        files = self._files(candidates, {})
        return self._copy.with_files({**self._pending, **files}, naming)

    def files(self, chosen: Chosen) -> EditedFiles:
        """The new content of each file that changes, with these on top of what was kept."""
        pins = self._trial_pins[_keys_of(chosen)] if chosen else self._pins
        return self._files(list(chosen.values()), pins)

    def regressions(self, chosen: Chosen, after: ReleaseState) -> Iterator[Regression]:
        found = list(self._under_another_name(chosen, after))
        yield from found or self._in_other_releases(chosen, after)

    def keep(self, chosen: Chosen) -> None:
        super().keep(chosen)
        self._kept |= chosen
        self._pins = self._trial_pins.get(_keys_of(chosen), self._pins)

    @cached_property
    def others(self) -> list[OtherRelease]:
        """Raises InputError if the chart of one that is deployed cannot be had."""
        found, mirror, run = [], Mirror(self._scratch), self._run
        for target, is_deployed in other_targets(self._target, run, self._ownership.top):
            try:
                copy = copy_of(target, mirror, self._pending)
            except InputError:
                if is_deployed:
                    raise
                continue
            values, name = copy.installation.values, run.lint.name_of(target)
            is_same = target.root.is_same_file(copy.installation.chart, self._target.chart)
            if is_sample := is_same and not is_deployed:
                name = values[-1] if values else "the chart's defaults"
            layers = given_layers(values, self._ownership, self._read)
            standing = is_deployed, is_sample, target in run.targets
            found.append(OtherRelease(name, copy, layers, self._pending, run.lint, *standing))
        return found

    def _in_other_releases(self, chosen: Chosen, after: ReleaseState) -> Iterator[Regression]:
        changes = {**self._kept, **chosen}
        fields = {name for change in changes for name in _field_names(change)}
        vouched = self._vouched(after)
        pins = self._trial_pins[_keys_of(chosen)] = {}

        def harm(other: OtherRelease) -> list[Regression]:
            return list(other.regressions(self.files(chosen), fields, vouched, changes))

        for other in self.others:
            if not (found := harm(other)):
                continue
            for path, settings in self._pins_to_try(other, changes, found):
                pins[path] = settings
                with suppress(UnsafeEditError):
                    if not harm(other):
                        break
            else:
                self._refused_elsewhere |= _keys_of(chosen)
                yield from (Regression(regression.reason) for regression in found)
                return
        # A file that now holds a release back may be read by an earlier one too.
        for other in self.others if pins else ():
            yield from (Regression(regression.reason) for regression in harm(other))
        files = self.files(chosen)
        yield from (Regression(unknown_effect(reader)) for reader in self._unjudged_readers(files))
        affected = (each for other in self.others for each in other.affected_by(files))
        yield from joint_regressions(self._start, after, affected, self._lint)

    def _unjudged_readers(self, files: EditedFiles) -> Iterator[str]:
        for read_path, reader in self._unverifiable_inputs:
            if any(is_within(path, read_path) for path in files):
                yield reader
        try:
            failing = [other.name for other in self.others if other.is_unjudged_reader_of(files)]
        except InputError as error:
            yield f"another release reads the chart, and {error.message.partition('; ')[0]}"
        else:
            yield from (f"{name} reads the chart too, and does not render" for name in failing)

    @cached_property
    def _unverifiable_inputs(self) -> list[tuple[str, str]]:
        return list(unverifiable_inputs(self._lint.config, self._lint.scans, self._target.chart))

    def _pins_to_try(
        self, other: OtherRelease, changes: Chosen, found: Sequence[Regression]
    ) -> Iterator[tuple[str, list[Setting]]]:
        """Today's values for the other release's own file: for a few fixes, then for more."""
        own = {layer.path for layer in self._given}
        path = next((x.path for x in other.layers if x.path and x.path not in own), None)
        if path is None:
            return
        edit, settings = self._edit_and_settings(list(changes.values()))
        today = self._writer.defaults
        for key in edit.keys:
            with suppress(UnsafeEditError):
                today = with_value(today, key.path, key.default)
        given = merged(Layer((), layer.data) for layer in reversed(other.layers))
        harmed = {regression.owner.object for regression in found if regression.owner}
        # A release that cannot take a fix can nearly always take the shareable settings.
        risky = [c for c in changes if not c.is_for_a_pdb and _field_names(c) - set(SHAREABLE)]
        near = [change for change in changes if change.findings[0].object in harmed]
        sized = [change for change in changes if "resources" in _field_names(change)]
        placed = [change for change in near if change in risky]
        also_sized = [change for change in near if change in (*risky, *sized)]
        for group in (placed, also_sized, near, risky, changes):
            keys = [key for change in group for key in _keys_set_by(changes[change])]
            leaves = (leaf for leaf, _ in settings if any(overlap(leaf, key) for key in keys))
            pins = list(pins_for(leaves, today, given))
            if pins and not any(overlap(pin, key) for pin, _ in pins for key in self._private):
                yield path, pins

    def _files(
        self, candidates: Sequence[Candidate], pins: dict[str, list[Setting]]
    ) -> EditedFiles:
        edit, settings = self._edit_and_settings([*self._kept.values(), *candidates])
        files = dict(self._writer.files(edit.keys, settings, pins))
        line_break = b"\r\n" if b"\r\n" in self._top.chart.template_text else b"\n"
        for path in dict.fromkeys(line.path for line in edit.lines):
            own = (line for line in edit.lines if line.path == path)
            files[path] = edited(self._read(path), own, line_break)
        return {path: content for path, content in files.items() if content != self._read(path)}

    def _edit_and_settings(
        self, candidates: Sequence[Candidate]
    ) -> tuple[ChartEdit, list[Setting]]:
        edit = joined(c.edit for c in candidates if isinstance(c, TemplateCandidate))
        fresh = (c for c in candidates if c not in self._kept.values())
        return edit, [*leaves_of(self._values_with(fresh)), *edit.values]

    def _is_edited_in_place(self, key: FieldPath) -> bool:
        return self._writer.stays_in_its_file(key)

    def _may_need_an_edit(self, change: DesiredChange, has_keys: bool) -> bool:
        """A key that is overridden, or that another release cannot take, gets no twin."""
        if has_keys:
            return change.key not in self._refused_elsewhere
        return super().why_no_candidate(change).startswith(NO_KEY)

    def _origins(self, changes: Sequence[DesiredChange]) -> Origins | None:
        keys = keys_to_mark(changes)
        documents = {field.document for change in changes for field in change.fields}
        documents |= {beside for change in changes for _, beside in change.additions}
        if not documents:
            return None
        # A marker may break a named template whose output is read as data.
        for sign in ("", "containers:"):
            with suppress(InputError, UnsafeEditError):
                values = self._writer.files((), leaves_of(self.values), {})
                files = {**self._pending, **values, **self._templates.marked(keys, documents, sign)}
                return Origins(self._templates, self._copy.with_files(files))
        reason = "its templates could not be followed to the line to edit"
        self._obstacles |= {change.key: reason for change in changes}
        return None

    def _read(self, path: str) -> bytes:
        real = self._target.root.realpath(path)
        return self._pending[real] if real in self._pending else self._target.root.content_of(real)

    @cached_property
    def _given(self) -> Sequence[ValuesFileLayer]:
        return given_layers(self._target.values, self._ownership, self._read)

    @cached_property
    def _top(self) -> ChartScope:
        return ChartScope(Chart(self._target.root, self._target.chart), ())

    @cached_property
    def _templates(self) -> OwnTemplates:
        return OwnTemplates(self._top, self._ownership, self._read)

    @cached_property
    def _writer(self) -> ValuesWriter:
        return ValuesWriter(self._top, self._given, self._ownership, self._read)

    @cached_property
    def _namer(self) -> KeyNamer:
        workloads = [workload.document for workload in self._start.release.all_workloads]
        others: list[Any] = []
        with suppress(InputError):  # The trials will say so.
            others = [merged(other.copy.installation.layers()) for other in self.others]
        return KeyNamer(self._space, self._templates, workloads, others)


def _keys_of(chosen: Chosen) -> frozenset[str]:
    return frozenset(change.key for change in chosen)


def _keys_set_by(candidate: Candidate) -> Iterable[FieldPath]:
    if isinstance(candidate, TemplateCandidate):
        return [key.path for key in candidate.edit.keys]
    return [path for key, _, _ in candidate.settings for path in (key.path, *key.switches)]


def _field_names(change: DesiredChange) -> set[str | int]:
    """For each of its fields, the setting that it is a part of, such as `affinity`."""
    paths = ([s for s in f.path if type(s) is str and s not in OUTER_STEPS] for f in change.fields)
    return {steps[0] for steps in paths if steps}
