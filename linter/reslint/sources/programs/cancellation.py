"""Lets one thread end the programs that other threads are waiting for."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Cancelled(BaseException):
    """Ends work that nobody wants any more. No handler of errors is to catch it."""


class Cancellation:
    """Stands for one piece of work, such as a check of the text that an editor has now."""

    def __init__(self) -> None:
        self.is_cancelled = False
        #: Each ends the wait for one program that is running.
        self._waits: set[threading.Event] = set()

    def cancel(self) -> None:
        self.is_cancelled = True
        for wait in list(self._waits):
            wait.set()

    def raise_if_cancelled(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    @contextmanager
    def of_programs(self) -> Iterator[None]:
        """Have it end each program that the block runs, also through `in_parallel`."""
        self.raise_if_cancelled()
        token = CURRENT.set(self)
        try:
            yield
        finally:
            CURRENT.reset(token)

    @contextmanager
    def ending(self, wait: threading.Event) -> Iterator[None]:
        """Set `wait` if the work is cancelled during the block, which then raises `Cancelled`."""
        self._waits.add(wait)
        try:
            self.raise_if_cancelled()
            yield
        finally:
            self._waits.discard(wait)
        self.raise_if_cancelled()


#: That of the innermost `of_programs`.
CURRENT: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)
