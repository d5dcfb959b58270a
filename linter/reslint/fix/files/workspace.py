"""The user's files as they were read, and as they would be. Nothing is written before the end."""

import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from reslint.errors import InputError
from reslint.read import limits
from reslint.read.paths import content_of
from reslint.write import write_all

STDIN = "-"


class FileChange(NamedTuple):
    """One file's content, before and after fixing."""

    path: str
    #: None for a new file.
    before: bytes | None
    after: bytes


class Workspace:
    """The files that `fix` has read, with the changes that wait to be written."""

    def __init__(self) -> None:
        self._read: dict[str, bytes] = {}
        self._pending: dict[str, bytes] = {}

    def read(self, path: str) -> bytes:
        """Raises OSError. A pipe is read only once."""
        key = _key(path)
        if key not in self._read and key not in self._pending:
            self._read[key] = _content(path)
        return self._pending[key] if key in self._pending else self._read[key]

    def exists(self, path: str) -> bool:
        return _key(path) in self._pending or os.path.lexists(path)

    def update(self, contents: Mapping[str, bytes]) -> None:
        for path, content in contents.items():
            if os.path.isfile(path):
                self.read(path)
            self._pending[_key(path)] = content

    @property
    def changes(self) -> list[FileChange]:
        """New files first, so that an interrupted run leaves no reference to a missing one."""
        changes = (FileChange(k, self._read.get(k), after) for k, after in self._pending.items())
        real = (change for change in changes if change.before != change.after)
        return sorted(real, key=lambda change: (change.before is not None, change.path))


def write(changes: list[FileChange]) -> None:
    """All of them, or none."""
    by_inode: dict[tuple[int, int], FileChange] = {}
    for change in changes:
        path, before, after = change
        if (content_of(path) if os.path.exists(path) else None) != before:
            raise InputError(f"{shown(path)} changed while reslint ran, so nothing was written")
        if before is None:
            continue
        found = os.stat(path)
        if _is_read_only(path):
            raise InputError(f"{shown(path)} is read-only, so nothing was written")
        if (first := by_inode.setdefault((found.st_dev, found.st_ino), change)).after != after:
            raise InputError(
                f"{shown(first.path)} and {shown(path)} are hard links to one file, "
                "and need different changes, so nothing was written"
            )
    write_all({shown(path): after for path, _, after in changes})


def _is_read_only(path: str) -> bool:
    """Replacing a file needs no right to write it, and root has every right.

    Where its folder has no write bit either, the tree is a copy of a read-only one: the bits then
    single out no file, and only root can write there.
    """
    is_marked = not os.stat(path).st_mode & 0o222 and os.stat(os.path.dirname(path)).st_mode & 0o222
    return bool(is_marked) or not os.access(path, os.W_OK)


def shown(path: str) -> str:
    """From the working folder, as a diff names it."""
    return path if path == STDIN else os.path.relpath(path).replace(os.sep, "/")


def _key(path: str) -> str:
    return path if path == STDIN else os.path.realpath(path)


def _content(path: str) -> bytes:
    if path == STDIN:
        return sys.stdin.buffer.read(limits.MAX_BYTES + 1) if sys.stdin else b""
    with open(path, "rb") as file:
        return file.read(limits.MAX_BYTES + 1)
