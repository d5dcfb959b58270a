"""Why something could not be checked, and where."""

from typing import NamedTuple


class Location(NamedTuple):
    """A place that the user can open. Lines and columns count from 1; "-" is standard input."""

    path: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.path}:{self.line}:{self.column}"


class InputError(Exception):
    """A fault in what the user gave us. Raised or collected, it ends the run with status 2."""

    def __init__(self, message: str, location: Location | None = None) -> None:
        super().__init__(message, location)
        self.message = message
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location else self.message
