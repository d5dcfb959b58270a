"""Turns a typed resource, such as `kubernetes_deployment_v1`, into the object that it creates.

The provider names each field after the API's, in snake case, and a list's block in the singular.
So the API's own schema tells each field's name and type.
"""

import json
import re
from contextlib import suppress
from functools import cache
from typing import Any

from reslint.config.versions import definitions_file
from reslint.record import replace
from reslint.sources.terraform.language.types import as_bool, as_number
from reslint.sources.terraform.language.values import EvaluationError, Value, from_plain
from reslint.sources.terraform.resource import Resource, facts

_CPU_TARGET = "target_cpu_utilization_percentage"


def typed_object(resource: Resource, api_version: str, kind: str, kubernetes: str) -> Value:
    spec = _single(resource.body.get("spec"))
    if spec.get(_CPU_TARGET).data and not spec.get("metric").data:
        api_version = "autoscaling/v1"
    schemas = _Schemas.of(kubernetes)
    found = schemas.converted(resource.body, {"$ref": schemas.name_of(api_version, kind)})
    header = {"apiVersion": facts()["older_apis"].get(resource.type, api_version), "kind": kind}
    return replace(found, data={**from_plain(header).data, **found.data})


class _Schemas:
    def __init__(self, definitions: dict[str, Any]) -> None:
        self._definitions = definitions

    @staticmethod
    @cache
    def of(kubernetes: str) -> "_Schemas":
        with open(definitions_file(kubernetes), "rb") as file:
            return _Schemas(json.load(file)["$defs"])

    def name_of(self, api_version: str, kind: str) -> str:
        group, _, version = api_version.rpartition("/")
        return f"io.k8s.api.{group.partition('.')[0] or 'core'}.{version}.{kind}"

    def converted(self, value: Value, schema: dict[str, Any]) -> Value:
        name = schema.get("$ref", "").rpartition("/")[2]
        schema = self._definitions.get(name, schema)
        if value.is_unknown:
            return value
        if "items" in schema:
            items = value.data if type(value.data) is list else [value]
            return Value([self.converted(item, schema["items"]) for item in items], value.at)
        if "properties" in schema:
            return self._object(_single(value), schema["properties"], name.rpartition(".")[2])
        if type(inner := schema.get("additionalProperties")) is dict:
            if not (value := _single(value)).is_mapping:
                return value
            given = ((key, part) for key, part in value.data.items() if part.data is not None)
            return replace(value, data={key: self.converted(part, inner) for key, part in given})
        with suppress(EvaluationError):  # `invalid-manifest` reports it.
            return replace(value, data=_scalar(value, name, schema))
        return value

    def _object(self, block: Value, properties: dict[str, Any], name: str) -> Value:
        if block.data is not None and not block.is_mapping:
            return block
        written = dict(block.data or {})
        for key in written.keys() & facts()["inlined"]:
            written |= inner.data if (inner := _single(written.pop(key))).is_mapping else {}
        fields = {field.lower(): field for field in properties}
        found = from_plain(facts()["defaults"].get(name, {})).data
        for key, value in written.items():
            is_unset = value.data in (0, "0") and key in facts()["zero_is_unset"]
            if value.data in (None, "", []) or is_unset or key == "status":
                continue
            word, other = key.replace("_", ""), facts()["renamed"].get(key, "").lower()
            # What has no field, such as `wait_for_rollout`, is for the provider alone.
            for spelling in (word, f"{word}s", f"{word[:-1]}ies", other):
                if field := fields.get(spelling):
                    found[field] = self.converted(value, properties[field])
                    break
        return Value(found, block.at)


def _single(value: Value) -> Value:
    """A block that may stand once is still a list."""
    return value.data[0].placed(value.at) if type(value.data) is list and value.data else value


def _scalar(value: Value, name: str, schema: dict[str, Any]) -> Any:
    """The provider takes many numbers as strings, and file modes in octal."""
    if name.endswith("IntOrString"):
        return int(value.text) if re.fullmatch(r"-?[0-9]{1,10}", value.text) else value.text
    if "integer" in schema.get("type", ()):
        return int(value.text, 8) if re.fullmatch(r"0[0-7]{3}", value.text) else as_number(value)
    return as_bool(value) if "boolean" in schema.get("type", ()) else value.text
