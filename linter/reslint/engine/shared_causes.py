"""Tells once of a cause that several workloads share: a fault of their cluster, or a need.

It comes last. Waivers, baselines and `--base` see each workload's own finding. So to accept one
workload's loss never accepts another's, and a new need of what is known to fall is a new finding.
"""

import re
from collections import Counter, defaultdict

from reslint.engine.result import Report, ReportedFinding
from reslint.record import replace
from reslint.rule import Severity
from reslint.wording import listed

#: So many findings that each tell their own fix are of more use than one that tells none.
_FEW_WITH_A_FIX = 3


def fold_shared_causes(report: Report) -> Report:
    """Leave one finding for each need that callers fall with, and for each cause in a cluster."""
    report.findings = _per_cluster(once_per_need(report.findings))
    return report


def once_per_need(findings: list[ReportedFinding]) -> list[ReportedFinding]:
    """Drop what follows from another finding, and join what follows from the same workload."""
    if not any(finding.follows_from for finding in findings):
        return findings
    told: set[tuple[object, bool, Severity]] = set()
    for finding in findings:
        is_beside_the_point = finding.is_unjudged and finding.verdict != "unknown"
        if finding.follows_from or (finding.tells_of_a_loss and not is_beside_the_point):
            # An error also speaks for a warning.
            for severity in {finding.severity, Severity.WARNING}:
                told.update((key, bool(finding.follows_from), severity) for key in _about(finding))
    groups: dict[object, list[ReportedFinding]] = defaultdict(list)
    for finding in findings:
        if not (need := finding.follows_from):
            groups[id(finding)].append(finding)
            continue
        keys = need.definition, need.document
        if told.isdisjoint((key, finding.is_indirect, finding.severity) for key in keys):
            groups[finding.rule, need.definition].append(finding)
    return [group[0] if len(group) == 1 else _with_likewise(group) for group in groups.values()]


def _about(finding: ReportedFinding) -> list[object]:
    if not (workload := finding.workload):
        return [finding.at.document] if finding.stops_pods or finding.is_unjudged else []
    return [
        each.definition for each in (workload, *(workload.quorum.parts if workload.quorum else ()))
    ]


def _with_likewise(findings: list[ReportedFinding]) -> ReportedFinding:
    first, *others = sorted(findings, key=lambda finding: finding.severity is not Severity.ERROR)
    names = dict.fromkeys(other.object.name for other in others if other.object != first.object)
    likewise = f" (likewise {listed(names)})" if names else ""
    return replace(first, message=first.message + likewise, stands_for=(first, *others))


def _per_cluster(findings: list[ReportedFinding]) -> list[ReportedFinding]:
    """Replace the findings that share a cause by one on their cluster, in the first one's place."""
    groups: dict[object, list[ReportedFinding]] = defaultdict(list)
    for finding in findings:
        key = finding.on_cluster.known_by if finding.on_cluster else id(finding)
        groups[key].append(finding)
    return [finding for group in groups.values() for finding in _as_reported(group)]


def _as_reported(findings: list[ReportedFinding]) -> list[ReportedFinding]:
    few = _FEW_WITH_A_FIX if any(finding.fix for finding in findings) else 1
    shared = findings[0].on_cluster
    return findings if shared is None or len(findings) <= few else [_as_one(findings, shared)]


def _as_one(findings: list[ReportedFinding], shared: ReportedFinding) -> ReportedFinding:
    findings.sort(key=lambda finding: finding.severity is not Severity.ERROR)
    names = listed(_names(findings))
    targets = listed(dict.fromkeys(finding.target or finding.object.name for finding in findings))
    # A hint that all of them give is kept, unless the shared one only adds to it.
    hint, *others = {finding.hint for finding in findings}
    words = {"{workloads}": names, "{targets}": targets}
    return replace(
        shared,
        message=re.sub("{workloads}|{targets}", lambda found: words[found[0]], shared.message),
        hint=shared.hint if others or shared.hint.startswith(hint.removesuffix(".")) else hint,
        severity=findings[0].severity,
        stands_for=tuple(findings),
    )


def _names(findings: list[ReportedFinding]) -> list[str]:
    """Return the shortest name of each workload that tells it from the others."""
    objects = list(dict.fromkeys(finding.object for finding in findings))
    by_name = Counter(each.name for each in objects)
    by_namespace = Counter((each.namespace, each.name) for each in objects)
    names = []
    for each in objects:
        if by_namespace[each.namespace, each.name] > 1:
            names.append(str(each))
        elif by_name[each.name] > 1 and each.namespace:
            names.append(f"{each.namespace}/{each.name}")
        else:
            names.append(each.name)
    return names
