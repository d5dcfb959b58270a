"""Every key that a chart knows of, whether or not its values file lists it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from reslint.read.document import FieldPath
from reslint.read.origin.scope import Scope

_REFERENCE = re.compile(r"\.Values((?:\.\w+)+)")
_DEEPEST = 8


def known_keys(scope: Scope) -> list[FieldPath]:
    """From one chart's values, schema and templates; `scope.family()` leads to its subcharts."""
    keys = list(_in_values(scope.chart.values.data, ()))
    with suppress(ValueError, RecursionError):
        keys += _in_schema(json.loads(scope.chart.read("values.schema.json")), ())
    for name in scope.templates:
        keys += [tuple(path.split(".")[1:]) for path in _REFERENCE.findall(scope.text_of(name))]
    placed = (key if key[0] == "global" else scope.prefix + key for key in keys)
    return list(dict.fromkeys(placed))


def _in_values(values: Any, parent: FieldPath) -> Iterator[FieldPath]:
    for name, value in values.items() if type(values) is dict else ():
        yield (*parent, name)
        yield from _in_values(value, (*parent, name))


def _in_schema(schema: Any, parent: FieldPath) -> Iterator[FieldPath]:
    properties = schema.get("properties") if type(schema) is dict else None
    for name, inner in properties.items() if type(properties) is dict else ():
        yield (*parent, name)
        if len(parent) < _DEEPEST:
            yield from _in_schema(inner, (*parent, name))
