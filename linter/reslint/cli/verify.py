"""`reslint verify`"""

from collections.abc import Sequence
from functools import partial

import click

from reslint.cli.options import paths_argument, with_project
from reslint.cli.reporting import Reporting, with_reporting
from reslint.live import KUBECTL
from reslint.live.reading import read_inputs
from reslint.live.run import verify_inputs
from reslint.project.project import Project
from reslint.record import replace
from reslint.report.live import render

_FILE_OR_PIPE = click.Path(dir_okay=False, readable=False, allow_dash=True)


@click.command(epilog=f"\b\n{KUBECTL} | reslint verify")
@paths_argument
@click.option("--without", metavar="NODE", help="Ask only whether this node can be drained now.")
@click.option(
    "--retire", metavar="NODE", help="Ask that too, and what quorums keep once it is gone."
)
@click.option(
    "--vault-state", type=_FILE_OR_PIPE, help="JSON of vault operator raft autopilot state."
)
@click.option(
    "--vault-config", type=_FILE_OR_PIPE, help="JSON of vault operator raft autopilot get-config."
)
@with_reporting
@with_project(charts=False, namespace_help="Judge only this namespace.")
def verify(
    paths: Sequence[str],
    without: str | None,
    retire: str | None,
    vault_state: str | None,
    vault_config: str | None,
    project: Project,
    reporting: Reporting,
) -> None:
    """Tell where pods really stand, and whether a node can be drained.

    PATH is a file or a folder with the output of the command below, or - for standard input.
    Vault's JSON is recognised among the paths too.
    """
    if without and retire:
        raise click.UsageError("give --without or --retire: --retire also asks about the drain")
    if reporting.destinations:
        reporting.destinations.check_targets(project.config, None)
    inputs = read_inputs(project.config, paths, vault_state, vault_config)
    report, live = verify_inputs(
        inputs, project.config, project.selection, retire or without, bool(retire)
    )
    click.get_current_context().exit(replace(reporting, text=partial(render, live)).deliver(report))
