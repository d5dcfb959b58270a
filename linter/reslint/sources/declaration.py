"""One declared release, and the reasons for which it may go unjudged."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from msgspec import Struct, field

import reslint_schemas
from reslint.errors import Location
from reslint.read.data import scalars_in
from reslint.read.document import Document, FieldPath
from reslint.record import Record, replace

#: Stands in a value for the part that only the deploying program can work out.
UNKNOWN = "RESLINT_UNKNOWN"
#: A values file's path, values as they are written, or None for values that cannot be read.
ValuesLayer = str | dict[str, Any] | None


class Reason(Record):
    """Why a declared release is not judged, and what to do about that."""

    #: Follows "not judged, as", for one release or for many.
    cause: str
    #: How to have it judged. It leads up to "name it under `unlisted`".
    remedy: str
    #: What is true of this one release. It quotes no value, which may be secret.
    detail: str = ""

    def about(self, detail: str) -> "Reason":
        return replace(self, detail=detail)


_PIPE = "pipe the rendered manifests to reslint instead, and"
NOT_RENDERED = Reason("reslint cannot render that kind", _PIPE)
OVERRIDDEN = Reason("patches, variables or a plugin change what is deployed", _PIPE)
ELSEWHERE = Reason(
    "the source is another repository, a pinned revision, an artifact or a missing path",
    "check that source where it is kept, and",
)
NOT_CHECKED = Reason("the deployed path is not checked", "give that path a target, or")
WITH_UNDEPLOYED = Reason(
    "the path is checked with an autoscaler or a PodDisruptionBudget that nothing deploys",
    "delete that, give it a target of its own, or",
)
NO_TARGET = Reason(
    "no target stands for the chart", "add a target with the same chart, release and values, or"
)
OTHER_NAMESPACE = Reason(
    "the check assumes another namespace", "give a target the same `namespace`, or"
)
OTHER_VERSION = Reason(
    "another version of the chart is checked", "give a target the same `version`, or"
)
OTHER_RELEASE = Reason(
    "the chart is checked under another release name", "give a target the same `release`, or"
)
OTHER_VALUES = Reason("the chart is checked with other values", "give a target the same values, or")
UNREAD_VALUES = Reason("some values cannot be read", "state them in a target, or")


class Declaration(Struct, frozen=True, eq=False):
    """A release that the repository has another program deploy, as far as it can be read."""

    kind: str
    name: str
    location: Location
    #: The object that declares it, if one does.
    document: Document | None = None
    #: Why no other target than its own can stand for it.
    obstacle: Reason | None = None
    #: The chart, folder or file of this work tree that it deploys.
    path: str | None = None
    #: Whether it takes in the subfolders of a plain folder.
    is_recursive: bool = True
    #: Whether it applies this file, which lies below `path` if that is a plain folder.
    applies: Callable[[str], bool] = lambda file: True
    #: Helm's name for it; empty if that cannot be read, and None if it deploys no chart.
    release: str | None = None
    #: Where objects without a namespace land; empty if that is not stated.
    namespace: str = ""
    #: The name and the version of an upstream chart, as far as they are stated.
    chart: str = ""
    version: str = ""
    #: The weakest first.
    layers: tuple[ValuesLayer, ...] = ()
    #: What cannot be read of its chart or its values, for the message that names it.
    gap: str = ""
    #: Laid over those; a key is a dotted path.
    set: Mapping[str, Any] = field(default_factory=dict)
    #: The files of the ConfigMaps and other objects that it refers to.
    referenced_files: tuple[str, ...] = ()
    #: The cluster that the source names for it; None for that of the target that holds it.
    cluster: str | None = None
    #: Its program leaves it out.
    is_switched_off: bool = False
    #: A `DeclaredTarget` class, with its own fields bound, that renders it as it is deployed.
    make_target: Callable[..., Any] | None = None

    @property
    def target_kind(self) -> str | None:
        """The kind of target that can judge it; None if any will do that reads its `path`."""
        return None if self.release is None else "chart"

    @classmethod
    def of(cls, deployer: Document) -> "Declaration":
        """With only what any controller's object tells."""
        return cls(deployer.kind, deployer.name, deployer["spec"].location, deployer)

    @property
    def values_files(self) -> tuple[str, ...]:
        return tuple(layer for layer in self.layers if isinstance(layer, str))

    @property
    def has_unread_values(self) -> bool:
        return None in self.layers or any(unknown_keys([*self.layers, dict(self.set)]))


def unknown_keys(values: Any) -> Iterator[FieldPath]:
    return (key for key, text in scalars_in(values) if UNKNOWN in text)


def bears_on_pods(kind: str, path: FieldPath) -> bool:
    """Whether this field of an object may decide how many pods run, or where."""
    facts = reslint_schemas.load("deployers")
    if kind in facts["kinds_without_bearing"] or path[:1] != ("spec",):
        return False
    if not {"labelSelector", "metadata", "claimName"}.isdisjoint(path):
        return False  # A name is the same wherever it stands.
    return not set(facts["fields_with_bearing"]).isdisjoint(path)
