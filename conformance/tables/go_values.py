"""Go's values without their types, and the JSON of those that are Kubernetes objects."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from conformance.tables.go_syntax import UnsupportedGoError

#: Embedded structs, whose fields are those of the struct around them.
EMBEDDED = ("ObjectMeta", "VolumeSource", "PersistentVolumeSource")
_METADATA = ("name", "namespace", "labels", "annotations", "deletionTimestamp")
_CONSTANTS = {
    "ResourceCPU": "cpu",
    "ResourceMemory": "memory",
    "ResourcePods": "pods",
    "ResourceEphemeralStorage": "ephemeral-storage",
    "ResourceHugePagesPrefix": "hugepages-",
    "LabelHostname": "kubernetes.io/hostname",
    "LabelTopologyZone": "topology.kubernetes.io/zone",
    "LabelTopologyRegion": "topology.kubernetes.io/region",
    "LabelFailureDomainBetaZone": "failure-domain.beta.kubernetes.io/zone",
    "LabelFailureDomainBetaRegion": "failure-domain.beta.kubernetes.io/region",
    "TaintNodeUnschedulable": "node.kubernetes.io/unschedulable",
    "ObjectNameField": "metadata.name",
    "NamespaceDefault": "default",
    "DoNotSchedule": "DoNotSchedule",
    "ScheduleAnyway": "ScheduleAnyway",
}
#: The value of such a constant is the rest of its name.
_ENUMERATIONS = re.compile(
    "(?:LabelSelectorOp|NodeSelectorOp|TolerationOp|TaintEffect|Protocol|NodeInclusionPolicy"
    "|ContainerRestartPolicy|VolumeBinding)(.+)"
)


class Struct(dict[str, Any]):
    """A struct's fields, by their names in Go."""

    type_name = ""


class Unset:
    """A field that has its zero value. To set something in it creates it."""

    def __init__(self, parent: "Struct | Unset", name: str) -> None:
        self._parent, self._name = parent, name

    def __bool__(self) -> bool:
        return False

    def __iter__(self) -> Iterator[Any]:
        return iter(())

    def __len__(self) -> int:
        return 0

    def __setitem__(self, name: str, value: Any) -> None:
        self._parent[self._name] = Struct({name: value})


class Foreign(NamedTuple):
    """A name of another package, or a call of it."""

    name: str
    arguments: tuple[Any, ...] = ()


def constant(package: str, name: str) -> Any:
    if package.endswith("v1") and (found := _ENUMERATIONS.fullmatch(name)):
        return found[1]
    return _CONSTANTS.get(name, Foreign(f"{package}.{name}"))


def as_json(value: Any) -> Any:
    if isinstance(value, Foreign):
        raise UnsupportedGoError(value.name)
    if isinstance(value, Struct):
        fields = ((name[0].lower() + name[1:], as_json(item)) for name, item in value.items())
        return {name: item for name, item in fields if item not in (None, "", [])}
    if isinstance(value, dict):
        return {as_json(key): as_json(item) or "" for key, item in value.items()}
    if isinstance(value, list):
        return list(map(as_json, value))
    return None if isinstance(value, Unset) else value


def as_object(value: Struct, kind: str, api_version: str = "v1") -> dict[str, Any]:
    fields = as_json(value)
    fields.pop("uID", None)
    metadata = {name: fields.pop(name) for name in _METADATA if name in fields}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}
