"""`--base`, in real git repositories."""

import os
import shutil

import pytest

from tests.git import commit, git
from tests.manifests import budget, deployment, dump
from tests.support import FIXTURES, require, reslint, reslint_json


@pytest.fixture
def repo(tmp_path):
    require("git")
    folder = tmp_path / "repo"
    folder.mkdir()
    git("init", "-q", "-b", "main", cwd=folder)
    return folder


def changed(repo, before, after):
    (repo / "web.yaml").write_text(dump(*before))
    commit(repo)
    (repo / "web.yaml").write_text(dump(*after))
    return reslint_json("--base", "HEAD", cwd=repo)


def test_four_replicas_to_two(repo):
    report = changed(repo, [deployment(4), budget()], [deployment(2), budget()])
    (finding,) = report["findings"]
    assert (finding["rule"], finding["field"]) == ("resilience-regression", "spec.replicas")
    assert "survivors of a zone loss go from 2 to 1" in finding["message"]
    assert report["workloads"][0]["before"] == {"replicas": 4, "survivors": 2}


def test_old_findings_are_left_out_and_fixed_ones_listed(repo):
    report = changed(repo, [deployment(3)], [deployment(4, priorityClassName=None)])
    assert [finding["rule"] for finding in report["findings"]] == ["priority-class"]
    assert [finding["rule"] for finding in report["fixed"]] == ["replicas-even"]


def test_a_drain_that_stops_finishing(repo):
    report = changed(repo, [deployment(), budget()], [deployment(), budget(minAvailable=4)])
    assert "a drain no longer finishes" in [finding["message"] for finding in report["findings"]]


@pytest.mark.parametrize(("before", "after"), [(3, 2), (5, 3)])
def test_a_quorum_that_shrinks(repo, before, after):
    votes = {"reslint/quorum": "true"}
    report = changed(repo, [deployment(before, votes)], [deployment(after, votes)])
    (finding,) = [f for f in report["findings"] if f["rule"] == "resilience-regression"]
    assert f"from {before} to {after} voters" in finding["message"]


def test_a_quorum_may_drop_its_even_voter(repo):
    votes = {"reslint/quorum": "true"}
    report = changed(repo, [deployment(4, votes)], [deployment(3, votes)])
    assert "resilience-regression" not in [finding["rule"] for finding in report["findings"]]


def test_the_work_tree_and_index_are_left_alone(repo):
    changed(repo, [deployment(4)], [deployment(2)])
    git("add", "-A", cwd=repo)
    (repo / "new.yaml").write_text(dump(budget()))

    def state():
        return {path: path.read_bytes() for path in repo.rglob("*") if path.is_file()}

    before = state()
    assert reslint("--base", "main", cwd=repo).returncode == 1
    assert state() == before


def test_a_chart_changed_through_the_config_seen_from_a_subfolder(repo):
    require("helm")
    shutil.copytree(FIXTURES / "shop", repo / "charts/shop")
    config = "targets: [{name: prod, chart: charts/shop, set: {api.replicas: %d}}]\n"
    (repo / ".reslint.yaml").write_text(config % 6)
    commit(repo)
    (repo / ".reslint.yaml").write_text(config % 4)
    (finding,) = reslint_json("--base", "main", cwd=repo / "charts")["findings"]
    assert finding["target"] == "prod" and "from 3 to 2" in finding["message"]


def test_all_of_a_new_folder_is_new(repo):
    changed(repo, [deployment()], [deployment()])
    (repo / "new").mkdir()
    (repo / "new/web.yaml").write_text(dump(deployment(3), budget()))
    report = reslint_json(repo / "new", "--base", "main", cwd=repo)
    assert [finding["rule"] for finding in report["findings"]] == ["replicas-even"]


def test_a_shallow_clone_is_told_a_command_that_works(repo):
    changed(repo, [deployment(4), budget()], [deployment(2), budget()])
    git("checkout", "-qb", "topic", cwd=repo)
    commit(repo)
    git("clone", "-q", "--depth=1", repo.as_uri(), "shallow", cwd=repo.parent)
    clone = repo.parent / "shallow"
    done = reslint("--base", "origin/main", cwd=clone)
    assert done.returncode == 2
    git(*done.stderr.partition("run git ")[2].partition(" (")[0].split(), cwd=clone)
    assert reslint("--base", "origin/main", cwd=clone).returncode == 1


def test_piped_input_has_no_earlier_revision(repo):
    done = reslint("-", "--base", "main", stdin=dump(deployment()), cwd=repo)
    assert done.returncode == 2 and "name the chart" in done.stderr


def test_a_folder_whose_name_starts_with_two_dots_is_inside(repo):
    commit(repo, {"..data/web.yaml": dump(deployment(3), budget())})
    assert reslint("..data", "--base", "main", cwd=repo).returncode == 0


@pytest.mark.parametrize("path", ["../link", "../link/k", "inner"])
def test_a_path_through_a_symbolic_link_has_the_same_findings(repo, path):
    require("kustomize")
    (repo.parent / "link").symlink_to("repo")
    (repo / "inner").symlink_to("k")
    files = {"k/kustomization.yaml": "resources: [web.yaml]", "k/web.yaml": dump(deployment(3))}
    commit(repo, files)
    given = os.path.normpath(repo / path)
    assert reslint_json("check", given, cwd=repo)["findings"]
    assert reslint_json("check", given, "--base", "HEAD", cwd=repo)["findings"] == []
