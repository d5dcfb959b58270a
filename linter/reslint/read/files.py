"""Reads files and standard input."""

import sys
from collections.abc import Iterable

from reslint.errors import InputError, Location
from reslint.read import limits
from reslint.read.bounded import why_unreadable
from reslint.read.document import Document, Reading
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes

SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def read_file(root: RootFolder, path: str, *, lenient: bool = False) -> Reading:
    try:
        with root.open(path) as file:
            content = file.read(limits.MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        return Reading(errors=[unreadable(path, error, root.join(path))])
    return read_bytes(content, path, lenient=lenient)


def documents_in(root: RootFolder, paths: Iterable[str]) -> list[Document]:
    """The objects that these files hold, whatever else they hold."""
    return [
        document for path in paths for document in read_file(root, path, lenient=True).documents
    ]


def read_stdin() -> Reading:
    if sys.stdin is None:
        return Reading(errors=[InputError("standard input is closed", Location("-"))])
    try:
        content = sys.stdin.buffer.read(limits.MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        return Reading(errors=[unreadable("-", error)])
    return read_bytes(content, "-")


def unreadable(path: str, error: Exception, opened: str = "") -> InputError:
    """`opened` is the path that the system was given, if that is another."""
    return InputError(f"cannot be read: {why_unreadable(opened or path, error)}", Location(path))
