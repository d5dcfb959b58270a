"""The report for programs. `report.schema.json` describes it; keys are added, never renamed."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import asdict

from reslint.engine.result import Report, ReportedFinding, WorkloadResult
from reslint.errors import InputError, NotJudgedError
from reslint.report import Style
from reslint.report.sentences import account, conclusion, opening
from reslint.rule import Severity

if TYPE_CHECKING:
    from reslint.simulate.application.answer import Answer
    from reslint.simulate.application.entry_point import EntryPointResult

VERSION = 1


def render(report: Report, style: Style) -> str:
    return dump(as_data(report))


def as_data(report: Report) -> dict[str, Any]:
    results = [_workload_data(result) for result in report.results]
    data: dict[str, Any] = {
        "version": VERSION,
        "findings": [finding_data(finding) for finding in report.findings],
        "errors": [error_data(error) for error in report.errors],
        "workloads": results,
        "entry_points": entry_points_data(report.entry_points),
        "notes": report.notes,
        "assumed": report.clusters,
        "opening": [text for text, _ in opening(report)],
        "conclusion": conclusion(report),
        **account_data(report),
        "summary": {
            "objects": report.objects,
            "workloads": report.workloads,
            "skipped": report.skipped,
            "waived": len(report.waived),
            "passed_over": report.passed_over,
            "known": report.known or 0,
            "errors": report.count(Severity.ERROR),
            "warnings": report.count(Severity.WARNING),
        },
    }
    if report.base is not None:
        before = {result.key: result.survival for result in report.base.results}
        for result, entry in zip(report.results, results, strict=True):
            old = before.get(result.key)
            entry["before"] = old and {"replicas": old.outcome.replicas, "survivors": old.survivors}
        data |= {"base": report.base.ref, "fixed": list(map(finding_data, report.base.fixed))}
        data["loosened"] = [
            asdict(own) | {"location": own.location and own.location._asdict()}
            for own in report.loosened
        ]
    if report.base or report.differences:
        from reslint.report.differences import difference_data

        data["changes"] = list(map(difference_data, report.differences))
    return data | report.extra


def dump(data: dict[str, Any]) -> str:
    """One list item to a line: short to diff, and far quicker to write than `indent`."""

    def value(content: Any) -> str:
        if not (isinstance(content, list) and content):
            return json.dumps(content)
        return "[\n    " + ",\n    ".join(map(json.dumps, content)) + "\n  ]"

    return "{\n" + ",\n".join(f'  "{key}": {value(item)}' for key, item in data.items()) + "\n}\n"


def finding_data(finding: ReportedFinding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity.value,
        "message": finding.message,
        "hint": finding.hint,
        "object": finding.object._asdict(),
        "field": finding.field,
        "location": finding.location._asdict(),
        "target": finding.target,
        "cluster": finding.cluster,
        "template": finding.template,
        "fingerprint": finding.fingerprint,
        **(
            {"stands_for": list(map(finding_data, finding.stands_for))}
            if finding.stands_for
            else {}
        ),
        "cause": finding.explains_verdict,
        "has_fix": finding.has_fix,
        "fixable": finding.is_fixable,
    }


def account_data(report: Report) -> dict[str, Any]:
    entries = (own._asdict() | {"location": own.location._asdict()} for own in report.account)
    return {"account": account(report), "releases": list(entries)}


def error_data(error: InputError) -> dict[str, Any]:
    data: dict[str, Any] = {
        "message": error.message,
        "location": error.location and error.location._asdict(),
    }
    if isinstance(error, NotJudgedError):
        data["releases"] = [asdict(r) | {"location": r.location._asdict()} for r in error.releases]
    return data


def _workload_data(result: WorkloadResult) -> dict[str, Any]:
    return {
        **result.object._asdict(),
        "component": result.workload.component,
        "target": result.target,
        "cluster": result.cluster,
        "replicas": result.outcome.replicas,
        "survivors": result.survival.survivors,
        "worst_zone": result.survival.worst_zone,
        "verdict": result.verdict,
        "survives": result.verdict == "survives",
        "own_verdict": result.survival.verdict,
        **needs_data(result, result.answer),
    }


def needs_data(result: WorkloadResult, answer: "Answer | None") -> dict[str, Any]:
    if not result.calls:
        return {"needs": [], "falls_with": None}
    from reslint.report.application.data import called_data

    # Only the next link, since whole chains would grow with the square of the input.
    return {"needs": called_data(result.calls), "falls_with": answer and str(next(answer.chain()))}


def entry_points_data(results: "Sequence[EntryPointResult]") -> list[dict[str, Any]]:
    if not results:
        return []
    from reslint.report.application.data import entry_point_data

    return list(map(entry_point_data, results))
