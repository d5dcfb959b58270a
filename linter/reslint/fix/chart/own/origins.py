"""The line of a template that writes each key of an object, as Helm itself shows it.

A copy of the chart gets one more key, a marker, above each key of interest. It lands in the same
mapping whatever `range`, `include` or merge lies between. Its value tells which part of the values
each variable holds there: Go prints a map's address, and one more template lists those.
"""

import base64
import json
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from reslint.fix.chart.own.copy import EditedFiles
from reslint.fix.chart.own.edit import LineEdit, edited
from reslint.fix.chart.own.text import TemplateLine, TemplateText, is_in_definition
from reslint.fix.chart.ownership import Ownership
from reslint.fix.plan.side_effects import ObjectIndex
from reslint.read.data import value_at
from reslint.read.document import Document, FieldPath
from reslint.sources.helm.chart import is_partial
from reslint.sources.helm.template.scope import ChartScope
from reslint.sources.source import LoadedTarget

#: By expression: the key of the values that it holds, or else its text.
Holdings = dict[str, FieldPath | str]
_MARKER = "reslint-marker-"
_TABLE_KIND = "ReslintAddresses"
_PROBES = """\
{{- define "reslint.describe" }}
{{- $found := index . 0 }}{{ $name := index . 1 }}{{ $value := index . 2 }}{{ $deep := index . 3 }}
{{- if kindIs "string" $value }}{{ $_ := set $found $name (print "=" (trunc 64 $value)) }}
{{- else if kindIs "map" $value }}{{ $_ := set $found $name (printf "%p" $value) }}
{{- range $key, $inner := $value }}
{{- if or (eq (print $key) "Values") (and $deep (lt (len $value) 40)) }}
{{- include "reslint.describe" (list $found (print (trimSuffix "." $name) "." $key) $inner false) }}
{{- end }}{{ end }}
{{- else if and $deep (kindIs "slice" $value) }}{{ range $index, $inner := $value }}
{{- include "reslint.describe" (list $found (printf "(index %s %d)" $name $index) $inner false) }}
{{- end }}{{ end }}{{ end }}
{{- define "reslint.scope" }}{{ $found := dict }}{{ range $name, $value := . }}
{{- $_ := include "reslint.describe" (list $found $name $value true) }}
{{- end }}{{ toJson $found | b64enc }}{{ end }}
{{- define "reslint.addresses" }}
{{- $found := index . 0 }}{{ $path := index . 1 }}{{ $value := index . 2 }}
{{- if kindIs "map" $value }}{{ $_ := set $found (printf "%p" $value) $path }}{{ end }}
{{- if and (lt (len $path) 6) (or (kindIs "map" $value) (kindIs "slice" $value)) }}
{{- range $step, $inner := $value }}
{{- include "reslint.addresses" (list $found (append $path $step) $inner) }}
{{- end }}{{ end }}{{ end }}
{{- $found := dict }}{{ $_ := include "reslint.addresses" (list $found list .Values) }}
apiVersion: v1
kind: ReslintAddresses
metadata: {name: table}
table: {{ toJson $found | b64enc }}
"""


class TemplateFile(NamedTuple):
    """A template that may be edited."""

    #: The real path.
    path: str
    scope: ChartScope
    #: From its chart's root.
    name: str
    text: TemplateText


class KeyOrigin(NamedTuple):
    """The line that writes a key, and what the expressions there stand for."""

    file: TemplateFile
    number: int
    holdings: Holdings
    #: The same for each other time that the line is rendered.
    elsewhere: list[Holdings]

    @property
    def line(self) -> TemplateLine:
        return self.file.text.lines[self.number]


class OwnTemplates:
    """The templates of one release that are the user's own."""

    def __init__(self, top: ChartScope, ownership: Ownership, read: Callable[[str], bytes]) -> None:
        self.top, self.ownership, self.read = top, ownership, read

    @cached_property
    def files(self) -> list[TemplateFile]:
        found: dict[str, TemplateFile] = {}
        for scope in self.top.family():
            for name in (name for name in scope.templates if not name.endswith(".txt")):
                if (path := self.ownership.file_of(scope, name)) and path not in found:
                    found[path] = TemplateFile(path, scope, name, TemplateText(self.read(path)))
        return list(found.values())

    def scope_of(self, document: Document) -> tuple[ChartScope, str]:
        """The chart or subchart that renders it, and its template there."""
        return self.top.find((document.template or "").partition("/")[2]) or (self.top, "")

    def marked(
        self, keys: Collection[str], documents: Collection[Document], sign: str
    ) -> EditedFiles:
        """The files with markers at these keys.

        Those are in the objects' own templates, and in each named template that has the sign.
        """
        own = {self.ownership.file_of(*self.scope_of(document)) for document in documents}
        files = {}
        for index, file in enumerate(self.files):
            is_own = file.path in own
            lines = enumerate(file.text.lines)
            edits = [
                _marking(file.path, index, number, line)
                for number, line in lines
                if line.key in keys and not (line.is_trimmed and line.margin)
                if is_own or is_in_definition(line) or is_partial(file.name)
                if is_own or not sign or sign in file.text.document_around(number)
            ]
            if edits:
                files[file.path] = edited(self.read(file.path), edits)
        folder = os.path.dirname(self.ownership.file_of(self.top, "Chart.yaml") or "")
        return files | {os.path.join(folder, "templates", "reslint-probes.yaml"): _PROBES.encode()}


def _marking(path: str, file: int, number: int, line: TemplateLine) -> LineEdit:
    pairs = " ".join(f'"{name}" {name}' for name in (".", "$", *line.variables))
    marker = f'{_MARKER}{file}-{number}: {{{{ include "reslint.scope" (dict {pairs}) }}}}'
    lines = line.text[: line.column] + marker, " " * line.column + line.text[line.column :]
    return LineEdit(path, number, number + 1, lines)


class Origins:
    """What the render of the marked templates shows."""

    def __init__(self, templates: OwnTemplates, marked: LoadedTarget) -> None:
        self._files, documents = templates.files, marked.reading.documents
        self._objects = ObjectIndex(documents)
        tables = (found.data["table"] for found in documents if found.kind == _TABLE_KIND)
        self._addresses = _decoded(next(tables, ""))
        self._uses: dict[str, list[dict[str, Any]]] = defaultdict(list)
        for mapping in (inner for document in documents for inner in _mappings(document.data)):
            for marker in (key for key in mapping if key.startswith(_MARKER)):
                self._uses[marker].append(mapping)

    def rendered(self, document: Document, path: FieldPath, default: Any = None) -> Any:
        """A field of an object, with its markers."""
        marked = self._objects.counterpart(document)
        return value_at(marked.data, path, default) if marked else default

    def keys_in(self, document: Document, path: FieldPath) -> dict[str, KeyOrigin]:
        """For a mapping of an object, each key that an editable line writes."""
        mapping, found = self.rendered(document, path), {}
        for marker in mapping if type(mapping) is dict else ():
            if marker.startswith(_MARKER):
                file, number = map(int, marker.removeprefix(_MARKER).split("-"))
                others = (self._holdings(m[marker]) for m in self._uses[marker] if m is not mapping)
                origin = KeyOrigin(
                    self._files[file], number, self._holdings(mapping[marker]), [*others]
                )
                found[origin.line.key or ""] = origin
        return found

    def of(self, document: Document, path: FieldPath) -> KeyOrigin | None:
        return self.keys_in(document, path[:-1]).get(str(path[-1]))

    def _holdings(self, probe: Any) -> Holdings:
        found: Holdings = {}
        for expression, held in _decoded(probe).items():
            if held in self._addresses:
                found[expression] = tuple(self._addresses[held])
            elif held.startswith("=") or expression.endswith(".Values"):
                found[expression] = held.removeprefix("=")
        return found


def _decoded(probe: Any) -> dict[str, Any]:
    with suppress(ValueError):
        return dict(json.loads(base64.b64decode(str(probe))))
    return {}


def _mappings(data: Any) -> Iterator[dict[str, Any]]:
    if type(data) is dict:
        yield data
    for inner in data.values() if type(data) is dict else data if type(data) is list else ():
        yield from _mappings(inner)
