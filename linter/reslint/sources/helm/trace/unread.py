"""The keys about resilience that a release's values set, and that its chart never reads.

A key counts as read if any template may reach it, whatever the conditions around that.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import reslint_schemas
from reslint.errors import InputError
from reslint.read.data import ABSENT, value_at
from reslint.read.document import Field, FieldPath, format_path
from reslint.read.encoding import as_text
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.command import Installation
from reslint.sources.helm.render import ChartRender, cached_template, with_secret_data
from reslint.sources.helm.set_values import assignments
from reslint.sources.helm.template.scope import ChartScope
from reslint.sources.helm.template.syntax import definitions_in
from reslint.sources.helm.values_file import Layer
from reslint.sources.source import UnreadValue

_REFERENCE = r"\.Values\b((?:\)?\.\w+)*)"
_TEST = r"\{\{-?\s*(?:else\s+)?if\b[^{}]*\}\}"
_SENTINEL = "reslint-unread-{}-"


def unread_values(render: ChartRender, given: Sequence[Layer]) -> list[UnreadValue]:
    """`given` are the layers over the chart's own values."""
    installation, chart, facts = render.installation, render.chart, render.facts(given, "unread")
    written = cache(lambda: _written_layers(chart, given))
    reach = cache(lambda: _Reach(ChartScope(chart, ()), written()))

    def unreached() -> list[tuple[int, FieldPath]]:
        return [
            (index, key)
            for index, layer in enumerate(written())
            if layer.at is not None
            for key in reach().unreached(layer.prefix, layer.at)
        ]

    def instead_of(key: FieldPath) -> Any:
        return facts.answer(key, lambda: [*map(format_path, reach().instead_of(key))])

    suspects: dict[FieldPath, Field] = {}
    for index, key in facts.answer("unreached", unreached):
        prefix, _, top, *_ = written()[index]
        at = None if top is None else top.follow(key[len(prefix) :])
        if at is not None and not _is_anchored(at, installation):
            suspects[tuple(key)] = at
    ask_helm = partial(_never_printed, installation, list(suspects))
    try:
        is_lasting = suspects and render.cached.is_kept
        unread = facts.answer(["printed", *suspects], ask_helm) if is_lasting else ask_helm()
    except InputError:
        return []
    return [UnreadValue(suspects[k], format_path(k), instead_of(k)) for k in map(tuple, unread)]


def _written_layers(chart: Chart, given: Sequence[Layer]) -> list[Layer]:
    written = [layer for layer in given if layer.at is not None]
    if chart.dependencies and not chart.is_packaged:  # What it hands to its subcharts.
        keys = (entry["alias"].text or entry["name"].text for entry in chart.dependencies)
        written[:0] = (Layer((key,), chart.values[key].value, chart.values[key]) for key in keys)
    return written


class _Reach:
    """Which keys the templates of a chart and its subcharts may read."""

    def __init__(self, top: ChartScope, written: Sequence[Layer]) -> None:
        self._top, self._written = top, written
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


def _is_anchored(at: Field, installation: Installation) -> bool:
    """Whether it, or a mapping around it, is there to be referred to elsewhere in its file."""
    lines = as_text(installation.root.content_of(at.location.path)).split("\n")
    places = (at.document.locate(at.path[:depth]) for depth in range(1, len(at.path) + 1))
    return any(re.search(r":\s+&\S", "".join(lines[p.line - 1 : p.line])) for p in places)


def _never_printed(installation: Installation, keys: Sequence[FieldPath]) -> list[FieldPath]:
    """Helm has the last word: a template may print all the values, or work out a key's name."""
    if not keys:
        return []
    sentinels = tuple(Layer(key, _SENTINEL.format(index)) for index, key in enumerate(keys))
    declared = (*installation.declared, *assignments(installation.set), *sentinels)
    output = cached_template(replace(with_secret_data(installation), declared=declared, set={}))
    return [own.prefix for own in sentinels if own.data.encode() not in output]
