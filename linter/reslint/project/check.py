"""A whole check: reads the targets, and leaves out what a baseline or a base revision has."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from reslint.engine.result import Report
from reslint.errors import InputError, NotJudgedError
from reslint.project.history.baseline import read_baseline, read_baseline_if_any, write_baseline
from reslint.project.project import Project, TargetSet
from reslint.wording import count
from reslint.write import locked


class History(NamedTuple):
    """The options of these names, which tell a check what findings are not new."""

    baseline: str | None = None
    write_baseline: str | None = None
    base: str | None = None


def check(project: Project, found: TargetSet, history: History) -> Report:
    if history.write_baseline:
        if history.base:
            raise InputError("--write-baseline accepts every finding, so it takes no --base")
        return _accept_all(project, found, history.write_baseline)
    path = history.baseline or project.config.baseline
    has_baseline = history.baseline or project.root.lexists(path or "")
    baseline = read_baseline(project.root, path) if path and has_baseline else None
    assembly = project.read(found)
    matcher, known = None, None
    if baseline:
        from reslint.project.history.accepted import BaselineMatcher

        matcher = BaselineMatcher(baseline, assembly, project)
    entries = baseline.entries if baseline else []
    if history.base is None:
        known = matcher.accepted(entries) if matcher else None
        report = project.run_rules(assembly, known=known)
    else:
        from reslint.project.history.base_revision import check_base

        base = check_base(history.base, project, assembly, path)
        known = base.known | (matcher.accepted(base.undecided(entries)) if matcher else {})
        report = project.run_rules(assembly, known=known, before=base.results)
        base.compare(report, assembly)
    if path and not matcher:
        report.notes.append(f"The baseline {path} does not exist yet; --write-baseline makes it.")
    elif matcher and not report.errors and (unused := matcher.count_unused(report)):
        report.notes.append(
            f"{path} still accepts {count(unused, 'fixed finding')}, which could return unseen;"
            " write it again with --write-baseline."
        )
    return report


def _accept_all(project: Project, found: TargetSet, path: str) -> Report:
    from reslint.project.history.accepted import BaselineMatcher

    root, configured = project.root, project.config.baseline
    read_baseline_if_any(root, path)  # A file that is no baseline is refused before any render.
    assembly = project.read(found)
    # A waiver that matches nothing is no finding to accept.
    report = project.run_rules(replace(assembly, is_partial=True), locate=False)
    # The entries of a target that was not read would be lost.
    is_read = not any(release.source.reading.errors for release in assembly.releases)
    if not (is_read and all(isinstance(error, NotJudgedError) for error in report.errors)):
        message = f"{path} was not written, as part of the input was not checked"
        report.errors.append(InputError(message))
        return report
    with locked(root.join(path)):  # Another run may have written it since this one began.
        baseline = BaselineMatcher(read_baseline_if_any(root, path), assembly, project).renewed(
            report
        )
        write_baseline(root, path, baseline)
    report.notes.append(f"{path} now accepts {count(len(baseline.entries), 'finding')}.")
    if configured is None or root.abspath(configured) != root.abspath(path):
        report.notes.append("Use it with --baseline, or with `baseline:` in .reslint.yaml.")
    report.hidden, report.findings, report.known = report.findings, [], len(report.findings)
    return report
