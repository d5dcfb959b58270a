"""Each case's header says what `reslint check` must report. The answers are model-labelled."""

import json
import shlex
from collections import defaultdict

import jsonschema
import pytest
from click.testing import CliRunner

import reslint_schemas
from reslint.cli.group import cli
from tests.support import FIXTURES

CASES = [p for p in sorted(FIXTURES.glob("rule-cases/*/*.yaml")) if p.parent.name != "clusters"]
REPORT = jsonschema.Draft202012Validator(reslint_schemas.load("report.schema"))


def header(case):
    expected = defaultdict(list)
    for line in case.read_text().splitlines():
        key, _, rest = line.removeprefix("# ").partition(": ")
        if line.startswith("# ") and key in ("args", "fires", "quiet", "exit", "only"):
            expected[key].append(shlex.split(rest))
    return expected


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.stem}")
def test_case_holds(case, monkeypatch):
    expected = header(case)
    monkeypatch.chdir(case.parent)
    args = [word for words in expected["args"] for word in words]
    result = CliRunner().invoke(cli, ["check", case.name, *args, "--format", "json"])
    assert result.exit_code in ([int(words[0]) for words in expected["exit"]] or [0, 1])
    report = json.loads(result.stdout)
    REPORT.validate(report)

    def matching(target, rule):
        return [
            finding
            for finding in report["findings"]
            if finding["rule"] == rule
            and target in ("*", "{kind}/{name}".format(**finding["object"]))
        ]

    wanted = []
    for target, *rules in expected["fires"]:
        for rule in rules:
            assert matching(target, rule), f"missed {rule} on {target}"
            wanted += matching(target, rule)
    for target, *rules in expected["quiet"]:
        assert not [finding for rule in rules for finding in matching(target, rule)]
    if expected["only"]:
        assert not [f for f in report["findings"] if f["severity"] == "error" and f not in wanted]
