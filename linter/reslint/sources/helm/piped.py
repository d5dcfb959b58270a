"""Leads from `helm template | reslint` back to the chart, when it is in the working folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from os.path import normpath
from typing import TYPE_CHECKING

from reslint.errors import Location
from reslint.read.document import Document, Field
from reslint.read.folders import Listing, is_skipped, walk
from reslint.read.mapping import mapping_or_empty
from reslint.read.paths import content_of
from reslint.read.root import RootFolder

if TYPE_CHECKING:
    from reslint.sources.helm.chart import Chart
    from reslint.sources.helm.trace.piped_values import PipedChart

#: What Helm itself reads in a chart's folder.
CHART_PARTS = ("templates", "charts", "crds", "Chart.yaml", "values.yaml", "requirements.yaml")
# The working folder may be a home folder, or the root.
_DEEPEST = 4
_MOST_FOLDERS = 1000
_LARGEST_VALUES = 500_000


class PipedTrace:
    """Leads a piped field to the local chart that its `# Source:` comment names."""

    def __init__(self, root: RootFolder, documents: Sequence[Document]) -> None:
        self._root, self._documents = root, documents
        self._chart_called = cache(self._chart)
        self._namesakes = cache(self._charts_called)

    def __call__(self, field: Field) -> Location:
        name = _chart_name(field.document)
        chart = self._chart_called(name) if name else None
        return (chart and chart.locate(field)) or field.location

    def rule_out_fallbacks(self) -> None:
        """A chart that is here, and never asks which APIs are served, has no fallback."""
        for document in (d for d in self._documents if d.may_fall_back and "beta" in d.api_version):
            if namesakes := self._namesakes(_chart_name(document)):
                from reslint.sources.helm.capabilities import asks_for_apis

                document.may_fall_back = any(map(asks_for_apis, namesakes))

    def _charts_called(self, name: str) -> list[Chart]:
        if not (folders := [folder for folder, own in self._names.items() if own == name]):
            return []
        from reslint.sources.helm.chart import Chart

        return [Chart(self._root, self._root.relpath(folder)) for folder in folders]

    @cached_property
    def _names(self) -> dict[str, str]:
        """By its folder, the name of each chart nearby. Other charts then cost no import."""
        folders = (found.path for found in _nearby(self._root.folder) if _is_chart(found))
        files = {folder: os.path.join(folder, "Chart.yaml") for folder in folders}
        return {
            folder: mapping_or_empty(content_of(path), path)["name"].as_written
            for folder, path in files.items()
        }

    def _chart(self, name: str) -> PipedChart | None:
        """Only if a single chart has that name and all the templates that the input names."""
        if not (namesakes := self._namesakes(name)):
            return None
        from reslint.sources.helm.trace.keys import KeyMap
        from reslint.sources.helm.trace.piped_values import PipedChart

        documents = [document for document in self._documents if _chart_name(document) == name]
        maps = (KeyMap(chart, documents, None) for chart in namesakes)
        fitting = [keys for keys in maps if all(map(keys.template_of, documents))]
        if len(fitting) != 1:
            return None
        return PipedChart(fitting[0], documents, _values_files(fitting[0].scope.chart))


def _chart_name(document: Document) -> str:
    return (document.template or "").partition("/")[0] if document.path == "-" else ""


def _is_chart(listing: Listing) -> bool:
    return any(file.name == "Chart.yaml" for file in listing.files)


def _values_files(chart: Chart) -> Iterator[str]:
    """The YAML files of this chart and of the working folder, but not those of other charts."""
    root, listings = chart.root, islice(walk(chart.root.join(chart.path)), 1)
    own = [entry for listing in listings for entry in (*listing.files, *listing.folders)]
    entries = [entry for entry in own if entry.name not in CHART_PARTS and entry.name[0] != "."]
    for top in (root.folder, *(entry.path for entry in entries if os.path.isdir(entry))):
        entries += (file for found in _nearby(top) if not _is_chart(found) for file in found.files)
    for path in dict.fromkeys(normpath(entry) for entry in entries if entry.name[0] != "."):
        is_yaml = path.endswith((".yaml", ".yml")) and os.path.isfile(path)
        if is_yaml and os.path.getsize(path) < _LARGEST_VALUES:
            yield root.relpath(path)


def _nearby(top: str) -> Iterator[Listing]:
    """Charts are listed, but not entered."""
    for listing in islice(walk(top, nearest_first=True), _MOST_FOLDERS):
        yield listing
        is_entered = not _is_chart(listing) and listing.depth < _DEEPEST
        listing.folders[:] = [e for e in listing.folders if is_entered and not is_skipped(e.name)]
