"""A run of some targets reports what those do to the cluster's other workloads."""

import subprocess

import pytest

from tests.project.clusters import (
    app,
    budget,
    check,
    deployment,
    errors,
    pools,
    repository,
    run,
    write,
)
from tests.project.test_neighbours import CLASSES, commit


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def hog(cpu="100m"):
    return app("hog", "batch", cpu=cpu)


def committed(web=None):
    web = web or app("web", cpu="1", priorityClassName="low")
    repository({"web": web, "hog": hog(), "classes": CLASSES}, cluster={"pools": pools(1)})
    commit()


RUNS = [("hook",), ("check",), ("check", "--base=HEAD")]


@pytest.mark.parametrize("args", RUNS)
def test_a_second_budget_on_a_neighbour_is_reported_at_its_line(args):
    committed()
    write("hog.yaml", [*hog(), budget("web", name="second")])
    report = check("hog.yaml", *args[1:], command=args[0])
    found = [f for f in report["findings"] if f["severity"] == "error"]
    assert {(f["object"]["name"], f["location"]["path"]) for f in found} == {("web", "hog.yaml")}


@pytest.mark.parametrize("args", RUNS)
def test_a_neighbour_that_is_preempted_is_reported(args):
    committed()
    write("hog.yaml", hog("3500m"))
    report = check("hog.yaml", *args[1:], command=args[0])
    assert ("pool-capacity", "web") in errors(report)
    assert {w["name"]: w["verdict"] for w in report["workloads"]}["web"] == "at-risk"


@pytest.mark.parametrize("args", RUNS)
def test_a_neighbours_own_faults_are_not(args):
    committed([deployment("web", replicas=1)])
    write("web.yaml", [deployment("web", replicas=1, cpu="9")])
    write("hog.yaml", hog("200m"))
    report = check("hog.yaml", *args[1:], command=args[0])
    assert (errors(report), [w["name"] for w in report["workloads"]]) == ([], ["hog"])


def test_the_base_accepts_the_harm_that_it_had():
    repository(
        {"web": app("web"), "hog": [*hog(), budget("web", name="second")]},
        cluster={"pools": pools()},
    )
    commit()
    assert errors(check("hog.yaml")) != []
    assert errors(check("hog.yaml", "--base=HEAD")) == []


def test_the_base_shows_a_budget_that_was_taken_from_a_neighbour():
    repository(
        {"web": [deployment("web")], "hog": [*hog(), budget("web")]}, cluster={"pools": pools()}
    )
    commit()
    write("hog.yaml", hog())
    subprocess.run(["git", "add", "-A"], check=True)
    assert ("pdb-missing", "web") in errors(check("hog.yaml", "--base=HEAD", command="hook"))


@pytest.mark.parametrize("scope", ["hog.yaml", "--targets"])
def test_a_baseline_accepts_it(scope):
    committed()
    write("hog.yaml", [*hog(), budget("web", name="second")])
    run("check", scope, "--write-baseline=known.json")
    assert errors(check("hog.yaml", "--baseline=known.json")) == []


def test_one_file_answers_for_what_it_does_to_the_rest_of_its_target():
    write("all/web.yaml", app("web"))
    write("all/second.yaml", [budget("web", name="second")])
    write(".reslint.yaml", [{"cluster": {"pools": pools()}, "targets": [{"path": "all"}]}])
    assert {name for _, name in errors(check("all/second.yaml"))} == {"web"}
