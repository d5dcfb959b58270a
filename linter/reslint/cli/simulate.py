"""`reslint simulate`"""

import sys
from collections.abc import Sequence

import click

from reslint.cli.options import chosen_paths, paths_argument, targets_option, with_project
from reslint.cli.output import complain_briefly, emit, terminal_style
from reslint.project.project import Project
from reslint.project.simulation import run as simulation
from reslint.project.simulation.failure import Failure
from reslint.report.simulation import FORMATS, for_encoding, render


@click.command()
@paths_argument
@targets_option
@click.option(
    "--lose",
    metavar="FAILURE",
    multiple=True,
    help="Report on a failure: zone=NAME, node=NAME, node (the worst), a share such as 30%,"
    " or LABEL[=VALUE]:COUNT or :PERCENT. Repeat it for several at once.",
)
@with_project(selection=False)
@click.option("--format", "format_name", type=click.Choice(list(FORMATS)), default="text")
@click.option("-v", "--verbose", is_flag=True, help="Every workload, however many there are.")
@click.option("--show", metavar="NAME", multiple=True, help="In the text, only this workload.")
def simulate(
    paths: Sequence[str],
    use_targets: bool,
    lose: Sequence[str],
    project: Project,
    format_name: str,
    verbose: bool,
    show: Sequence[str],
) -> None:
    """Say how many pods survive the loss of a zone or a node, and what happens next.

    PATH is as for check. The status is 0 whatever survives, and 2 if something could not be read.
    """
    failure = Failure.parse(*lose) if lose else None
    result = simulation.simulate(project, project.find(chosen_paths(paths, use_targets)), failure)
    text = render(result, format_name, terminal_style(verbose=verbose, show=show))
    emit(for_encoding(text, sys.stdout.encoding) if format_name == "text" else text)
    complain_briefly(result.report.errors, in_full=verbose or format_name != "text")
    click.get_current_context().exit(result.report.exit_status("never"))
