"""Reads a user's file within the size limit, and says why one cannot be read."""

import errno
import os
from typing import IO

from reslint.read import limits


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
