"""The syntax tree of a Terraform file."""

from __future__ import annotations

from typing import NamedTuple

from msgspec import Struct, field

from reslint.errors import Location


class Literal(NamedTuple):
    value: str | float | bool | None


class Name(NamedTuple):
    name: str


class Index(NamedTuple):
    """`target[key]`, or `target.key`."""

    target: Expression
    key: Expression


class FunctionCall(NamedTuple):
    function: str
    arguments: list[Expression]
    #: The last argument is followed by `...`.
    is_expanded: bool = False


class Operation(NamedTuple):
    operator: str
    operands: list[Expression]


class Conditional(NamedTuple):
    condition: Expression
    if_true: Expression
    if_false: Expression


class Item(NamedTuple):
    """An argument of a block, or an element of a tuple or an object."""

    value: Expression
    at: Location


class TupleOf(NamedTuple):
    items: list[Item]


class ObjectOf(NamedTuple):
    items: list[tuple[Expression, Item]]


class For(NamedTuple):
    """It makes an object if it has a `key`, else a tuple."""

    key_name: str | None
    value_name: str
    collection: Expression
    value: Expression
    key: Expression | None = None
    condition: Expression | None = None
    is_grouped: bool = False


class Splat(NamedTuple):
    """`target[*].each`, in which `each` starts from the name `*`."""

    target: Expression
    each: Expression


class StringPart(NamedTuple):
    """At most one line of a template, as it is written."""

    text: str
    #: None in a quoted string, whose lines are not those of the file.
    at: Location | None


class StringTemplate(NamedTuple):
    parts: list[Expression]


class Directive(NamedTuple):
    """A template's `if` or `for`."""

    expression: Conditional | For
    spans_lines: bool


Expression = (
    Literal | Name | Index | FunctionCall | Operation | Conditional | TupleOf | ObjectOf | For
    | Splat | StringPart | StringTemplate | Directive
)  # fmt: skip


class Block(Struct, eq=False):
    """A block such as `resource "a" "b" {}`. A whole file is one without a type."""

    type: str
    labels: list[str]
    at: Location
    arguments: dict[str, Item] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
