"""Findings and input errors as one list, ready for the formats that CI systems read."""

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

from reslint.engine.result import Report, ReportedFinding
from reslint.errors import Location
from reslint.printable import printable
from reslint.report.repository_paths import RepositoryPaths
from reslint.report.sentences import subject_of

#: Stands where a rule's id would, for what could not be checked.
NOT_CHECKED = "not-checked"


class Annotation(NamedTuple):
    """A finding or an input error, as a CI system marks it on a line."""

    rule: str
    #: `error` or `warning`.
    level: str
    #: Printable, but for the line breaks in another program's message.
    text: str
    #: From the root of the repository; a stand-in where `has_file` is false.
    location: Location
    has_file: bool
    fingerprint: str
    #: None for what could not be checked.
    finding: ReportedFinding | None = None


def annotate(report: Report) -> list[Annotation]:
    """The gravest first, as every reader has a limit.

    What could not be checked leads: it must not look like a clean merge request.
    """
    paths = RepositoryPaths(report.root)
    found = [*_unchecked(report, paths), *(_found(finding, paths) for finding in report.findings)]
    return sorted(found, key=lambda annotation: annotation.level != "error")


def _placed(
    text: str, paths: RepositoryPaths, written: Location | None, template: str | None = None
) -> tuple[str, Location, bool]:
    """An annotation's `text`, `location` and `has_file`."""
    found = paths.of(written, template)
    if written and not found:
        text += f" (line {written.line} of the piped input)"
    path, line, column = found or paths.stand_in
    return text, Location(printable(path), max(line, 1), max(column, 1)), bool(found)


def _unchecked(report: Report, paths: RepositoryPaths) -> Iterator[Annotation]:
    seen: Counter[str] = Counter()
    for error in report.errors:
        seen[error.message] += 1
        fingerprint = sha256(f"{seen[error.message]} {error.message!a}".encode()).hexdigest()[:32]
        text = "\n".join(map(printable, f"Not checked: {error.message}".split("\n")))
        yield Annotation(NOT_CHECKED, "error", *_placed(text, paths, error.location), fingerprint)


def _found(finding: ReportedFinding, paths: RepositoryPaths) -> Annotation:
    text = printable(f"{subject_of(finding)}: {finding.message}. {finding.hint}".rstrip())
    placed = _placed(text, paths, finding.location, finding.template)
    return Annotation(finding.rule, finding.severity.value, *placed, finding.fingerprint, finding)
