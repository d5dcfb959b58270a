"""Where each value of one document begins and ends."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import Struct, field
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, MappingStartEvent, ScalarEvent

from reslint.read.parse.events import NextEvent, consume, is_merge_key, scalar_of
from reslint.read.parse.scalars import as_key
from reslint.read.parse.span import DocumentSpan

_PROPERTIES = re.compile(r"(?:[&!][^\s,\[\]{}]*(?:\s|#[^\n]*)*)*")
_SURROGATE = re.compile(r"(?<=\\u)[dD](?=[89a-fA-F])")


class YamlNode(Struct, eq=False):
    """The place of one scalar, list or mapping in a document's text."""

    #: Offsets in characters. The start lies after any anchor or tag, the end before any comment.
    start: int
    end: int
    #: `[` or `{` for a collection in brackets, else a scalar's quote, `|` or `>`.
    style: str = ""
    #: A mapping's values, or a list's items.
    children: dict[str | int, YamlNode] = field(default_factory=dict)
    #: The key that this is the value of.
    key: YamlNode | None = None
    #: Why a change at or below it would reach other places too.
    sharing: str = ""
    has_merge: bool = False

    @property
    def is_flow(self) -> bool:
        return self.style in ("[", "{")

    @property
    def is_list(self) -> bool:
        return 0 in self.children

    def descendants(self) -> Iterator[YamlNode]:
        yield self
        for child in self.children.values():
            yield from child.descendants()


def outline(text: str) -> YamlNode | None:
    """None if the text holds only comments. Raises InputError if it is not YAML."""
    # JSON may hold surrogate pairs, which YAML refuses. Only their length matters here.
    span = DocumentSpan(_SURROGATE.sub("0", text).encode(errors="replace"), "")
    return consume(span, lambda events, first: _Outliner(text, events).node(first))


def replaced(text: str, spans: Iterable[tuple[int, int, str]]) -> str:
    """Return the text with the characters from each start to its end replaced, in order."""
    pieces, done = [], 0
    for start, end, replacement in spans:
        pieces += [text[done:start], replacement]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


class _Outliner:
    def __init__(self, text: str, next_event: NextEvent) -> None:
        self._text = text
        self._next_event = next_event
        self._anchored: dict[str, YamlNode] = {}

    def node(self, event: Any) -> YamlNode:
        node = YamlNode(event.start_mark.index, event.end_mark.index)
        if type(event) is AliasEvent:
            node.sharing = f"is the alias *{event.anchor}, which other fields share"
            if anchored := self._anchored.get(event.anchor):
                anchored.sharing = f"carries the anchor &{event.anchor}, which other fields share"
            return node
        if event.anchor:
            self._anchored[event.anchor] = node
        if (event.anchor or event.tag) and (found := _PROPERTIES.match(self._text, node.start)):
            node.start = found.end()
        if type(event) is ScalarEvent:
            self._scalar(node, event)
        else:
            self._collection(node, event)
        return node

    def _scalar(self, node: YamlNode, event: Any) -> None:
        node.start, node.style = min(node.start, node.end), event.style or ""
        if node.style in ("|", ">"):
            written = self._text[node.start : node.end]
            keeps_blank_lines = "+" in written.split(maxsplit=1)[0]
            end = written.removesuffix("\n").removesuffix("\r")
            node.end = node.start + len(end if keeps_blank_lines else written.rstrip("\r\n"))

    def _collection(self, node: YamlNode, opening: Any) -> None:
        is_mapping = type(opening) is MappingStartEvent
        while not isinstance(event := self._next_event(), CollectionEndEvent):
            child = self.node(event)
            if is_mapping:
                key, child = child, self.node(self._next_event())
                child.key, is_scalar = key, type(event) is ScalarEvent
                node.has_merge |= is_scalar and is_merge_key(event)
                name = as_key(scalar_of(event)) if is_scalar else f"*{event.anchor}"
                node.children.pop(name, None)  # of a key written twice, the last counts
                node.children[name] = child
            else:
                node.children[len(node.children)] = child
            node.end = child.end
        if opening.flow_style:
            node.style, node.end = "{" if is_mapping else "[", event.end_mark.index
