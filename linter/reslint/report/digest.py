"""What the note on a merge request shows of a JSON report."""

from __future__ import annotations

from typing import Any, NamedTuple

from reslint.engine.result import ObjectId
from reslint.errors import Location
from reslint.read.root import RootFolder
from reslint.report.phrases import subject
from reslint.report.repository_paths import RepositoryPaths
from reslint.simulate.verdict import Verdict

_Json = dict[str, Any]


class StoredFinding(NamedTuple):
    """A finding, as the JSON report holds it."""

    rule: str
    severity: str
    subject: str
    message: str
    hint: str
    #: From the root of the repository.
    location: Location | None
    fingerprint: str


class Pods(NamedTuple):
    """How many of a workload's replicas survive its worst failure."""

    survivors: int
    replicas: int


class StoredWorkload(NamedTuple):
    """A workload's result, as the JSON report holds it."""

    subject: str
    now: Pods
    #: None for a new workload, and without a base revision.
    before: Pods | None
    worst_zone: str | None
    verdict: Verdict
    #: The `subject` of its findings, which name no component.
    owner: str = ""


class Digest(NamedTuple):
    """The parts of a JSON report that a note shows."""

    findings: list[StoredFinding]
    fixed: list[StoredFinding]
    #: Why something could not be checked, and where.
    unchecked: list[tuple[str, Location | None]]
    workloads: list[StoredWorkload]
    base: str | None
    #: How many findings a baseline or the base revision hides.
    known: int
    #: What was assumed, in words.
    notes: list[str]
    clusters: list[str]
    conclusion: str | None


def digest(report: _Json, root: RootFolder) -> Digest:
    """`report` must fit `report.schema.json`."""
    paths = RepositoryPaths(root)
    return Digest(
        findings=[_finding(finding, paths) for finding in report["findings"]],
        fixed=[_finding(finding, paths) for finding in report.get("fixed", ())],
        unchecked=[(error["message"], paths.of(_location(error))) for error in report["errors"]],
        workloads=list(map(_workload, report["workloads"])),
        base=report.get("base"),
        known=report["summary"]["known"],
        notes=report["notes"],
        clusters=report.get("assumed", []),
        conclusion=report.get("conclusion"),
    )


def _finding(finding: _Json, paths: RepositoryPaths) -> StoredFinding:
    return StoredFinding(
        rule=finding["rule"],
        severity=finding["severity"],
        subject=subject(_object(finding["object"]), finding["target"]),
        message=finding["message"],
        hint=finding["hint"],
        location=paths.of(_location(finding), finding["template"]),
        fingerprint=finding["fingerprint"],
    )


def _workload(entry: _Json) -> StoredWorkload:
    before = entry.get("before")
    return StoredWorkload(
        subject=subject(_object(entry), entry["target"], entry["component"]),
        now=Pods(entry["survivors"], entry["replicas"]),
        before=before and Pods(before["survivors"], before["replicas"]),
        worst_zone=entry["worst_zone"],
        verdict=entry["verdict"],
        owner=subject(_object(entry), entry["target"]),
    )


def _object(entry: _Json) -> ObjectId:
    return ObjectId(entry["kind"], entry["namespace"], entry["name"])


def _location(entry: _Json) -> Location | None:
    place = entry["location"]
    return Location(place["path"], int(place["line"])) if place else None
