"""SARIF 2.1.0, within what GitHub code scanning takes."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from reslint import __version__
from reslint.engine.registry import all_rules
from reslint.engine.result import Report
from reslint.printable import printable
from reslint.report import Style
from reslint.report.annotations import NOT_CHECKED, Annotation, annotate
from reslint.report.rule_docs import sections
from reslint.rule import Severity
from reslint.wording import clipped

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
#: GitHub refuses a run that has more.
_MOST_RESULTS = 25_000
_LONGEST_DESCRIPTION = 1024
_NOT_CHECKED_SUMMARY = "Part of the input could not be checked, so findings may be missing."


def render(report: Report, style: Style) -> str:
    found = annotate(report)
    kept = found[:_MOST_RESULTS]
    indexes = {rule: index for index, rule in enumerate(sorted({each.rule for each in kept}))}
    remarks = [("error", each.text) for each in kept if each.rule == NOT_CHECKED]
    if len(found) > len(kept):
        remarks.append(("warning", f"Only the {len(kept)} gravest of {len(found)} are listed."))
    remarks += (("note", printable(sentence)) for sentence in report.clusters)
    invocation = {
        "executionSuccessful": not report.errors,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(text)} for level, text in remarks
        ],
    }
    driver = {"name": "reslint", "version": __version__, "rules": list(map(_rule, indexes))}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(annotation, indexes[annotation.rule]) for annotation in kept],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}) + "\n"


def _rule(rule_id: str) -> dict[str, Any]:
    rule = all_rules().get(rule_id)
    summary = rule.summary if rule else _NOT_CHECKED_SUMMARY if rule_id == NOT_CHECKED else rule_id
    parts = sections(rule) if rule else {"": summary}
    description = " ".join(f"{parts['']} {parts.get('Why', '')}".split())
    examples = [
        f"{name}:\n\n```yaml\n{parts[name]}\n```" for name in ("Bad", "Good") if name in parts
    ]
    is_mild = rule is not None and rule.severity is not Severity.ERROR
    return {
        "id": rule_id,
        "shortDescription": {"text": clipped(summary, _LONGEST_DESCRIPTION)},
        "fullDescription": {"text": clipped(description, _LONGEST_DESCRIPTION)},
        "help": {
            "text": rule.doc if rule else summary,
            "markdown": "\n\n".join([description, *examples]),
        },
        "defaultConfiguration": {"level": "warning" if is_mild else "error"},
        "properties": {"tags": ["reliability", "kubernetes"]},
    }


def _result(annotation: Annotation, rule_index: int) -> dict[str, Any]:
    path, line, column = annotation.location
    place = {
        "artifactLocation": {"uri": Path(path).as_uri() if os.path.isabs(path) else quote(path)},
        "region": {
            "startLine": line,
            "startColumn": column,
            "endLine": line,
            "endColumn": column + 1,
        },
    }
    return {
        "ruleId": annotation.rule,
        "ruleIndex": rule_index,
        "level": annotation.level,
        "message": _message(annotation.text),
        "locations": [{"physicalLocation": place}],
        # GitHub reads this key alone. A hash of the line would merge the environments.
        "partialFingerprints": {"primaryLocationLineHash": annotation.fingerprint},
    }


def _message(text: str) -> dict[str, str]:
    """In a SARIF message, `[text](target)` is a link and `{0}` a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", text).replace("{", "{{").replace("}", "}}")}
