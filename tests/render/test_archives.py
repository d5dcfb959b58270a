"""Which is judged: the archive in `charts/`, or what `helm dependency build` would put there."""

import subprocess

import pytest

from tests.git import commit, git
from tests.sources.project import CHART, deployment, edit, located, read_one, write, write_chart
from tests.support import require, reslint


@pytest.fixture(autouse=True)
def _packaged(project):
    require("git", "helm")
    git("init", "-q")
    depend("charts/all", CHART)


def depend(chart, source):
    name = source.rpartition("/")[2]
    entry = f"{{name: {name}, version: 1.0.0, repository: 'file://../{name}'}}"
    write_chart(chart, more=f"dependencies: [{entry}]")
    subprocess.run(["helm", "package", source, "-d", f"{chart}/charts"], check=True)


def replicas_after_an_edit(chart):
    edit(f"{CHART}/values.yaml", "replicaCount: 4", "replicaCount: 3")
    return deployment(read_one(chart))["spec"]["replicas"].value


def test_a_committed_archive_is_judged_and_its_source_is_not_blamed():
    commit()
    assert located(read_one("charts/all"), "spec.replicas")[0] == f"{CHART}/values.yaml"
    assert replicas_after_an_edit("charts/all") == 4
    source = read_one("charts/all")
    assert located(source, "spec.replicas")[0] == "charts/all/Chart.yaml"
    assert f"{CHART} has changed, but the committed" in source.notes[-1]


@pytest.mark.parametrize("ignored", ["", "*.tgz"])
def test_an_archive_that_git_does_not_keep_gives_way_to_its_source(ignored):
    write(".gitignore", ignored)
    assert replicas_after_an_edit("charts/all") == 3


def test_a_committed_archive_inside_one_that_is_built_anew():
    commit()
    depend("charts/top", "charts/all")
    assert replicas_after_an_edit("charts/top") == 4
    subprocess.run(["helm", "package", CHART, "-d", "charts/all/charts"], check=True)
    assert deployment(read_one("charts/top"))["spec"]["replicas"].value == 3


def test_a_download_of_another_version_fails_unless_it_is_committed():
    edit("charts/all/Chart.yaml", "1.0.0, repository: 'file://..", "2.0.0, repository: 'oci://x")
    done = reslint("charts/all")
    assert done.returncode == 2 and "asks for storefront 2.0.0, but 1.0.0" in done.stderr
    commit()
    done = reslint("charts/all")
    assert done.returncode == 0 and "asks for storefront 2.0.0, but 1.0.0" in done.stdout
