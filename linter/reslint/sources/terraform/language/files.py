"""The files that a configuration may read: those of its repository, unless more is allowed."""

import os
import re
from collections.abc import Iterator

from reslint.errors import InputError, Location
from reslint.read.encoding import as_text
from reslint.read.folders import walk
from reslint.read.paths import as_posix, beside, is_within
from reslint.read.root import RootFolder
from reslint.sources.globs import compiled
from reslint.sources.terraform.language.nodes import Expression
from reslint.sources.terraform.language.syntax import parse_template
from reslint.sources.terraform.language.values import EvaluationError, Value


class OutsideError(InputError):
    """A path leads out of the repository, so not even its existence is told."""


class Files:
    """Paths lead from the root module's folder, as they do for Terraform."""

    def __init__(self, root: RootFolder, folder: str, repository: str | None) -> None:
        """`repository` is a real path; None allows any file."""
        self.root, self.folder, self._repository = root, folder, repository
        #: Every path that was looked at, from the project's root.
        self.seen: dict[str, None] = {}
        self._templates: dict[str, Expression] = {}

    def resolve(self, written: str) -> str:
        """Return the path from the project's root, or raise OutsideError."""
        if "\0" in written:
            raise EvaluationError("a path is not valid")
        path = beside(self.folder, os.path.expanduser(written))
        if os.path.isabs(path) and is_within(path, self.root.folder):
            path = self.root.relpath(path)
        return self.allowed(path)

    def allowed(self, path: str) -> str:
        real, top = self.root.realpath(path), self._repository
        if top and (not is_within(real, top) or is_within(real, os.path.join(top, ".git"))):
            raise OutsideError("it lies outside the repository, which needs --allow-commands")
        self.seen[path] = None
        return path

    def content(self, path: str) -> bytes:
        if not self.root.isfile(self.allowed(path)):
            raise EvaluationError(f"{as_posix(path)} does not exist")
        return self.root.content_of(path)

    def text(self, path: str) -> Value:
        text = as_text(self.content(path))
        lines = tuple(Location(path, line + 1) for line in range(text.count("\n") + 1))
        return Value(text, lines=lines, file=path)

    def template(self, path: str) -> Expression:
        if path not in self._templates:
            self._templates[path] = parse_template(as_text(self.content(path)), path)
        return self._templates[path]

    def matching(self, folder: str, pattern: str) -> Iterator[str]:
        """As `fileset`."""
        fixed = os.path.dirname(re.split(r"[*?{\[]", pattern)[0])
        top = self.root.abspath(self.allowed(beside(folder, fixed)))
        if not (regex := compiled(as_posix(os.path.normpath(pattern)))):
            raise EvaluationError("the pattern of fileset() is not valid")
        for listing in walk(top):
            names = (os.path.relpath(file, self.root.abspath(folder)) for file in listing.files)
            yield from filter(regex.fullmatch, map(as_posix, names))
