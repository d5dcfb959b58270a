"""Where a document's fields stand. Few documents are asked, so each is read again on demand."""

from collections.abc import Callable
from typing import Any, NamedTuple

from reslint.errors import Location
from reslint.read.document import DuplicateKey, FieldPath

Children = dict[str | int, "FieldPosition"]


class FieldPosition(NamedTuple):
    """Where a key or a list item starts, and the positions inside its value."""

    line: int
    column: int
    children: Children | None


class PositionTree(NamedTuple):
    """The positions of all the fields of one document, and the keys that it repeats."""

    root: FieldPosition
    duplicates: list[DuplicateKey]


class Positions:
    """The positions of one document. The items of a List share it, and so one second reading."""

    __slots__ = ("_read_tree", "_source", "_tree", "path")

    def __init__(self, path: str, read_tree: Callable[[Any], PositionTree], source: object) -> None:
        self.path = path
        self._read_tree = read_tree
        self._source = source
        self._tree: PositionTree | None = None

    @property
    def tree(self) -> PositionTree:
        if self._tree is None:
            self._tree = self._read_tree(self._source)
            self._source = None
        return self._tree

    def locate(self, path: FieldPath) -> Location:
        position = self.tree.root
        for step in path:
            if not position.children or step not in position.children:
                break
            position = position.children[step]
        return Location(self.path, position.line, position.column)


class ParsedDocument(NamedTuple):
    """One YAML document or JSON value, before anyone has asked whether it is an object."""

    value: Any
    positions: Positions
    repeats_keys: bool
    template: str | None = None

    def duplicates(self) -> list[DuplicateKey]:
        return self.positions.tree.duplicates if self.repeats_keys else []
