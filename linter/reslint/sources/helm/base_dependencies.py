"""Gives the charts of an earlier commit the dependencies that git does not hold."""

import os
import shutil
from collections.abc import Iterable, Iterator
from functools import partial

from reslint.config.settings import Settings
from reslint.errors import InputError
from reslint.read.document import Field
from reslint.read.paths import is_within
from reslint.read.root import RootFolder
from reslint.sources.helm.chart import Chart, Subchart
from reslint.sources.helm.dependencies import has_version
from reslint.sources.programs.checkout import Checkout


class BaseDependencies:
    """Builds the dependencies of the charts in the copy of an earlier commit."""

    def __init__(self, settings: Settings, charts: Iterable[str], earlier: Checkout) -> None:
        """`charts` are today's. What is ignored and no entry of theirs names is lent as it is."""
        root = self.root = settings.root
        self._settings, self.earlier = settings, earlier
        #: Today's dependencies. Each is lent only to a chart that asks for its version.
        self.vendored: list[tuple[Chart, Field]] = []
        for _, chart, entry in _vendored(root, charts):
            if entry is not None:
                # A package is what its version says; a folder that git sees may be in the change.
                if chart.is_packaged or earlier.is_ignored(chart.path):
                    self.vendored.append((chart, entry))
            elif earlier.is_ignored(chart.path):
                owner = earlier.place_of(os.path.dirname(os.path.dirname(chart.path)))
                asked = {entry["name"].text for entry in Chart(root, owner).dependencies}
                earlier.lend([chart.path] if root.isdir(owner) and chart.name not in asked else [])

    def build(self, folder: str, callers: tuple[str, ...] = ()) -> list[InputError]:
        """Do in the copy what `helm dependency build` would. Returns what could not be had."""
        folder = self.root.realpath(folder)
        inside = self.root.realpath(os.path.join(folder, "charts"))
        if folder in callers or not self.root.isdir(folder):
            return []
        if not is_within(inside, self.earlier.copy):
            return []
        chart, errors, callers = Chart(self.root, folder), [], (*callers, folder)
        for part in chart.local_parts:
            errors += [] if part.is_packaged or part.is_supplied else self.build(part.path, callers)
        missing = {(e["name"].text, e["version"].as_written): e for e in chart.missing_dependencies}
        for index, ((name, version), entry) in enumerate(missing.items()):
            try:
                source = self._find(chart, entry)
                errors += self.build(source, callers)
                _copy(source, os.path.join(inside, f"supplied-{index}"))
            except (InputError, OSError):
                message = f"{name} {version}, which {chart.name} used, could not be found"
                errors.append(InputError(message))
        return errors

    def _find(self, chart: Chart, entry: Field) -> str:
        root, local = self.root, chart.source_of(entry)
        if local and not is_within(local, self.earlier.scratch):  # It is written absolute.
            local = os.path.join(self.earlier.place_of("."), self.earlier.as_seen_from_copy(local))
        if local and root.isdir(local) and not is_within(chart.path, root.realpath(local)):
            return local
        name, pinned = entry["name"].text, chart.pinned_version(entry)
        version = pinned or entry["version"].as_written
        for found, asked in self.vendored:
            is_same_range = asked["version"].as_written == version
            if found.name == name and (has_version(found, pinned) if pinned else is_same_range):
                return found.path
        if not (remote := chart.remote_of(entry)):
            raise InputError(f"{name} has no repository")
        from reslint.sources.helm.repository import fetch

        return fetch(remote, self._settings)


def _vendored(root: RootFolder, charts: Iterable[str]) -> Iterator[Subchart]:
    folders = list(dict.fromkeys(map(root.realpath, charts)))
    for chart in map(partial(Chart, root), filter(root.isdir, folders)):
        yield from (sub for sub in chart.subcharts if not sub.chart.is_supplied)
        inner = [*chart.local_dependencies, *(sub.chart.path for sub in chart.subcharts)]
        real = dict.fromkeys(map(root.realpath, inner))
        folders += [path for path in real if path not in folders]


def _copy(source: str, place: str) -> None:
    os.makedirs(os.path.dirname(place), exist_ok=True)
    if os.path.isdir(source):
        shutil.copytree(source, place)
    else:
        with open(source, "rb") as package, open(f"{place}.tgz", "xb") as copy:
            shutil.copyfileobj(package, copy)
