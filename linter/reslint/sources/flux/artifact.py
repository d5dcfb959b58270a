"""The files that a Flux source hands to a Kustomization or a HelmRelease."""

from __future__ import annotations

import json
import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from copy import copy
from functools import reduce

from reslint.read.document import Field
from reslint.read.encoding import as_text
from reslint.read.folders import files_of, is_skipped, walk
from reslint.read.paths import as_posix, beside, content_of, is_within
from reslint.read.root import RootFolder
from reslint.sources.globs import IgnoreRule, ignore_rules, matches
from reslint.sources.helm.values_file import overlaid, read_values
from reslint.sources.programs.git import tracked_in

_IGNORE_FILE = ".sourceignore"
#: source-controller leaves these out unless there are other rules.
_IGNORED_BY_DEFAULT = (
    ".github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml"
    " codeship-services.yml codeship-steps.yml .goreleaser.yml .sops.yaml .flux.yaml"
)


class Artifact(RootFolder):
    """The work tree as a GitRepository gives it: nothing outside it, and nothing ignored."""

    def __init__(self, root: RootFolder, top: str, ignore: str = "") -> None:
        super().__init__(root.folder, unsaved=root.unsaved)
        #: The folder that Flux's paths lead from.
        self.top = top
        self._ignore, self._real_top = ignore, self.realpath(top)
        self._rules: dict[str, list[IgnoreRule]] = {}
        self._is_kept: dict[str, bool] = {}
        self._edits: Mapping[str, bytes] = root.unsaved

    def with_edits(self, edits: Mapping[str, bytes]) -> Artifact:
        """Return it as if these files, by real path, had those contents."""
        edited = copy(self)
        edited._edits = {**self.unsaved, **edits}
        return edited

    def path_of(self, written: str) -> str:
        return beside(self.top, written.lstrip("/"))

    def name_of(self, path: str) -> str:
        """Return the path from its top."""
        return as_posix(os.path.relpath(self.abspath(path), self.abspath(self.top)))

    def holds(self, path: str) -> bool:
        """Whether the path stays within it, through links too."""
        is_inside = is_within(self.abspath(path), self.abspath(self.top))
        return is_inside and is_within(self.realpath(path), self._real_top)

    def sources_of(self, path: str) -> tuple[str, ...]:
        """Return the files of the work tree that one of its files is made of."""
        return (path,)

    def in_work_tree(self, path: str) -> str:
        return path

    def join(self, path: str) -> str:
        full = super().join(path)
        if path not in self._is_kept:
            is_file = os.path.isfile(full) or self.realpath(path) in self.unsaved
            self._is_kept[path] = self.holds(path) and not (is_file and self._is_ignored(path))
        return full if self._is_kept[path] else ""

    def isfile(self, path: str) -> bool:
        is_on_disk = os.path.isfile(super().join(path))
        return (is_on_disk and bool(self.join(path))) or self._is_edited(path)

    def content_of(self, path: str) -> bytes:
        if self._is_edited(path):
            return self._edits[self.realpath(path)]
        return super().content_of(path)

    def files_in(self, folder: str) -> Iterator[str]:
        """Yield its files at any depth. A hidden folder counts as far as git tracks it."""
        full, skipped = self.join(folder), list[str]()
        for listing in walk(full):
            here = beside(folder, os.path.relpath(listing.path, full))
            names = (entry.name for entry in listing.folders)
            skipped += (beside(here, name) for name in names if is_skipped(name) and name != ".git")
            listing.folders[:] = [entry for entry in listing.folders if not is_skipped(entry.name)]
            files = map(os.path.basename, files_of(self, listing))
            yield from filter(self.isfile, (beside(here, name) for name in files))
        yield from filter(self.isfile, tracked_in(self, skipped) if skipped else ())

    def ignore_files(self, path: str) -> list[str]:
        """Return the places of a `.sourceignore` that would bear on a file."""
        steps = self.name_of(path).split("/")
        return [beside(self.top, *steps[:depth], _IGNORE_FILE) for depth in range(len(steps))]

    def _is_edited(self, path: str) -> bool:
        return bool(self._edits) and self.realpath(path) in self._edits and bool(self.join(path))

    def _is_ignored(self, path: str) -> bool:
        name = self.name_of(path)
        if (folder := posixpath.dirname(name)) not in self._rules:
            rules: list[IgnoreRule] = []
            for file in filter(self.holds, self.ignore_files(path)):
                place = self.name_of(file).removesuffix(_IGNORE_FILE)
                rules += ignore_rules(as_text(content_of(self.abspath(file))), place)
            rules += ignore_rules(self._ignore)
            self._rules[folder] = rules or [*ignore_rules(_IGNORED_BY_DEFAULT.replace(" ", "\n"))]
        matching = (rule for rule in reversed(self._rules[folder]) if matches(rule.pattern, name))
        last = next(matching, None)
        return last is not None and not last.is_exception


class GeneratedArtifact(Artifact):
    """What an ArtifactGenerator copies together. Its files lie in a folder that does not exist."""

    def __init__(self, root: RootFolder) -> None:
        super().__init__(root, os.path.join(os.sep, "(artifact)"))
        #: By path, the file of the work tree, and those that are merged into it.
        self._files: dict[str, tuple[str, ...]] = {}
        self._folders = {self.top}

    def add(self, source: Artifact, operation: Field) -> None:
        """Carry out one entry of `copy`, as source-watcher does."""
        pattern = operation["from"].text.partition("/")[2]
        to = operation["to"].text.removeprefix("@artifact/")
        literal = re.split(r"(?:^|/)[^/]*[*?\[]", pattern)[0]
        start, is_glob = source.path_of(literal), literal != pattern
        for file in [start] if source.isfile(start) else source.files_in(start):
            name, below = source.name_of(file), as_posix(os.path.relpath(file, start))
            steps = name.split("/")
            parents = ("/".join(steps[:depth]) for depth in range(len(steps), 0, -1))
            if is_glob and not any(matches(pattern, parent) for parent in parents):
                continue
            excluded = operation["exclude"].texts
            if any(matches(own, form) for own in excluded for form in (name, below, steps[-1])):
                continue
            if is_glob:
                place = beside(to, below if pattern == f"{literal}/**" else name)
            elif file != start:
                place = beside(to, posixpath.basename(source.name_of(start)), below)
            else:
                is_into = not to or to.endswith("/") or self.isdir(self.path_of(to))
                place = beside(to, steps[-1]) if is_into else to
            self._put(self.path_of(place), file, operation["strategy"].text == "Merge")

    def holds(self, path: str) -> bool:
        return is_within(path, self.top)

    def sources_of(self, path: str) -> tuple[str, ...]:
        return self._files.get(path, ())

    def in_work_tree(self, path: str) -> str:
        """For a folder, that of the nearest file in it."""
        if path in self._folders and (file := min(self.files_in(path), key=_depth, default=None)):
            steps_up = [os.pardir] * (_depth(file) - _depth(path))
            return beside(self._files[file][0], *steps_up)
        return self._files.get(path, (path,))[-1]

    def join(self, path: str) -> str:
        return self.abspath(self._files[path][-1]) if path in self._files else ""

    def isfile(self, path: str) -> bool:
        return path in self._files

    def isdir(self, path: str) -> bool:
        return path in self._folders

    def content_of(self, path: str) -> bytes:
        sources = self.sources_of(path) if self.holds(path) else (path,)
        contents = [
            self._edits.get(real) or content_of(real) for real in map(self.realpath, sources)
        ]
        if len(contents) < 2:
            return b"".join(contents)
        layers = (read_values(content, path).data for content in contents)
        return json.dumps(reduce(overlaid, layers)).encode()

    def files_in(self, folder: str) -> Iterator[str]:
        return (path for path in sorted(self._files) if is_within(path, folder))

    def ignore_files(self, path: str) -> list[str]:
        return []

    def _put(self, path: str, file: str, is_merged: bool) -> None:
        self._files[path] = (*self.sources_of(path), file) if is_merged else (file,)
        while (path := os.path.dirname(path)) not in self._folders:
            self._folders.add(path)


def _depth(path: str) -> int:
    return path.count(os.sep)
