"""The Language Server Protocol, over a pair of streams."""

import logging
import os
import threading
from functools import cached_property
from typing import BinaryIO

from lsprotocol import types
from pygls import io_
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from reslint import __version__
from reslint.config.settings import Flags
from reslint.errors import InputError, crash_cause
from reslint.lsp.buffers import Buffer
from reslint.lsp.hover import hover_text
from reslint.lsp.session import Editor, Session
from reslint.printable import printable
from reslint.sources.programs.cancellation import Cancelled
from reslint.sources.programs.process import ended_by_signals

_WATCHED = "**/*.{yaml,yml,json,tpl,gotmpl,tf,tofu,tfvars,env}"


class Server(LanguageServer):
    """Hands the editor's messages to a `Session`."""

    def __init__(self, flags: Flags) -> None:
        # With changes in parts, pygls would take a form feed or U+2028 for the end of a line.
        super().__init__("reslint", __version__, types.TextDocumentSyncKind.Full)
        self._flags = flags
        #: Fixes are worked out one at a time, however fast the cursor moves.
        self.fixing = threading.Lock()

    @cached_property
    def session(self) -> Session:
        codec, publish = self.workspace.position_codec, self.text_document_publish_diagnostics
        return Session(Editor(codec, self._workspaces, publish, self.complain), self._flags)

    def complain(self, error: Exception) -> None:
        """Any other error's text may quote a file."""
        is_ours = isinstance(error, InputError)
        text = f"reslint: {error}" if is_ours else f"reslint failed ({crash_cause(error)})"
        self.window_show_message(types.ShowMessageParams(types.MessageType.Error, printable(text)))

    def _workspaces(self) -> list[str]:
        uris = [folder.uri for folder in list(self.workspace.folders.values())]
        return list(filter(None, map(_path_of, uris or [self.workspace.root_uri or ""])))


def serve(flags: Flags, requests: BinaryIO, replies: BinaryIO) -> None:
    """Return when `requests` ends. The `exit` message raises SystemExit."""
    logging.getLogger("pygls").setLevel(logging.CRITICAL)  # Its errors quote whole files.
    server = Server(flags)
    server.feature(types.INITIALIZED)(_initialized)
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_changed_on_disk)
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_changed_on_disk)
    server.thread()(server.feature(types.TEXT_DOCUMENT_HOVER)(_hover))
    kinds = types.CodeActionOptions(code_action_kinds=[types.CodeActionKind.QuickFix])
    server.thread()(server.feature(types.TEXT_DOCUMENT_CODE_ACTION, kinds)(_code_actions))
    server.protocol.set_writer(io_.StdoutWriter(replies))
    try:
        with ended_by_signals():
            # `start_io` reads in a thread, which a signal cannot end.
            io_.run(threading.Event(), requests, server.protocol)
    finally:
        if "session" in vars(server):
            server.session.close()
        server.thread_pool.shutdown(cancel_futures=True)


def _path_of(uri: str) -> str | None:
    """None for what is no local file, such as a revision that git shows."""
    path = to_fs_path(uri)
    return os.path.realpath(path) if path and "\0" not in path else None


def _initialized(ls: Server, params: types.InitializedParams) -> None:
    workspace = ls.client_capabilities.workspace
    watching = workspace and workspace.did_change_watched_files
    if watching and watching.dynamic_registration:
        watchers = [types.FileSystemWatcher(_WATCHED)]
        options = types.DidChangeWatchedFilesRegistrationOptions(watchers)
        files = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
        ls.client_register_capability(types.RegistrationParams([files]))


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    if path := _path_of(document.uri):
        ls.session.put(path, Buffer(document.uri, document.version, document.text))


def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    uri, version = params.text_document.uri, params.text_document.version
    if path := _path_of(uri):
        ls.session.put(path, Buffer(uri, version, ls.workspace.get_text_document(uri).source))


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    if path := _path_of(params.text_document.uri):
        ls.session.remove(path)


def _changed_on_disk(ls: Server, params: object) -> None:
    ls.session.refresh()


def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    path = _path_of(params.text_document.uri)
    if not (path and (current := ls.session.current(path))):
        return None
    shown, _ = current
    text = hover_text(shown.judgement, path, params.position.line + 1)
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text)) if text else None


def _code_actions(ls: Server, params: types.CodeActionParams) -> list[types.CodeAction]:
    from reslint.lsp.actions import code_actions  # `fix` is slow to import.

    path, context = _path_of(params.text_document.uri), params.context
    is_wanted = not context.only or types.CodeActionKind.QuickFix in context.only
    if not (is_wanted and path and (current := ls.session.current(path))):
        return []
    shown, work = current
    lines = range(params.range.start.line + 1, params.range.end.line + 2)
    is_asked_for = context.trigger_kind != types.CodeActionTriggerKind.Automatic
    try:
        with ls.fixing, work.of_programs():
            actions = list(code_actions(shown, path, lines, may_render=is_asked_for))
            work.raise_if_cancelled()
    except InputError as error:
        if is_asked_for:
            ls.complain(error)
        return []
    except Cancelled:
        code = types.LSPErrorCodes.ContentModified.value
        raise JsonRpcException("the files have changed", code) from None
    return actions
