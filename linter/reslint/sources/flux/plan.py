"""The kustomization that kustomize-controller builds: a folder's own, with Flux's settings."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from reslint.errors import InputError, Location
from reslint.read.document import Document, Field, FieldPath
from reslint.read.mapping import read_each, read_mapping
from reslint.read.paths import as_posix, beside
from reslint.read.stream import read_bytes
from reslint.sources.flux.artifact import Artifact
from reslint.sources.kustomize.kustomization import Kustomization, kustomization_file
from reslint.sources.kustomize.patches import as_kustomize_takes
from reslint.sources.registry import CLOSING_MARKERS, KUSTOMIZATION_FILES

#: kustomize refuses a file that says nothing. This changes no object.
NOT_EMPTY = {"sortOptions": {"order": "fifo"}}
_REPLACED = {"namespace": "targetNamespace", "namePrefix": "namePrefix", "nameSuffix": "nameSuffix"}
_APPENDED = ("patches", "components", "patchesStrategicMerge", "patchesJson6902")


class BuildPlan(Kustomization):
    """The top of a Flux build. Each of its fields leads to the file that gave it."""

    root: Artifact

    def __init__(self, artifact: Artifact, spec: Field) -> None:
        super().__init__(artifact, artifact.path_of(spec["path"].text))
        self._spec, self._own = spec, self.content
        self.has_file = artifact.isfile(self.file)
        #: The fields that come from the Flux object.
        self._given: dict[FieldPath, Field] = {}
        data = dict(self._own.value) if self.has_file else {"resources": self._scanned()}
        for key, name in _REPLACED.items():
            if spec[name].text:
                data[key], self._given[key,] = spec[name].text, spec[name]
        for key in _APPENDED:
            if given := list(filter(self._is_used, spec[key])):
                own = [item.value for item in self._own[key]]
                self._given |= {(key, index): item for index, item in enumerate(given, len(own))}
                data[key] = [*own, *(as_kustomize_takes(key, item) for item in given)]
        if spec["images"].value:
            data["images"] = _merged_images(self._own["images"], spec["images"])
        if not data.get("resources"):
            data |= NOT_EMPTY
        self.content = Document(data, self.file, self._locate).root

    @cached_property
    def members(self) -> list[Kustomization]:
        return self.family()

    @cached_property
    def files(self) -> list[str]:
        """Those that the build reads, or would if they existed."""
        named = (path for member in self.members for path in _plugin_files(member))
        return [p for p in dict.fromkeys([*self.inputs(), *named]) if not self.root.isdir(p)]

    @property
    def scans_files(self) -> bool:
        return not self.has_file and any(map(self.root.isfile, self.paths("resources")))

    def require_sound(self) -> None:
        """Raise InputError with the line, where kustomize would name only a file of its copy."""
        for member in self.members:
            read_mapping(self.root.content_of(member.file), member.file)
            place = self._spec.location if member is self and not self.has_file else None
            if member.content["helmCharts"].value:
                cause = "Flux does not render `helmCharts`; use a HelmRelease"
                raise InputError(cause, member.content["helmCharts"].location)
            for path in member.references:
                if not self.root.holds(path):
                    cause = f"{os.path.relpath(path, member.folder)} lies outside Flux's source"
                    raise InputError(cause, place or Location(member.file))
                if not self.root.isfile(path) and os.path.isfile(self.root.abspath(path)):
                    cause = f"Flux's source ignores {path}, and so cannot be built"
                    raise InputError(cause, place or Location(member.file))
        for path in () if self.has_file else filter(self.root.isfile, self.paths("resources")):
            for error in read_bytes(self.root.content_of(path), path, lenient=True).errors:
                raise error

    def _scanned(self) -> list[str]:
        """Each manifest at any depth. A folder with a kustomization stands for all below it."""
        files = sorted(self.root.files_in(self.folder))
        markers = (*KUSTOMIZATION_FILES, *CLOSING_MARKERS)
        closed = {os.path.dirname(file) for file in files if os.path.basename(file) in markers}
        found = []
        for file in files:
            above, folder = None, os.path.dirname(file)
            while len(folder) > len("" if self.folder == "." else self.folder):
                above, folder = folder if folder in closed else above, os.path.dirname(folder)
            if above and kustomization_file(self.root, above):
                found.append(above)
            elif not above and file.endswith((".yaml", ".yml")):
                reading = read_bytes(self.root.content_of(file), file, lenient=True)
                found += [file] if reading.documents or reading.errors else []
        return [f"./{as_posix(os.path.relpath(p, self.folder))}" for p in dict.fromkeys(found)]

    def _is_used(self, item: Field) -> bool:
        is_optional = item.path[-2] == "components" and self._spec["ignoreMissingComponents"].value
        return not is_optional or self.root.isdir(beside(self.folder, item.text))

    def _locate(self, path: FieldPath) -> Location:
        for depth in (1, 2):
            if path[:depth] in self._given:
                return self._given[path[:depth]].follow(path[depth:]).location
        return self._own.follow(path).location if self.has_file else self._spec.location


def _merged_images(own: Field, given: Field) -> list[dict[str, Any]]:
    images = {image["name"].text: image.labels for image in own}
    for image in given:
        kept = images.get(image["name"].text, {})
        if image["newTag"] or image["digest"]:
            kept = {key: kept[key] for key in kept if key not in ("newTag", "digest")}
        images[image["name"].text] = kept | image.labels
    return list(images.values())


def _plugin_files(member: Kustomization) -> Iterator[str]:
    """The files that the built-in plugins name, such as that of a PatchTransformer."""
    for entry in (*member.content["transformers"], *member.content["generators"]):
        root, path = member.root, member.path_of(entry.text)
        if path and kustomization_file(root, path):  # It builds the plugins' configs.
            texts = list(map(root.content_of, Kustomization(root, path).inputs()))
        else:
            texts = [root.content_of(path) if path else entry.text.encode()]
        for parsed in (parsed for text in texts for parsed in read_each(text, "")):
            config = Field(entry.document, (), parsed.value)
            names = [config["path"].text, *(item["path"].text for item in config["replacements"])]
            names += (name for key in ("paths", "files", "envs") for name in config[key].texts)
            yield from filter(None, (member.path_of(name.rpartition("=")[2]) for name in names))
