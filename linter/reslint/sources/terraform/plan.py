"""The resources of a plan, as `tofu show -json` prints it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from reslint.errors import InputError, Location
from reslint.read.data import value_at
from reslint.read.document import Document, Field
from reslint.record import replace
from reslint.sources.terraform.language.values import Value, from_plain, masked, unknown
from reslint.sources.terraform.language.yaml_text import decoded
from reslint.sources.terraform.resource import Resource, deploys, facts

_KEY = re.compile(r'\[(?:"(?:\\.|[^"\\])*"|\d+)\]')


def planned_resources(content: bytes, path: str) -> Iterator[Resource]:
    at = Location(path)
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        data = None
    if type(data) is not dict or "planned_values" not in data:
        raise InputError("it is no plan in JSON; write one with `tofu show -json PLAN`", at)
    plan = Document(data, path, lambda _: at).root
    if plan["errored"].value:
        raise InputError("the plan failed, and so is not complete", at)
    configuration = plan["configuration"]
    blocks = dict(_resource_blocks(configuration["root_module"], ""))
    deferred = (entry["resource_change"] for entry in plan["deferred_changes"])
    for entry in (*plan["resource_changes"], *deferred):
        change, address, kind = entry["change"], entry["address"].text, entry["type"].text
        if entry["mode"].text == "managed" and deploys(kind) and change["after"]:
            marks = change["after_unknown"].value, change["after_sensitive"].value
            block = blocks.get(_KEY.sub("", address), Field(plan.document, (), None))
            body = _value(change["after"].value, *marks, block["expressions"].value)
            provider = configuration["provider_config"][block["provider_config_key"].text]
            name = re.sub(rf'(?<![^.])(?:module|{kind})\.|"', "", address)
            reference = f"{provider['name'].text}.{provider['alias'].text}".rstrip(".")
            yield Resource(kind, name, at, body.placed(at), provider=reference)


def _resource_blocks(module: Field, prefix: str) -> Iterator[tuple[str, Field]]:
    for resource in module["resources"]:
        yield prefix + resource["address"].text, resource
    for name, call in module["module_calls"].entries():
        yield from _resource_blocks(call["module"], f"{prefix}module.{name}.")


def _value(data: Any, is_unknown: Any, is_sensitive: Any, written: Any) -> Value:
    """The marks have the shape of the data, with `true` for all that lies below."""
    if is_unknown is True:
        return unknown("it is known only after apply")
    if is_sensitive is True:
        return _masked(_value(data, is_unknown, False, written))

    # The configuration lists what a block sets, and tells nothing of the parts of an argument.
    is_argument = type(written) is dict and bool({"references", "constant_value"} & written.keys())
    is_block = type(written) is dict and not is_argument

    def part(step: str | int) -> Value:
        inner, *marks = (value_at(own, (step,)) for own in (data, is_unknown, is_sensitive))
        configured = written if is_argument else value_at(written, (step,))
        return _value(inner, marks[0], marks[1], configured)

    if type(data) is list:
        return Value(list(map(part, range(len(data)))))
    if type(data) is not dict:
        return from_plain(data)
    marked = [key for key, mark in is_unknown.items() if mark] if type(is_unknown) is dict else []
    # What nobody wrote is unknown only because the API server will give it its default.
    needed = (k for k in marked if not is_block or k in written or k in facts()["never_computed"])
    return Value({key: part(key) for key in [*data, *needed]})


def _masked(value: Value) -> Value:
    """One secret marks a whole values file. Its keys and its counts are none."""
    if value.is_collection:
        return value.with_parts(_masked)
    document = decoded(value) if type(value.data) is str and "\n" in value.data else value
    return masked(replace(value, encoded=document) if document.is_mapping else value)
