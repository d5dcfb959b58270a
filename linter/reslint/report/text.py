"""The report for people: each workload's worst case, and then what to change."""

from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec import Struct, field

from reslint.engine.result import Report, ReportedFinding, WorkloadResult
from reslint.errors import Location
from reslint.printable import printable
from reslint.record import replace
from reslint.report import Style, sentences
from reslint.report.sentences import subject, subject_of
from reslint.rule import Severity
from reslint.wording import count, listed

#: Past this many, workloads with nothing to change are only counted.
_MOST_CLEAN_SHOWN = 5
_NARROWEST_MESSAGE = 48
_HANGING_INDENT = 6
_SHORT_HINT = 80
_MOST_HINTS = 3
_MOST_LOOSENED = 15
#: So many groups that say the same of the same lines become one.
_FEWEST_FOLDED = 3
#: With their hints, so many headings and rows fill two screens. Past that comes the overview.
_MOST_ROWS = 60
_ROWS_OF_A_HEADING = 3


class _Group(Struct):
    title: str
    source: str
    target: str | None
    result: WorkloadResult | None = None
    copies: list["_Group"] = field(default_factory=list)
    findings: list[ReportedFinding] = field(default_factory=list)

    @property
    def content(self) -> object:
        """The same for the copies of an object, such as those of one release on many clusters."""
        result = self.result
        outcome = result and (
            result.object,
            result.workload.component,
            result.verdict,
            sentences.worst_case(result),
        )
        return outcome, *((f.object, f.severity, f.location, f.message) for f in self.findings)

    @property
    def may_not_survive(self) -> bool:
        return self.result is not None and self.result.verdict != "survives"


def render(report: Report, style: Style) -> str:
    if not report.objects and report.errors:
        return "".join(f"{line}\n" for line in _account(report, style))
    groups = _groups(report)
    lines = _differences(report, style)
    lines += style.paragraph(sentences.opening(report, in_full=style.verbose))
    is_overview = False
    if style.show:
        lines = _chosen(report, style)
    elif (shown := _folded(_shown(groups, report, style), style)) is not None:
        lines += _entries(shown, style)
    else:
        from reslint.report.overview.text import body

        lines += body(report, style)
        is_overview = True
    tips = _tips(report, style, is_overview)
    return "\n".join([*lines, *_summary(report, groups, style), *tips, ""])


def _entries(groups: list[_Group], style: Style) -> Iterator[str]:
    hints_given: set[str] = set()
    for group in groups:
        yield from _heading(group, style)
        yield from _table(_rows(group.findings, style), hints_given, style)
        yield ""


def _chosen(report: Report, style: Style) -> list[str]:
    from reslint.report.overview.chosen import ChosenResults

    chosen = ChosenResults(report, style.show)
    groups = _groups(replace(report, findings=chosen.findings, results=chosen.results))
    shown = f"Shown: {len(chosen.findings)} of {count(len(report.findings), 'finding')}."
    remarks = style.paragraph((text, None) for text in (*chosen.misses, shown))
    return [*_entries(groups, replace(style, verbose=True)), *remarks]


def _folded(groups: list[_Group], style: Style) -> list[_Group] | None:
    """Make one group of an object's copies. Returns None if too much is left to read."""
    if style.verbose or (len(groups) < _FEWEST_FOLDED and not _is_long(groups, style)):
        return groups
    copies: dict[object, list[_Group]] = {}
    for group in groups:
        copies.setdefault(group.content, []).append(group)
        if len(copies) * _ROWS_OF_A_HEADING > _MOST_ROWS:
            return None
    for first, *others in copies.values():
        if len(others) + 1 >= _FEWEST_FOLDED:
            first.copies = others
    absorbed = {id(other) for group in groups for other in group.copies}
    folded = [group for group in groups if id(group) not in absorbed]
    return None if _is_long(folded, style) else folded


def _is_long(groups: list[_Group], style: Style) -> bool:
    rows = (_ROWS_OF_A_HEADING + len(_rows(group.findings, style)) for group in groups)
    return sum(rows) > _MOST_ROWS


def _differences(report: Report, style: Style) -> list[str]:
    if not (report.base or report.differences):
        return []
    from reslint.report import differences

    return style.paragraph(differences.sentences(report, in_full=style.verbose))


def _groups(report: Report) -> list[_Group]:
    """Those with findings come first, in the order of the input."""
    unseen: dict[object, WorkloadResult] = {result.workload: result for result in report.results}
    groups: dict[object, _Group] = {}
    # What is wrong with an object goes under its workload, where it is one.
    owners = {(f.target, f.object): f.workload for f in reversed(report.findings) if f.workload}
    owners = {(r.target, r.object): r.workload for r in reversed(report.results)} | owners
    for finding in report.findings:
        workload = finding.workload or owners.get((finding.target, finding.object))
        key: object = workload or (finding.target, finding.object)
        if key not in groups:
            component = workload.component if workload else None
            title = subject(finding.object, finding.target, component)
            source = workload.document.template if workload else finding.template
            groups[key] = _Group(title, source or "", finding.target, unseen.pop(key, None))
        groups[key].findings.append(finding)
    for key, result in unseen.items():
        source = result.workload.document.template
        groups[key] = _Group(subject_of(result), source or "", result.target, result)
    titles = Counter(group.title for group in groups.values())
    for group in groups.values():
        if titles[group.title] > 1 and group.result and not group.source:
            group.source = group.result.workload.document.path
    return list(groups.values())


def _shown(groups: list[_Group], report: Report, style: Style) -> list[_Group]:
    if style.verbose:
        return groups
    if report.known is not None:
        return [group for group in groups if group.findings]
    if sum(not group.findings for group in groups) <= _MOST_CLEAN_SHOWN:
        return groups
    return [group for group in groups if group.findings or group.may_not_survive]


def _heading(group: _Group, style: Style) -> Iterator[str]:
    title = style.paint(printable(group.title), "bold")
    yield f"{title}   {style.paint(printable(group.source), 'dim')}".rstrip()
    if group.copies:
        places = listed(copy.target or copy.source or copy.title for copy in group.copies)
        yield from style.indented(f"likewise in {places}", None, 2)
    if result := group.result:
        verdict = result.verdict
        yield from style.indented(f"{verdict}: {sentences.worst_case(result)}", verdict, 2)
        if quorum := result.workload.quorum:
            yield from style.indented(sentences.quorum_evidence(quorum), None, 2)


def _rows(findings: Sequence[ReportedFinding], style: Style) -> list[ReportedFinding]:
    """Without --verbose, findings on like containers share a row, and so do absent settings."""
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
            first = min(folded, key=lambda f: ("templates/" in f.location.path, f.location))
            rows.append(replace(first, rule="not set", message=names, hint=""))
    return sorted(rows, key=lambda row: row.severity is not Severity.ERROR)


def _row(finding: ReportedFinding, *alike: ReportedFinding) -> ReportedFinding:
    more = f" (likewise {listed(other.part for other in alike)})" if alike else ""
    message = finding.message + more + (" [fixable]" if finding.is_fixable else "")
    hint = finding.hint
    if any(other.hint != hint for other in alike):
        hint = " ".join(f"{each.part}: {each.hint}" for each in (finding, *alike)[:_MOST_HINTS])
    return replace(finding, message=message, hint=hint)


def _errors_first(row: ReportedFinding) -> tuple[bool, Location]:
    return row.severity is not Severity.ERROR, row.location


def _adds_something(row: ReportedFinding, hints_given: set[str]) -> bool:
    """Whether to show a row's hint. A long one is shown once; for what has a fix, once a rule."""
    if row.has_fix and row.message_tells_fix:
        return False
    if len(row.hint) <= _SHORT_HINT:
        return True
    key = row.rule if row.has_fix else row.hint
    is_new = key not in hints_given
    hints_given.add(key)
    return is_new


def _table(rows: Sequence[ReportedFinding], hints_given: set[str], style: Style) -> Iterator[str]:
    cells = [(printable(str(row.location)), row.severity.value, row.rule) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    indent = 2 + sum(widths) + 2 * len(widths)
    # Where a long path leaves no room, the message goes below it.
    hangs = style.width is not None and style.width - indent < _NARROWEST_MESSAGE
    if hangs:
        indent = _HANGING_INDENT
    for row, texts in zip(rows, cells, strict=True):
        colours = ("dim", "red" if row.severity is Severity.ERROR else "yellow", "cyan")
        lead = "  ".join(map(style.paint, map(str.ljust, texts, widths), colours))
        body = style.lines(row.message, indent=indent)
        if row.hint and (style.verbose or _adds_something(row, hints_given)):
            body += style.lines(row.hint, "dim", indent)
        yield f"  {lead}".rstrip() if hangs else f"  {lead}  {body.pop(0)}"
        yield from (" " * indent + line for line in body)


def _account(report: Report, style: Style) -> list[str]:
    return style.lines(account) if (account := sentences.account(report)) else []


def _loosened(report: Report, style: Style) -> Iterator[str]:
    if not report.loosened:
        return
    yield from style.lines("This change loosens the gate:", "yellow")
    shown = report.loosened if style.verbose else report.loosened[:_MOST_LOOSENED]
    for loosening in shown:
        place = f" ({loosening.location})" if loosening.location else ""
        yield from style.indented(f"It {loosening.message}{place}", None, 2)
    if rest := len(report.loosened) - len(shown):
        yield f"  And {rest} more; --verbose shows them."


def _summary(report: Report, groups: list[_Group], style: Style) -> Iterator[str]:
    notes = list(style.abridged(report.notes, "notes"))
    # The closing line counts these workloads, though they have no new finding.
    told = {own.workload for finding in report.findings for own in finding.stands_for}
    silent = (g for g in groups if g.result and g.result.workload not in told and not g.findings)
    hidden = [group.title for group in silent if group.may_not_survive]
    if hidden and report.known is not None and not style.verbose:
        notes.append(f"Already known, and may not survive: {listed(hidden)}; --verbose shows them.")
    clusters = style.abridged(report.clusters, "clusters")
    for note in (*notes, *clusters, sentences.coverage(report)):
        yield from style.lines(note, "dim")
    yield from _account(report, style)
    yield from _loosened(report, style)
    yield from style.lines(sentences.closing_line(report), "bold")


def _tips(report: Report, style: Style, is_overview: bool) -> Iterator[str]:
    if is_overview:
        yield from style.lines("See more: --show WORKLOAD, --show RULE, or --verbose for all.")
    if not report.findings:
        return
    single = (own for finding in report.findings for own in finding.singles)
    tips = ["reslint fix"] if any(finding.has_fix for finding in single) else []
    is_unfolded = style.verbose or style.show or is_overview
    if not is_unfolded and sum(finding.absent for finding in report.findings) > 1:
        tips.append("--verbose for what to write")
    yield from style.lines(f"Try: {', '.join([*tips, 'reslint explain RULE'])}")
