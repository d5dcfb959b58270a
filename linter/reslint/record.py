"""The base of the classes that only hold values.

They are msgspec's structs, which are defined in C. Each dataclass and each NamedTuple compiles code
when its module is imported, and for all of ours that would be a fifth of a small run.
"""

from typing import TYPE_CHECKING, Literal

from msgspec import Struct, field

__all__ = ["Record", "replace"]

if TYPE_CHECKING:
    # mypy checks the keywords of this one.
    from dataclasses import replace

    from typing_extensions import dataclass_transform

    @dataclass_transform(frozen_default=True, order_default=True, field_specifiers=(field,))
    class Record(Struct, frozen=True):
        def __bool__(self) -> Literal[True]: ...

else:
    from msgspec.structs import replace

    class Record(Struct, frozen=True, order=True):
        """Cannot be changed, and is compared, sorted and hashed by its fields."""
