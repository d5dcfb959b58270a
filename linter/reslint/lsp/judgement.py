"""Checks the releases that the open files of one project belong to."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct, field

from reslint.config.settings import Flags
from reslint.engine.result import Report, WorkloadResult
from reslint.errors import InputError, Location, NotJudgedError, crash_cause
from reslint.lsp.buffers import Buffers
from reslint.lsp.scope import ProjectScope, find_readers
from reslint.project.check import History, check
from reslint.project.project import Project, TargetSet
from reslint.read.root import RootFolder
from reslint.record import replace
from reslint.sources.declared.not_judged import not_judged_in
from reslint.sources.discover.scan import SearchArea
from reslint.sources.load import read_targets
from reslint.sources.plain.source import is_manifest
from reslint.sources.source import Progress, Target


class Judgement(Struct):
    """One check of a project, on the files as they were at one moment."""

    buffers: Buffers
    #: The project's open files.
    paths: Sequence[str]
    report: Report
    #: By open file, the targets that read it. Files that are part of no release are left out.
    readers: Mapping[str, Sequence[Target]]
    #: By open file, why releases that read it could not be judged. No list is empty.
    failures: Mapping[str, Sequence[InputError]] = field(default_factory=dict)
    #: None if the config cannot be read.
    run: tuple[Project, TargetSet] | None = None

    def real(self, at: Location) -> Location:
        return Location(self.report.root.realpath(at.path), at.line, at.column)

    def is_template(self, path: str) -> bool:
        """Going by its folders within the project."""
        return "templates" in self.report.root.relpath(path).split(os.sep)

    def results_of(self, targets: Sequence[Target]) -> list[WorkloadResult]:
        names = {target.name for target in targets}
        return [result for result in self.report.results if result.target in names]


def judge(
    scope: ProjectScope, paths: Sequence[str], buffers: Buffers, flags: Flags, progress: Progress
) -> Judgement:
    """`progress` may raise `Cancelled`."""
    try:
        project = Project.load(
            scope.folder, None, flags, progress=progress, unsaved=buffers.unsaved
        )
        found, readers = find_readers(project, scope, paths)
        sources = read_targets(found.targets, progress, found.area.scans.loaded)
        report = Report(root=project.root)
        if sources:
            report = check(project, replace(found, targets=[], loaded=sources), History())
        if not scope.is_loose and (unread := [path for path in paths if not readers[path]]):
            report.errors += _why_unread(project, found, unread)
    except InputError as error:
        return _failed(scope, paths, buffers, error)
    except Exception as error:
        crash = InputError(f"reslint failed ({crash_cause(error)})")
        return _failed(scope, paths, buffers, crash)
    # A render is judged whole or not at all.
    failed = {
        source.target: source.reading.errors[0]
        for source in sources
        if source.target.is_rendered and source.reading.errors and not source.reading.documents
    }
    failures = {
        path: errors
        for path, targets in readers.items()
        if (errors := [failed[target] for target in targets if target in failed])
    }
    readers = {path: own for path, own in readers.items() if own}
    return Judgement(buffers, paths, report, readers, failures, (project, found))


def _why_unread(project: Project, found: TargetSet, paths: Sequence[str]) -> list[NotJudgedError]:
    """For those of the files that look deployed, such as values that no target uses."""
    config, root = project.config, project.root
    changed = list(map(root.relpath, paths))
    area = SearchArea(found.area.scans, [config.folder], bool(config.targets), changed)
    return [
        error
        for error in not_judged_in([], config, area)
        if any(root.realpath(own.location.path) in paths for own in error.releases)
    ]


def _failed(
    scope: ProjectScope, paths: Sequence[str], buffers: Buffers, error: InputError
) -> Judgement:
    """Silence in a manifest would look like a pass."""
    root = RootFolder(scope.folder, unsaved=buffers.unsaved)
    failures = {path: [error] for path in paths if is_manifest(root, path)}
    return Judgement(buffers, paths, Report(root=root, errors=[error]), {}, failures)
