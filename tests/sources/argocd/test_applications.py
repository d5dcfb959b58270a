"""An Application is judged as Argo CD renders it, on its destination."""

import os
import re
import shutil
from pathlib import Path

import pytest
import yaml

from reslint import api
from reslint.sources.helm.remote_chart import RemoteChart
from reslint.sources.load import read_targets
from tests.git import commit, git
from tests.manifests import autoscaler, deployment, dump, other
from tests.sources.argocd.repository import URL, app, deploy, error, replicas
from tests.sources.project import (
    CHART,
    OVERLAY,
    edit,
    line_of,
    snapshot,
    targets,
    write,
    write_chart,
)
from tests.support import reslint, reslint_json

LOCAL = "https://kubernetes.default.svc"


@pytest.fixture
def chart(restore):
    restore("charts")
    write(".settings/a.yaml", "replicaCount: 6")
    write(".settings/b.yaml", "replicaCount: 8")


def parameter(value, name="replicaCount", **more):
    return {"name": name, "value": value, **more}


def rendered(kind):
    declared = read_targets([target for target in targets(".") if target.is_declared])
    assert not [fault for own in declared for fault in own.reading.errors]
    return [d.data for own in declared for d in own.reading.documents if d.kind == kind]


@pytest.mark.parametrize(
    ("helm", "expected"),
    [
        ({"valueFiles": ["/.settings/b.yaml", "../../.settings/a.yaml"]}, 6),
        ({"valueFiles": ["/.settings/*.yaml"]}, 8),
        ({"valueFiles": ["/.settings/*.yaml", "/.settings/a.yaml"]}, 6),
        ({"valueFiles": ["/.settings/a.yaml", "absent.yaml"], "ignoreMissingValueFiles": True}, 6),
        ({"valueFiles": ["/.settings/a.yaml"], "values": "replicaCount: 2"}, 2),
        ({"values": "replicaCount: 2", "valuesObject": {"tag": "a"}}, 4),
        ({"valuesObject": {"replicaCount": 2}, "parameters": [parameter("10")]}, 10),
        ({"parameters": [parameter("2", forceString=True), parameter("10")]}, 2),
    ],
)
def test_values_are_laid_in_argo_cds_order(chart, helm, expected):
    deploy(CHART, helm=helm)
    assert replicas() == {"web@prod": expected}


def test_parameters_get_the_build_environment_and_their_types(restore):
    template = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} },"
    template += " data: {all: {{ toJson .Values | quote }}, v: {{ .Capabilities.KubeVersion }} } }"
    write_chart("echo", template)
    write("echo/motd.txt", "hello\n")
    write("echo/values.schema.json", '{"required": ["absent"]}')
    given = {"a": "$ARGOCD_APP_NAME-${ARGOCD_APP_NAMESPACE}$OTHER$$", "b": "x,y", "c[0]": "true"}
    parameters = [parameter(value, name) for name, value in given.items()]
    helm = {
        "parameters": [*parameters, parameter("1", "d", forceString=True)],
        "fileParameters": [{"name": "e", "path": "motd.txt"}],
        "releaseName": "front",
        "kubeVersion": "1.30.2",
        "skipSchemaValidation": True,
    }
    deploy("echo", helm=helm)
    [found] = rendered("ConfigMap")
    values = {"a": "web-shop$", "b": "x,y", "c": [True], "d": "1", "e": "hello\n"}
    assert yaml.safe_load(found["data"]["all"]) == values
    assert (found["metadata"]["name"], found["data"]["v"]) == ("front", "v1.30.2")


def test_the_folders_overrides_win_and_hold_the_line(chart):
    deploy(CHART, helm={"parameters": [parameter("6")]})
    write(f"{CHART}/.argocd-source.yaml", "helm: {parameters: [{name: replicaCount, value: '8'}]}")
    write(f"{CHART}/.argocd-source-other.yaml", "helm: {parameters: []}")
    assert replicas() == {"web@prod": 8}
    own = f"{CHART}/.argocd-source-web.yaml"
    write(own, "helm:\n  parameters:\n    - name: replicaCount\n      value: '1'")
    assert line_of(api.lint("."), "replicas-min") == (own, "value: '1'")


@pytest.mark.parametrize(
    ("helm", "expected"),
    [
        ("valueFiles: [/.settings/a.yaml]", (".settings/a.yaml", "replicaCount: 1")),
        (
            "values: |\n        tag: a\n        replicaCount: 1",
            ("argo/web.yaml", "replicaCount: 1"),
        ),
    ],
)
def test_the_line_is_in_the_layer_that_sets_it(chart, helm, expected):
    write(".settings/a.yaml", "replicaCount: 1")
    head = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web}\n"
    source = f"spec:\n  source:\n    repoURL: {URL}\n    path: {CHART}\n    helm:\n      {helm}\n"
    write("argo/web.yaml", head + source)
    assert line_of(api.lint("."), "replicas-min") == expected


def test_a_remote_chart_takes_values_from_its_package_and_from_a_ref(chart, tmp_path):
    write(
        f"{CHART}/values-ha.yaml", "replicaCount: 10\ntolerations: [{key: own, operator: Exists}]"
    )
    package = RemoteChart.of("storefront", "oci://registry.example/charts", "1.0.0").package
    os.makedirs(os.path.dirname(package))
    os.rename(shutil.make_archive(str(tmp_path / "a"), "gztar", "charts", "storefront"), package)
    shutil.rmtree("charts")
    for files, expected in (
        (["values-ha.yaml"], 10),
        (["values-ha.yaml", "$v/.settings/a.yaml"], 6),
    ):
        source = {"repoURL": "registry.example/charts", "chart": "storefront"}
        source |= {"targetRevision": "1.0.0", "helm": {"valueFiles": files}}
        write("argo/web.yaml", dump(app(sources=[source, {"ref": "v"}])))
        assert replicas() == {"web@prod": expected}
    reslint("fix", ".", "--write", "--unsafe")
    assert "key: own" in Path(".settings/a.yaml").read_text()


def test_the_last_source_wins_for_a_repeated_object(chart):
    deploy(CHART)
    [budget] = rendered("PodDisruptionBudget")
    budget["spec"]["maxUnavailable"] = 0
    write("extra/pdb.yaml", dump(budget))
    for paths, expected in (([CHART, "extra"], 0), (["extra", CHART], 1)):
        write("argo/web.yaml", dump(app(sources=[{"path": path} for path in paths])))
        assert [own["spec"]["maxUnavailable"] for own in rendered("PodDisruptionBudget")] == [
            expected
        ]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"repoURL": "https://git.example/other/fleet"}, "not a git remote"),
        ({"targetRevision": "v1.2.0"}, "a tag or a commit"),
        ({"targetRevision": "stable"}, "a tag or a commit"),
        ({"plugin": {"name": "vault"}}, "plugin renders the manifests (vault)"),
        ({"path": "absent"}, "no folder"),
        ({"path": "../elsewhere"}, "out of the repository"),
        ({"path": "linked"}, "out of the repository"),
        ({"path": "jsonnet"}, "Jsonnet"),
        ({"helm": {"valueFiles": ["../../../elsewhere/a.yaml"]}}, "out of the repository"),
        (
            {"helm": {"fileParameters": [{"name": "a", "path": "/linked/a"}]}},
            "out of the repository",
        ),
        ({"helm": {"valueFiles": ["absent.yaml"]}}, "absent.yaml does not exist"),
        ({"helm": {"valueFiles": ["$absent/a.yaml"]}}, "no source has `ref: absent`"),
        ({"helm": {"valueFiles": ["https://values.example/a.yaml"]}}, "not judged"),
        ({"helm": {"parameters": [{"value": "1"}]}}, "a parameter has no name"),
        ({"helm": {"values": "a: [1"}}, "in helm.values"),
        ({"helm": {"releaseName": "a"}, "directory": {"recurse": True}}, "both helm and directory"),
    ],
)
def test_what_cannot_be_rendered_is_named(chart, source, words):
    os.mkdir("../elsewhere")
    os.symlink("../elsewhere", "linked")
    write("jsonnet/main.jsonnet", "{}")
    commit()
    git("tag", "stable")
    deploy(**{"path": CHART, **source})
    assert any(words in fault.message for fault in api.lint(".").errors)


def test_a_kustomization_reads_nothing_outside_the_repository(restore):
    write("app/kustomization.yaml", "resources: [../../kustomize/base]")
    deploy("app")
    assert "outside the repository" in error()


@pytest.mark.parametrize(
    "content",
    [
        "resources: ['https://127.0.0.1:1/team/base']",
        "helmCharts: [{name: a, version: 1.0.0, repo: 'http://127.0.0.1:1'}]",
    ],
)
def test_offline_keeps_kustomize_from_downloading(restore, content):
    write("app/kustomization.yaml", content)
    deploy("app")
    assert "run without --offline" in error()


def test_a_baseline_follows_what_an_application_takes_over(restore):
    for folder in ("charts", "kustomize", "manifests"):
        restore(folder)
    edit("manifests/deployment.yaml", "replicas: 2", "replicas: 1")
    edit(f"{CHART}/values.yaml", "replicaCount: 4", "replicaCount: 1")
    paths = (CHART, "kustomize/base", "manifests")
    helm = {CHART: {"helm": {"releaseName": "storefront"}}}
    assert reslint("check", *paths, "--write-baseline", "known.json").returncode == 0
    apps = (
        app(f"{n}{c}", c, source={"path": p, **helm.get(p, {})})
        for n, p in enumerate(paths)
        for c in "ab"
    )
    write("argo/all.yaml", dump(*apps))
    assert reslint("check", ".").returncode == 1
    assert reslint("check", ".", "--baseline", "known.json").returncode == 0


def test_another_branch_is_noted(chart):
    deploy(CHART, targetRevision="next")
    assert any("the branch next" in note for note in api.lint(".").notes)


def test_kustomize_options_edit_a_copy(restore):
    restore("kustomize")
    [name] = {
        found["metadata"]["name"]
        for found in yaml.safe_load_all(Path("kustomize/base/deployment.yaml").read_text())
    }
    component = {"kind": "Component", "apiVersion": "kustomize.config.k8s.io/v1alpha1"}
    write("parts/a/kustomization.yaml", dump(component | {"commonAnnotations": {"part": "a"}}))
    patch = "- op: replace\n  path: /spec/template/spec/priorityClassName\n  value: other\n"
    options = {
        "nameSuffix": "-eu",
        "namespace": "eu",
        "replicas": [{"name": name, "count": "1"}],
        "commonLabels": {"team": "$ARGOCD_APP_NAME"},
        "labelWithoutSelector": True,
        "components": ["../../../parts/a", "absent"],
        "ignoreMissingComponents": True,
        "patches": [{"target": {"kind": "Deployment"}, "patch": patch}],
    }
    deploy(OVERLAY, kustomize=options)
    [before] = rendered("Deployment")
    image = before["spec"]["template"]["spec"]["containers"][0]["image"].rpartition(":")[0]
    deploy(OVERLAY, kustomize=options | {"images": [f"{image}=mirror.example:5000/web:2"]})
    files, [built] = snapshot(), rendered("Deployment")
    metadata, pod = built["metadata"], built["spec"]["template"]["spec"]
    assert metadata["name"].endswith("-eu") and metadata["namespace"] == "eu"
    assert (metadata["labels"]["team"], metadata["annotations"]["part"]) == ("web", "a")
    assert "team" not in built["spec"]["selector"]["matchLabels"]
    assert pod["priorityClassName"] == "other"
    assert pod["containers"][0]["image"] == "mirror.example:5000/web:2"
    report = api.lint(".")
    assert replicas(report) == {"web@prod": 1} and snapshot() == files
    path, line = line_of(report, "replicas-min")
    assert path == "argo/web.yaml" and "count" in line


@pytest.mark.parametrize(
    ("directory", "expected"),
    [
        ({}, "ab"),
        ({"recurse": True}, "abcd"),
        ({"recurse": True, "include": "{a.yaml,sub/*}"}, "acd"),
        ({"recurse": True, "exclude": "*.json"}, "acd"),
        ({"recurse": True, "include": "*.yaml", "exclude": "sub/.hidden/*"}, "ac"),
    ],
)
def test_a_directory_selects_its_files(restore, directory, expected):
    for path in ("a.yaml", "b.json", "sub/c.yaml", "sub/.hidden/d.yaml", "e.txt"):
        write(f"app/{path}", dump(other("v1", "ConfigMap", Path(path).stem)))
    write("app/f.yaml", "# +argocd:skip-file-rendering\n" + dump(other("v1", "ConfigMap", "f")))
    deploy("app", directory=directory)
    assert "".join(sorted(own["metadata"]["name"] for own in rendered("ConfigMap"))) == expected


def test_an_excluded_budget_does_not_count(restore):
    restore("manifests")
    deploy("manifests", directory={"exclude": "pdb.yaml"})
    assert "pdb-missing" in {finding.rule for finding in api.lint(".").findings}


@pytest.mark.parametrize("config", ["", "cluster: {priority_classes: [app-high]}"])
def test_applications_that_deploy_each_other_end(chart, config):
    write(".reslint.yaml", config)
    write("a/root.yaml", dump(app("root", LOCAL, "argocd", sources=[{"path": "b"}, {"path": "a"}])))
    write("b/back.yaml", dump(app("back", LOCAL, "argocd", source={"path": "a"})))
    deploy(CHART, "b/web.yaml")
    assert list(replicas().values()) == [4]


def test_each_environment_of_a_chart_of_applications_is_a_cluster(chart):
    child = app("web", LOCAL, source={"path": CHART, "helm": {"parameters": [parameter("PODS")]}})
    vault = app("vault", LOCAL, source={"path": CHART, "plugin": {}})
    template = yaml.safe_dump(child, sort_keys=False).replace("PODS", "{{ .Values.pods | quote }}")
    write_chart("apps", f"{template}---\n{{{{ if .Values.vault }}}}\n{dump(vault)}\n{{{{ end }}}}")
    write("apps/values.yaml", "pods: 4\nvault: false")
    write("apps/values-prod.yaml", "pods: 6")
    write("apps/values-staging.yaml", "pods: 1")
    report = api.lint(".")
    assert replicas(report) == {"web@prod": 6, "web@staging": 1}
    assert line_of(report, "replicas-min") == ("apps/values-staging.yaml", "pods: 1")
    reslint("init")
    config = yaml.safe_load(Path(".reslint.yaml").read_text())
    assert config["clusters"] == {"prod": {}, "staging": {}}
    assert [entry["chart"] for entry in config["targets"]] == ["apps", "apps"]
    assert replicas(api.lint()) == replicas(report)
    write("apps/values-staging.yaml", "vault: true")
    assert reslint("check", "--targets", "--cluster", "prod").returncode == 0
    done = reslint("check", "--targets", "--cluster", "staging")
    assert done.returncode == 2 and "Application vault is not judged" in done.stderr


@pytest.mark.parametrize(
    ("child", "expected"), [("web", {"prod", "staging"}), ("web-{}", {"in-cluster"})]
)
def test_environments_that_repeat_a_name_have_an_argo_cd_each(chart, child, expected):
    for name in ("prod", "staging"):
        root = app(f"root-{name}", LOCAL, source={"path": f"apps/{name}"})
        write(f"bootstrap/{name}.yaml", dump(root))
        write(f"apps/{name}/web.yaml", dump(app(child.format(name), LOCAL, source={"path": CHART})))
    assert {own.settings.cluster.name for own in targets(".") if own.is_declared} == expected


def test_a_target_may_stand_for_a_chart_of_another_repository(chart):
    deploy("deploy/web", repoURL="https://git.example/other/web", helm={"releaseName": "front"})
    for release, status in (("front", "judged"), ("other", "not judged")):
        listed = f"{{chart: {CHART}, release: {release}, namespace: shop}}"
        write(".reslint.yaml", f"targets: [{listed}, {{path: argo}}]")
        assert [own.status for own in api.lint().account] == [status]


def test_the_dry_source_of_a_hydrator_is_rendered(chart):
    found = app(source={"path": CHART})
    found["spec"]["sourceHydrator"] = {"drySource": found["spec"].pop("source")}
    write("argo/web.yaml", dump(found))
    assert replicas() == {"web@prod": 4}


def test_a_server_is_named_by_its_secret_and_never_with_a_password(chart):
    write(
        "argo/web.yaml", dump(app(cluster="https://me:s3cret@eu.example/", source={"path": CHART}))
    )
    [target] = [own for own in targets(".") if own.is_declared]
    assert "s3cret" not in target.name and "eu.example" in target.settings.cluster.name
    write("argo/web.yaml", dump(app(cluster="https://eu.example/", source={"path": CHART})))
    secret = other("v1", "Secret", stringData={"name": "eu", "server": "https://eu.example"})
    secret["metadata"]["labels"] = {"argocd.argoproj.io/secret-type": "cluster"}
    write("clusters/eu.yaml", dump(secret))
    assert replicas() == {"web@eu": 4}


def test_in_cluster_shares_the_nodes_that_the_config_describes(chart):
    write("argo/web.yaml", dump(app(cluster=LOCAL, source={"path": CHART})))
    for config, expected in (("", "in-cluster"), ("cluster: {priority_classes: [a]}", None)):
        write(".reslint.yaml", config)
        assert [own.settings.cluster.name for own in targets(".") if own.is_declared] == [expected]


def test_a_target_of_the_config_stands_for_a_folder_unless_the_destination_is_described(restore):
    restore("kustomize")
    deploy(OVERLAY)
    listed = f"targets: [{{name: mine, kustomize: {OVERLAY}, namespace: shop}}, {{path: argo}}]\n"
    write(".reslint.yaml", listed)
    assert list(replicas(api.lint())) == ["mine"]
    write(".reslint.yaml", listed + "clusters: {prod: {}}")
    assert list(replicas(api.lint())) == ["mine", "web@prod"]


def test_init_lists_only_what_leads_to_the_releases(chart, restore):
    restore("kustomize")
    restore("manifests")
    write("apps/root.yaml", dump(app("root", LOCAL, "argocd", source={"path": "apps"})))
    for name, path in (("a", CHART), ("b", OVERLAY), ("c", "manifests")):
        write(f"apps/{name}.yaml", dump(app(name, name, source={"path": path})))
    before = replicas()
    assert "1 target and 4 clusters" in reslint("init").stderr
    assert yaml.safe_load(Path(".reslint.yaml").read_text())["targets"] == [{"path": "apps"}]
    assert replicas(api.lint()) == before and len(before) == 3


def broken(kind, restore):
    """Deploy one release with an odd count, and return the file that says so."""
    if kind == "chart":
        restore("charts")
        write(".settings/web.yaml", "replicaCount: 4\n")
        source = {"path": CHART, "helm": {"valueFiles": ["$v/.settings/web.yaml"]}}
        write("apps/web.yaml", dump(app(sources=[source, {"ref": "v"}])))
        path = ".settings/web.yaml"
    elif kind == "inline":
        restore("charts")
        deploy(CHART, path := "apps/web.yaml", helm={"valuesObject": {"replicaCount": 4}})
    elif kind == "kustomize":
        restore("kustomize")
        deploy("kustomize/base", "apps/web.yaml", kustomize={"namePrefix": "eu-"})
        shutil.rmtree("kustomize/overlays")
        path = "kustomize/base/deployment.yaml"
    else:
        restore("manifests")
        deploy("manifests", "apps/web.yaml")
        path = "manifests/deployment.yaml"
    if kind in ("kustomize", "directory"):
        write(path, re.sub(r"replicas: \d", "replicas: 4", Path(path).read_text()))
    write("root.yaml", dump(app("root", LOCAL, "argocd", source={"path": "apps"})))
    commit()
    key = "replicaCount" if kind in ("chart", "inline") else "replicas"
    edit(path, f"{key}: 4", f"{key}: 3")
    return path


@pytest.mark.parametrize("kind", ["chart", "inline", "kustomize", "directory"])
def test_the_hook_the_base_and_fix(restore, kind):
    path = broken(kind, restore)
    for arguments in (["hook", path], ["check", ".", "--base", "HEAD"]):
        report = reslint_json(*arguments)
        assert not report["errors"]
        found = [(own["rule"], own["target"]) for own in report["findings"]]
        assert ("replicas-even", "Application/argocd/web@prod") in found
    sound = git("rev-parse", "HEAD")
    commit()
    assert reslint("check", ".", "--base", "HEAD").returncode == 0
    assert reslint("fix", ".", "--write", "--unsafe").returncode == 0
    assert git("diff", sound) == ""


def test_the_hook_sees_a_budget_leave_a_directory(restore):
    restore("manifests")
    deploy("manifests")
    commit()
    git("rm", "manifests/pdb.yaml")
    assert "pdb-missing" in reslint("hook").stdout


def test_a_fix_to_a_shared_folder_must_suit_each_cluster(restore):
    restore("manifests")
    edit("manifests/deployment.yaml", "replicas: 2", "replicas: 3")
    write("argo/a.yaml", dump(*(app(name, name, source={"path": "manifests"}) for name in "ab")))
    quota = other("v1", "ResourceQuota", spec={"hard": {"pods": "3"}})
    write("quota/b.yaml", dump(quota))
    write("argo/quota.yaml", dump(app("quota", "b", source={"path": "quota"})))
    before = snapshot("manifests")
    reslint("fix", ".", "--write", "--unsafe", "--cluster", "a")
    assert snapshot("manifests") == before
    os.remove("quota/b.yaml")
    reslint("fix", ".", "--write", "--unsafe", "--cluster", "a")
    assert "replicas: 4" in Path("manifests/deployment.yaml").read_text()


@pytest.mark.parametrize(
    ("ignored", "options", "fires"),
    [
        ({"jsonPointers": ["/spec/replicas"]}, ["RespectIgnoreDifferences=true"], False),
        ({"jqPathExpressions": [".spec.replicas"]}, ["RespectIgnoreDifferences=true"], False),
        (
            {"jsonPointers": ["/spec/replicas"], "name": "a"},
            ["RespectIgnoreDifferences=true"],
            True,
        ),
        ({"jsonPointers": ["/spec/paused"]}, ["RespectIgnoreDifferences=true"], True),
        ({"jsonPointers": ["/spec/replicas"]}, [], True),
    ],
)
def test_a_sync_resets_the_replicas_unless_it_respects_what_is_ignored(
    restore, ignored, options, fires
):
    write("plain/web.yaml", dump(deployment(replicas=1), autoscaler(4, 8)))
    spec = {
        "ignoreDifferences": [{"group": "apps", "kind": "Deployment", **ignored}],
        "syncPolicy": {"syncOptions": options},
    }
    write("argo/web.yaml", dump(app(source={"path": "plain"}, **spec)))
    assert len(api.lint(".", select=["autoscaler-conflict"]).findings) == fires
