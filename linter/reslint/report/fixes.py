"""What `fix` did, declined and left: for people, and for programs."""

import os
import sys
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import Any, NamedTuple

from reslint.engine.registry import find_rule
from reslint.engine.result import ReportedFinding, WorkloadResult
from reslint.fix.files.diff import WithheldError, unified
from reslint.fix.plan.patches import RENDERED
from reslint.fix.plan.result import FixResult, RemainingFinding, Repair
from reslint.fix.safety.risks import risks
from reslint.fix.safety.rollout import is_an_outage
from reslint.fix.safety.upgrade import upgrades
from reslint.fix.state import subject_of
from reslint.printable import printable
from reslint.report.json_report import VERSION, dump, error_data, finding_data
from reslint.report.overview import fixes as overview
from reslint.report.sentences import subject
from reslint.report.sentences import subject_of as name_of
from reslint.rule import Severity
from reslint.wording import count, listed

#: With more objects than this to tell of, the report is an overview.
_MOST_OBJECTS = 20
#: A reason that holds for more objects than this is said once.
_MOST_REPEATS = 2
#: An overview shows the values and the patches of no more charts than this.
MOST_CHARTS = 3


class FileDiff(NamedTuple):
    """The unified diff of one changed file."""

    path: str
    text: str
    #: Why there is no text.
    withheld: str = ""


def diffs_of(result: FixResult, values_paths: Container[str | None]) -> list[FileDiff]:
    """A values file may hold secrets that nothing marks as such, so it is never shown."""
    diffs = []
    for change in result.changes:
        try:
            if change.path not in values_paths:
                diffs.append(FileDiff(change.name, unified(change)))
        except WithheldError as error:
            diffs.append(FileDiff(change.name, "", str(error)))
    return diffs


def for_a_terminal(text: str) -> str:
    lines = (line.removesuffix("\r").expandtabs() for line in text.split("\n"))
    return "\n".join(map(printable, lines))


def as_json(result: FixResult, diffs: Sequence[FileDiff], written: Sequence[str]) -> str:
    declined = [left for left in result.left if left.reason]
    return dump(
        {
            "version": VERSION,
            "fixed": list(map(_brief, result.fixed)),
            "declined": [
                _brief(left.finding) | {"reason": left.reason, "premise": left.premise}
                for left in declined
            ],
            "left": [_brief(x.finding) | {"new": x.is_new} for x in result.left if not x.reason],
            "files": [
                {"path": diff.path, "diff": diff.text or None, "withheld": diff.withheld or None}
                for diff in diffs
            ],
            "charts": list(_charts_data(result)),
            "also_changed": _also_changed(result),
            "cautions": list(_cautions(result.repairs)),
            "assumed": result.report.clusters,
            "written": list(written),
            "errors": list(map(error_data, result.report.errors)),
            "summary": {
                "fixed": len(result.fixed),
                "declined": len(declined),
                "unsafe": sum(left.premise is not None for left in declined),
                "errors": result.report.count(Severity.ERROR),
                "warnings": result.report.count(Severity.WARNING),
            },
        }
    )


def is_large(result: FixResult) -> bool:
    left = (entry.finding for entry in result.left)
    return len({*map(_title, result.fixed), *map(_title, left)}) > _MOST_OBJECTS


def as_text(
    result: FixResult,
    diffs: Sequence[FileDiff],
    written: Sequence[str],
    write_values: str | None,
    *,
    is_folded: bool,
) -> str:
    most = _MOST_OBJECTS if is_folded else sys.maxsize
    lines = list(overview.body(result) if is_folded else _each_object(result))
    lines += _unsafe(result, is_folded=is_folded)
    patches = {r.after.source.target.name: r.patch for r in result.repairs if r.patch}
    if is_folded and len(patches) > MOST_CHARTS:
        lines.append(f"What the values of {listed(patches)} cannot do, Kustomize can.")
    else:
        for name, patch in patches.items():
            lines.append(f"# What the values of {name} cannot do, Kustomize can do to {RENDERED}.")
            lines += patch.split("\n")
    lines += [f"Caution: {caution}" for caution in _cautions(result.repairs, most)]
    if others := _also_changed(result):
        lines.append(f"Through shared files, this also changes {listed(others, most=most)}.")
    lines += [*_to_do(result.left), *_first(result.report.clusters, is_folded), _totals(result)]
    lines += _first(list(_withheld(diffs)), is_folded)
    lines += _written(diffs, written)
    lines += _first(list(_values_to_add(result, write_values)), is_folded)
    if is_folded:
        lines.append("See each workload, with its values and patch: --target NAME, or --verbose.")
    return "".join(f"{printable(line)}\n" for line in lines)


def _first(lines: Sequence[str], is_folded: bool) -> Sequence[str]:
    rest = len(lines) - MOST_CHARTS
    return (
        [*lines[:MOST_CHARTS], f"And {rest} more like these."] if is_folded and rest > 1 else lines
    )


def _each_object(result: FixResult) -> list[str]:
    sections: dict[str, list[str]] = {}
    for repair in result.repairs:
        _note_fixed(repair, sections)
    remaining = [left for left in result.left if left.premise is None]
    shared = _shared_titles(remaining)
    alike: dict[tuple[str, str], list[RemainingFinding]] = {}
    for left in sorted(remaining, key=lambda left: left.reason in shared):
        to_give = "to give" if _wants_a_value(left) else None
        title = shared.get(left.reason) or _title(left.finding)
        key = title, left.reason or to_give or left.finding.fingerprint
        alike.setdefault(key, []).append(left)
    for (title, _), group in alike.items():
        sections.setdefault(title, []).extend(_rows(group))
    return [line for title, rows in sections.items() for line in (title, *rows, "")]


def _shared_titles(remaining: Sequence[RemainingFinding]) -> dict[str | None, str]:
    """Return, for each reason that many objects share, a title that names them all."""
    names: dict[str | None, dict[str, str]] = {}
    for left in (left for left in remaining if left.reason):
        names.setdefault(left.reason, {})[_title(left.finding)] = name_of(left.finding)
    return {why: ", ".join(own.values()) for why, own in names.items() if len(own) > _MOST_REPEATS}


def _unsafe(result: FixResult, *, is_folded: bool) -> Iterator[str]:
    """Each premise with all the workloads for which the same fixes wait for it."""
    waiting: dict[tuple[str, str], tuple[set[str], dict[str, None]]] = {}
    for repair in result.repairs:
        target = repair.after.release.target if len(result.repairs) > 1 else None
        for risk, own in repair.unconfirmed:
            name = subject(risk.workload, target)
            rules, details = waiting.setdefault((risk.text, name), (set(), {}))
            rules.update(own)
            details[risk.detail] = None
    rows: dict[str, list[str]] = {}
    for (premise, name), (rules, details) in waiting.items():
        detail = ", ".join(filter(None, details))
        heading = f"  {', '.join(sorted(rules))}: if {premise}"
        rows.setdefault(heading, []).append(f"{name} ({detail})" if detail else name)
    if not rows:
        return
    yield "Unsafe, and not made. --unsafe makes them all; on a terminal, --write asks about each."
    for heading, names in rows.items():
        yield from (heading, f"      {listed(names) if is_folded else ', '.join(names)}")
    yield ""


def _cautions(repairs: Sequence[Repair], most_outages: int = sys.maxsize) -> Iterator[str]:
    """What was fixed, and yet needs a look. Each is said once, for all its workloads."""
    changes = [("", repair.before, repair.after) for repair in repairs]
    others = (other for repair in repairs for other in repair.also_changed)
    changes += [(f" in {other.name}", other.before, other.after) for other in others]
    stopped: dict[str, None] = {}
    assumed: dict[str, dict[str, None]] = {}
    for where, before, after in changes:
        stopped |= {f"{up.new}{where}": None for up in upgrades(before, after) if is_an_outage(up)}
        for risk in risks(before, after):
            assumed.setdefault(risk.text, {})[f"{risk.workload}{where}"] = None
    for risk in (risk for repair in repairs for risk in repair.vouched):
        assumed.setdefault(risk.premise, {})[str(risk.workload)] = None
    if stopped:
        yield (
            f"Applying this is an outage of {listed(stopped, most=most_outages)}: as in every"
            " update, all the old pods stop before a new one starts."
        )
    for premise, workloads in assumed.items():
        yield f"For {listed(workloads)}, this rests on your word that {premise}."


def _also_changed(result: FixResult) -> list[str]:
    return sorted({other.name for repair in result.repairs for other in repair.also_changed})


def _note_fixed(repair: Repair, sections: dict[str, list[str]]) -> None:
    fixed: dict[str, list[ReportedFinding]] = {}
    for finding in repair.fixed:
        fixed.setdefault(_title(finding), []).append(finding)
    earlier = {result.workload: result for result in repair.before.report.results}
    later = {result.key: result for result in repair.after.report.results}
    for title, findings in fixed.items():
        rules = Counter(finding.rule for finding in findings)
        names = (rule if times == 1 else f"{rule} ×{times}" for rule, times in rules.items())
        rows = sections.setdefault(title, [])
        rows.append(f"  fixed     {', '.join(names)}")
        old = earlier.get(findings[0].workload) if findings[0].workload else None
        if old and (new := later.get(old.key)) and _survivors(old) != _survivors(new):
            failure = "a node" if new.outcome.worst_zone is None else "a zone"
            change = f"{_survivors(new)} pods are left (before: {_survivors(old)})"
            rows.append(f"            if {failure} fails, {change}")


def _survivors(result: WorkloadResult) -> str:
    return f"{result.outcome.survivors} of {result.outcome.replicas}"


def _title(finding: ReportedFinding) -> str:
    workload = finding.workload
    name = subject(finding.object, None, workload.component if workload else None)
    return f"{name}   {finding.target or subject_of(finding).path}"


def _rows(alike: Sequence[RemainingFinding]) -> Iterator[str]:
    left, finding = alike[0], alike[0].finding
    rules = ", ".join(dict.fromkeys(entry.finding.rule for entry in alike))
    if left.reason:
        yield f"  declined  {rules}: {left.reason}"
    elif _wants_a_value(left):
        yield f"  left      {rules}"
    elif left.is_new or finding.severity is Severity.ERROR:
        yield f"  {'new' if left.is_new else 'left':8}  {finding.rule}: {finding.message}"
        if finding.hint and not find_rule(finding.rule).fix_needs:
            yield f"            {finding.hint}"
    else:
        yield f"  warning   {finding.rule}: {finding.message}"


def _wants_a_value(left: RemainingFinding) -> bool:
    """The closing to-do says all that there is to say of it."""
    needs_a_value = bool(find_rule(left.finding.rule).fix_needs)
    return needs_a_value and left.finding.absent and not (left.reason or left.is_new)


def _to_do(left: Sequence[RemainingFinding]) -> Iterator[str]:
    for rule_id in sorted({entry.finding.rule for entry in left if not entry.finding.fix}):
        if how := find_rule(rule_id).fix_needs:
            yield f"To do: {rule_id} is never guessed. {how}"


def _totals(result: FixResult) -> str:
    fixed = len(result.fixed)
    errors, warnings = map(result.report.count, (Severity.ERROR, Severity.WARNING))
    done = f"{count(fixed, 'finding')} fixed" if fixed else "Nothing fixed"
    if unsafe := sum(left.premise is not None for left in result.left):
        done += f", {unsafe} more with --unsafe"
    return f"{done}. Left: {count(errors, 'error')}, {count(warnings, 'warning')}."


def _withheld(diffs: Sequence[FileDiff]) -> Iterator[str]:
    for diff in (diff for diff in diffs if diff.withheld):
        yield f"The change to {diff.path} is not shown: {diff.withheld}."


def _written(diffs: Sequence[FileDiff], written: Sequence[str]) -> Iterator[str]:
    """What was written, or how to have it written."""
    if written:
        yield f"Wrote {listed(written)}."
    if waiting := [diff.path for diff in diffs if diff.path not in written and diff.path != "-"]:
        yield f"Nothing is written yet: --write changes {count(len(waiting), 'file')}."
    if any(path.startswith("../") for path in waiting):
        yield "The diff leaves the working folder, which git and patch refuse: run it from above."


def _values_to_add(result: FixResult, write_values: str | None) -> Iterator[str]:
    for repair in result.repairs:
        if not ((chart := repair.chart_values) and chart.values):
            continue
        target = repair.after.source.target
        if chart.is_overlay:
            how = f"give Helm -f {chart.file} after your own values"
            yield f"Where you install {target.name}, {how}."
        if chart.file:
            continue
        if chart.place:
            yield f"Add the values for {target.name} yourself, at {chart.place}."
        elif not write_values:
            which = f"--target {target.name} " if len(result.repairs) > 1 else ""
            how = f"{'--write, or ' if target.at else ''}{which}--write-values FILE"
            yield f"To keep the values for {target.name}, add {how}."
        elif os.path.realpath(write_values) not in map(os.path.realpath, target.extra_inputs):
            listing = " and list it last under the target's values" if target.at else ""
            yield f"Give it to Helm after your own values (-f {write_values}){listing}."


def _brief(finding: ReportedFinding) -> dict[str, Any]:
    """Without a line, which the changes would move."""
    data = finding_data(finding)
    return {key: data[key] for key in data if key not in ("location", "has_fix", "fixable")}


def _charts_data(result: FixResult) -> Iterator[dict[str, Any]]:
    for repair in result.repairs:
        if chart := repair.chart_values:
            name, patch = repair.after.source.target.name, repair.patch or None
            yield {"target": name, "values": chart.values, "patch": patch, "renders": chart.renders}
