"""Releases on one cluster are judged together, and alternatives never are."""

import json
from pathlib import Path

import pytest

from reslint import api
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

TOO_SMALL = [("pool-capacity", "scaleway-multi-az")]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def namespace(**labels):
    found = resource("Namespace", "shop")
    found["metadata"]["labels"] = labels
    return found


def hook():
    pod = {"restartPolicy": "Never", "containers": [{"name": "job", "image": "r.example/job:1"}]}
    job = resource("Job", "migrate", "shop", "batch/v1", spec={"template": {"spec": pod}})
    job["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    return job


def settings(level):
    return resource("ConfigMap", "settings", "shop", data={"level": level})


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        (namespace(team="a"), namespace(team="b"), TOO_SMALL),
        (hook(), hook(), TOO_SMALL),
        (settings("info"), settings("info"), TOO_SMALL),
        (settings("info"), settings("debug"), TOO_SMALL),
        (deployment("tool", replicas=0), deployment("tool", replicas=0), []),
    ],
)
def test_only_a_workload_makes_alternatives(ours, theirs, expected):
    targets = {"web": [*large("web"), ours], "pay": [*large("pay"), theirs]}
    repository(targets, cluster={"pools": pools()})
    assert errors(check()) == expected


def test_alternatives_are_paired_by_their_environment():
    targets = {
        "web-prod": large("web"),
        "web-staging": app("web"),
        "pay-staging": large("pay"),
        "pay-production": app("pay"),
    }
    repository(targets, cluster={"pools": pools()})
    assert errors(check()) == []


@pytest.mark.parametrize("environment", ["staging", "qa"])
def test_the_autoscaler_of_another_environment_does_nothing_for_production(environment):
    scaled = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    spec = {"scaleTargetRef": scaled, "minReplicas": 2, "maxReplicas": 2}
    autoscaler = resource("HorizontalPodAutoscaler", "web", "shop", "autoscaling/v2", spec=spec)
    targets = {f"web-{name}": app("web", replicas=1) for name in ("prod", "staging")}
    repository(targets | {f"scaling-{environment}": [autoscaler]})
    replicas = {w["target"]: w["replicas"] for w in check()["workloads"]}
    assert replicas == {"web-prod": 1, "web-staging": 2 if environment == "staging" else 1}


def test_a_canary_takes_room_beside_every_alternative():
    targets = {"web-prod": app("web"), "web-staging": large("web"), "pay-canary": large("pay")}
    repository(targets, cluster={"pools": pools()})
    assert errors(check()) == TOO_SMALL


def test_a_shared_release_is_reported_once_and_where_it_fares_worst():
    targets = {"pay": large("pay"), "small": app("web"), "big": large("web")}
    repository(targets, cluster={"pools": pools()})
    report = check()
    assert len(report["workloads"]) == 3
    assert verdicts(report)["pay", "pay"] != "survives"
    [finding] = (f for f in report["findings"] if f["rule"] == "pool-capacity")
    own = {single["target"]: single["message"] for single in finding["stands_for"]}
    assert own.keys() == {"pay", "big"}
    assert own["pay"].endswith("(when deployed with big)")


def test_the_values_files_of_a_chart_never_add_up():
    require("helm")
    write("chart/Chart.yaml", [{"apiVersion": "v2", "name": "web", "version": "1.0.0"}])
    write("chart/templates/all.yaml", large("web", "NAMESPACE"))
    template = Path("chart/templates/all.yaml")
    template.write_text(template.read_text().replace("NAMESPACE", "{{ .Values.namespace }}"))
    for name in ("", "-prod", "-staging"):
        write(f"chart/values{name}.yaml", [{"namespace": f"shop{name}"}])
    write(".reslint.yaml", [{"cluster": {"pools": pools()}}])
    report = check(".")
    assert len(report["workloads"]) > 1
    assert errors(report) == []


@pytest.mark.parametrize(
    "policy",
    [
        resource("ResourceQuota", "none", "shop", spec={"hard": {"pods": "0"}}),
        resource(
            "LimitRange",
            "tiny",
            "shop",
            spec={"limits": [{"type": "Container", "max": {"memory": "64Mi"}}]},
        ),
        namespace(**{"pod-security.kubernetes.io/enforce": "restricted"}),
    ],
    ids=lambda policy: policy["kind"],
)
def test_a_policy_of_another_target_applies_in_its_namespace_only(policy):
    repository({"policy": [policy], "web": [*app("web"), namespace()], "pay": app("pay", "pay")})
    assert verdicts(check()) == {("web", "web"): "down", ("pay", "pay"): "survives"}


def test_each_target_keeps_its_own_default_namespace():
    write("quota.yaml", [resource("ResourceQuota", "two", spec={"hard": {"pods": "2"}})])
    targets = {name: (app("web", None), {"namespace": name}) for name in ("a", "b")}
    targets["c"] = app("web", None, replicas=4), {"namespace": "c"}
    repository(targets, cluster={"objects": "quota.yaml"})
    report = check()
    assert [w["namespace"] for w in report["workloads"]] == ["a", "b", "c"]
    assert {f["target"] for f in report["findings"] if f["severity"] == "error"} == {"c"}


def test_a_finding_stands_under_its_workload_and_points_into_the_other_target():
    repository({"web": [deployment("web")], "policy": [budget("web", unavailable=0)]})
    [finding] = check()["findings"]
    assert (finding["rule"], finding["target"]) == ("pdb-blocks-drain", "web")
    assert finding["location"]["path"] == "policy.yaml"


def test_releases_share_one_model_and_one_simulator():
    repository({f"app{n}": app(f"app{n}") for n in range(20)}, cluster={"pools": pools()})
    project = Project.load(".")
    releases = project.read(project.find()).releases
    assert len(releases) == 20
    assert len({(loaded.simulator, loaded.release.pods) for loaded in releases}) == 1


def test_many_alternatives_do_not_each_copy_unrelated_releases():
    targets = {f"tenant{n}": app("web") for n in range(10)}
    repository(targets | {f"app{n}": app("api", f"team{n}") for n in range(10)})
    project = Project.load(".")
    assert len(project.read(project.find()).releases) == 20


def two_clusters():
    targets = {
        "web": (large("web"), {"cluster": "production"}),
        "pay": (large("pay"), {"cluster": "production"}),
        "trial": (large("trial"), {"cluster": "staging"}),
    }
    clusters = {"production": {"pools": pools()}, "staging": {"profile": "three-zone"}}
    repository(targets, clusters=clusters, cluster={"pools": pools(1)})


def test_a_named_cluster_has_its_own_nodes_and_profile():
    two_clusters()
    report = check()
    assert [w["cluster"] for w in report["workloads"]] == ["production", "production", "staging"]
    assert ("pool-capacity", "production") in errors(report)
    assert "staging, profile three-zone" in report["assumed"][1]
    views = check(command="simulate")["clusters"]
    assert [(view["name"], view["nodes"]) for view in views] == [
        ("production", 4),
        ("staging", None),
    ]


def test_the_flag_limits_a_run_and_places_what_is_no_target():
    two_clusters()
    for args in (["--targets"], ["."]):
        assert verdicts(check(*args, "--cluster=staging")) == {("trial", "trial"): "survives"}
    report = api.lint(text=json.dumps(deployment("new")), cluster="staging")
    assert [result.cluster for result in report.results] == ["staging"]


@pytest.mark.parametrize(
    ("config", "args", "message"),
    [
        ("targets:\n  - {path: ., cluster: prodution}", [], "3:15: no cluster is called prodution"),
        ("", ["--cluster=prodution"], "1:1: no cluster is called prodution; did you mean"),
        ("targets: [{path: .}]", ["--cluster=production"], "no target is on cluster production"),
    ],
)
def test_a_wrong_name_is_an_error(config, args, message):
    Path(".reslint.yaml").write_text(f"clusters: {{production: {{}}}}\n{config}")
    result = run("check", "--targets", *args)
    assert result.exit_code == 2
    assert message in result.output


def test_a_cluster_that_is_too_small_gets_one_finding():
    repository({name: large(name) for name in "abc"}, cluster={"pools": pools()})
    report = check()
    assert errors(report) == TOO_SMALL
    [finding] = (f for f in report["findings"] if f["severity"] == "error")
    assert finding["location"]["path"] == ".reslint.yaml"
    assert [own["target"] for own in finding["stands_for"]] == ["a", "b", "c"]
    assert "a, b and c" in finding["message"]


@pytest.mark.parametrize(("names", "about"), [("ab", "ab"), ("abcd", ["scaleway-multi-az"])])
def test_nodes_too_full_for_many_updates_get_one_finding(names, about):
    targets = {name: app(name, cpu="2100m") for name in names}
    for objects in targets.values():
        del objects[0]["spec"]["strategy"]
    repository(targets, cluster={"pools": pools(len(names))})
    assert errors(check()) == [("rollout-deadlock", name) for name in about]


def test_a_pod_that_fits_no_node_keeps_its_own_finding():
    targets = {"a": large("a"), "b": large("b"), "huge": app("huge", cpu="9")}
    repository(targets, cluster={"pools": pools()})
    assert errors(check()) == [("pool-capacity", "huge"), *TOO_SMALL]


def test_a_baseline_accepts_each_workload_and_no_further_one():
    targets = {name: large(name) for name in "ab"}
    repository(targets, cluster={"pools": pools()}, baseline="known.json")
    run("check", "--targets", "--write-baseline=known.json")
    assert Path("known.json").read_text().count('"pool-capacity"') == 2
    assert errors(check()) == []
    repository(targets | {"c": large("c")}, cluster={"pools": pools()}, baseline="known.json")
    assert errors(check()) == [("pool-capacity", "c")]


@pytest.mark.parametrize(
    ("about", "left"), [("Cluster/*", []), ("Deployment/a", [("pool-capacity", "b")])]
)
def test_a_waiver_names_the_cluster_or_one_workload(about, left):
    waivers = [{"rules": "pool-capacity", "object": about, "reason": "Nodes are on order"}]
    repository({name: large(name) for name in "ab"}, cluster={"pools": pools()}, waivers=waivers)
    assert errors(check()) == left


def test_a_shared_cause_tells_namesakes_apart_and_counts_the_missing_nodes():
    repository({name: large("web", name) for name in "ab"}, cluster={"pools": pools()})
    [finding] = [f for f in check()["findings"] if f["rule"] == "pool-capacity"]
    assert "pods of a/web and b/web" in finding["message"]
    assert "2 more nodes of this size" in finding["hint"]


def test_one_core_is_singular():
    repository({"web": app("web", cpu="2500m")}, cluster={"pools": pools(1)})
    [finding] = [f for f in check()["findings"] if f["rule"] == "cluster-headroom"]
    assert finding["hint"].startswith("Add 1 core outside")
