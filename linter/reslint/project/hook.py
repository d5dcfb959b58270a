"""The check of the pre-commit hook: every release that the changed files touch, whole."""

from collections.abc import Sequence

from reslint.config.file import FILE_NAMES
from reslint.engine.result import Report, joined
from reslint.errors import InputError
from reslint.project.check import History, check
from reslint.project.project import Project, TargetSet
from reslint.record import replace
from reslint.sources.changed.touched import (
    changed_files,
    nearest_configs,
    takes_a_release_away,
    touched,
    touched_unlisted,
    uncommitted_parts,
    unstaged_parts,
)
from reslint.sources.config import other_configs
from reslint.sources.declared.not_judged import not_judged_in
from reslint.sources.declared.releases import DeclaredReleases, may_bear_on_declarations
from reslint.sources.discover.scan import SearchArea
from reslint.sources.discover.targets import targets_for
from reslint.sources.discover.unlisted import uncovered_notes
from reslint.sources.programs.git_changes import Changes


def check_changes(
    project: Project,
    paths: Sequence[str],
    history: History,
    *,
    all_targets: bool,
    nearer_configs: bool,
) -> Report | None:
    """None if the change bears on no release.

    `all_targets`: check the config's targets, touched or not.
    `nearer_configs`: also check under each config that is nearer to a changed file, or tracked.
    """
    changes = Changes(project.root, paths)
    errors: list[InputError] = list(changes.unreadable())
    runs: list[tuple[Project, TargetSet, list[str]]]
    # A baseline written from some of the releases would forget the others.
    if all_targets or history.write_baseline:
        runs = [(project, replace(project.find(), is_partial=True), [])]
    else:
        nearer = nearest_configs(project.root, changes) if nearer_configs else []
        others = [project.with_config(path) for path in nearer if path != project.config.path]
        farther = set(changes.tracked or ()).difference(nearer) if nearer_configs else ()
        others += (replace(project, config=own) for own in other_configs(project.config, farther))
        runs = [(own, *_touched(own, changes, history.baseline)) for own in (project, *others)]
        targets = [target for _, found, _ in runs for target in found.targets]
        errors += uncommitted_parts(project.root, targets)
        errors += unstaged_parts(project.root, targets, changes)
    reports = []
    for own, found, notes in runs:
        if found.targets:
            reports.append(_check_commit(own, found, history, changes))
            reports[-1].notes += notes
        elif found.area.changed is None or any(map(may_bear_on_declarations, found.area.changed)):
            errors += not_judged_in([], own.config, found.area)
    if not reports and not errors:
        return None
    report = joined(reports or [Report(root=project.root)])
    reported = {error.location for error in report.errors}
    report.errors += [error for error in errors if error.location not in reported]
    return report


def _check_commit(project: Project, found: TargetSet, history: History, changes: Changes) -> Report:
    """A merge answers only for the findings that are new to each of its parents."""
    if history.base is not None or history.write_baseline or not changes.bases:
        return check(project, found, history)
    head, *merged = changes.bases
    history = replace(history, shows_old=changes.names_unchanged_files)
    report = check(project, found, replace(history, base=head))
    for parent in merged if report.findings or report.loosened else ():
        beside = check(project, found, replace(history, base=parent))
        new = {finding.fingerprint for finding in beside.findings}
        inherited = [finding for finding in report.findings if finding.fingerprint not in new]
        report.findings = [finding for finding in report.findings if finding.fingerprint in new]
        report.hidden += inherited
        report.loosened = [own for own in report.loosened if own in beside.loosened]
        report.known = (report.known or 0) + len(inherited)
    return report


def _touched(
    project: Project, changes: Changes, baseline: str | None
) -> tuple[TargetSet, list[str]]:
    """With a note on those that are no target of the config."""
    config, whole = project.config, project.find()
    listed = targets_for([], config, whole.area.scans) if config.flags.cluster else whole.targets
    unlisted = touched_unlisted(listed, changes, config, whole.area.scans)
    targets = [*touched(listed, changes, config, baseline), *unlisted]
    changed = changed_files(changes)
    area = SearchArea(whole.area.scans, [config.folder], bool(config.targets), changed)
    if not targets and any(map(may_bear_on_declarations, changed)):  # Most commits need no search.
        targets = DeclaredReleases([], config, area).unread_targets()
    targets = list(filter(config.is_chosen, targets))
    # A change to the config touches all of them, each as it will be committed.
    to_config = Changes(project.root, [config.path or FILE_NAMES[0], *changes.given])
    is_release_gone = takes_a_release_away(targets, changes, config)
    every = touched(listed, to_config, config, baseline) if targets or is_release_gone else []
    if is_release_gone:  # Any other may have relied on it.
        names = {target.name for target in targets}
        targets += (t for t in every if t.name not in names and config.is_chosen(t))
    return TargetSet(targets, area, whole=every), uncovered_notes(unlisted)
