"""Reads files and standard input within the size limit, and says why one cannot be read."""

import errno
import os
import sys
from collections.abc import Iterable
from typing import IO

from reslint.errors import InputError, Location
from reslint.read import limits
from reslint.read.document import Document, Reading
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes

SUFFIXES = (".yaml", ".yml", ".json")


def read_file(root: RootFolder, path: str, *, lenient: bool = False) -> Reading:
    try:
        with root.open(path) as file:
            content = file.read(limits.MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        return Reading(errors=[unreadable(path, error, root.join(path))])
    return read_bytes(content, path, lenient=lenient)


def documents_in(root: RootFolder, paths: Iterable[str]) -> list[Document]:
    """The objects that these files hold, whatever else they hold."""
    readings = (read_file(root, path, lenient=True) for path in paths)
    return [document for reading in readings for document in reading.documents]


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
