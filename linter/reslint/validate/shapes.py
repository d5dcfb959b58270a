"""Turns the schemas into checking functions, each when its field is first met.

One walk judges types, single values, and fields against each other. A sound value costs no
path and no message: faults gather their path on the way out.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from reslint.validate import scalars
from reslint.validate.checks.registry import CHECKS
from reslint.validate.faults import FACTS, Fault, Stage, ValueCheck, missing, under
from reslint.validate.schemas import KINDS_KEY, SchemaNode, Schemas, reference
from reslint.validate.syntax import value_check

_SCALAR_DEFINITIONS: dict[str, ValueCheck] = {
    "IntOrString": scalars.int_or_string,
    "Quantity": scalars.quantity,
}
_FORMATS: dict[str, ValueCheck] = {
    "byte": scalars.base64,
    "date-time": scalars.timestamp,
    "int32": scalars.integer(32),
    "int64": scalars.integer(64),
}
_TYPES: dict[str, ValueCheck] = {
    "boolean": scalars.boolean,
    "integer": scalars.integer(64),
    "number": scalars.number,
    "string": scalars.string,
}
# The server writes the first itself, and the reader may skip the second.
_UNREAD = {("ObjectMeta", "managedFields"), ("CustomResourceDefinitionVersion", "schema")}
# Our tables go by short names, which these groups use again for other things.
_SCHEMA_ONLY_GROUPS = ("flowcontrol", "resource")
#: `unknown.explain` words it, once the whole path is known.
_UNKNOWN_FIELD = (Fault((), "", "", Stage.UNKNOWN_FIELD),)
_EMPTY: tuple[object, ...] = (None, "", [])


@cache
def checker(schemas: Schemas, name: str) -> ValueCheck:
    """The check for the definition of this name."""
    definition = schemas.definition(name)
    if "properties" in definition:
        return _struct(schemas, name)
    return _SCALAR_DEFINITIONS.get(name.rpartition(".")[2]) or _compile(schemas, definition)


def _compile(schemas: Schemas, node: SchemaNode) -> ValueCheck:
    if name := reference(node):
        return checker(schemas, name)
    if "items" in node:
        is_struct = bool(schemas.properties(reference(node["items"])))
        return _list(_compile(schemas, node["items"]), is_struct)
    if node.get("additionalProperties"):
        return _mapping(_compile(schemas, node["additionalProperties"]))
    return _FORMATS.get(node.get("format", "")) or _TYPES.get(_type_of(node), _anything)


def _type_of(node: SchemaNode) -> str:
    declared = node.get("type", "")
    return str(declared[0] if type(declared) is list else declared)


def _anything(_value: object) -> Sequence[Fault]:
    return ()


def _list(check_item: ValueCheck, of_structs: bool) -> ValueCheck:
    def check(value: Any) -> Sequence[Fault]:
        if type(value) is not list:
            return scalars.wrong_type(value, "a list", "Start each item with '- '; none is [].")
        faults: list[Fault] = []
        for index, item in enumerate(value):
            if item is not None:
                if found := check_item(item):
                    faults += under(found, index)
            elif of_structs and (found := check_item({})):
                # A null item is not dropped: it is decoded as an item with no fields.
                faults.append(Fault((index,), "is empty", "Remove the item.", found[0].stage))
        return faults

    return check


def _mapping(check_item: ValueCheck) -> ValueCheck:
    def check(value: Any) -> Sequence[Fault]:
        if type(value) is not dict:
            return _not_a_mapping(value)
        faults: list[Fault] = []
        for key, item in value.items():
            if item is not None and (found := check_item(item)):
                faults += under(found, key)
        return faults

    return check


def _not_a_mapping(value: object) -> list[Fault]:
    return scalars.wrong_type(value, "a mapping", "Write `key: value` lines, no '- '; none is {}.")


def _struct(schemas: Schemas, name: str) -> ValueCheck:
    definition, minor = schemas.definition(name), schemas.minor
    properties, title = schemas.properties(name), _title(name)
    values = {key: value_check(asked) for key, asked in FACTS["values"].get(title, {}).items()}
    cross_check = CHECKS.get(title)
    required = _required(definition, title)
    free_strings = {
        key
        for key, node in properties.items()
        if _type_of(node) == "string" and "format" not in node and key not in values
    }
    compiled: dict[str, ValueCheck] = {}

    def compile_field(key: str) -> ValueCheck:
        if key not in properties:
            return lambda _: _UNKNOWN_FIELD
        unread = (title, key) in _UNREAD or (key == "status" and KINDS_KEY in definition)
        compiled[key] = _anything if unread else _compile(schemas, properties[key])
        return compiled[key]

    def check(value: Any) -> Sequence[Fault]:
        if type(value) is not dict:
            return _not_a_mapping(value)
        faults: list[Fault] = []
        coherent = True
        for key, item in value.items():
            if item is None:
                if key not in properties:
                    faults += under(_UNKNOWN_FIELD, key)
            elif type(item) is str and key in free_strings:
                continue
            elif found := (compiled.get(key) or compile_field(key))(item):
                faults += under(found, key)
            elif key in values and (found := values[key](item)):
                faults += under(found, key)
                coherent = False
        # What follows from a malformed field would only repeat its cause.
        if faults and any(fault.stage <= Stage.SHAPE for fault in faults):
            return faults
        for key in required:
            if not value.get(key) and value.get(key) in _EMPTY:
                absent = (key for key in required if value.get(key) in _EMPTY)
                return faults + [missing(key, stage=Stage.SHAPE) for key in absent]
        if cross_check and coherent:
            faults += cross_check(value, minor)
        return faults

    return check


def _title(name: str) -> str:
    """The name under which our tables know a definition; "" for one that only its schema judges."""
    group, version, title = name.split(".")[-3:]
    is_stable = version in ("v1", "v2", "v2beta2")
    return title if is_stable and group not in _SCHEMA_ONLY_GROUPS else ""


def _required(definition: SchemaNode, title: str) -> tuple[str, ...]:
    declared = [
        key
        for key in (definition.get("required", ()) if title else ())
        if key not in FACTS["optional"].get(title, ())
        and _type_of(definition["properties"][key]) not in ("integer", "boolean")
    ]
    return tuple(dict.fromkeys((*declared, *FACTS["required"].get(title, ()))))
