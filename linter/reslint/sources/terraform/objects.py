"""The Kubernetes objects that a root module creates without Helm, as one target."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from reslint.errors import InputError, Location
from reslint.read.document import Document, FieldPath, Reading
from reslint.read.objects import objects_in
from reslint.read.positions import ParsedDocument
from reslint.record import replace
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.registry import is_deployer
from reslint.sources.source import LoadedTarget
from reslint.sources.stand_ins import StandIns
from reslint.sources.terraform.language.values import Value, first_unknown
from reslint.sources.terraform.language.yaml_text import decoded
from reslint.sources.terraform.resource import Resource, facts, kind_of
from reslint.sources.terraform.typed import typed_object


class ObjectsTarget(DeclaredTarget, frozen=True, kw_only=True):
    """The resources of the Kubernetes and kubectl providers."""

    kind = "terraform_objects"
    noun = "Terraform module"

    reading: Reading
    #: The files that were read for them, such as the manifest of a `kubectl_manifest`.
    files: tuple[str, ...]

    def own_inputs(self) -> Iterable[str]:
        return self.files

    def may_declare(self) -> bool:
        return any(map(is_deployer, self.reading.documents))

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        return self.provenance.parent.recipe(portable)

    def load(self) -> LoadedTarget:
        return LoadedTarget(self, self.reading)


def object_of(resource: Resource, kubernetes: str) -> Value:
    """Return the object that a resource creates; an unknown if not even its kind is known."""
    if typed := kind_of(resource.type):
        found = typed_object(resource, *typed, kubernetes)
        is_namespaced = typed[1] not in facts()["without_namespace"]
        is_given = found.get("metadata").get("namespace").data or not is_namespaced
        return found if is_given else _in_namespace(found, Value("default"))
    found = resource.body.get(facts()["manifests"][resource.type])
    if type(found.data) is str:
        found = decoded(found)
    if missing := first_unknown([found, found.get("kind"), found.get("apiVersion")]):
        return missing
    namespace = resource.body.get("override_namespace")
    return _in_namespace(found, namespace) if namespace.data else found


def read_objects(objects: Iterable[tuple[Resource, Value]]) -> Reading:
    reading, left_to_autoscaler = Reading(), []
    for resource, value in objects:
        known = StandIns(value.plain if value.is_mapping else {})
        for found in objects_in(_Evaluated(known.data, resource, value)):
            if isinstance(found, InputError):
                reading.errors.append(found)
                continue
            found.unknown = tuple(known.unknown)
            reading.documents.append(found)
            left_to_autoscaler += [found] if resource.ignores_replicas else []
    names = {
        (document.namespace, document.name) for document in reading.documents if _has_pods(document)
    }
    scaled = set()
    for document in reading.documents:
        target = document["spec"]["scaleTargetRef"]["name"]
        namespace = document["metadata"]["namespace"]
        scaled.add(own := (document.namespace, target.text))
        if target and own not in names and (target.is_stand_in or namespace.is_stand_in):
            message = (
                f"{document.kind} {document.name} is not judged, as what it scales is not known"
            )
            reading.errors.append(InputError(message, target.location))
    for document in left_to_autoscaler:
        if (document.namespace, document.name) in scaled and document["spec"]["replicas"]:
            del document.data["spec"]["replicas"]
    return reading


class _Evaluated(ParsedDocument):
    """An object whose lines are those of its expressions."""

    def __init__(self, data: dict[str, Any], resource: Resource, value: Value) -> None:
        self.value, self.path, self.repeats_keys = data, resource.at.path, False
        self.template, self._at, self._located = None, resource.at, value

    def locate(self, path: FieldPath) -> Location:
        return self._located.locate(path) or self._at


def _has_pods(document: Document) -> bool:
    return bool(document["spec"]["template"])


def _in_namespace(found: Value, namespace: Value) -> Value:
    metadata = found.get("metadata")
    if not metadata.is_mapping:
        return found
    metadata = replace(metadata, data={**metadata.data, "namespace": namespace})
    return replace(found, data={**found.data, "metadata": metadata})
