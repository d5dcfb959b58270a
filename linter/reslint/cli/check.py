"""`reslint check`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from reslint.cli.options import (
    chosen_targets,
    paths_argument,
    targets_option,
    with_config,
    with_selection,
)
from reslint.cli.output import progress
from reslint.cli.reporting import Reporting, with_reporting
from reslint.config.settings import Config, Target

if TYPE_CHECKING:
    from reslint.engine.rule_settings import Selection


@click.command(short_help="Report what would not survive, and what to change.")
@paths_argument
@targets_option
@with_config()
@with_selection
@with_reporting
def check(
    paths: Sequence[str],
    use_targets: bool,
    config: Config,
    selection: Selection,
    reporting: Reporting,
) -> None:
    """Report what would not survive a zone or node loss, and what to change.

    PATH is a file, a folder, a chart, a kustomization, or - for standard input. With none,
    what is piped in is checked, or else the config's targets.
    """
    targets = chosen_targets(paths, config, use_targets)
    is_partial = bool(config.targets) and not set(config.targets) <= set(targets)
    status = run_check(config, targets, selection, reporting, is_partial=is_partial)
    click.get_current_context().exit(status)


def run_check(
    config: Config,
    targets: Sequence[Target],
    selection: Selection,
    reporting: Reporting,
    *,
    is_partial: bool = False,
) -> int:
    """Check the targets, write the reports, and return the exit status."""
    from reslint.engine.assemble import assemble
    from reslint.engine.run import judge
    from reslint.sources import read_targets

    assembly = assemble(read_targets(targets, progress()))
    return reporting.deliver(judge(assembly, config, selection, is_partial=is_partial))
