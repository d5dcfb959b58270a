"""One YAML document or JSON value of a file, and the changes that are asked of it."""

import json
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from reslint.errors import InputError
from reslint.fix.files.data import UnsafeEditError, with_value
from reslint.fix.files.dump import block
from reslint.fix.files.nodes import YamlNode, outline
from reslint.fix.files.splice import line_break_of, splice, style_of
from reslint.read.data import differences
from reslint.read.document import FieldPath, format_path
from reslint.read.parse.construct import Constructor
from reslint.read.parse.span import DocumentSpan
from reslint.read.parse.yaml_document import parse_yaml


class DocumentText:
    """The text of one document, which is rewritten with the fewest changes."""

    def __init__(self, text: str) -> None:
        """Raises UnsafeEditError if the text is no document."""
        self.text = text
        try:
            root, self._old = outline(text), _value_of(text)
        except InputError:
            root = None
        if root is None:
            raise UnsafeEditError("the text around it is not plain YAML or JSON")
        self.root: YamlNode = root
        self._new = self._old
        self._added: list[Mapping[str, Any]] = []

    def path_to(self, offset: int) -> FieldPath:
        """The path of the object that starts there: the document, or an item of a List."""
        if offset <= self.root.start or not self._items:
            return ()
        if offset not in self._items:
            raise UnsafeEditError("the item of the List carries an anchor or a tag")
        return "items", self._items[offset]

    def check(self, path: FieldPath) -> None:
        """Raises UnsafeEditError if the value at `path` cannot be changed on its own."""
        node, data, depth = self.root, self._old, 0
        while not node.sharing and depth < len(path) and path[depth] in node.children:
            node, data, depth = node.children[path[depth]], data[path[depth]], depth + 1
        if node.sharing:
            raise UnsafeEditError(f"{format_path(path[:depth]) or 'the document'} {node.sharing}")
        if depth < len(path) and node.has_merge and path[depth] in data:
            raise UnsafeEditError(f"{format_path(path[: depth + 1])} comes from a `<<` merge")

    def change(self, path: FieldPath, value: Any) -> None:
        self._new = with_value(self._new, path, value)

    def add(self, data: Mapping[str, Any], *, as_item: bool) -> None:
        if as_item and self._old.get("kind") == "List":  # a DeploymentList holds nothing else
            self.change(("items",), [*self._new["items"], data])
        else:
            self._added.append(data)

    def rewritten(self, comments: Mapping[FieldPath, str], *, is_whole_json: bool) -> str:
        """Raises UnsafeEditError unless the result reads as what was asked for."""
        for difference in differences(self._old, self._new):
            self.check(difference.path)
        style = style_of(self.text, self.root)._replace(comments=comments)
        text = splice(self.text, self.root, self._old, self._new, style)
        with suppress(InputError):
            if _value_of(text) == self._new:
                return self._with_added(text, is_whole_json)
        raise UnsafeEditError("the text would not read back as intended after the edit")

    def _with_added(self, text: str, is_whole_json: bool) -> str:
        if not self._added:
            return text
        style, line_break = style_of(self.text, self.root), line_break_of(text)
        if not is_whole_json:
            added = "".join(f"---\n{block(data, style)}" for data in self._added)
            return text + added.replace("\n", line_break)
        if self._items:  # a typed list cannot become an item, so the values follow each other
            added = "".join(f"\n{json.dumps(data, indent=2)}" for data in self._added)
            return text + added.replace("\n", line_break)
        # JSON has no separator, and a List is still one value to every other tool.
        added = "".join(f",\n{json.dumps(data, indent=2)}" for data in self._added)
        opening = f'{{"apiVersion": "v1", "kind": "List", "items": [{line_break}'
        body = text.rstrip()
        return opening + body + f"{added}\n]}}".replace("\n", line_break) + text[len(body) :]

    @cached_property
    def _items(self) -> dict[int, str | int]:
        items = self.root.children.get("items")
        return {item.start: step for step, item in items.children.items()} if items else {}


def _value_of(text: str) -> Any:
    if text.lstrip().startswith("{"):
        with suppress(ValueError):
            return json.loads(text)
    return parse_yaml(DocumentSpan(text.encode(errors="replace"), ""), Constructor()).value
