"""What a kustomization is made of."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property

from reslint.read.document import Field
from reslint.read.files import KUSTOMIZATION_FILES
from reslint.read.paths import beside, content_of, mapping_or_empty

_LISTS_OF_PATHS = (
    *("resources", "bases", "components", "crds", "configurations"),
    *("generators", "transformers", "validators", "patches", "patchesStrategicMerge"),
)
_LISTS_WITH_A_PATH = ("patches", "patchesJson6902", "replacements")


def kustomization_file(folder: str) -> str | None:
    paths = (beside(folder, name) for name in KUSTOMIZATION_FILES)
    return next(filter(os.path.isfile, paths), None)


class Kustomization:
    """A kustomization file. What is broken reads as empty, and kustomize is left to report it."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.file = kustomization_file(folder) or beside(folder, KUSTOMIZATION_FILES[0])
        self.root = mapping_or_empty(content_of(self.file), self.file).root

    @property
    def is_component(self) -> bool:
        return self.root["kind"].text == "Component"

    def path_of(self, written: str) -> str | None:
        """None for an address, or for YAML written in place."""
        if not written or any(sign in written for sign in ("\n", "\0", "://")):
            return None
        return beside(self.folder, written)

    @cached_property
    def references(self) -> list[str]:
        """The local files and folders that it names, whether or not they exist."""
        return [path for written in self._written_paths() if (path := self.path_of(written))]

    def family(self) -> list[Kustomization]:
        """Itself, and the bases and components that it uses at any depth."""
        found, seen = [self], {os.path.realpath(self.folder)}
        for member in found:
            for path in member.references:
                if (real := os.path.realpath(path)) not in seen and kustomization_file(path):
                    seen.add(real)
                    found.append(Kustomization(path))
        return found

    def inputs(self) -> list[str]:
        """Each file or chart folder that a build reads."""
        paths = (path for member in self.family() for path in (member.file, *member.references))
        return [path for path in paths if not kustomization_file(path)]

    def _written_paths(self) -> Iterator[str]:
        root = self.root
        yield from (item.text for key in _LISTS_OF_PATHS for item in root[key])
        yield from (item["path"].text for key in _LISTS_WITH_A_PATH for item in root[key])
        yield root["openapi"]["path"].text
        for generator in (*root["configMapGenerator"], *root["secretGenerator"]):
            yield from (file.rpartition("=")[2] for file in generator["files"].texts)
            yield from (*generator["envs"].texts, generator["env"].text)
        for chart in root["helmCharts"]:
            yield from self.chart_paths(chart)

    def chart_paths(self, chart: Field) -> Iterator[str]:
        """For a `helmCharts` entry: the two folders that may hold it, then its values files."""
        home, name = self.root["helmGlobals"]["chartHome"].text or "charts", chart["name"].text
        yield from (f"{home}/{name}", f"{home}/{name}-{chart['version'].as_written}/{name}")
        yield from (chart["valuesFile"].text, *chart["additionalValuesFiles"].texts)
