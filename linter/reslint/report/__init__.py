"""Puts results into words and formats. `FORMATS` names the module that renders each one of a check.

Start at `text.py`. The formats share `sentences.py`, and those for CI systems `annotations.py`.
`simulation/`, `fixes.py` and `live.py` are the reports of `simulate`, `fix` and `verify`.
"""

from collections.abc import Iterable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from reslint.printable import printable
from reslint.record import Record

if TYPE_CHECKING:
    from reslint.engine.result import Report

#: The formats of `check`, each with the module that renders it.
FORMATS = {
    "text": "text",
    "json": "json_report",
    "gitlab": "gitlab",
    "github": "github",
    "sarif": "sarif",
    "junit": "junit",
    "markdown": "markdown",
    "html": "html.page",
}
_MOST_REMARKS = 6
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_VERDICT_COLOURS = {"down": "red", "at-risk": "yellow", "unknown": "yellow", "survives": "green"}


class Style(Record):
    """How text looks on the reader's terminal. Formats for machines pay no heed."""

    color: bool = False
    #: Wrap lines to this many columns; None leaves them whole.
    width: int | None = None
    verbose: bool = False
    #: The rules, objects and targets of `--show`.
    show: tuple[str, ...] = ()

    def paint(self, text: str, colour: str | None) -> str:
        """A verdict may stand for its colour."""
        if not (self.color and colour and text):
            return text
        return f"\x1b[{_CODES[_VERDICT_COLOURS.get(colour, colour)]}m{text}\x1b[0m"

    def lines(self, text: str, colour: str | None = None, indent: int = 0) -> list[str]:
        """Return `text` made printable and painted, in lines that leave `indent` columns free."""
        text = printable(text)
        if self.width is None or len(text) <= self.width - indent:
            return [self.paint(text, colour)]
        from textwrap import wrap  # Only a terminal needs it.

        room = max(self.width - indent, 20)
        lines = wrap(text, room, break_long_words=False, break_on_hyphens=False)
        return [self.paint(line, colour) for line in lines or [""]]

    def indented(self, text: str, colour: str | None, indent: int) -> list[str]:
        return [" " * indent + line for line in self.lines(text, colour, indent)]

    def abridged(self, sentences: Sequence[str], noun: str) -> Sequence[str]:
        """Of many remarks keep the last, which are about the run as a whole, and count the rest."""
        if self.verbose or len(sentences) <= _MOST_REMARKS:
            return sentences
        kept = sentences[-_MOST_REMARKS // 2 :]
        return [*kept, f"And {len(sentences) - len(kept)} more {noun}; --verbose lists them."]

    def paragraph(self, sentences: Iterable[tuple[str, str | None]]) -> list[str]:
        """Return the lines of sentences that each have a colour, and a blank line after any."""
        lines = [line for text, colour in sentences for line in self.lines(text, colour)]
        return [*lines, ""] if lines else []


def render(report: "Report", format_name: str, style: Style | None = None) -> str:
    module = import_module(f"{__name__}.{FORMATS[format_name]}")
    text: str = module.render(report, style or Style())
    return text
