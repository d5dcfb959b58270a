"""What another program deploys is judged, or named with a failing exit status."""

import pytest

from reslint import api
from reslint.report import FORMATS
from tests.git import commit, git
from tests.manifests import budget, deployment, dump, other
from tests.sources.declared.objects import (
    URL,
    application,
    kustomization,
    local_release,
    release,
    repository,
    unjudged,
)
from tests.sources.project import CHART, OVERLAY, edit, write, write_chart
from tests.support import require, reslint, reslint_json


@pytest.fixture(autouse=True)
def _repository(project):
    require("git", "helm", "kustomize")
    git("init", "-q")
    git("remote", "add", "origin", "git@git.example:team/fleet")


@pytest.mark.parametrize(
    "objects",
    [
        [release(values={"replicaCount": 1})],
        [release(suspend=True)],
        [local_release(valuesFrom=[{"kind": "ConfigMap", "name": "a"}])],
        [application("absent")],
        [application("../outside")],
        [application(OVERLAY, repoURL="https://git.example/other/fleet.git")],
        [application(OVERLAY, targetRevision="v1.2.0")],
        [application("manifests", plugin={})],
        [kustomization(OVERLAY, {"kind": "OCIRepository", "name": "a"})],
        [kustomization(OVERLAY), repository(url=URL, ref={"tag": "v1"})],
        [kustomization(OVERLAY), repository(url="https://git.example/other/fleet")],
        [other("argoproj.io/v1alpha1", "ApplicationSet", spec={})],
        [other("helm.cattle.io/v1", "HelmChart", spec={"chart": "traefik"})],
        [other("fleet.cattle.io/v1alpha1", "GitRepo", spec={})],
    ],
)
def test_an_object_is_named_until_it_is_unlisted(objects):
    write("gitops/a.yaml", dump(*objects))
    name = f"{objects[0]['kind']}/{objects[0]['metadata']['name']}"
    assert unjudged(".") == [name]
    for entry in ("gitops", name):
        write(".reslint.yaml", f"unlisted: [{entry}]")
        report = api.lint("gitops")
        assert report.exit_status() == 0 and report.account[0].status == "unlisted"


@pytest.mark.parametrize(
    "objects",
    [
        [application(OVERLAY, targetRevision="main", kustomize={"images": ["a:2"]})],
        [application("manifests")],
        [application(CHART, helm={"releaseName": "a", "valuesObject": {"host": "a"}})],
        [application(CHART, helm={"parameters": [{"name": "replicaCount", "value": "4"}]})],
        [local_release()],
        [kustomization(f"./{OVERLAY}", postBuild={"substitute": {"A": "a"}})],
        [kustomization(OVERLAY), repository(url="ssh://git@git.example:22/team/fleet")],
        [other("app.k8s.io/v1beta1", "Application", spec={})],
        [other("source.toolkit.fluxcd.io/v1", "HelmChart", spec={})],
        [other("argoproj.io/v1alpha1", "AppProject", spec={})],
    ],
)
def test_what_the_run_judges_is_not_named(objects):
    write("gitops/a.yaml", dump(*objects))
    assert api.lint(".").exit_status() == 0


def test_a_base_that_is_deployed_is_judged():
    write("gitops/a.yaml", dump(application("kustomize/base")))
    floors = {judged.target: judged.workload.floor for judged in api.lint(".").results}
    assert floors["Application/shop/web@gitops"] == 1


@pytest.mark.parametrize(
    ("spec", "target", "is_judged"),
    [
        ({}, "release: cache", True),
        ({}, "release: other", False),
        ({"targetNamespace": "a"}, "release: a-cache, namespace: a", True),
        ({"targetNamespace": "a"}, "release: a-cache", False),
        ({"chart": {"spec": {"chart": "redis"}}}, "release: cache", False),
        ({"chart": {"spec": {"version": "0.0.9"}}}, "release: cache", False),
        ({"chart": {"spec": {"version": ">=0.0.9"}}}, "release: cache", True),
        ({}, "name: cache", False),
        ({"values": {"replicaCount": 6, "a": "a"}}, "release: cache, set: {replicaCount: 6}", True),
        ({"values": {"replicaCount": 1}}, "release: cache", False),
        ({}, "release: cache, set: {replicaCount: 6}", False),
        ({"valuesFrom": [{"name": "a"}]}, "release: cache", False),
        ({"valuesFrom": [{"name": "a"}]}, "release: cache, set: {replicaCount: 6}", True),
    ],
)
def test_a_target_stands_for_a_release_with_its_name_and_values(spec, target, is_judged):
    write("manifests/release.yaml", dump(release(**spec)))
    config = f"targets: [{{chart: {CHART}, {target}}}, {{path: manifests}}]\nunlisted: [kustomize]"
    write(".reslint.yaml", f"{config}\nnamespace: shop")
    assert unjudged() == ([] if is_judged else ["HelmRelease/cache"])


@pytest.mark.parametrize("command", ["check", "fix"])
def test_what_a_chart_or_a_kustomization_renders_is_named(command):
    write_chart("apps", dump(application("absent")))
    write("flux/release.yaml", dump(release()))
    write("flux/kustomization.yaml", "resources: [release.yaml]")
    errors = reslint_json(command, "apps", "flux")["errors"]
    paths = ["apps/templates/all.yaml", "flux/release.yaml"]
    assert [error["location"]["path"] for error in errors] == paths
    write(".reslint.yaml", f"unlisted: {paths}")
    assert reslint(command, "apps", "flux").returncode == 0


@pytest.mark.parametrize(
    "arguments",
    [
        "check .",
        "check manifests/release.yaml",
        "check --targets",
        "check --targets --base HEAD",
        "check --targets --write-baseline known.json",
        "check . --fail-on never --select pdb-missing",
        "check -",
        "hook manifests/release.yaml",
        "hook --targets",
        "simulate .",
        "fix manifests",
    ],
)
def test_no_way_in_passes(arguments):
    commit(files={"manifests/release.yaml": dump(release())})
    done = reslint(*arguments.split(), stdin=dump(release()))
    assert done.returncode == 2 and "HelmRelease cache is not judged" in done.stderr
    assert "No findings" not in done.stdout and "No new findings" not in done.stdout


@pytest.mark.parametrize("name", FORMATS)
def test_no_format_reads_as_a_pass(name):
    report = api.lint(text=dump(deployment(), budget(), release()))
    text = api.render(report, name)
    assert "cache is not judged" in text or "Not all was checked" in text
    assert "No findings" not in text and "reslint: no findings" not in text


def test_a_hundred_releases_take_one_line():
    write("gitops/all.yaml", dump(*(release(f"app-{number}") for number in range(100))))
    [line] = reslint("gitops").stderr.splitlines()
    assert "100 HelmReleases" in line and len(line) < 400
    assert len(reslint_json("gitops")["errors"][0]["releases"]) == 100


def test_a_team_that_adopts_reaches_a_green_check():
    write("manifests/release.yaml", dump(release()))
    write("infra/main.tf", 'resource "helm_release" "ingress" {}')
    write("traefik-values.yaml", "deployment: {replicas: 1}")
    write(f"{CHART}/values-prod.yaml", "replicaCount: 1")
    assert "uncomment `unlisted`" in reslint("init").stderr
    assert reslint("--targets", "--write-baseline", ".reslint-baseline.json").returncode == 2
    edit(".reslint.yaml", "# unlisted:", "unlisted:")
    for path in ("infra/main.tf", "manifests/release.yaml", "traefik-values.yaml"):
        edit(".reslint.yaml", f"#   - {path}", f"  - {path}")
    assert reslint("--targets").returncode == 0
    write("manifests/new.yaml", dump(release("new")))
    assert unjudged() == ["HelmRelease/new"]


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("a.tf", 'resource "aws_eks_cluster" "kubernetes" {}', []),
        (".terraform/modules/a/main.tf", 'resource "helm_release" "a" {}', []),
        (f"{CHART}/infra/a.tf", 'resource "helm_release" "a" { chart = a.b }', ["helm_release/a"]),
        (
            "a.tf",
            'resource "kubectl_manifest" "a" {\n # kind: Secret\n yaml_body = var.a\n}',
            ["kubectl_manifest/a"],
        ),
        ("helmfile.yaml", "releases: [{name: a, chart: x/a}]", ["helmfile/helmfile.yaml"]),
        ("helmfile.d/1.yaml", "releases: [{name: a, chart: x/a}]", ["helmfile/helmfile.d"]),
        ("helmfile.yaml", "repositories: []\n# releases: []", []),
        ("helmfile.yaml", "helmfiles: [apps/*.yaml]", ["helmfile/helmfile.yaml"]),
        ("helmfile.yaml.gotmpl", "releases:\n{{ a }}", ["helmfile/helmfile.yaml.gotmpl"]),
        (f"{CHART}/argocd/app.yaml", dump(application("absent")), ["Application/web"]),
    ],
)
def test_other_files(path, text, expected):
    write(path, text)
    assert unjudged(".") == expected


def test_a_target_stands_for_a_terraform_release_and_its_values():
    write(
        "infra/a.tf",
        'resource "helm_release" "a" {\n name = "shop"\n values = [var.a]\n'
        f' chart = "../{CHART}"\n}}',
    )
    write("infra/values.yaml", "replicaCount: 6")
    config = "targets: [{chart: %s, release: shop%s}]\nunlisted: [kustomize, manifests]"
    write(".reslint.yaml", config % (CHART, ""))
    assert "helm_release/a" in unjudged()
    write(".reslint.yaml", config % (CHART, ", values: infra/values.yaml"))
    assert unjudged() == []


def test_a_declaration_beside_a_kustomization_is_named_unless_it_is_commented_out():
    write(f"{OVERLAY}/argo.yaml", dump(application("absent")))
    assert unjudged(".") == ["Application/web"]
    edit(f"{OVERLAY}/kustomization.yaml", "resources:", "# - argo.yaml\nresources:")
    assert unjudged(".") == []


def test_a_workload_or_a_chart_inside_a_charts_folder_is_named_unless_it_is_a_sample():
    for folder in ("examples", "extra"):
        write(f"{CHART}/{folder}/web.yaml", dump(deployment(), budget()))
        write_chart(f"{CHART}/{folder}/inner")
    assert unjudged(".") == [f"chart/{CHART}/extra/inner", f"manifest/{CHART}/extra/web.yaml"]
    assert unjudged(".", f"{CHART}/extra") == []


def test_fixing_one_file_does_not_answer_for_the_release_beside_it():
    write("manifests/release.yaml", dump(release()))
    assert reslint("fix", "manifests/deployment.yaml").returncode == 0
