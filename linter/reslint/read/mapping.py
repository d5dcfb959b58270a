"""One plain YAML mapping, such as a configuration, a values file or a Chart.yaml."""

import re
from collections.abc import Iterator
from contextlib import suppress

from reslint.errors import InputError, Location
from reslint.read.document import Document
from reslint.read.encoding import to_utf8
from reslint.read.parse.construct import Constructor
from reslint.read.parse.span import DocumentSpan, SeparatorError, split
from reslint.read.parse.yaml_document import parse_yaml
from reslint.read.positions import ParsedDocument

_DIRECTIVE = rb"(?m)^%YAML [^\n]*"


def read_mapping(content: bytes, path: str) -> Document:
    """Scalars read as they do in a manifest. An empty file gives an empty mapping."""
    text = re.sub(_DIRECTIVE, b"", to_utf8(content, path))
    constructor = Constructor()
    found = parse_yaml(DocumentSpan(b"", path), constructor)
    for span in split(text, path):
        if isinstance(span, SeparatorError):
            continue
        if isinstance(span, InputError):
            raise InputError("expected one YAML document, but another starts", span.location)
        parsed = parse_yaml(span, constructor)
        if parsed.value is None:
            continue
        if found.value is not None:
            raise InputError("expected one YAML document, but another starts", span.start())
        if type(parsed.value) is not dict:
            raise InputError("expected a mapping of keys to values", span.start())
        found = parsed
    duplicates = tuple(found.duplicates())
    return Document(found.value or {}, path, found.locate, duplicate_keys=duplicates)


def mapping_or_empty(content: bytes, path: str) -> Document:
    try:
        return read_mapping(content, path)
    except InputError:
        return Document({}, path, lambda _: Location(path))


def read_each(content: bytes, path: str) -> Iterator[ParsedDocument]:
    """Each YAML document, of any type, up to the first that is broken."""
    with suppress(InputError):
        for span in split(to_utf8(content, path), path):
            if isinstance(span, DocumentSpan):
                yield parse_yaml(span, Constructor())
