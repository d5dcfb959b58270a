"""Builds HTML in which whatever is not `Html` already is text."""

from collections.abc import Iterable
from html import escape
from typing import TypeAlias

from reslint.printable import printable


class Html(str):
    """Markup of our own making."""


Content: TypeAlias = "str | Iterable[Content] | None"
_EMPTY_ELEMENTS = ("input", "meta", "link")


def tag(name: str, /, *content: Content, **attributes: str | int | bool | None) -> Html:
    """`class_` stands for `class`, and `data_x` for `data-x`."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{"" if value is True else _text(str(value))}"'
        for key, value in attributes.items()
        if value is not None and value is not False
    )
    if name in _EMPTY_ELEMENTS:
        return Html(f"<{name}{written}>")
    return Html(f"<{name}{written}>{joined(content)}</{name}>")


def joined(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(_text(content))
    return Html("".join(map(joined, content or ())))


def _text(text: str) -> str:
    return escape(printable(text))
