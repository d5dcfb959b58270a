"""Searches a folder, and lets each kind of source sort out what it finds there."""

import os
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cache, cached_property, partial

from reslint.read.folders import FolderContents, FolderSearch
from reslint.read.root import RootFolder
from reslint.sources.declaration import Declaration
from reslint.sources.discover.declarations import declared_in
from reslint.sources.registry import TARGET_KINDS, search
from reslint.sources.source import Discovery, LooseInput


class FolderScan:
    """The releases that a folder, or a package, holds."""

    def __init__(self, root: RootFolder, folder: str, search: FolderSearch) -> None:
        from reslint.sources.discover.hidden import with_hidden

        self.root, self.folder, self._search = root, folder, search
        is_package = not root.isdir(folder)
        self.contents = FolderContents() if is_package else with_hidden(root, search(folder))
        #: By the key of their kind, for the kinds that have a folder here.
        self.discoveries: dict[str, Discovery] = {}
        for key, kind in TARGET_KINDS.items():
            own = [folder] if is_package and folder.endswith(kind.packages) else []
            if folders := own or self.contents.marked.get(key):
                self.discoveries[key] = kind.load().discover(self, folders)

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
        paths = dict.fromkeys([*self.contents.files, *self.unread_files])
        return list(declared_in(self.root, paths, self._search))

    def deploying(self, path: str) -> Sequence[Declaration]:
        return self._by_deployed_path.get(self.root.realpath(path), ())

    def is_taken(self, path: str) -> bool:
        return bool(self._taken) and self.root.realpath(path) in self._taken

    def loose_inputs(self, manifests: Container[str]) -> Iterator[LooseInput]:
        """`manifests` are files that are known to be nothing else."""
        has_others = not all(path in manifests for path in self.contents.files)
        for key, kind in TARGET_KINDS.items():
            if key in self.discoveries:
                yield from self.discoveries[key].loose_inputs()
            elif kind.has_loose_inputs and has_others:
                yield from kind.load().discover(self, []).loose_inputs()

    @cached_property
    def _taken(self) -> set[str]:
        paths = (path for found in self.discoveries.values() for path in found.taken())
        return set(map(self.root.realpath, paths)) - {self.root.realpath(self.folder)}

    @cached_property
    def _by_deployed_path(self) -> dict[str, list[Declaration]]:
        found = defaultdict(list)
        for declaration in self.declarations:
            if declaration.path:
                found[self.root.realpath(declaration.path)].append(declaration)
        return found


class FolderScans:
    """The folders that one run has searched. Each run takes its own, and so sees changed files."""

    def __init__(self, root: RootFolder) -> None:
        self.root = root
        self._search = cache(partial(search, root))
        self._scan = cache(partial(FolderScan, root, search=self.search))

    def search(self, folder: str) -> FolderContents:
        """Its files, without those of hidden folders. Callers share the result."""
        return self._search(os.path.normpath(folder))

    def scan(self, folder: str) -> FolderScan:
        """Its releases. Callers share the result."""
        return self._scan(os.path.normpath(folder))


def set_apart(files: Sequence[str], scans: Sequence[FolderScan]) -> dict[str, tuple[str, ...]]:
    """The folders and files that must not count towards what is declared, each with its files."""
    if not (declarations := [found for scan in scans for found in scan.declarations]):
        return {}
    from reslint.sources.discover.undeployed import undeployed_parts

    return {part.path: part.files for part in undeployed_parts(scans[0].root, files, declarations)}
