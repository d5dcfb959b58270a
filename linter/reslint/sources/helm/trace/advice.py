"""Words a hint in the keys of the values file that its finding points at."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal

from reslint.errors import Location
from reslint.read.data import value_at
from reslint.read.document import Field, FieldPath, format_path
from reslint.sources.helm.template.value import printed
from reslint.sources.helm.values_file import Layer, merged

#: The words of a hint that bring in the place to edit, and what follows them.
_PLACE_TO_EDIT = r"\b((?:Set|In|Add to|Remove|and set|and) )(\S+)"

Held = Literal["no scalar", "the field's value", "an empty text", "another scalar"]


class ValuesLine(Location):
    """The line of a values key that is behind a rendered field."""

    field: Field
    key: FieldPath
    #: What the values have there. The value itself may be a credential, and this is cached.
    held: Held

    @classmethod
    def of(
        cls, line: Location, field: Field, key: FieldPath, layers: Sequence[Layer]
    ) -> "ValuesLine":
        value = value_at(merged(layers), _without_index(key))
        held: Held = "an empty text" if value == "" else "another scalar"
        if value is None or type(value) in (dict, list):
            held = "no scalar"
        elif field and printed(value) == printed(field.value):
            held = "the field's value"
        return cls.holding(line, field, key, held)

    @classmethod
    def holding(cls, line: Location, field: Field, key: FieldPath, held: Held) -> "ValuesLine":
        made = cls(*line)
        made.field, made.key, made.held = field, key, held
        return made

    def reworded(self, hint: str, also_edited: Iterable[Location]) -> str:
        lines = [self, *(line for line in also_edited if isinstance(line, ValuesLine))]
        keys = {name: key for line in lines[::-1] for name, key in line._keys_by_field_name(hint)}
        hint = re.sub(_PLACE_TO_EDIT, lambda found: found[1] + _as_key(found[2], keys), hint)
        if self._copied_to(hint):
            return hint
        return f"{hint.removesuffix('.')} (see the values key {format_path(self.key)})."

    def _keys_by_field_name(self, hint: str) -> Iterator[tuple[str, str]]:
        """Yield each way to write the field, or a parent that the values have too, with its key."""
        if not (copied := self._copied_to(hint)):
            return
        path = self.field.path
        key = (*_without_index(self.key), *path[len(copied) :])
        while True:
            # A hint may leave out the start of a path.
            written = format_path(key)
            if str(path[-1]) in hint:
                yield from ((format_path(path[n:]), written) for n in range(len(path)))
            path, key = path[:-1], key[:-1]
            if not key or (len(path) < len(copied) and path[-1:] != key[-1:]):
                return

    def _copied_to(self, hint: str) -> FieldPath:
        """The field, or its parent, that holds the key's value. Empty for a switch or a preset."""
        path, key = self.field.path, _without_index(self.key)
        if self.held != "no scalar":
            # A text has no keys below it: `podAntiAffinity: ""` takes "soft" or "hard".
            is_unset = self.held == "an empty text" and key[-1] == path[-1]
            is_unset = is_unset and f"{key[-1]}." not in hint
            return path if self.held == "the field's value" or is_unset else ()
        return next((path[:n] for n in range(len(path), 0, -1) if path[n - 1] == key[-1]), ())


def _as_key(word: str, keys: Mapping[str, str]) -> str:
    """Put a key in the place of the longest field name that the word starts with."""
    ends = [found.start() for found in re.finditer(r"[^\w-]|$", word)]
    return next((keys[word[:n]] + word[n:] for n in ends[::-1] if word[:n] in keys), word)


def _without_index(key: FieldPath) -> FieldPath:
    return _without_index(key[:-1]) if len(key) > 1 and isinstance(key[-1], int) else key
