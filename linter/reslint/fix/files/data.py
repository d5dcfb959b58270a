"""Plain data, changed by path and compared. Nothing is changed in place."""

from collections.abc import Callable
from typing import Any

from reslint.read.data import ABSENT
from reslint.read.document import FieldPath, format_path


class UnsafeEditError(Exception):
    """An edit that cannot be made safely. The message is the reason, for the user."""


def with_value(data: Any, path: FieldPath, value: Any, depth: int = 0) -> Any:
    """Missing parents are created. The value ABSENT removes the key."""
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


def items_of(value: Any) -> list[Any]:
    """Return a copy of a list; for any other value, no items."""
    return list(value) if type(value) is list else []


def map_mappings(data: Any, change: Callable[[dict[str, Any]], dict[str, Any]]) -> Any:
    """Return the data with `change` applied to each mapping in it, from the outside in."""
    if type(data) is list:
        return [map_mappings(item, change) for item in data]
    if type(data) is dict:
        return {key: map_mappings(value, change) for key, value in change(data).items()}
    return data


def starts_with(path: FieldPath, prefix: FieldPath) -> bool:
    return path[: len(prefix)] == prefix


def overlap(path: FieldPath, other: FieldPath) -> bool:
    return starts_with(path, other) or starts_with(other, path)


def contains(whole: Any, part: Any) -> bool:
    """Whether `whole` is `part` with, at most, something added."""
    if part is ABSENT or part in (None, "", [], {}):
        return True
    if type(part) is dict and type(whole) is dict:
        return all(contains(whole.get(key), item) for key, item in part.items())
    if type(part) is list and type(whole) is list:
        return all(item in whole for item in part)
    return bool(whole == part)
