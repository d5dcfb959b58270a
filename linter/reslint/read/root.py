"""The folder that a project's relative paths lead from."""

import io
import os
from collections.abc import Callable, Iterable, Mapping
from typing import BinaryIO

from reslint.read.paths import content_of, is_same_file, is_within, repository_root


class RootFolder:
    """The file system as seen from one folder, which need not be the process's own.

    Paths stay as the user wrote them, since reports, target names and fingerprints show them.
    So a path that may be relative reaches the system only through here. A method that is named
    after a function of `os` or `os.path` does what that would do in this folder.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        relocate: Callable[[str], str] | None = None,
        renders: dict[bytes, bytes] | None = None,
        unsaved: Mapping[str, bytes] | None = None,
    ) -> None:
        """If the folder is a copy, `relocate` respells a path that was written for the original."""
        self.folder, self.relocate = os.path.realpath(folder), relocate
        #: What was rendered in this run, by a digest of its inputs. A copy shares the original's.
        self.renders = {} if renders is None else renders
        #: By real path, what an editor holds in the place of a file, which need not exist yet.
        #: A program that is to see it needs a copy, from `copy_file`.
        self.unsaved = {self.realpath(path): own for path, own in (unsaved or {}).items()}

    def join(self, path: str) -> str:
        """The path to hand to the system, where an empty one names no file."""
        return path and os.path.join(self.folder, path)

    def abspath(self, path: str) -> str:
        return os.path.normpath(os.path.join(self.folder, path))

    def realpath(self, path: str) -> str:
        return os.path.realpath(os.path.join(self.folder, path))

    def realpaths(self, paths: Iterable[str | None]) -> set[str]:
        """Those that are None or empty are left out."""
        return {self.realpath(path) for path in paths if path}

    def relpath(self, path: str, start: str = ".") -> str:
        """A path that leads back into `start` through a link, as $PWD may, counts as inside it."""
        full, start = self.abspath(path), self.abspath(start)
        if not is_within(full, start) and is_within(real := self.realpath(path), start):
            full = real
        return os.path.relpath(full, start)

    def work_tree_top(self, folder: str, *tops: str) -> str:
        """Return the real top of the work tree that holds a folder.

        Outside git, that is the highest of this folder and `tops` that holds it, else itself.
        """
        real = self.realpath(folder)
        above = (top for top in (self.folder, *self.realpaths(tops)) if is_within(real, top))
        return repository_root(real) or min(above, key=len, default=real)

    def is_unsaved(self, path: str) -> bool:
        if not self.unsaved or "\0" in path:
            return False
        return os.path.realpath(self.join(path)) in self.unsaved

    def new_files(self, folder: str) -> list[str]:
        """The names of its unsaved files that are not on the disk."""
        real = self.unsaved and self.realpath(folder)
        inside = (path for path in self.unsaved if os.path.dirname(path) == real)
        return [os.path.basename(path) for path in inside if not os.path.lexists(path)]

    def exists(self, path: str) -> bool:
        return os.path.exists(self.join(path)) or self.is_unsaved(path)

    def lexists(self, path: str) -> bool:
        return os.path.lexists(self.join(path)) or self.is_unsaved(path)

    def isfile(self, path: str) -> bool:
        return os.path.isfile(self.join(path)) or self.is_unsaved(path)

    def isdir(self, path: str) -> bool:
        return os.path.isdir(self.join(path))

    def islink(self, path: str) -> bool:
        return os.path.islink(self.join(path))

    def stat(self, path: str) -> os.stat_result:
        return os.stat(self.join(path))

    def listdir(self, folder: str) -> list[str]:
        return os.listdir(self.join(folder)) + self.new_files(folder)

    def content_of(self, path: str) -> bytes:
        if self.is_unsaved(path):
            return self.unsaved[self.realpath(path)]
        return content_of(self.join(path))

    def is_same_file(self, path: str, other: str) -> bool:
        return is_same_file(self.join(path), self.join(other))

    def with_parents(self, paths: Iterable[str]) -> set[str]:
        """Each real path and the folders above it; for a link, on both of its ends."""
        found: set[str] = set()
        for path in paths:
            for end in (self.realpath(path), self.realpath(os.path.dirname(path))):
                while end not in found:
                    found.add(end)
                    end = os.path.dirname(end)
        return found

    def open(self, path: str) -> BinaryIO:
        """For reading bytes."""
        if self.is_unsaved(path):
            return io.BytesIO(self.content_of(path))
        return open(self.join(path), "rb")

    def copy_file(self, path: str, copy: str | os.PathLike[str]) -> None:
        import shutil

        if self.is_unsaved(path):
            with open(copy, "wb") as file:
                file.write(self.content_of(path))
        else:
            shutil.copyfile(self.join(path), copy)
