"""A declared chart counts as judged only where the check renders what it deploys."""

import pytest

from reslint import api
from tests.git import commit
from tests.manifests import dump, other
from tests.sources.declared.objects import OWN, application, local_release, release, unjudged
from tests.sources.project import CHART, edit, targets, write
from tests.support import reslint, reslint_json

EXTRAS = """
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData: {password: {{ .Values.password | default "a" }} }
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: a
  labels: {version: {{ .Values.tag | quote }} }
  annotations: {checksum: {{ .Values.password | default "a" | sha256sum | quote }} }
data: {drawn: a{{ randAlpha 20 }}, mode: {{ .Values.tier }} }
{{- with .Values.host }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: a}
spec: {rules: [{host: {{ . }} }]}
{{- end }}
"""


@pytest.fixture(autouse=True)
def _extras(chart_alone):
    write(f"{CHART}/templates/extras.yaml", EXTRAS)
    edit(
        f"{CHART}/values.yaml", "replicaCount: 4", "replicaCount: 4\nlarge: true\ntier: a\ntag: v1"
    )
    template = f"{CHART}/templates/deployment.yaml"
    edit(template, "storefront:1", "storefront:{{ .Values.tag }}")
    edit(template, ".Values.replicaCount }}", "ternary .Values.replicaCount 1 .Values.large }}")


def is_judged(given="", name="cache"):
    target = f"{{chart: {CHART}, release: {name}, namespace: shop, set: {{{given}}}}}"
    write(".reslint.yaml", f"targets: [{target}]")
    return not any("elm" in found for found in unjudged("."))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({"large": False}, False),
        ({"tier": "b"}, False),
        ({"tolerations": None}, False),
        ({"tolerations": []}, False),
        ({"podDisruptionBudget": {"enabled": False}}, False),
        ({"resources": "Helm refuses this"}, False),
        ({"large": True, "unread": {"replicas": 1}}, True),
        ({"tag": "v2", "host": "shop.example", "password": "b"}, True),
    ],
)
def test_values_count_by_what_they_render(values, expected):
    write("flux/a.yaml", dump(local_release(values=values)))
    write(".reslint.yaml", f"targets: [{{chart: {CHART}, release: cache, namespace: shop}}]")
    assert [target.kind for target in targets(".")].count("release") == (0 if expected else 1)


def test_the_message_names_the_field_and_no_value():
    spec = {"chart": "storefront", "set": {"tier": "x7Qp2"}}
    write("k3s/a.yaml", dump(other("helm.cattle.io/v1", "HelmChart", "a", spec=spec)))
    write(".reslint.yaml", f"targets: [{{chart: {CHART}, release: a, namespace: shop}}]")
    [error] = api.lint(".").errors
    assert "data.mode of ConfigMap a differs" in error.message and "x7Qp2" not in error.message


def test_the_values_files_of_flux_replace_the_defaults():
    write("settings/a.yaml", "{replicaCount: 4, large: true, tag: a, podDisruptionBudget: {}}")
    for files, is_dropped in (([], True), ([f"{CHART}/values.yaml"], False)):
        chart = {"chart": CHART, "sourceRef": OWN, "valuesFiles": [*files, "settings/a.yaml"]}
        write("flux/a.yaml", dump(release(chart={"spec": chart})))
        rules = {finding.rule for finding in api.lint(".").findings}
        assert ("pdb-missing" in rules) == is_dropped


def deployed_as(name, namespace, **helm):
    found = application(CHART, helm=helm)
    found["metadata"]["name"], found["spec"]["destination"] = name, {"namespace": namespace}
    return found


def test_a_chart_is_judged_under_each_declared_name_and_namespace():
    write("settings/a.yaml", "replicaCount: 6")
    big = deployed_as("big", "b", valueFiles=["/settings/a.yaml"], releaseName="c")
    write("argo/a.yaml", dump(deployed_as("eu", "a"), deployed_as("us", "b"), big))
    expected = {("eu", "a", 4), ("us", "b", 4), ("c", "b", 6)}
    for arguments in (["."], ["--targets"]):
        report = reslint_json("simulate", *arguments)
        assert {(w["name"], w["namespace"], w["replicas"]) for w in report["workloads"]} == expected
        assert not report["errors"]
        reslint("init")


@pytest.mark.parametrize("target", ["release: shop, namespace: a", "release: eu"])
def test_a_target_must_have_the_declared_name_and_namespace(target):
    write("argo/a.yaml", dump(deployed_as("eu", "a")))
    write(".reslint.yaml", f"targets: [{{chart: {CHART}, {target}}}, {{path: argo}}]")
    assert [own.name for own in targets() if own.is_declared] == ["Application/shop/eu@argo"]


def test_a_chart_may_write_its_namespace_itself():
    for name in ("deployment", "pdb"):
        edit(f"{CHART}/templates/{name}.yaml", "\nmetadata:", "\nmetadata:\n  namespace: a")
    write("argo/a.yaml", dump(deployed_as("eu", "a")))
    write(".reslint.yaml", f"targets: [{{chart: {CHART}, release: eu}}, {{path: argo}}]")
    assert unjudged() == []


def test_a_file_that_is_declared_for_another_chart_is_not_this_ones():
    write("envs/prod.yaml", "replicaCount: 6")
    write("helmfile.yaml", "releases: [{name: a, chart: x/a, values: [envs/prod.yaml]}]")
    assert [target.values for target in targets(".") if target.kind == "chart"] == [()]


def test_a_declared_release_is_compared_with_its_earlier_self():
    edit(f"{CHART}/values.yaml", "replicaCount: 4", "replicaCount: 1")
    body = f'name = "eu"\n namespace = "a"\n chart = "./{CHART}"'
    commit(files={"a.tf": f'resource "helm_release" "a" {{\n {body}\n}}'})
    assert [reslint(".", *more).returncode for more in ([], ["--base", "HEAD"])] == [1, 0]


ONE = "replicaCount: 1"
FROM_A_SECRET = {"kind": "Secret", "name": "v"}


def test_encrypted_values_are_taken_from_the_target_with_a_note():
    secret = other("v1", "Secret", "v", stringData={"values.yaml": "ENC[a]"}, sops={"mac": "a"})
    write("flux/a.yaml", dump(local_release(valuesFrom=[FROM_A_SECRET]), secret))
    assert is_judged("replicaCount: 6")
    assert any("HelmRelease cache" in note for note in api.lint(".").notes)


def test_a_helm_chart_config_lies_over_its_helm_chart():
    chart = other("helm.cattle.io/v1", "HelmChart", "cache", spec={"chart": "storefront"})
    config = other("helm.cattle.io/v1", "HelmChartConfig", "cache", spec={"valuesContent": ONE})
    write("k3s/a.yaml", dump(chart, config))
    assert not is_judged() and is_judged(ONE)


@pytest.mark.parametrize("is_own_namespace", [False, True])
@pytest.mark.parametrize(
    ("deployed", "written", "listed", "expected"),
    [
        ("default", "", "", True),
        ("default", "monitoring", "", False),
        ("default", "monitoring", "default", True),
        ("default", "default", "", True),
        ("kube-system", "", "", False),
        ("kube-system", "", "shop", False),
        ("kube-system", "", "kube-system", True),
    ],
)
def test_the_namespace_of_a_helm_chart(deployed, written, listed, expected, is_own_namespace):
    chart = other("helm.cattle.io/v1", "HelmChart", "cache", spec={"chart": "storefront"})
    if is_own_namespace:
        chart["metadata"]["namespace"] = deployed
    else:
        chart["spec"]["targetNamespace"] = deployed
    write("k3s/a.yaml", dump(chart))
    if written:
        edit(f"{CHART}/templates/extras.yaml", "  labels:", f"  namespace: {written}\n  labels:")
    namespace = f", namespace: {listed}" if listed else ""
    write(".reslint.yaml", f"targets: [{{chart: {CHART}, release: cache{namespace}}}]")
    is_named = [f"it is deployed in {deployed}" in error.message for error in api.lint(".").errors]
    assert is_named == ([] if expected else [True])


@pytest.mark.parametrize(("url", "expected"), [("oci://a/storefront", True), ("oci://a/b", False)])
def test_a_chart_ref_names_the_chart(url, expected):
    source = other("source.toolkit.fluxcd.io/v1", "OCIRepository", "a", spec={"url": url})
    write("flux/a.yaml", dump(release(chartRef={"kind": "OCIRepository", "name": "a"}), source))
    write(".reslint.yaml", f"targets: [{{chart: {CHART}, release: cache, namespace: shop}}]")
    assert expected != any(target.kind == "release" for target in targets("."))
