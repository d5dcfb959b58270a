"""The values of a `helm_release`, as far as they are written out."""

from typing import Any

from reslint.errors import InputError
from reslint.read.mapping import read_mapping
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.sources.declaration import UNKNOWN, ValuesLayer
from reslint.sources.helm.set_values import as_set
from reslint.sources.terraform.hcl import FunctionCall, read_template


def values_of(
    root: RootFolder, body: dict[str, Any], folder: str
) -> tuple[tuple[ValuesLayer, ...], dict[str, Any]]:
    """The layers, and what is set over them, in the provider's order."""
    layers = [_layer(root, item, folder) for item in _items(body.get("values"))]
    assigned = {}
    for key in ("set", "set_list", "set_sensitive", "set_wo"):
        for entry in _items(body.get(key)):
            name = entry.get("name") if type(entry) is dict else None
            if type(name) is str and UNKNOWN not in name:
                assigned[name] = _set_value(entry.get("value"), entry.get("type") == "string")
            else:
                layers.append(None)
    return tuple(layers), assigned


def _items(value: Any) -> list[Any]:
    return value if type(value) is list else [] if value is None else [value]


def _set_value(value: Any, is_text: bool) -> Any:
    if type(value) is list:
        return [_set_value(item, is_text) for item in value]
    if type(value) in (FunctionCall, dict):
        return UNKNOWN
    text = value if type(value) is str else str(value).lower() if value is not None else "null"
    return text if is_text else as_set(text)


def _layer(root: RootFolder, item: Any, folder: str) -> ValuesLayer:
    match item:
        case FunctionCall("yamlencode" | "jsonencode", [values]):
            return _mapping(values)
        case FunctionCall("file", [str(name)]) if root.isfile(path := beside(folder, name)):
            return path
        case FunctionCall("templatefile", [str(name), _]) if root.isfile(
            path := beside(folder, name)
        ):
            return _layer(
                root, read_template(root.content_of(path).decode("utf-8-sig", "replace")), folder
            )
        case str(text):
            try:
                return _mapping(read_mapping(text.encode(errors="replace"), folder).data)
            except InputError:
                return None
    return None


def _mapping(values: Any) -> dict[str, Any] | None:
    plain = _plain(values)
    return plain if type(plain) is dict else None


def _plain(value: Any) -> Any:
    """A call is unknown, and so is a mapping with a key that is."""
    if type(value) is list:
        return list(map(_plain, value))
    if type(value) is dict and not any(UNKNOWN in key for key in value):
        return {key: _plain(item) for key, item in value.items()}
    return UNKNOWN if type(value) in (dict, FunctionCall) else value
