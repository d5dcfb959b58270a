"""Reads files and standard input."""

import os
import re
import sys
from collections.abc import Iterable

from reslint.errors import InputError, Location
from reslint.read import limits
from reslint.read.bounded import why_unreadable
from reslint.read.document import Document, Reading
from reslint.read.stream import read_bytes

SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_HELMFILE = re.compile(r"(?:.*[-_.])?helmfile(?:[-_.].*)?\.(?:ya?ml|gotmpl)")


def is_terraform(path: str) -> bool:
    return path.endswith((".tf", ".tf.json", ".tofu", ".tofu.json"))


def is_helmfile(path: str) -> bool:
    if "helmfile" not in path:
        return False
    folder, name = os.path.split(path)
    if os.path.basename(folder) == "helmfile.d":
        return name.endswith((".yaml", ".yml", ".gotmpl"))
    return bool(_HELMFILE.fullmatch(name))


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
