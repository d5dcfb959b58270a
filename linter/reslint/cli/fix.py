"""`reslint fix`"""

import os
import sys
from collections.abc import Hashable, Sequence

import click

from reslint.cli.options import FILE, chosen_paths, paths_argument, targets_option, with_project
from reslint.cli.output import can_ask, complain_briefly, emit, tell
from reslint.errors import InputError
from reslint.fix import usage
from reslint.fix.chart.destination import as_named
from reslint.fix.chart.overlays import overlays_for
from reslint.fix.files import workspace
from reslint.fix.plan.result import FixResult
from reslint.fix.run import fix_project
from reslint.fix.safety.placement import SECOND_POD
from reslint.fix.state import Consent
from reslint.printable import printable
from reslint.project.project import Project
from reslint.record import replace
from reslint.report import fixes
from reslint.report.fixes import FileDiff
from reslint.report.sentences import subject
from reslint.sources.discover.scan import SearchArea
from reslint.sources.source import Target
from reslint.wording import listed


@click.command()
@paths_argument
@targets_option
@click.option("--write", is_flag=True, help="Edit manifests, kustomizations and your own charts.")
@click.option(
    "--write-values", type=FILE, help="Write a chart's values to this file, or merge them into it."
)
@click.option("--unsafe", is_flag=True, help="Also make the fixes that rest on what only you know.")
@click.option("--priority-class", metavar="NAME", help="For workloads that name none.")
@click.option("--cpu", metavar="QUANTITY", help="The request of containers that have none.")
@click.option("--memory", metavar="QUANTITY", help="Their memory request; the least new limit.")
@click.option("--target", "names", metavar="NAME", multiple=True, help="Only this target.")
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
@click.option("-v", "--verbose", is_flag=True, help="Every workload, however many there are.")
@with_project(edits=True)
def fix(
    paths: Sequence[str],
    use_targets: bool,
    write: bool,
    write_values: str | None,
    unsafe: bool,
    names: Sequence[str],
    format_name: str,
    verbose: bool,
    project: Project,
) -> None:
    """Work out a change that removes findings, and prove that it makes nothing worse.

    It prints a diff; for a chart that is not your own, the values to add.
    Nothing is written without --write or --write-values.

    Only safe fixes are made: those whose upgrade is proven to finish with no fewer ready pods.
    The others are listed with their premise, and on a terminal --write asks about each.

    Exit status: 0 no error is left, 1 some are, 2 something could not be checked.
    """
    config = project.config
    usage.check_settings(config.settings.fix)
    found = project.find(chosen_paths(paths, use_targets or bool(names and not paths)))
    if names:
        targets = _named(found.targets, names)
    else:
        targets = as_named(found.targets, paths, config, write_values)
    overlays = overlays_for(targets, config) if write and write_values is None else {}
    usage.check_destinations(targets, config, write, write_values, overlays)
    area = SearchArea(found.area.scans) if names else replace(found.area, written=write_values)
    found = replace(found, targets=targets, area=area)
    result = fix_project(project, found, Consent(to_all=unsafe), write_values, overlays=overlays)
    answers: dict[Hashable, bool] = {}
    # Only once a fix may be made does a render show what the chart adds to it.
    while (write or write_values) and can_ask() and _vouches_for_more(result, answers):
        consent = Consent(keys=frozenset(key for key, is_so in answers.items() if is_so))
        result = fix_project(project, found, consent, write_values, overlays=overlays)
    values_path = write_values and os.path.realpath(write_values)
    diffs = fixes.diffs_of(result, {values_path, *project.root.realpaths(overlays.values())})
    to_write = [change for change in result.changes if write or change.path == values_path]
    workspace.write(project.root, to_write)
    written = [change.name for change in to_write]
    if format_name == "json":
        emit(fixes.as_json(result, diffs, written))
    else:
        _print(result, diffs, written, write_values, verbose=verbose)
    complain_briefly(result.report.errors, in_full=verbose)
    click.get_current_context().exit(result.report.exit_status())


def _named(targets: Sequence[Target], names: Sequence[str]) -> list[Target]:
    known = [target.name for target in targets if target.name]
    for name in names:
        if name not in known:
            raise InputError(f"no target is called {name}; there is {listed(known) or 'none'}")
    return [target for target in targets if target.name in names]


def _vouches_for_more(result: FixResult, answers: dict[Hashable, bool]) -> bool:
    """Ask about each premise that has no answer yet, and add that under its risk's key."""
    known = sum(answers.values())
    for repair in result.repairs:
        target = repair.after.release.target
        for risk, rules in repair.unconfirmed:
            workload, key = risk.workload, risk.key(target)
            # Spreading a pod that stays alone would be declined anyway.
            stays_single = answers.get(risk._replace(text=SECOND_POD).key(target)) is False
            if key in answers or (stays_single and risk.is_about_placement):
                continue
            details = (h.risk.detail for h in repair.unconfirmed if h.risk.key(target) == key)
            premise = risk._replace(detail=", ".join(dict.fromkeys(filter(None, details)))).premise
            name = subject(workload, target)
            question = f"{name}: fixing {', '.join(rules)} is safe if {premise}. Is that so?"
            answers[key] = click.confirm(printable(question), default=False, err=True)
    return sum(answers.values()) > known


def _print(
    result: FixResult,
    diffs: Sequence[FileDiff],
    written: Sequence[str],
    write_values: str | None,
    *,
    verbose: bool,
) -> None:
    """Standard output holds one thing that can be used as it is: a diff, values or the report."""
    shown = {*written, *(diff.path for diff in diffs if diff.text)}
    charts = filter(None, (repair.chart_values for repair in result.repairs))
    values = [chart.text for chart in charts if chart.text and chart.file not in shown]
    unwritten = [] if write_values else values
    product = "".join(diff.text for diff in diffs)
    if len(result.repairs) == 1 and unwritten:
        product, unwritten = unwritten[0], []
    emit(fixes.for_a_terminal(product) if sys.stdout.isatty() else product)
    is_folded = not verbose and fixes.is_large(result)
    report = fixes.as_text(result, diffs, written, write_values, is_folded=is_folded)
    if is_folded and len(unwritten) > fixes.MOST_CHARTS:
        unwritten = []
    if write_values and len(result.repairs) == 1:
        emit(report)
    else:
        tell(*"\n".join([*unwritten, report]).splitlines())
