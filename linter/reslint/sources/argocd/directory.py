"""A source that is a folder of plain manifests."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

from reslint.read.folders import walk
from reslint.record import replace
from reslint.sources.argocd.application import Source
from reslint.sources.argocd.deployment import LaterSource, SourceTarget
from reslint.sources.argocd.repository import NotJudged
from reslint.sources.declaration import NOT_RENDERED, OVERRIDDEN, Declaration, Reason
from reslint.sources.plain.source import PlainTarget, is_manifest
from reslint.sources.registry import kinds_of_folder, mentions_deployer
from reslint.sources.source import LoadedTarget, PathTest, Target

_JSONNET = Reason("reslint does not evaluate Jsonnet", NOT_RENDERED.remedy)
_SUFFIXES = (".yaml", ".yml", ".json", ".jsonnet")
_SKIP_MARK = b"+argocd:skip-file-rendering"


class DirectoryTarget(SourceTarget, frozen=True, kw_only=True):
    """The manifests that the `directory` options select."""

    kind = "argocd_directory"
    noun = "folder"
    is_rendered = False
    is_editable = True

    source: Source
    later: Sequence[LaterSource] = ()

    files: tuple[str, ...]

    def is_rendered_like(self, listed: Target) -> bool:
        """Not if it leaves out a manifest of the folder, or applies a kustomization's files."""
        root, folder = self.root, self.source.folder
        found = self.source.application.references.search(folder)
        left_out = root.realpaths(found.files) ^ root.realpaths(self.files)
        is_whole = not any(is_manifest(root, path) for path in left_out)
        is_plain = not kinds_of_folder(root, folder)
        return is_plain and is_whole and super().is_rendered_like(listed)

    def own_inputs(self) -> tuple[str, ...]:
        return self.files

    def inputs(self) -> list[str]:
        """With the folder, so that a deleted file counts."""
        return [*super().inputs(), self.source.folder]

    def may_declare(self) -> bool:
        return any(mentions_deployer(self.root.content_of(path)) for path in self.files)

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        return self.as_listed().recipe(portable)

    def as_committed(self, is_tracked: PathTest) -> Target | None:
        kept = replace(self, files=tuple(filter(is_tracked, self.files)))
        return super().as_committed(is_tracked) and (self if kept.files == self.files else kept)

    def as_listed(self) -> PlainTarget:
        paths = (self.source.folder,)
        return PlainTarget(self.settings, self.name, self.at, paths=paths, found=self.files)

    def load(self) -> LoadedTarget:
        return self.deployed(lambda: replace(self.as_listed().load(), target=self))


def with_directory(bare: Declaration, source: Source) -> Declaration:
    """Return the declaration with the files that the source applies."""
    options, root, files = source.options["directory"], source.root, tuple(_files(source))
    if programs := [path for path in files if path.endswith(".jsonnet")]:
        raise NotJudged(_JSONNET, source.written, programs[0])
    real = root.realpaths(files)
    return replace(
        bare,
        obstacle=OVERRIDDEN if options["include"].text or options["exclude"].text else None,
        path=source.folder,
        is_recursive=options["recurse"].value is True,
        applies=lambda path: root.realpath(path) in real,
        make_target=partial(DirectoryTarget, source=source, files=files),
    )


def _files(source: Source) -> Iterator[str]:
    """As in getPotentiallyValidManifests."""
    root, options = source.root, source.options["directory"]
    include, exclude = options["include"].text or "*", options["exclude"].text
    for listing in walk(root.abspath(source.folder)):
        is_recursive = options["recurse"].value is True
        listing.folders[:] = [f for f in listing.folders if is_recursive and f.name != ".git"]
        for entry in (entry for entry in listing.files if entry.name.endswith(_SUFFIXES)):
            name = source.relative(entry.path)
            if _matches(include, name) and not _matches(exclude, name):
                path = source.repository.path(name, source.written, source.folder)
                if root.isfile(path) and _SKIP_MARK not in root.content_of(path):
                    yield path


def _matches(pattern: str, name: str) -> bool:
    """As in gobwas/glob without separators: `*` crosses folders, and `{a,b}` is either."""
    if not (group := re.search(r"\{([^{}]*)\}", pattern)):
        return fnmatchcase(name, pattern)
    before, after = pattern[: group.start()], pattern[group.end() :]
    return any(_matches(before + choice + after, name) for choice in group[1].split(","))
