"""`reslint hook`, the entry point of the pre-commit hook."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import click

from reslint.cli.check import check, run_check
from reslint.cli.options import with_config, with_selection
from reslint.cli.reporting import Reporting, with_reporting
from reslint.config.settings import Config, Target

if TYPE_CHECKING:
    from reslint.engine.rule_settings import Selection
    from reslint.sources.declared.ledger import Extent
    from reslint.sources.programs.git_changes import Changes


class _Run(NamedTuple):
    config: Config
    targets: list[Target]
    extent: Extent
    notes: list[str]


class _Hook(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # pre-commit appends the file names to the user's options, with no `--` between.
        named = [f"./{arg}" if arg.startswith("-") and os.path.isfile(arg) else arg for arg in args]
        return super().parse_args(ctx, named)


@click.command(cls=_Hook, hidden=True)
@with_reporting
@with_config()
@with_selection
def hook(
    paths: Sequence[str],
    use_targets: bool,
    config: Config,
    selection: Selection,
    reporting: Reporting,
    **adoption: str | None,
) -> None:
    """Check, whole, every release that these changed files or the staged deletions touch."""
    from reslint.engine.result import Report, joined
    from reslint.sources import targets_for
    from reslint.sources.changed.touched import uncommitted_parts
    from reslint.sources.declared.accounting import account_for, extent_of
    from reslint.sources.declared.ledger import may_declare
    from reslint.sources.programs.git_changes import Changes

    changes = Changes(paths)
    faults = list(changes.unreadable())
    # A baseline written from some of the releases would forget the others.
    if use_targets or adoption.get("write_baseline"):
        targets = targets_for([], config)
        runs = [_Run(config, targets, extent_of([], targets, config), [])]
    else:
        runs = [_run_of(own, changes, adoption["baseline"]) for own in _configs(config, changes)]
        faults += uncommitted_parts([target for run in runs for target in run.targets])
    reports = []
    for own, targets, extent, notes in runs:
        if targets:
            reports.append(run_check(own, targets, extent, selection, is_partial=True, **adoption))
            reports[-1].notes += notes
        elif extent.changed is None or any(map(may_declare, extent.changed)):
            faults += account_for([], own, extent).errors
    if reports or faults:
        report = joined(reports or [Report()])
        told = {error.location for error in report.errors}
        report.errors += [error for error in faults if error.location not in told]
        click.get_current_context().exit(reporting.deliver(report))


def _configs(config: Config, changes: Changes) -> Iterator[Config]:
    """The working folder's, and without --config those that are nearer to a changed file."""
    from reslint.config.load import load_config
    from reslint.engine.rule_settings import check_rule_names
    from reslint.sources.changed.touched import nearest_configs

    yield config
    if not click.get_current_context().params["config_path"]:
        for path in nearest_configs(changes):
            if path != config.path:
                check_rule_names(nearer := load_config(path, config.flags))
                yield nearer


def _run_of(config: Config, changes: Changes, baseline: str | None) -> _Run:
    from reslint.sources import targets_for
    from reslint.sources.changed.touched import changed_files, touched, touched_unlisted
    from reslint.sources.declared.ledger import Extent, Ledger, may_declare
    from reslint.sources.discover.coverage import names_of, uncovered_notes
    from reslint.sources.discover.targets import config_folder

    listed = targets_for([], config)
    others = touched_unlisted(listed, changes, config)
    targets = [*touched(listed, changes, config, baseline), *others]
    changed = changed_files(changes)
    extent = Extent([config_folder(config)], bool(config.targets), changed)
    if not targets and any(map(may_declare, changed)):  # Most commits need no search.
        targets = Ledger([], config, extent).unread_stand_ins()
    return _Run(config, targets, extent, uncovered_notes([*names_of(others)]))


# The hook's `args` are whatever `check` takes.
hook.params = check.params
