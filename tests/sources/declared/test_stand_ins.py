"""A target of the config stands for a declaration only if both give the same objects."""

from pathlib import Path

import pytest

from reslint import api
from tests.manifests import dump
from tests.project.clusters import app, budget, deployment, resource, run
from tests.sources.argocd.repository import app as application
from tests.sources.flux.repository import flux_repository, sync  # noqa: F401
from tests.sources.project import CHART, edit, targets, write

LOCAL = "https://kubernetes.default.svc"
BUILT = "{name: listed, kustomize: web}"
PLAIN = "{name: listed, path: web}"
ONE_POD = {
    "target": {"kind": "Deployment"},
    "patch": "- {op: replace, path: /spec/replicas, value: 1}",
}
POSTGRES = [{"name": "r.example/app", "newName": "postgres"}]


def argo(**options):
    return application(cluster=LOCAL, source={"path": "web", **options})


def repository(declaration, listed=BUILT, *, is_built=True, replicas=2):
    """Argo CD's own cluster is that of the config's targets."""
    write("web/web.yaml", dump(deployment("web", replicas=replicas)))
    write("web/budget.yaml", dump(budget("web")))
    if is_built:
        write("web/kustomization.yaml", "resources: [web.yaml, budget.yaml]")
    write("clusters/prod/web.yaml", dump(declaration))
    cluster = "cluster: {priority_classes: [high]}\nunlisted: [charts]"
    write(".reslint.yaml", f"targets: [{listed}, {{path: clusters}}]\n{cluster}")


def is_stood_for():
    return not any(target.is_declared for target in targets())


def deployed_rules():
    report = api.lint()
    assert not report.errors
    return {f.rule for f in report.findings if f.target != "listed" and f.severity.value == "error"}


@pytest.mark.parametrize("listed", [BUILT, PLAIN])
@pytest.mark.parametrize(
    ("declaration", "is_same"),
    [
        (sync("./web"), True),
        (sync("./web", images=[{"name": "r.example/app", "newTag": "2"}]), True),
        (sync("./web", images=POSTGRES), False),
        (sync("./web", patches=[ONE_POD]), False),
        (sync("./web", namePrefix="a-"), False),
        (sync("./web", postBuild={"substitute": {"a": "b"}}), False),
        (argo(), True),
        (argo(kustomize={"images": ["r.example/app:2"], "version": "v5"}), True),
        (argo(kustomize={"images": ["r.example/app=postgres:16"]}), False),
        (argo(kustomize={"replicas": [{"name": "web", "count": 1}]}), False),
        (argo(kustomize={"namePrefix": "a-"}), False),
        (argo(kustomize={"nameSuffix": "-a"}), False),
        (argo(kustomize={"namespace": "other"}), False),
        (argo(kustomize={"commonAnnotations": {"reslint/needs": "db"}}), False),
        (argo(directory={"recurse": True}), False),
    ],
)
def test_what_changes_a_kustomization(listed, declaration, is_same):
    repository(declaration, listed)
    assert is_stood_for() == is_same


@pytest.mark.parametrize(("namespace", "is_same"), [("shop", True), ("other", False)])
def test_a_target_in_another_namespace_is_another_release(namespace, is_same):
    repository(argo(), f"{{kustomize: web, namespace: {namespace}}}")
    assert is_stood_for() == is_same


def without_namespace(*files):
    for file in files:
        Path(file).write_text(Path(file).read_text().replace("  namespace: shop\n", ""))


@pytest.mark.parametrize(("listed", "is_built"), [(BUILT, True), (PLAIN, True), (PLAIN, False)])
def test_a_quota_counts_in_the_namespace_that_only_the_destination_names(listed, is_built):
    repository(argo(), listed, is_built=is_built)
    without_namespace("web/web.yaml", "web/budget.yaml")
    quota = resource("ResourceQuota", "few", "shop", spec={"hard": {"pods": "1"}})
    write("clusters/prod/quota.yaml", dump(quota))
    assert "quota-headroom" in deployed_rules()
    edit(".reslint.yaml", "name: listed", "name: listed, namespace: shop")
    assert is_stood_for()
    assert "quota-headroom" in {finding.rule for finding in api.lint().findings}


@pytest.mark.parametrize(
    ("destination", "files", "kustomization", "is_same"),
    [
        ("shop", ["web"], "", True),
        ("other", ["web"], "", False),
        ("default", ["web"], "", False),
        ("default", ["web", "budget"], "", True),
        ("other", ["web", "budget"], "namespace: shop", True),
        ("other", [], "", True),
        ("other", [], "configMapGenerator: [{name: c, literals: [a=b]}]", False),
    ],
)
def test_a_target_without_a_namespace(destination, files, kustomization, is_same):
    repository(application(cluster=LOCAL, namespace=destination, source={"path": "web"}))
    without_namespace(*(f"web/{name}.yaml" for name in files))
    write("web/ns.yaml", dump(resource("Namespace", "shop")))
    write("web/kustomization.yaml", f"resources: [web.yaml, budget.yaml, ns.yaml]\n{kustomization}")
    assert is_stood_for() == is_same


def test_flux_renders_a_folder_in_its_target_namespace():
    repository(sync("./web", targetNamespace="shop"))
    without_namespace("web/web.yaml", "web/budget.yaml")
    assert not is_stood_for()


@pytest.mark.parametrize(("ignored", "is_same"), [("budget.yaml", False), ("*.md", True)])
def test_a_file_that_flux_ignores(ignored, is_same):
    repository(sync("./web"))
    write(".sourceignore", ignored)
    assert is_stood_for() == is_same


@pytest.mark.parametrize(("name", "rules"), [("web", {"replicas-min"}), ("other", set())])
def test_a_later_source_may_replace_an_object(name, rules):
    repository(application(cluster=LOCAL, sources=[{"path": "web"}, {"path": "more"}]))
    write("more/a.yaml", dump(*app(name, replicas=1 if rules else 2)))
    assert deployed_rules() == rules
    assert sum(target.is_declared for target in targets()) == (2 if rules else 1)


@pytest.mark.parametrize(
    ("helm", "more", "is_same"),
    [
        ({}, "", True),
        ({"kubeVersion": "1.20.0"}, "", False),
        ({"apiVersions": ["a/v1"]}, "", False),
        ({"apiVersions": ["a/v1"]}, "api_versions: [a/v1]", True),
    ],
)
def test_what_a_source_tells_its_chart_about_the_cluster(helm, more, is_same):
    listed = f"{{chart: {CHART}, release: web, namespace: shop, {more}}}"
    repository(argo(path=CHART, helm=helm), listed)
    assert is_stood_for() == is_same


@pytest.mark.parametrize("listed", [PLAIN, "{name: listed, path: .}"])
@pytest.mark.parametrize("way", ["exclude", "include", "subfolder", "mark"])
def test_a_budget_that_a_directory_leaves_out_does_not_count(listed, way):
    options = {"exclude": {"exclude": "budget.yaml"}, "include": {"include": "web.yaml"}}
    repository(argo(directory=options.get(way, {})), listed, is_built=False)
    if way == "subfolder":
        Path("web/later").mkdir()
        Path("web/budget.yaml").rename("web/later/budget.yaml")
    if way == "mark":
        edit("web/budget.yaml", "kind:", "# +argocd:skip-file-rendering\nkind:")
    assert "pdb-missing" in deployed_rules()


def test_a_left_out_budget_does_not_count_in_a_run_of_its_folder():
    repository(argo(directory={"exclude": "budget.yaml"}), PLAIN, is_built=False)
    assert "pdb-missing" in {finding.rule for finding in api.lint("web").findings}


def test_a_directory_that_is_applied_whole_is_stood_for():
    repository(argo(), PLAIN, is_built=False)
    write("web/notes.yaml", "owner: us")
    assert is_stood_for()


def test_the_folder_as_written_does_not_run_beside_what_is_made_of_it():
    """Its pods would stand behind the deployed Service, and hide that it has one."""
    repository(argo(kustomize={"namePrefix": "a-", "patches": [ONE_POD]}))
    spec = {"type": "NodePort", "selector": {"app": "web"}, "ports": [{"port": 80}]}
    write("web/budget.yaml", dump(budget("web"), resource("Service", "web", "shop", spec=spec)))
    report = api.lint()
    verdicts = {own.entry_point.document.name: own.verdict for own in report.entry_points}
    assert verdicts["web"] == "survives" != verdicts["a-web"]
    assert deployed_rules() == {"replicas-min"}


@pytest.mark.parametrize(
    "declaration",
    [sync("./web", images=POSTGRES), argo(kustomize={"images": ["r.example/app=postgres"]})],
)
def test_a_fix_of_the_folder_is_proved_for_what_is_deployed(declaration):
    repository(declaration, replicas=1)
    run("fix", "--target", "listed", "--unsafe", "--write")
    assert "replicas: 1" in Path("web/web.yaml").read_text()


@pytest.mark.parametrize("listed", [BUILT, PLAIN])
def test_a_baseline_holds_once_the_declaration_is_rendered(listed):
    repository(sync("./web"), listed, replicas=1)
    assert run("check", "--targets").exit_code == 1
    run("check", "--targets", "--write-baseline=known.json")
    repository(
        sync("./web", images=[{"name": "r.example/app", "newName": "b"}]), listed, replicas=1
    )
    write("clusters/eu/web.yaml", Path("clusters/prod/web.yaml").read_text())
    result = run("check", "--targets", "--baseline=known.json")
    assert result.exit_code == 0, result.output
