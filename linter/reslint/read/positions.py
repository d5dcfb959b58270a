"""Where a document's fields stand. Few documents are asked, so each is read again on demand."""

from collections.abc import Callable
from typing import Any

from reslint.errors import Location
from reslint.read.document import DuplicateKey, FieldPath
from reslint.record import Record

Children = dict[str | int, "FieldPosition"]


class FieldPosition(Record):
    """Where a key or a list item starts, and the positions inside its value."""

    line: int
    column: int
    children: Children | None


class PositionTree(Record):
    """The positions of all the fields of one document, and the keys that it repeats."""

    root: FieldPosition
    duplicates: list[DuplicateKey]


class ParsedDocument:
    """One YAML document or JSON value, before anyone has asked whether it is an object."""

    def __init__(
        self,
        value: Any,
        path: str,
        read_tree: Callable[[], PositionTree],
        repeats_keys: bool,
        template: str | None = None,
    ) -> None:
        self.value, self.path, self.repeats_keys = value, path, repeats_keys
        #: It remembers its answer, since the items of a List share their document.
        self.read_tree = read_tree
        #: Helm's `# Source:` line.
        self.template = template

    def locate(self, path: FieldPath) -> Location:
        position = self.read_tree().root
        for step in path:
            if not position.children or step not in position.children:
                break
            position = position.children[step]
        return Location(self.path, position.line, position.column)

    def duplicates(self) -> list[DuplicateKey]:
        return self.read_tree().duplicates if self.repeats_keys else []
