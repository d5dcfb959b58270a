"""The files that an editor has open, and positions in the protocol's terms."""

import operator
import os
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from lsprotocol.types import Position, Range
from pygls.uris import from_fs_path
from pygls.workspace import PositionCodec

from reslint.errors import Location
from reslint.read.encoding import as_text
from reslint.read.paths import content_of


def lines_of(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also break where no editor does."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """How many items both begin with."""
    return sum(takewhile(bool, map(operator.eq, first, second)))


def changed_lines(old: Sequence[str], new: Sequence[str]) -> tuple[range, range]:
    """Return each text's lines from the first that differs to the last, counted from 0."""
    head = shared_start(old, new)
    tail = shared_start(old[head:][::-1], new[head:][::-1])
    return range(head, len(old) - tail), range(head, len(new) - tail)


class Buffer(NamedTuple):
    """The text of one open file."""

    uri: str
    version: int
    text: str


class Buffers:
    """The open files at one moment. Every path is a real one."""

    def __init__(self, opened: Mapping[str, Buffer], codec: PositionCodec) -> None:
        """In `opened`, the file that was opened or edited last comes first."""
        self.opened, self._codec = opened, codec
        self._lines: dict[str, list[str]] = {}

    @cached_property
    def unsaved(self) -> dict[str, bytes]:
        contents = {path: own.text.encode(errors="replace") for path, own in self.opened.items()}
        return {
            path: content
            for path, content in contents.items()
            if content != content_of(path) or not os.path.exists(path)
        }

    def uri_of(self, path: str) -> str:
        """For an open file, as the editor spells it."""
        return self.opened[path].uri if path in self.opened else from_fs_path(path)

    def version_of(self, path: str) -> int | None:
        return self.opened[path].version if path in self.opened else None

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            own = self.opened.get(path)
            text = own.text if own else as_text(content_of(path))
            self._lines[path] = lines_of(text)
        return self._lines[path]

    def position_after(self, line: int, text: str) -> Position:
        """`text` is the start of that line. Most editors count in UTF-16."""
        return Position(line, self._codec.client_num_units(text))

    def range_of(self, at: Location) -> Range:
        """From there to the end of the line; the whole line, if that would be nothing."""
        lines = self.lines(at.path) or [""]
        number = min(max(at.line, 1), len(lines)) - 1
        line, start = lines[number].rstrip(), at.column - 1
        if at.line > len(lines) or not 0 < start < len(line):
            start = len(line) - len(line.lstrip())
        return Range(self.position_after(number, line[:start]), self.position_after(number, line))
