"""A whole check: reads the targets, and leaves out what a baseline or a base revision has."""

from reslint.engine.result import Report
from reslint.engine.run import run_rules
from reslint.engine.shared_causes import fold_shared_causes
from reslint.errors import InputError
from reslint.project.project import Project, TargetSet
from reslint.record import Record
from reslint.wording import count


class History(Record):
    """The options of these names, which tell a check what findings are not new."""

    baseline: str | None = None
    write_baseline: str | None = None
    base: str | None = None
    #: What the base has is reported too, unless the baseline accepts it. The hook sets this.
    shows_old: bool = False


def check(project: Project, found: TargetSet, history: History) -> Report:
    return fold_shared_causes(_new_findings(project, found, history))


def _new_findings(project: Project, found: TargetSet, history: History) -> Report:
    config, selection = project.config, project.selection
    path = history.baseline or config.baseline
    if not (path or history.write_baseline) and history.base is None:
        release_set = project.read(found)
        report = run_rules(release_set, config, selection)
        if release_set.neighbours:
            from reslint.project.neighbour_findings import add_neighbour_findings

            add_neighbour_findings(report, release_set, project)
        return report
    # Imported only now, to keep a plain check quick.
    from reslint.project.accept import accept_all
    from reslint.project.history.accepted import BaselineMatcher
    from reslint.project.history.baseline import read_baseline
    from reslint.project.neighbour_findings import add_neighbour_findings

    if history.write_baseline:
        if history.base:
            raise InputError("--write-baseline accepts every finding, so it takes no --base")
        return accept_all(project, found, history.write_baseline)
    has_baseline = history.baseline or project.root.lexists(path or "")
    baseline = read_baseline(project.root, path) if path and has_baseline else None
    if history.base is None:
        release_set, base = project.read(found), None
    else:
        from reslint.project.history.base_revision import read_with_base

        release_set, base = read_with_base(history.base, project, found, path)
    matcher = BaselineMatcher(baseline, release_set, project) if baseline else None
    entries = baseline.entries if baseline else []
    if base is None:
        known = matcher.accepted(entries) if matcher else None
        changes_in = matcher.changes if matcher else None
        report = run_rules(release_set, config, selection, known=known, changes_in=changes_in)
        add_neighbour_findings(report, release_set, project, known)
    else:
        known = base.known | (matcher.accepted(base.undecided(entries)) if matcher else {})
        if history.shows_old:
            accepted = matcher.accepted(entries) if matcher else {}
            known = {key: finding for key, finding in known.items() if key in accepted}
        release_set.neighbours = [*release_set.neighbours, *base.former_neighbours]
        report = run_rules(release_set, config, selection, known=known, changes_in=base.changes_in)
        base.compare(report, release_set)
        add_neighbour_findings(report, release_set, project, known, base.sources)
    if path and not matcher:
        report.notes.append(f"The baseline {path} does not exist yet; --write-baseline makes it.")
    elif matcher and not report.errors and (unused := matcher.count_unused(report)):
        report.notes.append(
            f"{path} still accepts {count(unused, 'fixed finding')}, which could return unseen;"
            " write it again with --write-baseline."
        )
    return report
