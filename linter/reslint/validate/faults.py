"""What is wrong with a value, before it is known where in its document the value stands."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import reslint_schemas
from reslint.read.document import FieldPath
from reslint.wording import listed

#: What the API server asks beyond the schemas.
FACTS = reslint_schemas.load("validation")
_LONGEST_QUOTE = 60


class Stage(IntEnum):
    """When the fault is met. Up to SHAPE, the values around it cannot be judged."""

    UNKNOWN_FIELD = 0
    SHAPE = 1
    VALUE = 2
    #: The workload is stored, and the pods made from it are refused.
    POD = 3


class Fault(NamedTuple):
    """One thing that is wrong with a value, at a path below that value."""

    path: FieldPath
    #: Follows the field's name: "must not be negative".
    text: str
    hint: str
    stage: Stage = Stage.VALUE
    #: The last key of the path is at fault, and may be anything that the user typed.
    is_about_the_key: bool = False

    def under(self, *steps: str | int) -> Fault:
        return self._replace(path=(*steps, *self.path))


Struct = dict[str, Any]
Faults = Iterator[Fault]
#: Judges one value, and answers with an empty sequence if it is sound.
ValueCheck = Callable[[Any], Sequence[Fault]]
#: Judges fields against each other, given the minor version of Kubernetes. It sees only values
#: of the right type, with their required fields, though any other may be null.
StructCheck = Callable[[Struct, int], Iterable[Fault]]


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


def exactly_one(*keys: str) -> StructCheck:
    """A check that one of these fields is set, and no second."""

    def check(struct: Struct, _minor: int) -> Sequence[Fault]:
        present = [key for key in keys if struct.get(key) is not None]
        if not present:
            return [Fault((), f"needs one of {either(keys)}", "Set one of them.")]
        return [forbidden(key, when=f"beside {present[0]}") for key in present[1:]]

    return check


def either(words: Sequence[str]) -> str:
    """`a, b or c`, however many there are."""
    return listed(words, "or", most=len(words))


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}..."


def closest(word: str, choices: Iterable[str], likeness: float = 0.75) -> str:
    """The choice that this word is probably a misspelling of, or ""."""
    from difflib import get_close_matches

    by_lower = {choice.lower(): choice for choice in choices}
    found = get_close_matches(shortened(word).lower(), by_lower, 1, likeness)
    return by_lower[found[0]] if found else ""


def did_you_mean(suggestion: str) -> str:
    return f"; did you mean {suggestion}?" if suggestion else ""
