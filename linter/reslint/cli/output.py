"""Reports go to standard output, and everything else to standard error."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TextIO

from reslint.errors import InputError
from reslint.printable import printable
from reslint.report import Style

_CLEAR_LINE = "\r\x1b[K"
_USUAL_COLUMNS = 80
#: Of more steps than this, not each is drawn.
_FEW_STEPS = 1000
_REDRAW_SECONDS = 0.1
_MOST_ERRORS = 8


def emit(text: str) -> None:
    """Write to standard output, in UTF-8 unless it is a terminal that expects something else."""
    stream = _stdout()
    encoding = stream.encoding if stream.isatty() else "utf-8"
    try:
        stream.buffer.write(text.encode(encoding, "backslashreplace"))
        stream.buffer.flush()
    except BrokenPipeError:
        pass  # `| head` has seen enough; the exit status still tells the result.
    except OSError as error:
        raise InputError(f"cannot write to standard output: {error.strerror}") from None


def tell(*lines: str) -> None:
    _to_stderr("".join(f"{printable(line)}\n" for line in lines))


def complain(*errors: InputError) -> None:
    for error in errors:
        label = Style(color=_wants_color(sys.stderr.isatty())).paint("error:", "red")
        message = "\n  ".join(map(printable, str(error).split("\n")))
        _to_stderr(f"{label} {message}\n")


def complain_briefly(errors: Sequence[InputError], *, in_full: bool) -> None:
    if len(errors) > _MOST_ERRORS and not in_full:
        from reslint.report.overview.errors import folded

        errors = folded(errors)
    complain(*errors)


def can_ask() -> bool:
    """Whether a command may put a question to the user."""
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def terminal_style(*, verbose: bool = False, show: Sequence[str] = ()) -> Style:
    is_terminal = _stdout().isatty()
    width = _columns(sys.stdout)
    return Style(color=_wants_color(is_terminal), width=width, verbose=verbose, show=tuple(show))


class ProgressLine:
    """Keeps one line of progress up to date on standard error, which must be a terminal."""

    def __init__(self) -> None:
        self._drawn_at: float | None = None

    def __call__(self, done: int, total: int, activity: str) -> None:
        now = time.monotonic()
        if done >= total:
            self.clear()
        elif (
            total <= _FEW_STEPS or self._drawn_at is None or now - self._drawn_at > _REDRAW_SECONDS
        ):
            self._drawn_at = now
            # A line that wraps could not be taken back.
            room = (_columns(sys.stderr) or _USUAL_COLUMNS) - 1
            _to_stderr(_CLEAR_LINE + printable(f"[{done}/{total}] {activity}")[:room])

    def clear(self) -> None:
        if self._drawn_at is not None:
            self._drawn_at = None
            _to_stderr(_CLEAR_LINE)


@contextmanager
def progress_on_a_terminal() -> Iterator[ProgressLine | None]:
    """The line is gone before an error is told."""
    if not (sys.stderr and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        yield None
        return
    line = ProgressLine()
    try:
        yield line
    finally:
        line.clear()


def _columns(stream: TextIO) -> int | None:
    with suppress(OSError, ValueError):
        return os.get_terminal_size(stream.fileno()).columns or None
    return None


def _stdout() -> TextIO:
    if sys.stdout is None:
        raise InputError("standard output is closed")
    return sys.stdout


def _wants_color(is_terminal: bool) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    is_forced = os.environ.get("FORCE_COLOR", "0") not in ("", "0")
    return is_forced or (is_terminal and os.environ.get("TERM") != "dumb")


def _to_stderr(text: str) -> None:
    with suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()
