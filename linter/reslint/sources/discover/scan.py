"""The releases that a folder holds."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from os.path import realpath
from typing import TYPE_CHECKING

from reslint.errors import InputError
from reslint.read.files import KUSTOMIZATION_FILES
from reslint.read.folders import FolderContents, FolderSearch, search_folder
from reslint.read.paths import beside, content_of
from reslint.sources.registry import kind_for_file

if TYPE_CHECKING:
    from reslint.sources.declaration import Declaration
    from reslint.sources.helm.chart import Chart
    from reslint.sources.helm.chart_releases import ChartRelease
    from reslint.sources.helm.find_values import ValuesFile
    from reslint.sources.kustomize.kustomization import Kustomization


@dataclass
class FolderScan:
    """Without subcharts, library charts, bases, components, and the files that belong to them."""

    folder: str = "."
    charts: list[str] = field(default_factory=list)
    kustomizations: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    #: The kustomizations that were passed over because another builds on them.
    bases: list[str] = field(default_factory=list)
    #: Those of `bases` that nothing for production builds on, and whose name does not settle it.
    doubtful_bases: list[str] = field(default_factory=list)
    #: Those of `kustomizations` that another builds on too.
    built_on: list[str] = field(default_factory=list)
    #: The charts that were passed over because another uses them.
    dependencies: list[str] = field(default_factory=list)
    contents: FolderContents = field(default_factory=FolderContents)
    #: The real paths of what a kustomization or a chart takes in.
    used: set[str] = field(default_factory=set)
    search: FolderSearch = search_folder

    @cached_property
    def in_charts(self) -> FolderContents:
        """What stands in the charts' folders, and is neither a part of them nor a sample."""
        found = FolderContents()
        for chart in self.contents.charts:
            from reslint.sources.helm.find_values import stand_apart

            inner = search_folder(chart, kind_for_file, beside_chart=True)
            found.files += stand_apart(chart, inner.files)
            found.deployers += stand_apart(chart, inner.deployers)
            found.charts += stand_apart(chart, inner.charts)
        found.charts = [chart for chart in found.charts if realpath(chart) not in self.used]
        return found

    @cached_property
    def strays(self) -> list[str]:
        """The files beside a kustomization that it does not name, not even in a comment."""
        texts = {
            folder: b"".join(content_of(beside(folder, name)) for name in KUSTOMIZATION_FILES)
            for folder in self.contents.kustomizations
        }
        return [
            path
            for path in self.contents.files
            if (text := texts.get(os.path.dirname(path) or ".")) is not None
            and os.fsencode(os.path.basename(path)) not in text
            and realpath(path) not in self.used
        ]

    @cached_property
    def values(self) -> list[ValuesFile]:
        """Without the charts' own, and those that a kustomization reads."""
        charts = [*self.charts, *self.dependencies]
        paths = [
            path
            for path in (*self.contents.files, *self.in_charts.files)
            if not kind_for_file(path) and not (self.used and realpath(path) in self.used)
        ]
        from reslint.sources.helm.find_values import find_values

        return find_values(paths, charts, self.folder)

    @cached_property
    def declarations(self) -> list[Declaration]:
        """As they are written, so without those that a chart renders."""
        from reslint.sources.discover.declarations import declared_in

        parts = (self.contents, self.in_charts)
        paths = (path for part in parts for path in (*part.files, *part.deployers))
        return list(declared_in(dict.fromkeys(paths), self.search))

    @cached_property
    def deployed(self) -> dict[str, list[Declaration]]:
        """By the real path of what they deploy."""
        found = defaultdict(list)
        for declaration in self.declarations:
            if declaration.path:
                found[realpath(declaration.path)].append(declaration)
        return dict(found)

    @cached_property
    def _declared_values(self) -> dict[str, set[str | None]]:
        """By a file's real path, those of the charts that are given it; None if upstream."""
        found = defaultdict(set)
        for declaration in self.declarations:
            for path in declaration.values_files:
                found[realpath(path)].add(declaration.path and realpath(declaration.path))
        return dict(found)

    def releases(
        self, chart: str, is_kept: Callable[[str], bool] = lambda path: True, is_named: bool = False
    ) -> list[ChartRelease]:
        from reslint.sources.helm.chart_releases import releases_of

        real = realpath(chart)
        files = [
            file
            for file in self.values
            if file.chart == chart
            and is_kept(file.path)
            and real in self._declared_values.get(realpath(file.path), [real])
        ]
        declarations = [
            declaration
            for declaration in self.deployed.get(real, ())
            if declaration.release is not None and all(map(is_kept, declaration.values_files))
        ]
        is_dependency = chart not in self.charts
        return releases_of(
            chart, files, declarations, is_named=is_named, is_dependency=is_dependency
        )


class FolderScans:
    """The folders that one run has searched. Each run takes its own, and so sees changed files."""

    def __init__(self) -> None:
        self._search = cache(partial(search_folder, is_deployer=kind_for_file))
        self._scan = cache(partial(_scan, search=self.search))

    def search(self, folder: str) -> FolderContents:
        """Its files, without those of hidden folders. Callers share the result."""
        return self._search(os.path.normpath(folder))

    def scan(self, folder: str) -> FolderScan:
        """Its releases. Callers share the result."""
        return self._scan(os.path.normpath(folder))


def _scan(folder: str, search: FolderSearch) -> FolderScan:
    """A chart or kustomization that is `folder` itself is always kept."""
    from reslint.sources.discover.hidden import with_hidden

    contents = with_hidden(search(folder))
    found = FolderScan(
        folder, files=contents.files, errors=contents.errors, contents=contents, search=search
    )
    if not contents.charts and not contents.kustomizations:
        return found
    from reslint.sources.helm.chart import Chart
    from reslint.sources.kustomize.kustomization import Kustomization

    charts = [Chart(path) for path in contents.charts]
    kustomizations = [Kustomization(path) for path in contents.kustomizations]
    users = _users(kustomizations)
    used = {realpath(path) for chart in charts for path in chart.local_dependencies} | set(users)
    libraries = {realpath(chart.path) for chart in charts if chart.is_library}
    used |= libraries | {realpath(k.folder) for k in kustomizations if k.is_component}
    used -= _only_tried_out(charts, folder) - libraries - set(users)
    used.discard(realpath(folder))
    homes = set(contents.kustomizations)
    loose = (path for path in contents.files if (os.path.dirname(path) or ".") not in homes)
    found.used = used
    found.files = [path for path in loose if realpath(path) not in used]
    found.charts = [path for path in contents.charts if realpath(path) not in used]
    parts = used - libraries
    found.dependencies = [path for path in contents.charts if realpath(path) in parts]
    bases = [k for k in kustomizations if realpath(k.folder) in used and not k.is_component]
    for base in bases:
        _sort_base(base, users[realpath(base.folder)], found)
    found.kustomizations = [
        path
        for path in contents.kustomizations
        if realpath(path) not in used or path in found.built_on
    ]
    return found


def _only_tried_out(charts: list[Chart], top: str) -> set[str]:
    """The real paths of the dependencies that only a stage such as `loadtest` wraps."""
    wrapped = [(chart.path, path) for chart in charts for path in chart.local_dependencies]
    if not wrapped:
        return set()
    from reslint.sources.kustomize.bases import is_a_stage

    parts = {realpath(path) for user, path in wrapped if not is_a_stage(user, path, top)}
    return {realpath(path) for _, path in wrapped} - parts


def set_apart(files: Sequence[str], scans: Sequence[FolderScan]) -> dict[str, tuple[str, ...]]:
    """The folders and files that must not count towards what is declared, each with its files."""
    if not (declarations := [found for folder in scans for found in folder.declarations]):
        return {}
    from reslint.sources.discover.undeployed import undeployed_parts

    return {part.path: part.files for part in undeployed_parts(files, declarations)}


def _users(kustomizations: list[Kustomization]) -> dict[str, list[Kustomization]]:
    """By real path, the kustomizations that take a file or folder in, at any depth."""
    users = defaultdict(list)
    for kustomization in kustomizations:
        named = (path for member in kustomization.family() for path in member.references)
        paths = set(map(realpath, named))
        # Kustomizations that use each other are kept, so that kustomize reports the cycle.
        for path in () if realpath(kustomization.folder) in paths else paths:
            users[path].append(kustomization)
    return users


def _sort_base(base: Kustomization, users: list[Kustomization], found: FolderScan) -> None:
    from reslint.sources.kustomize.bases import is_deployed_too, is_doubtful

    own = found.deployed.get(realpath(base.folder), ())
    declared = [user for user in users if realpath(user.folder) in found.deployed]
    if any(not d.obstacle for d in own) or is_deployed_too(base, users, declared, found.folder):
        found.built_on.append(base.folder)
        return
    found.bases.append(base.folder)
    if not declared and is_doubtful(base, users, found.folder):
        found.doubtful_bases.append(base.folder)
