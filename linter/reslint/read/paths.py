"""Small questions about local files, none of which can fail."""

import os

from reslint.errors import InputError, Location
from reslint.read import limits
from reslint.read.document import Document
from reslint.read.mapping import read_mapping


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder`, or lies below it. Both are real, absolute paths."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def repository_root(folder: str) -> str | None:
    """The top of the git work tree that holds this folder."""
    folder = os.path.abspath(folder)
    while not os.path.lexists(os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return folder


def beside(folder: str, *steps: str) -> str:
    return os.path.normpath(os.path.join(folder, *steps))


def content_of(path: str) -> bytes:
    """Empty for what cannot be read: the program that renders it will say why."""
    try:
        if not os.path.isfile(path):
            return b""
        with open(path, "rb") as file:
            return file.read(limits.MAX_BYTES + 1)
    except (OSError, ValueError):
        return b""


def mapping_or_empty(content: bytes, path: str) -> Document:
    try:
        return read_mapping(content, path)
    except InputError:
        return Document({}, path, lambda _: Location(path))
