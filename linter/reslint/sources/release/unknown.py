"""Values that only the deploying program knows, and the rendered fields that rest on them.

The chart is rendered with several stand-ins for each such value. What differs is not known.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import reslint_schemas
from reslint.errors import InputError
from reslint.read.data import differences, scalars_in, value_at
from reslint.read.document import Document, FieldPath, UnknownField, format_path
from reslint.read.stream import read_bytes
from reslint.record import replace
from reslint.sources.declaration import UNKNOWN, bears_on_pods, unknown_keys
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.command import Installation
from reslint.sources.helm.render import cached_template, with_secret_data
from reslint.sources.helm.template.scope import ChartScope
from reslint.sources.helm.values_file import Layer, merged
from reslint.sources.workloads import TIED_TO_WORKLOADS, looks_like_a_workload
from reslint.wording import listed

#: Fit for a name, a label and a host.
_TEXT = "reslint-unknown"
_NAME: FieldPath = ("metadata", "name")
_Choice = Mapping[FieldPath, Any]
_Render = dict[Hashable, Document]


class UnknownValues:
    """The unknown values of one installation."""

    def __init__(self, installation: Installation) -> None:
        self._installation = with_secret_data(installation)
        self._facts = reslint_schemas.load("deployers")
        scopes = list(ChartScope(Chart(installation.root, installation.chart), ()).family())
        self._defaults = merged(scope.layers[0] for scope in reversed(scopes))
        self._text = b"\n".join(scope.chart.template_text for scope in scopes)
        given = merged(installation.declared)
        self._stand_ins = {key: self._candidates(key, given) for key in unknown_keys(given)}
        self._outputs: dict[str, bytes] = {}
        self._renders: dict[str, _Render] = {}
        self._choice = self._first_choice()

    @property
    def installation(self) -> Installation:
        """With a stand-in for each."""
        return self._with(self._choice)

    @property
    def output(self) -> bytes:
        return self._output(self._choice)

    def mark(self, documents: Sequence[Document]) -> Iterator[str]:
        """Tell each object of `output` which of its fields are not known, and yield the gaps."""
        own = _by_origin(documents)
        workloads = [document for document in own.values() if _has_pods(document)]
        for key, other in self._trials():
            for document, path in _differing(own, other):
                self._add(document, path, key, bears=bears_on_pods(document.kind, path))
            for origin in own.keys() ^ other.keys():
                document = own.get(origin) or other[origin]
                if document.kind in TIED_TO_WORKLOADS:
                    for workload in workloads:
                        self._add(
                            workload, _NAME, key, bears=document.kind != "PodDisruptionBudget"
                        )
                elif _has_pods(document) and origin not in own:
                    cause = f"{format_path(key)}, which is not known, may switch it on"
                    yield f"{document.kind} {document.name} is not judged, as {cause}"
        for key in filter(self._is_section, self._stand_ins):
            for workload in workloads:
                self._add(workload, ("spec",), key, bears=True)

    def _candidates(self, key: FieldPath, given: Any) -> list[Any]:
        """The first is the one to judge with, unless it reaches a field that bears."""
        default, text = value_at(self._defaults, key), value_at(given, key).replace(UNKNOWN, _TEXT)
        if text != _TEXT:
            return [text, text.replace(_TEXT, "7")]
        if type(default) is bool:
            return [default, not default]
        if type(default) in (int, float):
            return [default or 1, default + 2, 0]
        if type(default) is dict:
            return [default, {**default, _TEXT: _TEXT}]
        if type(default) is list:
            return [default, [*default, {"name": _TEXT}], [*default, _TEXT]]
        return [text, default, "7", {_TEXT: _TEXT}, *self._compared_with(key)]

    def _compared_with(self, key: FieldPath) -> list[str]:
        """The texts that a template tests a key of this name for."""
        name = re.escape(str(key[-1]).encode(errors="replace"))
        actions = re.findall(rb"\{\{[^{}]*\.%s\b[^{}]*\}\}" % name, self._text)
        tests = (action for action in actions if re.search(rb"\b(eq|ne|has\w*|contains)\b", action))
        words = (word for test in tests for word in re.findall(rb'"([^"]*)"', test) if word)
        return [word.decode(errors="replace") for word in dict.fromkeys(words)]

    def _first_choice(self) -> _Choice:
        """A made-up text suits a host or a password, and the default suits a count."""
        made_up = {key: own[0] for key, own in self._stand_ins.items()}
        defaults = {key: value_at(self._defaults, key) for key in self._stand_ins}
        mixed = {key: defaults[key] or made_up[key] for key in defaults}
        choices = (choice for choice in (made_up, mixed, defaults) if self._render(choice))
        if (choice := next(choices, None)) is None:
            try:
                self._output(made_up)
            except InputError as error:
                keys = listed(map(format_path, self._stand_ins))
                message = f"{error.message} (a stand-in was given for {keys}: not known)"
                raise InputError(message, error.location) from None
            return made_up
        for key in (key for key in choice if self._holds_made_up_text(choice)):
            plain = {**choice, key: defaults[key]}
            if (other := self._render(plain)) and self._any_bears(self._render(choice), other):
                choice = plain
        return choice

    def _holds_made_up_text(self, choice: _Choice) -> bool:
        documents = self._render(choice).values()
        found = ((d, path) for d in documents for path, text in scalars_in(d.data) if _TEXT in text)
        return any(bears_on_pods(document.kind, path) for document, path in found)

    def _trials(self) -> Iterator[tuple[FieldPath, _Render]]:
        """Texts are tried together, since most bear on nothing. Switches could hide each other."""
        own = self._render(self._choice)
        others = {
            key: [value for value in values if value != self._choice[key]]
            for key, values in self._stand_ins.items()
        }
        for turn in range(max(map(len, others.values()))):
            trial = {key: values[turn] for key, values in others.items() if turn < len(values)}
            texts = {key: value for key, value in trial.items() if type(value) is not bool}
            together = self._render({**self._choice, **texts}) if texts else {}
            if together and together.keys() == own.keys() and not self._any_bears(own, together):
                yield next(iter(texts)), together
                trial = {key: value for key, value in trial.items() if key not in texts}
            for key, value in trial.items():
                if alone := self._render({**self._choice, key: value}):
                    yield key, alone

    def _render(self, choice: _Choice) -> _Render:
        """Empty where the chart refuses the stand-ins."""
        if repr(choice) not in self._renders:
            self._renders[repr(choice)] = {}
            with suppress(InputError):
                reading = read_bytes(self._output(choice), self._installation.chart)
                self._renders[repr(choice)] = (
                    {} if reading.errors else _by_origin(reading.documents)
                )
        return self._renders[repr(choice)]

    def _output(self, choice: _Choice) -> bytes:
        if repr(choice) not in self._outputs:
            self._outputs[repr(choice)] = cached_template(self._with(choice))
        return self._outputs[repr(choice)]

    def _with(self, choice: _Choice) -> Installation:
        stand_ins = (Layer(key, value) for key, value in choice.items())
        return replace(self._installation, declared=(*self._installation.declared, *stand_ins))

    def _any_bears(self, own: _Render, other: _Render) -> bool:
        return any(bears_on_pods(document.kind, path) for document, path in _differing(own, other))

    def _is_section(self, key: FieldPath) -> bool:
        """A mapping that holds a count or a constraint cannot be tried out."""
        words = "|".join(["replica", "autoscal", *self._facts["fields_with_bearing"]])
        default = value_at(self._defaults, key)
        return type(default) is dict and bool(re.search(rf"'(?:{words})\w*': ", repr(default)))

    @staticmethod
    def _add(document: Document, path: FieldPath, key: FieldPath, *, bears: bool) -> None:
        if all(known.path != path or known.bears < bears for known in document.unknown):
            document.unknown += (UnknownField(path, key, bears),)


def _by_origin(documents: Sequence[Document]) -> _Render:
    """An object's name may rest on an unknown value, and its place in its template does not."""
    seen = Counter[Hashable]()
    found: _Render = {}
    for document in documents:
        seen[origin := (document.kind, document.template)] += 1
        found[origin, seen[origin]] = document
    return found


def _differing(own: _Render, other: _Render) -> Iterator[tuple[Document, FieldPath]]:
    for origin in (origin for origin in own if origin in other):
        for path, _, _ in differences(own[origin].data, other[origin].data):
            if path != _NAME:  # That stands for the whole object.
                yield own[origin], path


def _has_pods(document: Document) -> bool:
    return document.kind not in ("Job", "CronJob") and looks_like_a_workload(document)
