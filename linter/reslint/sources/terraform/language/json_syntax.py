"""Parses `.tf.json` and `.tfvars.json` into the tree that the native syntax gives."""

from collections.abc import Iterator

from reslint.errors import InputError
from reslint.read.data import scalars_in
from reslint.read.document import Field
from reslint.read.mapping import read_mapping
from reslint.sources.terraform.language.nodes import (
    Block,
    Expression,
    Item,
    Literal,
    ObjectOf,
    TupleOf,
)
from reslint.sources.terraform.language.syntax import parse_expression, parse_template

_LABELS = {"resource": 2, "data": 2, "module": 1, "variable": 1, "output": 1, "locals": 0}
_COMMENT = "//"


def parse_json_file(content: bytes, path: str) -> Block:
    top = read_mapping(content, path).root
    found = (
        block
        for name, section in top.entries()
        if name in _LABELS
        for block in _blocks(name, section, _LABELS[name], [])
    )
    return Block("", [], top.location, blocks=list(found))


def parse_json_variables(content: bytes, path: str) -> Block:
    top = read_mapping(content, path).root
    arguments = {name: _item(value, is_literal=True) for name, value in top.entries()}
    return Block("", [], top.location, arguments)


def _blocks(name: str, written: Field, missing: int, labels: list[str]) -> Iterator[Block]:
    """Terraform takes a list of objects wherever it takes an object."""
    for found in written if type(written.value) is list else [written]:
        entries = [(key, value) for key, value in found.entries() if key != _COMMENT]
        if missing:
            for label, inner in entries:
                yield from _blocks(name, inner, missing - 1, [*labels, label])
            continue
        block = Block(name, labels, found.location)
        for key, value in entries:
            # Only a provider's schema tells a block from an argument. They evaluate alike,
            # unless a `dynamic` lies below.
            is_typed = name not in ("locals", "module", "variable", "output")
            if is_typed and key == "dynamic":
                block.blocks += _blocks(key, value, 1, [])
            elif (is_typed and (name, key) == ("dynamic", "content")) or (
                is_typed and any("dynamic" in path for path, _ in scalars_in(value.value))
            ):
                block.blocks += _blocks(key, value, 0, [])
            elif (name, key) in (("variable", "type"), ("dynamic", "iterator")):
                block.arguments[key] = Item(_parsed(value.text, value), value.location)
            else:
                block.arguments[key] = _item(value, is_literal=name == "variable")
        yield block


def _item(written: Field, *, is_literal: bool) -> Item:
    def string(text: str) -> Expression:
        is_plain = is_literal or ("${" not in text and "%{" not in text)
        return Literal(text) if is_plain else _parsed(text, written, is_template=True)

    value: Expression
    if type(written.value) is dict:
        entries = written.entries()
        value = ObjectOf([(string(k), _item(v, is_literal=is_literal)) for k, v in entries])
    elif type(written.value) is list:
        value = TupleOf([_item(inner, is_literal=is_literal) for inner in written])
    else:
        value = string(written.value) if type(written.value) is str else Literal(written.value)
    return Item(value, written.location)


def _parsed(text: str, written: Field, *, is_template: bool = False) -> Expression:
    """The lines of a string are not the file's, so it is parsed under no path."""
    try:
        return parse_template(text, "") if is_template else parse_expression(text)
    except InputError as error:
        raise InputError(error.message, written.location) from None
