"""Writes the baseline, so that it accepts what is there today."""

from reslint.engine.result import Report
from reslint.engine.run import run_rules
from reslint.errors import InputError, NotJudgedError
from reslint.project.history.accepted import BaselineMatcher
from reslint.project.history.baseline import read_baseline_if_any, write_baseline
from reslint.project.neighbour_findings import add_neighbour_findings
from reslint.project.project import Project, TargetSet
from reslint.record import replace
from reslint.wording import count
from reslint.write import locked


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
