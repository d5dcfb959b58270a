"""Plans the fixes of plain manifests, and splices them into the files' text."""

from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import chain

from msgspec import Struct, field

from reslint.fix.backends import FixRun
from reslint.fix.files.data import UnsafeEditError
from reslint.fix.files.file import TextFile, UnsafeDocumentError
from reslint.fix.files.workspace import STDIN, Workspace
from reslint.fix.kustomize.other_overlays import OtherOverlay
from reslint.fix.kustomize.readers import kustomizations_reading
from reslint.fix.kustomize.scratch import TrialCopy
from reslint.fix.manifests.whole_release import with_its_release
from reslint.fix.other_targets import OtherTargets
from reslint.fix.pending import read_plain
from reslint.fix.plan.draft import Draft
from reslint.fix.plan.planner import plan
from reslint.fix.plan.regressions import Regression, regressions, unknown_effect
from reslint.fix.plan.result import AffectedTarget, Repair
from reslint.fix.plan.unsafe import list_unsafe
from reslint.fix.state import Linter
from reslint.fix.together import joint_regressions
from reslint.read.document import Document, FieldPath
from reslint.sources.plain.source import PlainTarget
from reslint.sources.source import LoadedTarget

_MOST_PASSES = 5


def fix(target: PlainTarget, run: FixRun) -> Repair:
    lint, workspace = run.lint, run.workspace
    target = with_its_release(target, lint)
    reload = partial(read_plain, target, workspace)
    # Another target's fixes to a file that both reach count for this one too.
    state = today = lint(reload())
    if workspace.changes and STDIN not in target.paths:
        today = lint(read_plain(target, Workspace(target.root)))
    repair = Repair(today, state, reload=reload)
    paths = (state.named or {document.path for document in state.documents}) - {STDIN}
    readers = kustomizations_reading(set(map(target.root.realpath, paths)), lint)
    others = OtherTargets(target, run)
    with closing(TrialCopy(workspace)) as scratch:

        def new_pass(lint: Linter) -> _Pass:
            overlays = [OtherOverlay(*reader, scratch, lint) for reader in readers.items()]
            return _Pass(repair, lint, workspace, overlays, others)

        # A fix that did harm may do none once the others are made; a second run must find nothing.
        for _ in range(_MOST_PASSES):
            if not new_pass(lint).run(reload):
                break
        list_unsafe(repair, lint, (), lambda consenting: new_pass(consenting).plan()[0])
    return repair


class _Pass(Struct):
    repair: Repair
    lint: Linter
    workspace: Workspace
    overlays: list[OtherOverlay]
    others: OtherTargets
    _files: dict[str, TextFile] = field(default_factory=dict)
    #: The documents whose text cannot be edited safely, and why.
    _uneditable: dict[Document, str] = field(default_factory=dict)
    #: By file, what reads it and cannot be judged.
    _unjudged: dict[str, str | None] = field(default_factory=dict)

    def plan(self) -> tuple[Draft, dict[str, bytes]]:
        """Return the plan, and the files as it would leave them, by real path."""
        state, today = self.repair.after, self.repair.before
        while True:
            try:
                draft = plan(state, self.lint, {}, self._guard, self._elsewhere, today)
                return draft, self._spliced(draft)
            except UnsafeDocumentError as error:
                self._uneditable |= dict.fromkeys(error.documents, str(error))

    def run(self, reload: Callable[[], LoadedTarget]) -> bool:
        """Return whether anything changed."""
        repair = self.repair
        draft, contents = self.plan()
        repair.declined = draft.declined
        if not contents:
            return False
        affected = list(self._affected_by(contents))
        earlier = {path: self.workspace.read(path) for path in contents}
        self.workspace.update(contents)
        after = self.lint(reload())
        if found := regressions(repair.before, repair.after, after, self.lint.consent):
            self.workspace.update(earlier)
            repair.declined |= {made.finding.fingerprint: found[0].reason for made in draft.applied}
            return False
        repair.after = after
        repair.also_changed += affected
        return True

    def _elsewhere(self, draft: Draft) -> Iterator[Regression]:
        edited = {self.workspace.real_path(document.path) for document in draft.changed} - {STDIN}
        if self.overlays or self.others.may_read(edited):
            contents = self._spliced(draft)
            found = [each for overlay in self.overlays for each in overlay.regressions(contents)]
            found += self.others.regressions(contents, self.lint.consent)
            before, affected = self.repair.after, self._affected_by(contents)
            yield from found or joint_regressions(before, draft.state, affected, self.lint)

    def _affected_by(self, contents: dict[str, bytes]) -> Iterator[AffectedTarget]:
        for overlay in self.overlays:
            yield from overlay.affected_by(contents)
        yield from self.others.affected_by(contents)

    def _guard(self, document: Document, path: FieldPath | None) -> None:
        named, errors = self.repair.after.named, self.repair.after.source.reading.errors
        if document in self._uneditable:
            raise UnsafeEditError(self._uneditable[document])
        if named is not None and document.path not in named:
            raise UnsafeEditError(f"the change belongs in {document.path}: fix that file too")
        if path is None and errors:
            unread = errors[0].location.path if errors[0].location else "part of the input"
            raise UnsafeEditError(f"{unread} could not be read whole, and may already hold it")
        if document.path != STDIN and (reader := self._unjudged_reader(document.path)):
            raise UnsafeEditError(unknown_effect(reader))
        self._file(document.path).check(document, path or ())

    def _unjudged_reader(self, path: str) -> str | None:
        if path not in self._unjudged:
            real = [self.workspace.real_path(path)]
            failing = (overlay.unjudged_readers(real) for overlay in self.overlays)
            self._unjudged[path] = next(chain(*failing, self.others.unjudged_readers(real)), None)
        return self._unjudged[path]

    def _spliced(self, draft: Draft) -> dict[str, bytes]:
        paths = {document.path for document in draft.changed}
        try:
            for first, latest in draft.changed.items():
                if first in draft.beside:
                    self._file(first.path).add(latest.data, draft.beside[first])
                else:
                    self._file(first.path).change(first, latest.data)
            return {self.workspace.real_path(path): self._file(path).content() for path in paths}
        finally:
            self._files.clear()  # they hold the changes now

    def _file(self, path: str) -> TextFile:
        if path not in self._files:
            self._files[path] = TextFile(self.workspace.read(path))
        return self._files[path]
