"""The report for people: each workload's worst case, and then what to change."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from reslint.engine.result import ObjectId, Report, ReportedFinding, WorkloadResult
from reslint.errors import Location
from reslint.model.workloads.workload import Workload
from reslint.printable import printable
from reslint.report import Style, sentences
from reslint.report.phrases import subject, subject_of
from reslint.report.terminal import VERDICT_COLOURS, paint, wrapped
from reslint.rule import Severity
from reslint.wording import listed

#: Past this many, workloads with nothing to change are only counted.
_MOST_CLEAN_SHOWN = 5
_NARROWEST_MESSAGE = 48
_HANGING_INDENT = 6
_SHORT_HINT = 80
_MOST_HINTS = 3


@dataclass
class _Group:
    title: str
    source: str
    result: WorkloadResult | None = None
    findings: list[ReportedFinding] = field(default_factory=list)


class _Row(NamedTuple):
    location: Location
    severity: Severity
    rule: str
    message: str
    hint: str = ""
    is_fixable: bool = False


def render(report: Report, style: Style) -> str:
    if not report.objects and report.errors:
        return ""
    lines: list[str] = []
    hints_given: set[str] = set()
    for group in _shown(_groups(report), report, style):
        lines += _heading(group, style)
        lines += _table(_rows(group.findings, style), hints_given, style)
        lines.append("")
    return "\n".join([*lines, *_summary(report, style), ""])


def _groups(report: Report) -> list[_Group]:
    """Those with findings come first, in the order of the input."""
    unseen = {result.workload: result for result in report.results}
    groups: dict[object, _Group] = {}
    # What is wrong with an object goes under its workload, where it is one.
    owners = {(f.target, f.object): f.workload for f in reversed(report.findings) if f.workload}
    owners = {(r.target, r.object): r.workload for r in reversed(report.results)} | owners
    for finding in report.findings:
        workload = finding.workload or owners.get((finding.target, finding.object))
        key = workload or (finding.target, finding.object)
        if key not in groups:
            groups[key] = _group(finding.object, finding.target, workload, finding.template)
            groups[key].result = unseen.pop(workload, None) if workload else None
        groups[key].findings.append(finding)
    for workload, result in unseen.items():
        groups[workload] = _Group(subject_of(result), workload.document.template or "", result)
    titles = Counter(group.title for group in groups.values())
    for group in groups.values():
        if titles[group.title] > 1 and group.result and not group.source:
            group.source = group.result.workload.document.path
    return list(groups.values())


def _group(
    name: ObjectId, target: str | None, workload: Workload | None, template: str | None
) -> _Group:
    title = subject(name, target, workload.component if workload else None)
    source = workload.document.template if workload else template
    return _Group(title, source or "")


def _shown(groups: list[_Group], report: Report, style: Style) -> list[_Group]:
    if style.verbose:
        return groups
    if report.known is not None:
        return [group for group in groups if group.findings]
    if sum(not group.findings for group in groups) <= _MOST_CLEAN_SHOWN:
        return groups
    return [g for g in groups if g.findings or (g.result and g.result.verdict != "survives")]


def _heading(group: _Group, style: Style) -> Iterator[str]:
    title = paint(printable(group.title), "bold", style.color)
    yield f"{title}   {paint(printable(group.source), 'dim', style.color)}".rstrip()
    if group.result is None:
        return
    width = style.width and style.width - 2
    verdict = group.result.verdict
    for line in wrapped(f"{verdict}: {sentences.worst_case(group.result)}", width):
        yield f"  {paint(line, VERDICT_COLOURS[verdict], style.color)}"
    if evidence := sentences.quorum_evidence(group.result):
        yield from (f"  {line}" for line in wrapped(evidence, width))


def _rows(findings: Sequence[ReportedFinding], style: Style) -> list[_Row]:
    if style.verbose:
        return sorted(map(_row, findings), key=_errors_first)
    absent = [finding for finding in findings if finding.absent]
    if len(absent) < 2:
        absent = []
    alike: dict[object, list[ReportedFinding]] = {}
    for finding in findings:
        if not (absent and finding.absent):
            key = finding.rule if finding.per_container else id(finding)
            alike.setdefault(key, []).append(finding)
    rows = sorted((_row(*group) for group in alike.values()), key=_errors_first)
    for severity in (Severity.ERROR, Severity.WARNING):
        if folded := [finding for finding in absent if finding.severity is severity]:
            names = ", ".join(sorted({finding.rule for finding in folded}))
            # A key of the values is a better place to start than the template.
            location = min(
                (f.location for f in folded), key=lambda at: ("templates/" in at.path, at)
            )
            rows.append(_Row(location, severity, "not set", names))
    return sorted(rows, key=lambda row: row.severity is not Severity.ERROR)


def _row(finding: ReportedFinding, *alike: ReportedFinding) -> _Row:
    more = f" (likewise {listed(other.part for other in alike)})" if alike else ""
    message = finding.message + more + (" [fixable]" if finding.fix else "")
    hint = finding.hint
    if any(other.hint != hint for other in alike):
        hint = " ".join(f"{each.part}: {each.hint}" for each in (finding, *alike)[:_MOST_HINTS])
    return _Row(finding.location, finding.severity, finding.rule, message, hint, bool(finding.fix))


def _errors_first(row: _Row) -> tuple[bool, Location]:
    return row.severity is not Severity.ERROR, row.location


def _adds_something(row: _Row, hints_given: set[str]) -> bool:
    """Whether to show a row's hint. A long one is shown once; for what is fixable, once a rule."""
    if row.is_fixable and "; use " in row.message:
        return False
    key = row.rule if row.is_fixable else row.hint
    if len(row.hint) <= _SHORT_HINT:
        return True
    is_new = key not in hints_given
    hints_given.add(key)
    return is_new


def _table(rows: Sequence[_Row], hints_given: set[str], style: Style) -> Iterator[str]:
    cells = [(printable(str(row.location)), row.severity.value, row.rule) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    indent = 2 + sum(widths) + 2 * len(widths)
    # Where a long path leaves no room, the message goes below it.
    hangs = style.width is not None and style.width - indent < _NARROWEST_MESSAGE
    if hangs:
        indent = _HANGING_INDENT
    room = style.width and style.width - indent
    for row, texts in zip(rows, cells, strict=True):
        colours = ("dim", "red" if row.severity is Severity.ERROR else "yellow", "cyan")
        padded = (text.ljust(width) for text, width in zip(texts, widths, strict=True))
        lead = "  ".join(paint(t, c, style.color) for t, c in zip(padded, colours, strict=True))
        body = wrapped(row.message, room)
        if row.hint and (style.verbose or _adds_something(row, hints_given)):
            body += [paint(line, "dim", style.color) for line in wrapped(row.hint, room)]
        yield f"  {lead}".rstrip() if hangs else f"  {lead}  {body.pop(0)}"
        yield from (" " * indent + line for line in body)


def _left_out(report: Report, style: Style) -> Iterator[str]:
    """Names the workloads that the closing line counts, and that have no new finding."""
    if report.known is None or style.verbose:
        return
    quiet = (group for group in _groups(report) if not group.findings)
    names = [g.title for g in quiet if g.result and g.result.verdict != "survives"]
    if names:
        yield f"Already known, and may not survive: {listed(names)}; --verbose shows them."


def _summary(report: Report, style: Style) -> Iterator[str]:
    for note in (
        *report.notes,
        *_left_out(report, style),
        *report.clusters,
        sentences.coverage(report),
    ):
        yield from (paint(line, "dim", style.color) for line in wrapped(note, style.width))
    closing = sentences.closing_line(report)
    yield from (paint(line, "bold", style.color) for line in wrapped(closing, style.width))
    if not report.findings:
        return
    fixable = sum(bool(finding.fix) for finding in report.findings)
    tips = [f"reslint fix ({fixable} fixable)"] if fixable else []
    if not style.verbose and sum(finding.absent for finding in report.findings) > 1:
        tips.append("--verbose for what to write")
    yield from wrapped(f"Try: {', '.join([*tips, 'reslint explain RULE'])}", style.width)
