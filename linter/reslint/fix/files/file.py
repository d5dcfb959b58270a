"""A file of documents, which keeps its encoding and every byte that no change is about."""

import codecs
import json
import re
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from typing import Any

from reslint.errors import Location
from reslint.fix.files.data import UnsafeEditError
from reslint.fix.files.nodes import replaced
from reslint.fix.files.part import DocumentText
from reslint.fix.files.privacy import masked
from reslint.fix.files.splice import line_break_of
from reslint.read.data import differences
from reslint.read.document import Document, FieldPath

_MARKER_LINE = re.compile(r"^(?:---|\.\.\.(?!\S))[^\n]*\n", re.MULTILINE)
_EMPTY_DOCUMENT = re.compile(r"^(?:\{\s*\}|null|~)[ \t]*(?:\r?\n)?", re.MULTILINE)
_SPACE = re.compile(r"\s*")
# SOPS adds a top-level `sops` mapping, whose `mac` covers every value of the file.
_SOPS = re.compile(r"""(?:^|[{,]\s*)["']?sops["']?\s*:""", re.MULTILINE)
_SOPS_MAC = re.compile(r"""\bmac["']?\s*:\s*["']?ENC\[""")


class UnsafeDocumentError(UnsafeEditError):
    """An edit that cannot be made safely in the text of these documents."""

    def __init__(self, reason: str, documents: list[Document]) -> None:
        super().__init__(reason)
        self.documents = documents


class TextFile:
    """A YAML or JSON file, to edit the documents that were read from the same content."""

    def __init__(self, content: bytes) -> None:
        self.encoding = json.detect_encoding(content)
        self.text = content.decode(self.encoding, "surrogateescape")
        self._is_big_endian = content.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        self._added_break = "" if self.text.endswith("\n") else line_break_of(self.text)
        self._text = self.text + self._added_break
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", self._text))]
        json_spans = _json_spans(self._text)
        self._is_json = bool(json_spans)
        self._spans = json_spans or _yaml_spans(self._text)
        self._parts: dict[int, DocumentText] = {}
        self._changed: dict[int, list[Document]] = {}

    @cached_property
    def is_signed(self) -> bool:
        """By SOPS, which refuses to decrypt a file that was edited without it."""
        return bool(_SOPS_MAC.search(self.text) and _SOPS.search(self.text))

    def check(self, document: Document, path: FieldPath) -> None:
        """Raises UnsafeEditError if that field cannot be changed on its own."""
        index, prefix = self._find(document.root.location)
        self._part(index).check((*prefix, *path))

    def change(self, document: Document, data: Mapping[str, Any]) -> None:
        part, prefix = self._take(document)
        for path, _, value in differences(document.data, data):
            part.change((*prefix, *path), value)

    def add(self, data: Mapping[str, Any], beside: Document) -> None:
        part, prefix = self._take(beside)
        part.add(data, as_item=bool(prefix))

    def content(self, comments: Mapping[FieldPath, str] | None = None) -> bytes:
        spans = []
        for index, documents in sorted(self._changed.items()):
            try:
                text = self._part(index).rewritten(comments or {}, is_whole_json=self._is_json)
            except UnsafeEditError as error:
                raise UnsafeDocumentError(str(error), documents) from None
            spans.append((*self._spans[index], text))
        text = replaced(self._text, spans).removesuffix(self._added_break)
        return self._encoded(text)

    def with_first_document(self, document: str) -> bytes:
        """For a file that holds comments and at most an empty mapping."""
        comments = _EMPTY_DOCUMENT.sub("", self._text) if self.text else ""
        text = comments + document.replace("\n", line_break_of(self.text))
        return self._encoded(text)

    def masked_lines(self) -> list[str]:
        """For `privacy` to judge."""
        spans = ((start, end, masked(self._text[start:end])) for start, end in self._spans)
        return replaced(self._text, spans).split("\n")

    def _encoded(self, text: str) -> bytes:
        if self._is_big_endian:  # Python would write its own byte order.
            return f"\ufeff{text}".encode(f"{self.encoding}-be")
        return text.encode(self.encoding, "surrogateescape")

    def _take(self, document: Document) -> tuple[DocumentText, FieldPath]:
        index, prefix = self._find(document.root.location)
        self._changed.setdefault(index, []).append(document)
        return self._part(index), prefix

    def _find(self, location: Location) -> tuple[int, FieldPath]:
        if self.is_signed:
            raise UnsafeEditError("SOPS signs the file, and would no longer decrypt it")
        if location.line >= len(self._line_starts):
            raise UnsafeEditError("its lines end in bare carriage returns")
        offset = self._line_starts[location.line - 1] + location.column - 1
        index = bisect_right(self._spans, offset, key=lambda span: span[0]) - 1
        return index, self._part(index).path_to(offset - self._spans[index][0])

    def _part(self, index: int) -> DocumentText:
        if index not in self._parts:
            self._parts[index] = DocumentText(self._text[slice(*self._spans[index])])
        return self._parts[index]


def _yaml_spans(text: str) -> list[tuple[int, int]]:
    markers = [(0, 0), *(found.span() for found in _MARKER_LINE.finditer(text)), (len(text), 0)]
    return [(marker[1], following[0]) for marker, following in pairwise(markers)]


def _json_spans(text: str) -> list[tuple[int, int]]:
    """Empty unless the text is JSON values, one after another."""
    spans, offset, decoder = [], 0, json.JSONDecoder()
    with suppress(ValueError, RecursionError):
        while (space := _SPACE.match(text, offset)) and text.startswith("{", space.end()):
            offset = decoder.raw_decode(text, space.end())[1]
            spans.append((space.end(), offset))
    return [] if text[offset:].strip() else spans
