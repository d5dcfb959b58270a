"""Writes a file whole or not at all."""

import os
import stat
from contextlib import suppress

from reslint.errors import InputError

# These may lead to the file that the shell opened, which must not be replaced under it.
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")


def write_atomically(path: str, content: bytes) -> None:
    """An existing file keeps its mode, and a symbolic link stays one."""
    try:
        if path.startswith(_STREAMS) or (os.path.exists(path) and not os.path.isfile(path)):
            with open(path, "ab") as stream:
                stream.write(content)
        else:
            _replace(os.path.realpath(path), content)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _replace(path: str, content: bytes) -> None:
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{name[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        with open(draft, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(path).st_mode))
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        raise
