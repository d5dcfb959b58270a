"""Writes new values in the style of the text that they go into."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from reslint.read.document import FieldPath
from reslint.wording import flow


class TextStyle(NamedTuple):
    """How a document is indented and written, so that added text looks the same."""

    indent: int = 2
    #: How far a list's dashes stand in from its key.
    dash_indent: int = 2
    is_json: bool = False
    #: What to say above a key, by its path.
    comments: Mapping[FieldPath, str] = MappingProxyType({})


def block(value: Any, style: TextStyle | None = None) -> str:
    """A mapping or a list that is not empty, as a document."""
    return "".join(f"{line}\n" for line in lines_of(value, style or TextStyle()))


def lines_of(value: Any, style: TextStyle, path: FieldPath = ()) -> Iterator[str]:
    if type(value) is list:
        for i, item in enumerate(value):
            first, *rest = lines_of(item, style, (*path, i)) if is_nested(item) else [flow(item)]
            yield from (f"- {first}", *indented(rest, 2))
        return
    for key, item in value.items():
        if comment := style.comments.get((*path, key)):
            yield from (f"# {line}".rstrip() for line in comment.split("\n"))
        head, below = after_key(item, style, (*path, key))
        yield from (f"{flow(key)}: {head}".rstrip(), *below)


def after_key(value: Any, style: TextStyle, path: FieldPath) -> tuple[str, list[str]]:
    """What stands on a key's line, and the lines below it, indented from the key."""
    if is_nested(value):
        depth = style.dash_indent if type(value) is list else style.indent
        return "", indented(list(lines_of(value, style, path)), depth)
    if _is_paragraph(value):
        sign = "|" if value.endswith("\n") else "|-"
        return sign, indented(value.removesuffix("\n").split("\n"), style.indent)
    return flow(value), []


def indented(lines: list[str], columns: int) -> list[str]:
    return [line and " " * columns + line for line in lines]


def is_nested(value: Any) -> bool:
    return type(value) in (dict, list) and bool(value)


def _is_paragraph(value: Any) -> bool:
    if type(value) is not str or "\n" not in value or value.endswith("\n\n"):
        return False
    return not value[0].isspace() and value.replace("\n", "").isprintable()
