"""Builds plain data from YAML events. Every byte of input passes through here: keep it tight."""

from typing import Any

from ruamel.yaml.events import (
    AliasEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)

from reslint.read import limits
from reslint.read.parse.events import EventError, NextEvent, is_merge_key, scalar_of
from reslint.read.parse.scalars import Scalar, ScalarError, as_key, as_value

_NOT_A_KEY = "a mapping or a list stands where a key should"
_UNSEEN = object()


class Constructor:
    """Builds each YAML document of one input. They share strings and alias limits."""

    def __init__(self) -> None:
        #: Whether the last document set some key twice, be it only through a merge.
        self.repeats_keys = False
        self._plain_keys: dict[str, str] = {}
        self._plain_values: dict[str, Scalar] = {}
        self._anchors: dict[str, Any] = {}
        self._allowance = limits.MAX_ALIASED_VALUES

    def build(self, next_event: NextEvent, event: Any) -> Any:
        self._next_event = next_event
        self._anchors = {}
        self.repeats_keys = False
        return self._node(event, 1)

    def _node(self, event: Any, depth: int) -> Any:
        kind = type(event)
        value: Any
        if kind is ScalarEvent:
            value = self._scalar(event)
        elif kind is AliasEvent:
            return self._copy(self._anchored(event), depth, event)
        elif depth > limits.MAX_DEPTH:
            raise EventError(limits.TOO_DEEP, event)
        elif kind is MappingStartEvent:
            value = self._mapping(depth + 1)
        else:
            value = self._sequence(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        next_event, known_key = self._next_event, self._plain_keys.get
        known_value = self._plain_values.get
        while (kind := type(event := next_event())) is not MappingEndEvent:
            plain = kind is ScalarEvent and not (event.style or event.anchor or event.ctag)
            key = known_key(event.value) if plain else None
            if key is None:
                if kind is ScalarEvent and is_merge_key(event):
                    self._merge(mapping, event, depth)
                    continue
                key = self._key(event)
                if plain:
                    self._plain_keys[event.value] = key
            if key in mapping:
                self.repeats_keys = True
            event = next_event()
            if type(event) is ScalarEvent and not (event.style or event.anchor or event.ctag):
                value = known_value(event.value, _UNSEEN)
                mapping[key] = self._scalar(event) if value is _UNSEEN else value
            else:
                mapping[key] = self._node(event, depth)
        return mapping

    def _sequence(self, depth: int) -> list[Any]:
        items = []
        while type(event := self._next_event()) is not SequenceEndEvent:
            items.append(self._node(event, depth))
        return items

    def _scalar(self, event: Any) -> Scalar:
        try:
            value = as_value(scalar_of(event))
        except ScalarError as error:
            raise EventError(str(error), event) from None
        if event.style or event.ctag:
            return value
        return self._plain_values.setdefault(event.value, value)

    def _key(self, event: Any) -> str:
        if type(event) is ScalarEvent and not event.anchor:
            key = None
        elif type(event) is ScalarEvent or type(event) is AliasEvent:
            key = self._node(event, 1)
        else:
            raise EventError(_NOT_A_KEY, event)
        if isinstance(key, dict | list):
            raise EventError(_NOT_A_KEY, event)
        try:
            return as_key(scalar_of(event) if type(event) is ScalarEvent else key)
        except ScalarError as error:
            raise EventError(str(error), event) from None

    def _merge(self, mapping: dict[str, Any], key_event: Any, depth: int) -> None:
        """Unlike in standard YAML, merged keys replace those written before the `<<`."""
        merged = self._node(self._next_event(), depth)
        for source in reversed(merged) if type(merged) is list else [merged]:
            if type(source) is not dict:
                raise EventError("`<<` merges only a mapping or a list of mappings", key_event)
            mapping.update(source)

    def _anchored(self, event: Any) -> Any:
        if event.anchor not in self._anchors:
            # The name is left out: it may be a password that starts with a star.
            raise EventError(
                "unknown anchor: an alias must follow its anchor, in the same document; "
                "quote a value that starts with `*`",
                event,
            )
        return self._anchors[event.anchor]

    def _copy(self, value: Any, depth: int, alias: Any) -> Any:
        """An alias gets a value of its own, so that a change in one place stays there."""
        self._allowance -= 1
        if type(value) is str:
            self._allowance -= len(value) // limits.CHARACTERS_PER_VALUE
        elif type(value) is dict:
            self._allowance -= sum(map(len, value)) // limits.CHARACTERS_PER_VALUE
        if self._allowance < 0:
            raise EventError(limits.TOO_MANY_ALIASES, alias)
        if not isinstance(value, dict | list):
            return value
        if depth > limits.MAX_DEPTH:
            raise EventError(limits.TOO_DEEP, alias)
        if isinstance(value, list):
            return [self._copy(item, depth + 1, alias) for item in value]
        return {key: self._copy(item, depth + 1, alias) for key, item in value.items()}
