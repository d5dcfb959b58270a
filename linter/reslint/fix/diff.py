"""A unified diff that `git apply` and `patch -p1` take, and that shows no Secret's values."""

import os
import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from reslint.fix.text.file import TextFile
from reslint.fix.workspace import STDIN, FileChange, shown

_CONTEXT = 3
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


class WithheldError(Exception):
    """The change cannot be shown as a diff. The message says why."""


class _Change(NamedTuple):
    """Lines, counted from 0."""

    old: range
    new: range


def unified(change: FileChange) -> str:
    original = TextFile(change.before or b"")
    if original.encoding != "utf-8":
        raise WithheldError(f"a diff cannot hold {original.encoding[:6].upper()}")
    old, new = (
        _LINE.findall(content.decode(errors="surrogateescape"))
        for content in (change.before or b"", change.after)
    )
    name = "stdin" if change.path == STDIN else shown(change.path)
    source = "/dev/null" if change.before is None else _quoted(f"a/{name}")
    lines = [f"--- {source}\n", f"+++ {_quoted(f'b/{name}')}\n"]
    secret = original.secret_lines()
    for group in _grouped(_changes(old, new), secret):
        lines += _hunk(group, old, new, _context(group, secret, len(old)))
    return "".join(x if x.endswith("\n") else f"{x}\n\\ No newline at end of file\n" for x in lines)


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[_Change]:
    """difflib alone is quadratic on a large file, so it only fills the gaps between anchors."""
    i = j = 0
    for next_i, next_j in (*_anchors(old, new), (len(old), len(new))):
        if next_j < j:
            continue
        if old[i:next_i] != new[j:next_j]:
            matcher = SequenceMatcher(None, old[i:next_i], new[j:next_j], autojunk=False)
            for tag, a, b, c, d in matcher.get_opcodes():
                if tag != "equal":
                    yield _Change(range(i + a, i + b), range(j + c, j + d))
        i, j = next_i + 1, next_j + 1


def _anchors(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Pairs the lines that are as frequent after as before."""
    counts, places = Counter(old), defaultdict[str, deque[int]](deque)
    for index, line in enumerate(new):
        places[line].append(index)
    steady = {line for line, count in counts.items() if len(places[line]) == count}
    return ((index, places[line].popleft()) for index, line in enumerate(old) if line in steady)


def _grouped(changes: Iterator[_Change], secret: set[int]) -> list[list[_Change]]:
    groups: list[list[_Change]] = []
    for change in changes:
        gap = range(groups[-1][-1].old.stop, change.old.start) if groups else None
        if gap is None or len(gap) > 2 * _CONTEXT or not secret.isdisjoint(gap):
            groups.append([])
        groups[-1].append(change)
    return groups


def _context(group: Sequence[_Change], secret: set[int], length: int) -> int:
    """git takes a hunk without context only at the end of a file."""
    for context in range(_CONTEXT, -1 if group[-1].old.stop == length else 0, -1):
        if secret.isdisjoint(range(group[0].old.start - context, group[-1].old.stop + context)):
            return context
    raise WithheldError("a diff would show a Secret's values")


def _hunk(
    group: Sequence[_Change], old: Sequence[str], new: Sequence[str], context: int
) -> Iterator[str]:
    first, last = group[0], group[-1]
    before, after = min(context, first.old.start), min(context, len(old) - last.old.stop)
    old_span = _span(first.old.start - before, last.old.stop + after)
    yield f"@@ -{old_span} +{_span(first.new.start - before, last.new.stop + after)} @@\n"
    done = first.old.start - before
    for change in group:
        yield from (f" {line}" for line in old[done : change.old.start])
        yield from (f"-{old[index]}" for index in change.old)
        yield from (f"+{new[index]}" for index in change.new)
        done = change.old.stop
    yield from (f" {line}" for line in old[done : done + after])


def _span(start: int, stop: int) -> str:
    return f"{start + (stop > start)},{stop - start}"


def _quoted(name: str) -> str:
    """As git writes a file's name."""
    if name.isprintable() and not set(name) & set('"\\'):
        return f"{name}\t" if " " in name else name
    plain = set(range(0x20, 0x7F)) - set(b'"\\')
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03o}" for b in os.fsencode(name)) + '"'
