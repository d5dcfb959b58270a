"""GitLab's Code Quality report."""

import json
from hashlib import sha256
from typing import Any

from reslint.engine.result import Report
from reslint.errors import Location
from reslint.report import Style
from reslint.rule import Severity


def render(report: Report, style: Style) -> str:
    items = [
        _item(
            f"{finding.object}: {finding.message}. {finding.hint}".rstrip(),
            finding.rule,
            finding.fingerprint,
            "major" if finding.severity is Severity.ERROR else "minor",
            finding.location,
        )
        for finding in report.findings
    ]
    # What could not be checked must not look like a clean merge request.
    for index, error in enumerate(report.errors):
        fingerprint = sha256(f"{index} {error.message!a}".encode()).hexdigest()[:32]
        location = error.location or Location("-")
        items.append(_item(error.message, "not-checked", fingerprint, "blocker", location))
    return json.dumps(items, indent=1) + "\n"


def _item(text: str, check: str, fingerprint: str, severity: str, at: Location) -> dict[str, Any]:
    return {
        "description": text,
        "check_name": check,
        "fingerprint": fingerprint,
        "severity": severity,
        "location": {"path": at.path, "lines": {"begin": at.line}},
    }
