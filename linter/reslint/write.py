"""Writes files: all of them whole, or none."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from reslint.errors import InputError

# These may lead to the file that the shell opened, which must not be replaced under it.
_STREAMS = ("/dev/stdout", "/dev/stderr", "/dev/fd/")


def is_stream(path: str) -> bool:
    """Whether writing to `path` adds to a pipe, a device or a descriptor, and replaces nothing."""
    is_stored = os.path.isfile(path) or os.path.isdir(path)
    return path.startswith(_STREAMS) or (os.path.exists(path) and not is_stored)


def write_atomically(path: str, content: bytes, folder: str = "") -> None:
    """A relative path leads from `folder`."""
    if is_stream(joined := os.path.join(folder, path)):
        with _blaming(path), open(joined, "ab") as stream:
            stream.write(content)
    else:
        write_all({path: content}, folder)


def write_all(contents: Mapping[str, bytes], folder: str = "") -> None:
    """Each file keeps its owner, group, mode and links. A failure or a signal undoes them all."""
    with _signals_held() as is_interrupted, ExitStack() as undo:
        writes = [_Write(path, content, folder) for path, content in contents.items()]
        # A full disk shows here, before any file has changed.
        for write in writes:
            undo.callback(write.undo)
            write.prepare()
        for write in writes:
            write.commit()
        if is_interrupted():  # Seen only where the signal's handler lets the process live on.
            raise InputError("interrupted by a signal, so no file was changed")
        undo.pop_all()


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Keeps other runs from writing `path` meanwhile.

    The lock is on its folder: the file is replaced, and a lock file would litter the work tree.
    """
    folder = os.path.dirname(os.path.realpath(path))
    with ExitStack() as stack:
        # Where there are no locks, as on some network shares, the write still goes ahead.
        with suppress(OSError):
            if sys.platform != "win32":
                import fcntl

                os.makedirs(folder, exist_ok=True)
                stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


class _Write:
    """One file's new content: renamed into place if a draft can pass for the file, else copied."""

    def __init__(self, path: str, content: bytes, folder: str) -> None:
        self._name = path
        self._path = os.path.realpath(os.path.join(folder, path))
        self._content = content
        self._before: bytes | None = None
        self._draft: str | None = None
        self._new_folders: list[str] = []
        self._is_committed = False

    def prepare(self) -> None:
        with _blaming(self._name):
            if not os.path.exists(self._path):
                self._make_folders(os.path.dirname(self._path))
                self._write_draft()
                return
            with open(self._path, "rb") as file:
                self._before = file.read()
            # A rename would part the file from its other hard links.
            if os.stat(self._path).st_nlink == 1:
                try:
                    self._write_draft()
                except PermissionError:  # The file is another user's, or its folder is closed.
                    self._drop_draft()

    def commit(self) -> None:
        with _blaming(self._name):
            if self._draft:
                os.replace(self._draft, self._path)
                self._draft, self._is_committed = None, True
            else:
                self._overwrite(self._content)

    def undo(self) -> None:
        self._drop_draft()
        if self._is_committed:
            with _blaming(f"the earlier content back to {self._name}"):
                if self._before is None:
                    os.unlink(self._path)
                else:
                    self._overwrite(self._before)
        for folder in reversed(self._new_folders):
            with suppress(OSError):
                os.rmdir(folder)

    def _make_folders(self, folder: str) -> None:
        if not os.path.exists(folder):
            self._make_folders(os.path.dirname(folder))
            os.makedirs(folder, exist_ok=True)
            self._new_folders.append(folder)

    def _write_draft(self) -> None:
        import shutil  # Most runs write no file.

        folder, name = os.path.split(self._path)
        self._draft = os.path.join(folder, f".{name[:100]}.{os.urandom(4).hex()}.tmp")
        with open(self._draft, "xb") as draft:
            if self._before is not None:
                _copy_owner(self._path, self._draft)
                shutil.copystat(self._path, self._draft)
            draft.write(self._content)
            draft.flush()
            os.fsync(draft.fileno())

    def _drop_draft(self) -> None:
        if self._draft:
            with suppress(OSError):
                os.unlink(self._draft)
        self._draft = None

    def _overwrite(self, content: bytes) -> None:
        with open(self._path, "r+b") as file:
            self._is_committed = True
            file.write(content)
            file.truncate()
            file.flush()
            os.fsync(file.fileno())


def _copy_owner(source: str, copy: str) -> None:
    wanted, found = os.stat(source), os.stat(copy)
    if (wanted.st_uid, wanted.st_gid) != (found.st_uid, found.st_gid):
        try:
            os.chown(copy, wanted.st_uid, wanted.st_gid)
        except OSError:  # In a container, an owner that is not mapped is "invalid".
            raise PermissionError from None


@contextmanager
def _blaming(what: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {what}: {error.strerror}") from None


@contextmanager
def _signals_held() -> Iterator[Callable[[], bool]]:
    """Delays, for this thread, the signals that end a run. Yields a test for a waiting one."""
    if sys.platform == "win32":
        yield lambda: False
        return
    ending = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
    heeded = {number for number in ending if signal.getsignal(number) != signal.SIG_IGN}
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, heeded)
    try:
        yield lambda: not (heeded - earlier).isdisjoint(signal.sigpending())
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)
