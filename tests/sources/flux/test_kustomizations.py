"""Flux Kustomizations are built as kustomize-controller builds them, each for its cluster."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from reslint import api
from reslint.errors import InputError
from reslint.read.stream import read_bytes
from reslint.sources.flux.envsubst import substituted
from tests.git import commit
from tests.manifests import autoscaler, budget, deployment, dump, other
from tests.project.clusters import run
from tests.sources.declared.objects import unjudged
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
    web,
)
from tests.sources.project import edit, line_of, snapshot, targets, write
from tests.support import require

FROM_SETTINGS = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings"}]}
FROM_A_SECRET = {"substituteFrom": [{"kind": "Secret", "name": "settings"}]}
ONE_POD = {
    "target": {"kind": "Deployment"},
    "patch": "- {op: replace, path: /spec/replicas, value: 1}",
}
FORMS = """${A} $A $${A} $$ ${UNSET} ${UNSET:=a} ${UNSET:-a${A}b} ${UNSET=a} ${A:=a} ${A:+a} ${#A}
${A^} ${A^^} ${B,} ${B,,} ${A:2} ${A:2:3} ${A:-3} ${A:20} ${A#*-} ${A##*-} ${A%-*} ${A%%-*}
${A/-/_} ${A//-/_} ${A/#eu/us} ${A/%1/2} ${A/-/} ${A/-/\\/} ${EMPTY:=a} ${UNSET:=}"""


@pytest.fixture(autouse=True)
def _no_chart(flux_repository):  # noqa: F811
    shutil.rmtree("charts")


def test_variables_are_replaced_as_flux_does():
    require("flux")
    values = {"A": "eu-west-1", "B": "ZONE", "EMPTY": ""}
    done = subprocess.run(
        [shutil.which("flux"), "envsubst"], input=FORMS, env=values, capture_output=True, text=True
    )
    assert substituted(FORMS, lambda name: values.get(name, "")) == done.stdout.rstrip("\n")


@pytest.mark.parametrize("text", ["${", "${}", "${A", "${A.b}", "${A-b}", "${A:=${B}", "${A/b}"])
def test_what_flux_cannot_parse_is_refused(text):
    with pytest.raises(InputError):
        substituted(text, lambda name: "")


@pytest.mark.parametrize("has_kustomization", [True, False])
def test_the_objects_are_those_of_flux_build(has_kustomization, tmp_path):
    require("flux")
    texts = {"quoted": "${A}", "count": "n${COUNT}", "kept": "$${A} $A", "lines": "a: ${A}\nb\n"}
    untouched = other("v1", "ConfigMap", "untouched", data=texts)
    untouched["metadata"]["labels"] = {"kustomize.toolkit.fluxcd.io/substitute": "disabled"}
    write("app/web.yaml", web("${COUNT:=3}"))
    write("app/more/maps.yml", dump(other("v1", "ConfigMap", data=texts), untouched))
    write("app/inner/kustomization.yaml", "resources: [../../shared/hpa.yaml]\nnameSuffix: -a")
    write("app/inner/unlisted.yaml", dump(other("v1", "ConfigMap", "unlisted")))
    write("app/other.json", '{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "j"}}')
    write("shared/hpa.yaml", dump(autoscaler(2, 4)))
    write("shared/b.conf", "b")
    generator = "configMapGenerator: [{name: made, files: [../shared/b.conf], literals: [a=b]}]"
    write("part/kustomization.yaml", f"kind: Component\n{generator}")
    if has_kustomization:
        images = "images: [{name: registry.example/web, newName: mirror/web, newTag: a}]"
        own = "resources: [web.yaml, more/maps.yml, inner]\nnamePrefix: own-\nnamespace: own"
        write("app/kustomization.yaml", f"{own}\n{images}")
    spec = {
        "targetNamespace": "live",
        "namePrefix": "eu-",
        "components": ["../part"],
        "images": [{"name": "registry.example/web", "newName": "mirror/web", "newTag": "2"}],
        "patches": [{**ONE_POD, "patch": "- {op: add, path: /spec/minReadySeconds, value: 5}"}],
        "commonMetadata": {"labels": {"team": "a"}, "annotations": {"note": "b"}},
        "postBuild": {"substitute": {"A": "eu", "COUNT": "6"}},
    }
    write("cluster/apps.yaml", dump(sync("./app", **spec)))
    command = "flux build kustomization apps --dry-run --path app --kustomization-file"
    copy, before = shutil.copytree(".", tmp_path / "copy"), snapshot()
    output = subprocess.check_output([*command.split(), "cluster/apps.yaml"], cwd=copy)
    expected = {(d.kind, d.name): d.data for d in read_bytes(output, "flux").documents}
    for data in expected.values():
        for key in ("name", "namespace"):
            del data["metadata"]["labels"][f"kustomize.toolkit.fluxcd.io/{key}"]
    [built] = [target.load().reading for target in targets(".") if target.is_declared]
    assert {(d.kind, d.name): d.data for d in built.documents} == expected
    assert len(expected) == 6 and snapshot() == before


def test_each_cluster_gets_its_own_values_and_a_suspended_one_keeps_running():
    write("apps/web.yaml", web("${PODS:=4}"))
    bootstrap("eu/prod", sync("./apps", postBuild=FROM_SETTINGS, suspend=True), settings(PODS="1"))
    bootstrap("us/prod", sync("./apps", postBuild=FROM_SETTINGS), settings(OTHER="a"))
    report = api.lint(".")
    assert judged(report) == {"eu/prod": (1, "at-risk"), "us/prod": (4, "survives")}
    assert line_of(report, "replicas-min") == ("clusters/eu/prod/apps.yaml", "PODS: '1'")


@pytest.mark.parametrize(
    ("post_build", "line"),
    [
        ({"substitute": {"A": "a"}}, "replicas: ${PODS:=1}"),
        ({"substituteStrategy": "Always"}, "replicas: ${PODS:=1}"),
        ({"substitute": {"PODS": "1"}, **FROM_SETTINGS}, "PODS: '1'"),
    ],
)
def test_a_count_leads_to_its_definition_else_to_its_default(post_build, line):
    write("apps/web.yaml", web("${PODS:=1}"))
    bootstrap("prod", sync("./apps", postBuild=post_build), settings(PODS="4"))
    assert line_of(api.lint("."), "replicas-min")[1] == line


def test_without_a_variable_not_even_a_default_applies():
    write("apps/web.yaml", web("${PODS:=4}"))
    absent = {"substituteFrom": [{"kind": "ConfigMap", "name": "settings", "optional": True}]}
    bootstrap("prod", sync("./apps", postBuild=absent))
    write("clusters/staging/settings.yaml", dump(settings(PODS="4")))
    assert line_of(api.lint("."), "invalid-manifest") == ("apps/web.yaml", "replicas: ${PODS:=4}")


@pytest.mark.parametrize("is_bootstrapped", [True, False])
def test_variables_may_come_from_another_kustomization(is_bootstrapped):
    write("apps/web.yaml", web("${PODS:=4}"))
    for cluster, count in (("prod", 1), ("staging", 6)):
        generator = "{name: settings, envs: [a.env], options: {disableNameSuffixHash: true}}"
        folder = f"settings/{cluster}"
        write(f"{folder}/kustomization.yaml", f"configMapGenerator: [{generator}]")
        write(f"{folder}/a.env", f"A=a\nPODS={count}")
        optional = {"substituteFrom": [{**FROM_SETTINGS["substituteFrom"][0], "optional": True}]}
        provider = sync(folder, "settings", targetNamespace="flux-system", postBuild=optional)
        bootstrap(cluster, sync("./apps", postBuild=optional), provider)
        if not is_bootstrapped:
            shutil.rmtree(f"clusters/{cluster}/flux-system")
    report = api.lint(".")
    assert judged(report) == {"prod": (1, "at-risk"), "staging": (6, "survives")}
    assert line_of(report, "replicas-min") == ("settings/prod/a.env", "PODS=1")


def test_a_patch_that_rewrites_the_children_has_its_line():
    write("apps/web/app/web.yaml", web())
    write("apps/web/ks.yaml", dump(sync("./apps/web/app", "web")))
    write("apps/web/kustomization.yaml", "resources: [ks.yaml]")
    patches = """
  patches:
    - target: {kind: Kustomization}
      patch: |
        apiVersion: kustomize.toolkit.fluxcd.io/v1
        kind: Kustomization
        metadata: {name: any}
        spec:
          patches:
            - target: {kind: Deployment}
              patch: |
                - {op: add, path: /spec/minReadySeconds, value: 5}
                - {op: replace, path: /spec/replicas, value: 1}
"""
    write("flux/live/apps.yaml", dump(sync("./apps")).rstrip() + patches)
    report = api.lint(".")
    assert judged(report) == {"live": (1, "at-risk")}
    assert line_of(report, "replicas-min") == ("flux/live/apps.yaml", ONE_POD["patch"])


def test_the_releases_of_a_cluster_are_judged_together():
    write("apps/web.yaml", dump(deployment()))
    write("policies/pdb.yaml", dump(budget()))
    bootstrap("prod", sync("./apps"), sync("./policies", "policies"))
    bootstrap("staging", sync("./apps"))
    assert [(f.rule, f.cluster) for f in api.lint(".").findings] == [("pdb-missing", "staging")]


@pytest.mark.parametrize(
    ("files", "clusters"),
    [
        (["clusters/prod/apps/a.yaml"], {"prod"}),
        (["live/flux/a.yaml", "test/flux/a.yaml"], {"live/flux", "test/flux"}),
        (["a.yaml"], {None}),
        (["clusters/prod/shop/a.yaml", "clusters/prod/a.yaml"], {"prod"}),
    ],
)
def test_the_name_of_a_cluster(files, clusters):
    write("apps/web.yaml", web())
    for file in files:
        write(file, dump(sync("./apps")))
    assert {result.cluster for result in api.lint(".").results} == clusters


def test_a_kubeconfig_leads_to_another_cluster():
    write("apps/web.yaml", web())
    bootstrap("hub", sync("./apps", kubeConfig={"secretRef": {"name": "edge-kubeconfig"}}))
    assert set(judged()) == {"edge"}


@pytest.mark.parametrize(
    ("file", "rules", "is_applied"),
    [
        (".sourceignore", "pdb.yaml", False),
        (".sourceignore", "/pdb.yaml", True),
        (".sourceignore", "/*\n!/apps/\n!/clusters/", True),
        (".sourceignore", "apps/**/p?b.*", False),
        ("apps/.sourceignore", "# a\npolicy/", False),
        ("apps/.sourceignore", "policy/\n!pdb.yaml", True),
        (None, "policy", False),
    ],
)
def test_what_the_source_ignores_is_not_deployed(file, rules, is_applied):
    write("apps/web.yaml", dump(deployment()))
    write("apps/policy/pdb.yaml", dump(budget()))
    write(file or "a.txt", rules)
    own = source("GitRepository", "flux-system", url="ssh://a/b", ignore="" if file else rules)
    write("clusters/prod/a.yaml", dump(sync("./apps"), own))
    assert is_applied != any(finding.rule == "pdb-missing" for finding in api.lint(".").findings)


def test_a_path_of_another_repository_is_not_taken_for_ours():
    write("apps/web.yaml", web())
    urls = {
        "flux-system": "ssh://git@a/team/fleet",
        "own": "https://a/team/fleet.git",
        "b": "ssh://a/b",
    }
    sources = [source("GitRepository", name, url=url) for name, url in urls.items()]
    syncs = [sync("./apps", name, {"kind": "GitRepository", "name": name}) for name in ("own", "b")]
    bootstrap("prod", *sources, *syncs)
    assert unjudged(".") == ["Kustomization/b"]


def test_an_artifact_generator_puts_a_tree_together():
    write("apps/base/web.yaml", web(1))
    write("apps/base/kustomization.yaml", "resources: [web.yaml]")
    write("apps/prod/kustomization.yaml", "resources: [../shared]")
    copies = [
        {"from": "@own/apps/base/**", "to": "@artifact/shared/"},
        {"from": "@own/apps/prod", "to": "@artifact/"},
    ]
    spec = {
        "sources": [{"alias": "own", "kind": "GitRepository", "name": "flux-system"}],
        "artifacts": [{"name": "apps", "copy": copies}],
    }
    generator = of_flux("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "a", spec=spec)
    bootstrap("prod", sync("./prod", source={"kind": "ExternalArtifact", "name": "apps"}))
    write("clusters/prod/artifacts.yaml", dump(generator))
    report = api.lint(".")
    assert judged(report) == {"prod": (1, "at-risk")}
    assert line_of(report, "replicas-min") == ("apps/base/web.yaml", "replicas: 1")


@pytest.mark.parametrize(
    ("holder", "replicas", "verdict"),
    [
        ({"stringData": {"HOST": ENCRYPTED}, "sops": SIGNATURE}, "${PODS:=4}", "survives"),
        ({"data": {"HOST": ENCRYPTED, "PODS": ENCRYPTED}, "sops": SIGNATURE}, "${PODS}", "unknown"),
        ({"data": {"HOST": "YQ==", "PODS": "NA=="}}, "${PODS}", "survives"),
        (None, 4, "survives"),
        (None, "${PODS:=4}", "unknown"),
    ],
)
def test_a_hidden_variable_counts_only_where_it_bears(holder, replicas, verdict):
    workload = deployment(replicas)
    container = workload["spec"]["template"]["spec"]["containers"][0]
    container["env"] = [{"name": "HOST", "value": "shop.${HOST}"}]
    write("apps/web.yaml", dump(workload, budget()))
    secrets = [of_flux("v1", "Secret", "settings", **holder)] if holder else []
    bootstrap("prod", sync("./apps", postBuild=FROM_A_SECRET), *secrets)
    report = api.lint(".")
    assert judged(report)["prod"][1] == verdict
    assert [f.rule for f in report.findings] == (
        [] if verdict == "survives" else ["not-understood"]
    )


def test_an_encrypted_file_is_no_invalid_manifest_without_flux_either():
    secret = other("v1", "Secret", data={"a": ENCRYPTED}, type=ENCRYPTED, sops=SIGNATURE)
    write("apps/secret.sops.yaml", dump(secret))
    report = api.lint(".")
    assert not report.findings and not report.errors


@pytest.mark.parametrize("way", ["relative", "absolute", "link", "plugin", "file address"])
def test_nothing_outside_the_repository_is_read(way, tmp_path):
    (outside := tmp_path / "outside.yaml").write_text(web(1))
    write("apps/plugin.yaml", dump(other("builtin", "ConfigMapGenerator", files=[str(outside)])))
    content = {
        "relative": "resources: [../../outside.yaml]",
        "absolute": f"resources: [{outside}]",
        "link": "resources: [link.txt]",
        "plugin": "generators: [plugin.yaml]",
        "file address": f"resources: ['file://{tmp_path}']",
    }
    os.symlink(outside, "apps/link.txt")
    write("apps/kustomization.yaml", content[way])
    bootstrap("prod", sync("./apps"))
    report = api.lint(".")
    assert not report.results
    assert [error.location.path for error in report.errors] == ["apps/kustomization.yaml"]


def test_offline_a_remote_base_is_named_and_the_rest_is_judged():
    write("apps/web.yaml", web())
    write("apps/kustomization.yaml", "resources:\n  - web.yaml\n  - https://git.example/a.yaml")
    bootstrap("prod", sync("./apps"))
    report = api.lint(".")
    assert [error.location[:2] for error in report.errors] == [("apps/kustomization.yaml", 3)]
    assert len(report.results) == 1 and report.exit_status() == 2


def test_a_failed_substitution_names_the_object_and_no_value():
    write("apps/web.yaml", web())
    write("apps/map.yaml", dump(other("v1", "ConfigMap", data={"a": "${PASSWORD}"})))
    bootstrap("prod", sync("./apps", postBuild={"substitute": {"PASSWORD": "*x7Qp2"}}))
    [error] = api.lint(".").errors
    assert error.location.path == "apps/map.yaml" and "x7Qp2" not in error.message


def test_the_hook_and_the_base_revision_follow_variables_and_deleted_files():
    write("apps/web.yaml", dump(deployment("${PODS}")))
    write("apps/pdb.yaml", dump(budget()))
    bootstrap("prod", sync("./apps", postBuild=FROM_SETTINGS), settings(PODS="4"))
    commit(files={"notes/a.yaml": "a: b"})
    edit("clusters/prod/apps.yaml", "PODS: '4'", "PODS: '1'")
    assert run("check", ".", "--base", "HEAD").exit_code == 1
    assert [run("hook", p).exit_code for p in ("clusters/prod/apps.yaml", "notes/a.yaml")] == [1, 0]
    commit()
    assert run("check", ".", "--base", "HEAD").exit_code == 0
    os.remove("apps/pdb.yaml")
    assert "pdb-missing" in run("hook", "apps/pdb.yaml").output


@pytest.mark.parametrize("has_kustomization", [True, False])
def test_fix_edits_the_files_and_keeps_the_variables(has_kustomization):
    write("apps/web.yaml", dump(deployment("${PODS:=3}")))
    if has_kustomization:
        write("apps/kustomization.yaml", "resources: [web.yaml]")
    bootstrap("prod", sync("./apps", postBuild={"substitute": {"A": "a"}}))
    assert "spec.replicas is a variable" in run("fix", ".", "--write", "--unsafe").output
    assert "${PODS:=3}" in Path("apps/web.yaml").read_text()
    assert [finding.rule for finding in api.lint(".").findings] == ["replicas-even"]


def test_fix_changes_no_file_for_a_cluster_that_does_not_need_it():
    write("apps/web.yaml", dump(deployment()))
    write("policies/pdb.yaml", dump(budget()))
    bootstrap("prod", sync("./apps"), sync("./policies", "policies"))
    bootstrap("staging", sync("./apps"))
    before = snapshot()
    assert "@prod" in run("fix", ".", "--write", "--cluster", "staging").output
    assert snapshot() == before


def test_a_baseline_holds_when_flux_takes_over_a_folder():
    write("plain/web.yaml", web(1))
    write("overlay/web.yaml", web(1).replace("web", "api"))
    write("overlay/kustomization.yaml", "resources: [web.yaml]")
    run("check", ".", "--write-baseline", "known.json")
    for cluster in ("prod", "staging"):
        bootstrap(cluster, sync("./plain"), sync("./overlay", "overlay"))
    assert run("check", ".", "--baseline", "known.json").exit_code == 0
    write("plain/more.yaml", web(1).replace("web", "more"))
    assert run("check", ".", "--baseline", "known.json").exit_code == 1


def test_a_transformer_from_another_folder_finds_its_patch():
    bootstrap("production", sync("./apps"))
    write("apps/web.yaml", web())
    write("apps/kustomization.yaml", "resources: [web.yaml]\ntransformers: [../plugins]")
    write("apps/p.yaml", "- {op: replace, path: /spec/replicas, value: 6}")
    write("plugins/kustomization.yaml", "resources: [plugin.yaml]")
    plugin = other("builtin", "PatchTransformer", "p", path="p.yaml", target={"kind": "Deployment"})
    write("plugins/plugin.yaml", dump(plugin))
    assert list(judged().values()) == [(6, "survives")]
