"""`reslint check`"""

from collections.abc import Sequence
from typing import Any

import click

from reslint.cli.options import FILE, chosen_paths, paths_argument, targets_option, with_project
from reslint.cli.reporting import Reporting, with_reporting
from reslint.errors import NotJudgedError
from reslint.project import check as checking
from reslint.project.project import Project


@click.command()
@paths_argument
@targets_option
@with_reporting
@with_project()
@click.option("--baseline", type=FILE, help="Leave out the findings that this file accepts.")
@click.option("--write-baseline", type=FILE, help="Accept all of today's findings.")
@click.option(
    "--base", metavar="GIT_REF", help="Report only what is new or worse since forking from it."
)
def check(
    paths: Sequence[str],
    use_targets: bool,
    project: Project,
    reporting: Reporting,
    **history: Any,
) -> None:
    """Report what would not survive a zone or node loss, and what to change.

    PATH is a file, a folder, a chart, a kustomization, or - for standard input. With none,
    what is piped in is checked, or else the config's targets.
    """
    project = reporting.guarded(project)
    # A pipeline's standard input may be an empty pipe, and has no earlier revision anyway.
    found = project.find(chosen_paths(paths, use_targets or (not paths and bool(history["base"]))))
    report = checking.check(project, found, checking.History(**history))
    if found.area.is_config:
        errors = (e for e in report.errors if isinstance(e, NotJudgedError) and e.are_paths)
        report.extra["uncovered"] = [path.name for error in errors for path in error.releases]
    click.get_current_context().exit(reporting.deliver(report))
