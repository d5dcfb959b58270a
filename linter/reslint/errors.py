"""Why something could not be checked, and where."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reslint.printable import without_credentials
from reslint.record import Record


class Location(NamedTuple):
    """A place that the user can open. Lines and columns count from 1; "-" is standard input."""

    path: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"

    def reworded(self, hint: str, also_edited: Iterable["Location"]) -> str:
        """Return a hint in the terms of this file, where those are not the manifest's."""
        return hint


class InputError(Exception):
    """A fault in what the user gave us. Raised or collected, it ends the run with status 2."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        message = without_credentials(message)
        location = location and location._replace(path=without_credentials(location.path))
        super().__init__(message, location)
        self.message = message
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message


class WouldReplaceInput(InputError):
    """A file that the run is to write is one that it reads. Then it writes nothing."""


class FetchError(InputError):
    """A chart could not be had from its repository."""


class NotCachedError(FetchError):
    """With `--offline`, a chart was not asked for."""


def crash_cause(error: BaseException) -> str:
    """An unforeseen error's type and place. Its text may quote input, unless it is a literal."""
    name, trace = type(error).__name__, error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    if trace is None:
        return name
    code = trace.tb_frame.f_code
    words = f": {error}" if str(error) in code.co_consts else ""
    return f"{name}{words}, in {os.path.basename(code.co_filename)}:{trace.tb_lineno}"


class Unjudged(Record):
    """A release, or a file of one, that a repository declares."""

    kind: str
    name: str
    location: Location


class NotJudgedError(InputError):
    """Releases that were not judged, for one reason. What was found in the others is complete."""

    def __init__(self, message: str, releases: Sequence[Unjudged], are_paths: bool = False) -> None:
        """`are_paths`: they are files and folders that no target covers, and no declarations."""
        super().__init__(message, releases[0].location)
        self.releases, self.are_paths = releases, are_paths
