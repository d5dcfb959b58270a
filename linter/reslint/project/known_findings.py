"""Leaves out the findings that a baseline or the base revision has, and writes the baseline."""

from typing import TYPE_CHECKING

from reslint.engine.releases import ReleaseSet
from reslint.engine.result import Report
from reslint.engine.run import run_rules
from reslint.errors import InputError, NotJudgedError
from reslint.project.history.accepted import BaselineMatcher
from reslint.project.history.baseline import (
    read_baseline,
    read_baseline_if_any,
    write_baseline,
)
from reslint.project.neighbour_findings import add_neighbour_findings
from reslint.project.project import Project, TargetSet
from reslint.record import replace
from reslint.wording import count
from reslint.write import locked

if TYPE_CHECKING:
    from reslint.project.history.base_revision import BaseRevision


def new_findings(
    project: Project, found: TargetSet, named_baseline: str | None, ref: str | None, shows_old: bool
) -> Report:
    """The config's baseline need not exist yet, but one that is named must."""
    path = named_baseline or project.config.baseline
    exists = named_baseline or project.root.lexists(path or "")
    baseline = read_baseline(project.root, path) if path and exists else None
    if ref is None:
        release_set, base = project.read(found), None
    else:
        from reslint.project.history.base_revision import read_with_base

        release_set, base = read_with_base(ref, project, found, path)
    matcher = baseline and BaselineMatcher(baseline, release_set, project)
    if base:
        report = _since_base(project, release_set, base, matcher, shows_old)
    else:
        known, changes_in = (matcher.accepted(), matcher.changes) if matcher else (None, None)
        config, selection = project.config, project.selection
        report = run_rules(release_set, config, selection, known=known, changes_in=changes_in)
        add_neighbour_findings(report, release_set, project, known)
    if path and not matcher:
        report.notes.append(f"The baseline {path} does not exist yet; --write-baseline makes it.")
    elif matcher and not report.errors and (unused := matcher.count_unused(report)):
        report.notes.append(
            f"{path} still accepts {count(unused, 'fixed finding')}, which could return unseen;"
            " write it again with --write-baseline."
        )
    return report


def _since_base(
    project: Project,
    release_set: ReleaseSet,
    base: "BaseRevision",
    matcher: BaselineMatcher | None,
    shows_old: bool,
) -> Report:
    known = base.known | (matcher.accepted(base.is_undecided) if matcher else {})
    if shows_old:
        accepted = matcher.accepted() if matcher else {}
        known = {key: finding for key, finding in known.items() if key in accepted}
    release_set.neighbours = [*release_set.neighbours, *base.former_neighbours]
    config, selection = project.config, project.selection
    report = run_rules(release_set, config, selection, known=known, changes_in=base.changes_in)
    base.compare(report, release_set)
    add_neighbour_findings(report, release_set, project, known, base.sources)
    return report


def accept_all(project: Project, found: TargetSet, path: str) -> Report:
    """Write the baseline at `path`, so that it accepts each of today's findings."""
    root, configured = project.root, project.config.baseline
    read_baseline_if_any(root, path)  # A file that is no baseline is refused before any render.
    release_set = project.read(found)
    # A waiver that matches nothing is no finding to accept.
    as_partial = replace(release_set, is_partial=True)
    report = run_rules(as_partial, project.config, project.selection, locate=False)
    add_neighbour_findings(report, release_set, project)
    # The entries of a target that was not read would be lost.
    is_read = not any(source.reading.errors for source in release_set.sources)
    if not (is_read and all(isinstance(error, NotJudgedError) for error in report.errors)):
        message = f"{path} was not written, as part of the input was not checked"
        report.errors.append(InputError(message))
        return report
    with locked(root.join(path)):  # Another run may have written it since this one began.
        matcher = BaselineMatcher(read_baseline_if_any(root, path), release_set, project)
        baseline = matcher.renewed(report)
        write_baseline(root, path, baseline)
    report.notes.append(f"{path} now accepts {count(len(baseline.entries), 'finding')}.")
    if configured is None or root.abspath(configured) != root.abspath(path):
        report.notes.append("Use it with --baseline, or with `baseline:` in .reslint.yaml.")
    report.hidden, report.findings, report.known = report.findings, [], len(report.findings)
    return report
