"""Releases that the config leaves out, and configs below the repository's root."""

import pytest

from tests.git import commit, git
from tests.manifests import budget, deployment, dump
from tests.sources.project import CHART, OVERLAY, edit, write, write_chart
from tests.support import require, reslint, reslint_json


@pytest.fixture(autouse=True)
def _repository(project):
    require("git", "helm", "kustomize")
    git("init", "-q")


def hook(*paths):
    git("add", "-A")
    return reslint("hook", *paths)


@pytest.mark.parametrize("path", ["new/templates/all.yaml", "new/web.yaml"])
def test_an_uncovered_release_is_checked_unless_that_is_meant(path):
    write(".reslint.yaml", "targets: [{path: manifests}]")
    commit()
    if "templates" in path:
        write_chart("new")
    write(path, dump(deployment(3), budget()))
    done = hook(path)
    assert done.returncode == 1 and "No target covers" in done.stdout
    assert hook(".reslint.yaml", "manifests/pdb.yaml").returncode == 0
    write(".reslint.yaml", "targets: [{path: manifests}]\nunlisted: [ne*/]")
    commit()
    done = hook(path)
    assert (done.returncode, done.stdout) == (0, "")


def test_targets_names_what_it_leaves_out():
    write(".reslint.yaml", "targets: [{path: manifests}]")
    done = reslint("--targets")
    assert done.returncode == 0 and f"No target covers {CHART} and {OVERLAY}" in done.stdout
    write(".reslint.yaml", "targets: [{path: manifests}]\nunlisted: [charts]")
    write("kustomize/.reslint.yaml", "")
    assert "No target covers" not in reslint("--targets").stdout


def test_each_file_is_judged_by_the_config_nearest_above_it():
    write("charts/.reslint.yaml", "targets: [{name: prod, chart: storefront, values: prod.yaml}]")
    write("charts/prod.yaml", "replicaCount: 4")
    commit()
    write("charts/prod.yaml", "replicaCount: 3")
    edit(f"{CHART}/values.yaml", "replicaCount: 4", "replicaCount: 1")
    git("rm", "manifests/pdb.yaml")
    report = reslint_json("hook", "charts/prod.yaml", f"{CHART}/values.yaml")
    assert [(f["target"], f["rule"]) for f in report["findings"]] == [
        (None, "pdb-missing"),
        ("prod", "replicas-even"),
    ]


def test_a_path_of_charts_is_a_whole_run():
    waiver = "{rules: [pdb-missing], object: Deployment/gone, reason: Retired}"
    write(".reslint.yaml", f"targets: [{{path: charts}}]\nwaivers: [{waiver}]")
    assert [one["rule"] for one in reslint_json("--targets")["findings"]] == ["stale-waiver"]
    assert reslint_json(CHART)["findings"] == []
