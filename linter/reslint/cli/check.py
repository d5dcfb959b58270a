"""`reslint check`"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from reslint.cli.options import (
    FILE,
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
    from reslint.engine.result import Report
    from reslint.engine.rule_settings import Selection
    from reslint.sources.declared.ledger import Extent


@click.command(short_help="Report what would not survive, and what to change.")
@paths_argument
@targets_option
@with_reporting
@with_config()
@with_selection
@click.option("--baseline", type=FILE, help="Leave out the findings that this file accepts.")
@click.option("--write-baseline", type=FILE, help="Accept all of today's findings.")
@click.option("--base", metavar="GIT_REF", help="Report only what is new or worse since then.")
def check(
    paths: Sequence[str],
    use_targets: bool,
    config: Config,
    selection: Selection,
    reporting: Reporting,
    **adoption: str | None,
) -> None:
    """Report what would not survive a zone or node loss, and what to change.

    PATH is a file, a folder, a chart, a kustomization, or - for standard input. With none,
    what is piped in is checked, or else the config's targets.
    """
    from reslint.sources.declared.accounting import extent_of, uncovered_paths

    # A pipeline's standard input may be an empty pipe, and has no earlier revision anyway.
    targets = chosen_targets(paths, config, use_targets or (not paths and bool(adoption["base"])))
    is_partial = config.has_more_than(targets)
    extent = extent_of(paths, targets, config)
    report = run_check(config, targets, extent, selection, is_partial=is_partial, **adoption)
    if extent.is_config:
        report.extra["uncovered"] = uncovered_paths(report.errors)
    click.get_current_context().exit(reporting.deliver(report))


def run_check(
    config: Config,
    targets: Sequence[Target],
    extent: Extent,
    selection: Selection,
    *,
    is_partial: bool = False,
    **adoption: str | None,
) -> Report:
    from reslint.project.check import Adoption, check_targets

    return check_targets(
        config,
        targets,
        extent,
        selection,
        Adoption(**adoption),
        is_partial=is_partial,
        progress=progress(),
    )
