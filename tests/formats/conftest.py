import os

import pytest


@pytest.fixture(autouse=True)
def outside_ci(monkeypatch, tmp_path):
    """These tests may run in a real pipeline, whose addresses and tokens they must not see."""
    for name in list(os.environ):
        if name.startswith(("CI_", "GITLAB_", "GITHUB_", "GH_", "RESLINT_TOKEN")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
