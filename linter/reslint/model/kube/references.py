"""The objects that a pod names, and cannot be created or started without."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from reslint.read.document import Field


class Reference(NamedTuple):
    """A field that names another object."""

    kind: str
    #: That of the object that refers to it, where the kind is cluster-wide.
    namespace: str
    name: str
    at: Field

    def __str__(self) -> str:
        return f"{self.kind}/{self.name}"


class Unresolved(NamedTuple):
    """A reference that leads to nothing in the manifests."""

    reference: Reference
    #: Where the object is there, what it lacks, such as `key mode` or `port 80`.
    part: str = ""
    #: The object of that kind which was named in its place before a change.
    former: str = ""

    @property
    def is_misspelt(self) -> bool:
        return is_misspelt(self.reference.name, self.former)


def is_misspelt(name: str, former: str) -> bool:
    """A name that differs more may be that of an object which someone makes by hand."""
    letters, others = Counter(name), Counter(former)
    return (letters - others).total() <= 1 and (others - letters).total() <= 1


def required_objects(spec: Field) -> Iterator[tuple[str, str]]:
    """Yield the kind and the name of each; the name is empty where the pod gives none."""
    return ((kind, at.text) for kind, at in naming_fields(spec))


def naming_fields(spec: Field) -> Iterator[tuple[str, Field]]:
    """Yield the kind of each, and the field that would hold its name."""
    yield "PriorityClass", spec["priorityClassName"]
    account = spec["serviceAccountName"]
    yield "ServiceAccount", account if account.text else spec["serviceAccount"]
    yield "RuntimeClass", spec["runtimeClassName"]
    volumes, containers = list(spec["volumes"]), (*spec["initContainers"], *spec["containers"])
    for volume in volumes:
        yield "PersistentVolumeClaim", volume["persistentVolumeClaim"]["claimName"]
    projected = [source for volume in volumes for source in volume["projected"]["sources"]]
    origins = [origin for c in containers for entry in c["env"] if (origin := entry["valueFrom"])]
    for kind, key in (("ConfigMap", "configMap"), ("Secret", "secret")):
        for reference in (
            *(source[key] for source in (*volumes, *projected)),
            *(source[f"{key}Ref"] for c in containers for source in c["envFrom"]),
            *(origin[f"{key}KeyRef"] for origin in origins),
        ):
            if reference["optional"].value is not True:
                yield kind, reference["name"] or reference["secretName"]
