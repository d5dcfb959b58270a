"""Where a document's fields stand. Few documents are asked, so each is read again on demand."""

from collections.abc import Callable
from typing import Any, NamedTuple

from reslint.errors import Location
from reslint.read.document import DuplicateKey, FieldPath

Children = dict[str | int, "Place"]


class Place(NamedTuple):
    """Where a key or a list item starts, and the places inside its value."""

    line: int
    column: int
    children: Children | None


class Outline(NamedTuple):
    root: Place
    duplicates: list[DuplicateKey]


class Positions:
    """The places of one document. The items of a List share it, and so one second reading."""

    __slots__ = ("_outline", "_read_outline", "_source", "path")

    def __init__(self, path: str, read_outline: Callable[[Any], Outline], source: object) -> None:
        self.path = path
        self._read_outline = read_outline
        self._source = source
        self._outline: Outline | None = None

    @property
    def outline(self) -> Outline:
        if self._outline is None:
            self._outline = self._read_outline(self._source)
            self._source = None
        return self._outline

    def locate(self, path: FieldPath) -> Location:
        place = self.outline.root
        for step in path:
            if not place.children or step not in place.children:
                break
            place = place.children[step]
        return Location(self.path, place.line, place.column)


class Parsed(NamedTuple):
    """One YAML document or JSON value, before anyone has asked whether it is an object."""

    value: Any
    positions: Positions
    repeats_keys: bool
    template: str | None = None

    def duplicates(self) -> list[DuplicateKey]:
        return self.positions.outline.duplicates if self.repeats_keys else []
