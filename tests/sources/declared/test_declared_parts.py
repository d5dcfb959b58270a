"""A part of a repository is judged as it is deployed, and `fix` respects what it cannot see."""

import pytest

from reslint import api
from tests.git import git
from tests.manifests import budget, deployment, dump
from tests.project.clusters import check
from tests.sources.argocd.repository import app
from tests.sources.declared.objects import OWN
from tests.sources.flux.repository import (
    ENCRYPTED,
    SIGNATURE,
    bootstrap,
    flux_repository,  # noqa: F401
    judged,
    of_flux,
    settings,
    sync,
)
from tests.sources.project import CHART, snapshot, targets, write, write_chart
from tests.support import require, reslint

FROM_SETTINGS = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}


def release(name="web", **spec):
    chart = {"spec": {"chart": f"./{CHART}", "sourceRef": OWN}}
    return of_flux("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec={"chart": chart, **spec})


def rules(*paths):
    report = api.lint(*paths)
    assert not report.errors
    return {finding.rule for finding in report.findings}


@pytest.mark.parametrize("path", ["apps", "apps/base", "apps/prod", "apps/base/web.yaml"])
def test_a_part_gets_the_variables_and_the_cluster_of_its_root(path):
    write("apps/base/web.yaml", dump(release(values={"replicaCount": "${PODS:=4}"})))
    write("apps/base/kustomization.yaml", "resources: [web.yaml]")
    write("apps/prod/kustomization.yaml", "resources: [../base]")
    bootstrap("prod", sync("./apps/prod", postBuild=FROM_SETTINGS), settings(PODS="6"))
    assert judged(api.lint(path)) == {"prod": (6, "survives")}


def test_a_part_leaves_the_other_releases_out():
    for name in ("a", "b"):
        write(f"apps/{name}/release/web.yaml", dump(release(name)))
        write(f"apps/{name}/sync.yaml", dump(sync(f"./apps/{name}/release", name)))
    write("apps/kustomization.yaml", "resources: [a/sync.yaml, b/sync.yaml]")
    bootstrap("prod", sync("./apps"))
    assert [r.target for r in api.lint("apps/a").results] == ["HelmRelease/flux-system/a@prod"]


@pytest.mark.parametrize("path", ["apps", "apps/web.yaml"])
def test_fix_sees_the_budget_that_another_kustomization_deploys(path):
    for folder, name, found in (("apps", "web", deployment(4)), ("policies", "pdb", budget())):
        write(f"{folder}/{name}.yaml", dump(found))
        write(f"{folder}/kustomization.yaml", f"resources: [{name}.yaml]")
    bootstrap("prod", sync("./apps"), sync("./policies", "policies"))
    before = snapshot("apps")
    reslint("fix", path, "--write")
    assert snapshot("apps") == before
    assert "pdb-missing" not in rules("apps")


def test_the_hook_sees_an_applications_last_budget_go():
    write("web/web.yaml", dump(deployment(4)))
    write("policies/pdb.yaml", dump(budget()))
    write("policies/README", "")
    write("argo/all.yaml", dump(*(app(n, source={"path": n}) for n in ("web", "policies"))))
    git("add", "-A")
    git("commit", "-qm", "Start")
    assert "pdb-missing" not in rules("web")
    git("rm", "-q", "policies/pdb.yaml")
    assert [
        finding["rule"] for finding in check("policies/pdb.yaml", command="hook")["findings"]
    ] == ["pdb-missing"]


@pytest.mark.parametrize("key", ["minAvailable", "maxUnavailable"])
def test_a_budget_with_an_encrypted_count_is_neither_blamed_nor_edited(key):
    hidden = budget()
    hidden["spec"] = {"selector": hidden["spec"]["selector"], key: "${PODS}"}
    write("apps/web.yaml", dump(deployment(4), hidden))
    variables = settings(PODS=ENCRYPTED) | {"sops": SIGNATURE}
    bootstrap("prod", sync("./apps", postBuild=FROM_SETTINGS), variables)
    before = snapshot("apps")
    assert rules("apps") == set()
    reslint("fix", "apps", "--write")
    assert snapshot("apps") == before


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("Secret", "tolerations: [{key: x7Qp2, operator: Exists}]"),
        ("ConfigMap", "tolerations:\n- key: ${POOL}\n  operator: Exists"),
        ("ConfigMap", "replicaCount: ${PODS}"),
    ],
)
def test_fix_neither_copies_nor_overrides_a_secret_or_a_variable(kind, values):
    data = {"stringData" if kind == "Secret" else "data": {"values.yaml": values}}
    user = release(valuesFrom=[{"kind": kind, "name": "own"}])
    write("apps/web.yaml", dump(user, of_flux("v1", kind, "own", **data)))
    bootstrap("prod", sync("./apps", postBuild=FROM_SETTINGS), settings(POOL="blue", PODS="3"))
    before = snapshot("apps")
    report = check(".", "--write", "--unsafe", command="fix")
    assert snapshot("apps") == before
    assert "from a Secret or a variable: change it at" in report["declined"][0]["reason"]


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({"values": [1]}, "values is no YAML mapping"),
        ({"valuesFrom": [{"kind": "ConfigMap", "name": "settings"}]}, "settings is no YAML"),
        ({"valuesFrom": [{"kind": "Secret", "name": "gone"}]}, "has no Secret gone"),
    ],
)
def test_values_that_flux_would_refuse_are_named_with_the_cause(spec, cause):
    bootstrap("prod", release(**spec), settings(**{"values.yaml": "replicaCount: 1: [x7Qp2"}))
    report = api.lint("clusters")
    [error] = report.errors
    assert cause in error.message
    assert "x7Qp2" not in error.message
    assert not report.results


def test_an_unknown_value_is_tried_with_each_word_that_the_chart_tests_it_for():
    test = '{{ if eq (.Values.mode | default "") "solo" }}'
    write(f"{CHART}/templates/solo.yaml", f"{test}\n{dump(deployment(1))}\n{{{{ end }}}}")
    write("apps/web.yaml", dump(release(values={"mode": "${MODE}"})))
    bootstrap("prod", sync("./apps", postBuild=FROM_SETTINGS))
    [error] = api.lint(".").errors
    assert "mode, which is not known, may switch it on" in error.message


def test_clusters_that_are_alike_share_one_sentence():
    write("apps/web.yaml", dump(release()))
    for name in ("prod", "test"):
        bootstrap(name, sync("./apps"))
    [assumed] = check(".")["assumed"]
    assert assumed.startswith("Assumed clusters: prod and test, profile scaleway-multi-az")


def test_the_charts_that_the_cache_lacks_share_one_error():
    sources = ({"repoURL": "http://127.0.0.1:1", "chart": name} for name in "ab")
    write("argo/all.yaml", dump(*(app(own["chart"], source=own) for own in sources)))
    [error] = check("argo", "--offline")["errors"]
    assert "their charts are not in the cache" in error["message"]


def test_each_file_of_a_helmfile_folder_is_read_with_its_contexts_and_patterns():
    require("helmfile")
    entry = f"name: web, chart: ../{CHART}"
    write("helmfile.d/a.yaml", f"releases: [{{{entry}, kubeContext: eu, values: ['../e*.yaml']}}]")
    write("helmfile.d/b.yaml", f"helmDefaults: {{kubeContext: us}}\nreleases: [{{{entry}}}]")
    write("eu.yaml", "replicaCount: 6")
    report = check(".", "--allow-commands")
    assert not report["errors"]
    assert {w["cluster"]: w["replicas"] for w in report["workloads"]} == {"eu": 6, "us": 4}


def test_an_environment_in_flow_style_has_its_lines():
    require("helmfile")
    releases = f"releases: [{{name: web, chart: {CHART}, values: [web.yaml.gotmpl]}}]"
    write("helmfile.yaml", f"environments:\n  prod: {{values: [prod.yaml]}}\n---\n{releases}")
    write("web.yaml.gotmpl", "replicaCount: {{ .Values.pods }}")
    write("prod.yaml", "pods: 1")
    findings = check(".", "--allow-commands")["findings"]
    assert [f["location"]["path"] for f in findings if f["rule"] == "replicas-min"] == ["prod.yaml"]


@pytest.mark.parametrize(
    ("program", "file", "text"),
    [
        ("helmfile", "helmfile.yaml", "releases: [{name: a, chart: ./old, installed: false}]"),
        ("tofu", "main.tf", 'resource "helm_release" "a" {\ncount = 0\nchart = "./old"\n}\n'),
    ],
)
def test_a_chart_that_only_switched_off_releases_use_is_not_judged(program, file, text):
    require(program)
    write_chart("old", dump(deployment(1)))
    write(file, text)
    assert [t.name for t in targets(".", allow_commands=True) if t.kind == "chart"] == [CHART]
    assert [target.name for target in targets("old")] == ["old"]
