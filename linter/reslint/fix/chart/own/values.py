"""Puts each value into the file where it counts, and each new key into the chart's own files."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from reslint.fix.chart.own.copy import EditedFiles
from reslint.fix.chart.own.edit import NewKey
from reslint.fix.chart.ownership import Ownership
from reslint.fix.chart.settings import enclosing_list
from reslint.fix.chart.values_file import Comments
from reslint.fix.files.data import UnsafeEditError, starts_with, with_value
from reslint.fix.files.dump import TextStyle, block
from reslint.fix.files.file import TextFile
from reslint.read.data import ABSENT, value_at
from reslint.read.document import FieldPath, format_path
from reslint.read.mapping import read_mapping
from reslint.read.paths import is_within
from reslint.sources.helm.template.scope import ChartScope
from reslint.sources.helm.values_file import Layer, merged, read_values

Setting = tuple[FieldPath, Any]
_PINNED = "Not the chart's default, which would harm this release."
_TYPES = {dict: "object", list: "array", bool: "boolean", str: "string"}


class ValuesFileLayer(NamedTuple):
    """A file of values."""

    name: str
    #: The real path; None if it may not be edited.
    path: str | None
    #: Where its values stand in those of the release.
    prefix: FieldPath
    data: Any

    def sets(self, key: FieldPath) -> bool:
        return starts_with(key, self.prefix) and Layer(self.prefix, self.data).sets(key)


def given_layers(
    paths: Iterable[str], ownership: Ownership, read: Callable[[str], bytes]
) -> list[ValuesFileLayer]:
    """The files that a release gives to Helm, the strongest first."""
    layers = []
    for name in (path for path in paths if "://" not in path):
        content = read(name)
        path = None if TextFile(content).is_signed else ownership.editable(name)
        layers.append(ValuesFileLayer(name, path, (), read_values(content, name).data))
    return layers[::-1]


def leaves_of(values: Any, path: FieldPath = ()) -> Iterator[Setting]:
    if type(values) is dict and (values or not path):
        for key, inner in values.items():
            yield from leaves_of(inner, (*path, key))
    else:
        yield path, values


class ValuesWriter:
    """The values files and the schemas of one release of the user's own chart."""

    def __init__(
        self,
        top: ChartScope,
        given: Sequence[ValuesFileLayer],
        ownership: Ownership,
        read: Callable[[str], bytes],
    ) -> None:
        self._top, self._given, self._ownership, self._read = top, given, ownership, read
        self._texts: dict[tuple[str, str], bytes] = {}

    def files(
        self, keys: Sequence[NewKey], settings: Iterable[Setting], pins: dict[str, list[Setting]]
    ) -> EditedFiles:
        """`pins` hold other releases back, by file. Raises UnsafeEditError."""
        wanted: dict[str, Any] = {}
        comments: dict[str, dict[FieldPath, str]] = {}

        def put(layer: ValuesFileLayer, key: FieldPath, value: Any) -> None:
            if layer.path is None:
                raise UnsafeEditError(f"{format_path(key)} is set in {layer.name}: change it there")
            data, inner = wanted.get(layer.path, layer.data), key[len(layer.prefix) :]
            if (outer := enclosing_list(inner)) and value_at(data, outer) is None:
                raise UnsafeEditError(f"{format_path(outer)} is a list that {layer.name} lacks")
            wanted[layer.path] = with_value(data, inner, value)

        for key in keys:
            home = self._home(key.path)
            put(home, key.path, key.default)
            comments.setdefault(home.path or "", {})[key.path[len(home.prefix) :]] = key.comment
        for path, value in settings:
            new = next((key.path for key in keys if starts_with(path, key.path)), None)
            layer = self._layer_for(path, self._home(new) if new else self._defaults[0])
            # Only a stronger file needs a null to take a key away.
            weaker = self._layers[self._layers.index(layer) + 1 :]
            is_gone = value is None and not any(other.sets(path) for other in weaker)
            put(layer, path, ABSENT if is_gone else value)
        for file, own in pins.items():
            layer = ValuesFileLayer(file, file, (), read_values(self._read(file), file).data)
            for pinned, value in own:
                put(layer, pinned, value)
                comments.setdefault(file, {})[pinned] = _PINNED
        wanted.update(self._schemas(keys))
        bases = {path: self._read(path) for path in wanted}
        for layer in self._given:
            if layer.path in wanted and _PINNED.encode() in bases[layer.path]:
                # This run may have held the release back until its own turn came.
                bases[layer.path] = self._top.chart.root.content_of(layer.path)
                notes = comments.setdefault(layer.path, {})
                wanted[layer.path] = self._unpinned(layer, bases[layer.path], wanted, notes)
        return {
            path: self._text(path, bases[path], data, comments.get(path, {}))
            for path, data in wanted.items()
        }

    def stays_in_its_file(self, key: FieldPath) -> bool:
        """Whether a new value for the key goes to the file that has today's."""
        layer = self._layer_for(key, self._defaults[0])
        return bool(layer.path and value_at(layer.data, key[len(layer.prefix) :]))

    def _unpinned(
        self,
        layer: ValuesFileLayer,
        today: bytes,
        wanted: dict[str, Any],
        notes: dict[FieldPath, str],
    ) -> Any:
        """A file's wanted values, less the new ones that it would inherit anyway."""
        weaker = reversed(self._layers[self._layers.index(layer) + 1 :])
        inherited = merged(Layer(x.prefix, wanted.get(x.path or "", x.data)) for x in weaker)
        data = written = read_values(today, layer.name).data
        own = wanted[layer.path or ""]
        for key, _ in leaves_of(written):
            if value_at(own, key, ABSENT) is ABSENT:
                data = with_value(data, key, ABSENT)
        for key, value in leaves_of(own):
            is_new = value_at(written, key, ABSENT) is ABSENT
            if not is_new or value != value_at(inherited, key):
                data = with_value(data, key, value)
                if is_new and value == value_at(layer.data, key, ABSENT):
                    notes[key] = _PINNED
        return data

    @cached_property
    def _defaults(self) -> list[ValuesFileLayer]:
        """The `values.yaml` of the chart, and then those of its subcharts."""
        layers = []
        for scope in self._top.family():
            path, own = self._ownership.file_of(scope, "values.yaml"), scope.chart.values
            data = read_values(self._read(path), path).data if path else own.data
            layers.append(ValuesFileLayer(own.path, path, scope.prefix, data))
        return layers

    @property
    def defaults(self) -> Any:
        return merged(Layer(layer.prefix, layer.data) for layer in reversed(self._defaults))

    @cached_property
    def _layers(self) -> list[ValuesFileLayer]:
        return [*self._given, *self._defaults]

    def _home(self, key: FieldPath) -> ValuesFileLayer:
        """Where a new key is declared: in a subchart only if that serves nothing else."""
        if outer := enclosing_list(key):
            return next((layer for layer in self._layers if layer.sets(outer)), self._defaults[0])
        top, paths = self._defaults[0], [layer.path for layer in self._defaults]
        folder = (top.path or "").removesuffix("values.yaml")
        own = [
            layer
            for layer in self._defaults[1:]
            if starts_with(key, layer.prefix) and layer.path and is_within(layer.path, folder)
            if paths.count(layer.path) == 1
        ]
        home = own[-1] if own else top
        # A component that only one environment has must not come to exist in the others.
        setters = [layer for layer in self._layers if layer.sets(key[:-1])]
        return setters[-1] if setters and setters[-1] in self._given else home

    def _layer_for(self, key: FieldPath, home: ValuesFileLayer) -> ValuesFileLayer:
        """The strongest file that sets it; else the release's last file, else the chart's."""
        outer, editable = enclosing_list(key), [layer for layer in self._given if layer.path]
        if editable and not outer:
            return next((layer for layer in self._given if layer.sets(key)), editable[0])
        stronger = (*self._given, self._defaults[0])
        return next((layer for layer in stronger if layer.sets(outer or key)), home)

    def _schemas(self, keys: Sequence[NewKey]) -> Iterator[tuple[str, Any]]:
        schemas: dict[str, Any] = {}
        for scope in self._top.family() if keys else ():
            path = self._ownership.file_of(scope, "values.schema.json")
            if path and scope.chart.read("values.schema.json"):
                with suppress(ValueError):
                    schema = schemas.get(path) or json.loads(self._read(path))
                    for key in (key for key in keys if starts_with(key.path, scope.prefix)):
                        is_own = self._home(key.path).prefix == scope.prefix
                        schema = _declaring(schema, key, key.path[len(scope.prefix) :], is_own)
                    schemas[path] = schema
        yield from schemas.items()

    def _text(self, path: str, content: bytes, data: Any, comments: Comments) -> bytes:
        if (known := (path, repr((data, comments, len(content))))) not in self._texts:
            file, document = TextFile(content), read_mapping(content, path)
            if document.data:
                file.change(document, data)
                self._texts[known] = _spaced(file.content(comments), content, comments)
            else:
                self._texts[known] = file.with_first_document(
                    block(data, TextStyle(comments=comments))
                )
        return self._texts[known]


def pins_for(keys: Iterable[FieldPath], today: Any, own: Any) -> Iterator[Setting]:
    """What a release with the values `own` must set, so that these keys stay as they are today."""
    for key in (enclosing_list(key) or key for key in keys):
        if value_at(own, key, ABSENT) is ABSENT:
            heads = (key[:depth] for depth in range(1, len(key)))
            new = (h for h in heads if value_at(today, h) is None and value_at(own, h) is None)
            cut = next(new, key)
            yield cut, value_at(today, cut)


def _spaced(new: bytes, old: bytes, comments: Comments) -> bytes:
    """A blank line above each new top-level key, in a file that sets its keys apart."""
    if re.search(rb"\n\r?\n[#\w]", old) and not re.search(rb": *[|>]\+", old):
        for text in (text for key, text in comments.items() if len(key) == 1):
            first = re.escape(text.partition("\n")[0].encode())
            new = re.sub(rb"(?<=\S)(\r?\n)(?=# " + first + b")", rb"\1\1", new)
    return new


def _declaring(schema: Any, key: NewKey, steps: FieldPath, is_own: bool) -> Any:
    """The schema with the key among the properties of its section, where that lists any."""
    at: FieldPath = ()
    for depth, step in enumerate(steps):
        at = _resolved(schema, at)
        node = value_at(schema, at)
        if type(node) is not dict:
            return schema
        if isinstance(step, int):
            at = (*at, "items")
        elif type(value_at(node, ("properties", step))) is dict:
            at = (*at, "properties", step)
        elif depth < len(steps) - 1 and (open_entry := _entry_for(node, step)):
            at = (*at, *open_entry)
        elif node.get("additionalProperties") is False or (is_own and "properties" in node):
            described = _description(key)
            for inner in reversed(steps[depth + 1 :]):
                described = {"type": "object", "properties": {inner: described}}
            return with_value(schema, (*at, "properties", step), described)
        else:
            return schema
    return schema


def _resolved(schema: Any, at: FieldPath) -> FieldPath:
    seen = set()
    while str(reference := value_at(schema, (*at, "$ref"))).startswith("#/") and at not in seen:
        seen.add(at)
        at = tuple(reference.split("/")[1:])
    return at


def _entry_for(node: dict[str, Any], name: str) -> FieldPath:
    """Where a schema describes the entries that it does not name."""
    for pattern in node.get("patternProperties") or ():
        with suppress(re.error):
            if re.search(pattern, name):
                return "patternProperties", pattern
    return ("additionalProperties",) if type(node.get("additionalProperties")) is dict else ()


def _description(key: NewKey) -> dict[str, Any]:
    described: dict[str, Any] = {"description": key.comment.replace("\n", " ")}
    # A number may become a percentage or a quantity, and a missing one has no type to go by.
    if type(key.default) in (dict, list, bool) or key.default == "":
        described["type"] = _TYPES[type(key.default)]
    elif key.path[-1] == "replicaCount":
        described["type"] = ["integer", "null"] if key.default is None else "integer"
    return described
