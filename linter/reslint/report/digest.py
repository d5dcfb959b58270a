"""What a note needs of a JSON report. The file may have been edited, so none of it is trusted."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from reslint.engine.result import ObjectId
from reslint.errors import InputError, Location
from reslint.report.json_report import VERSION
from reslint.report.phrases import subject
from reslint.report.repository_paths import RepositoryPaths
from reslint.simulate.verdict import VERDICTS, Verdict

_T = TypeVar("_T")
_TYPE_NAMES = {str: "a string", int: "a whole number", bool: "true or false", list: "a list"}
_LARGEST_NUMBER = 2**63


class Remark(NamedTuple):
    """A finding."""

    rule: str
    severity: str
    subject: str
    message: str
    hint: str
    #: From the root of the repository.
    location: Location | None
    fingerprint: str


class Unchecked(NamedTuple):
    message: str
    location: Location | None


class Pods(NamedTuple):
    survivors: int
    replicas: int


class Service(NamedTuple):
    subject: str
    now: Pods
    #: None for a new workload, and without a base revision.
    before: Pods | None
    worst_zone: str | None
    verdict: Verdict
    #: The `subject` of its findings, which name no component.
    owner: str = ""


class Digest(NamedTuple):
    findings: list[Remark]
    fixed: list[Remark]
    unchecked: list[Unchecked]
    services: list[Service]
    base: str | None
    #: How many findings a baseline or the base revision hides.
    known: int
    #: What was assumed, in words.
    notes: list[str]
    clusters: list[str]
    conclusion: str | None


def digest(data: object) -> Digest:
    """Raises an InputError that names the field at fault."""
    report, paths = _Fields(data, ""), RepositoryPaths()
    if report.need("version", int) != VERSION:
        raise InputError(f"its version is not {VERSION}; write it with this release of reslint")
    report.need("findings", list)
    summary = report.child("summary")
    return Digest(
        findings=[_remark(one, paths) for one in report.each("findings")],
        fixed=[_remark(one, paths) for one in report.each("fixed")],
        unchecked=[
            Unchecked(one.need("message", str), paths.of(_location(one)))
            for one in report.each("errors")
        ],
        services=list(map(_service, report.each("workloads"))),
        base=report.get("base", str),
        known=(summary.get("known", int) if summary else None) or 0,
        notes=report.strings("notes"),
        clusters=report.strings("assumed"),
        conclusion=report.get("conclusion", str),
    )


class _Fields:
    """One JSON object, and the way to it."""

    def __init__(self, data: object, path: str) -> None:
        if not isinstance(data, dict):
            raise InputError(f"{path or 'it'} is not a JSON object")
        self._data = data
        self._prefix = f"{path}." if path else ""

    def get(self, key: str, kind: type[_T]) -> _T | None:
        value = self._data.get(key)
        if value is None:
            return None
        if type(value) is not kind:
            raise self.fault(key, f"is not {_TYPE_NAMES[kind]}")
        if isinstance(value, int) and not 0 <= value < _LARGEST_NUMBER:
            raise self.fault(key, "is out of range")
        return value

    def need(self, key: str, kind: type[_T]) -> _T:
        value = self.get(key, kind)
        if value is None:
            raise self.fault(key, "is missing")
        return value

    def child(self, key: str) -> _Fields | None:
        value = self._data.get(key)
        return None if value is None else _Fields(value, self._prefix + key)

    def each(self, key: str) -> Iterator[_Fields]:
        for index, item in enumerate(self.get(key, list) or ()):
            yield _Fields(item, f"{self._prefix}{key}[{index}]")

    def strings(self, key: str) -> list[str]:
        items = self.get(key, list) or []
        if not all(isinstance(item, str) for item in items):
            raise self.fault(key, "is not a list of strings")
        return items

    def fault(self, key: str, cause: str) -> InputError:
        return InputError(f"{self._prefix}{key} {cause}")


def _remark(finding: _Fields, paths: RepositoryPaths) -> Remark:
    about, severity = finding.child("object"), finding.need("severity", str)
    if about is None:
        raise finding.fault("object", "is missing")
    if severity not in ("error", "warning"):
        raise finding.fault("severity", "is neither error nor warning")
    return Remark(
        rule=finding.need("rule", str),
        severity=severity,
        subject=subject(_object(about), finding.get("target", str)),
        message=finding.need("message", str),
        hint=finding.get("hint", str) or "",
        location=paths.of(_location(finding), finding.get("template", str)),
        fingerprint=finding.need("fingerprint", str),
    )


def _service(entry: _Fields) -> Service:
    before = entry.child("before")
    return Service(
        subject=subject(_object(entry), entry.get("target", str), entry.get("component", str)),
        now=_pods(entry),
        before=_pods(before) if before else None,
        worst_zone=entry.get("worst_zone", str),
        verdict=_verdict(entry),
        owner=subject(_object(entry), entry.get("target", str)),
    )


def _verdict(entry: _Fields) -> Verdict:
    written = entry.need("verdict", str)
    for verdict in VERDICTS:
        if verdict == written:
            return verdict
    raise entry.fault("verdict", f"is none of {', '.join(VERDICTS)}")


def _object(about: _Fields) -> ObjectId:
    return ObjectId(about.need("kind", str), about.get("namespace", str), about.need("name", str))


def _pods(entry: _Fields) -> Pods:
    return Pods(entry.need("survivors", int), entry.need("replicas", int))


def _location(entry: _Fields) -> Location | None:
    place = entry.child("location")
    return Location(place.need("path", str), place.get("line", int) or 1) if place else None
