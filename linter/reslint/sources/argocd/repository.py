"""The work tree, as the git repository that an Application or a generator names."""

import os
from collections.abc import Iterator
from functools import cached_property
from weakref import WeakKeyDictionary

from reslint.read.document import Document, Field
from reslint.read.folders import walk
from reslint.read.paths import as_posix, beside, is_within
from reslint.read.root import RootFolder
from reslint.sources.declaration import ELSEWHERE, Reason
from reslint.sources.programs.git import ask_git, names_in, untracked
from reslint.sources.references import PINNED, References

_REMEDY = ELSEWHERE.remedy
_OTHER_REPOSITORY = Reason("the repoURL is not a git remote of this repository", _REMEDY)
_OTHER_REVISION = Reason("the revision is a tag or a commit, and so not the work tree", _REMEDY)
_OUTSIDE = Reason("a path leads out of the repository", "correct the path, or")

#: What a run has learnt of each work tree ends with that run.
_KNOWN: WeakKeyDictionary[References, dict[str, "Repository"]] = WeakKeyDictionary()


class NotJudged(Exception):
    """Stops the work on one source or one generator."""

    def __init__(self, reason: Reason, at: Field, detail: str = "") -> None:
        super().__init__(reason.cause)
        self.reason, self.at = reason.about(detail), at


class Elsewhere(NotJudged):
    """What is wanted is not in this work tree."""


class Repository:
    """A work tree. It hands out no path that leads out of it."""

    def __init__(self, root: RootFolder, top: str) -> None:
        self.root, self.top = root, top

    @staticmethod
    def named(
        references: References, deployer: Document, url: Field, revision: Field, *paths: str
    ) -> "Repository":
        """Return the work tree, or raise NotJudged. Without remotes, one of `paths` must exist."""
        tops = (references.top_with(deployer, url.text, path) for path in (".", *paths))
        if not (top := next(filter(None, tops), None)):
            raise Elsewhere(_OTHER_REPOSITORY, url)
        repository = _KNOWN.setdefault(references, {}).setdefault(
            top, Repository(references.root, top)
        )
        wanted = revision.as_written
        if PINNED.fullmatch(wanted) or (not is_default(wanted) and wanted in repository._tags):
            raise Elsewhere(_OTHER_REVISION, revision, wanted)
        return repository

    def path(self, written: str, at: Field, start: str | None = None) -> str:
        """Return a path that leads from the top; without a leading slash, from `start`."""
        folder = self.top if start is None or written.startswith("/") else start
        path = beside(self.root.abspath(folder), written.lstrip("/"))
        if "\0" in path or not self.holds(path):
            raise NotJudged(_OUTSIDE, at)
        return self.root.relpath(path)

    def holds(self, path: str) -> bool:
        return is_within(self.root.realpath(path), self.top)

    @cached_property
    def files(self) -> list[str]:
        """Those that git does not ignore, from the top and with forward slashes."""
        return sorted(self._walk(untracked(self.top, ignored=True)))

    def _walk(self, ignored: set[str]) -> Iterator[str]:
        for listing in walk(self.top):
            kept = (f for f in listing.folders if f.name != ".git" and f.path not in ignored)
            listing.folders[:] = kept
            paths = (file.path for file in listing.files if file.path not in ignored)
            yield from (as_posix(os.path.relpath(path, self.top)) for path in paths)

    @cached_property
    def _tags(self) -> set[str]:
        listing = ask_git(self.top, "for-each-ref", "--format=%(refname:strip=2)%00", "refs/tags")
        return {name.strip() for name in names_in(listing)}


def is_default(revision: str) -> bool:
    """Whether it names the branch that changes are merged into."""
    return revision.removeprefix("refs/heads/") in ("", "HEAD", "main", "master")
