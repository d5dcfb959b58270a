"""`check` does not ask to remove a waiver that admission needs."""

import pytest

from tests.manifests import budget, deployment, rules

SINGLETON = deployment(1, {"reslint/singleton": "holds a lock"})
WAIVED = {"reslint/ignore": "pdb-blocks-drain", "reslint/reason": "drained by hand"}


@pytest.mark.parametrize(
    ("limit", "found"),
    [
        ({"maxUnavailable": 0}, []),
        ({"minAvailable": "100%"}, []),
        ({"minAvailable": "99%"}, ["stale-waiver"]),
        ({"minAvailable": 1}, ["stale-waiver"]),
    ],
)
def test_an_annotation_is_kept_only_on_a_budget_that_would_be_refused(limit, found):
    annotated = budget(**limit)
    annotated["metadata"]["annotations"] = WAIVED
    assert rules(SINGLETON, annotated) == found


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("Deployment/shop/web", []),
        ("PodDisruptionBudget/*/w*", []),
        ("Deployment/shop/api", ["stale-waiver"]),
        ("Deployment/other/web", ["stale-waiver"]),
    ],
)
def test_a_waiver_in_the_config_is_kept_if_it_names_the_budget(
    pattern, found, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    waiver = f"{{rules: [pdb-blocks-drain], object: '{pattern}', reason: drained by hand}}"
    (tmp_path / ".reslint.yaml").write_text(f"waivers: [{waiver}]")
    assert rules(SINGLETON, budget(maxUnavailable=0)) == found
