"""The releases that a folder holds."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from os.path import realpath
from typing import TYPE_CHECKING

from reslint.errors import InputError
from reslint.read.files import KUSTOMIZATION_FILES, Contents, is_helmfile, walk, walk_chart
from reslint.read.paths import beside, content_of

if TYPE_CHECKING:
    from reslint.read.render.kustomization import Kustomization
    from reslint.sources.declared import Declaration
    from reslint.sources.values_files import Environment, ValuesFile


@dataclass
class Survey:
    """Without subcharts, library charts, bases, components, and the files that belong to them."""

    folder: str = "."
    charts: list[str] = field(default_factory=list)
    kustomizations: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    #: The kustomizations that were passed over because another builds on them.
    bases: list[str] = field(default_factory=list)
    #: Those of `kustomizations` that another builds on too.
    built_on: list[str] = field(default_factory=list)
    #: The charts that were passed over because another uses them.
    dependencies: list[str] = field(default_factory=list)
    contents: Contents = field(default_factory=Contents)
    #: The real paths of what a kustomization or a chart takes in.
    used: set[str] = field(default_factory=set)

    @cached_property
    def in_charts(self) -> Contents:
        """What stands in the charts' folders, and is neither a part of them nor a sample."""
        found = Contents()
        for chart in self.contents.charts:
            from reslint.sources.values_files import stand_apart

            inner = walk_chart(chart)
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
            if not is_helmfile(path) and not (self.used and realpath(path) in self.used)
        ]
        from reslint.sources.values_files import find_values

        return find_values(paths, charts, self.folder)

    @cached_property
    def declarations(self) -> list[Declaration]:
        """As they are written, so without those that a chart renders."""
        from reslint.sources.declared import declared_in

        parts = (self.contents, self.in_charts)
        paths = (path for part in parts for path in (*part.files, *part.deployers))
        return list(declared_in(dict.fromkeys(paths)))

    @cached_property
    def deployed(self) -> set[str]:
        """The real paths that a declaration deploys just as they are."""
        plain = (found for found in self.declarations if not (found.obstacle or found.has_values))
        return {realpath(found.path) for found in plain if found.path}

    def environments(
        self, chart: str, is_kept: Callable[[str], bool] = lambda path: True
    ) -> list[Environment]:
        from reslint.sources.values_files import environments_in

        files = [file for file in self.values if file.chart == chart and is_kept(file.path)]
        return list(environments_in(files))

    def runs_on_defaults(self, chart: str, environments: list[Environment]) -> bool:
        """With no file of its own, production presumably does."""
        has_production = any(environment.is_production for environment in environments)
        return (chart in self.charts and not has_production) or realpath(chart) in self.deployed


def survey(folder: str) -> Survey:
    """A chart or kustomization that is `folder` itself is always kept."""
    from reslint.sources.hidden import add_hidden

    contents = walk(folder)
    add_hidden(contents, folder)
    found = Survey(folder, files=contents.files, errors=contents.errors, contents=contents)
    if not contents.charts and not contents.kustomizations:
        return found
    from reslint.read.render.chart import Chart
    from reslint.read.render.kustomization import Kustomization

    charts = [Chart(path) for path in contents.charts]
    kustomizations = [Kustomization(path) for path in contents.kustomizations]
    users = _users(kustomizations)
    used = {realpath(path) for chart in charts for path in chart.local_dependencies} | set(users)
    libraries = {realpath(chart.path) for chart in charts if chart.is_library}
    used |= libraries | {realpath(k.folder) for k in kustomizations if k.is_component}
    used.discard(realpath(folder))
    homes = set(contents.kustomizations)
    loose = (path for path in contents.files if (os.path.dirname(path) or ".") not in homes)
    found.used = used
    found.files = [path for path in loose if realpath(path) not in used]
    found.charts = [path for path in contents.charts if realpath(path) not in used]
    parts = used - libraries
    found.dependencies = [path for path in contents.charts if realpath(path) in parts]
    bases = [k for k in kustomizations if realpath(k.folder) in used and not k.is_component]
    found.built_on = list(_deployed_too(bases, users, found)) if bases else []
    found.bases = [base.folder for base in bases if base.folder not in found.built_on]
    found.kustomizations = [
        path
        for path in contents.kustomizations
        if realpath(path) not in used or path in found.built_on
    ]
    return found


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


def _deployed_too(
    bases: list[Kustomization], users: dict[str, list[Kustomization]], found: Survey
) -> Iterator[str]:
    from reslint.sources.bases import is_deployed_too

    for base in bases:
        real = realpath(base.folder)
        if real in found.deployed or is_deployed_too(base, users[real], found.folder):
            yield base.folder
