"""Releases that the config leaves out, and configs below the repository's root."""

from pathlib import Path

import pytest

from tests.git import commit, git
from tests.manifests import budget, deployment, dump
from tests.sources.project import CHART, OVERLAY, edit, targets, write, write_chart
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


def test_uncovered_manifests_and_environments_are_listed_as_not_checked():
    config = f"targets: [{{chart: {CHART}, values: envs/dev.yaml}}]\nunlisted: [kustomize%s]"
    write(".reslint.yaml", config % ", manifests/pdb.yaml")
    for path in ("envs/dev.yaml", f"{CHART}/values-prod-us.yaml", "notes.yaml"):
        write(path, "replicaCount: 4")
    names = ["manifests/deployment.yaml", f"{CHART}/values-prod-us.yaml"]
    assert reslint_json("--targets")["uncovered"] == names
    note = reslint("--targets", "--format", "markdown").stdout
    assert "2 paths not checked" in note and f"- `{names[0]}`: no target" in note
    write(".reslint.yaml", config % ", manifests, '*-us.yaml'")
    assert reslint_json("--targets")["uncovered"] == []


@pytest.mark.parametrize("folder", [".helm", "app/.deploy/charts/web"])
def test_a_chart_in_a_hidden_folder(folder):
    write(".gitignore", ".cache")
    for path in (folder, f"{folder}/charts/inner", ".cache/theirs"):
        write_chart(path, dump(deployment(3), budget()) if path == folder else "")
    assert "replicas-even" in hook(f"{folder}/values.yaml").stdout
    reslint("init")
    assert {target.chart for target in targets()} == {None, CHART, folder}


@pytest.mark.parametrize("end", ["a.yaml", "absent.yaml"])
def test_a_path_that_cannot_be_examined_is_not_taken_for_deleted(end):
    Path("a.yaml").symlink_to(end)
    done = hook("a.yaml")
    assert done.returncode == 2 and done.stderr.count("a.yaml:1:1: cannot be read") == 1
    assert "a.yaml: cannot be read" in reslint("init").stderr
