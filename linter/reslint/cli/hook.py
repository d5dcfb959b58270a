"""`reslint hook`, the entry point of the pre-commit hook."""

import os
from collections.abc import Sequence
from typing import Any

import click

from reslint.cli.check import check
from reslint.cli.options import with_project
from reslint.cli.reporting import Reporting, with_reporting
from reslint.project.check import History
from reslint.project.hook import check_changes
from reslint.project.project import Project


class _Hook(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # pre-commit appends the file names to the user's options, with no `--` between.
        named = [f"./{arg}" if arg.startswith("-") and os.path.isfile(arg) else arg for arg in args]
        return super().parse_args(ctx, named)


@click.command(cls=_Hook)
@with_reporting
@with_project()
def hook(
    paths: Sequence[str],
    use_targets: bool,
    project: Project,
    reporting: Reporting,
    **history: Any,
) -> None:
    """Check what a commit makes worse, in every release that these files or its deletions touch."""
    context = click.get_current_context()
    report = check_changes(
        reporting.guarded(project),
        paths,
        History(**history),
        all_targets=use_targets,
        nearer_configs=not context.params["config_path"],
    )
    if report:
        context.exit(reporting.deliver(report))


# The hook's `args` are whatever `check` takes.
hook.params = check.params
