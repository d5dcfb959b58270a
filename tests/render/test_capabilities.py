"""A chart sees the APIs that its Kubernetes version serves, and no others."""

import subprocess

import pytest

from conformance.control_plane import API_SERVER_PROGRAMS, api_server
from reslint.config.versions import shipped_versions
from reslint.sources.helm.capabilities import served_apis
from reslint.validate.schemas import schemas_of
from tests.manifests import budget, deployment, dump
from tests.sources.project import read_one, snapshot, write, write_chart
from tests.support import require, reslint, reslint_json

OBJECT = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\n"
ASKING = """
served:
{{- range .Values.global.ask }}
{{- if $.Capabilities.APIVersions.Has . }}
- {{ . }}
{{- end }}
{{- end }}
"""
ASKED = (
    "global: {ask: [batch/v1beta1, batch/v1, batch/v1/CronJob, autoscaling/v2beta2,"
    " resource.k8s.io/v1, networking.k8s.io/v1beta1, keda.sh/v1alpha1]}"
)


@pytest.mark.parametrize(
    ("version", "more"), [("1.25", "autoscaling/v2beta2"), ("1.34", "resource.k8s.io/v1")]
)
def test_a_chart_and_its_subcharts_see_what_is_served(helm, version, more):
    write_chart("top", OBJECT % "top" + ASKING, ASKED)
    write_chart("top/charts/folder", OBJECT % "folder" + ASKING)
    write_chart("packed", OBJECT % "packed" + ASKING)
    subprocess.run([helm, "package", "packed", "-d", "top/charts/folder/charts"], check=True)
    subprocess.run([helm, "package", "top"], check=True)
    before = snapshot()
    for chart in ("top", "top-1.0.0.tgz"):
        documents = read_one(chart, kubernetes=version).reading.documents
        expected = ["batch/v1", "batch/v1/CronJob", more]
        assert [document["served"].value for document in documents] == [expected] * 3
    assert snapshot() == before


def test_values_may_ask_and_the_rest_of_capabilities_stays(helm):
    fields = ["Version", "GitVersion", "Major", "Minor"]
    versions = " ".join(f"{{{{ .Capabilities.KubeVersion.{field} }}}}" for field in fields)
    template = f"""
asked: {{{{ tpl .Values.ask . }}}}
kube: {versions}
helm: {{{{ .Capabilities.HelmVersion.Version }}}}
"""
    write_chart("top", OBJECT % "top" + template)
    question = '{{ has "%s" .Capabilities.APIVersions }}'
    write("ask.yaml", f"ask: '{question % 'policy/v1beta1'} {question % 'x.io/v1'}'")
    write(".reslint.yaml", "targets: [{chart: top, values: ask.yaml, api_versions: [x.io/v1]}]")
    [document] = read_one().reading.documents
    assert document["asked"].text == "false true"
    assert document["kube"].text == "v1.34.0 v1.34.0 1 34"
    assert document["helm"].text.startswith("v")


def test_a_fallback_is_no_error_and_a_removed_api_is(helm):
    has = '(.Capabilities.APIVersions.Has "policy/v1beta1")'
    chosen = f'{{{{ ternary "policy/v1beta1" "policy/v1" {has} }}}}'
    write_chart("web", dump(deployment(4), budget()).replace("policy/v1", chosen))
    assert reslint("web").returncode == 0
    assert reslint("fix", "web").returncode == 0
    write_chart("web", dump(deployment(4), budget()).replace("policy/v1", "policy/v1beta1"))
    [finding] = reslint_json("web")["findings"]
    assert finding["rule"] == "invalid-manifest" and "fall back" not in finding["hint"]
    assert reslint("fix", "web").returncode == 1


@pytest.mark.parametrize("version", shipped_versions())
def test_each_stable_kind_of_the_schemas_is_served(version):
    no_resources = {"APIGroup", "APIVersions", "Eviction", "Scale", "Status", "TokenRequest"}
    stable = {
        f"{api}/{kind}"
        for api, kind in schemas_of(version).kinds
        if "alpha" not in api and "beta" not in api
        if not kind.endswith("List") and kind not in no_resources
    }
    assert stable <= set(served_apis(version))


@pytest.mark.control_plane
def test_the_list_is_that_of_a_real_api_server():
    require(*API_SERVER_PROGRAMS)
    with api_server() as server:

        def get(path):
            return server.api.request("GET", path).body

        groups = [v["groupVersion"] for group in get("/apis")["groups"] for v in group["versions"]]
        lists = [get("/api/v1"), *(get(f"/apis/{group}") for group in groups)]
        version = "{major}.{minor}".format(**get("/version"))
    kinds = {f"{api['groupVersion']}/{r['kind']}" for api in lists for r in api["resources"]}
    assert set(served_apis(version)) == {"v1", *groups, *kinds}
