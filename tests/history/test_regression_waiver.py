"""A waiver of `resilience-regression` goes stale once its change is merged."""

import pytest

from tests.git import commit, git
from tests.manifests import budget, deployment, dump
from tests.support import require, reslint_json

WAIVER = "waivers: [{rules: [resilience-regression], object: Deployment/shop/web, reason: Meant}]"
NOTES = {"reslint/ignore": "resilience-regression", "reslint/reason": "Meant"}


@pytest.mark.parametrize(("config", "notes"), [(WAIVER, None), ("", NOTES)])
def test_it_is_stale_only_when_a_base_shows_no_regression(config, notes, tmp_path):
    def found(*args):
        return [finding["rule"] for finding in reslint_json(".", *args, cwd=tmp_path)["findings"]]

    require("git")
    git("init", "-q", cwd=tmp_path)
    (tmp_path / ".reslint.yaml").write_text(config)
    (tmp_path / "web.yaml").write_text(dump(deployment(6), budget()))
    commit(tmp_path)
    (tmp_path / "web.yaml").write_text(dump(deployment(4, notes), budget()))
    assert found("--base", "HEAD") == []
    commit(tmp_path)
    assert found("--base", "HEAD") == ["stale-waiver"]
    assert found() == []
