"""One YAML document: its value now, and the positions of its fields when they are wanted."""

import sys
from collections.abc import Callable
from functools import cache, lru_cache, partial
from typing import Any

from ruamel.yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
    SequenceStartEvent,
)

from reslint.read.document import DuplicateKey, FieldPath
from reslint.read.parse.construct import Constructor
from reslint.read.parse.events import NextEvent, consume, is_merge_key, scalar_of
from reslint.read.parse.scalars import as_key, as_value, resolve
from reslint.read.parse.span import DocumentSpan, LineNumbers
from reslint.read.positions import Children, FieldPosition, ParsedDocument, PositionTree

Parse = Callable[[DocumentSpan], ParsedDocument]

_LARGE_DOCUMENT = 20_000


def parse_yaml(span: DocumentSpan, constructor: Constructor) -> ParsedDocument:
    value = consume(span, constructor.build)
    return with_positions(value, span, value is not None and constructor.repeats_keys)


def with_positions(value: Any, span: DocumentSpan, repeats_keys: bool = False) -> ParsedDocument:
    """Findings are located document by document, so only a large one keeps its tree for good."""
    is_large = len(span.text) > _LARGE_DOCUMENT
    read_tree = cache(partial(_read_tree, span)) if is_large else partial(_recent_tree, span)
    return ParsedDocument(value, span.path, read_tree, repeats_keys)


@lru_cache(maxsize=256)
def _recent_tree(span: DocumentSpan) -> PositionTree:
    return _read_tree(span)


def _read_tree(span: DocumentSpan) -> PositionTree:
    tree = consume(span, lambda events, first: _PositionReader(span, events).tree(first))
    return tree or PositionTree(FieldPosition(span.first_line, 1, None), [])


@lru_cache(maxsize=1024)
def _plain_key(text: str) -> str:
    return sys.intern(as_key(resolve(text)))


class _PositionReader:
    """Follows the events of a document that the constructor has already found sound."""

    def __init__(self, span: DocumentSpan, next_event: NextEvent) -> None:
        self._lines = LineNumbers(span)
        self._next_event = next_event
        self._anchored_children: dict[str, Children | None] = {}
        self._anchored_scalars: dict[str, Any] = {}
        self._duplicates: list[DuplicateKey] = []

    def tree(self, event: Any) -> PositionTree:
        return PositionTree(self._position(event, self._children(event, ())), self._duplicates)

    def _position(self, event: Any, children: Children | None) -> FieldPosition:
        mark = event.start_mark
        return FieldPosition(self._lines[mark.line], mark.column + 1, children)

    def _children(self, event: Any, path: FieldPath) -> Children | None:
        kind, children = type(event), None
        if kind is AliasEvent:
            return self._anchored_children[event.anchor]
        if kind is MappingStartEvent:
            children = self._mapping(path)
        elif kind is SequenceStartEvent:
            children = self._sequence(path)
        elif event.style == "|":
            # The lines of an embedded file, by index, so that a call can point at its own.
            first, count = event.start_mark.line + 1, event.value.count("\n") + 1
            children = {n: FieldPosition(self._lines[first + n], 1, None) for n in range(count)}
        if event.anchor:
            self._anchored_children[event.anchor] = children
            self._anchored_scalars[event.anchor] = event
        return children

    def _sequence(self, path: FieldPath) -> Children:
        items: Children = {}
        while type(event := self._next_event()) is not SequenceEndEvent:
            index = len(items)
            items[index] = self._position(event, self._children(event, (*path, index)))
        return items

    def _mapping(self, path: FieldPath) -> Children:
        entries: Children = {}
        first_lines: dict[str, int] = {}
        while type(event := self._next_event()) is not MappingEndEvent:
            if type(event) is ScalarEvent and is_merge_key(event):
                self._merge(entries, path)
                continue
            key = self._key(event)
            position = self._position(event, self._children(self._next_event(), (*path, key)))
            if key in first_lines:
                self._duplicates.append(DuplicateKey((*path, key), first_lines[key]))
            first_lines.setdefault(key, position.line)
            entries[key] = position
        return entries

    def _key(self, event: Any) -> str:
        if type(event) is AliasEvent:
            return as_key(as_value(scalar_of(self._anchored_scalars[event.anchor])))
        if event.anchor:
            self._children(event, ())
        if event.style or event.ctag:
            return sys.intern(as_key(scalar_of(event)))
        return _plain_key(event.value)

    def _merge(self, entries: Children, path: FieldPath) -> None:
        merged = self._children(self._next_event(), path) or {}
        is_list = 0 in merged
        sources = [item.children for item in merged.values()] if is_list else [merged]
        for source in reversed(sources):
            entries.update(source or {})
