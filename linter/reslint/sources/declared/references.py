"""The objects that a declaration refers to by name: sources, ConfigMaps and Secrets."""

import base64
import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from reslint.read.document import Document
from reslint.read.files import documents_in
from reslint.read.folders import search_folder
from reslint.read.paths import content_of, repository_root


class References:
    def __init__(self, documents: Iterable[Document]) -> None:
        self._read = _by_name(documents)
        self._in_repository = cache(_search)

    def candidates(self, kind: str, name: str, user: Document, namespace: str) -> list[Document]:
        """Several if environments repeat it. Files that the run has not read count too."""

        def fitting(objects: dict[tuple[str, str], list[Document]]) -> list[Document]:
            found = objects.get((kind, name), [])
            return [d for d in found if not namespace or d.namespace in ("", namespace)]

        found = fitting(self._read)
        if not found and user.path != "-":
            folder = os.path.dirname(user.path) or "."
            top = os.path.relpath(repository_root(folder) or folder)
            found = fitting(self._in_repository(top, kind))
        closeness = [_closeness(document, user) for document in found]
        best = max(closeness, default=0)
        return [document for document, own in zip(found, closeness, strict=True) if own == best]


def nearest(candidates: Iterable[Document], to: Document) -> Document | None:
    return max(candidates, key=lambda document: _closeness(document, to), default=None)


def text_in(holder: Document | None, key: str) -> str | None:
    """What a ConfigMap or a Secret holds under a key; None if it is absent or encrypted."""
    if holder is None or holder["sops"]:
        return None
    written = holder["stringData" if holder.kind == "Secret" else "data"][key]
    if written:
        return written.as_written
    try:
        return base64.b64decode(holder["data"][key].text).decode() or None
    except ValueError:
        return None


def _closeness(document: Document, other: Document) -> int:
    """The objects of one file or one render are closest, then those of one folder."""
    return len(os.path.commonpath([os.path.abspath(d.path) for d in (document, other)]))


def _search(top: str, kind: str) -> dict[tuple[str, str], list[Document]]:
    paths = (
        path
        for path in search_folder(top).files
        if kind.encode(errors="replace") in content_of(path)
    )
    return _by_name(documents_in(paths))


def _by_name(documents: Iterable[Document]) -> dict[tuple[str, str], list[Document]]:
    found = defaultdict(list)
    for document in documents:
        found[document.kind, document.name].append(document)
    return found
