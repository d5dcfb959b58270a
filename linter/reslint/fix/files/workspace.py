"""The user's files as they were read, and as they would be. Nothing is written before the end."""

import os
from collections.abc import Mapping
from typing import NamedTuple

from reslint.errors import InputError
from reslint.read.files import read_input
from reslint.read.paths import as_posix, content_of
from reslint.read.root import RootFolder
from reslint.write import write_all

STDIN = "-"


class FileChange(NamedTuple):
    """One file's content, before and after fixing."""

    #: The real path, and the name that a diff gives it.
    path: str
    name: str
    #: None for a new file.
    before: bytes | None
    after: bytes


class Workspace:
    """The files that `fix` has read, with the changes that wait to be written."""

    def __init__(self, root: RootFolder) -> None:
        self._root = root
        self._read: dict[str, bytes] = {}
        self._pending: dict[str, bytes] = {}

    def read(self, path: str) -> bytes:
        """Raises InputError. A pipe is read only once."""
        key = self.real_path(path)
        if key not in self._read and key not in self._pending:
            self._read[key] = read_input(self._root, path)
        return self._pending[key] if key in self._pending else self._read[key]

    def exists(self, path: str) -> bool:
        return self.real_path(path) in self._pending or self._root.lexists(path)

    def update(self, contents: Mapping[str, bytes]) -> None:
        for path, content in contents.items():
            if self._root.isfile(path):
                self.read(path)
            self._pending[self.real_path(path)] = content

    @property
    def changes(self) -> list[FileChange]:
        """New files first, so that an interrupted run leaves no reference to a missing one."""
        changes = (
            FileChange(key, self.name_of(key), self._read.get(key), after)
            for key, after in self.edited.items()
        )
        return sorted(changes, key=lambda change: (change.before is not None, change.path))

    @property
    def edited(self) -> dict[str, bytes]:
        """By real path, the new content of each file that changes."""
        return {key: new for key, new in self._pending.items() if self._read.get(key) != new}

    def name_of(self, path: str) -> str:
        """From the root, as a diff names it."""
        return path if path == STDIN else as_posix(self._root.relpath(path))

    def real_path(self, path: str) -> str:
        return path if path == STDIN else self._root.realpath(path)


def write(root: RootFolder, changes: list[FileChange]) -> None:
    """All of them, or none."""
    by_inode: dict[tuple[int, int], FileChange] = {}
    for change in changes:
        path, name, before, after = change
        if (content_of(path) if os.path.exists(path) else None) != before:
            raise InputError(f"{name} changed while reslint ran, so nothing was written")
        if before is None:
            continue
        found = os.stat(path)
        if _is_read_only(path):
            raise InputError(f"{name} is read-only, so nothing was written")
        if (first := by_inode.setdefault((found.st_dev, found.st_ino), change)).after != after:
            raise InputError(
                f"{first.name} and {name} are hard links to one file, "
                "and need different changes, so nothing was written"
            )
    write_all({change.name: change.after for change in changes}, root.folder)


def _is_read_only(path: str) -> bool:
    """Replacing a file needs no right to write it, and root has every right.

    Where its folder has no write bit either, the tree is a copy of a read-only one: the bits then
    single out no file, and only root can write there.
    """
    is_marked = not os.stat(path).st_mode & 0o222 and os.stat(os.path.dirname(path)).st_mode & 0o222
    return bool(is_marked) or not os.access(path, os.W_OK)
