"""The ways to write down a layer of a release's values."""

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Any

from reslint.errors import InputError, Location
from reslint.read.data import value_at
from reslint.read.document import Document, Field, FieldPath
from reslint.read.embedded import embedded_locations
from reslint.read.mapping import read_mapping
from reslint.read.root import RootFolder
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.set_values import split_key
from reslint.sources.helm.values_file import Layer, merged, overlaid, read_values
from reslint.sources.release.description import PackagedValues


def unread_layer(cause: str) -> Layer:
    """Values that cannot be read at all. The cause quotes none of them."""
    return Layer((), None, gap=cause)


def is_values_text(text: str) -> bool:
    """Whether it is YAML with a mapping, or nothing, in each document."""
    try:
        for part in re.split(r"(?m)^---", text):
            read_mapping(part.encode(errors="replace"), "")
    except InputError:
        return False
    return True


def file_layer(root: RootFolder, path: str) -> Layer:
    """A values file. One that is missing or broken fails the release when that is rendered."""
    document = read_values(root.content_of(path), path)
    return Layer((), document.data, document.root, path)


def subtree_layer(root: RootFolder, values: Field) -> Layer:
    """A mapping in an object, or YAML in one of its strings. It may be absent."""
    if type(values.value) is dict or values.value in (None, ""):
        return Layer((), values.value or {}, values)
    if not (values.text and is_values_text(values.text)):
        return unread_layer(f"{values.path[-1]} is no YAML mapping")
    inner = read_values(values.text.encode(errors="replace"), values.document.path)
    return computed_layer(
        inner.data, lambda key: embedded_locations(root, values)(inner.locate(key))
    )


def set_layer(key: str, value: Any, at: Field | None = None) -> Layer:
    """One value, at a path in the syntax of `--set`. `parse_set_value` gives a text its type."""
    return Layer(split_key(key), value, at)


def computed_layer(values: dict[str, Any], locate: Callable[[FieldPath], Location]) -> Layer:
    """Values that a program worked out. `locate` gives a key's line, or its nearest parent's."""
    return Layer((), values, Document(values, "", locate).root)


def packaged_layer(chart: Chart, values: PackagedValues) -> Layer:
    """The files of a fetched chart, laid over each other. Raises InputError."""
    held, files = set(chart.loaded_names()), []
    for name in map(posixpath.normpath, values.names):
        if name in held:
            files.append(Layer((), read_values(chart.read(name), name).data))
        elif not values.may_be_missing:
            raise InputError(f"the chart has no values file {name}")
    layers = in_place_of_defaults(chart, files) if values.replace_defaults else files
    return Layer((), merged(layers))


def in_place_of_defaults(chart: Chart, files: Sequence[Layer]) -> tuple[Layer, ...]:
    """The layers that give a chart these files for its values.yaml."""
    return Layer((), _undone(chart.values.data, merged(files), _subchart_defaults(chart))), *files


def _undone(defaults: dict[str, Any], given: Any, below: Any) -> dict[str, Any]:
    """For each default that is not given again, a subchart's own; else a null, which drops it."""
    found = {}
    for key, value in defaults.items():
        own, lower = value_at(given, (key,)), value_at(below, (key,))
        if type(value) is dict and dict in (type(own), type(lower)):
            found[key] = _undone(value, own, lower)
        elif own is None:
            found[key] = lower
    return found


def _subchart_defaults(chart: Chart) -> dict[str, Any]:
    return {
        key: overlaid(_subchart_defaults(subchart), subchart.values.data)
        for key, subchart, _ in chart.subcharts
    }
