"""Leads from `helm template | reslint` back to the chart, when it is in the working folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from reslint.errors import Location
from reslint.read.document import Document, Field
from reslint.read.paths import content_of

if TYPE_CHECKING:
    from reslint.sources.helm.chart import Chart
    from reslint.sources.helm.piped_values import PipedChart

# The working folder may be a home folder, or the root.
_DEEPEST = 4
_MOST_FOLDERS = 1000
_LARGEST_VALUES = 500_000
_CHARTS_OWN = ("templates", "charts", "crds", "values.yaml", "Chart.yaml")


class PipedTrace:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._maps: dict[str, PipedChart | None] = {}

    def __call__(self, field: Field) -> Location:
        name = _chart_name(field.document)
        if name and name not in self._maps:
            self._maps[name] = self._chart(name)
        chart = self._maps.get(name)
        return (chart and chart.locate(field)) or field.location

    def rule_out_fallbacks(self) -> None:
        """A chart that is here, and never asks which APIs are served, has no fallback."""
        for document in (d for d in self._documents if d.may_fall_back and "beta" in d.api_version):
            namesakes = [chart for chart in self._charts if chart.name == _chart_name(document)]
            document.may_fall_back = not namesakes or any(_asks_for_apis(c.path) for c in namesakes)

    @cached_property
    def _charts(self) -> list[Chart]:
        if not (folders := list(filter(_is_chart, _folders(".")))):
            return []
        from reslint.sources.helm.chart import Chart

        return [Chart(folder) for folder in folders]

    def _chart(self, name: str) -> PipedChart | None:
        """Only if a single chart has that name and all the templates that the input names."""
        if not (namesakes := [chart for chart in self._charts if chart.name == name]):
            return None
        from reslint.sources.helm.piped_values import PipedChart
        from reslint.sources.helm.trace.keys import KeyMap

        documents = [document for document in self._documents if _chart_name(document) == name]
        maps = (KeyMap(chart, documents, None) for chart in namesakes)
        fitting = [keys for keys in maps if all(map(keys.template_of, documents))]
        if len(fitting) != 1:
            return None
        return PipedChart(fitting[0], documents, _values_files(fitting[0].scope.chart.path))


def _chart_name(document: Document) -> str:
    return (document.template or "").partition("/")[0] if document.path == "-" else ""


def _asks_for_apis(chart: str) -> bool:
    """A packaged subchart may."""
    paths = (os.path.join(folder, name) for folder, _, names in os.walk(chart) for name in names)
    return any(path.endswith(".tgz") or b"APIVersions" in content_of(path) for path in paths)


def _is_chart(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "Chart.yaml"))


def _values_files(chart: str) -> Iterator[str]:
    """The YAML files of this chart and of the working folder, but not those of other charts."""
    inner = [os.path.join(chart, name) for name in _names(chart) if name not in _CHARTS_OWN]
    tops = [".", *filter(os.path.isdir, inner)]
    folders = (folder for top in tops for folder in _folders(top) if not _is_chart(folder))
    paths = [*inner, *(os.path.join(folder, name) for folder in folders for name in _names(folder))]
    for path in dict.fromkeys(map(os.path.normpath, paths)):
        is_yaml = path.endswith((".yaml", ".yml")) and os.path.isfile(path)
        if is_yaml and os.path.getsize(path) < _LARGEST_VALUES:
            yield path


def _names(folder: str) -> list[str]:
    with suppress(OSError):
        return sorted(name for name in os.listdir(folder) if name[0] != ".")
    return []


def _folders(top: str) -> Iterator[str]:
    """Charts are listed, but not entered."""
    queue = [(top, 0)]
    for folder, depth in queue:
        yield os.path.normpath(folder)
        if not _is_chart(folder) and depth < _DEEPEST and len(queue) < _MOST_FOLDERS:
            with suppress(OSError), os.scandir(folder) as entries:
                inner = (entry for entry in entries if entry.is_dir(follow_symlinks=False))
                names = sorted(
                    e.name for e in inner if e.name[0] != "." and e.name != "node_modules"
                )
                queue += [(os.path.join(folder, name), depth + 1) for name in names]
