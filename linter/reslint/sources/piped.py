"""Leads from `helm template | reslint` back to the chart, when it is in the working folder."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from reslint.errors import Location
from reslint.read.document import Document, Field
from reslint.sources.tracing import chart_location

if TYPE_CHECKING:
    from reslint.read.origin.keys import KeyMap
    from reslint.read.render.chart import Chart

# The working folder may be a home folder, or the root.
_DEEPEST = 4
_MOST_FOLDERS = 1000


class PipedTrace:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self._maps: dict[str, KeyMap | None] = {}

    def __call__(self, field: Field) -> Location:
        name = _chart_name(field.document)
        if name and name not in self._maps:
            self._maps[name] = self._key_map(name)
        keys = self._maps.get(name)
        return (keys and chart_location(keys, field)) or field.location

    @cached_property
    def _charts(self) -> list[Chart]:
        if not (folders := list(_chart_folders())):
            return []
        from reslint.read.render.chart import Chart

        return [Chart(folder) for folder in folders]

    def _key_map(self, name: str) -> KeyMap | None:
        """Only if a single chart has that name and all the templates that the input names."""
        if not (namesakes := [chart for chart in self._charts if chart.name == name]):
            return None
        from reslint.read.origin.keys import KeyMap

        documents = [document for document in self._documents if _chart_name(document) == name]
        maps = (KeyMap(chart, documents, None) for chart in namesakes)
        fitting = [keys for keys in maps if all(map(keys.template_of, documents))]
        return fitting[0] if len(fitting) == 1 else None


def _chart_name(document: Document) -> str:
    return (document.template or "").partition("/")[0] if document.path == "-" else ""


def _chart_folders() -> Iterator[str]:
    queue = [(".", 0)]
    for folder, depth in queue:
        if os.path.isfile(os.path.join(folder, "Chart.yaml")):
            yield os.path.normpath(folder)
        elif depth < _DEEPEST and len(queue) < _MOST_FOLDERS:
            with suppress(OSError), os.scandir(folder) as entries:
                inner = (entry for entry in entries if entry.is_dir(follow_symlinks=False))
                names = sorted(
                    e.name for e in inner if e.name[0] != "." and e.name != "node_modules"
                )
                queue += [(os.path.join(folder, name), depth + 1) for name in names]
