"""Searches a folder, and lets each kind of source sort out what it finds there."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from copy import deepcopy
from functools import cache, cached_property, partial
from operator import methodcaller
from typing import TYPE_CHECKING

from reslint.read.files import SUFFIXES
from reslint.read.root import RootFolder
from reslint.record import Record, replace
from reslint.sources.registry import CLOSING_MARKERS, MARKERS, TARGET_KINDS, kind_for_file, search
from reslint.sources.source import Discovery, LoadedTarget, LooseInput, PathTest, Progress, Target

if TYPE_CHECKING:
    from reslint.read.folders import FolderContents, FolderSearch
    from reslint.sources.config import Config
    from reslint.sources.declaration import Declaration
    from reslint.sources.discover.declared_targets import DeclaredTargets

#: What plain manifests these hold is for tests.
_TOOLS = frozenset({".github", ".gitlab", ".circleci", ".devcontainer", ".vscode", ".idea"})


class FolderScan:
    """The releases that a folder, or a package, holds."""

    def __init__(self, root: RootFolder, folder: str, search: FolderSearch) -> None:
        from reslint.read.folders import FolderContents

        self.root, self.folder, self._search = root, folder, search
        is_package = not root.isdir(folder)
        self.contents = FolderContents() if is_package else _with_hidden(root, search(folder))
        #: By the key of their kind, for the kinds that have a folder here.
        self.discoveries: dict[str, Discovery] = {}
        for key, kind in TARGET_KINDS.items():
            own = [folder] if is_package and folder.endswith(kind.packages) else []
            if folders := own or self.contents.marked.get(key):
                self.discoveries[key] = kind.load().discover(self, folders)
        by_kind = defaultdict(list)
        for path in self.unread_files:
            if own_kind := kind_for_file(path):
                by_kind[own_kind].append(path)
        self.discoveries |= {k.key: k.load().discover(self, files) for k, files in by_kind.items()}

    def folders(self, kind: str) -> list[str]:
        """Return the folders that may hold a release of this kind."""
        return self.discoveries[kind].folders() if kind in self.discoveries else []

    @cached_property
    def files(self) -> list[str]:
        """The files that belong to no other kind, and so may be plain manifests."""
        marked = {folder for folders in self.contents.marked.values() for folder in folders}
        loose = (p for p in self.contents.files if (os.path.dirname(p) or ".") not in marked)
        return [path for path in loose if not self.is_taken(path)]

    @cached_property
    def unread_files(self) -> list[str]:
        """The files that no target reads, and that may declare a release."""
        unread = (path for found in self.discoveries.values() for path in found.unread_files())
        return [*self.contents.deployers, *unread]

    @cached_property
    def declarations(self) -> list[Declaration]:
        """As they are written, so without those that a chart renders."""
        from reslint.sources.discover.declarations import declared_in

        paths = dict.fromkeys([*self.contents.files, *self.unread_files])
        return list(declared_in(self.root, paths, self._search))

    def deploying(self, path: str) -> Sequence[Declaration]:
        return self._by_deployed_path.get(self.root.realpath(path), ())

    def is_taken(self, path: str) -> bool:
        return bool(self._taken) and self.root.realpath(path) in self._taken

    def loose_inputs(self, manifests: Container[str], is_used: PathTest) -> Iterator[LooseInput]:
        """`manifests` are files that are known to be nothing else."""
        has_others = not all(path in manifests for path in self.contents.files)
        for key, kind in TARGET_KINDS.items():
            if key in self.discoveries:
                yield from self.discoveries[key].loose_inputs(is_used)
            elif kind.has_loose_inputs and has_others:
                yield from kind.load().discover(self, []).loose_inputs(is_used)

    @cached_property
    def _taken(self) -> set[str]:
        paths = (path for found in self.discoveries.values() for path in found.taken())
        return self.root.realpaths(paths) - {self.root.realpath(self.folder)}

    @cached_property
    def _by_deployed_path(self) -> dict[str, list[Declaration]]:
        found = defaultdict(list)
        for declaration in self.declarations:
            if declaration.path:
                found[self.root.realpath(declaration.path)].append(declaration)
        return found


def _with_hidden(root: RootFolder, contents: FolderContents) -> FolderContents:
    """Add what is deployed from hidden folders, such as werf's `.helm`.

    Most hidden folders are caches, full of other people's charts. So one counts only if it is
    itself a release, or as far as git tracks it.
    """
    if not (hidden := contents.hidden):
        return contents
    from reslint.sources.programs.git import tracked_in

    own = {os.path.join(path, name) for path in hidden for name in CLOSING_MARKERS}
    paths = sorted(filter(root.isfile, own.union(tracked_in(root, hidden))))
    closed = (os.path.dirname(path) for path in paths if os.path.basename(path) in CLOSING_MARKERS)
    inside = tuple(os.path.join(folder, "") for folder in closed)
    marked = deepcopy(contents.marked)
    for folder, name in sorted(map(os.path.split, paths)):
        # A closing marker lies inside its own folder, so only those above it count.
        place = folder if name in CLOSING_MARKERS else os.path.join(folder, name)
        if name in MARKERS and not place.startswith(inside):
            marked[MARKERS[name]].append(folder)
    outside = (path for path in paths if not (path.startswith(inside) or root.islink(path)))
    others = [path for path in outside if _TOOLS.isdisjoint(path.split(os.sep))]
    return replace(
        contents,
        marked=marked,
        files=contents.files + [path for path in others if path.lower().endswith(SUFFIXES)],
        deployers=contents.deployers + list(filter(kind_for_file, others)),
    )


class FolderScans:
    """The folders that one run has searched. Each run takes its own, and so sees changed files."""

    def __init__(self, root: RootFolder, progress: Progress | None = None) -> None:
        self.root, self._progress = root, progress
        self._search = cache(partial(search, root))
        self._scan = cache(partial(FolderScan, root, search=self.search))
        self.may_declare: Callable[[Target], bool] = cache(methodcaller("may_declare"))
        self._declared: dict[Hashable, DeclaredTargets] = {}

    def declared_targets(self, config: Config) -> DeclaredTargets:
        from reslint.sources.discover.declared_targets import DeclaredTargets

        # Values for a chart on the command line change no declared release.
        key = config.path, config.flags.without_chart_options()
        if key not in self._declared:
            self._declared[key] = DeclaredTargets(
                config, self.search, self.may_declare, self._progress
            )
        return self._declared[key]

    def loaded(self, target: Target) -> LoadedTarget | None:
        """Return a target that was loaded while targets were sought."""
        return next(filter(None, (own.loaded(target) for own in self._declared.values())), None)

    def search(self, folder: str) -> FolderContents:
        """Its files, without those of hidden folders. Callers share the result."""
        return self._search(os.path.normpath(folder))

    def scan(self, folder: str) -> FolderScan:
        """Its releases. Callers share the result."""
        return self._scan(os.path.normpath(folder))


class SearchArea(Record):
    """Where a run looks for releases that its targets leave out."""

    scans: FolderScans
    #: The files and folders to search.
    paths: Sequence[str] = ()
    #: The run stands for the config: what its targets leave out is named, unless another
    #: config is nearer to it.
    is_config: bool = False
    #: Only what these files bear on is named.
    changed: Sequence[str] | None = None
    #: A values file that the run writes, and so has judged.
    written: str | None = None

    @property
    def folders(self) -> list[FolderScan]:
        return [self.scans.scan(path) for path in self.paths if self.scans.root.isdir(path)]
