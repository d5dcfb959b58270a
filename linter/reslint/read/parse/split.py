"""Cuts a stream into documents line by line, as kubectl does, so one cannot break another."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from reslint.errors import InputError, Location
from reslint.read.parse.span import DocumentSpan

_MARKER = re.compile(rb"---|\.\.\.(?!\S)")
_MARKER_LINE = re.compile(rb"\n(?:%s)" % _MARKER.pattern)
_NOTHING_MORE = re.compile(rb"[ \t\r]*(?:#|\n)")

_DROPPED = "kubectl and Helm silently drop what follows `...`; start this document with `---`"
_BAD_SEPARATOR = "kubectl refuses text after `---`; put the separator on a line of its own"


class SeparatorError(InputError):
    """Text follows a `---` on its line: valid YAML, which kubectl refuses."""


def split(text: bytes, path: str) -> Iterator[DocumentSpan | InputError]:
    """Every span between separators, even an empty one, which may name a Helm template."""
    line = 1
    for start, end in pairwise(chain([0], _marker_offsets(text), [len(text)])):
        part = text[start:end]
        if part and not part.endswith(b"\n"):
            part += b"\n"  # as kubectl does; it counts in a block scalar
        yield from _without_marker(DocumentSpan(part, path, line))
        line += part.count(b"\n")


def _marker_offsets(text: bytes) -> Iterator[int]:
    return (match.start() + 1 for match in _MARKER_LINE.finditer(text))


def _without_marker(part: DocumentSpan) -> Iterator[DocumentSpan | InputError]:
    text, path, line = part
    if not _MARKER.match(text):
        yield part
    elif text.startswith(b"..."):
        rest = DocumentSpan(b"   " + text[3:], path, line)
        if rest.content_offset() is not None:
            yield InputError(_DROPPED, rest.start())
    elif _NOTHING_MORE.match(text, 3):
        yield DocumentSpan(text.partition(b"\n")[2], path, line + 1)
    else:
        yield SeparatorError(_BAD_SEPARATOR, Location(path, line))
        yield DocumentSpan(text.lstrip(b"- \t"), path, line)
