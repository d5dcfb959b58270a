"""Plain data, changed by path and compared. Nothing is changed in place."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from reslint.read.document import FieldPath, format_path

#: As a value to set, it removes the key.
ABSENT: Any = object()


class UnsafeEditError(Exception):
    """An edit that cannot be made safely. The message is the reason, for the user."""


class Difference(NamedTuple):
    path: FieldPath
    old: Any
    new: Any


def value_at(data: Any, path: FieldPath, default: Any = None) -> Any:
    for step in path:
        is_item = type(data) is list and type(step) is int and step < len(data)
        if not (is_item or (type(data) is dict and step in data)):
            return default
        data = data[step]
    return data


def with_value(data: Any, path: FieldPath, value: Any, depth: int = 0) -> Any:
    """Missing parents are created."""
    if depth == len(path):
        return value
    step = path[depth]
    if isinstance(step, int) and type(data) is list and step < len(data):
        item = with_value(data[step], path, value, depth + 1)
        return [*data[:step], *([] if item is ABSENT else [item]), *data[step + 1 :]]
    if isinstance(step, int) or not (data is None or type(data) is dict):
        shape = "a list with such an item" if isinstance(step, int) else "a mapping"
        raise UnsafeEditError(f"{format_path(path[:depth])} is not {shape}")
    entries = dict(data or {})
    if value is ABSENT and step not in entries:
        return data
    entries[step] = with_value(entries.get(step), path, value, depth + 1)
    return {key: item for key, item in entries.items() if item is not ABSENT}


def differences(old: Any, new: Any, path: FieldPath = ()) -> Iterator[Difference]:
    """A list that has grown or shrunk differs as a whole."""
    if old is new or old == new:
        return
    if type(old) is dict and type(new) is dict:
        for key in old | new:
            yield from differences(old.get(key, ABSENT), new.get(key, ABSENT), (*path, key))
    elif type(old) is list and type(new) is list and len(old) == len(new):
        for index, (one, other) in enumerate(zip(old, new, strict=True)):
            yield from differences(one, other, (*path, index))
    else:
        yield Difference(path, old, new)


def starts_with(path: FieldPath, prefix: FieldPath) -> bool:
    return path[: len(prefix)] == prefix


def overlap(one: FieldPath, other: FieldPath) -> bool:
    return starts_with(one, other) or starts_with(other, one)


def contains(whole: Any, part: Any) -> bool:
    """Whether `whole` is `part` with, at most, something added."""
    if part is ABSENT or part in (None, "", [], {}):
        return True
    if type(part) is dict and type(whole) is dict:
        return all(contains(whole.get(key), item) for key, item in part.items())
    if type(part) is list and type(whole) is list:
        return all(item in whole for item in part)
    return bool(whole == part)
