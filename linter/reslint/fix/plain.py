"""Fixes plain manifests, in their own text."""

import tempfile
from collections.abc import Iterable

from reslint.config.settings import Target
from reslint.fix.data import UnsafeEditError
from reslint.fix.draft import Draft
from reslint.fix.harm import Harm, harms
from reslint.fix.kustomize.readers import Readers
from reslint.fix.kustomize.scratch import Scratch
from reslint.fix.plan import plan
from reslint.fix.result import Repair
from reslint.fix.state import Linter, State
from reslint.fix.text.file import TextFile, UnsafeDocumentError
from reslint.fix.workspace import STDIN, Workspace
from reslint.read.document import Document, FieldPath, Reading
from reslint.read.files import read_file
from reslint.read.stream import read_bytes
from reslint.sources import Source
from reslint.sources.targets import PlainTarget

_MOST_PASSES = 5


def fix_plain(target: Target, lint: Linter, workspace: Workspace) -> Repair:
    before = lint(read_plain(target, workspace))
    repair = Repair(before, before)
    paths = {document.path for document in before.documents} - {STDIN}
    with tempfile.TemporaryDirectory(prefix="reslint-") as folder:
        scratch = Scratch(folder, workspace)
        # A fix that did harm may do none once the others are made; a second run must find nothing.
        for _ in range(_MOST_PASSES):
            if not _Pass(repair.after, workspace, Readers(paths, scratch, lint)).run(repair, lint):
                break
    return repair


def read_plain(target: Target, workspace: Workspace) -> Source:
    """As `check` would, were the pending changes made."""
    assert isinstance(target, PlainTarget)
    reading = Reading(errors=list(target.errors))
    for paths, lenient in ((target.named, False), (target.found, True)):
        for path in paths:
            try:
                reading.add(read_bytes(workspace.read(path), path, lenient=lenient))
            except (OSError, ValueError):
                reading.add(read_file(path))  # which says why it cannot be read
    return Source(target, reading)


class _Pass:
    def __init__(self, state: State, workspace: Workspace, readers: Readers) -> None:
        self._state = state
        self._readers = readers
        self._workspace = workspace
        self._files: dict[str, TextFile] = {}
        self._unsafe: dict[Document, str] = {}

    def run(self, repair: Repair, lint: Linter) -> bool:
        """Whether anything changed."""
        while True:
            try:
                draft, repair.declined = plan(self._state, lint, {}, self._guard, self._objections)
                contents = self._spliced(draft)
                break
            except UnsafeDocumentError as error:
                self._unsafe |= dict.fromkeys(error.documents, str(error))
        if not contents:
            return False
        reached = list(self._readers.changed_by(contents))
        earlier = {path: self._workspace.read(path) for path in contents}
        for path, content in contents.items():
            self._workspace.put(path, content)
        after = lint(read_plain(self._state.source.target, self._workspace))
        if harm := next(harms(self._state.report, after.report), None):
            for path, content in earlier.items():
                self._workspace.put(path, content)
            repair.declined |= {one.finding.fingerprint: harm.reason for one in draft.applied}
            return False
        repair.after = after
        repair.also_changed += reached
        return True

    def _objections(self, draft: Draft) -> Iterable[Harm]:
        return self._readers.objections(self._spliced(draft)) if self._readers else ()

    def _guard(self, document: Document, path: FieldPath | None) -> None:
        if document in self._unsafe:
            raise UnsafeEditError(self._unsafe[document])
        if path is None and self._state.source.reading.errors:
            raise UnsafeEditError("part of the input could not be read, and may already hold it")
        self._file(document.path).check(document, path or ())

    def _spliced(self, draft: Draft) -> dict[str, bytes]:
        paths = {document.path for document in draft.changed}
        try:
            for first, latest in draft.changed.items():
                if first in draft.beside:
                    self._file(first.path).add(latest.data, draft.beside[first])
                else:
                    self._file(first.path).change(first, latest.data)
            return {path: self._file(path).content() for path in paths}
        finally:
            self._files.clear()  # they hold the changes now

    def _file(self, path: str) -> TextFile:
        if path not in self._files:
            self._files[path] = TextFile(self._workspace.read(path))
        return self._files[path]
