"""Which base, patch or `replicas` entry holds a field that kustomize built."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from msgspec import Struct, field

from reslint.errors import Location
from reslint.read.document import WHOLE_OBJECT, Document, Field
from reslint.read.stream import read_bytes
from reslint.sources.kustomize.kustomization import Kustomization, kustomization_file
from reslint.sources.kustomize.patches import Patch, match_in, patches_of


class TracedResource(Struct):
    """An object on its way from a base to the output."""

    base: Document
    #: Each that it has had, the present one last. Patches may use any.
    names: list[str]
    namespaces: list[str]
    changes: list[Patch] = field(default_factory=list)

    def is_target_of(self, patch: Patch) -> bool:
        labels = self.base["metadata"]["labels"].labels
        wanted = [term.partition("=") for term in patch.labels.replace("==", "=").split(",")]
        return (
            _matches(patch.kind, [self.base.kind])
            and _matches(patch.name, self.names)
            and _matches(patch.namespace, [name or "default" for name in self.namespaces])
            and all(labels.get(key.strip(), value) == value for key, _, value in wanted if value)
        )


class KustomizeOrigins:
    """Leads built fields back to a kustomization's files, without running kustomize."""

    def __init__(self, kustomization: Kustomization) -> None:
        self._kustomization = kustomization
        self._resources: dict[tuple[str, str], list[TracedResource]] = {}
        for resource in _gather(kustomization, [], ()):
            key = (resource.base.kind, resource.names[-1])
            self._resources.setdefault(key, []).append(resource)

    def locate(self, built: Field) -> Location:
        resource = self._resource_of(built.document)
        if not resource:  # generated, remote, or from a chart
            return Location(self._kustomization.file)
        root, path = built.revealed().document.root, built.path
        if path in WHOLE_OBJECT:
            return resource.base.locate(path)
        best = match_in(resource.base.root, root, path)
        for patch in resource.changes:
            found = patch.match(root, path)
            # A patch that only passes through the parent of an absent field does not hold it.
            if found and (found.depth > best.depth or found.depth == len(path)):
                best = found
        return best.location

    def _resource_of(self, built: Document) -> TracedResource | None:
        found = self._resources.get((built.kind, built.name), [])
        if len(found) > 1:
            found = [resource for resource in found if resource.namespaces[-1] == built.namespace]
        return found[0] if len(found) == 1 else None


def _gather(
    kustomization: Kustomization, resources: list[TracedResource], callers: tuple[str, ...]
) -> list[TracedResource]:
    """In kustomize's own order. A component is handed the resources of its user."""
    root, content = kustomization.root, kustomization.content
    real = root.realpath(kustomization.folder)
    if real in callers:
        return resources
    for path in kustomization.paths("resources", "bases"):
        if kustomization_file(root, path):
            resources += _gather(Kustomization(root, path), [], (*callers, real))
        elif root.isfile(path):
            bases = read_bytes(root.content_of(path), path).documents
            resources += (TracedResource(base, [base.name], [base.namespace]) for base in bases)
    for path in filter(partial(kustomization_file, root), kustomization.paths("components")):
        _gather(Kustomization(root, path), resources, (*callers, real))
    for patch in patches_of(kustomization):
        for resource in resources:
            if resource.is_target_of(patch):
                resource.changes.append(patch)
                resource.names += filter(None, [patch.new_name])
    prefix, suffix = content["namePrefix"].text, content["nameSuffix"].text
    for resource in resources:
        resource.names.append(prefix + resource.names[-1] + suffix)
        resource.namespaces.append(content["namespace"].text or resource.namespaces[-1])
    return resources


def _matches(pattern: str, names: Sequence[str]) -> bool:
    with suppress(re.error):
        return not pattern or any(re.fullmatch(pattern, name) for name in names)
    return False
