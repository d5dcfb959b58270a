"""A generated fleet with known defects."""

import json
import subprocess
import sys
from collections import defaultdict

import pytest

from reslint import api
from tests.support import ROOT


@pytest.mark.parametrize("namespaces", [1, 50])
def test_every_planted_defect_is_found_and_no_other_error(namespaces, tmp_path):
    options = ["--namespaces", str(namespaces), "--answers", tmp_path / "answers.json"]
    fleet = subprocess.check_output([sys.executable, ROOT / "benchmarks/fleet.py", "400", *options])
    found = defaultdict(set)
    for finding in api.lint(text=fleet).findings:
        if finding.severity is api.Severity.ERROR:
            found[finding.object.name].add(finding.rule)
    answers = json.loads((tmp_path / "answers.json").read_text())
    assert found == {name: set(rules) for name, rules in answers.items()}
