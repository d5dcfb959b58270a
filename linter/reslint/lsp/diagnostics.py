"""What an editor shows of a judgement, file by file."""

from collections import defaultdict

from lsprotocol.types import Diagnostic, DiagnosticSeverity

from reslint.engine.result import ReportedFinding
from reslint.errors import FetchError, InputError, Location, NotJudgedError
from reslint.lsp.buffers import changed_lines
from reslint.lsp.judgement import Judgement
from reslint.printable import printable
from reslint.read.files import SUFFIXES
from reslint.read.parse.construct import Constructor
from reslint.read.parse.span import DocumentSpan, split
from reslint.read.parse.yaml_document import parse_yaml
from reslint.report.sentences import subject_of
from reslint.rule import Severity

SOURCE = "reslint"


class Diagnostics:
    """The diagnostics of one project. They depend a little on those that came before."""

    def __init__(self, judgement: Judgement, earlier: "Diagnostics | None") -> None:
        self.by_file: dict[str, list[Diagnostic]] = defaultdict(list)
        self.judgement = judgement
        self._last_rendered: dict[str, list[str]] = _last_rendered(
            judgement, earlier._last_rendered if earlier else {}
        )
        # While a values file is broken, discovery may not know it for one.
        lost = earlier.sources.difference(judgement.readers) if earlier else set()
        broken = self._broken_files(lost & judgement.buffers.opened.keys())
        #: The open files that are part of a release.
        self.sources: set[str] = {*judgement.readers, *broken}
        self._add_errors(broken)
        self.findings = judgement.report.findings
        if earlier and next(iter(judgement.buffers.opened)) in broken:
            # A budget that is half typed has not gone missing.
            shown = {finding.fingerprint for finding in earlier.findings}
            self.findings = [finding for finding in self.findings if finding.fingerprint in shown]
        for finding in self.findings:
            if (at := self.place_of(finding)).path not in broken:
                is_error = finding.severity is Severity.ERROR
                text = [f"{subject_of(finding)}: {finding.message}", finding.hint]
                self._add(at, text, is_error, finding.rule)

    def place_of(self, finding: ReportedFinding) -> Location:
        return self._openable(finding.location)

    def _broken_files(self, lost: set[str]) -> dict[str, InputError]:
        """By open file, the one error that stands for all that is wrong with it."""
        judgement, broken = self.judgement, dict[str, InputError]()
        for error in reversed(judgement.report.errors):
            path = error.location and judgement.real(error.location).path
            if path and path in judgement.buffers.opened and _is_a_fault(error):
                broken[path] = error
        # Helm and kustomize name no column, and often not even the file.
        for path in judgement.failures.keys() & self._last_rendered.keys():
            if fault := next(filter(_is_a_fault, judgement.failures[path]), None):
                broken[path] = self._at_the_edit(broken.get(path, fault), path)
        for path in {*judgement.failures, *lost}:
            if own := _syntax_error(judgement, path):
                broken[path] = own
        return broken

    def _at_the_edit(self, error: InputError, path: str) -> InputError:
        """The error of a release that was rendered until this file was edited, at that edit."""
        lines = self.judgement.buffers.lines(path)
        _, edited = changed_lines(self._last_rendered[path], lines)
        named = self._openable(error.location) if error.location else None
        if named and named.path == path and named.line - 1 in edited:
            return error
        last = max((number for number in edited if lines[number].strip()), default=edited.start)
        return InputError(error.message, Location(path, last + 1))

    def _add_errors(self, broken: dict[str, InputError]) -> None:
        judgement = self.judgement
        # By location, as the report joins the errors of targets that fail alike.
        explained = {
            error.location: cause
            for path, cause in broken.items()
            for error in judgement.failures.get(path, ())
        }
        others = [
            error
            for error in judgement.report.errors
            if error.location not in explained
            if self._openable(error.location).path not in broken
        ]
        for error in (*broken.values(), *others):
            named = error.releases if isinstance(error, NotJudgedError) else [error]
            for at in dict.fromkeys(self._openable(own.location) for own in named):
                self._add(at, [error.message], _is_a_fault(error))
        for path, errors in judgement.failures.items():
            if path not in self.by_file:
                cause = explained.get(errors[0].location, errors[0])
                self._add(Location(path), [f"not judged: {self._named(cause)}"], is_error=False)

    def _named(self, error: InputError) -> str:
        if not error.location:
            return error.message
        path = self.judgement.report.root.relpath(error.location.path)
        return f"{path}:{error.location.line}: {error.message}"

    def _openable(self, location: Location | None) -> Location:
        """What lies in no file, or in a package, goes to the top of the file being edited."""
        judgement = self.judgement
        if location and judgement.report.root.isfile(location.path):
            return judgement.real(location)
        return Location(next(iter(judgement.readers or judgement.failures), ""))

    def _add(self, at: Location, text: list[str], is_error: bool, rule: str | None = None) -> None:
        if at.path:
            diagnostic = Diagnostic(
                self.judgement.buffers.range_of(at),
                "\n".join(map(printable, filter(None, text))),
                severity=DiagnosticSeverity.Error if is_error else DiagnosticSeverity.Warning,
                code=rule,
                source=SOURCE,
            )
            self.by_file[at.path].append(diagnostic)


def _last_rendered(judgement: Judgement, before: dict[str, list[str]]) -> dict[str, list[str]]:
    """By open file, its lines when all its releases were last rendered.

    A file that had not changed when one of them began to fail is left out: it is not the cause.
    """
    found = {}
    for path in judgement.paths:
        lines = judgement.buffers.lines(path)
        if path not in judgement.failures:
            found[path] = lines
        elif before.get(path, lines) != lines:
            found[path] = before[path]
    return found


def _is_a_fault(error: InputError) -> bool:
    """The others tell of a release that is sound, for all that is known."""
    return not isinstance(error, FetchError | NotJudgedError)


def _syntax_error(judgement: Judgement, path: str) -> InputError | None:
    content = judgement.report.root.content_of(path)
    if (b"{{" in content and judgement.is_template(path)) or not path.lower().endswith(SUFFIXES):
        return None
    try:
        for span in split(content, path):
            if isinstance(span, DocumentSpan):
                parse_yaml(span, Constructor())
    except InputError as error:
        return error
    return None
