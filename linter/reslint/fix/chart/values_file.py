"""The values file: written anew, or merged into the one that is there."""

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Protocol

from reslint.config.entries import one_or_more
from reslint.errors import InputError
from reslint.fix.files.data import UnsafeEditError, with_value
from reslint.fix.files.dump import TextStyle, block
from reslint.fix.files.file import TextFile
from reslint.fix.files.workspace import Workspace
from reslint.read.document import FieldPath
from reslint.read.mapping import read_mapping
from reslint.read.paths import as_posix
from reslint.read.root import RootFolder
from reslint.sources.helm.target import ChartTarget
from reslint.sources.helm.values_file import overlaid

Comments = Mapping[FieldPath, str]
HEADING = "# Resilience values for"


def values_text(values: Mapping[str, Any], comments: Comments, chart: str) -> str:
    heading = f"{HEADING} {chart}, from `reslint fix`. Give this file to Helm last.\n"
    return heading + block(values, TextStyle(comments=comments)) if values else ""


def config_listing(config: bytes, target: ChartTarget, path: str) -> bytes:
    """Return the config with `path` among the target's values. Raises UnsafeEditError."""
    root, entry = target.root, target.at
    assert entry
    if any(root.realpath(path) == root.realpath(other) for other in target.values):
        return config
    file, document = TextFile(config), read_mapping(config, entry.document.path)
    folder = os.path.dirname(root.abspath(document.path))
    values = [at.value for at in one_or_more(entry["values"])]
    values.append(as_posix(os.path.relpath(root.abspath(path), folder)))
    file.change(document, with_value(document.data, (*entry.path, "values"), values))
    return file.content()


class ValuesDestination(Protocol):
    """Where the values of a fix go."""

    #: What is there today.
    values: dict[str, Any]

    def merged(self, values: Mapping[str, Any], comments: Comments, chart: str) -> bytes: ...


class FixValuesFile:
    """The file of `--write-values` as it is today; empty if there is none."""

    def __init__(self, path: str | None, workspace: Workspace) -> None:
        """Raises InputError if the file is there, and is no mapping."""
        self.exists = bool(path and workspace.exists(path))
        self._content = workspace.read(path) if path and self.exists else b""
        self._document = read_mapping(self._content, path or "")
        self._path = path
        self.values = self._document.data

    def is_at(self, root: RootFolder, path: str) -> bool:
        """Through a hard link too, since writing the file keeps those."""
        return self._path is not None and root.is_same_file(self._path, path)

    def merged(self, values: Mapping[str, Any], comments: Comments, chart: str) -> bytes:
        """Raises UnsafeEditError if a key that must change is shared through an anchor."""
        file, wanted = TextFile(self._content), overlaid(self.values, dict(values))
        if self.values:
            file.change(self._document, wanted)
            content = file.content(comments)
        else:
            content = file.with_first_document(values_text(values, comments, chart))
        with suppress(InputError):
            if read_mapping(content, "").data == wanted:
                return content
        raise UnsafeEditError("the values file would not read back as intended")
