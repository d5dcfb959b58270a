"""`reslint fix`"""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from reslint.cli.options import (
    chosen_targets,
    paths_argument,
    targets_option,
    with_config,
    with_selection,
)
from reslint.cli.output import complain, emit, tell
from reslint.config.settings import Config, Target
from reslint.errors import InputError
from reslint.wording import count, listed

if TYPE_CHECKING:
    from reslint.engine.rule_settings import Selection
    from reslint.fix.result import Result
    from reslint.report.fixes import FileDiff

_CLASS_NAME = re.compile(r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?")


@click.command(short_help="Work out a change that is proven to work, and make it.")
@paths_argument
@targets_option
@click.option("--write", is_flag=True, help="Edit manifests and kustomizations.")
@click.option(
    "--write-values",
    type=click.Path(dir_okay=False, readable=False),
    help="Write a chart's values to this file, or merge them into it.",
)
@click.option("--priority-class", metavar="NAME", help="For workloads that name none.")
@click.option("--cpu", metavar="QUANTITY", help="The request of containers that have none.")
@click.option("--memory", metavar="QUANTITY", help="Their memory request and limit.")
@click.option("--target", "names", metavar="NAME", multiple=True, help="Only this target.")
@click.option("--format", "format_name", type=click.Choice(["text", "json"]), default="text")
@with_config()
@with_selection
def fix(
    paths: Sequence[str],
    use_targets: bool,
    write: bool,
    write_values: str | None,
    names: Sequence[str],
    format_name: str,
    config: Config,
    selection: Selection,
) -> None:
    """Work out a change that removes findings, and prove that it makes nothing worse.

    For manifests and kustomizations it prints a diff, and for a chart the values to add.
    Nothing is written without --write or --write-values.

    Exit status: 0 no error is left, 1 some are, 2 something could not be checked.
    """
    from reslint.fix import workspace
    from reslint.fix.run import fix_targets
    from reslint.fix.state import Linter
    from reslint.report import fixes

    _check_values(config)
    targets = _named(chosen_targets(paths, config, use_targets or bool(names and not paths)), names)
    _check_destinations(targets, write, write_values)
    result = fix_targets(targets, Linter(config, selection), write_values)
    overlay_path = write_values and os.path.realpath(write_values)
    diffs = fixes.diffs_of(result, overlay_path)
    to_write = [change for change in result.changes if write or change.path == overlay_path]
    workspace.write(to_write)
    written = [workspace.shown(change.path) for change in to_write]
    if format_name == "json":
        emit(fixes.as_json(result, diffs, written))
    else:
        _print(result, diffs, written, write_values)
    for error in result.errors:
        complain(error)
    click.get_current_context().exit(result.report.exit_status())


def _check_values(config: Config) -> None:
    from reslint.model.quantity import parse_quantity

    name, cpu, memory = config.settings.fix
    for option, size, example in (("--cpu", cpu, "100m"), ("--memory", memory, "256Mi")):
        if size is not None and (parse_quantity(size) or 0) <= 0:
            raise InputError(f"{option} must be a quantity above zero, such as {example}")
    if name is not None and not _CLASS_NAME.fullmatch(name):
        raise InputError("--priority-class must be a name of lower-case letters, digits, - and .")


def _named(targets: list[Target], names: Sequence[str]) -> list[Target]:
    known = [target.name for target in targets if target.name]
    for name in names:
        if name not in known:
            raise InputError(f"no target is called {name}; there is {listed(known) or 'none'}")
    return [target for target in targets if not names or target.name in names]


def _check_destinations(targets: Sequence[Target], write: bool, write_values: str | None) -> None:
    charts = [target.name for target in targets if target.chart]
    if write_values is not None and not charts:
        raise InputError("--write-values is for a chart; manifests are edited with --write")
    if write_values is not None and len(charts) > 1:
        raise InputError(
            f"one values file cannot serve {listed(charts)}; "
            "run it for each, with --target NAME --write-values FILE"
        )
    if write and len(charts) == len(targets) and charts and write_values is None:
        raise InputError("a chart's own files are never edited; use --write-values FILE")
    if write_values is not None and (not write_values or _is_a_stream(write_values)):
        raise InputError("--write-values takes a file; leave it out to have the values printed")
    for path in (path for target in targets for path in target.paths):
        if write and _is_a_stream(path):
            name = "standard input" if path == "-" else path
            raise InputError(f"{name} cannot be written; leave out --write to see the diff")


def _is_a_stream(path: str) -> bool:
    is_stored = os.path.isfile(path) or os.path.isdir(path)
    return path == "-" or (os.path.exists(path) and not is_stored)


def _print(
    result: Result, diffs: Sequence[FileDiff], written: Sequence[str], write_values: str | None
) -> None:
    """Standard output holds one thing that can be used as it is: a diff, values or the report."""
    from reslint.report import fixes

    overlays = [r.overlay.text for r in result.repairs if r.overlay and r.overlay.values]
    unwritten = [] if write_values else overlays
    product = "".join(diff.text for diff in diffs)
    if len(result.repairs) == 1 and unwritten:
        product, unwritten = unwritten[0], []
    emit(fixes.for_a_terminal(product) if sys.stdout.isatty() else product)
    report = fixes.as_text(result, _closing(result, diffs, written, write_values))
    if write_values and len(result.repairs) == 1:
        emit(report)
        return
    for line in "".join([*(f"{text}\n" for text in unwritten), report]).splitlines():
        tell(line)


def _closing(
    result: Result, diffs: Sequence[FileDiff], written: Sequence[str], write_values: str | None
) -> Iterator[str]:
    for diff in (diff for diff in diffs if diff.withheld):
        yield f"The change to {diff.path} is not shown: {diff.withheld}."
    if written:
        yield f"Wrote {listed(written)}."
    if waiting := [diff.path for diff in diffs if diff.path not in written and diff.path != "-"]:
        yield f"Nothing is written yet: --write changes {count(len(waiting), 'file')}."
    if any(path.startswith("../") for path in waiting):
        yield "The diff leaves the working folder, which git and patch refuse: run it from above."
    for repair in (r for r in result.repairs if r.overlay and r.overlay.values):
        target = repair.after.source.target
        if not write_values:
            which = f"--target {target.name} " if len(result.repairs) > 1 else ""
            yield f"To keep the values for {target.name}, add {which}--write-values FILE."
        elif os.path.realpath(write_values) not in map(os.path.realpath, target.values):
            listing = " and list it last under the target's values" if target.at else ""
            yield f"Give it to Helm after your own values (-f {write_values}){listing}."
