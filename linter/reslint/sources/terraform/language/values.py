"""The value of an expression, with the line at which each part of it is written."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct

import reslint_schemas
from reslint.errors import InputError, Location
from reslint.read import limits
from reslint.read.data import holds
from reslint.read.document import FieldPath
from reslint.record import replace
from reslint.sources.declaration import UNKNOWN


class EvaluationError(Exception):
    """What `try` and `can` catch. Anywhere else it leaves a value unknown. It quotes no value."""


class Value(Struct, eq=False):
    """A Terraform value. UNKNOWN stands for one that is not known, or for that part of a text."""

    #: A scalar, a list of Values, or a mapping of them.
    data: Any
    #: The key or the argument whose line to edit. A bare reference keeps that of what it names.
    at: Location | None = None
    is_set: bool = False
    #: Why it is unknown, as in "var.size has no value".
    cause: str = ""
    #: For a text, where each of its lines is written.
    lines: tuple[Location | None, ...] = ()
    #: For a text, what `yamlencode` or `jsonencode` made it of.
    encoded: Value | None = None
    #: For a text, the file that it is the whole content of.
    file: str | None = None
    size: int = 0

    def __post_init__(self) -> None:
        if type(self.data) in (dict, list):
            self.size = 8 + sum(part.size for part in self.parts)
        else:
            self.size = len(self.data) if type(self.data) is str else 8
        if self.size > limits.MAX_BYTES:
            raise InputError(f"a value is {limits.TOO_LARGE}", self.at)

    @property
    def is_unknown(self) -> bool:
        return type(self.data) is str and UNKNOWN in self.data

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.data, Mapping)

    @property
    def is_collection(self) -> bool:
        return type(self.data) is list or self.is_mapping

    @property
    def parts(self) -> list[Value]:
        if self.is_collection:
            return list(self.data.values() if self.is_mapping else self.data)
        return []

    @property
    def text(self) -> str:
        """A scalar as Terraform converts it to a string."""
        if self.data is None or self.is_collection:
            raise EvaluationError("a string is needed")
        if type(self.data) is bool:
            return "true" if self.data else "false"
        is_whole = type(self.data) is float and self.data.is_integer()
        return str(int(self.data) if is_whole else self.data)

    @property
    def plain(self) -> Any:
        if self.is_mapping:
            return {key: part.plain for key, part in self.data.items()}
        return [part.plain for part in self.data] if type(self.data) is list else self.data

    def get(self, key: str) -> Value:
        """Null where it has no such key."""
        found: Value = self.data[key] if self.is_mapping and key in self.data else Value(None)
        return found

    def entries(self) -> list[tuple[Value, Value]]:
        """The keys and the elements, in the order of a `for`."""
        if self.is_mapping:
            return [(Value(key, self.data[key].at), self.data[key]) for key in sorted(self.data)]
        if type(self.data) is not list:
            raise EvaluationError("a collection is needed")
        return [(item if self.is_set else Value(at), item) for at, item in enumerate(self.data)]

    def placed(self, at: Location | None) -> Value:
        """Return it with this line, unless it has one."""
        return self if self.at or not (at and at.path) else replace(self, at=at)

    def with_parts(self, change: Callable[[Value], Value]) -> Value:
        if self.is_mapping:
            return replace(self, data={key: change(part) for key, part in self.data.items()})
        return replace(self, data=list(map(change, self.data)))

    def locate(self, path: FieldPath) -> Location | None:
        """The line of the part at this path, or else of its nearest parent that has one."""
        value, at = self, self.at
        for step in path:
            if not (step in value.data if value.is_mapping else holds(value.data, step)):
                break
            value = value.data[step]
            at = value.at or at
        return at


class Deferred(Mapping[str, Value]):
    """An object whose attributes are worked out when they are first read."""

    def __init__(self, keys: Iterable[str], read: Callable[[str], Value], owner: str = "") -> None:
        """`owner` names a resource, whose provider may give it further attributes."""
        self._keys, self._read, self.owner = dict.fromkeys(keys), read, owner
        self._values: dict[str, Value] = {}

    def __getitem__(self, key: str) -> Value:
        if key not in self._values:
            if key not in self._keys:
                raise KeyError(key)
            self._values[key] = unknown(f"{key} refers to itself")
            self._values[key] = self._read(key)
        return self._values[key]

    def __contains__(self, key: object) -> bool:
        return key in self._keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __len__(self) -> int:
        return len(self._keys)


def unknown(cause: str) -> Value:
    return Value(UNKNOWN, cause=cause)


def first_unknown(values: Iterable[Value], *, deep: bool = False) -> Value | None:
    """An unknown for the same cause as the first of these, or with `deep` of their parts."""
    for value in values:
        if value.is_unknown:
            return unknown(value.cause)
        if deep and (found := first_unknown(value.parts, deep=True)):
            return found
    return None


def from_plain(
    data: Any,
    locate: Callable[[FieldPath], Location | None] = lambda path: None,
    cause: str = "",
    path: FieldPath = (),
) -> Value:
    if type(data) is dict:
        data = {key: from_plain(part, locate, cause, (*path, key)) for key, part in data.items()}
    elif type(data) is list:
        data = [from_plain(part, locate, cause, (*path, at)) for at, part in enumerate(data)]
    return Value(data, locate(path), cause=cause)


def masked(value: Value) -> Value:
    """A sensitive value is unknown, but for counts, switches and Kubernetes' own words."""
    if value.is_collection:
        return value.with_parts(masked)
    harmless = reslint_schemas.load("terraform")["never_secret"]
    if value.data is None or re.fullmatch(harmless, value.text):
        return value
    if value.encoded:
        return replace(unknown("it is sensitive"), at=value.at, encoded=masked(value.encoded))
    return unknown("it is sensitive").placed(value.at)
