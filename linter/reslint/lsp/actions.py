"""The fixes for the findings on some lines, as edits that the editor makes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from json import detect_encoding

from lsprotocol import types

from reslint.engine.result import ReportedFinding
from reslint.errors import InputError
from reslint.fix.chart.destination import check_values_destination
from reslint.fix.files.workspace import FileChange
from reslint.fix.plan.result import FixResult
from reslint.fix.run import fix_project
from reslint.fix.state import Consent, subject_of
from reslint.fix.usage import check_settings
from reslint.lsp.buffers import Buffers, changed_lines, lines_of
from reslint.lsp.diagnostics import Diagnostics
from reslint.printable import printable
from reslint.project.project import Project, TargetSet
from reslint.record import replace
from reslint.report import sentences
from reslint.sources.discover.scan import SearchArea
from reslint.sources.source import Target

_MOST_OBJECTS = 5


def code_actions(
    shown: Diagnostics, path: str, lines: range, *, may_render: bool
) -> Iterator[types.CodeAction]:
    """An object's fixes are offered together, as one of them alone may do harm.

    `lines` count from 1. Without `may_render`, only plain manifests are fixed, which is quick.
    """
    judgement = shown.judgement
    if not judgement.run:
        return
    project, found = judgement.run
    here = (
        f for f in shown.findings if (at := shown.place_of(f)).path == path and at.line in lines
    )
    # A finding without a fix, such as that no pod can start, may well be cured by another's.
    fixable = {(f.target, subject_of(f)) for f in judgement.report.all_findings if f.has_fix}
    by_object = {(f.target, subject_of(f)): f for own in here for f in own.singles}
    for finding in [by_object[key] for key in by_object if key in fixable][:_MOST_OBJECTS]:
        target = next((own for own in found.targets if own.name == finding.target), None)
        if target and (may_render or not target.is_rendered):
            alone = replace(found, targets=[target], area=SearchArea(found.area.scans))
            fixer = _Fixer(project, alone, finding, path)
            for title, changes, is_safe in fixer.offers():
                with suppress(UnicodeDecodeError):  # The editor alone knows such a file's columns.
                    yield types.CodeAction(
                        printable(title),
                        kind=types.CodeActionKind.QuickFix,
                        is_preferred=is_safe,
                        edit=_workspace_edit(changes, judgement.buffers),
                    )


class _Fixer:
    """Runs `fix` for the object of one finding."""

    def __init__(
        self, project: Project, found: TargetSet, finding: ReportedFinding, path: str
    ) -> None:
        check_settings(project.config.settings.fix)
        self._project, self._found, self._finding = project, found, finding
        [self._target] = found.targets
        self._values_path = _values_file(project, self._target, path)

    def offers(self) -> Iterator[tuple[str, list[FileChange], bool]]:
        """Yield each title with its changes, and whether those are safe."""
        name, safe = sentences.subject_of(self._finding), self._run(Consent())
        if safe.changes:
            yield f"Fix {name}: {', '.join(_rules(safe))}", safe.changes, True
        risks = [held.risk for repair in safe.repairs for held in repair.unconfirmed]
        keys = dict.fromkeys(risk.key(self._target.name) for risk in risks)
        # Each try renders a chart many times, so there the premises are only offered together.
        alone = [] if self._target.is_rendered else [frozenset([key]) for key in keys]
        seen = [safe.changes]
        for vouched in dict.fromkeys([*alone, frozenset(keys)] if keys else []):
            result = self._run(Consent(keys=vouched))
            if result.changes and result.changes not in seen:
                seen.append(result.changes)
                rules = [rule for rule in _rules(result) if rule not in _rules(safe)]
                own = (risk.premise for risk in risks if risk.key(self._target.name) in vouched)
                premises = ", and ".join(dict.fromkeys(own))
                title = f"Fix {name}, safe only if {premises}: {', '.join(rules or _rules(result))}"
                yield title, result.changes, False

    def _run(self, consent: Consent) -> FixResult:
        return fix_project(self._project, self._found, consent, self._values_path, self._is_wanted)

    def _is_wanted(self, finding: ReportedFinding) -> bool:
        """Plain manifests may have a copy of the object for each environment."""
        if self._target.is_rendered:
            return finding.object == self._finding.object
        return subject_of(finding) == subject_of(self._finding)


def _values_file(project: Project, target: Target, path: str) -> str | None:
    """The file that a chart's new values go to, unless the chart itself is edited."""
    with suppress(InputError):
        check_values_destination([target], project.config, True, None)
        return None
    given = [own for own in target.extra_inputs if "://" not in own]
    edited = [own for own in given if project.root.realpath(own) == path]
    for own in (*edited, *reversed(given)):
        with suppress(InputError):
            check_values_destination([target], project.config, False, own)
            return own
    return None


def _rules(result: FixResult) -> list[str]:
    return sorted({finding.rule for repair in result.repairs for finding in repair.fixed})


def _workspace_edit(changes: Sequence[FileChange], buffers: Buffers) -> types.WorkspaceEdit:
    """Each edit names the version that it was made for, so an editor refuses it on another."""
    steps: list[types.TextDocumentEdit | types.CreateFile] = []
    for path, _, before, after in changes:
        uri = buffers.uri_of(path)
        if before is None:
            steps.append(types.CreateFile(uri))
        # An editor keeps the byte order mark out of a file's text.
        encoding = "utf-8" if path in buffers.opened else detect_encoding(after)
        edit = _text_edit((before or b"").decode(encoding), after.decode(encoding), buffers)
        document = types.OptionalVersionedTextDocumentIdentifier(uri, buffers.version_of(path))
        steps.append(types.TextDocumentEdit(document, [edit]))
    return types.WorkspaceEdit(document_changes=steps)


def _text_edit(before: str, after: str, buffers: Buffers) -> types.TextEdit:
    """It replaces the lines from the first that differs to the last."""
    old, new = lines_of(before), lines_of(after)
    removed, added = changed_lines(old, new)
    end = types.Position(removed.stop, 0)
    if old and removed.stop == len(old) and not old[-1].endswith(("\r", "\n")):
        end = buffers.position_after(len(old) - 1, old[-1])
    text = "".join(new[added.start : added.stop])
    return types.TextEdit(types.Range(types.Position(removed.start, 0), end), text)
