"""What the note on a merge request shows of a JSON report."""

import json
import sys
from collections import Counter
from contextlib import nullcontext
from typing import Any, NamedTuple

import reslint_schemas
from reslint.engine.fingerprint import ObjectId
from reslint.errors import InputError, Location
from reslint.read.document import Document
from reslint.read.files import read_bounded
from reslint.read.root import RootFolder
from reslint.report.application.mermaid import diagram
from reslint.report.json_report import VERSION
from reslint.report.repository_paths import RepositoryPaths
from reslint.report.sentences import subject
from reslint.simulate.verdict import Verdict

_HOW_TO_WRITE = "write one with `reslint check --output json=FILE`"
_Json = dict[str, Any]


class Pods(NamedTuple):
    """How many of a workload's replicas survive its worst failure."""

    survivors: int
    replicas: int

    def __str__(self) -> str:
        return f"{self.survivors} of {self.replicas}"


class StoredFinding:
    """A finding, as the JSON report holds it."""

    def __init__(self, entry: _Json, paths: RepositoryPaths) -> None:
        self.rule: str = entry["rule"]
        self.severity: str = entry["severity"]
        self.subject = subject(_object(entry["object"]), entry["target"])
        self.message: str = entry["message"]
        self.hint: str = entry["hint"]
        #: From the root of the repository.
        self.location = paths.of(_location(entry), entry["template"])
        self.fingerprint: str = entry["fingerprint"]
        self.is_fixable: bool = entry["fixable"]
        causes = (own for own in entry.get("stands_for") or [entry] if own.get("cause"))
        #: The subjects of the workloads whose loss it is a cause of.
        self.losses = [subject(_object(own["object"]), own["target"]) for own in causes]


class StoredWorkload:
    """A workload's result, as the JSON report holds it."""

    def __init__(self, entry: _Json) -> None:
        self.subject = subject(_object(entry), entry["target"], entry["component"])
        #: The `subject` of its findings, which name no component.
        self.owner = subject(_object(entry), entry["target"])
        #: The same for its copies in other targets.
        self.name = subject(_object(entry), None, entry["component"])
        self.key = f"{entry['kind']}/{entry['namespace']}/{entry['name']}"
        self.now = Pods(entry["survivors"], entry["replicas"])
        self.worst_zone: str | None = entry["worst_zone"]
        self.verdict: Verdict = entry["verdict"]
        #: The name of the need that makes its verdict graver; empty if none does.
        self.falls_with: str = (entry.get("falls_with") or "").split("/", 2)[-1]


class StoredChange:
    """An entry point or a workload that differs, as the JSON report holds it."""

    def __init__(self, entry: _Json) -> None:
        self.subject = subject(_object(entry), entry["target"], entry["component"])
        self.address: str | None = entry["address"]
        #: In words.
        self.before: str = entry["before"] or "new"
        self.after: str = entry["after"] or "gone"
        self.is_worse: bool = entry["worse"]


class Digest:
    """The parts of a JSON report that a note shows. The report must fit `report.schema.json`."""

    def __init__(self, report: _Json, root: RootFolder) -> None:
        paths = RepositoryPaths(root)
        findings = (StoredFinding(entry, paths) for entry in report["findings"])
        #: The errors first.
        self.findings = sorted(findings, key=lambda finding: finding.severity != "error")
        self.fixed = [StoredFinding(entry, paths) for entry in report.get("fixed", ())]
        #: Why something could not be checked, and where.
        self.unchecked = [(e["message"], paths.of(_location(e))) for e in report["errors"]]
        self.workloads = list(map(StoredWorkload, report["workloads"]))
        self.changes = list(map(StoredChange, report.get("changes", ())))
        #: What the change does to the gate itself, and where.
        self.loosened = [(e["message"], paths.of(_location(e))) for e in report.get("loosened", ())]
        self.base: str | None = report.get("base")
        #: How many findings a baseline or the base revision hides.
        self.known: int = report["summary"]["known"]
        #: What was assumed, in words.
        self.notes: list[str] = report["notes"]
        self.clusters: list[str] = report.get("assumed", [])
        self.conclusion: str | None = report.get("conclusion")
        self.account: str | None = report.get("account")
        #: The sentences on the entry points.
        self.opening: list[str] = report.get("opening", [])
        chains = (entry["because"] for entry in report.get("entry_points", ()))
        #: By a workload's `key`, how many entry points fall with it.
        self.served = Counter(chain[-1] for chain in chains if chain)
        self.diagram = diagram(report.get("entry_points", ()), report["workloads"])


def read_digest(path: str) -> Digest:
    """Of a JSON report that an earlier run wrote; "-" is standard input."""
    from reslint.config.schema import check_schema  # `check` does without.

    if path == "-" and sys.stdin is None:
        raise InputError("standard input is closed")
    try:
        with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
            report = json.loads(read_bounded(file))
        if not isinstance(report, dict) or report.get("version") != VERSION:
            raise InputError(f"it is not a JSON object whose version is {VERSION}")
        document = Document(report, path, lambda _: Location(path))
        check_schema(document, reslint_schemas.load("report.schema"))
        return Digest(report, RootFolder("."))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; {_HOW_TO_WRITE}") from None
    except json.JSONDecodeError as error:
        at = Location(path, error.lineno, error.colno)
        raise InputError(f"not JSON ({error.msg}); {_HOW_TO_WRITE}", at) from None
    except (ValueError, RecursionError):
        raise InputError(f"{path} cannot be read as JSON; {_HOW_TO_WRITE}") from None
    except InputError as error:
        raise InputError(f"{path} is no report: {error.message}; {_HOW_TO_WRITE}") from None


def _object(entry: _Json) -> ObjectId:
    return ObjectId(entry["kind"], entry["namespace"], entry["name"])


def _location(entry: _Json) -> Location | None:
    place = entry["location"]
    return Location(place["path"], int(place["line"])) if place else None
