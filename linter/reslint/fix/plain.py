"""Fixes plain manifests, in their own text."""

import tempfile
from collections.abc import Iterable

from reslint.fix.files.data import UnsafeEditError
from reslint.fix.files.file import TextFile, UnsafeDocumentError
from reslint.fix.files.workspace import STDIN, Workspace
from reslint.fix.kustomize.readers import Readers
from reslint.fix.kustomize.scratch import Scratch
from reslint.fix.other_targets import OtherTargets
from reslint.fix.pending import read_plain
from reslint.fix.plan.draft import Draft
from reslint.fix.plan.planner import FixPlan, plan
from reslint.fix.plan.regressions import Regression, regressions
from reslint.fix.plan.result import Repair
from reslint.fix.state import Linter
from reslint.fix.unsafe import hold_unsafe
from reslint.read.document import Document, FieldPath
from reslint.sources.source import Target

_MOST_PASSES = 5


def fix_plain(target: Target, lint: Linter, workspace: Workspace) -> Repair:
    # Another target's fixes to a file that both reach count for this one too.
    state = lint(read_plain(target, workspace))
    is_first = not workspace.changes or STDIN in target.paths
    repair = Repair(state if is_first else lint(read_plain(target, Workspace())), state)
    paths = (state.named or {document.path for document in state.documents}) - {STDIN}
    others = OtherTargets(target, lint, workspace)
    with tempfile.TemporaryDirectory(prefix="reslint-") as folder:
        scratch = Scratch(folder, workspace)

        def new_pass(lint: Linter) -> _Pass:
            readers = Readers(paths, scratch, lint)
            return _Pass(repair, lint, workspace, readers, others)

        # A fix that did harm may do none once the others are made; a second run must find nothing.
        for _ in range(_MOST_PASSES):
            if not new_pass(lint).run():
                break
        hold_unsafe(repair, lint, (), lambda consenting: new_pass(consenting).plan()[0])
    return repair


class _Pass:
    def __init__(
        self,
        repair: Repair,
        lint: Linter,
        workspace: Workspace,
        readers: Readers,
        others: OtherTargets,
    ) -> None:
        self._repair = repair
        self._state = repair.after
        self._lint = lint
        self._readers = readers
        self._others = others
        self._workspace = workspace
        self._files: dict[str, TextFile] = {}
        self._unsafe: dict[Document, str] = {}

    def plan(self) -> tuple[FixPlan, dict[str, bytes]]:
        """With the files as it would leave them."""
        while True:
            try:
                made = plan(
                    self._state, self._lint, {}, self._guard, self._elsewhere, self._repair.before
                )
                return made, self._spliced(made.draft)
            except UnsafeDocumentError as error:
                self._unsafe |= dict.fromkeys(error.documents, str(error))

    def run(self) -> bool:
        """Whether anything changed."""
        repair, lint, state, today = self._repair, self._lint, self._state, self._repair.before
        (draft, repair.declined), contents = self.plan()
        if not contents:
            return False
        reached = [*self._readers.changed_by(contents), *self._others.changed_by(contents)]
        earlier = {path: self._workspace.read(path) for path in contents}
        for path, content in contents.items():
            self._workspace.put(path, content)
        after = lint(read_plain(state.source.target, self._workspace))
        for regression in regressions(today, state, after, lint.consent):
            for path, content in earlier.items():
                self._workspace.put(path, content)
            repair.declined |= {
                made.finding.fingerprint: regression.reason for made in draft.applied
            }
            return False
        repair.after = after
        repair.also_changed += reached
        return True

    def _elsewhere(self, draft: Draft) -> Iterable[Regression]:
        edited = {document.path for document in draft.changed} - {STDIN}
        if not self._readers and not self._others.may_reach(edited):
            return ()
        contents = self._spliced(draft)
        return [
            *self._readers.regressions(contents),
            *self._others.regressions(contents, self._lint.consent),
        ]

    def _guard(self, document: Document, path: FieldPath | None) -> None:
        named, errors = self._state.named, self._state.source.reading.errors
        if document in self._unsafe:
            raise UnsafeEditError(self._unsafe[document])
        if named is not None and document.path not in named:
            raise UnsafeEditError(f"the change belongs in {document.path}: fix that file too")
        if path is None and errors:
            unread = errors[0].location.path if errors[0].location else "part of the input"
            raise UnsafeEditError(f"{unread} could not be read whole, and may already hold it")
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
