"""What is named for one environment protects no workload that is named for another."""

from pathlib import Path

import pytest

from tests.project.clusters import budget, check, deployment, repository, run, write
from tests.project.test_alternatives import autoscaler
from tests.support import require

WEB = deployment("web", replicas=None)
PROTECTION = [budget("web"), autoscaler()]


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_targets(folders):
    write(".reslint.yaml", [{"targets": [{"path": name} for name in folders]}])


def as_folders(folders):
    write(".reslint.yaml", [{"targets": [{"path": "."}]}])


def as_renamed_targets(folders):
    targets = [{"name": letter, "path": name} for letter, name in zip("abc", folders, strict=False)]
    write(".reslint.yaml", [{"targets": targets}])


LAYOUTS = [as_targets, as_folders, as_renamed_targets]


def judged(layout, folders, *paths):
    for name, objects in folders.items():
        write(f"{name}/all.yaml", objects)
    layout(folders)
    report = check(*paths)
    [verdict] = (own["verdict"] for own in report["workloads"] if own["name"].startswith("web"))
    return verdict, sorted({finding["rule"] for finding in report["findings"]})


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "names",
    [
        "web-prod scaling-staging",
        "web-prod scaling-qa",
        "web-qa scaling-prod",
        "web-stg dev-scaling",
        "prod-web staging-policies",
        "Web_PROD scaling.stage",
        "apps/prod/web policies/preview",
        "web-prod scaling-nonprod",
        "web-prod scaling-pre-prod",
        "web-prod envs/perf",
        "prod/web prod/scaling-qa",
        "envs/a/web envs/b/scaling",
        "clusters/a/web clusters/b/scaling",
        "web-eu scaling-us",
        "web-prod-eu scaling-prod-us",
        "web-us-east-1 scaling-us-east-2",
    ],
)
def test_another_environment_protects_nothing(layout, names):
    web, scaling = names.split()
    verdict, rules = judged(layout, {web: [WEB], scaling: PROTECTION})
    assert verdict == "at-risk" and "replicas-min" in rules and "selects-nothing" not in rules
    folders = {web: [deployment("web")], scaling: [budget("web")]}
    assert judged(layout, folders) == judged(layout, folders, web) == ("survives", ["pdb-missing"])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    "names",
    [
        "web scaling-staging",
        "web-prod scaling",
        "web-production scaling-prd",
        "web-stg scaling-stage",
        "web-development scaling-dev",
        "web-prod-eu scaling-prod",
        "web-eu scaling-prod",
        "web-us-east-1 scaling-us",
        "web-qa scaling-nonprod",
        "web-qa scaling-dev-qa",
        "dev-portal scaling-prod",
        "ca-issuer scaling-eu",
        "web-prod envs/base",
        "web-v1 scaling-v2",
        "nonprod/qa/web nonprod/scaling",
    ],
)
def test_names_that_do_not_differ_keep_nothing_apart(layout, names):
    web, scaling = names.split()
    assert judged(layout, {web: [WEB], scaling: PROTECTION}) == ("survives", [])


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("own", ["prod", "qa", "eu"])
def test_its_own_copy_protects_it_whatever_the_other_copies_are_for(layout, own):
    other = "us" if own == "eu" else "stage"
    folders = {f"web-{own}": [WEB], f"scaling-{own}": PROTECTION, f"scaling-{other}": PROTECTION}
    verdict, rules = judged(layout, folders)
    assert verdict == "survives" and set(rules) <= {"selects-nothing"}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_environment_with_workloads_of_its_own_protects_only_those(layout):
    every = budget("api")
    every["spec"]["selector"] = {}
    folders = {"web-prod": [deployment("web")], "api-qa": [deployment("api"), every]}
    assert judged(layout, folders) == ("survives", ["pdb-missing"])
    assert [finding["object"]["name"] for finding in check()["findings"]] == ["web"]


@pytest.mark.parametrize("name", ["web-canary", "web-preview"])
def test_a_word_of_the_workloads_own_name_is_no_environment(name):
    folders = {name: [deployment(name)], "scaling-prod": [budget(name)]}
    assert judged(as_targets, folders) == ("survives", [])


def test_files_beside_the_environments_name_none():
    repository({"envs/web": [WEB], "envs/scaling": PROTECTION})
    assert not check()["findings"]


def test_the_working_folder_changes_no_name(monkeypatch):
    judged(as_renamed_targets, {"prod/web": [WEB], "qa/scaling": PROTECTION})
    monkeypatch.chdir("prod")
    assert [workload["verdict"] for workload in check("web")["workloads"]] == ["at-risk"]


@pytest.mark.parametrize(("values", "verdict"), [("prod", "at-risk"), ("qa", "survives")])
def test_a_chart_is_named_by_its_values_and_not_by_its_templates(values, verdict):
    require("helm")
    write("web/Chart.yaml", [{"apiVersion": "v2", "name": "web", "version": "1.0.0"}])
    write("web/templates/web-dev.yaml", [WEB])
    write(f"values-{values}.yaml", [{}])
    write("scaling-qa.yaml", PROTECTION)
    chart = {"name": "web", "chart": "web", "values": [f"values-{values}.yaml"]}
    write(".reslint.yaml", [{"targets": [chart, {"path": "scaling-qa.yaml"}]}])
    assert [workload["verdict"] for workload in check()["workloads"]] == [verdict]


def test_what_is_in_the_cluster_already_protects_any_environment():
    write("staging.yaml", PROTECTION)
    repository({"pay-qa": [], "web-prod": [WEB]}, cluster={"objects": "staging.yaml"})
    assert [workload["verdict"] for workload in check()["workloads"]] == ["survives"]


@pytest.mark.parametrize("name", ["web", "other"])
def test_a_budget_beside_that_of_another_environment_is_an_unsafe_fix(name):
    repository({"web-prod": [deployment("web")], "scaling-qa": [budget("web", name=name)]})
    [finding] = check()["findings"]
    assert f"{name} is for another environment" in finding["message"]
    run("fix", "--targets", "--write")
    assert "PodDisruptionBudget" not in Path("web-prod.yaml").read_text()
    run("fix", "--targets", "--write", "--unsafe")
    assert "web-deployment" not in Path("web-prod.yaml").read_text()
    assert "pdb-missing" not in {finding["rule"] for finding in check()["findings"]}
