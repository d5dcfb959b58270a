"""Calls a function. Those that only move values about are done here, so that lines survive."""

from collections.abc import Iterator

import reslint_schemas
from reslint.record import replace
from reslint.sources.terraform.language.console import Console, literal
from reslint.sources.terraform.language.types import as_number, as_set
from reslint.sources.terraform.language.values import (
    Deferred,
    EvaluationError,
    Value,
    first_unknown,
    masked,
    unknown,
)
from reslint.sources.terraform.language.yaml_text import with_lines, yaml_documents


def call(name: str, arguments: list[Value], console: Console) -> Value:
    if name.startswith("provider::kubernetes::manifest_decode") and arguments:
        if (documents := yaml_documents(arguments[0])).is_unknown:
            return documents
        objects = documents.with_parts(lambda text: call("yamldecode", [text], console))
        return objects if name.endswith("_multi") else element_of(objects, Value(0))
    if moved := _moved(name, arguments):
        return moved
    known = reslint_schemas.load("terraform")["functions"]
    if name not in known["pure"] and name not in known["carry_unknown_text"]:
        return unknown(f"{name}() is not known before Terraform runs")
    missing = first_unknown(arguments, deep=True)
    if missing and name not in known["carry_unknown_text"]:
        return missing
    cause = (missing.cause or "a value is unknown") if missing else ""
    result = console.ask(f"{name}({', '.join(map(literal, arguments))})", f"{name}()", cause)
    if name in ("yamlencode", "jsonencode"):
        return replace(result, encoded=arguments[0])
    if name in ("yamldecode", "jsondecode") and result.is_collection:
        return with_lines(result, arguments[0], cause)
    if name in known["return_sets"] and type(result.data) is list:
        return as_set(result)
    if name in ("indent", "chomp", "trimspace", "tostring", "tonumber", "tobool"):
        source = arguments[-1]
        keeps_lines = name != "trimspace" or not source.text[:1].isspace()
        return replace(result, at=source.at, lines=source.lines if keeps_lines else ())
    return result


def element_of(collection: Value, key: Value) -> Value:
    """`collection[key]`"""
    if missing := first_unknown([collection, key]):
        return missing
    if collection.is_mapping:
        found = collection.get(key.text)
        owner = collection.data.owner if isinstance(collection.data, Deferred) else ""
        if owner and found.data is None:
            return unknown(f"it comes from {owner}")
        if key.text in collection.data:
            return found.placed(collection.at)
    elif type(collection.data) is list and as_number(key) in range(len(collection.data)):
        item: Value = collection.data[int(as_number(key))]
        return item.placed(collection.at)
    raise EvaluationError("a key or an index does not exist")


def _moved(name: str, arguments: list[Value]) -> Value | None:
    missing = first_unknown(arguments)
    match name, arguments:
        case "sensitive", [value]:
            return masked(value)
        case "nonsensitive", [value]:
            return value
        case "yamldecode" | "jsondecode", [text] if text.encoded:
            return text.encoded
        case "coalesce", _:
            first = next((value for value in arguments if value.data not in (None, "")), None)
            types = {type(value.data) for value in arguments if not value.is_unknown}
            return first if len(types - {type(None)}) < 2 else None
        case "lookup", [collection, key, *default] if collection.is_mapping and not key.is_unknown:
            is_open = isinstance(collection.data, Deferred) and collection.data.owner
            if default and key.text not in collection.data and not is_open:
                return default[0]
            return element_of(collection, key)
        case _ if missing:
            return None
        case "merge", _ if all(value.is_mapping or value.data is None for value in arguments):
            return Value({key: part for v in arguments for key, part in (v.data or {}).items()})
        case "concat", _ if all(type(value.data) is list for value in arguments):
            return Value([part for value in arguments for part in value.data])
        case "flatten", [Value(list())]:
            parts = list(_flattened(arguments[0]))
            return first_unknown(parts) or Value(parts)
        case "element", [Value([_, *_] as items), index]:
            return element_of(arguments[0], Value(as_number(index) % len(items)))
        case "keys" | "values", [collection] if collection.is_mapping:
            return Value([key if name == "keys" else part for key, part in collection.entries()])
        case "length", [collection] if collection.is_collection and not collection.is_set:
            return Value(len(collection.data))
        case "toset" | "tolist" | "tomap", [collection] if collection.is_collection:
            types = {type(part.data) for part in collection.parts if not part.is_unknown}
            if types <= {str} or first_unknown([collection], deep=True):
                return as_set(collection) if name == "toset" else replace(collection, is_set=False)
    return None


def _flattened(value: Value) -> Iterator[Value]:
    for part in value.data:
        yield from _flattened(part) if type(part.data) is list else [part]
