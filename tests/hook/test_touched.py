import shutil
from pathlib import Path

import pytest

from reslint.read.root import RootFolder
from reslint.sources.changed.touched import touched
from reslint.sources.config import load_config
from reslint.sources.discover.targets import targets_for
from reslint.sources.programs.git_changes import Changes
from tests.git import commit, git
from tests.sources.project import CHART, OVERLAY, write, write_chart
from tests.support import require, reslint

ALL = [CHART, OVERLAY, None]


@pytest.fixture(autouse=True)
def _repository(project):
    require("git")
    git("init", "-q")
    commit()


def staged(add=True):
    """The targets, given what pre-commit would hand over."""
    if add:
        git("add", "-A")
    given = git("diff", "--cached", "--name-only", "-z", "--diff-filter=d").split("\0")[:-1]
    config = load_config(RootFolder("."))
    return touched(targets_for([], config), Changes(config.root, given), config, None)


def names():
    return [target.name for target in staged()]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (f"{CHART}/values.yaml", [CHART]),
        (f"{CHART}/files/settings.ini", [CHART]),
        (f"{CHART}/README.md", []),
        ("kustomize/base/pdb.yaml", [OVERLAY]),
        ("manifests/pdb.yaml", [None]),
        ("manifests/notes.yaml", []),
        (".gitlab-ci.yml", []),
        ("app/main.py", []),
        (".reslint.yaml", ALL),
    ],
)
def test_a_changed_file(path, expected):
    write(path, "# nothing is left\n")
    assert names() == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (f"{CHART}/templates/pdb.yaml", [CHART]),
        ("kustomize/base/pdb.yaml", [OVERLAY]),
        ("manifests/pdb.yaml", [None]),
        ("manifests", []),
        (CHART, []),
    ],
)
def test_a_deletion(path, expected):
    git("rm", "-r", path)
    assert names() == expected


def test_a_move_touches_both_ends():
    git("mv", "manifests/pdb.yaml", f"{CHART}/templates/moved.yaml")
    assert names() == [CHART, None]


def test_a_values_file_touches_its_environment_and_the_baseline_all():
    entries = [f"{{name: {name}, chart: {CHART}, values: {name}.yaml}}" for name in "ab"]
    write(".reslint.yaml", f"baseline: known.json\ntargets: [{', '.join(entries)}]")
    commit()
    write("b.yaml", "replicaCount: 1")
    assert names() == ["b"]
    write("known.json", "{}")
    assert names() == ["a", "b"]


def test_local_dependencies_and_links():
    write_chart("charts/common", more="type: library")
    write_chart("charts/api", more="dependencies: [{name: common, repository: 'file://../common'}]")
    write_chart("charts/all", more="dependencies: [{name: api, repository: 'file://../api'}]")
    Path(CHART, "templates/_shared.tpl").symlink_to("../../common/templates/all.yaml")
    commit()
    write("charts/common/templates/all.yaml", "# changed")
    assert names() == ["charts/all", CHART]


def test_an_untracked_file_counts_for_nothing():
    git("rm", "--cached", "manifests/pdb.yaml")
    [target] = staged(add=False)
    assert target.found == ("manifests/deployment.yaml",)


def test_the_hook_takes_options_and_odd_names():
    shutil.move("manifests/deployment.yaml", "-é web.yaml")
    git("rm", "manifests/pdb.yaml")
    assert "pdb-missing" in reslint("hook", "-é web.yaml").stdout
    assert reslint("hook", "--ignore", "pdb-missing", "-é web.yaml").returncode == 0
    assert reslint("hook", "--ignroe", "pdb-missing").returncode == 2
