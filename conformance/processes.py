"""Child processes that never outlive the block that started them."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from conformance.errors import ConformanceError


@contextlib.contextmanager
def sigterm_interrupts() -> Iterator[None]:
    """Make SIGTERM unwind the stack as Ctrl-C does, unless the caller handles it already."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


class Processes:
    """Programs that share a scratch folder and see nothing of our environment but PATH."""

    def __init__(self, stack: contextlib.ExitStack) -> None:
        self._stack = stack
        stack.enter_context(sigterm_interrupts())
        self.home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="conformance-")))
        self._env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "GOGC": "400",
            "GOMAXPROCS": "1",
        }
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def run(self, program: str, *args: str) -> str:
        """Run a program to its end and return its output."""
        done = subprocess.run(
            _command(program, args), env=self._env, cwd=self.home, capture_output=True, text=True
        )
        if done.returncode:
            raise ConformanceError(f"{program} failed:\n{done.stderr[-2000:]}")
        return done.stdout

    def spawn(self, program: str, *args: str) -> None:
        with (self.home / f"{program}.log").open("wb") as log:
            child = subprocess.Popen(
                _command(program, args), stdout=log, stderr=log, env=self._env, cwd=self.home
            )
        self._stack.callback(child.wait)
        self._stack.callback(child.kill)
        self._children[program] = child

    def check(self) -> None:
        """Raise if a spawned program has ended."""
        for program, child in self._children.items():
            if child.poll() is not None:
                log = (self.home / f"{program}.log").read_text(errors="replace")
                raise ConformanceError(f"{program} exited:\n{log[-2000:]}")


def _command(program: str, args: tuple[str, ...]) -> list[str]:
    for needed in ("setpriv", program):
        if not shutil.which(needed):
            raise ConformanceError(f"{needed} is not on PATH")
    # The kernel then ends the child even when we are killed outright.
    return ["setpriv", "--pdeathsig=KILL", program, *args]
