"""The plain targets and charts that reach a file which is being fixed, through links too."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from os.path import dirname, realpath, relpath

from reslint.fix.files.workspace import Workspace
from reslint.fix.pending import read_plain
from reslint.fix.plan.regressions import Regression, regressions
from reslint.fix.plan.result import AffectedTarget
from reslint.fix.state import Consent, Linter, ReleaseState
from reslint.read.folders import FolderContents, walk
from reslint.read.paths import is_same_file, is_within, repository_root
from reslint.sources.plain.source import PlainTarget
from reslint.sources.source import Target


class OtherTargets:
    def __init__(self, own: Target, lint: Linter, workspace: Workspace) -> None:
        self._own = own
        self._lint = lint
        self._workspace = workspace
        self._today: dict[Target, ReleaseState] = {}
        #: By name, each with the real paths of its files.
        self._plain: dict[str | None, tuple[Target, set[str]]] = {}

    def regressions(self, contents: Mapping[str, bytes], consent: Consent) -> Iterator[Regression]:
        real = {realpath(path): content for path, content in contents.items()}
        for reader in self._links_to(real):
            yield Regression(f"{reader}, so the effect is not known")
        for target in self._reaching(real):
            if target not in self._today:
                self._today[target] = self._lint(read_plain(target, Workspace()))
            states = self._states(target, real)
            for regression in regressions(self._today[target], *states, consent):
                yield Regression(f"in {target.name}, {regression.reason}")

    def changed_by(self, contents: Mapping[str, bytes]) -> Iterator[AffectedTarget]:
        real = {realpath(path): content for path, content in contents.items()}
        for target in self._reaching(real):
            yield AffectedTarget(target.name or "", self._states(target, real))

    def _states(
        self, target: Target, real: Mapping[str, bytes]
    ) -> tuple[ReleaseState, ReleaseState]:
        before, after = (read_plain(target, self._workspace, trial) for trial in ({}, real))
        return self._lint(before), self._lint(after)

    def may_reach(self, paths: Collection[str]) -> bool:
        return bool(paths) and (any(self._reaching(paths)) or any(self._links_to(paths)))

    def _links_to(self, paths: Collection[str]) -> Iterator[str]:
        for link, linked in self._links_in_charts.items():
            if any(is_within(realpath(path), linked) for path in paths):
                yield f"a chart reads the file through {link}"
        for path in (path for path in paths if os.path.isfile(path) and os.stat(path).st_nlink > 1):
            for other in self._project.files:
                if realpath(other) != realpath(path) and is_same_file(other, path):
                    yield f"the file is also {other}, through a hard link"

    def _reaching(self, paths: Collection[str]) -> Iterator[Target]:
        edited = set(map(realpath, paths))
        entries = [e for e in self._lint.config.targets if e.paths and e.name != self._own.name]
        for entry in (*entries, *self._linked_folders(edited)):
            if entry.name not in self._plain:
                (path,) = entry.paths
                files = tuple(self._lint.scans.scan(path).files) if os.path.isdir(path) else (path,)
                target = PlainTarget(entry.settings, entry.name, paths=entry.paths, found=files)
                self._plain[entry.name] = target, set(map(realpath, files))
            other, real = self._plain[entry.name]
            if not real.isdisjoint(edited):
                yield other

    def _linked_folders(self, edited: set[str]) -> Iterator[Target]:
        """Those at either end of a link, that no target covers: each may be applied as it is."""
        config, folders = self._lint.config, set()
        for link, real in self._links.items():
            if any(is_within(path, real) for path in edited):
                folders |= {realpath(dirname(link)), real if os.path.isdir(real) else dirname(real)}
        own = (dirname(path) if os.path.isfile(path) else path for path in self._own.paths)
        covered = [*own, *(path for entry in config.targets for path in entry.paths)]
        for folder in sorted(folders):
            if not any(is_within(folder, realpath(path)) for path in covered):
                yield PlainTarget(config.settings, relpath(folder), paths=(relpath(folder),))

    @cached_property
    def _links(self) -> dict[str, str]:
        return {link: realpath(link) for link in self._project.links}

    @cached_property
    def _root(self) -> str | None:
        config = self._lint.config
        root = config.folder if config.path else repository_root(".")
        return root and relpath(root)

    @cached_property
    def _project(self) -> FolderContents:
        return self._lint.scans.search(self._root) if self._root else FolderContents()

    @cached_property
    def _links_in_charts(self) -> dict[str, str]:
        """Helm follows a link, and what it leads to is then a template."""
        config, root = self._lint.config, self._root
        charts = {t.folder for t in config.targets if t.folder and t.takes_values}
        charts.update(self._lint.scans.scan(root).folders("chart") if root else ())
        folders = (os.path.join(chart, "templates") for chart in sorted(charts))
        listings = (listing for folder in folders for listing in walk(folder))
        return {link: realpath(link) for listing in listings for link in listing.links}
