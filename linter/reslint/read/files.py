"""Reads files and standard input."""

import sys
from collections.abc import Iterable

from reslint.errors import InputError, Location
from reslint.read import limits
from reslint.read.bounded import why_unreadable
from reslint.read.document import Document, Reading
from reslint.read.stream import read_bytes

SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")


def read_file(path: str, *, lenient: bool = False) -> Reading:
    try:
        with open(path, "rb") as file:
            content = file.read(limits.MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        return Reading(errors=[unreadable(path, error)])
    return read_bytes(content, path, lenient=lenient)


def documents_in(paths: Iterable[str]) -> list[Document]:
    """The objects that these files hold, whatever else they hold."""
    return [document for path in paths for document in read_file(path, lenient=True).documents]


def read_stdin() -> Reading:
    if sys.stdin is None:
        return Reading(errors=[InputError("standard input is closed", Location("-"))])
    try:
        content = sys.stdin.buffer.read(limits.MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        return Reading(errors=[unreadable("-", error)])
    return read_bytes(content, "-")


def unreadable(path: str, error: Exception) -> InputError:
    return InputError(f"cannot be read: {why_unreadable(path, error)}", Location(path))
