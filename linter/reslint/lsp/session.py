"""Keeps the diagnostics in step with the open files. One thread judges, always the newest text."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from lsprotocol.types import Diagnostic, PublishDiagnosticsParams
from pygls.workspace import PositionCodec

from reslint.config.settings import Flags
from reslint.lsp.buffers import Buffer, Buffers
from reslint.lsp.diagnostics import Diagnostics
from reslint.lsp.judgement import judge
from reslint.lsp.scope import ProjectScope, scope_of
from reslint.read.root import RootFolder
from reslint.sources.programs.cancellation import Cancellation, Cancelled


class Editor(NamedTuple):
    """What a session knows of the editor."""

    codec: PositionCodec
    #: The real paths of the folders that it has open.
    workspaces: Callable[[], Sequence[str]]
    publish: Callable[[PublishDiagnosticsParams], None]
    complain: Callable[[Exception], None]


class Session:
    """The open files, and what was last found in them. Every path is a real one."""

    def __init__(self, editor: Editor, flags: Flags) -> None:
        self._editor, self._flags = editor, flags
        #: Guards all that follows.
        self._changed = threading.Condition()
        self._opened: dict[str, Buffer] = {}
        #: Stands for all work on the files as they are now. Each change cancels and replaces it.
        self._newest = self._judged = Cancellation()
        self._is_closed = False
        self._shown: dict[ProjectScope, Diagnostics] = {}
        #: By URI, what the editor has been told.
        self._published: dict[str, PublishDiagnosticsParams] = {}
        self._thread = threading.Thread(target=self._work)
        self._thread.start()

    def put(self, path: str, buffer: Buffer) -> None:
        with self._changed:
            self._opened.pop(path, None)
            self._opened = {path: buffer} | self._opened
            self.refresh()

    def remove(self, path: str) -> None:
        with self._changed:
            self._opened.pop(path, None)
            self.refresh()

    def refresh(self) -> None:
        with self._changed:
            self._newest.cancel()
            self._newest = Cancellation()
            self._changed.notify_all()

    def close(self) -> None:
        """Wait for the run to end, as it may have temporary files to remove."""
        with self._changed:
            self._is_closed = True
            self.refresh()
        self._thread.join()

    def current(self, path: str) -> tuple[Diagnostics, Cancellation] | None:
        """Wait until the newest text is judged, and return what is shown for a file's project.

        With it comes what the next change cancels.
        """
        with self._changed:
            self._changed.wait_for(lambda: self._judged is self._newest or self._is_closed)
            of_path = (own for own in self._shown.values() if path in own.sources)
            return next(((shown, self._judged) for shown in of_path), None)

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._judged is not self._newest)
                if self._is_closed:
                    return
                work, buffers = self._newest, Buffers(dict(self._opened), self._editor.codec)
            try:
                with suppress(Cancelled), work.of_programs():
                    self._judge(buffers, work)
            except Exception as error:  # The next edit may well be judged.
                self._editor.complain(error)
            with self._changed:
                self._judged = work
                self._changed.notify_all()

    def _judge(self, buffers: Buffers, work: Cancellation) -> None:
        """Each project in turn, as one may read another's files; that of the last edit first."""
        root, scopes = RootFolder(os.sep, unsaved=buffers.unsaved), defaultdict(list)
        for path in buffers.opened:
            scopes[scope_of(root, path, self._editor.workspaces())].append(path)
        with self._changed:
            self._shown = {scope: own for scope, own in self._shown.items() if scope in scopes}
            if not scopes:
                self._publish(buffers)
        for scope, paths in scopes.items():
            work.raise_if_cancelled()
            judgement = judge(
                scope, paths, buffers, self._flags, lambda *_: work.raise_if_cancelled()
            )
            shown = Diagnostics(judgement, self._shown.get(scope))
            with self._changed:
                work.raise_if_cancelled()
                self._shown[scope] = shown
                self._publish(buffers)

    def _publish(self, buffers: Buffers) -> None:
        """Send what has changed. Each version of an open file is answered, if only with nothing."""
        by_file: dict[str, list[Diagnostic]] = defaultdict(list)
        versions: dict[str, int | None] = {}
        for shown in self._shown.values():
            judgement = shown.judgement
            for path in {*judgement.paths, *shown.by_file}:
                by_file[path] += [d for d in shown.by_file.get(path, ()) if d not in by_file[path]]
            versions |= {path: judgement.buffers.version_of(path) for path in judgement.paths}
        wanted = {}
        for path, diagnostics in by_file.items():
            uri = buffers.uri_of(path)
            wanted[uri] = PublishDiagnosticsParams(uri, diagnostics, versions.get(path))
        for uri in self._published.keys() - wanted.keys():
            if self._published[uri].diagnostics:
                self._editor.publish(PublishDiagnosticsParams(uri, []))
        for uri, params in wanted.items():
            if params != self._published.get(uri):
                self._editor.publish(params)
        self._published = wanted
