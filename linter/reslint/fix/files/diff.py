"""A unified diff that `git apply` and `patch -p1` take, and that shows nothing private."""

import os
import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from operator import itemgetter
from typing import NamedTuple

from reslint.fix.files.file import TextFile
from reslint.fix.files.privacy import (
    is_public_line,
    is_tolerable_line,
    masked_template_line,
    without_documentation,
)
from reslint.fix.files.workspace import STDIN, FileChange
from reslint.read.paths import is_part_of_a_chart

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
    if not original.encoding.startswith("utf-8"):
        raise WithheldError(f"a diff cannot hold {original.encoding[:6].upper()}")
    old, new = (
        _LINE.findall(content.decode(errors="surrogateescape"))
        for content in (change.before or b"", change.after)
    )
    name = "stdin" if change.path == STDIN else change.name
    source = "/dev/null" if change.before is None else _quoted(f"a/{name}")
    lines = [f"--- {source}\n", f"+++ {_quoted(f'b/{name}')}\n"]
    masks = _masks(change.path, original, old)
    done = 0
    for group in _grouped(_slid(_changes(old, new), old, new, masks), masks):
        before, after = _context(group, masks, done)
        lines += _hunk(group, old, new, before, after)
        done = group[-1].old.stop + after
    return "".join(x if x.endswith("\n") else f"{x}\n\\ No newline at end of file\n" for x in lines)


def _masks(path: str, original: TextFile, lines: Sequence[str]) -> list[str]:
    if f"{os.sep}templates{os.sep}" in path and is_part_of_a_chart(path):
        return list(map(masked_template_line, lines))
    masks = original.masked_lines()[: len(lines)]
    return list(map(without_documentation, masks)) if is_part_of_a_chart(path) else masks


def _changes(old: Sequence[str], new: Sequence[str]) -> Iterator[_Change]:
    """difflib alone is quadratic on a large file, so it only fills the gaps between anchors."""
    i = j = 0
    for next_i, next_j in (*_in_order(_anchors(old, new)), (len(old), len(new))):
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


def _in_order(pairs: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs that do not cross, as in a patience diff.

    A line that is removed in one place and added in another is paired with the wrong twin.
    """
    ends: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=itemgetter(1))
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and (earlier := previous[chain[-1]]):
        chain.append(earlier)
    return chain[::-1]


def _slid(
    changes: Iterator[_Change], old: Sequence[str], new: Sequence[str], masks: Sequence[str]
) -> Iterator[_Change]:
    """Lines added after a `---` may as well be added before it, if a private line follows."""
    done = 0
    for change in changes:
        at, added = change.old.start, change.new
        is_movable = not change.old and done < at < len(old) and old[at - 1] == new[added[-1]]
        if is_movable and not is_public_line(masks[at]):
            change = _Change(range(at - 1, at - 1), range(added.start - 1, added.stop - 1))
        done = change.old.stop
        yield change


def _grouped(changes: Iterator[_Change], masks: Sequence[str]) -> list[list[_Change]]:
    groups: list[list[_Change]] = []
    for change in changes:
        gap = range(groups[-1][-1].old.stop, change.old.start) if groups else None
        if gap is None or len(gap) > 2 * _CONTEXT or _public(gap, masks) < len(gap):
            groups.append([])
        groups[-1].append(change)
    return groups


def _context(group: Sequence[_Change], masks: Sequence[str], done: int) -> tuple[int, int]:
    """How many lines to show before and after. Raises WithheldError if a private one is needed.

    git takes a hunk with no line after it for the end of the file, and patch one with fewer lines
    after it than before. Both can do with no line before.
    """
    start, stop = group[0].old.start, group[-1].old.stop
    needed = [line for change in group for line in change.old]
    needed += [stop] if stop < len(masks) else []
    before = _public(range(done, start)[::-1][:_CONTEXT], masks)
    after = _public(range(stop, len(masks))[:_CONTEXT], masks)
    if stop + after < len(masks):
        after = max(after, 1)
        before = min(before, after)
    elif (start, stop, before, after) == (1, 1, 0, 0):  # git would take it for an empty file.
        needed, before = [0], 1
    for line in needed:
        if not is_tolerable_line(masks[line]):
            raise WithheldError(
                f"a diff would show a Secret's values or other private text, on line {line + 1}"
            )
    return before, after


def _public(lines: range, masks: Sequence[str]) -> int:
    """How many of these come before the first private one."""
    return len(list(takewhile(lambda line: is_public_line(masks[line]), lines)))


def _hunk(
    group: Sequence[_Change], old: Sequence[str], new: Sequence[str], before: int, after: int
) -> Iterator[str]:
    first, last = group[0], group[-1]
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
