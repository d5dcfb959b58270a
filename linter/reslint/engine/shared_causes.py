"""Tells once of a cause that several workloads of a cluster share.

It comes last. Waivers, baselines and `--base` see each workload's own finding, so to accept one
workload's loss never accepts another's.
"""

from collections import defaultdict
from dataclasses import replace

from reslint.engine.result import Report, ReportedFinding
from reslint.rule import Severity
from reslint.wording import listed


def once_per_cluster(report: Report) -> Report:
    """Replace the findings that share a cause by one on their cluster, in the first one's place."""
    groups: dict[object, list[ReportedFinding]] = defaultdict(list)
    for finding in report.findings:
        groups[finding.on_cluster.fingerprint if finding.on_cluster else id(finding)].append(
            finding
        )
    report.findings = list(map(_as_one, groups.values()))
    return report


def _as_one(findings: list[ReportedFinding]) -> ReportedFinding:
    if len(findings) == 1 or (shared := findings[0].on_cluster) is None:
        return findings[0]
    findings.sort(key=lambda finding: finding.severity is not Severity.ERROR)
    names = listed(dict.fromkeys(finding.object.name for finding in findings))
    hints = {finding.hint for finding in findings}
    return replace(
        shared,
        message=shared.message.replace("{workloads}", names),
        hint=hints.pop() if len(hints) == 1 else shared.hint,
        severity=findings[0].severity,
        stands_for=tuple(findings),
    )
