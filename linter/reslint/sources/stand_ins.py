"""Puts something valid in the place of each unknown field of an object, and tells which."""

import re
from typing import Any

import reslint_schemas
from reslint.read.data import ABSENT, with_texts
from reslint.read.document import Document, FieldPath, UnknownField
from reslint.sources.declaration import UNKNOWN, bears_on_pods, unknown_keys
from reslint.sources.registry import kind_for_group


class StandIns:
    """The data of one object, without UNKNOWN."""

    def __init__(self, data: dict[str, Any]) -> None:
        self._kind = str(data.get("kind"))
        self._facts = reslint_schemas.load("deployers")["stand_ins"]
        self.unknown: list[UnknownField] = []
        self.data = self._known(data, ())

    def _known(self, data: Any, path: FieldPath) -> Any:
        if path and path[-1] in self._facts["left_out_whole"] and any(unknown_keys(data)):
            # With a made-up label, no node would take the pods.
            self.unknown.append(UnknownField(path, path, bears_on_pods(self._kind, path)))
            return ABSENT
        if type(data) is dict:
            pairs = ((key, self._known(inner, (*path, key))) for key, inner in data.items())
            return {key: inner for key, inner in pairs if inner is not ABSENT}
        if type(data) is list:
            items = (self._known(inner, (*path, index)) for index, inner in enumerate(data))
            return [item for item in items if item is not ABSENT]
        if type(data) is not str or UNKNOWN not in data:
            return data
        key = next((step for step in reversed(path) if type(step) is str), "")
        is_in_texts = any(step in self._facts["maps_of_texts"] for step in path[-2:-1])
        is_text = data != UNKNOWN or is_in_texts or re.fullmatch(self._facts["texts"], key)
        is_section = not is_text and key in self._facts["sections"]
        # An item that is left out must not lend its place to the next.
        at = path[:-1] if type(path[-1]) is int and not is_text else path
        self.unknown.append(UnknownField(at, at, is_section or bears_on_pods(self._kind, path)))
        return as_name(data) if is_text else self._facts["required"].get(key, ABSENT)


def mark_hidden(document: Document) -> None:
    """Mark the fields that SOPS hides, or that rest on an unknown variable.

    What a source reads further keeps its UNKNOWN. The rest gets something valid instead.
    """
    if document["sops"]["mac"]:
        own = {key: value for key, value in document.data.items() if key != "sops"}
        document.data = with_texts(own, lambda text: UNKNOWN if text.startswith("ENC[") else text)
    if not any(unknown_keys(document.data)):
        return
    is_data = document.kind in ("ConfigMap", "Secret")
    is_read_further = is_data or kind_for_group(document.group).reads_unknown
    keys = ("spec", "data", "stringData") if is_read_further else ()
    kept = {key: document.data.pop(key) for key in keys if key in document.data}
    known = StandIns(document.data)
    document.data = known.data | kept
    document.unknown += (*known.unknown, *(UnknownField(k, k, False) for k in unknown_keys(kept)))


def as_name(text: str) -> str:
    """A name that is partly unknown is still a valid one, and equal to its other mentions."""
    return text.replace(UNKNOWN, "unknown")
