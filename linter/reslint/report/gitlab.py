"""GitLab's Code Quality report."""

import json
from typing import Any

from reslint.engine.result import Report
from reslint.report import Style
from reslint.report.annotations import Annotation, annotate

_SEVERITIES = {"error": "major", "warning": "minor"}


def render(report: Report, style: Style) -> str:
    items = ",\n".join(json.dumps(_item(annotation)) for annotation in annotate(report))
    return f"[\n{items}\n]\n" if items else "[]\n"


def _item(annotation: Annotation) -> dict[str, Any]:
    path, line, _ = annotation.location
    return {
        "description": annotation.text,
        "check_name": annotation.rule,
        "fingerprint": annotation.fingerprint,
        "severity": _SEVERITIES[annotation.level] if annotation.finding else "blocker",
        "location": {"path": path, "lines": {"begin": line}},
    }
