"""Findings and input errors as one list, ready for the formats that CI systems read."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from hashlib import sha256
from typing import Literal, NamedTuple

from reslint.engine.result import Report, ReportedFinding
from reslint.errors import Location
from reslint.printable import printable
from reslint.read.root import RootFolder
from reslint.report.phrases import subject_of
from reslint.report.repository_paths import RepositoryPaths
from reslint.rule import Severity

#: Stands where a rule's id would, for what could not be checked.
NOT_CHECKED = "not-checked"


class Annotation(NamedTuple):
    rule: str
    level: Literal["error", "warning"]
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
    placer = _Placer(report.root)
    found = [*_unchecked(report, placer), *(_found(finding, placer) for finding in report.findings)]
    return sorted(found, key=lambda annotation: annotation.level != "error")


class _Placer:
    def __init__(self, root: RootFolder) -> None:
        self._paths = RepositoryPaths(root)
        self._stand_in = self._paths.stand_in()

    def place(
        self, text: str, written: Location | None, template: str | None = None
    ) -> tuple[str, Location, bool]:
        """An annotation's `text`, `location` and `has_file`."""
        found = self._paths.of(written, template)
        if written and not found:
            text += f" (line {written.line} of the piped input)"
        path, line, column = found or self._stand_in
        return text, Location(printable(path), max(line, 1), max(column, 1)), bool(found)


def _unchecked(report: Report, placer: _Placer) -> Iterator[Annotation]:
    seen: Counter[str] = Counter()
    for error in report.errors:
        seen[error.message] += 1
        fingerprint = sha256(f"{seen[error.message]} {error.message!a}".encode()).hexdigest()[:32]
        text = "\n".join(map(printable, f"Not checked: {error.message}".split("\n")))
        yield Annotation(NOT_CHECKED, "error", *placer.place(text, error.location), fingerprint)


def _found(finding: ReportedFinding, placer: _Placer) -> Annotation:
    text = printable(f"{subject_of(finding)}: {finding.message}. {finding.hint}".rstrip())
    return Annotation(
        finding.rule,
        "error" if finding.severity is Severity.ERROR else "warning",
        *placer.place(text, finding.location, finding.template),
        finding.fingerprint,
        finding,
    )
