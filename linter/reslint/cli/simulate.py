"""`reslint simulate`"""

from __future__ import annotations

from collections.abc import Sequence

import click

from reslint.cli.options import chosen_targets, paths_argument, targets_option, with_config
from reslint.cli.output import complain, emit, progress
from reslint.config.settings import Config


@click.command(short_help="Say how many pods survive a zone or node loss.")
@paths_argument
@targets_option
@with_config()
@click.option("--format", "format_name", type=click.Choice(["json"]), default="json")
def simulate(paths: Sequence[str], use_targets: bool, config: Config, format_name: str) -> None:
    """Say how many pods survive the loss of a zone or a node, and what happens next."""
    from reslint.engine import simulation
    from reslint.engine.assemble import assemble
    from reslint.report.simulation.json_report import render
    from reslint.sources import read_targets

    targets = chosen_targets(paths, config, use_targets)
    report = simulation.simulate(assemble(read_targets(targets, progress())))
    emit(render(report))
    for error in report.errors:
        complain(error)
    click.get_current_context().exit(report.exit_status("never"))
