"""The objects of fixtures/invalid: the table of known answers, and blind changes to every field."""

import copy
import json
from typing import NamedTuple

import yaml

from reslint.errors import Location
from reslint.read.document import Document
from reslint.validate import refusals
from tests.support import FIXTURES

FOLDER = FIXTURES / "invalid"
VALID = {obj["kind"]: obj for obj in yaml.safe_load_all((FOLDER / "valid.yaml").read_text())}

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_SHORT = {
    "pod": "spec.template.spec",
    "app": "spec.template.spec.containers.0",
    "spread": "spec.template.spec.topologySpreadConstraints.0",
    "node": f"spec.template.spec.affinity.nodeAffinity.{_REQUIRED}",
    "apart": f"spec.template.spec.affinity.podAntiAffinity.{_REQUIRED}.0",
}
_REPLACEMENTS = {
    str: ["", "other", "Not valid!", 7],
    int: [0, -1, 70000, "7"],
    bool: [True, "true"],
    list: [[], [None], {}],
    dict: [{}, []],
}


class Case(NamedTuple):
    name: str
    data: dict
    is_refused: bool


def table():
    return [
        Case(f"{kind} {json.dumps(changes)}", changed(kind, changes), answer == "refused")
        for kind, answers in yaml.safe_load((FOLDER / "cases.yaml").read_text()).items()
        for answer, cases in answers.items()
        for changes in cases
    ]


def changed(kind, changes):
    data = VALID[kind]
    for dotted, value in changes.items():
        head, *rest = dotted.split(".")
        steps = [*_SHORT.get(head, head).split("."), *rest]
        data = replaced(data, [int(step) if step.isdigit() else step for step in steps], value)
    return data


def replaced(data, path, value):
    if not path:
        return value
    result = copy.copy(data)
    result[path[0]] = replaced(data[path[0]], path[1:], value) if path[1:] else value
    return result


def fields(value, path=()):
    """The path and the value of everything below this value."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key), item
            yield from fields(item, (*path, key))


def mutants():
    """Each valid object with one field nulled, emptied, out of range or of another type."""
    return [
        (f"{kind} {'.'.join(map(str, path))}={json.dumps(new)}", replaced(data, path, new))
        for kind, data in VALID.items()
        for path, old in fields(data)
        if path[0] not in ("apiVersion", "kind")
        for new in (None, *_REPLACEMENTS[type(old)])
    ]


def document(data, template=None):
    return Document(data, "-", lambda _: Location("-"), template)


def refused(data, version="1.34"):
    return list(refusals(document(data), version))
