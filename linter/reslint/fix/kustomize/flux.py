"""A Flux Kustomization as something to fix. Its files are changed as an overlay's are."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial

from reslint.fix.backends import FixRun
from reslint.fix.files.workspace import Workspace
from reslint.fix.kustomize.backend import KustomizeBackend, OverlayCandidate, Patched
from reslint.fix.kustomize.in_place import SourceFiles
from reslint.fix.kustomize.readers import Readers
from reslint.fix.kustomize.scratch import TrialCopy
from reslint.fix.plan.changes import DesiredChange, data_with
from reslint.fix.plan.result import Repair
from reslint.fix.plan.trials import Trials
from reslint.fix.state import ReleaseState
from reslint.read.data import ABSENT, differences, value_at
from reslint.read.document import Document, format_path
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.discover.targets import targets_for
from reslint.sources.flux.target import KustomizationTarget
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.load import read_targets
from reslint.sources.source import LoadedTarget, Target


def fix(target: KustomizationTarget, run: FixRun) -> Repair:
    [source] = read_targets([target], known=run.lint.scans.loaded)
    today = run.lint(source)
    repair = Repair(today, today)
    if source.reading.errors:
        return repair
    repair.reload = partial(_as_edited, source, target, run.workspace)
    if (edited := repair.reload()) is not source:  # Another cluster's fixes to a base count too.
        repair.after = run.lint(edited)
    if repair.after.fixable:
        with closing(_FluxCopy(run.workspace)) as scratch:
            backend = _FluxBackend(_as_overlay(target), run, scratch, repair)
            Trials(backend, run.lint, repair).run()
        repair.also_changed = backend.also_changed
    return repair


@dataclass(frozen=True, eq=False, kw_only=True)
class _Overlay(KustomizeTarget):
    """The folder of a Flux Kustomization, which is built as Flux builds it."""

    flux: KustomizationTarget


class _FluxCopy(TrialCopy):
    def build(self, target: KustomizeTarget, trial: Mapping[str, bytes]) -> LoadedTarget:
        if not isinstance(target, _Overlay):
            return super().build(target, trial)
        built = _built(target.flux, self.workspace, trial)
        for error in built.reading.errors:
            raise error
        return built


class _FluxBackend(KustomizeBackend):
    _target: _Overlay

    def __init__(self, target: _Overlay, run: FixRun, scratch: TrialCopy, repair: Repair) -> None:
        fixed = [_as_overlay(t) if isinstance(t, KustomizationTarget) else t for t in run.targets]
        super().__init__(target, run._replace(targets=fixed), scratch, repair)
        if run.lint.neighbours:  # A cluster that is not being fixed is still judged whole.
            neighbours = run.lint.neighbours.updated(())
            names, own = {t.name for t in neighbours.targets}, target.settings.cluster.name
            others = (t for t in self._everything if t.settings.cluster.name != own)
            neighbours.targets = [*neighbours.targets, *(t for t in others if t.name not in names)]
            self._lint = run.lint._replace(neighbours=neighbours)
        #: By change, the field in which it would replace a variable.
        self._variables: dict[str, str] = {}

    def candidates(
        self, changes: Sequence[DesiredChange], state: ReleaseState
    ) -> dict[DesiredChange, list[OverlayCandidate]]:
        flux = self._target.flux
        plain = replace(flux, variables=flux.variables._replace(are_applied=False))
        as_written = _built(plain, self._workspace, {}).reading.documents
        written = dict(zip(state.documents, as_written, strict=False))
        offers = super().candidates(changes, state)
        for change in changes:
            if field := next(_variables_in(change, written), None):
                self._variables[change.key], offers[change] = field, []
            elif not flux.plan.has_file:
                offers[change] = [own for own in offers[change] if not isinstance(own, Patched)]
        return offers

    def why_no_candidate(self, change: DesiredChange) -> str:
        if field := self._variables.get(change.key):
            return f"{field} is a variable, whose real value is set elsewhere"
        return super().why_no_candidate(change)

    def _unjudged_readers(self, paths: set[str]) -> Iterator[str]:
        built = {reader.name for reader in (self._target, *self._readers)}
        for other in (own for own in self._everything if isinstance(own, DeclaredTarget)):
            if other.name not in built and paths & other.root.realpaths(other.own_inputs()):
                yield f"{other.name} reads the file"
        yield from super()._unjudged_readers(paths)

    def _source_files(self) -> SourceFiles:
        return SourceFiles(lambda built: built.location, self._realpath, self._workspace)

    @cached_property
    def _everything(self) -> list[Target]:
        lint, config = self._lint, self._lint.config
        top = config.root.relpath(self._target.flux.repository(self._target.folder))
        found = (*targets_for([top], config, lint.scans), *lint.listed_targets)
        return list({(other.kind, other.name): other for other in found}.values())

    @cached_property
    def _readers(self) -> Readers:
        readers: Readers = {}
        for other in (other for other in self._everything if other.name != self._target.name):
            if isinstance(other, KustomizationTarget):
                readers[_as_overlay(other)] = other.root.realpaths(other.own_inputs())
            elif isinstance(other, KustomizeTarget):
                readers[other] = other.root.realpaths(other.inputs())
        return readers


def _as_overlay(target: KustomizationTarget) -> _Overlay:
    folder = target.artifact.in_work_tree(target.plan.folder)
    return _Overlay(target.settings, target.name, target.at, kustomize=folder, flux=target)


def _built(
    target: KustomizationTarget, workspace: Workspace, trial: Mapping[str, bytes]
) -> LoadedTarget:
    edits = {change.path: change.after for change in workspace.changes} | dict(trial)
    artifact = target.artifact.with_edits(edits)
    edited = replace(target, artifact=artifact, settings=target.settings.for_trials())
    return replace(edited.load(), target=target)


def _as_edited(
    today: LoadedTarget, target: KustomizationTarget, workspace: Workspace
) -> LoadedTarget:
    inputs = target.root.realpaths(target.own_inputs())
    is_edited = any(change.path in inputs for change in workspace.changes)
    return _built(target, workspace, {}) if is_edited else today


def _variables_in(change: DesiredChange, written: Mapping[Document, Document]) -> Iterator[str]:
    for document, wanted in data_with(change.fields).items():
        as_written = written.get(document, document).data
        for path, old, new in differences(document.data, wanted):
            is_appended = type(old) is type(new) is list and new[: len(old)] == old
            if not is_appended and value_at(as_written, path, ABSENT) != old:
                yield format_path(path)
