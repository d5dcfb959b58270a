"""`reslint hook`, the entry point of the pre-commit hook."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from reslint.cli.check import check, run_check
from reslint.cli.options import with_config, with_selection
from reslint.cli.reporting import Reporting, with_reporting
from reslint.config.settings import Config

if TYPE_CHECKING:
    from reslint.engine.rule_settings import Selection


class _Hook(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # pre-commit appends the file names to the user's options, with no `--` between.
        named = [f"./{arg}" if arg.startswith("-") and os.path.isfile(arg) else arg for arg in args]
        return super().parse_args(ctx, named)


@click.command(cls=_Hook, hidden=True)
@with_config()
@with_selection
@with_reporting
def hook(
    paths: Sequence[str],
    use_targets: bool,
    config: Config,
    selection: Selection,
    reporting: Reporting,
    **adoption: str | None,
) -> None:
    """Check, whole, every release that these changed files or the staged deletions touch."""
    from reslint.sources import targets_for
    from reslint.sources.changes import Changes
    from reslint.sources.touched import touched

    targets = targets_for([], config)
    # A baseline written from some of the releases would forget the others.
    if not use_targets and not adoption.get("write_baseline"):
        targets = touched(targets, Changes(paths), config, adoption.get("baseline"))
    if targets:
        status = run_check(config, targets, selection, reporting, is_partial=True, **adoption)
        click.get_current_context().exit(status)


# The hook's `args` are whatever `check` takes.
hook.params = check.params
