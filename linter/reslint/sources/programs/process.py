"""Runs another program within limits of time and output, and leaves no process behind."""

import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import IO, Any, TypeVar

from reslint.errors import InputError
from reslint.read import limits
from reslint.sources.programs.cancellation import CURRENT, Cancellation, Cancelled

DEFAULT_SECONDS = 120.0
SECONDS_VARIABLE = "RESLINT_RENDER_TIMEOUT"
_MOST_AT_ONCE = 8
_STDERR_BYTES = 16_384
_ENDING_SIGNALS = ("SIGTERM", "SIGHUP", "SIGQUIT")

_Result = TypeVar("_Result")
#: A thread of `in_parallel` has its `_Batch` here, and the batch's `turn` while it holds that.
_worker = threading.local()


class ProgramError(InputError):
    """The program ran and failed. The message is what it wrote to standard error."""


class NotStartedError(InputError):
    """The program could not be started, most often because it is not installed."""


class _Batch(Cancellation):
    """The programs of one `in_parallel`, which stop together and apart from those of other runs."""

    def __init__(self) -> None:
        super().__init__()
        #: A job holds this until it ends or first waits. Threads that only compute, as with cached
        #: renders, would hand the interpreter back and forth at every file that they read.
        self.turn = threading.Lock()

    def do(self, job: Callable[[], _Result]) -> _Result:
        self.turn.acquire()
        _worker.batch, _worker.turn = self, self.turn
        try:
            return job()
        finally:
            let_next_job_start()


def run(
    command: Sequence[str],
    stdin: bytes = b"",
    *,
    folder: str | None = None,
    environment: Mapping[str, str] | None = None,
) -> bytes:
    """The program's standard output. `environment` takes the place of our own."""
    let_next_job_start()
    try:
        with _scratch_file() as given, _scratch_file() as stderr:
            given.write(stdin)
            given.seek(0)
            options = {"stdin": given, "stderr": stderr, "cwd": folder, "env": environment}
            with ended_by_signals():
                status, output = _supervise(command, options)
            if status == 0:
                return output
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_BYTES))
            message = stderr.read().decode(errors="replace").strip()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise NotStartedError(f"cannot run {command[0]}: {cause}") from None
    if name := {-known: known.name for known in signal.Signals}.get(status):
        message = f"{message}\nit was killed by {name}".lstrip()
    raise ProgramError(message or f"it ended with status {status}")


def in_parallel(
    jobs: Sequence[Callable[[], _Result]], on_done: Callable[[int], None] = lambda _: None
) -> list[_Result]:
    """The results, in order. `on_done` gets the index of each job as it ends."""
    from concurrent.futures import ThreadPoolExecutor, as_completed

    let_next_job_start()
    batch, threads = _Batch(), min(os.cpu_count() or 1, _MOST_AT_ONCE) + 1
    pool = ThreadPoolExecutor(threads)
    with ended_by_signals():
        try:
            futures = {
                pool.submit(copy_context().run, batch.do, job): index
                for index, job in enumerate(jobs)
            }
            for future in as_completed(futures):
                future.result()
                on_done(futures[future])
            return [future.result() for future in futures]
        except Cancelled:  # That has ended the programs that it may end.
            raise
        except BaseException:
            batch.cancel()
            raise
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def in_background(job: Callable[[], _Result]) -> Iterator[Callable[[], _Result]]:
    """Start a job, and yield what waits for its result. Leaving the block ends its programs."""
    from concurrent.futures import ThreadPoolExecutor

    batch = _Batch()
    with ended_by_signals(), ThreadPoolExecutor(1) as pool:
        try:
            yield pool.submit(copy_context().run, batch.do, job).result
        finally:
            batch.cancel()


def let_next_job_start() -> None:
    """A job of `in_parallel` calls this before a long wait. `run` does so itself."""
    if turn := vars(_worker).pop("turn", None):
        turn.release()


def _scratch_file() -> IO[bytes]:
    """In memory where possible, since a read-only container has no temporary folder."""
    with suppress(AttributeError, OSError):
        return open(os.memfd_create("reslint"), "w+b")
    import tempfile

    return tempfile.TemporaryFile()


def _supervise(command: Sequence[str], options: dict[str, Any]) -> tuple[int, bytes]:
    seconds, has_ended, output = _time_limit(), threading.Event(), b""
    batch = getattr(_worker, "batch", None) or Cancellation()
    callers = CURRENT.get() or Cancellation()

    def read(pipe: IO[bytes]) -> None:
        nonlocal output
        with pipe:
            output = pipe.read(limits.MAX_BYTES + 1)
        if len(output) <= limits.MAX_BYTES:
            process.wait()
        has_ended.set()

    with batch.ending(has_ended), callers.ending(has_ended):
        # In a session of its own, the program can be ended together with whatever it starts.
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, start_new_session=True, **options
        )
        try:
            # A daemon that leaves that session may keep the pipe open, so a thread waits on it.
            threading.Thread(target=read, args=[process.stdout], daemon=True).start()
            is_in_time = has_ended.wait(seconds)
        finally:
            _kill(process)
            status = process.wait()
    if not is_in_time:
        limit = f"the limit of {seconds:g} s; set {SECONDS_VARIABLE} to allow more seconds"
        raise InputError(f"{command[0]} was stopped at {limit}")
    if len(output) > limits.MAX_BYTES:
        raise InputError(f"the output of {command[0]} is {limits.TOO_LARGE}")
    return status, output


def _time_limit() -> float:
    with suppress(ValueError):
        seconds = float(os.environ.get(SECONDS_VARIABLE) or DEFAULT_SECONDS)
        if 0 < seconds < threading.TIMEOUT_MAX:
            return seconds
    raise InputError(f"{SECONDS_VARIABLE} must be a number of seconds above 0")


def _kill(process: subprocess.Popen[bytes]) -> None:
    """Even one that has ended, as what it started in the background may not have."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()


@contextmanager
def ended_by_signals() -> Iterator[None]:
    """A cancelled CI job, a closed terminal or a quit unwinds as Ctrl-C does, and so cleans up."""

    def leave(number: int, _frame: object) -> None:
        raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    known = [getattr(signal, name) for name in _ENDING_SIGNALS if hasattr(signal, name)]
    taken = [number for number in known if is_main and signal.getsignal(number) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, leave)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
