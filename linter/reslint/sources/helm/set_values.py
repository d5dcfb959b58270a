"""Values given by path, as in Helm's `--set`."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from reslint.read.document import FieldPath

_STEP = re.compile(r"\[(\d{1,4})\]|((?:\\.|[^.\[\\])+)")
_ASSIGNMENT = re.compile(r"((?:\\.|[^=,\\])+)=(\{[^}]*\}|(?:\\.|[^,\\])*)")
_WORDS = {"true": True, "false": False, "null": None}


class SetValue(NamedTuple):
    """One value, and the key that it is given for."""

    key: FieldPath
    value: Any
    #: The way to it in the mapping that it came from.
    written: FieldPath = ()


def assignments(values: Mapping[str, Any]) -> Iterator[SetValue]:
    """One for each leaf. Only the top keys are paths, so labels below them keep their dots."""
    for key, value in values.items():
        yield from _leaves(SetValue(split_key(key), value, (key,)))


def flag_assignments(flag: str) -> Iterator[SetValue]:
    """What one `--set` flag sets."""
    for key, text in _ASSIGNMENT.findall(flag):
        is_list = text.startswith("{")
        value = [_typed(item) for item in text[1:-1].split(",")] if is_list else _typed(text)
        yield SetValue(split_key(key), value)


def as_set(text: str) -> Any:
    """The value that Helm's `--set` makes of this text."""
    is_list = text.startswith("{") and text.endswith("}")
    escaped = text if is_list else re.sub(r"(?<!\\),", r"\\,", text)
    return next(flag_assignments(f"key={escaped}")).value


def as_option(assignment: SetValue) -> str:
    """JSON keeps commas and types as they are; only `--set` gives a template a true integer."""
    steps = (
        f"[{step}]" if isinstance(step, int) else "." + re.sub(r"([.,=\[\\])", r"\\\1", step)
        for step in assignment.key
    )
    option = "--set" if type(assignment.value) is int else "--set-json"
    return f"{option}={''.join(steps)[1:]}={json.dumps(assignment.value)}"


def split_key(key: str) -> FieldPath:
    return tuple(int(index) if index else _unescaped(name) for index, name in _STEP.findall(key))


def _leaves(parent: SetValue) -> Iterator[SetValue]:
    if type(parent.value) is not dict or not parent.value:
        yield parent
        return
    for key, value in parent.value.items():
        yield from _leaves(SetValue((*parent.key, key), value, (*parent.written, key)))


def _typed(text: str) -> Any:
    if re.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})", text):
        return int(text)
    return _WORDS.get(text.lower(), _unescaped(text))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)
