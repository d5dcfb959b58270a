"""Which releases the command line and the config stand for."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from reslint.errors import InputError
from reslint.read.paths import as_posix, is_within, repository_root
from reslint.read.root import RootFolder
from reslint.record import replace
from reslint.sources.config import Config
from reslint.sources.discover.scan import FolderScan, FolderScans
from reslint.sources.plain.source import PlainTarget, is_manifest
from reslint.sources.registry import (
    OVERLAY_KINDS,
    is_package,
    kind_for_file,
    kinds_of_folder,
    mentions_deployer,
    release_folder,
)
from reslint.sources.source import Target, TargetContext

if TYPE_CHECKING:
    from reslint.sources.discover.undeployed import UndeployedPart


def targets_for(
    paths: Sequence[str], config: Config, scans: FolderScans | None = None
) -> list[Target]:
    """With no paths: the config's targets, else all that its folder, or this one, holds.

    What they declare is among them, in the place of the charts and files that it is made of.
    """
    finder = _Finder(config, scans or FolderScans(config.root))
    if paths or not config.targets:
        targets = list(finder.on_command_line(paths or [config.folder]))
    else:
        targets = [target for entry in config.targets for target in finder.configured(entry)]
    flags = config.flags
    if (flags.values or flags.set) and not any(target.takes_values for target in targets):
        raise InputError(
            "-f/--values and --set apply to a chart, and none is being checked; "
            "name manifests without -f, as in `reslint check FILE`"
        )
    if around := deployed_around(paths, config, finder.scans):
        declared = finder.scans.declared_targets(config)
        rest = finder.with_declared(_one_for_each_name(declared.undeployed(targets, around)))
        targets = _one_for_each_name([*rest, *declared.concerning(paths, around)])
    else:
        targets = finder.with_declared(_one_for_each_name(targets))
    return list(finder.with_undeployed_apart(targets))


def deployed_around(paths: Sequence[str], config: Config, scans: FolderScans) -> list[Target]:
    """All the repository's targets, if a declaration outside the paths may deploy what they hold.

    Only that declaration tells their cluster, their variables and their patches.
    """
    root, flags = config.root, config.flags
    if flags.has_chart_options or not any(_is_part(root, p) for p in paths):
        return []
    top, places = root.relpath(config.top), root.realpaths(paths)
    is_bounded = config.path or repository_root(root.folder)
    if not is_bounded or root.realpath(top) in places:
        return []
    if not any(is_within(place, root.realpath(top)) for place in places):
        return []
    inside = tuple(os.path.join(root.relpath(place), "") for place in places)

    def is_outside(path: str) -> bool:
        return not os.path.join(os.path.normpath(path), "").startswith(inside)

    others = filter(is_outside, scans.search(top).files)
    if not any(mentions_deployer(root.content_of(path)) for path in others):
        return []
    if not any(d.path and is_outside(d.location.path) for d in scans.scan(top).declarations):
        return []
    return targets_for([] if config.targets else [top], config, scans)


def _is_part(root: RootFolder, path: str) -> bool:
    """A chart that is named is checked as it stands, and so is a file that declares nothing."""
    if root.isdir(path := release_folder(root, path)):
        return kinds_of_folder(root, path) <= set(OVERLAY_KINDS)
    return root.isfile(path) and mentions_deployer(root.content_of(path))


def _one_for_each_name(targets: Iterable[Target]) -> list[Target]:
    return list({target.name: target for target in targets}.values())


def _places(target: Target) -> tuple[str, ...]:
    """A target that is rendered from no local folder is also selected by its config file."""
    is_local = target.folder or not target.is_rendered
    return target.paths if is_local else (target.home.path, *target.paths)


def _shares_its_paths(target: Target) -> bool:
    return target.runs_commands or target.only_declares


class _Finder:
    def __init__(self, config: Config, scans: FolderScans) -> None:
        self.config, self.root, self.top, self.scans = config, config.root, config.top, scans
        settings = [config.settings, *(target.settings for target in config.targets)]
        own = [config.path, config.baseline, *(p for s in settings for p in s.cluster.files)]
        own += [path for t in config.targets if not t.runs_commands for path in t.extra_inputs]
        self.own_files = self.root.realpaths([*own, *config.flags.values])
        #: The config's targets, each with a real path that selects it.
        self.places = [(t, self.root.realpath(path)) for t in config.targets for path in _places(t)]
        self.listed = {(target.kind, place) for target, place in self.places}
        self._searched: list[FolderScan] = []

    def with_declared(self, targets: list[Target]) -> list[Target]:
        flags, scans = self.config.flags, dict.fromkeys(self._searched)
        if flags.has_chart_options:
            return targets
        written = [found for scan in scans for found in scan.declarations if found.document]
        if not (written or any(map(self.scans.may_declare, targets))):
            return targets
        declaring = {found.location.path for found in written}
        unread = [path for scan in scans for path in scan.unread_files if path in declaring]
        return self.scans.declared_targets(self.config).expand(targets, written, unread)

    def with_undeployed_apart(self, targets: Sequence[Target]) -> Iterator[Target]:
        """Keep what is left of a `path` target from protecting a declared release beside it."""
        clusters = {target.settings.cluster.name for target in targets if target.is_declared}
        for target in targets:
            is_beside = target.name and target.settings.cluster.name in clusters
            if is_beside and isinstance(target, PlainTarget) and not target.is_undeployed:
                yield from self._split(target)
            else:
                yield target

    def _split(self, target: PlainTarget) -> Iterator[Target]:
        """It keeps a part if it holds the workload too, so that the declaration is named."""
        own = self.root.realpaths(target.files)
        parts = [
            part
            for part in self._undeployed_parts
            if own.isdisjoint(self.root.realpaths(part.workload_files))
        ]
        if own and own <= self.root.realpaths(file for part in parts for file in part.files):
            yield replace(target, is_undeployed=True)
            return
        apart: set[str] = set()
        for path, files, _ in parts:
            if held := tuple(file for file in files if self.root.realpath(file) in own):
                apart |= self.root.realpaths(held)
                name = self._name(path)
                yield replace(
                    target, name=name, paths=(path,), found=held, errors=(), is_undeployed=True
                )
        yield target.narrowed(lambda p: self.root.realpath(p) not in apart) if apart else target

    def on_command_line(self, paths: Sequence[str]) -> Iterator[Target]:
        whole: set[Target] = set()
        parts: dict[PlainTarget, list[str]] = {}
        unnamed = PlainTarget(self.config.settings)
        for path in (release_folder(self.root, path) for path in paths):
            real = self.root.realpath(path)
            inside = [pair for pair in self.places if path != "-" and is_within(pair[1], real)]
            for target, _ in inside:
                whole.add(target)
                yield from self.configured(target)
            exact = [target for target, place in inside if place == real]
            if not exact or (all(map(_shares_its_paths, exact)) and self._holds_objects(path)):
                for owner in (path != "-" and self._owners(real)) or [unnamed]:
                    parts.setdefault(owner, []).append(path)
        for owner, some in parts.items():
            if owner in whole:
                yield from self._search(replace(owner, paths=(*owner.paths, *some)))
            else:
                yield from self._search(PlainTarget(owner.settings, owner.name, paths=tuple(some)))

    def _holds_objects(self, path: str) -> bool:
        return self.root.isdir(path) or is_package(self.root, path) or is_manifest(self.root, path)

    def _owners(self, real: str) -> list[PlainTarget]:
        """The `path` targets nearest above it, whose name and settings it takes."""
        above = [
            (t, p) for t, p in self.places if isinstance(t, PlainTarget) and is_within(real, p)
        ]
        nearest = max((place for _, place in above), key=len, default=None)
        return [target for target, place in above if place == nearest]

    def configured(self, target: Target) -> Iterator[Target]:
        return self._search(target) if isinstance(target, PlainTarget) else iter([target])

    def _search(self, target: PlainTarget) -> Iterator[Target]:
        """The releases of other kinds among its paths, then its plain files as one target."""
        named, found, scans = [], [], []
        for path in target.paths:
            if self.root.isfile(path) and kind_for_file(path):
                yield from self._reading(path, target)
                continue
            if path == "-" or not (self.root.isdir(path) or is_package(self.root, path)):
                named.append(path)
                continue
            scans.append(scan := self.scans.scan(path))
            self._searched.append(scan)
            taken = self._taken_within(path, target)
            yield from self._discovered(scan, target, taken)
            found += self._without(scan.files, taken | self.own_files)
        if target.name is None and found and any(scan.declarations for scan in scans):
            from reslint.sources.discover.undeployed import undeployed_parts

            declarations = (declared for scan in scans for declared in scan.declarations)
            for path, files, _ in undeployed_parts(self.root, found, declarations):
                found = self._without(found, {self.root.realpath(path)})
                name = self._name(path)
                yield replace(target, name=name, paths=(path,), found=files, is_undeployed=True)
        errors = tuple(error for scan in scans for error in scan.contents.errors)
        has_others = any(own.folders() for scan in scans for own in scan.discoveries.values())
        if named or found or errors or not has_others:
            named = self._distinct_files(named)
            found = self._distinct_files([*named, *found])[len(named) :]
            target = replace(target, named=tuple(named), found=tuple(found), errors=errors)
            yield replace(target, is_undeployed=self._is_undeployed(target))

    def _is_undeployed(self, target: PlainTarget) -> bool:
        """Whether one of several listed targets holds only files that no declaration deploys."""
        if target.name is None or len(self.config.targets) < 2 or not target.files:
            return False
        return bool(self._undeployed) and self.root.realpaths(target.files) <= self._undeployed

    @cached_property
    def _undeployed(self) -> set[str]:
        return self.root.realpaths(file for part in self._undeployed_parts for file in part.files)

    @cached_property
    def _undeployed_parts(self) -> "list[UndeployedPart]":
        scan = self.scans.scan(self.config.folder)
        if not scan.declarations:
            return []
        from reslint.sources.discover.undeployed import undeployed_parts

        return undeployed_parts(self.root, scan.files, scan.declarations)

    def _discovered(self, scan: FolderScan, parent: Target, taken: set[str]) -> Iterator[Target]:
        context = TargetContext(
            parent.settings, parent.at, self.config.flags, self._name, self._is_free
        )
        for kind, discovery in scan.discoveries.items():
            for folder in self._without(discovery.folders(), taken):
                if (kind, self.root.realpath(folder)) not in self.listed:
                    yield from map(self.config.on_its_cluster, discovery.targets(folder, context))

    def _reading(self, file: str, parent: Target) -> Iterator[Target]:
        """The root modules and helmfiles that read a file in their own language."""
        real = self.root.realpath(file)
        is_inside = is_within(real, self.root.realpath(self.config.folder))
        scan = self.scans.scan(self.config.folder if is_inside else os.path.dirname(file) or ".")
        for target in (*self.config.targets, *self._discovered(scan, parent, set())):
            if target.only_declares and real in self.root.realpaths(target.inputs()):
                yield target

    def _taken_within(self, folder: str, target: Target) -> set[str]:
        """The places there that other targets of the config describe whole."""
        real = self.root.realpath(folder)
        return {
            place
            for other, place in self.places
            if other is not target and other.kind not in OVERLAY_KINDS and is_within(place, real)
            if other.folder or (place != real and not _shares_its_paths(other))
        }

    def _is_free(self, path: str) -> bool:
        """Whether the config neither uses it nor leaves it out."""
        return self.root.realpath(path) not in self.own_files and not self.config.is_unlisted(path)

    def _name(self, path: str) -> str:
        """From the config or the repository, so that a baseline holds wherever reslint is run."""
        name = as_posix(self.root.relpath(path, self.top))
        is_taken = any(target.name == name for target in self.config.targets)
        return f"./{name}" if is_taken else name

    def _without(self, paths: list[str], places: set[str]) -> list[str]:
        if not places:
            return paths
        below = tuple(os.path.join(place, "") for place in places)
        return [p for p in paths if not os.path.join(self.root.realpath(p), "").startswith(below)]

    def _distinct_files(self, paths: Iterable[str]) -> list[str]:
        first: dict[str, str] = {}
        for path in paths:
            first.setdefault(path if path == "-" else self.root.realpath(path), path)
        return list(first.values())
