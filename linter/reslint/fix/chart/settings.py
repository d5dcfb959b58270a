"""Values to set, and the mapping that they add up to."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import Struct

from reslint.fix.chart.keys import KeySpace
from reslint.fix.chart.text_values import TextValue
from reslint.fix.files.data import UnsafeEditError, with_value
from reslint.fix.files.dump import block
from reslint.read.data import value_at
from reslint.read.document import FieldPath, format_path


class ValuesKey(NamedTuple):
    """A key of a chart's values that may set a field."""

    path: FieldPath
    #: The path from its value down to the field's.
    rest: FieldPath = ()
    #: Its value is YAML in a string.
    is_text: bool = False
    #: What must be turned on for it to count.
    switches: tuple[FieldPath, ...] = ()
    #: Its string is edited, and keeps its templates. Otherwise it is written anew.
    in_place: bool = False
    #: The chart merges its value over what it writes itself.
    is_merged: bool = False

    @property
    def leaf(self) -> FieldPath:
        return (*self.path, *self.rest)


class KeySetting(NamedTuple):
    """A value for one key of a chart's values."""

    key: ValuesKey
    value: Any
    #: What the key must hold besides, because setting it replaces what was there.
    base: Any = None


class Candidate(Struct, frozen=True, eq=False):
    """The values that may make one desired change."""

    settings: tuple[KeySetting, ...]
    #: The key that the values file's comment stands above.
    heading: FieldPath = ()

    def __str__(self) -> str:
        if len(self.settings) == 1 and type(self.settings[0].value) is int:
            return f"{format_path(self.settings[0].key.leaf)}: {self.settings[0].value}"
        names = dict.fromkeys(format_path(key.path) for key, _, _ in self.settings)
        return format_path(self.heading) or " and ".join(names) or "the other values"


def setting(path: FieldPath, value: Any) -> KeySetting:
    return KeySetting(ValuesKey(path), value)


def as_values(settings: Iterable[KeySetting], onto: Any, space: KeySpace) -> dict[str, Any]:
    """`onto` with the settings.

    Of two settings for one key the first counts, or else the higher number.
    """
    held: dict[FieldPath, Any] = {}
    texts: dict[FieldPath, TextValue | None] = {}
    given: dict[FieldPath, Any] = {}
    for key, value, base in settings:
        earlier = given.setdefault(key.leaf, value)
        is_count = type(earlier) is int and type(value) is int
        given[key.leaf] = max(earlier, value) if is_count else earlier
        text = TextValue(space.value(key.path)) if key.in_place else None
        base = text.data if text else base
        start = held.get(key.path, base if base or key.is_text else value_at(onto, key.path))
        held |= dict.fromkeys(key.switches, True)
        with suppress(UnsafeEditError):  # Another setting takes this key for something else.
            held[key.path] = with_value(start, key.rest, space.fitted(key.leaf, given[key.leaf]))
            if key.is_text:
                texts.setdefault(key.path, text)
    values = dict(onto)
    for path, value in held.items():
        with suppress(UnsafeEditError):
            if path in texts:
                value = text.with_data(value) if (text := texts[path]) else block(value)
            values = _with_key(values, path, value, space.values)
    return values


def enclosing_list(path: FieldPath) -> FieldPath:
    """The key of the outermost list that it leads into; empty if there is none."""
    return path[: next((index for index, step in enumerate(path) if isinstance(step, int)), 0)]


def _with_key(values: Any, path: FieldPath, value: Any, current: Any) -> Any:
    """Helm replaces a list whole, so a key inside one brings all of the list along."""
    if (outer := enclosing_list(path)) and value_at(values, outer) is None:
        values = with_value(values, outer, value_at(current, outer))
    return with_value(values, path, value)
