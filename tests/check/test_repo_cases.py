"""Each case's steps must give what its `case.yaml` says."""

import shutil

import pytest

from tests.repo_cases import case_faults
from tests.support import FIXTURES, require

CASES = sorted(path.parent for path in FIXTURES.glob("repo-cases/*/*/case.yaml"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.parent.name}/{case.name}")
def test_case_holds(case):
    require("git", "helm", "kustomize")
    assert case_faults(case) == []


def test_case_holds_with_an_application_as_powershell_saves_it(tmp_path):
    require("git", "helm")
    case = shutil.copytree(FIXTURES / "repo-cases/gitops/argocd", tmp_path / "case")
    path = case / "repo/applications/production/web.yaml"
    path.write_text(path.read_text(), encoding="utf-16", newline="\r\n")
    assert case_faults(case) == []
