"""A stretch of an input that holds one document, and knows its place in that input."""

import re
from itertools import accumulate
from typing import NamedTuple

from reslint.errors import Location

_CONTENT = re.compile(rb"^[ \t]*[^\s#]", re.MULTILINE)
# The YAML parser also ends a line at these; editors and forges do not.
_ODD_BREAK = re.compile(rb"\r(?!\n)|\xc2\x85|\xe2\x80[\xa8\xa9]")
_ANY_BREAK = re.compile(rb"\n|" + _ODD_BREAK.pattern)


class DocumentSpan(NamedTuple):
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
        match = _CONTENT.search(self.text)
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
            steps = (found == b"\n" for found in _ANY_BREAK.findall(span.text))
            self._table = list(accumulate(steps, initial=self._first))

    def __getitem__(self, line: int) -> int:
        if self._table:
            return self._table[min(line, len(self._table) - 1)]
        return self._first + line
