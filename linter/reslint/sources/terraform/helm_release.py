"""A `helm_release`, as `getValues` and `chartPathOptions` of the Helm provider read it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from reslint.errors import Location
from reslint.read.document import Document, FieldPath
from reslint.read.paths import beside
from reslint.record import replace
from reslint.sources.declaration import OVERRIDDEN, UNKNOWN, Declaration, Reason
from reslint.sources.helm.set_values import parse_set_string, parse_set_value
from reslint.sources.helm.values_file import Layer
from reslint.sources.release.description import ChartReference, HelmRelease
from reslint.sources.release.layers import computed_layer, file_layer, set_layer, unread_layer
from reslint.sources.release.target import deploying
from reslint.sources.stand_ins import as_name
from reslint.sources.terraform.language.files import Files, OutsideError
from reslint.sources.terraform.language.values import Value, first_unknown, masked
from reslint.sources.terraform.language.yaml_text import decoded
from reslint.sources.terraform.resource import NOT_KNOWN, Resource

_OUTSIDE = Reason("the chart lies outside the repository", "add --allow-commands, or")
#: In the provider's order.
_SETS = ("set", "set_list", "set_sensitive", "set_wo")


def helm_declaration(bare: Declaration, resource: Resource, files: Files) -> Declaration:
    body = resource.body
    chart, repository, version = map(body.get, ("chart", "repository", "version"))
    if missing := first_unknown([chart, repository, version]):
        return replace(bare, obstacle=NOT_KNOWN.about(f"its chart: {missing.cause}"))
    if not _text(chart):
        return replace(bare, obstacle=NOT_KNOWN.about("it names no chart"))
    try:
        reference = _reference(
            _text(chart).strip(), _text(repository), _text(version).strip(), files
        )
    except OutsideError:
        return replace(bare, obstacle=_OUTSIDE)
    name, namespace = (as_name(_text(body.get(key))) for key in ("name", "namespace"))
    layers = _layers(body, resource.at, files)
    release = HelmRelease(name, namespace or "default", reference, tuple(layers))
    declaration = deploying(bare, release)
    if body.get("postrender").data:  # It is a program.
        return replace(declaration, obstacle=OVERRIDDEN, make_target=None)
    return declaration


def local_chart(resource: Resource, files: Files) -> str | None:
    """The chart of this repository that it names, if any."""
    if (chart := resource.body.get("chart")).is_unknown or not _text(chart):
        return None
    with suppress(OutsideError):
        reference = _reference(_text(chart).strip(), "", "", files)
        return reference.chart if reference.is_local else None
    return None


def _reference(chart: str, repository: str, version: str, files: Files) -> ChartReference:
    if "://" in chart or "://" in repository:
        return ChartReference(chart, None if "://" in chart else repository, version or None)
    written = f"{repository}/{chart}" if repository and "/" not in chart else chart
    alias, _, name = written.partition("/")
    is_path = not re.fullmatch(r"\w[\w.-]*/[\w.-]+", written) or written.endswith(".tgz")
    if is_path or files.root.lexists(beside(files.folder, alias)):
        return ChartReference(files.resolve(written))
    return ChartReference(name, alias, version or None)  # It is one of `helm repo add`.


def _layers(body: Value, home: Location, files: Files) -> Iterator[Layer]:
    for text in _items(body.get("values")):
        values = decoded(text) if text.data is not None else Value({})
        if text.file:
            yield file_layer(files.root, text.file)
        elif values.is_mapping:
            yield computed_layer(values.plain, partial(_locate, values, text.at or home))
        elif values.data is not None:
            yield unread_layer(f"an item of values: {values.cause or 'it is no YAML mapping'}")
    # An absent value belongs in the resource, as other releases may read the same files.
    yield computed_layer({}, lambda _: home)
    for key in _SETS:
        for entry in _items(body.get(key)):
            name, value = entry.get("name"), entry.get("value")
            if entry.is_unknown or name.is_unknown:
                yield unread_layer(f"{key}: {entry.cause or name.cause}")
                continue
            if _assigns_further_keys(value, _text(entry.get("type"))):
                yield unread_layer(f"{key}: a comma that is not escaped sets a further key")
            value = masked(value) if key in ("set_sensitive", "set_wo") else value
            at = Document({}, "", partial(_locate, Value(None), value.at or entry.at or home)).root
            yield set_layer(_text(name), _set_value(value, _text(entry.get("type"))), at)


def _assigns_further_keys(value: Value, value_type: str) -> bool:
    """The provider reads `name=value` as Helm reads `--set`."""
    text = "" if value.is_unknown or value_type == "literal" else _text(value)
    return not text.startswith("{") and bool(re.search(r"(?<!\\),[^,]+=", text))


def _set_value(value: Value, value_type: str) -> object:
    if type(value.data) is list:
        items = ",".join(_text(item) for item in value.data if item.data is not None)
        return parse_set_value(f"{{{items}}}")
    if value.is_unknown:
        return UNKNOWN
    if value_type == "literal":
        return decoded(Value(f"value: {_text(value)}")).get("value").plain
    return (parse_set_string if value_type == "string" else parse_set_value)(_text(value))


def _items(value: Value) -> list[Value]:
    """Version 2 of the provider has blocks where version 3 has lists. Both give a list here."""
    if type(value.data) is list:
        return [item.placed(value.at) for item in value.data]
    return [] if value.data is None else [value]


def _text(value: Value) -> str:
    return "" if value.data is None or value.is_collection else value.text


def _locate(values: Value, otherwise: Location, path: FieldPath) -> Location:
    return values.locate(path) or otherwise
