"""A Flux Kustomization as something to fix. Its files are changed as an overlay's are."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property, partial

from reslint.fix.backends import FixRun
from reslint.fix.files.workspace import Workspace
from reslint.fix.kustomize.backend import KustomizeBackend, OverlayCandidate, Patched
from reslint.fix.kustomize.flux_overlay import FluxOverlay, as_overlay, built_with
from reslint.fix.kustomize.in_place import SourceFiles
from reslint.fix.kustomize.readers import Readers
from reslint.fix.kustomize.scratch import TrialCopy
from reslint.fix.plan.changes import DesiredChange, data_with
from reslint.fix.plan.result import Repair
from reslint.fix.plan.trials import Trials
from reslint.fix.state import ReleaseState
from reslint.read.data import ABSENT, differences, value_at
from reslint.read.document import Document, format_path
from reslint.record import replace
from reslint.sources.declared_target import DeclaredTarget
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
    if repair.after.to_fix:
        with closing(TrialCopy(run.workspace)) as scratch:
            backend = _FluxBackend(FluxOverlay.of(target), run, scratch, repair)
            Trials(backend, run.lint, repair).run()
        repair.also_changed = backend.also_changed
    return repair


class _FluxBackend(KustomizeBackend):
    _target: FluxOverlay

    def __init__(
        self, target: FluxOverlay, run: FixRun, scratch: TrialCopy, repair: Repair
    ) -> None:
        super().__init__(target, run, scratch, repair)
        if run.lint.neighbours:  # A cluster that is not being fixed is still judged whole.
            neighbours = run.lint.neighbours.updated(())
            names, own = {t.name for t in neighbours.targets}, target.settings.cluster.name
            others = (t for t in self._everything if t.settings.cluster.name != own)
            neighbours.targets = [*neighbours.targets, *(t for t in others if t.name not in names)]
            self._lint = replace(run.lint, neighbours=neighbours)
        #: By change, the field in which it would replace a variable.
        self._variables: dict[str, str] = {}

    def candidates(
        self, changes: Sequence[DesiredChange], state: ReleaseState
    ) -> dict[DesiredChange, list[OverlayCandidate]]:
        flux = self._target.flux
        plain = replace(flux, variables=flux.variables._replace(are_applied=False))
        as_written = built_with(plain, self._workspace.edited).reading.documents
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
        top = self._target.root.relpath(self._target.flux.repository(self._target.folder))
        found = (*self._lint.targets_below(top), *self._lint.listed_targets)
        return list({(other.kind, other.name): other for other in found}.values())

    @cached_property
    def _readers(self) -> Readers:
        others = (as_overlay(t) for t in self._everything if t.name != self._target.name)
        return {t: t.root.realpaths(t.inputs()) for t in others if isinstance(t, KustomizeTarget)}


def _as_edited(
    today: LoadedTarget, target: KustomizationTarget, workspace: Workspace
) -> LoadedTarget:
    is_edited = target.root.realpaths(target.own_inputs()) & workspace.edited.keys()
    return built_with(target, workspace.edited) if is_edited else today


def _variables_in(change: DesiredChange, written: Mapping[Document, Document]) -> Iterator[str]:
    for document, wanted in data_with(change.fields).items():
        as_written = written.get(document, document).data
        for path, old, new in differences(document.data, wanted):
            is_appended = type(old) is type(new) is list and new[: len(old)] == old
            if not is_appended and value_at(as_written, path, ABSENT) != old:
                yield format_path(path)
