"""Each case's steps must give what its `case.yaml` says."""

import pytest

from tests.repo_cases import case_faults
from tests.support import FIXTURES, require

CASES = sorted(path.parent for path in FIXTURES.glob("repo-cases/*/*/case.yaml"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_case_holds(case):
    require("git", "helm", "kustomize")
    assert case_faults(case) == []
