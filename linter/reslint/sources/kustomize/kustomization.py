"""What a kustomization is made of."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cached_property

from reslint.read.document import Field
from reslint.read.mapping import mapping_or_empty
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.sources.registry import KUSTOMIZATION_FILES

#: What a controller does to the content of a kustomization file before it builds it.
KustomizationEdit = Callable[[Field], Field]

_LISTS_OF_PATHS = (
    *("resources", "bases", "components", "crds", "configurations"),
    *("generators", "transformers", "validators", "patches", "patchesStrategicMerge"),
)
_REMOTE = r"(?i)(?:git::)?(?:(?!file:)[a-z+]+://|git@|github\.com[/:])"
_OVER_SSH = r"(?i)(?:git::)?[a-z][a-z0-9-]*@[^/:]+[/:]"
_LISTS_WITH_A_PATH = ("patches", "patchesJson6902", "replacements")


def kustomization_file(root: RootFolder, folder: str) -> str | None:
    paths = (beside(folder, name) for name in KUSTOMIZATION_FILES)
    return next(filter(root.isfile, paths), None)


class Kustomization:
    """A kustomization file. What is broken reads as empty, and kustomize is left to report it."""

    def __init__(
        self, root: RootFolder, folder: str, edit: KustomizationEdit | None = None
    ) -> None:
        self.root, self.folder, self.edit = root, folder, edit
        self.file = kustomization_file(self.root, folder) or beside(folder, KUSTOMIZATION_FILES[0])
        self.content = mapping_or_empty(self.root.content_of(self.file), self.file).root
        if edit and self.content.value:
            self.content = edit(self.content)

    @property
    def is_component(self) -> bool:
        return self.content["kind"].text == "Component"

    @property
    def remote_parts(self) -> Iterator[Field]:
        """The bases and the charts that kustomize would download."""
        entries = (own for key in ("resources", "bases", "components") for own in self.content[key])
        yield from (entry for entry in entries if self.is_remote(entry.text))
        for chart in (own for own in self.content["helmCharts"] if own["repo"].text):
            plain, versioned, *_ = self.chart_paths(chart)
            if not self.root.isdir(beside(self.folder, versioned if chart["version"] else plain)):
                yield chart

    def is_remote(self, written: str) -> bool:
        is_over_ssh = re.match(_OVER_SSH, written) and not self.root.exists(
            beside(self.folder, written)
        )
        return bool(is_over_ssh or re.match(_REMOTE, written))

    def path_of(self, written: str) -> str | None:
        """None for an address, or for YAML written in place."""
        if not written or any(sign in written for sign in ("\n", "\0", "://")):
            return None
        return beside(self.folder, written)

    def paths(self, *keys: str) -> list[str]:
        """The local files and folders that are listed under these keys."""
        written = (text for key in keys for text in self.content[key].texts)
        return list(filter(None, map(self.path_of, written)))

    @cached_property
    def references(self) -> list[str]:
        """The local files and folders that it names, whether or not they exist."""
        return [path for written in self._written_paths() if (path := self.path_of(written))]

    def builds_like(self, other: Kustomization) -> bool:
        """Whether both say the same, but for the tags and digests of images."""
        return _without_tags(self.content) == _without_tags(other.content)

    def family(self) -> list[Kustomization]:
        """Itself, and the bases and components that it uses at any depth."""
        found, seen = [self], {self.root.realpath(self.folder)}
        for member in found:
            for path in member.references:
                real = self.root.realpath(path)
                if real not in seen and kustomization_file(self.root, path):
                    seen.add(real)
                    found.append(Kustomization(self.root, path))
        return found

    def inputs(self) -> list[str]:
        """Each file or chart folder that the family lists; `indirect_inputs` finds the rest."""
        paths = (path for member in self.family() for path in (member.file, *member.references))
        return [path for path in paths if not kustomization_file(self.root, path)]

    def _written_paths(self) -> Iterator[str]:
        content = self.content
        yield from (item.text for key in _LISTS_OF_PATHS for item in content[key])
        yield from (item["path"].text for key in _LISTS_WITH_A_PATH for item in content[key])
        yield content["openapi"]["path"].text
        for generator in (*content["configMapGenerator"], *content["secretGenerator"]):
            yield from (file.rpartition("=")[2] for file in generator["files"].texts)
            yield from (*generator["envs"].texts, generator["env"].text)
        for chart in content["helmCharts"]:
            yield from self.chart_paths(chart)

    def chart_paths(self, chart: Field) -> Iterator[str]:
        """For a `helmCharts` entry: the two folders that may hold it, then its values files."""
        home, name = self.content["helmGlobals"]["chartHome"].text or "charts", chart["name"].text
        yield from (f"{home}/{name}", f"{home}/{name}-{chart['version'].as_written}/{name}")
        yield from (chart["valuesFile"].text, *chart["additionalValuesFiles"].texts)


def _without_tags(content: Field) -> dict[str, object]:
    names = ((image["name"].text, image["newName"].text) for image in content["images"])
    renamed = {old: new for old, new in names if new not in ("", old)}
    return {key: own.value for key, own in content.entries()} | {"images": renamed}


def layers_of(family: list[Kustomization]) -> list[str]:
    """Return the files that a build lays over each other, the weakest first."""
    return [path for member in reversed(family) for path in (*member.references, member.file)]
