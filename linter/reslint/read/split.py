"""Cuts a stream into documents line by line, as kubectl does, so one cannot break another."""

import re
from collections.abc import Iterator

from reslint.errors import InputError, Location
from reslint.read.passage import Passage

_MARKER = re.compile(rb"\n(?:---|\.\.\.(?!\S))")
_NOTHING_MORE = re.compile(rb"[ \t\r]*(?:#|\n|\Z)")

_DROPPED = "kubectl and Helm silently drop what follows `...`; start this document with `---`"
_BAD_SEPARATOR = "kubectl refuses text after `---`; put the separator on a line of its own"


class SeparatorError(InputError):
    """Sound YAML, but not to kubectl."""


def split(text: bytes, path: str) -> Iterator[Passage | InputError]:
    """Every passage between separators, even an empty one, which may name a Helm template."""
    marker, start, line = b"", 0, 1
    # With a line feed in front, a match starts at the offset that its marker has in the text.
    ends = [match.start() for match in _MARKER.finditer(b"\n" + text)]
    for end in (*ends, len(text)):
        body = text[start + len(marker) : end]
        passage = Passage(b" " * len(marker) + body, path, line)
        if marker == b"..." and passage.content_offset() is not None:
            yield InputError(_DROPPED, passage.start())
        elif marker == b"---" and not _NOTHING_MORE.match(body):
            yield SeparatorError(_BAD_SEPARATOR, Location(path, line))
            yield Passage(body.lstrip(b"- \t"), path, line)
        else:
            yield _without_marker_line(passage) if marker else passage
        marker, start, line = text[end : end + 3], end, line + body.count(b"\n")


def _without_marker_line(passage: Passage) -> Passage:
    """A byte order mark, left by joining files, is sound only at the very start of a passage."""
    return Passage(passage.text.partition(b"\n")[2], passage.path, passage.first_line + 1)
