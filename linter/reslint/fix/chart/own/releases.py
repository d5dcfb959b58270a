"""The other releases that read a chart's files, and what an edit may do to them."""

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from weakref import WeakKeyDictionary

from msgspec import Struct

from reslint.errors import InputError
from reslint.fix.backends import FixRun
from reslint.fix.chart.own.copy import ChartCopy, EditedFiles, Mirror
from reslint.fix.chart.own.values import ValuesFileLayer
from reslint.fix.files.workspace import Workspace
from reslint.fix.plan.changes import PDB_KIND, DesiredChange
from reslint.fix.plan.intent import unintended
from reslint.fix.plan.regressions import WITH_UNSAFE, Regression, regressions
from reslint.fix.plan.result import AffectedTarget
from reslint.fix.plan.side_effects import unwanted
from reslint.fix.state import Consent, Linter, ReleaseState, subject_of
from reslint.read.document import Document, FieldPath
from reslint.read.files import SUFFIXES
from reslint.read.paths import is_part_of_a_chart, is_within
from reslint.record import replace
from reslint.rule import Edit, Harmful
from reslint.sources.helm.target import ChartTarget
from reslint.sources.release.target import ReleaseTarget
from reslint.sources.source import Target

_SAMPLE_FOLDERS = (".", "ci", "values", "examples")
#: A target, the real paths of its inputs, and whether it is known to be deployed.
_Release = tuple[ChartTarget | ReleaseTarget, list[str], bool]
#: By run, so that the repository is searched once for all its charts.
_RELEASES = WeakKeyDictionary[Workspace, list[_Release]]()


class OtherRelease(Struct, eq=False, dict=True):
    """A release that is not the one being fixed, and reads files that its fixes may edit."""

    name: str
    copy: ChartCopy
    layers: Sequence[ValuesFileLayer]
    pending: EditedFiles
    lint: Linter
    #: This run, the config or a declaration has it. Any other need not render.
    is_deployed: bool
    #: It is the chart that is being fixed, with other values and nothing that deploys it.
    is_sample: bool
    is_in_run: bool

    def is_unjudged_reader_of(self, files: EditedFiles) -> bool:
        return self.is_deployed and any(map(self.copy.reads, files)) and self._before is None

    def regressions(
        self,
        files: EditedFiles,
        fields: Collection[str | int],
        vouched: Consent,
        changes: Collection[DesiredChange],
    ) -> Iterator[Regression]:
        """It may get the same `fields` as the release that is fixed, if they do it no harm."""
        if not any(map(self.copy.reads, files)) or self._before is None:
            return
        try:
            after = self.lint(self.copy.with_files({**self.pending, **files}))
        except InputError:
            yield Regression(f"with {self.name} the render would fail")
            return
        effects = []
        for effect in unwanted(self._before, after, ()):
            is_meant = effect.document.kind == PDB_KIND or any(s in fields for s in effect.path)
            # A count may change only where the release's own fix would change it.
            if effect.is_of_a_count:
                is_meant &= (effect.document, effect.path) in self._fields_to_fix
            if not is_meant and not self.copy.nondeterminism.explains(effect):
                effects.append(effect)
        consent = self.lint.consent if self.is_sample or self.is_in_run else vouched
        for effect in unintended(effects, changes) if consent.to_all else effects:
            owner = after.subject(effect.document)
            yield Regression(f"with {self.name} it would also {effect}", owner)
        for key, finding in self._before.findings.items():
            if isinstance(finding.fix, Harmful) and key not in after.findings:
                yield Regression(f"with {self.name} {finding.fix.reason}", subject_of(finding))
        today = self.lint(self.copy.with_files({})) if self.pending else self._before
        for found in regressions(today, self._before, after, consent):
            reason = found.reason.replace(WITH_UNSAFE, "")
            yield Regression(f"with {self.name} {reason}", found.owner)

    def affected_by(self, files: EditedFiles) -> Iterator[AffectedTarget]:
        """For files in which `regressions` found none."""
        if any(map(self.copy.reads, files)) and not self.is_sample and self._before:
            source = self.copy.with_files({**self.pending, **files})
            renders = self._before.documents, source.reading.documents
            if not self.copy.nondeterminism.explains_all(*renders):
                yield AffectedTarget(self.name, self._before, self.lint(source))

    @cached_property
    def _fields_to_fix(self) -> set[tuple[Document, FieldPath]]:
        steps = (step for f in self._before.to_fix for step in f.fix) if self._before else ()
        return {(step.at.document, step.at.path) for step in steps if isinstance(step, Edit)}

    @cached_property
    def _before(self) -> ReleaseState | None:
        with suppress(InputError):
            return self.lint(self.copy.render({}))
        return None


def other_targets(target: ChartTarget, run: FixRun, top: str) -> Iterator[tuple[Target, bool]]:
    """Each other release with an input in common, and whether it is known to be deployed."""
    root = target.root
    inputs, seen = list(root.realpaths(target.inputs())), {_identity(target)}
    if run.workspace not in _RELEASES:
        _RELEASES[run.workspace] = list(_all_releases(run, root.relpath(top)))
    for other, theirs, is_deployed in _RELEASES[run.workspace]:
        is_near = any(is_within(a, b) or is_within(b, a) for a in theirs for b in inputs)
        if is_near and _identity(other) not in seen:
            seen.add(_identity(other))
            yield other, is_deployed
    given = {path for identity in seen for path in identity[1]}
    for values in ((), *((path,) for path in _sample_files(target))):
        sample = replace(target, values=values, set={}, set_flags=())
        if _identity(sample) not in seen and given.isdisjoint(root.realpaths(values)):
            yield sample, False


def _all_releases(run: FixRun, top: str) -> Iterator[_Release]:
    listed = [*run.targets, *run.lint.listed_targets]
    for position, target in enumerate((*listed, *run.lint.targets_below(top))):
        if isinstance(target, ChartTarget | ReleaseTarget):
            is_deployed = position < len(listed) or isinstance(target, ReleaseTarget)
            yield target, list(target.root.realpaths(target.inputs())), is_deployed


def copy_of(target: Target, mirror: Mirror, pending: EditedFiles) -> ChartCopy:
    """Raises InputError if its chart cannot be had."""
    assert isinstance(target, ChartTarget | ReleaseTarget)
    return ChartCopy(target, target.installation(), mirror, pending)


def _identity(target: ChartTarget | ReleaseTarget) -> tuple[object, tuple[str, ...]]:
    if isinstance(target, ReleaseTarget):
        return target.name, ()
    is_found = target.at is None
    recipe = target.root.realpath(target.chart), repr(target.set), target.set_flags
    return (*recipe, None if is_found else target.name), tuple(target.root.realpaths(target.values))


def _sample_files(target: ChartTarget) -> Iterator[str]:
    root = target.root
    for folder in _SAMPLE_FOLDERS:
        with suppress(OSError):
            for name in sorted(root.listdir(os.path.join(target.chart, folder))):
                path = os.path.normpath(os.path.join(target.chart, folder, name))
                is_values = folder in ("ci", "values") or "values" in name
                is_yaml = name.endswith(SUFFIXES)
                if is_values and is_yaml and not is_part_of_a_chart(root.join(path)):
                    yield path
