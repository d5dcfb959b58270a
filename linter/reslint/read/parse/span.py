"""Cuts a stream into documents line by line, as kubectl does, so one cannot break another."""

import re
from collections.abc import Iterator
from itertools import accumulate, chain, pairwise

from reslint.errors import InputError, Location
from reslint.record import Record

_MARKER = re.compile(rb"---|\.\.\.(?!\S)")
_MARKER_LINE = re.compile(rb"\n(?:%s)" % _MARKER.pattern)
_NOTHING_MORE = re.compile(rb"[ \t\r]*(?:#|\n)")
_CONTENT = rb"(?m)^[ \t]*[^\s#]"
# The YAML parser also ends a line at these; editors and forges do not.
_ODD_BREAK = re.compile(rb"\r(?!\n)|\xc2\x85|\xe2\x80[\xa8\xa9]")
_ANY_BREAK = rb"\n|" + _ODD_BREAK.pattern

_DROPPED = "kubectl and Helm silently drop what follows `...`; start this document with `---`"
_BAD_SEPARATOR = "kubectl refuses text after `---`; put the separator on a line of its own"


class SeparatorError(InputError):
    """Text follows a `---` on its line: valid YAML, which kubectl refuses."""


class DocumentSpan(Record):
    """The bytes of one document, with the file and the line at which they start."""

    text: bytes
    path: str
    first_line: int = 1

    def at_offset(self, offset: int) -> Location:
        line_start = self.text.rfind(b"\n", 0, offset) + 1
        column = len(self.text[line_start:offset].decode(errors="replace")) + 1
        return Location(self.path, self.first_line + self.text.count(b"\n", 0, offset), column)

    def content_offset(self) -> int | None:
        """Where the first thing other than a comment stands, if there is any."""
        match = re.search(_CONTENT, self.text)
        return match.end() - 1 if match else None

    def start(self) -> Location:
        return self.at_offset(self.content_offset() or 0)

    def line(self, number: int) -> bytes:
        index = number - self.first_line
        return b"".join(self.text.split(b"\n", index + 1)[index : index + 1])


class LineNumbers:
    """Turns the YAML parser's count of lines within a span into lines of the input."""

    def __init__(self, span: DocumentSpan) -> None:
        self._first = span.first_line
        self._table: list[int] = []
        if _ODD_BREAK.search(span.text):
            steps = (found == b"\n" for found in re.findall(_ANY_BREAK, span.text))
            self._table = list(accumulate(steps, initial=self._first))

    def __getitem__(self, line: int) -> int:
        if self._table:
            return self._table[min(line, len(self._table) - 1)]
        return self._first + line


def split(text: bytes, path: str) -> Iterator[DocumentSpan | InputError]:
    """Every span between separators, even an empty one, which may name a Helm template."""
    line, markers = 1, (match.start() + 1 for match in _MARKER_LINE.finditer(text))
    for start, end in pairwise(chain([0], markers, [len(text)])):
        part = text[start:end]
        if part and not part.endswith(b"\n"):
            part += b"\n"  # as kubectl does; it counts in a block scalar
        yield from _without_marker(DocumentSpan(part, path, line))
        line += part.count(b"\n")


def _without_marker(part: DocumentSpan) -> Iterator[DocumentSpan | InputError]:
    if not _MARKER.match(part.text):
        yield part
    elif part.text.startswith(b"..."):
        rest = DocumentSpan(b"   " + part.text[3:], part.path, part.first_line)
        if rest.content_offset() is not None:
            yield InputError(_DROPPED, rest.start())
    elif _NOTHING_MORE.match(part.text, 3):
        yield DocumentSpan(part.text.partition(b"\n")[2], part.path, part.first_line + 1)
    else:
        yield SeparatorError(_BAD_SEPARATOR, Location(part.path, part.first_line))
        yield DocumentSpan(part.text.lstrip(b"- \t"), part.path, part.first_line)
