"""A run of part of a config says what a run of all of it would."""

import json
import subprocess
from pathlib import Path

import pytest

from reslint.project.project import Project
from tests.project.clusters import (
    app,
    budget,
    check,
    deployment,
    errors,
    large,
    pools,
    repository,
    resource,
    run,
    verdicts,
    write,
)
from tests.support import require

CLASSES = [
    resource("PriorityClass", name, api="scheduling.k8s.io/v1", value=value)
    for name, value in (("high", 1000), ("low", 10))
]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def commit():
    require("git")
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for args in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Deploy"]):
        subprocess.run(["git", *args], check=True)


def kustomization(folder, objects, namespace):
    require("kustomize")
    write(f"{folder}/all.yaml", objects)
    write(f"{folder}/kustomization.yaml", [{"namespace": namespace, "resources": ["all.yaml"]}])


@pytest.mark.parametrize("command", ["check", "hook"])
def test_one_path_gets_the_verdict_of_the_whole_cluster(command):
    targets = {"web": large("web"), "pay": [deployment("pay", replicas=4, cpu="2100m")]}
    repository(targets, cluster={"pools": pools()})
    commit()
    report = check("web.yaml", command=command)
    assert verdicts(report) == {("web", "web"): verdicts(check())["web", "web"]}
    assert errors(report) == [("pool-capacity", "web")]


def test_neither_an_alternative_nor_another_cluster_is_a_neighbour():
    targets = {"prod": large("web"), "staging": large("web")}
    targets["pay"] = large("pay"), {"cluster": "other"}
    repository(targets, cluster={"pools": pools()}, clusters={"other": {"pools": pools()}})
    assert errors(check("prod.yaml")) == []


def test_one_file_runs_beside_the_rest_of_its_environment():
    write("all/prod/web.yaml", large("web"))
    write("all/prod/pay.yaml", large("pay"))
    write("all/staging/web.yaml", large("web"))
    write("all/staging/pay.yaml", app("pay"))
    write(".reslint.yaml", [{"cluster": {"pools": pools()}, "targets": [{"path": "all"}]}])
    assert errors(check("all/prod/web.yaml")) == [("pool-capacity", "web")]
    assert errors(check("all/staging/web.yaml")) == []


def test_without_known_nodes_only_what_may_matter_is_rendered():
    kustomization("policy", [resource("ResourceQuota", "no", spec={"hard": {"pods": "0"}})], "shop")
    kustomization("classes", CLASSES, "system")
    kustomization("blog", app("blog", None), "blog")
    write("web.yaml", app("web"))
    targets = [{"kustomize": name} for name in ("policy", "classes", "blog")]
    write(".reslint.yaml", [{"targets": [*targets, {"path": "web.yaml"}]}])
    started = []
    project = Project.load(".", progress=lambda ended, total, name: started.append(total))
    neighbours = project.read(project.find(["web.yaml"])).neighbours
    assert ([source.target.name for source in neighbours], started[0]) == (["policy", "classes"], 2)
    assert verdicts(check("web.yaml")) == {("web.yaml", "web"): "down"}


def test_a_neighbour_in_utf16_is_searched_for_namespaces():
    kustomization("policy", [resource("ResourceQuota", "no", spec={"hard": {"pods": "0"}})], "shop")
    for path in Path("policy").iterdir():
        path.write_text(path.read_text(), encoding="utf-16")
    write("web.yaml", app("web"))
    write(".reslint.yaml", [{"targets": [{"kustomize": "policy"}, {"path": "web.yaml"}]}])
    assert verdicts(check("web.yaml")) == {("web.yaml", "web"): "down"}


def with_a_command(objects):
    write("web.yaml", objects)
    write("source.txt", [])
    command = {"name": "generated", "command": ["touch", "ran"], "inputs": "source.txt"}
    targets = [{"path": "web.yaml"}, command]
    write(".reslint.yaml", [{"cluster": {"pools": pools()}, "targets": targets}])


def test_a_neighbour_that_cannot_be_loaded_is_named():
    with_a_command(app("web"))
    report = check("web.yaml")
    assert report["errors"] == []
    assert any("leave out generated" in note for note in report["notes"])
    assert not Path("ran").exists()


def test_no_fix_is_safe_that_needs_room_beside_an_unloaded_neighbour():
    with_a_command(app("web", replicas=3))
    [declined] = check("web.yaml", command="fix")["declined"]
    assert "generated" in declined["premise"]


@pytest.mark.parametrize(("cpu", "is_fixed"), [("100m", True), ("2100m", False)])
@pytest.mark.parametrize("priority", ["high", "low"])
def test_a_fix_takes_no_room_from_another_target(cpu, is_fixed, priority):
    targets = {
        "web": app("web", replicas=3, cpu="2100m"),
        "pay": app("pay", replicas=3, cpu=cpu, priorityClassName=priority),
        "classes": CLASSES,
    }
    repository(targets, cluster={"pools": pools(3)})
    run("fix", "web.yaml", "--write")
    assert ("replicas: 4" in Path("web.yaml").read_text()) is is_fixed


def test_fix_adds_no_second_budget():
    repository({"web": [deployment("web")], "policy": [budget("web", name="all")]})
    assert check("web.yaml", command="fix")["files"] == []


@pytest.mark.parametrize("has_config", [True, False])
def test_the_base_has_the_target_that_the_change_deletes(has_config):
    kustomization("web", [deployment("web")], "shop")
    kustomization("policy", [budget("web")], "shop")
    if has_config:
        write(".reslint.yaml", [{"targets": [{"kustomize": "web"}, {"kustomize": "policy"}]}])
    commit()
    subprocess.run(["git", "rm", "-qr", "policy"], check=True)
    if has_config:
        write(".reslint.yaml", [{"targets": [{"kustomize": "web"}]}])
    assert ("pdb-missing", "web") in errors(check(".", "--base=HEAD"))


def test_a_shared_release_is_compared_beside_the_same_alternative():
    targets = {"pay": large("pay"), "big": large("web"), "small": app("web")}
    repository(targets, cluster={"pools": pools()})
    commit()
    assert check("--targets", "--base=HEAD")["findings"] == []


def test_what_the_base_cluster_had_is_not_new_in_a_part_of_it():
    repository({"web": large("web"), "pay": large("pay")}, cluster={"pools": pools()})
    commit()
    result = run("check", "web.yaml", "--base=HEAD", "--format=json")
    assert (result.exit_code, json.loads(result.stdout)["findings"]) == (0, [])
