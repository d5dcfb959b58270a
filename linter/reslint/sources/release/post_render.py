"""Builds kustomize patches over Helm's output, as a post-renderer does."""

import json
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

from reslint.config.settings import Settings
from reslint.errors import InputError, Location
from reslint.read.data import ABSENT, value_at
from reslint.read.document import WHOLE_OBJECT, Document, Field, FieldPath
from reslint.read.stream import read_bytes
from reslint.sources.kustomize.command import build_files
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.kustomize.patches import Patch, as_kustomize_takes, patches_of
from reslint.sources.kustomize.trace import TracedResource
from reslint.sources.stand_ins import mark_hidden

#: kustomize drops Helm's `# Source:` lines, and may rename and reorder the objects.
_POSITION = "reslint/position"
_KEYS = ("patches", "patchesStrategicMerge", "patchesJson6902", "images")


class PostRenderer:
    """The `patches` and `images` of a kustomization that is written inside another object."""

    def __init__(self, settings: Settings, content: Field) -> None:
        self._settings, self._content = settings, content

    def apply(self, documents: Sequence[Document]) -> list[Document]:
        """Return the patched objects, which lead back to a patch or to the given ones."""
        if not documents:
            return []
        patched = []
        for built in self._build(documents):
            annotations = built["metadata"]["annotations"].value or {}
            position = annotations.pop(_POSITION, None)
            namesakes = (d for d in documents if (d.kind, d.name) == (built.kind, built.name))
            before = documents[int(position)] if position else next(namesakes, documents[0])
            if not annotations and not before["metadata"]["annotations"]:
                built.data.get("metadata", {}).pop("annotations", None)
            built.path, built.template = before.path, before.template
            built.unknown = tuple(
                own
                for own in before.unknown
                if value_at(before.data, own.path) == value_at(built.data, own.path)
            )
            mark_hidden(built)
            built.locate = partial(self._locate, before, built)
            patched.append(built)
        return patched

    def _build(self, documents: Sequence[Document]) -> list[Document]:
        keys = (key for key in _KEYS if self._content[key].value)
        written = {
            key: [as_kustomize_takes(key, own) for own in self._content[key]] for key in keys
        }
        objects = (json.dumps(_numbered(d, position)) for position, d in enumerate(documents))
        files = {
            "helm.yaml": ("---\n" + "\n---\n".join(objects)).encode(),
            "kustomization.yaml": json.dumps({"resources": ["helm.yaml"], **written}).encode(),
        }
        try:
            reading = read_bytes(build_files(self._settings, files), documents[0].path)
        except InputError as error:
            message = f"its post-renderer fails: {error.message}"
            raise InputError(message, self._content.location) from None
        for fault in reading.errors:
            raise InputError(f"after its post-renderer, {fault.message}", self._content.location)
        return reading.documents

    def _locate(self, before: Document, built: Document, path: FieldPath) -> Location:
        is_same = value_at(before.data, path, ABSENT) == value_at(built.data, path, ABSENT)
        resource = TracedResource(before, [before.name, built.name], [before.namespace])
        is_there = bool(built.root.follow(path))
        for patch in self._patches[::-1] if path not in WHOLE_OBJECT else ():
            found = resource.is_target_of(patch) and patch.match(built.root, path)
            if found and found.depth == len(path) and (is_there or not is_same):
                return found.location
        return before.locate(path) if is_same else self._content.location

    @cached_property
    def _patches(self) -> list[Patch]:
        kustomization = Kustomization(self._settings.root, ".")
        kustomization.content = self._content
        return list(patches_of(kustomization))


def _numbered(document: Document, position: int) -> dict[str, Any]:
    metadata = document["metadata"]
    annotations = {**metadata["annotations"].labels, _POSITION: str(position)}
    others = {key: field.value for key, field in metadata.entries()}
    return {**document.data, "metadata": {**others, "annotations": annotations}}
