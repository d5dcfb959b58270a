"""Text for a terminal or a CI log, in which what users wrote stays text."""

import re
from textwrap import wrap

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
# Control characters, line separators, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
)
# GitHub and Azure runners obey `::` at the start of a line, and `##[` or `##vso[` anywhere.
_RUNNER_COMMAND = re.compile(r"(?<![^\s]):(?=:)|#(?=#(?:vso)?\[)")


def printable(text: str) -> str:
    """One line, with whatever a terminal or a CI runner would act on spelt out."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    if "::" in text or "##" in text:
        text = _RUNNER_COMMAND.sub(lambda match: f"{match[0]}\\", text)
    return text


def paint(text: str, style: str, enabled: bool) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if enabled and text else text


def wrapped(text: str, width: int | None) -> list[str]:
    """`text` made printable, in lines of at most `width` where its words allow."""
    text = printable(text)
    if width is None or len(text) <= width:
        return [text]
    return wrap(text, max(width, 20), break_long_words=False, break_on_hyphens=False) or [""]
