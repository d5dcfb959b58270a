"""Walks folders, and searches one for manifests and for folders with a marker file."""

import os
import stat
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from os.path import normpath, realpath

from msgspec import Struct, field

from reslint.errors import InputError
from reslint.read.files import SUFFIXES, unreadable
from reslint.read.paths import beside, is_within
from reslint.read.root import RootFolder
from reslint.record import Record

_OF_A_PYTHON_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")


class Listing(Record):
    """The entries of one folder, in the order of their names. A link counts as what it leads to."""

    path: str
    #: How far it lies below the top of the walk.
    depth: int
    #: The walk goes on into those that are left in this list.
    folders: list[os.DirEntry[str]]
    #: All that is no folder, even a broken link.
    files: list[os.DirEntry[str]]

    @property
    def links(self) -> list[str]:
        return sorted(entry.path for entry in (*self.folders, *self.files) if entry.is_symlink())


def files_of(root: RootFolder, listing: Listing) -> list[str]:
    """The paths of its files, with those that are not saved yet."""
    new = (os.path.join(listing.path, name) for name in root.new_files(listing.path))
    return [*(file.path for file in listing.files), *new]


def walk(
    top: str,
    *,
    follow_links: bool = False,
    nearest_first: bool = False,
    on_error: Callable[[str, OSError], None] = lambda path, error: None,
) -> Iterator[Listing]:
    """`top` and each folder below it. A link that would lead in a circle is never followed."""
    #: With each folder, its depth, and the real folders of the links that led to it.
    pending: deque[tuple[str, int, tuple[str, ...]]] = deque([(top, 0, ())])
    while pending:
        path, depth, passed = pending.popleft() if nearest_first else pending.pop()
        listing = Listing(path, depth, [], [])
        try:
            with os.scandir(path) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    is_folder = os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
                    (listing.folders if is_folder else listing.files).append(entry)
        except OSError as error:
            on_error(path, error)
            continue
        yield listing
        for entry in listing.folders:
            if not entry.is_symlink():
                pending.append((entry.path, depth + 1, passed))
            elif follow_links:
                way = (*passed, realpath(path))
                if not any(is_within(folder, realpath(entry)) for folder in way):
                    pending.append((entry.path, depth + 1, way))


def with_link_targets(
    root: RootFolder, paths: Iterable[str], more: Callable[[str], Iterable[str]] = lambda folder: ()
) -> list[str]:
    """The real paths, and at any depth what their links, and `more` of a folder, lead to."""
    found = sorted(root.realpaths(paths))
    for folder in filter(os.path.isdir, found):  # It grows meanwhile.
        linked = list(more(folder))
        for listing in walk(folder):
            listing.folders[:] = [entry for entry in listing.folders if entry.name[0] != "."]
            linked += listing.links
        found += sorted(root.realpaths(linked).difference(found))
    return found


def is_skipped(name: str) -> bool:
    """Whether a folder of this name is most likely a cache, full of other people's files."""
    return name.startswith(".") or name == "node_modules"


class FolderContents(Struct):
    """What a folder holds, at any depth. Each list is sorted."""

    files: list[str] = field(default_factory=list)
    #: By kind, the folders that hold one of its marker files.
    marked: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    #: The files in the language of a program that deploys, such as Terraform.
    deployers: list[str] = field(default_factory=list)
    #: Symbolic links, whatever they lead to.
    links: list[str] = field(default_factory=list)
    #: The hidden folders, which were not entered. Without `.git`, and those behind a link.
    hidden: list[str] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)


FolderSearch = Callable[[str], FolderContents]


def search_folder(
    root: RootFolder,
    folder: str,
    markers: Mapping[str, str],
    closing: Collection[str],
    is_deployer: Callable[[str], object],
    without: Collection[str] = (),
) -> FolderContents:
    """Links are followed last, so what can be reached twice is listed under its real name.

    `markers` gives the kind of each marker file. Nothing is listed of a folder with a `closing`
    marker, unless it is `folder` itself and `without` names the entries to leave out.
    """
    search = _Search(root, markers, closing, is_deployer)
    search.enter(normpath(folder), without)
    found, hidden = search.found, sorted(search.found.hidden)
    for link in found.links:  # It grows meanwhile.
        search.follow(link)
    found.hidden = hidden
    for paths in (found.files, found.deployers, found.links, *found.marked.values()):
        paths.sort()
    return found


class _Search(Struct):
    root: RootFolder
    markers: Mapping[str, str]
    closing: Collection[str]
    is_deployer: Callable[[str], object]
    found: FolderContents = field(default_factory=FolderContents)
    seen: set[str] = field(default_factory=set)

    def enter(self, top: str, without: Collection[str] = ()) -> None:
        joined = self.root.join(top)

        def as_given(path: str) -> str:
            return normpath(top + path.removeprefix(joined))

        def on_error(path: str, error: OSError) -> None:
            self.found.errors.append(unreadable(as_given(path), error, path))

        for listing in walk(joined, on_error=on_error):
            folder, real = as_given(listing.path), realpath(listing.path)
            names = {entry.name for entry in (*listing.folders, *listing.files)}
            is_first = not self.seen
            unsaved = set(self.root.new_files(real)).difference(without if is_first else ())
            names |= unsaved
            is_environment = not names.isdisjoint(_OF_A_PYTHON_ENVIRONMENT)
            if not self._is_new(real) or (is_environment and not is_first):
                listing.folders.clear()
            elif without and is_first:
                for entries in (listing.folders, listing.files):
                    entries[:] = [entry for entry in entries if entry.name not in without]
                self._add_entries(listing, folder, real, unsaved)
            elif closing := names.intersection(self.closing):
                self.found.marked[self.markers[min(closing)]].append(folder)
                listing.folders.clear()
            else:
                for kind in {self.markers[name] for name in names.intersection(self.markers)}:
                    self.found.marked[kind].append(folder)
                self._add_entries(listing, folder, real, unsaved)

    def follow(self, link: str) -> None:
        name = os.path.basename(link)
        try:
            mode = self.root.stat(link).st_mode
        except OSError as error:
            # Editors leave dangling links such as .#web.yaml behind.
            matters = link.lower().endswith(SUFFIXES) or isinstance(error, PermissionError)
            if matters and not name.startswith("."):
                self.found.errors.append(unreadable(link, error, self.root.join(link)))
            return
        if stat.S_ISDIR(mode) and not is_skipped(name):
            self.enter(link)
        elif stat.S_ISREG(mode):
            self._add_file(link, self.root.realpath(link))

    def _add_entries(self, listing: Listing, folder: str, real: str, unsaved: set[str]) -> None:
        self.found.links += (beside(folder, os.path.basename(link)) for link in listing.links)
        for entry in listing.files:
            if entry.is_file(follow_symlinks=False):
                self._add_file(beside(folder, entry.name), os.path.join(real, entry.name))
        for name in unsaved:
            self._add_file(beside(folder, name), os.path.join(real, name))
        hidden = (entry.name for entry in listing.folders if entry.name.startswith("."))
        self.found.hidden += (beside(folder, name) for name in hidden if name != ".git")
        listing.folders[:] = [entry for entry in listing.folders if not is_skipped(entry.name)]

    def _add_file(self, path: str, real: str) -> None:
        is_manifest = path.lower().endswith(SUFFIXES)
        is_deployer = self.is_deployer(path)
        if (is_manifest or is_deployer) and self._is_new(real):
            self.found.files += [path] if is_manifest else []
            self.found.deployers += [path] if is_deployer else []

    def _is_new(self, real: str) -> bool:
        is_new = real not in self.seen
        self.seen.add(real)
        return is_new
