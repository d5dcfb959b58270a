"""Leaves out the schemas of CustomResourceDefinitions: most of the bytes, and no rule's concern."""

import re
from typing import Any

from reslint.errors import InputError
from reslint.read.parse.span import DocumentSpan
from reslint.read.parse.yaml_document import Parse
from reslint.read.positions import ParsedDocument
from reslint.record import replace

KIND = "CustomResourceDefinition"

_KIND_BYTES = KIND.encode()
_SCHEMA = re.compile(rb"\n([ -]{2,12})schema: *\r?\n +openAPIV3Schema:")
_PLACEHOLDER = "schema-left-out"


def parse_without_schemas(span: DocumentSpan, parse: Parse) -> ParsedDocument | None:
    """Parse a CRD with its schemas cut from the text; None if that is not sure to be right.

    Indentation says where to cut, and the parser then confirms it: each cut must turn up
    as the `schema` of a version, and not inside an annotation or another kind of object.
    """
    if _KIND_BYTES not in span.text:
        return None
    text, cuts = _cut_schemas(span.text)
    if not cuts:
        return None
    try:
        parsed = parse(replace(span, text=text))
    except InputError:
        return None
    confirmed = sum(version.get("schema") == _PLACEHOLDER for version in _versions(parsed.value))
    return parsed if confirmed == cuts else None


def drop_schemas(data: dict[str, Any]) -> None:
    """A CRD reads the same whether its schemas were cut or parsed."""
    for version in _versions(data):
        version.pop("schema", None)


def _versions(data: Any) -> list[dict[str, Any]]:
    if type(data) is not dict or data.get("kind") != KIND:
        return []
    spec = data.get("spec")
    versions = spec.get("versions") if type(spec) is dict else None
    return [item for item in versions if type(item) is dict] if type(versions) is list else []


def _cut_schemas(text: bytes) -> tuple[bytes, int]:
    kept, offset = [], 0
    while schema := _SCHEMA.search(text, offset):
        indent = len(schema[1])
        sibling = re.compile(rb"\n(?! {%d}) *[^\s#]" % (indent + 1)).search(text, schema.end())
        end = sibling.start() if sibling else len(text)
        blank_lines = b"\n" * text.count(b"\n", schema.end(1), end)
        kept.append(text[offset : schema.end(1)] + f"schema: {_PLACEHOLDER}".encode() + blank_lines)
        offset = end
    return b"".join(kept) + text[offset:], len(kept)
