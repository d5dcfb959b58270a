"""Reads the usual manifest line by line, in a quarter of the time that the parser takes.

The lines of a large input repeat, so each is matched once. Only `key: value` and `- item` are
known here, with a value that ends on its line. Any other document is left to the parser, which
alone words errors and finds positions.

No builder over the parser's events can replace this: making the events is 80% of the parser's
time. With the parser alone, 10,000 applications take 3.8 times the floor in `benchmarks/run.py`.
"""

import re
import sys
from typing import Any

from reslint.read import limits
from reslint.read.parse.scalars import ScalarError, as_key, as_value, resolve

_LINE = re.compile(
    r"""(?P<indent>[ ]*) (?![ ]) (?P<dash>-[ ]+)? (?![ ])
    (?: (?P<key>\w[\w./-]*) : (?:[ ]+|$) )? (?![ ])
    (?: (?P<plain> (?:[\w/.$+]|-(?=\S)) (?:[^ :]|:(?=\S)|[ ]+(?=[^ \#]))* )
      | "(?P<double>[^"\\]*)" | '(?P<single>[^']*)' | (?P<empty>\{\}|\[\])
    )?
    (?: [ ]* | [ ]*(?<!\S)\#.* )""",
    re.VERBOSE,
)
#: The parser takes no key of more than 1,024 characters.
_LONGEST_LINE = 1000
_MOST_LINES_KEPT = 20_000
#: In place of a value: it follows on the next lines, if there is any.
_BELOW = object()
#: The level of its dash, that of its key, the key and the value; `dict` or `list` for an empty one.
#: A mapping's level is twice its column. A list's is one more, as it may start below its key.
_Line = tuple[int, int, str | None, Any]


class _UnusualError(Exception):
    """The document is for the parser to read."""


class LineReader(dict[str, _Line | None]):
    """Reads the documents of one input, and keeps what their lines mean."""

    def read(self, text: bytes) -> dict[str, Any] | None:
        """Return what the parser would, or None."""
        if len(self) > _MOST_LINES_KEPT:
            self.clear()
        try:
            lines = map(self.__getitem__, text.decode("ascii").split("\n"))
            return _nested(list(filter(None, lines))) or None
        except (_UnusualError, ScalarError, UnicodeDecodeError):
            return None

    def __missing__(self, text: str) -> _Line | None:
        self[text] = line = _read_line(text)
        return line


def _read_line(text: str) -> _Line | None:
    """None for one that is blank, or a comment."""
    if len(text) > _LONGEST_LINE or not (text.isprintable() and (match := _LINE.fullmatch(text))):
        raise _UnusualError
    indent, dash, key, plain, double, single, empty = match.groups()
    value: Any = _BELOW
    if plain:
        value = as_value(resolve(sys.intern(plain)))
    elif empty:
        value = dict if empty == "{}" else list
    elif double is not None or single is not None:
        value = double or single or ""
    if key:
        key = as_key(resolve(sys.intern(key)))
    elif not dash and value is _BELOW:
        return None
    elif not dash or value is _BELOW:
        raise _UnusualError
    return 2 * len(indent) + 1 if dash else 0, 2 * (len(indent) + len(dash or "")), key, value


def _nested(lines: list[_Line]) -> dict[str, Any]:
    root: dict[str, Any] = {}
    holder: Any = root
    parents: list[tuple[Any, int]] = []
    level, open_key = 0, None
    for dash_level, key_level, key, value in lines:
        wanted = dash_level or key_level
        if wanted > level and open_key is not None:
            parents.append((holder, level))
            holder[open_key] = [] if dash_level else {}
            holder, level = holder[open_key], wanted
        while wanted < level:
            holder, level = parents.pop()
        if wanted != level or len(parents) > limits.MAX_DEPTH - 3:
            raise _UnusualError
        open_key = None
        if value is _BELOW:
            open_key, value = key, None
        elif value is dict or value is list:
            value = value()
        if key is None:
            holder.append(value)
        elif dash_level:
            parents.append((holder, level))
            holder.append(item := {key: value})
            holder, level = item, key_level
        elif key in holder:
            raise _UnusualError
        else:
            holder[key] = value
    return root
