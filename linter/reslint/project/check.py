"""A whole check: reads the targets, and leaves out what a baseline or a base revision has."""

from reslint.engine.result import Report
from reslint.engine.run import run_rules
from reslint.engine.shared_causes import fold_shared_causes
from reslint.errors import InputError
from reslint.project.project import Project, TargetSet
from reslint.record import Record


class History(Record):
    """The options of these names, which tell a check what findings are not new."""

    baseline: str | None = None
    write_baseline: str | None = None
    base: str | None = None
    #: What the base has is reported too, unless the baseline accepts it. The hook sets this.
    shows_old: bool = False


def check(project: Project, found: TargetSet, history: History) -> Report:
    baseline = history.baseline or project.config.baseline
    if history.write_baseline:
        if history.base:
            raise InputError("--write-baseline accepts every finding, so it takes no --base")
        from reslint.project.known_findings import accept_all

        report = accept_all(project, found, history.write_baseline)
    elif baseline or history.base is not None:
        from reslint.project.known_findings import new_findings

        report = new_findings(project, found, history.baseline, history.base, history.shows_old)
    else:
        report = _all_findings(project, found)
    return fold_shared_causes(report)


def _all_findings(project: Project, found: TargetSet) -> Report:
    release_set = project.read(found)
    report = run_rules(release_set, project.config, project.selection)
    if release_set.neighbours:
        from reslint.project.neighbour_findings import add_neighbour_findings

        add_neighbour_findings(report, release_set, project)
    return report
