"""The files and the environments of a helmfile, as far as they can be told without running it."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from glob import escape, glob

from reslint.read.encoding import searchable
from reslint.read.mapping import read_each
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.sources.helmfile.outline import Outline

_ACTION = re.compile(r"\{\{.*?\}\}")
_ENVIRONMENT = re.compile(r"\{\{-?\s*\.Environment\.Name\s*-?\}\}")
DEFAULT_ENVIRONMENT = "default"


class Layout:
    """A helmfile, or a folder of them."""

    def __init__(self, root: RootFolder, path: str) -> None:
        self._root, self.path = root, path

    @cached_property
    def outlines(self) -> list[Outline]:
        """Its own files with their bases, then the helmfiles that they include, at any depth."""
        return self._reached("bases", "helmfiles")

    @property
    def environments(self) -> list[str]:
        for outlines in (self._reached("bases"), self.outlines):
            names = (name for outline in outlines for name in self._environments_in(outline))
            if found := list(dict.fromkeys(names)):
                return found
        return [DEFAULT_ENVIRONMENT]

    def environment_files(self, environment: str) -> list[str]:
        """The weakest first. A base's paths lead from the helmfile that uses it."""
        found: list[str] = []
        for outline in self.outlines:
            patterns = outline.texts("environments", environment, "values")
            written = [_ENVIRONMENT.sub(lambda _: environment, pattern) for pattern in patterns]
            for folder in dict.fromkeys(map(os.path.dirname, (self.path, outline.path))):
                found += self._matching(folder, written)
        return found

    @property
    def values_files(self) -> Iterator[str]:
        """The YAML files that it names, less the manifests that a hook may apply."""
        for outline in self.outlines:
            texts = (entry.text for entry in outline.entries)
            names = {
                name
                for text in texts
                for name in re.findall(r"\w[\w./*-]*\.ya?ml\b|\.\.?/[\w./*-]+\.ya?ml\b", text)
            }
            for path in self._matching(os.path.dirname(outline.path), names):
                if b"apiVersion" not in searchable(self._root.content_of(path)):
                    yield path

    def _reached(self, *sections: str) -> list[Outline]:
        is_folder = self._root.isdir(self.path)
        paths = list(self._matching(self.path, ["*.y*ml*"])) if is_folder else [self.path]
        outlines = []
        for path in paths:  # It grows meanwhile.
            outlines.append(outline := Outline(self._root, path))
            written = (text for section in sections for text in outline.texts(section))
            included = dict.fromkeys(self._matching(os.path.dirname(path), written))
            known = self._root.realpaths(paths)
            paths += (other for other in included if self._root.realpath(other) not in known)
        return outlines

    def _environments_in(self, outline: Outline) -> Iterator[str]:
        for entry in outline.below("environments"):
            if re.fullmatch(r"[\w.-]+", name := str(entry.path[-1])) and entry.path[-1] != 0:
                yield name
        if (section := outline.at(("environments",))) and section.text.startswith("{"):
            for parsed in read_each(section.text.encode(errors="replace"), outline.path):
                yield from parsed.value if type(parsed.value) is dict else ()

    def _matching(self, folder: str, patterns: Iterable[str]) -> Iterator[str]:
        top = self._root.abspath(folder or ".")
        for pattern in patterns:
            found = sorted(glob(os.path.join(escape(top), _ACTION.sub("*", pattern))))
            yield from (beside(folder, os.path.relpath(p, top)) for p in found if os.path.isfile(p))
