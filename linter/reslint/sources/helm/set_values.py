"""Values given by path, as in Helm's `--set`."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from reslint.read.document import Field, FieldPath
from reslint.sources.helm.values_file import Layer

_STEP = re.compile(r"\[(\d{1,4})\]|((?:\\.|[^.\[\\])+)")
_ASSIGNMENT = re.compile(r"((?:\\.|[^=,\\])+)=(\{[^}]*\}|(?:\\.|[^,\\])*)")
_WORDS = {"true": True, "false": False, "null": None}


def assignments(values: Mapping[str, Any], at: Field | None = None) -> Iterator[Layer]:
    """One for each leaf. Only the top keys are paths, so labels below them keep their dots.

    `at` is where the values are written.
    """
    for key, value in values.items():
        yield from _leaves(split_key(key), value, at and at[key])


def flag_assignments(flag: str) -> Iterator[Layer]:
    """What one `--set` flag sets."""
    for key, text in _ASSIGNMENT.findall(flag):
        is_list = text.startswith("{")
        value = [_typed(item) for item in text[1:-1].split(",")] if is_list else _typed(text)
        yield Layer(split_key(key), value)


def parse_set_value(text: str) -> Any:
    """The value that Helm's `--set` makes of this text."""
    is_list = text.startswith("{") and text.endswith("}")
    escaped = text if is_list else re.sub(r"(?<!\\),", r"\\,", text)
    return next(flag_assignments(f"key={escaped}")).data


def parse_set_string(text: str) -> str | list[str]:
    """The value that Helm's `--set-string` makes of this text."""
    is_list = text.startswith("{") and text.endswith("}")
    return list(map(_unescaped, text[1:-1].split(","))) if is_list else _unescaped(text)


def as_option(assignment: Layer) -> str:
    """JSON keeps commas and types as they are; only `--set` gives a template a true integer."""
    steps = (
        f"[{step}]" if isinstance(step, int) else "." + re.sub(r"([.,=\[\\])", r"\\\1", step)
        for step in assignment.prefix
    )
    option = "--set" if type(assignment.data) is int else "--set-json"
    return f"{option}={''.join(steps)[1:]}={json.dumps(assignment.data)}"


def split_key(key: str) -> FieldPath:
    return tuple(int(index) if index else _unescaped(name) for index, name in _STEP.findall(key))


def _leaves(key: FieldPath, value: Any, at: Field | None) -> Iterator[Layer]:
    if type(value) is dict and value:
        for step, inner in value.items():
            yield from _leaves((*key, step), inner, at and at[step])
    else:
        yield Layer(key, value, at)


def _typed(text: str) -> Any:
    if re.fullmatch(r"-?(?:0|[1-9][0-9]{0,17})", text):
        return int(text)
    return _WORDS.get(text.lower(), _unescaped(text))


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text)
