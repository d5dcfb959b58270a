"""What an edited file does to the other targets that read it, through links too."""

import os
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from os.path import dirname

from reslint.fix.backends import FixRun
from reslint.fix.files.workspace import Workspace
from reslint.fix.other_configs import unverifiable_inputs
from reslint.fix.pending import read_plain
from reslint.fix.plan.regressions import Regression, regressions
from reslint.fix.plan.result import AffectedTarget
from reslint.fix.state import Consent, ReleaseState
from reslint.read.folders import FolderContents, walk
from reslint.read.paths import is_within
from reslint.sources.plain.source import PlainTarget, plain_targets
from reslint.sources.source import Target


class OtherTargets:
    """The targets beside the one being fixed, kustomizations aside. Paths are real paths."""

    def __init__(self, own: Target, run: FixRun) -> None:
        self._own, self._lint, self._workspace = own, run.lint, run.workspace
        self._root, self._top = own.root, run.lint.top
        self._today: dict[Target, ReleaseState] = {}
        #: By name, each with the real paths of its files.
        self._plain: dict[str | None, tuple[PlainTarget, set[str]]] = {}

    def may_read(self, paths: Collection[str]) -> bool:
        return bool(paths) and any(self._reading(paths))

    def regressions(self, contents: Mapping[str, bytes], consent: Consent) -> Iterator[Regression]:
        for target in self._reading(contents):
            if target not in self._today:
                self._today[target] = self._lint(read_plain(target, Workspace(self._root)))
            before, after = self._states(target, contents)
            for regression in regressions(self._today[target], before, after, consent):
                yield Regression(f"in {self._lint.name_of(target)}, {regression.reason}")

    def affected_by(self, contents: Mapping[str, bytes]) -> Iterator[AffectedTarget]:
        for target in self._reading(contents):
            yield AffectedTarget(self._lint.name_of(target), *self._states(target, contents))

    def _states(self, target: PlainTarget, contents: Mapping[str, bytes]) -> list[ReleaseState]:
        return [self._lint(read_plain(target, self._workspace, trial)) for trial in ({}, contents)]

    def unjudged_readers(self, paths: Collection[str]) -> Iterator[str]:
        """Yield a clause on each thing that reads one of them, and cannot be judged."""
        for read_path, reader in self._read_unchecked:
            if any(is_within(path, read_path) for path in paths):
                yield reader
        for path in (path for path in paths if os.path.isfile(path) and os.stat(path).st_nlink > 1):
            for other in self._repository.files:
                if self._root.realpath(other) != path and self._root.is_same_file(other, path):
                    yield f"the file is also {other}, through a hard link"

    def _reading(self, edited: Collection[str]) -> Iterator[PlainTarget]:
        entries = [e for e in plain_targets(self._lint.config.targets) if e.name != self._own.name]
        for entry in (*entries, *self._linked_folders(edited)):
            if entry.name not in self._plain:
                (path,) = entry.paths
                is_folder = self._root.isdir(path)
                files = tuple(self._lint.scans.scan(path).files) if is_folder else (path,)
                target = PlainTarget(entry.settings, entry.name, paths=entry.paths, found=files)
                self._plain[entry.name] = target, set(map(self._root.realpath, files))
            other, real = self._plain[entry.name]
            if not real.isdisjoint(edited):
                yield other
        yield from (other for other, real in self._with_their_files if not real.isdisjoint(edited))

    @cached_property
    def _with_their_files(self) -> list[tuple[PlainTarget, set[str]]]:
        """Those of other configs, and the folders that are deployed."""
        others = [t for t in plain_targets(self._lint.listed_targets) if not self._lint.is_own(t)]
        deployed = plain_targets(self._lint.deployed_folders(self._top))
        others += (target for target in deployed if target.name != self._own.name)
        return [(target, self._root.realpaths(target.files)) for target in others]

    def _linked_folders(self, edited: Collection[str]) -> Iterator[Target]:
        """Those at either end of a link, that no target covers: each may be applied as it is."""
        config, root, folders = self._lint.config, self._root, set()
        for link in self._repository.links:
            real = root.realpath(link)
            if any(is_within(path, real) for path in edited):
                folders.add(root.realpath(dirname(link)))
                folders.add(real if root.isdir(real) else dirname(real))
        named = () if self._own.is_rendered else self._own.paths
        own = (dirname(path) if root.isfile(path) else path for path in named)
        covered = [*own, *(path for entry in plain_targets(config.targets) for path in entry.paths)]
        for folder in sorted(folders):
            if not any(is_within(folder, root.realpath(path)) for path in covered):
                name = root.relpath(folder)
                yield PlainTarget(config.settings, name, paths=(name,))

    @cached_property
    def _repository(self) -> FolderContents:
        return self._lint.scans.search(self._top) if self._top else FolderContents()

    @cached_property
    def _read_unchecked(self) -> list[tuple[str, str]]:
        """The real paths that are read by what cannot be rendered with an edit, and by what."""
        config, root = self._lint.config, self._root
        charts = {t.folder for t in config.targets if t.folder and t.takes_values}
        charts.update(self._lint.scans.scan(self._top).folders("chart") if self._top else ())
        # Helm follows a link among the templates, and what it leads to is then a template.
        folders = (root.join(os.path.join(chart, "templates")) for chart in sorted(charts))
        links = (root.relpath(link) for f in folders for found in walk(f) for link in found.links)
        read = [(root.realpath(link), f"a chart reads the file through {link}") for link in links]
        for path in self._own.paths:
            read += unverifiable_inputs(config, self._lint.scans, path)
        return read
