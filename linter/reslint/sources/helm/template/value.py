"""What flows through a template: values that remember their key, and the pieces of its output."""

from __future__ import annotations

from typing import Any

from reslint.errors import Location
from reslint.read.document import FieldPath
from reslint.record import Record

UNKNOWN: Any = object()


class Value(Record):
    """The result of a template expression, with the values key that it came from."""

    #: JSON data, whose parts may be Values themselves; an Output; or UNKNOWN.
    data: Any = UNKNOWN
    #: The key that it came from, counted from the top of the release's values.
    key: FieldPath | None = None
    #: For the result of a test, the keys that decided it.
    causes: tuple[FieldPath, ...] = ()

    def __getitem__(self, step: Any) -> Value:
        data = self.data
        if type(step) not in (str, int):
            return Value()
        if type(data) is dict:
            child = data.get(step)
        elif type(data) is list and type(step) is int:
            child = data[step] if 0 <= step < len(data) else None
        else:
            child = None if data is None else UNKNOWN
        if isinstance(child, Value):
            return child
        return Value(child, None if self.key is None else (*self.key, step))

    @property
    def keys(self) -> tuple[FieldPath, ...]:
        return self.causes if self.key is None else (self.key, *self.causes)

    @property
    def truth(self) -> bool | None:
        """None when it is not known."""
        if isinstance(self.data, Output):
            shown = [piece for piece in self.data.pieces if not isinstance(piece, SkippedBranch)]
            truths = [bool(p.text) if isinstance(p, Text) else p.prints for p in shown]
            return True if any(truths) else None if None in truths else False
        return None if self.data is UNKNOWN else bool(self.data)

    @property
    def scalar(self) -> Any:
        """A string, number, boolean or None; else UNKNOWN."""
        if isinstance(self.data, Output):
            parts = [piece.text for piece in self.data.pieces]
            return UNKNOWN if None in parts else "".join(filter(None, parts))
        return UNKNOWN if type(self.data) in (dict, list) else self.data

    def entries(self) -> list[tuple[str | int, Value]]:
        if type(self.data) is dict:
            return [(step, self[step]) for step in sorted(self.data)]
        return [(i, self[i]) for i in range(len(self.data))] if type(self.data) is list else []


class Text(Record):
    """Text that is written in the template. `place` is None inside a package."""

    text: str
    place: Location | None = None


class Printed(Record):
    """A value that an action prints."""

    value: Value
    place: Location | None

    @property
    def text(self) -> str | None:
        scalar = self.value.scalar
        return None if scalar is UNKNOWN else printed(scalar)

    @property
    def prints(self) -> bool | None:
        return None if self.value.data is UNKNOWN else self.text != ""


class SkippedBranch(Record):
    """A branch that was not taken, and the keys that decided so."""

    pieces: list[Piece]
    blockers: tuple[FieldPath, ...]
    #: Whether the test had an answer. If not, Helm may have taken this branch after all.
    is_certain: bool

    @property
    def text(self) -> str | None:
        return "" if self.is_certain else None


Piece = Text | Printed | SkippedBranch


class Output(Record):
    """What an `include` returns."""

    pieces: list[Piece]


def printed(scalar: Any) -> str:
    if type(scalar) is bool:
        return "true" if scalar else "false"
    return "" if scalar is None else str(scalar)
