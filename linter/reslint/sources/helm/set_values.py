"""Values given by path, as in Helm's `--set`."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from reslint.read.document import Field, FieldPath
from reslint.sources.helm.values_file import Layer

_STEP = re.compile(r"\[(\d{1,4})\]|((?:\\.|[^.\[\\])+)")
_ITEM = r"(?:\\.|[^,\\])*"
#: A key, then a list or one value. Helm drops a backslash at the end.
_ASSIGNMENT = re.compile(
    rf"((?:\\.|[^=,\\])*)=(?:\{{((?:\\.|[^}}\\])*)\}},?|(?!\{{)({_ITEM})(?:,|\\?\Z))", re.DOTALL
)
_WORDS = {"true": True, "false": False, "null": None}


def assignments(values: Mapping[str, Any], at: Field | None = None) -> Iterator[Layer]:
    """One for each leaf. Only the top keys are paths, so labels below them keep their dots.

    `at` is where the values are written.
    """
    for key, value in values.items():
        yield from _leaves(split_key(key), value, at and at[key])


def flag_assignments(flag: str) -> Iterator[Layer]:
    """What one `--set` flag sets. What is broken is left for Helm to report."""
    with suppress(ValueError):
        yield from parse_assignments(flag)


def parse_assignments(text: str, *, as_strings: bool = False) -> Iterator[Layer]:
    """What `a=1,b={2,3}` sets, as in Helm's `strvals`. Raises ValueError where that fails."""
    convert, position = _unescaped if as_strings else _typed, 0
    while found := _ASSIGNMENT.match(text, position):
        key, items, value = found.groups()
        if path := split_key(key):
            listed = re.findall(rf"(?s)({_ITEM}),", f"{items},")
            yield Layer(path, convert(value) if items is None else list(map(convert, listed)))
        position = found.end()
    # Helm passes over a last key that ends in a dot.
    if not re.fullmatch(r"(?:[^=,\[]*\.)?", text[position:]):
        raise ValueError("a key has no value, or a list no end")


def parse_set_value(text: str) -> Any:
    """The value that Helm's `--set` makes of this text."""
    is_list = text.startswith("{") and text.endswith("}")
    escaped = text if is_list else re.sub(r"(?<!\\),|^\{", r"\\\g<0>", text)
    return next((layer.data for layer in flag_assignments(f"key={escaped}")), text)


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
    return re.sub(r"(?s)\\(.)", r"\1", text)
