"""The plain targets and charts that reach a file which is being fixed, through links too."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from os.path import realpath

from reslint.config.settings import Target
from reslint.fix.harm import Harm, objections
from reslint.fix.pending import read_plain
from reslint.fix.state import Linter, State
from reslint.fix.workspace import Workspace
from reslint.read.files import walk
from reslint.read.paths import is_same_file, is_within, repository_root
from reslint.sources.survey import survey
from reslint.sources.targets import PlainTarget, config_folder, is_upstream


class OtherTargets:
    def __init__(self, own: Target, lint: Linter, workspace: Workspace) -> None:
        self._own = own
        self._lint = lint
        self._workspace = workspace
        self._today: dict[Target, State] = {}

    def objections(self, contents: Mapping[str, bytes]) -> Iterator[Harm]:
        real = {realpath(path): content for path, content in contents.items()}
        for reader in self._links_to(real):
            yield Harm(f"{reader}, so the effect is not known")
        for target in self._reaching(real):
            if target not in self._today:
                self._today[target] = self._lint(read_plain(target, Workspace()))
            before = self._lint(read_plain(target, self._workspace))
            after = self._lint(read_plain(target, self._workspace, real))
            for harm in objections(self._today[target], before, after, self._lint.consent):
                yield Harm(f"in {target.name}, {harm.reason}")

    def changed_by(self, contents: Mapping[str, bytes]) -> Iterator[str]:
        return (target.name or "" for target in self._reaching(contents))

    def may_reach(self, paths: Collection[str]) -> bool:
        return bool(paths) and (any(self._reaching(paths)) or any(self._links_to(paths)))

    def _links_to(self, paths: Collection[str]) -> Iterator[str]:
        for link, linked in self._links_in_charts.items():
            if any(is_within(realpath(path), linked) for path in paths):
                yield f"a chart reads the file through {link}"
        for path in (path for path in paths if os.path.isfile(path) and os.stat(path).st_nlink > 1):
            for other in self._project_files:
                if realpath(other) != realpath(path) and is_same_file(other, path):
                    yield f"the file is also {other}, through a hard link"

    def _reaching(self, paths: Collection[str]) -> Iterator[Target]:
        edited = set(map(realpath, paths))
        return (target for target, files in self._plain.items() if not files.isdisjoint(edited))

    @cached_property
    def _plain(self) -> dict[Target, set[str]]:
        """Each with the real paths of its files."""
        found: dict[Target, set[str]] = {}
        for entry in self._lint.config.targets:
            if entry.paths and entry.name != self._own.name:
                (path,) = entry.paths
                files = tuple(survey(path).files) if os.path.isdir(path) else (path,)
                target = PlainTarget(entry.settings, entry.name, paths=entry.paths, found=files)
                found[target] = set(map(realpath, files))
        return found

    @cached_property
    def _root(self) -> str | None:
        config = self._lint.config
        root = config_folder(config) if config.path else repository_root(".")
        return root and os.path.relpath(root)

    @cached_property
    def _project_files(self) -> list[str]:
        return walk(self._root).files if self._root else []

    @cached_property
    def _links_in_charts(self) -> dict[str, str]:
        """Helm follows a link, and what it leads to is then a template."""
        config, root = self._lint.config, self._root
        charts = {t.chart for t in config.targets if t.chart and not is_upstream(t)}
        charts.update(survey(root).charts if root else ())
        paths = (
            os.path.join(folder, name)
            for chart in sorted(charts)
            for folder, folders, files in os.walk(os.path.join(chart, "templates"))
            for name in (*folders, *files)
        )
        return {path: realpath(path) for path in paths if os.path.islink(path)}
