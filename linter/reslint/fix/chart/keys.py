"""The keys that a chart may read: those of its values, its schema and its templates."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from reslint.fix.files.data import overlap, starts_with
from reslint.read.data import value_at
from reslint.read.document import Document, FieldPath, format_path
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.command import Installation
from reslint.sources.helm.template.scope import ChartScope
from reslint.sources.helm.trace.keys import KeyMap
from reslint.sources.helm.values_file import merged

_REFERENCE = re.compile(r"\.Values((?:\)?\.\w+)+)")
_SWITCHES = ("enabled", "create", "enable")
_DEEPEST = 7
_TYPES = {"object": dict, "array": list, "string": str, "integer": int, "boolean": bool}


class KeySpace:
    """All the keys of one chart's values, with their types and their present values."""

    def __init__(
        self, installation: Installation, position: int, documents: Sequence[Document]
    ) -> None:
        """`position` is that of the layer that takes the values of `fix`."""
        given = list(installation.layers())
        self.key_map = KeyMap(Chart(installation.root, installation.chart), documents, given)
        self._later_files = [layer for layer in given[position + 1 :] if not layer.prefix]
        self._set_layers = [layer for layer in given[position + 1 :] if layer.prefix]
        family = list(self.key_map.scope.family())
        self.values = merged([*(scope.layers[0] for scope in reversed(family)), *given])
        rendering = {self.scope_of(document) for document in documents}
        scopes = [s for s in family if any(starts_with(p, s.prefix) for p in rendering)]
        self._unused_prefixes = {scope.prefix for scope in family if scope not in scopes}
        self._templates = {scope: "".join(map(scope.text_of, scope.templates)) for scope in scopes}
        self._closed: set[FieldPath] = set()
        self._types: dict[FieldPath, type] = {}
        self.keys: dict[FieldPath, None] = dict.fromkeys(self._keys_in(self.values, ()))
        for scope in scopes:
            self.keys |= dict.fromkeys(self._keys_in_schema(scope))
        for scope, text in self._templates.items():
            self.keys |= {key: None for key in _keys_in_text(scope, text) if self.allows(key)}
        self._parents = {key[:-1] for key in self.keys}
        self._by_word: dict[str, list[FieldPath]] = {}
        for key in self.keys:
            self._by_word.setdefault(word_of(key), []).append(key)

    def named(self, pattern: str) -> Iterator[FieldPath]:
        """Yield the keys in whose `word_of` the pattern is found."""
        search = re.compile(pattern).search
        return (key for word, keys in self._by_word.items() if search(word) for key in keys)

    def value(self, key: FieldPath) -> Any:
        return value_at(self.values, key)

    def why_overridden(self, key: FieldPath) -> str | None:
        """Why the values of `fix` have no effect on a key, if something stronger sets it."""
        name = format_path(key)
        for layer in (own for own in self._set_layers[::-1] if overlap(key, own.prefix)):
            at = None if layer.at is None else layer.at.location
            place = f": change it at {at.path}:{at.line}" if at else ""
            return f"{name} is given with --set or `set`, which no file overrides{place}"
        for layer in reversed(self._later_files):
            above = (value_at(layer.data, key[:depth], {}) for depth in range(1, len(key)))
            if layer.sets(key) or any(type(parent) is not dict for parent in above):
                later = layer.file or "another layer"
                return f"{later} comes later and overrides {name}: give this values file last"
        return None

    def type_of(self, key: FieldPath) -> type | None:
        """None where neither a default nor the schema tells."""
        if (value := self.value(key)) is not None:
            return type(value)
        return dict if key in self._parents else self._types.get(key)

    def fitted(self, key: FieldPath, value: Any) -> Any:
        """A number, as a string where the schema asks for one."""
        return str(value) if type(value) is int and self._types.get(key) is str else value

    def allows(self, key: FieldPath) -> bool:
        """Whether it can be set without breaking the schema or replacing a parent."""
        for depth in range(len(key)):
            parent = key[:depth]
            if parent in self._closed and key[: depth + 1] not in self.keys:
                return False
            if isinstance(key[depth], str) and type(self.value(parent) or {}) is not dict:
                return False
        return True

    def switches_in(self, section: FieldPath) -> list[FieldPath]:
        """Those of its `enabled` and `create` keys that are off."""
        keys = ((*section, name) for name in _SWITCHES)
        return [key for key in keys if key in self.keys and not self.value(key)]

    def is_mentioned(self, name: str) -> bool:
        return any(f".{name}" in text or f'"{name}"' in text for text in self._templates.values())

    def scope_of(self, document: Document) -> FieldPath:
        """Where the values of the chart or subchart that made it stand."""
        found = self.key_map.scope.find((document.template or "").partition("/")[2])
        return found[0].prefix if found else ()

    def _keys_in(self, data: Any, path: FieldPath) -> Iterator[FieldPath]:
        if len(path) >= _DEEPEST or path in self._unused_prefixes:
            return
        if type(data) is dict:
            for name, value in data.items():
                yield (*path, name)
                yield from self._keys_in(value, (*path, name))
        elif type(data) is list:
            for index, item in enumerate(data):
                if type(item) is dict and "name" in item:  # a list of workloads, perhaps
                    yield from self._keys_in(item, (*path, index))

    def _keys_in_schema(self, scope: ChartScope) -> list[FieldPath]:
        with suppress(ValueError, RecursionError):
            schema = json.loads(scope.chart.read("values.schema.json") or "{}")
            return list(self._properties(schema, schema, scope.prefix, ()))
        return []

    def _properties(
        self, root: Any, schema: Any, path: FieldPath, followed: tuple[str, ...]
    ) -> Iterator[FieldPath]:
        if type(schema) is not dict or len(path) > _DEEPEST:
            return
        reference = schema.get("$ref")
        if type(reference) is str and reference.startswith("#/") and reference not in followed:
            target = value_at(root, tuple(reference.split("/")[1:]))
            yield from self._properties(root, target, path, (*followed, reference))
        if schema.get("additionalProperties") is False and "patternProperties" not in schema:
            self._closed.add(path)
        named = schema.get("type")
        types = [name for name in (named if type(named) is list else [named]) if name != "null"]
        if len(types) == 1 and str(types[0]) in _TYPES:
            self._types[path] = _TYPES[str(types[0])]
        properties = schema.get("properties")
        for name, inner in properties.items() if type(properties) is dict else ():
            yield (*path, name)
            yield from self._properties(root, inner, (*path, name), followed)


def word_of(key: FieldPath) -> str:
    """Its last step, without the case and the separators that conventions differ in."""
    return re.sub(r"[^a-z]", "", str(key[-1]).lower()) if key else ""


def _keys_in_text(scope: ChartScope, text: str) -> Iterator[FieldPath]:
    for written in dict.fromkeys(_REFERENCE.findall(text)):
        steps = tuple(written.replace(")", "").split(".")[1:])
        prefix = () if steps[0] == "global" else scope.prefix
        yield from ((*prefix, *steps[:length]) for length in range(1, len(steps) + 1))
