"""What a commit changes, beyond the file names that pre-commit hands over."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

from reslint.errors import InputError
from reslint.read.files import SUFFIXES, read_file
from reslint.read.root import RootFolder
from reslint.sources.programs.git import ask_git, names_in


class Changes:
    """The files that a commit changes below the root folder, which is where hooks are run.

    Outside a git repository, only the given paths have changed.
    """

    def __init__(self, root: RootFolder, given: Sequence[str]) -> None:
        self._root, self.given = root, given
        self._git = partial(ask_git, root.folder)
        self._range = [os.environ.get(f"PRE_COMMIT_{end}_REF", "") for end in ("FROM", "TO")]

    @cached_property
    def paths(self) -> list[str]:
        """With the deleted files, and the old names of moved ones, which pre-commit leaves out."""
        span = ["--end-of-options", "...".join(self._range)] if all(self._range) else ["--cached"]
        options = ["--name-only", "-z", "--no-renames", "--relative", "--diff-filter=D"]
        deleted = self._git("diff", *options, *span, "--")
        if deleted is None and all(self._range):
            raise InputError(
                f"cannot tell what was deleted between {' and '.join(self._range)}; "
                "in a shallow clone, run `git fetch --unshallow` first"
            )
        return [*self.given, *names_in(deleted)]

    @cached_property
    def tracked(self) -> list[str] | None:
        """What will be in the commit; None outside a repository."""
        listed = self._git("ls-files", "-z")
        return None if listed is None else [*names_in(listed), *self.given]

    def unreadable(self) -> Iterator[InputError]:
        """The given paths that cannot be examined, and so must not pass for deleted ones."""
        for path in self.given:
            try:
                self._root.stat(path)
            except OSError as error:
                is_broken_link = self._root.islink(path) and path.lower().endswith(SUFFIXES)
                if is_broken_link or isinstance(error, PermissionError):
                    yield from read_file(self._root, path).errors

    def content_before(self, path: str) -> bytes:
        return self._git("cat-file", "blob", f"{self._base}:./{self._root.relpath(path)}") or b""

    @cached_property
    def _base(self) -> str:
        found = all(self._range) and self._git("merge-base", "--end-of-options", *self._range)
        return found.decode().strip() if found else "HEAD"
