"""Colour and line wrapping for a terminal."""

from textwrap import wrap

from reslint.printable import printable

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
VERDICT_COLOURS = {"down": "red", "at-risk": "yellow", "unknown": "yellow", "survives": "green"}


def paint(text: str, style: str, enabled: bool) -> str:
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if enabled and text else text


def wrapped(text: str, width: int | None) -> list[str]:
    """`text` made printable, in lines of at most `width` where its words allow."""
    text = printable(text)
    if width is None or len(text) <= width:
        return [text]
    return wrap(text, max(width, 20), break_long_words=False, break_on_hyphens=False) or [""]
