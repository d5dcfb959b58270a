"""What is wrong with a value, before it is known where in its document the value stands."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any

import reslint_schemas
from reslint.read.document import FieldPath
from reslint.record import Record, replace

#: What the API server asks beyond the schemas.
FACTS = reslint_schemas.load("validation")


class Stage(IntEnum):
    """When the fault is met. Up to SHAPE, the values around it cannot be judged."""

    UNKNOWN_FIELD = 0
    SHAPE = 1
    VALUE = 2
    #: The workload is stored, and the pods made from it are refused.
    POD = 3


class Fault(Record):
    """One thing that is wrong with a value, at a path below that value."""

    path: FieldPath
    #: Follows the field's name: "must not be negative".
    text: str
    hint: str
    stage: Stage = Stage.VALUE
    #: The last key of the path is at fault, and may be anything that the user typed.
    is_about_the_key: bool = False

    def under(self, *steps: str | int) -> "Fault":
        return replace(self, path=(*steps, *self.path))


Struct = dict[str, Any]
Faults = Iterator[Fault]
#: Judges one value, and answers with an empty sequence if it is sound.
ValueCheck = Callable[[Any], Sequence[Fault]]


def under(faults: Iterable[Fault], *steps: str | int) -> list[Fault]:
    return [fault.under(*steps) for fault in faults]


def missing(*path: str | int, when: str = "", stage: Stage = Stage.VALUE) -> Fault:
    return Fault(path, f"is required {when}".rstrip(), f"Set {path[-1]}.", stage)


def forbidden(*path: str | int, when: str) -> Fault:
    return Fault(path, f"is not allowed {when}", f"Remove {path[-1]}.")


def repeats(struct: Struct, key: str, field: str) -> Faults:
    """The items of a list whose field has the value of an earlier item's."""
    items = struct.get(key)
    if items and len(items) > 1:
        first: dict[str, int] = {}
        for index, item in enumerate(items):
            value = item and item.get(field)
            if value and first.setdefault(value, index) != index:
                text = f"repeats that of {key}[{first[value]}]"
                yield Fault((key, index, field), text, f"Give each its own {field}, or remove one.")
