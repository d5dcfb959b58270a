"""One Kubernetes object as it was read, and the way back from its fields to their lines."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import Struct, field

from reslint.errors import InputError, Location
from reslint.record import Record

FieldPath = tuple[str | int, ...]
#: Fields that findings use to mean the object itself.
WHOLE_OBJECT = ((), ("metadata",), ("metadata", "name"), ("spec",))
CLUSTER_WIDE_KINDS = frozenset(
    {
        *("APIService", "CSIDriver", "CustomResourceDefinition", "GatewayClass", "IngressClass"),
        *("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"),
        *("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"),
        *("Namespace", "Node", "PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass"),
        *("ClusterRole", "ClusterRoleBinding", "ClusterIssuer", "ClusterPolicy", "NodePool"),
        *("CiliumL2AnnouncementPolicy", "CiliumLoadBalancerIPPool"),
    }
)


class DuplicateKey(NamedTuple):
    """A key written twice in one mapping. Only the last value counts."""

    path: FieldPath
    first_line: int


class UnknownField(Record):
    """A rendered field that holds a stand-in, since it rests on a value that is not known."""

    path: FieldPath
    #: That value's key.
    key: FieldPath
    #: It may decide how many pods run, or where.
    bears: bool


class Document(Struct, eq=False):
    """A mapping with the values that Kubernetes would see: JSON types, and string keys."""

    data: dict[str, Any]
    path: str
    #: Where a field's key (or list item) stands; for an absent field, its nearest parent.
    locate: Callable[[FieldPath], Location]
    #: Helm's `# Source:` line.
    template: str | None = None
    duplicate_keys: tuple[DuplicateKey, ...] = ()
    unknown: tuple[UnknownField, ...] = ()
    #: For a Secret whose data the cache may have taken out: gives the whole object.
    whole: Callable[[], dict[str, Any]] | None = None
    #: Helm printed it, and may not have been told which APIs the cluster serves.
    may_fall_back: bool = False
    #: These two are read from `data`.
    api_version: str = ""
    kind: str = ""

    def __post_init__(self) -> None:
        self.may_fall_back = self.template is not None
        self.api_version = _text(self.data.get("apiVersion"))
        self.kind = _text(self.data.get("kind"))

    @property
    def group(self) -> str:
        return self.api_version.rpartition("/")[0]

    @property
    def name(self) -> str:
        return self._metadata("name") or self._metadata("generateName")

    @property
    def namespace(self) -> str:
        """The namespace as written; `Release.namespace_of` knows where the object lands."""
        return self._metadata("namespace")

    @property
    def root(self) -> Field:
        return Field(self, (), self.data)

    def reveal(self) -> None:
        """Have a Secret's real data, and not only the facts in it. That may take a render."""
        if self.whole:
            self.data, self.whole = self.whole(), None

    def __getitem__(self, key: str) -> Field:
        return Field(self, (key,), self.data.get(key))

    def _metadata(self, key: str) -> str:
        metadata = self.data.get("metadata")
        value = metadata.get(key) if type(metadata) is dict else None
        return value if type(value) is str else ""

    def __repr__(self) -> str:
        return f"<{self.kind} {self.name} in {self.path}>"


class Field:
    """A place in a document, present or not.

    Reading never fails: a null or a value of the wrong shape reads as absent, and
    `invalid-manifest` is left to report it.
    """

    __slots__ = ("document", "path", "value")

    def __init__(self, document: Document, path: FieldPath, value: Any) -> None:
        self.document = document
        self.path = path
        self.value = value

    def __getitem__(self, key: str | int) -> Field:
        value = self.value
        if type(value) is dict:
            child = value.get(key)
        elif type(value) is list and type(key) is int and 0 <= key < len(value):
            child = value[key]
        else:
            child = None
        return Field(self.document, (*self.path, key), child)

    def __iter__(self) -> Iterator[Field]:
        """The items of a list."""
        if type(self.value) is list:
            for index, item in enumerate(self.value):
                yield Field(self.document, (*self.path, index), item)

    def __bool__(self) -> bool:
        return self.value is not None

    def follow(self, path: FieldPath) -> Field:
        found = self
        for key in path:
            found = found[key]
        return found

    def revealed(self) -> Field:
        """The same field, with its real value even if that is a Secret's data."""
        if self.path[:1] not in (("data",), ("stringData",)):
            return self
        with suppress(InputError):  # The copy of an earlier commit may be gone by now.
            self.document.reveal()
        return self.document.root.follow(self.path)

    def entries(self) -> Iterator[tuple[str, Field]]:
        """The keys and values of a mapping."""
        if type(self.value) is dict:
            for key, item in self.value.items():
                yield key, Field(self.document, (*self.path, key), item)

    @property
    def text(self) -> str:
        return self.value if type(self.value) is str else ""

    @property
    def integer(self) -> int | None:
        return self.value if type(self.value) is int else None

    @property
    def texts(self) -> tuple[str, ...]:
        """A list of strings."""
        return tuple(map(_as_written, self.value)) if type(self.value) is list else ()

    @property
    def labels(self) -> dict[str, str]:
        """A mapping of strings."""
        if type(self.value) is not dict:
            return {}
        return {k: v if type(v) is str else _as_written(v) for k, v in self.value.items()}

    @property
    def as_written(self) -> str:
        """A scalar as the string that its author meant, quoted or not."""
        return _as_written(self.value)

    @property
    def is_stand_in(self) -> bool:
        """Whether it rests on a value that is not known."""
        return any(self.path[: len(own.path)] == own.path for own in self.document.unknown)

    @property
    def location(self) -> Location:
        return self.document.locate(self.path)

    def __str__(self) -> str:
        return format_path(self.path)

    def __repr__(self) -> str:
        return f"<{self} of {self.document!r}>"


class Reading(Struct):
    """The documents and the errors that came of reading some input. An error stops no other."""

    documents: list[Document] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    #: Files of a folder that hold no Kubernetes object: values, CI files and the like.
    passed_over: int = 0

    def add(self, other: Reading) -> None:
        self.documents += other.documents
        self.errors += other.errors
        self.passed_over += other.passed_over


def format_path(path: FieldPath) -> str:
    """`spec.containers[0].name`"""
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)
    return "".join(steps).removeprefix(".")


def _text(value: object) -> str:
    return value if type(value) is str else ""


def _as_written(value: object) -> str:
    if type(value) is str:
        return value
    if type(value) is bool:
        return "true" if value else "false"
    return str(value) if isinstance(value, int | float) else ""
