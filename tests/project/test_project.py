"""A project runs in its own root folder, wherever the process is, and beside other projects."""

import json
import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from reslint import api
from reslint.config.settings import Flags
from reslint.fix.files import workspace
from reslint.fix.run import fix_project
from reslint.fix.state import Consent
from reslint.project.check import History, check
from reslint.project.hook import check_changes
from reslint.project.project import Project
from reslint.record import replace
from tests.git import commit
from tests.sources.project import CHART, OVERLAY, edit, write
from tests.support import FIXTURES, require, reslint, reslint_json

RELEASES = ["manifests", CHART, OVERLAY]


def changed_repository(folder):
    """The fixture, committed, and then given one replica in each release."""
    require("git", "helm", "kustomize")
    shutil.copytree(FIXTURES / "repository", folder)
    commit(folder)
    edit(folder / "manifests/deployment.yaml", "replicas: 2", "replicas: 1")
    edit(folder / CHART / "values.yaml", "replicaCount: 4", "replicaCount: 1")
    edit(folder / OVERLAY / "kustomization.yaml", "count: 4", "count: 1")
    return folder


@pytest.fixture
def root(tmp_path):
    return changed_repository(tmp_path / "shop")


@pytest.fixture(autouse=True)
def _nowhere(tmp_path, monkeypatch):
    """The process's folder is deleted, so any use of it fails, and it cannot be changed."""
    (folder := tmp_path / "deleted").mkdir()
    monkeypatch.chdir(folder)
    folder.rmdir()
    with monkeypatch.context() as patch:
        for name in ("chdir", "fchdir"):
            patch.delattr(os, name)
        yield


def checked(root, *paths, format="json", **history):
    project = Project.load(root)
    return api.render(check(project, project.find(paths), History(**history)), format)


@pytest.mark.parametrize("path", RELEASES)
def test_the_report_is_that_of_a_run_inside_the_root(root, path):
    inside = reslint_json(path, cwd=root)
    assert inside["findings"] and not inside["errors"]
    assert json.loads(checked(root, path)) == inside


def test_the_base_revision_is_checked_without_entering_it(root):
    inside = reslint_json("--base", "HEAD", cwd=root)
    worse = {f["target"] for f in inside["findings"] if f["rule"] == "resilience-regression"}
    assert worse == {None, CHART, OVERLAY}
    assert json.loads(checked(root, base="HEAD")) == inside


def test_a_root_below_the_config_and_the_top_of_the_repository(root):
    write(root / ".reslint.yaml", "targets: [{path: manifests}]")
    below = root / "charts"
    inside = reslint("--base", "HEAD", "../manifests", "--format", "gitlab", cwd=below).stdout
    assert json.loads(inside)[0]["location"]["path"] == "manifests/deployment.yaml"
    assert checked(below, "../manifests", format="gitlab", base="HEAD") == inside


def test_a_baseline_is_written_to_the_root_and_holds_there(root):
    checked(root, write_baseline="accepted.json")
    report = reslint_json("--targets", "--baseline", "accepted.json", cwd=root)
    assert report["summary"]["known"] and not report["findings"]


def test_the_hook_checks_what_a_change_in_the_root_touches(root):
    changed = [f"{CHART}/values.yaml"]
    report = check_changes(
        Project.load(root), changed, History(), all_targets=False, nearer_configs=True
    )
    assert [result.target for result in report.results] == [CHART]


@pytest.mark.parametrize("path", ["manifests/deployment.yaml", CHART, OVERLAY])
def test_fixes_are_those_of_a_run_inside_the_root(root, tmp_path, path):
    other = shutil.copytree(root, tmp_path / "other")
    values = "fixed.yaml" if path == CHART else None
    options = ["--write-values", values] if values else ["--write"]
    written = reslint_json("fix", path, "--unsafe", *options, cwd=other)["written"]
    project = Project.load(root)
    changes = fix_project(project, project.find([path]), Consent(to_all=True), values).changes
    workspace.write(project.root, changes)
    assert written and [change.name for change in changes] == written
    assert all((root / name).read_bytes() == (other / name).read_bytes() for name in written)


def test_two_threads_run_two_projects_with_the_same_paths(root, tmp_path):
    other = changed_repository(tmp_path / "other")
    edit(other / CHART / "values.yaml", "replicaCount: 1", "replicaCount: 3")
    alone = [checked(folder, base="HEAD") for folder in (root, other)]
    assert alone[0] != alone[1]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda folder: checked(folder, base="HEAD"), (root, other))) == alone


def test_a_thread_that_is_not_the_main_one_renders_and_writes(root):
    with ThreadPoolExecutor(1) as pool:
        pool.submit(checked, root, CHART, write_baseline="accepted.json").result()
    report = reslint_json(CHART, "--baseline", "accepted.json", cwd=root)
    assert report["summary"]["known"] and not report["findings"]


def test_a_cancelled_run_leaves_the_programs_of_another_running(root):
    script = "touch started; until [ -e go ]; do sleep 0.05; done; cat manifests/deployment.yaml"
    write(root / "slow.yml", json.dumps({"targets": [{"command": ["sh", "-c", script]}]}))
    slow = Project.load(root, "slow.yml", Flags(allow_commands=True))

    def cancel(done, total, name):
        if done:
            raise KeyboardInterrupt

    cancelled = replace(Project.load(root), progress=cancel)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(slow.read, slow.find())
        try:
            while not ((root / "started").exists() or running.done()):
                time.sleep(0.05)
            with pytest.raises(KeyboardInterrupt):
                cancelled.read(cancelled.find([CHART]))
        finally:
            (root / "go").touch()
    (source,) = running.result().sources
    assert source.reading.documents and not source.reading.errors
