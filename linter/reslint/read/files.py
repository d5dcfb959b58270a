"""Reads files and standard input within the size limit, and says why one cannot be read."""

import errno
import os
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from typing import IO

from reslint.errors import InputError, Location
from reslint.read import limits
from reslint.read.document import Document, Reading
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes

SUFFIXES = (".yaml", ".yml", ".json")


def read_input(root: RootFolder, path: str) -> bytes:
    """A file's bytes, or for "-" standard input's. Of too many, enough to tell that they are."""
    if path == "-" and sys.stdin is None:
        raise InputError("standard input is closed", Location(path))
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else root.open(path) as stream:
            return stream.read(limits.MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise unreadable(path, error, root.join(path)) from None


def read_file(root: RootFolder, path: str, *, lenient: bool = False) -> Reading:
    try:
        content = read_input(root, path)
    except InputError as error:
        return Reading(errors=[error])
    return read_bytes(content, path, lenient=lenient)


def documents_in(root: RootFolder, paths: Iterable[str]) -> list[Document]:
    """The objects that these files hold, whatever else they hold."""
    readings = (read_file(root, path, lenient=True) for path in paths)
    return [document for reading in readings for document in reading.documents]


def unreadable(path: str, error: Exception, opened: str = "") -> InputError:
    """`opened` is the path that the system was given, if that is another."""
    return InputError(f"cannot be read: {why_unreadable(opened or path, error)}", Location(path))


def read_bounded(stream: IO[bytes]) -> bytes:
    """All that is left of it. Past the limit, an OSError, like any other failure to read."""
    content = stream.read(limits.MAX_BYTES + 1)
    require_fit(len(content))
    return content


def require_fit(size: int) -> None:
    if size > limits.MAX_BYTES:
        raise OSError(errno.EFBIG, limits.PAST_THE_SIZE)


def why_unreadable(path: str, error: Exception) -> str:
    """A clause to follow a colon."""
    if isinstance(error, FileNotFoundError) and os.path.islink(path):
        return f"it is a link to {os.readlink(path)}, which does not exist"
    cause = getattr(error, "strerror", None) or str(error)
    return cause[:1].lower() + cause[1:]
