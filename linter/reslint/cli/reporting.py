"""The options that say where a report goes and what fails it, and their effect."""

import os
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from reslint.cli.options import Command
from reslint.cli.output import complain, complain_briefly, emit, terminal_style
from reslint.engine.result import FailOn, Report
from reslint.errors import InputError, WouldReplaceInput
from reslint.project.project import Project
from reslint.read.root import RootFolder
from reslint.record import Record, replace
from reslint.report import FORMATS, Style, render
from reslint.wording import either

if TYPE_CHECKING:
    from reslint.cli.destinations import Destinations


class Reporting(Record):
    """Where a report goes, in which formats, and which findings fail the run."""

    format: str = "text"
    #: Format and file.
    outputs: tuple[tuple[str, str], ...] = ()
    fail_on: FailOn = "error"
    verbose: bool = False
    show: tuple[str, ...] = ()
    #: Takes the place of the usual text report.
    text: Callable[[Report, Style], str] | None = None
    #: None if the run writes no file.
    destinations: "Destinations | None" = None

    def guarded(self, project: Project) -> Project:
        """Return the project, such that it stops on finding that it reads one of the outputs."""
        if not self.destinations:
            return project
        self.destinations.check_config(project.config)
        return replace(project, on_found=self.destinations.check_targets)

    def deliver(self, report: Report) -> int:
        """Write the report everywhere that it is wanted, and return the exit status."""
        unwritten = self.write_files(report)
        try:
            style = terminal_style(verbose=self.verbose, show=self.show)
            emit(self._rendered(report, self.format, style))
        except InputError as error:
            unwritten.append(error)
        complain_briefly(report.errors, in_full=self.verbose or self.format != "text")
        complain(*unwritten)
        return 2 if unwritten else report.exit_status(self.fail_on)

    def write_failure(self, error: InputError) -> None:
        """Otherwise the last run's report, or its note, would pass for this one's."""
        refusals = self.destinations.refusals_after_a_failure() if self.destinations else {}
        outputs = tuple((name, path) for name, path in self.outputs if path not in refusals)
        report = Report(root=RootFolder("."), errors=[error])
        complain(*refusals.values(), *replace(self, outputs=outputs).write_files(report))

    def write_files(self, report: Report) -> list[InputError]:
        """Returns what could not be written."""
        unwritten = []
        for name, path in self.outputs:
            from reslint.write import write_atomically

            content = self._rendered(report, name, Style(verbose=self.verbose, show=self.show))
            try:
                write_atomically(path, content.encode(errors="backslashreplace"))
            except InputError as error:
                unwritten.append(error)
        if "github" in (self.format, *dict(self.outputs)):
            unwritten += _append_job_summary(report)
        return unwritten

    def _rendered(self, report: Report, name: str, style: Style) -> str:
        if self.text and name == "text":
            return self.text(report, style)
        return render(report, name, style)


def with_reporting(command: Command) -> Command:
    """Adds the report options, and passes the command a `reporting` in their place."""

    @click.option("--format", "format_name", type=click.Choice(list(FORMATS)), default="text")
    @click.option(
        "--output", metavar="FORMAT=FILE", multiple=True, help="Also write a report to a file."
    )
    @click.option(
        "--fail-on",
        type=click.Choice(["error", "warning", "never"]),
        default="error",
        help="The least severity that exits 1.",
    )
    @click.option("-v", "--verbose", is_flag=True, help="Every finding and hint, unfolded.")
    @click.option(
        "--show", metavar="NAME", multiple=True, help="In the text, only this workload or rule."
    )
    @wraps(command)
    def call(
        format_name: str,
        output: Sequence[str],
        fail_on: FailOn,
        verbose: bool,
        show: tuple[str, ...],
        **options: Any,
    ) -> Any:
        reporting = Reporting(format_name, tuple(map(_output, output)), fail_on, verbose, show)
        if output or options.get("write_baseline"):
            from reslint.cli.destinations import Destinations

            destinations = Destinations(reporting.outputs, click.get_current_context())
            reporting = replace(reporting, destinations=destinations)
        try:
            return command(reporting=reporting, **options)
        except WouldReplaceInput:
            raise
        except InputError as error:
            reporting.write_failure(error)
            raise

    return call


def _append_job_summary(report: Report) -> list[InputError]:
    """GitHub Actions names a file, which other commands of the step write to as well."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(path, "a", encoding="utf-8") as summary:
                summary.write(f"\n{render(report, 'markdown')}")
        except OSError as error:
            return [InputError(f"cannot write the job summary {path}: {error.strerror}")]
    return []


def _output(option: str) -> tuple[str, str]:
    name, _, path = option.partition("=")
    if name not in FORMATS or not path:
        raise InputError(f"--output takes FORMAT=FILE, with {either(list(FORMATS))}; not {option}")
    return name, path
