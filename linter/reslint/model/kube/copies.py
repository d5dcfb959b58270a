"""An object that several folders repeat, and which of its copies is nearest to a file."""

import os
from collections.abc import Sequence
from functools import lru_cache

from reslint.read.document import Document

Steps = tuple[str, ...]


class Copies:
    def __init__(self, documents: Sequence[Document]) -> None:
        self.documents = documents
        self._home = os.getcwd()  # `--base` reads the same relative paths in another folder.
        #: For each start of a path, the copy that lies fewest steps below it.
        self._below: dict[Steps, Document] = {}
        self._answers: dict[str, tuple[Document, int]] = {}
        # Among equals the last one wins, as it does when they are applied.
        for document in sorted(documents, key=lambda one: -len(_steps(self._home, one.path))):
            steps = _steps(self._home, document.path)
            self._below.update((steps[:depth], document) for depth in range(len(steps) + 1))

    def nearest(self, path: str) -> tuple[Document, int]:
        """The copy, and the steps that its path shares with this one."""
        if path not in self._answers:
            steps = _steps(self._home, path)
            depth = next(n for n in range(len(steps), -1, -1) if steps[:n] in self._below)
            self._answers[path] = self._below[steps[:depth]], depth
        return self._answers[path]

    def is_among_nearest(self, copy: Document, path: str) -> bool:
        depth = self.nearest(path)[1]
        return _steps(self._home, copy.path)[:depth] == _steps(self._home, path)[:depth]


@lru_cache(maxsize=65536)
def _steps(home: str, path: str) -> Steps:
    return tuple(os.path.normpath(os.path.join(home, path)).split(os.sep))
