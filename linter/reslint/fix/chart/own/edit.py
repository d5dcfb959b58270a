"""An edit to a chart's templates, and the values keys that come with it."""

from codecs import BOM_UTF8
from collections.abc import Iterable
from typing import Any, NamedTuple

from reslint.fix.files.data import UnsafeEditError
from reslint.fix.files.splice import line_break_of
from reslint.read.document import FieldPath


class LineEdit(NamedTuple):
    """Lines that take the place of others in a template, as that was before any of its fixes."""

    #: The real path.
    path: str
    start: int
    stop: int
    lines: tuple[str, ...]


class NewKey(NamedTuple):
    """A values key that an edited template reads."""

    #: From the top of the release's values.
    path: FieldPath
    #: The value with which the template renders as it did before.
    default: Any
    comment: str


class ChartEdit(NamedTuple):
    """What one desired change takes."""

    lines: tuple[LineEdit, ...] = ()
    keys: tuple[NewKey, ...] = ()
    values: tuple[tuple[FieldPath, Any], ...] = ()


def joined(edits: Iterable[ChartEdit]) -> ChartEdit:
    lines, keys, values = zip(ChartEdit(), *edits, strict=True)
    return ChartEdit(tuple(dict.fromkeys(sum(lines, ()))), sum(keys, ()), sum(values, ()))


def edited(content: bytes, edits: Iterable[LineEdit], line_break: bytes = b"\n") -> bytes:
    """Every other byte stays. `line_break` is for a new file. Raises UnsafeEditError."""
    mark = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
    if b"\n" in content:
        line_break = line_break_of(content.decode(errors="replace")).encode()
    missing = line_break if content and not content.endswith(b"\n") else b""
    old = [line + b"\n" for line in (content.removeprefix(mark) + missing).split(b"\n")[:-1]]
    new, done = [mark], 0
    for _, start, stop, lines in sorted(edits, key=lambda edit: (edit.start, edit.stop)):
        if start < done:
            raise UnsafeEditError("two fixes need different edits to the same line of a template")
        new += old[done:start]
        new += (line.encode(errors="surrogateescape") + line_break for line in lines)
        done = stop
    return b"".join([*new, *old[done:]]).removesuffix(missing)
