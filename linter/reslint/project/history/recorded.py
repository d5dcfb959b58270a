"""An object and its facts, as a line of a baseline has them."""

from collections.abc import Sequence
from typing import Any

from reslint.engine.fingerprint import ObjectId, ObjectIdentity
from reslint.project.history.facts import Facts
from reslint.project.history.renames import IndexedObject, Traits, words_in
from reslint.simulate.compare import Guarantees
from reslint.simulate.verdict import VERDICTS

RecordedObject = dict[str, Any]

#: The type of each key of a record and of its facts. A list holds texts.
_TYPES = {
    **dict.fromkeys(("target", "object", "file", "template", "content", "command"), str),
    **dict.fromkeys(("component", "environment", "combination"), str),
    **dict.fromkeys(("services", "parts", "behind", "uses", "spread_over", "needs"), list),
    **dict.fromkeys(("lacks", "outside_needs", "claims", "ports", "declared_ports"), list),
    "copies": list,
    **dict.fromkeys(("workload", "repeated", "starts"), bool),
    **dict.fromkeys(("verdict", "drain", "rollout"), str),
}


def named(indexed: IndexedObject) -> RecordedObject:
    """Return the keys by which a record, or a finding's entry, names its object."""
    about = {"target": indexed.target, "object": "/".join(filter(None, indexed.identity.object))}
    return about | ({"file": indexed.file} if indexed.file else {})


def object_of(record: RecordedObject) -> ObjectId:
    kind, _, rest = (record.get("object") or "").partition("/")
    namespace, slash, name = rest.partition("/")
    return ObjectId(kind, namespace, name) if slash else ObjectId(kind, None, rest)


def record_of(
    indexed: IndexedObject, facts: Sequence[Facts], template: str | None
) -> RecordedObject:
    more: RecordedObject = {
        "workload": indexed.is_workload,
        "repeated": bool(indexed.identity.file),
    }
    more |= {"template": template, **indexed.traits()._asdict(), "facts": list(map(_data, facts))}
    return named(indexed) | {key: value for key, value in more.items() if value}


def _data(facts: Facts) -> RecordedObject:
    figures = {key: value for key, value in facts.guarantees._asdict().items() if value is not None}
    return figures | {key: getattr(facts, key) for key in Facts._fields[1:] if getattr(facts, key)}


def read_record(record: RecordedObject, target: str | None) -> tuple[IndexedObject, list[Facts]]:
    """`target` is what its target is called today."""
    file, traits = record.get("file"), Traits(**_fields(record, Traits._fields))
    identity = ObjectIdentity(
        object_of(record), record.get("target"), file if record.get("repeated") else None
    )
    words, is_workload = words_in(target, file), bool(record.get("workload"))
    facts = [
        Facts(Guarantees(**_fields(data, Guarantees._fields)), **_fields(data, Facts._fields[1:]))
        for data in record.get("facts", ())
    ]
    return IndexedObject(identity, target, file, words, is_workload, lambda: traits), facts


def _fields(data: RecordedObject, keys: Sequence[str]) -> dict[str, Any]:
    values = ((key, data[key]) for key in keys if data.get(key) is not None)
    return {key: tuple(value) if isinstance(value, list) else value for key, value in values}


def is_record(record: object) -> bool:
    facts = record.get("facts", []) if isinstance(record, dict) else None
    return isinstance(facts, list) and all(map(_has_right_types, [record, *facts]))


def _has_right_types(data: object) -> bool:
    """A key that a later release has added is passed over."""
    if not isinstance(data, dict) or data.get("verdict") not in (None, *VERDICTS):
        return False
    types = dict.fromkeys(Guarantees._fields, int) | _TYPES
    known = ((value, types[key]) for key, value in data.items() if key in types)
    return all(_is_of_type(value, wanted) for value, wanted in known if value is not None)


def _is_of_type(value: Any, wanted: type) -> bool:
    items = value if isinstance(value, list) else ()
    return type(value) is wanted and all(isinstance(item, str) for item in items)
