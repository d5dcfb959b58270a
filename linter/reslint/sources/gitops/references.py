"""The objects that a declaration refers to by name: sources, ConfigMaps and Secrets."""

import base64
import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from reslint.read.document import Document, Field
from reslint.read.files import documents_in
from reslint.read.folders import FolderSearch
from reslint.read.paths import repository_root
from reslint.read.root import RootFolder
from reslint.sources.helm.values_file import read_values


class References:
    """Finds the object that a controller's object names, in the run or else in the repository."""

    def __init__(
        self, root: RootFolder, documents: Iterable[Document], search: FolderSearch
    ) -> None:
        self.root, self._read = root, _by_name(documents)
        self._in_repository = cache(lambda top, kind: _of_kind(self.root, search(top).files, kind))

    def candidates(self, kind: str, name: str, user: Document, namespace: str) -> list[Document]:
        """Several if environments repeat it. Files that the run has not read count too."""

        def fitting(objects: dict[tuple[str, str], list[Document]]) -> list[Document]:
            found = objects.get((kind, name), [])
            return [other for other in found if not namespace or other.namespace in ("", namespace)]

        found = fitting(self._read)
        if not found and user.path != "-":
            folder = os.path.dirname(user.path) or "."
            top = self.root.relpath(repository_root(self.root.join(folder)) or folder)
            found = fitting(self._in_repository(top, kind))
        closeness = [_closeness(self.root, document, user) for document in found]
        best = max(closeness, default=0)
        return [document for document, own in zip(found, closeness, strict=True) if own == best]


def nearest(root: RootFolder, candidates: Iterable[Document], to: Document) -> Document | None:
    return max(candidates, key=lambda document: _closeness(root, document, to), default=None)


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


def inline_values(values: Field) -> dict[str, Any]:
    """Helm values that are written in place, or in a string."""
    return (
        values.value if type(values.value) is dict else parse_values(values.text, values.document)
    )


def parse_values(text: str, holder: Document) -> dict[str, Any]:
    return read_values(text.encode(errors="replace"), holder.path).data


def _closeness(root: RootFolder, document: Document, other: Document) -> int:
    """The objects of one file or one render are closest, then those of one folder."""
    return len(os.path.commonpath([root.abspath(side.path) for side in (document, other)]))


def _of_kind(
    root: RootFolder, files: Iterable[str], kind: str
) -> dict[tuple[str, str], list[Document]]:
    sign = kind.encode(errors="replace")
    return _by_name(documents_in(root, (path for path in files if sign in root.content_of(path))))


def _by_name(documents: Iterable[Document]) -> dict[tuple[str, str], list[Document]]:
    found = defaultdict(list)
    for document in documents:
        found[document.kind, document.name].append(document)
    return found
