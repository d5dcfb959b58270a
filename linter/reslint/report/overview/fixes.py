"""The body of a large `fix` for a terminal: a line or two for each rule."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from reslint.engine.result import ReportedFinding
from reslint.fix.plan.result import FixResult, RemainingFinding
from reslint.report.sentences import subject
from reslint.rule import Severity
from reslint.wording import clipped, count, listed

_MOST_RULES = 7
_LONGEST_REASON = 240


def body(result: FixResult) -> Iterator[str]:
    """What waits for `--unsafe` is left to the list of premises."""
    if fixed := result.fixed:
        yield f"Fixed: {_by_rule(fixed)}."
    left = [entry for entry in result.left if entry.premise is None]
    groups: dict[tuple[str, str], list[RemainingFinding]] = defaultdict(list)
    for entry in left:
        status = "declined" if entry.reason else "new" if entry.is_new else "left"
        groups[status, entry.finding.rule].append(entry)
    ranked = sorted(groups.items(), key=lambda pair: _rank(pair[1]))
    for (status, rule), entries in ranked[:_MOST_RULES]:
        first = entries[0]
        name = subject(first.finding.object, first.finding.target)
        yield f"  {status:8}  {rule}: {count(len(entries), 'finding')}, as in {name}"
        yield f"            {clipped(first.reason or first.finding.message, _LONGEST_REASON)}"
    if rest := [entry.finding for _, entries in ranked[_MOST_RULES:] for entry in entries]:
        yield f"  Also left: {_by_rule(rest)}."
    yield ""


def _rank(entries: list[RemainingFinding]) -> tuple[bool, bool, int]:
    """What the fixes brought comes first, then errors, and of those the most frequent."""
    has_error = any(entry.finding.severity is Severity.ERROR for entry in entries)
    return not entries[0].is_new, not has_error, -len(entries)


def _by_rule(findings: Iterable[ReportedFinding]) -> str:
    rules = Counter(finding.rule for finding in findings).most_common()
    return listed((f"{rule} ({times})" for rule, times in rules), most=len(rules))
