"""Checks of fields against each other, by the name of the definition that holds the fields."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from reslint.validate.faults import Fault, Struct, forbidden
from reslint.wording import either

#: Takes a value and the minor version of Kubernetes. It sees only values of the right type, with
#: their required fields, though any other may be null.
StructCheck = Callable[[Struct, int], Iterable[Fault]]
_Check = TypeVar("_Check", bound=StructCheck)

CHECKS: dict[str, StructCheck] = {}


def checks(*definitions: str) -> Callable[[_Check], _Check]:
    """A decorator that makes a function the check of these definitions."""

    def register(check: _Check) -> _Check:
        CHECKS.update(dict.fromkeys(definitions, check))
        return check

    return register


def exactly_one(*keys: str) -> StructCheck:
    """A check that one of these fields is set, and no second."""

    def check(struct: Struct, _minor: int) -> Sequence[Fault]:
        present = [key for key in keys if struct.get(key) is not None]
        if not present:
            return [Fault((), f"needs one of {either(keys)}", "Set one of them.")]
        return [forbidden(key, when=f"beside {present[0]}") for key in present[1:]]

    return check
