"""Tells the charts that are deployed from subcharts and libraries, and finds their values."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from reslint.errors import Location, Unjudged
from reslint.read.encoding import searchable
from reslint.read.files import documents_in
from reslint.read.folders import FolderContents
from reslint.read.paths import as_posix, beside
from reslint.record import replace
from reslint.sources.environments.names import environment_of, is_a_stage
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.discover.releases import ChartRelease, releases_of
from reslint.sources.helm.discover.values_files import (
    FoundValues,
    find_values,
    neither_samples_nor_read,
)
from reslint.sources.helm.piped import CHART_PARTS
from reslint.sources.helm.target import ChartTarget
from reslint.sources.registry import kind_for_file, search
from reslint.sources.source import (
    Discovery,
    LooseInput,
    PathTest,
    Proposal,
    SearchedFolder,
    Target,
    TargetContext,
)


class ChartDiscovery(Discovery):
    """The charts of a searched folder, with one release for each of their environments."""

    def __init__(self, scan: SearchedFolder, folders: Sequence[str]) -> None:
        self._scan, self._root = scan, scan.root
        self._charts = {folder: Chart(self._root, folder) for folder in folders}

    def taken(self) -> Iterator[str]:
        """A chart that only a stage such as `loadtest` wraps is still deployed by itself."""
        for folder, chart in self._charts.items():
            if chart.is_library:
                yield folder
            for path in chart.local_dependencies:
                if not is_a_stage(self._root, folder, path, self._scan.folder):
                    yield path

    def folders(self) -> list[str]:
        """A dependency comes last. It is a release only with values of its own."""
        is_taken = self._scan.is_taken
        kept = (f for f, chart in self._charts.items() if not (chart.is_library and is_taken(f)))
        return sorted(kept, key=is_taken)

    def targets(self, folder: str, context: TargetContext) -> Iterator[Target]:
        """One for each environment, and one for the defaults if it is named or runs on them."""
        flags, name_of = context.flags, context.name_of
        own = ChartTarget(
            context.settings,
            name_of(folder),
            context.at,
            chart=folder,
            release=flags.release,
            values=flags.values,
            set_flags=flags.set,
        )
        is_dependency = self._scan.is_taken(folder)
        if flags.values:
            if not is_dependency:
                yield own
            return
        is_named = self._root.realpath(folder) == self._root.realpath(self._scan.folder)
        releases = self._releases(folder, context.is_free, is_named)
        has_defaults = not all(release.values for release in releases)
        for label, values, is_production in releases:
            if not label:
                yield own
                continue
            is_instead = is_production and not has_defaults and not is_dependency
            yield replace(
                own,
                name=f"{own.name}@{name_of(label) if label in values else label}",
                values=values,
                is_guessed=True,
                stands_for_defaults=own.name if is_instead else None,
            )

    def proposal(self) -> Proposal:
        entries = []
        for folder in self.folders():
            chart, release = as_posix(folder), self._charts[folder].default_release
            for label, values, _ in self._releases(folder, lambda path: True, False):
                entry = {
                    "name": label and as_posix(label if chart == "." else f"{chart}@{label}"),
                    "chart": chart,
                    "release": release,
                    "values": [*map(as_posix, values)],
                }
                entries.append({key: value for key, value in entry.items() if value})
        note = "Values files each got a target; list those that are deployed together in one."
        return Proposal(entries, [note] if sum("values" in entry for entry in entries) > 1 else [])

    def unread_files(self) -> list[str]:
        return [*self._beside_charts.deployers, *self._beside_charts.files]

    def hidden_releases(self) -> Iterator[Unjudged]:
        for folder in self._beside_charts.marked["chart"]:
            if not self._scan.is_taken(folder):
                yield Unjudged("chart", folder, Location(beside(folder, "Chart.yaml")))
        for path in self._beside_charts.files:
            # Most are dashboards and the like, which are large.
            content = searchable(self._root.content_of(path))
            has_kind = b"Deployment" in content or b"StatefulSet" in content
            if not (has_kind and re.search(rb"selector[\"']?\s*:", content)):
                continue
            kinds = {
                found.kind
                for found in documents_in(self._root, [path])
                if found["spec"]["selector"]
            }
            if kinds & {"Deployment", "StatefulSet"}:
                yield Unjudged("manifest", path, Location(path))

    def loose_inputs(self, is_used: PathTest) -> Iterator[LooseInput]:
        # Finding a file's chart reads every chart. Only the files of one folder bear on each other.
        unused = {path for path in self._loose_files if not is_used(path)}
        folders = set(map(os.path.dirname, unused))
        files = [path for path in self._loose_files if os.path.dirname(path) in folders]
        values = self._values if files == self._loose_files else self._values_among(files)
        for file in (file for file in values if file.path in unused):
            yield LooseInput(file.path, file.chart, bool(environment_of([file.environment])))

    def _releases(self, folder: str, is_free: PathTest, is_named: bool) -> list[ChartRelease]:
        real = self._root.realpath(folder)
        files = [
            file
            for file in self._values
            if file.chart == folder
            and is_free(file.path)
            and real in self._declared_values.get(self._root.realpath(file.path), [real])
        ]
        is_dependency = self._scan.is_taken(folder)
        return releases_of(self._root, files, is_named=is_named, is_dependency=is_dependency)

    @cached_property
    def _beside_charts(self) -> FolderContents:
        """What stands in the charts' folders, and is neither a part of them nor a sample."""
        found = FolderContents()
        for chart in self._scan.contents.marked["chart"]:
            inner = search(self._root, chart, without=(*CHART_PARTS, "values.schema.json"))
            found.files += neither_samples_nor_read(self._root, chart, inner.files)
            found.deployers += neither_samples_nor_read(self._root, chart, inner.deployers)
            charts = inner.marked["chart"]
            found.marked["chart"] += neither_samples_nor_read(self._root, chart, charts)
        return found

    @cached_property
    def _loose_files(self) -> list[str]:
        """Without the charts' own, and those that a kustomization reads."""
        paths = (*self._scan.contents.files, *self._beside_charts.files)
        return [path for path in paths if not (kind_for_file(path) or self._scan.is_taken(path))]

    @cached_property
    def _values(self) -> list[FoundValues]:
        return self._values_among(self._loose_files)

    def _values_among(self, files: list[str]) -> list[FoundValues]:
        return find_values(self._root, files, self.folders(), self._scan.folder)

    @cached_property
    def _declared_values(self) -> dict[str, set[str | None]]:
        """By a file's real path, those of the charts that are given it; None if upstream."""
        found = defaultdict(set)
        for declaration in self._scan.declarations:
            chart = declaration.path and self._root.realpath(declaration.path)
            for path in declaration.values_files:
                found[self._root.realpath(path)].add(chart)
        return found
