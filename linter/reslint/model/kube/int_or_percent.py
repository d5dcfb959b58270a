"""A number of pods, written as a count or as a percentage."""

import re

from reslint.read.document import Field
from reslint.record import Record


class IntOrPercent(Record):
    """A value such as `maxUnavailable`: a number of pods, or a percentage of them."""

    number: int
    is_percent: bool = False

    def of(self, total: int, *, round_up: bool) -> int:
        if not self.is_percent:
            return self.number
        return (self.number * total + (99 if round_up else 0)) // 100

    def __str__(self) -> str:
        return f"{self.number}%" if self.is_percent else str(self.number)


def read_int_or_percent(field: Field) -> IntOrPercent | None:
    """A quoted count is refused by the API server, but its meaning is plain."""
    match = re.fullmatch(r"([0-9]{1,10})(%?)", field.as_written)
    return IntOrPercent(int(match[1]), bool(match[2])) if match else None


def read_count(field: Field, default: int) -> int:
    written = read_int_or_percent(field)
    return default if written is None or written.is_percent else written.number
