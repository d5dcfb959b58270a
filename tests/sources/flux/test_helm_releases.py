"""A HelmRelease gets its chart and its values as helm-controller gives them."""

import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
import yaml

from reslint import api
from reslint.sources.cache.folder import cache_folder
from reslint.sources.flux.values_order import in_order
from reslint.sources.helm.remote_chart import RemoteChart
from reslint.sources.helm.set_values import parse_assignments
from reslint.sources.helm.values_file import Layer, merged
from reslint.sources.release.layers import set_layer
from tests.git import commit
from tests.manifests import dump
from tests.project.clusters import run
from tests.sources.declared.objects import OWN, unjudged
from tests.sources.flux.repository import (  # noqa: F401
    ENCRYPTED,
    SIGNATURE,
    bootstrap,
    flux_repository,
    judged,
    of_flux,
    settings,
    source,
    sync,
)
from tests.sources.project import CHART, edit, line_of, targets, write, write_chart

MAP = {"kind": "ConfigMap", "name": "settings"}
SECRET = {"kind": "Secret", "name": "settings"}
COUNT = MAP | {"valuesKey": "count", "targetPath": "replicaCount"}
REPOSITORY = {"kind": "HelmRepository", "name": "charts"}
ONE = "replicaCount: 1"


def release(name="web", **spec):
    own = {} if "chartRef" in spec else {"chart": {"spec": {"chart": CHART, "sourceRef": OWN}}}
    return of_flux("helm.toolkit.fluxcd.io/v2", "HelmRelease", name, spec=own | spec)


def deploy(*objects, **spec):
    write("apps/web.yaml", dump(*objects))
    bootstrap("prod", sync("./apps", **spec))


def cache(chart, repository, version):
    os.makedirs(cache_folder("charts"), exist_ok=True)
    with tarfile.open(RemoteChart.of(chart, repository, version).package, "w:gz") as package:
        package.add(CHART, "storefront")


@pytest.mark.parametrize(
    ("references", "values", "count"),
    [
        ([MAP], {}, 6),
        ([MAP], {"replicaCount": 2}, 2),
        ([MAP, MAP | {"valuesKey": "later"}], {}, 8),
        ([MAP, COUNT], {}, 10),
        ([COUNT, MAP], {}, 6),
        ([COUNT], {"replicaCount": 2}, 2),
        ([MAP, SECRET | {"optional": True}, MAP | {"valuesKey": "a", "optional": True}], {}, 6),
    ],
)
def test_the_order_of_the_values(references, values, count):
    data = {"values.yaml": "replicaCount: 6", "later": "replicaCount: 8", "count": "10"}
    deploy(release(valuesFrom=references, values=values), settings(**data))
    assert judged() == {"prod": (count, "survives")}


@pytest.mark.parametrize(
    ("references", "inline", "expected"),
    [
        (["a"], {"a": 1}, {"a": 1}),
        (["a.b"], {"a": {"b": 1}}, {"a": {"b": "set"}}),
        (["a.b", {"a": {"b": 2}}], {"a": {"c": 1}}, {"a": {"b": "set", "c": 1}}),
        (["a.b", {"a": {"b": 2}}], {}, {"a": {"b": 2}}),
        ([{"a": {}}, "a.b"], {"a": {"b": 1}}, {"a": {"b": 1}}),
        ([{"a": {}}, "a.b.c"], {"a": {"b": {"c": 1}}}, {"a": {"b": {"c": "set"}}}),
        (["x", "a.b"], {"a": {"b": 1}}, {"a": {"b": 1}, "x": "set"}),
        (["a.b", "a.c"], {"a": {"d": 1}}, {"a": {"b": "set", "c": "set", "d": 1}}),
        ([{"a": [2]}, "a[0]", {"a": [3]}], {"a": [1, 1]}, {"a": ["set", 1]}),
        (["a[1]"], {"a": [1]}, {"a": [1]}),
        (["a.b[1]"], {"a": {"b": [1]}}, {"a": {"b": [1, "set"]}}),
        (["a.b[0]", "a.b[1]", {"a": {"b": [2, 2]}}], {"a": {}}, {"a": {"b": ["set"]}}),
        ([{"a": [2, 2]}, "a[1]"], {}, {"a": [2, "set"]}),
    ],
)
def test_a_target_path_beats_the_inline_values_only_where_it_changes_them_in_place(
    references, inline, expected
):
    layers = [set_layer(own, "set") if type(own) is str else Layer((), own) for own in references]
    assert merged(in_order([[own] for own in layers], Layer((), inline))) == expected


def with_target_path(text, **more):
    reference = MAP | {"valuesKey": "a", "targetPath": "note", **more}
    deploy(release(valuesFrom=[reference]), settings(a=text))


@pytest.mark.parametrize(
    ("text", "more", "count"),
    [
        ("a,replicaCount=6", {}, 6),
        ("{a,b},replicaCount=6", {}, 6),
        (r"a\,replicaCount=6", {}, 4),
        ("a,replicaCount=6", {"literal": True}, 4),
    ],
)
def test_a_comma_in_the_value_of_a_target_path_starts_a_further_key(text, more, count):
    with_target_path(text, **more)
    assert judged() == {"prod": (count, "survives")}


def test_the_keys_of_one_entry_are_all_set_in_place():
    entry = [set_layer("a.b", 2), set_layer("a.c", 2)]
    assert merged(in_order([entry], Layer((), {"a": {"c": 1}}))) == {"a": {"b": 2, "c": 2}}


@pytest.mark.parametrize("text", ["hunter,two", "'hunter,two'", "{hunter"])
def test_a_value_that_flux_cannot_set_is_named_and_not_quoted(text):
    with_target_path(text)
    [error] = api.lint(".").errors
    assert "Flux cannot set note" in error.message and "hunter" not in error.message


@pytest.mark.parametrize(
    "value",
    [
        "",
        "a,",
        "a,b",
        "a,,",
        "a, b.",
        "a,b.c=1",
        "a,=1",
        r"{a\,b,1}c=2",
        "{a}\n",
        "{}",
        "{a",
        "a\\",
    ],
)
def test_assignments_are_read_as_helm_reads_them(value):
    write_chart("echo", "kind: A\nvalues: {{ toJson .Values }}")
    helm = subprocess.run(["helm", "template", "echo", f"--set=k={value}"], capture_output=True)
    if helm.returncode:
        with pytest.raises(ValueError, match="no value"):
            list(parse_assignments(f"k={value}"))
    else:
        assert merged(parse_assignments(f"k={value}")) == yaml.safe_load(helm.stdout)["values"]


def test_values_that_no_cluster_is_given_are_named():
    deploy(release(valuesFrom=[MAP]))
    write("clusters/staging/a.yaml", dump(settings(**{"values.yaml": ONE})))
    assert unjudged(".") == ["HelmRelease/web"]


@pytest.mark.parametrize("count", ["1", "${PODS}"])
@pytest.mark.parametrize("file", ["apps/one.yaml", "apps/map.yaml"])
def test_the_line_is_in_the_generators_file_the_block_or_the_variable(file, count):
    deploy(release(valuesFrom=[MAP]), postBuild={"substitute": {"PODS": "1"}})
    if file == "apps/one.yaml":
        write(file, f"tag: a\nreplicaCount: {count}")
        generator = "{name: settings, namespace: flux-system, files: [values.yaml=one.yaml]}"
        fields = "[{kind: HelmRelease, path: spec/valuesFrom/name}]"
        write("apps/names.yaml", f"nameReference: [{{kind: ConfigMap, fieldSpecs: {fields}}}]")
        own = f"configMapGenerator: [{generator}]\nconfigurations: [names.yaml]"
        write("apps/kustomization.yaml", f"resources: [web.yaml]\n{own}")
    else:
        block = f"data:\n  values.yaml: |\n    tag: a\n    replicaCount: {count}"
        write(file, dump(of_flux("v1", "ConfigMap", "settings")).rstrip() + f"\n{block}")
    expected = (file, ONE) if count == "1" else ("clusters/prod/apps.yaml", "PODS: '1'")
    assert line_of(api.lint("."), "replicas-min") == expected


@pytest.mark.parametrize(
    ("text", "values", "verdict", "rules"),
    [
        (f"password: {ENCRYPTED}\nsops: {{mac: a}}", {}, "survives", set()),
        (f"replicaCount: {ENCRYPTED}\nsops: {{mac: a}}", {"replicaCount": 4}, "survives", set()),
        (f"replicaCount: {ENCRYPTED}\nsops: {{mac: a}}", {}, "unknown", {"not-understood"}),
        (ENCRYPTED, {}, "unknown", {"not-understood"}),
        (ENCRYPTED, {"replicaCount": 1}, "unknown", {"not-understood", "replicas-min"}),
    ],
)
def test_encrypted_values_count_only_where_they_may_bear(text, values, verdict, rules):
    edit(
        f"{CHART}/values.yaml", "replicaCount: 4", "replicaCount: 1" if rules else "replicaCount: 4"
    )
    secret = of_flux("v1", "Secret", "settings", stringData={"values.yaml": text}, sops=SIGNATURE)
    if text != ENCRYPTED:
        del secret["sops"]  # As a secretGenerator makes it of an encrypted file.
    deploy(release(valuesFrom=[SECRET], values=values), secret)
    report = api.lint(".")
    assert judged(report)["prod"][1] == verdict
    assert {finding.rule for finding in report.findings} == rules


def test_the_template_of_an_external_secret_is_read():
    template = {"data": {"values.yaml": f"{ONE}\npassword: '{{{{ .password }}}}'"}}
    spec = {"target": {"name": "settings", "template": template}, "dataFrom": [{}]}
    maker = of_flux("external-secrets.io/v1", "ExternalSecret", "a", spec=spec)
    deploy(release(valuesFrom=[SECRET]), maker)
    assert judged() == {"prod": (1, "at-risk")}


@pytest.mark.parametrize(
    ("spec", "sources", "remote"),
    [
        (
            {"chart": {"spec": {"chart": "web", "version": "1.x", "sourceRef": REPOSITORY}}},
            [source("HelmRepository", "charts", url="https://charts.example")],
            ("web", "https://charts.example", "1.x"),
        ),
        (
            {"chartRef": {"kind": "HelmChart", "name": "a"}},
            [
                source("HelmChart", "a", chart="web", version="*", sourceRef=REPOSITORY),
                source("HelmRepository", "charts", type="oci", url="oci://charts.example/all"),
            ],
            ("oci://charts.example/all/web", None, None),
        ),
        (
            {"chartRef": {"kind": "OCIRepository", "name": "a"}},
            [source("OCIRepository", "a", url="oci://a.example/web", ref={"tag": "1.0.0_a"})],
            ("oci://a.example/web", None, "1.0.0+a"),
        ),
        (
            {"chartRef": {"kind": "OCIRepository", "name": "a"}},
            [
                source(
                    "OCIRepository", "a", url="oci://a.example/b", ref={"tag": "1", "semver": "2"}
                )
            ],
            ("oci://a.example/b", None, "2"),
        ),
    ],
)
def test_a_remote_chart_whose_source_another_kustomization_applies(spec, sources, remote):
    cache(*remote)
    write("apps/web.yaml", dump(release(values={"replicaCount": 6}, **spec)))
    write("later/ks.yaml", dump(sync("./sources", "sources")))
    write("sources/all.yaml", dump(*sources))
    bootstrap("prod", sync("./apps"), sync("./later", "later"))
    assert judged() == {"prod": (6, "survives")}


def deploy_packaged(*files, **more):
    cache("web", "https://charts.example", None)
    shutil.rmtree("charts")
    chart = {"chart": "web", "sourceRef": REPOSITORY, "valuesFiles": list(files), **more}
    repository = source("HelmRepository", "charts", url="https://charts.example")
    deploy(release(chart={"spec": chart}), repository)


def test_the_values_files_of_a_remote_chart_lie_in_its_package():
    write(f"{CHART}/small.yaml", ONE)
    write(f"{CHART}/empty.yaml", "")
    deploy_packaged("values.yaml", "./small.yaml", "empty.yaml")
    assert judged() == {"prod": (1, "at-risk")}


def test_a_values_file_that_the_package_lacks_is_an_error_unless_it_may_be_missing():
    deploy_packaged("values.yaml", "absent.yaml", ignoreMissingValuesFiles=True)
    assert judged() == {"prod": (4, "survives")}
    edit("apps/web.yaml", "ignoreMissingValuesFiles: true", "ignoreMissingValuesFiles: false")
    assert "the chart has no values file absent.yaml" in api.lint(".").errors[0].message


def test_fix_keeps_a_list_that_a_packaged_file_gives():
    write(f"{CHART}/own.yaml", "tolerations: [{key: own, operator: Exists}]")
    deploy_packaged("values.yaml", "own.yaml")
    run("fix", ".", "--write", "--unsafe")
    assert "key: own" in Path("apps/web.yaml").read_text()
    assert judged() == {"prod": (4, "survives")}


@pytest.mark.parametrize("file", ["other.yaml", "absent.yaml"])
def test_without_its_parents_values_a_subchart_has_its_own(file):
    write_chart("charts/all", values="storefront: {replicaCount: 6}")
    shutil.move(CHART, "charts/all/charts/storefront")
    write("other.yaml", "storefront: {tag: a}")
    chart = {"chart": "charts/all", "sourceRef": OWN, "valuesFiles": [file]}
    deploy(release(chart={"spec": chart | {"ignoreMissingValuesFiles": True}}))
    assert judged() == {"prod": (4, "survives")}


@pytest.mark.parametrize(
    ("name", "spec", "expected"),
    [
        ("web", {}, ("web", "flux-system")),
        ("web", {"targetNamespace": "shop"}, ("shop-web", "shop")),
        ("web", {"targetNamespace": "shop", "releaseName": "a"}, ("a", "shop")),
        (
            "with-a-nice-object-name",
            {"targetNamespace": "a-very-lengthy-target-namespace"},
            (
                "a-very-lengthy-target-namespace-with-a-n-97af5d7f41f3",
                "a-very-lengthy-target-namespace",
            ),
        ),
    ],
)
def test_the_name_of_the_release(name, spec, expected):
    write("apps/web.yaml", dump(release(name, **spec)))
    [found] = [target.release for target in targets(".") if target.kind == "release"]
    assert (found.name, found.namespace) == expected


def test_fix_writes_to_the_overlay_of_one_cluster_and_the_gate_follows():
    write("base/web.yaml", dump(release(values={"replicaCount": 4})))
    write("base/kustomization.yaml", "resources: [web.yaml]")
    write("prod/kustomization.yaml", "resources: [../base]\npatches: [{path: web.yaml}]")
    write("prod/web.yaml", dump(release(values={"replicaCount": 6})))
    bootstrap("prod", sync("./prod"))
    bootstrap("staging", sync("./base"))
    commit()
    edit("prod/web.yaml", "replicaCount: 6", "replicaCount: 3")
    assert "replicas-even" in run("check", ".", "--base", "HEAD").output
    output = run("hook", "prod/web.yaml").output
    assert "prod/web.yaml" in output and "@staging" not in output
    run("fix", ".", "--write", "--unsafe")
    assert "replicaCount: 4" in Path("prod/web.yaml").read_text()
    assert judged() == {"prod": (4, "survives"), "staging": (4, "survives")}


def test_outside_a_kustomization_each_copy_of_a_config_map_counts():
    write("flux/web.yaml", dump(release(valuesFrom=[MAP])))
    for count in (1, 4):
        write(f"{count}/a.yaml", dump(settings(**{"values.yaml": f"replicaCount: {count}"})))
    assert sorted(result.workload.floor for result in api.lint(".").results) == [1, 4]


def test_without_its_kustomization_a_variable_is_not_known():
    write("apps/web.yaml", dump(release(values={"replicaCount": "${PODS:=4}"})))
    report = api.lint("apps")
    assert judged(report)[None][1] == "unknown"
    assert [finding.rule for finding in report.findings] == ["not-understood"]


def test_a_release_in_a_clusters_folder_is_on_that_cluster():
    write("clusters/prod/web.yaml", dump(release()))
    assert judged() == {"prod": (4, "survives")}


def test_an_absent_value_belongs_to_the_overlay():
    edit(f"{CHART}/values.yaml", "  enabled: true", "  enabled: false")
    write("base/web.yaml", dump(release(values={"tag": "a"})))
    write("prod/kustomization.yaml", "resources: [../base/web.yaml]\npatches: [{path: web.yaml}]")
    write("prod/web.yaml", dump(release(values={"replicaCount": 6})))
    bootstrap("prod", sync("./prod"))
    assert line_of(api.lint("."), "pdb-missing") == ("prod/web.yaml", "values:")


def test_a_post_renderer_may_use_a_hidden_variable():
    patch = "- op: replace\n  path: /spec/replicas\n  value: ${PODS}"
    renderer = {"kustomize": {"patches": [{"target": {"kind": "Deployment"}, "patch": patch}]}}
    deploy(release(postRenderers=[renderer]), postBuild={"substituteFrom": [SECRET]})
    report = api.lint(".")
    assert judged(report)["prod"][1] == "unknown"
    assert [finding.rule for finding in report.findings] == ["not-understood"]


def test_fix_does_not_advise_replacing_a_variable_that_clusters_share():
    write("apps/web.yaml", dump(release(values={"replicaCount": "${PODS}"})))
    for cluster, count in (("prod", "3"), ("staging", "6")):
        bootstrap(cluster, sync("./apps", postBuild={"substitute": {"PODS": count}}))
    output = run("fix", ".", "--unsafe").output
    assert "change it at clusters/prod/apps.yaml" in output and "Add the values" not in output


@pytest.mark.parametrize("name", ["settings", "missing"])
def test_init_warns_only_of_a_release_that_is_not_judged_as_it_is_built(name):
    write("apps/web.yaml", dump(release(valuesFrom=[MAP | {"name": name}])))
    write("apps/one.yaml", ONE)
    options = "options: {disableNameSuffixHash: true}"
    generator = f"{{name: settings, files: [values.yaml=one.yaml], {options}}}"
    write("apps/kustomization.yaml", f"resources: [web.yaml]\nconfigMapGenerator: [{generator}]")
    bootstrap("prod", sync("./apps"))
    assert ("apps/web.yaml" in run("init").output) == (name == "missing")
