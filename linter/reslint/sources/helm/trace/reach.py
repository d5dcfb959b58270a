"""Which values keys the templates of a chart may read, whatever the conditions around that."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import reslint_schemas
from reslint.read.data import ABSENT, value_at
from reslint.read.document import Field, FieldPath
from reslint.read.encoding import as_text
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.template.scope import ChartScope
from reslint.sources.helm.template.syntax import definitions_in
from reslint.sources.helm.values_file import Layer

_REFERENCE = r"\.Values\b((?:\)?\.\w+)*)"
_TEST = r"\{\{-?\s*(?:else\s+)?if\b[^{}]*\}\}"


class Reach:
    """Which keys the templates of a chart and its subcharts may read."""

    def __init__(self, chart: Chart, written: Sequence[Layer]) -> None:
        self._top, self._written = ChartScope(chart, ()), written
        self._synonyms: list[list[str]] = reslint_schemas.load("values_files")["resilience_keys"]
        self._texts: dict[ChartScope, str] = {}
        self._references: dict[ChartScope, tuple[set[FieldPath], set[FieldPath]]] = {}

    def unreached(self, key: FieldPath, at: Field) -> Iterator[FieldPath]:
        """Yield the outermost keys about resilience, at or below this one, that nothing reads."""
        is_idle = not at.value or at["enabled"].value is False or at["create"].value is False
        if is_idle or any(type(step) is int for step in key):
            return
        is_in_section = len(key) > 1 and self._is_section(str(key[-2]))
        if key and (self._like(str(key[-1])) or is_in_section) and not self._is_read(key):
            yield key
        elif not key or not self._like(str(key[-1])) or self._is_section(str(key[-1])):
            for name, inner in at.entries():
                yield from self.unreached((*key, name), inner)

    def instead_of(self, key: FieldPath) -> list[FieldPath]:
        """Return the keys for the same thing that the chart has defaults for, the nearest first."""
        names = self._like(str(key[-1])) or [str(key[-1])]
        defaults = (scope.layers[0] for scope in self._top.family())
        keys = {own for layer in defaults for own in _keys_in(layer.data, layer.prefix)}
        alike = [own for own in keys - {key} if own[-1] in names and self._is_read(own)]
        siblings = [own for own in alike if own[:-1] == key[:-1]]
        return sorted(siblings or alike, key=lambda own: (len(own), repr(own)))

    def _like(self, name: str) -> list[str]:
        return next((names for names in self._synonyms if name in names), [])

    def _is_section(self, name: str) -> bool:
        """Charts differ in what they call the keys of these two."""
        return not {"autoscaling", "pdb"}.isdisjoint(self._like(name))

    def _is_read(self, key: FieldPath) -> bool:
        if not key[1:] and key[0] in self._top.chart.values.data:
            return True  # Spares looking into the subcharts.
        if "global" in key:
            shared = key[key.index("global") :]
            return any(self._is_read_in(scope, shared) for scope in self._top.family())
        scope = self._top
        while not self._is_read_in(scope, rest := key[len(scope.prefix) :]):
            if not rest or rest[0] not in scope.children:
                return False
            scope = scope.children[str(rest[0])]
        return True

    def _is_read_in(self, scope: ChartScope, key: FieldPath) -> bool:
        has_default = value_at(scope.chart.values.data, key, ABSENT) is not ABSENT
        if not key or (has_default and key[0] not in scope.children):
            return True
        named, whole = self._references_in(scope)
        if any(key[:depth] in whole for depth in range(1, len(key))):
            return True
        if any(own[: len(key)] == key for own in named):
            return True
        # All the values are handed on, and something is asked for a key of this name.
        text = re.sub(_REFERENCE, "", self._texts[scope]) if () in whole else ""
        return bool(re.search(rf'[."]{re.escape(str(key[-1]))}\b', text))

    def _references_in(self, scope: ChartScope) -> tuple[set[FieldPath], set[FieldPath]]:
        """The keys that its templates name, and those of them that are more than tested."""
        if scope not in self._references:
            chart = scope.chart
            names = (name for name in chart.loaded_names() if not name.startswith("charts"))
            files = [as_text(chart.read(name)) for name in names if not name.endswith(".md")]
            conditions = ",".join(entry["condition"].text for entry in chart.dependencies)
            parts = [*files, *(f".Values.{key.strip()}" for key in conditions.split(",") if key)]
            # `tpl` may render any value.
            above = [own.data for own in (*scope.layers, *self._written)]
            text = self._texts[scope] = self._with_helpers("\n".join([*parts, repr(above)]))
            self._references[scope] = _keys_named(text), _keys_named(re.sub(_TEST, _untested, text))
        return self._references[scope]

    def _with_helpers(self, text: str) -> str:
        """With the named templates that it mentions, whichever chart defines them."""
        texts, left = [text], dict(self._definitions)
        for part in texts:
            texts += [left.pop(name) for name in set(re.findall(r'"([^"\s]+)"', part)) & set(left)]
        # A library's templates may be called by a name that is worked out.
        is_computed = re.search(r"\b(?:include|template)\s+[($]", text)
        return "\n".join([*texts, *(self._libraries if is_computed else ())])

    @cached_property
    def _libraries(self) -> list[str]:
        charts = (scope.chart for scope in self._top.family())
        return [as_text(chart.template_text) for chart in charts if chart.is_library]

    @cached_property
    def _definitions(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for scope in self._top.family():
            for file in scope.templates:
                for name, body in definitions_in(scope.text_of(file)):
                    found[name] = found.get(name, "") + body
        return found


def _untested(action: re.Match[str]) -> str:
    """An `if` that only tests its values reads nothing below them."""
    is_reading = re.search(r"\b(?:include|tpl|index|get|dig|hasKey|pluck)\b|:=|\)\.", action[0])
    return action[0] if is_reading else ""


def _keys_named(text: str) -> set[FieldPath]:
    return {tuple(path.replace(")", "").split(".")[1:]) for path in re.findall(_REFERENCE, text)}


def _keys_in(data: Any, key: FieldPath) -> Iterator[FieldPath]:
    for name, inner in data.items() if type(data) is dict else ():
        yield (*key, name)
        yield from _keys_in(inner, (*key, name))
