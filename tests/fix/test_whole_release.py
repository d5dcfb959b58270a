"""A file is fixed as part of its release, and for every target that reaches it."""

import pytest

from tests.fix.helpers import contents, fix, reasons, rules, write
from tests.manifests import autoscaler, budget, deployment, dump, other
from tests.support import require

WEB = dump(deployment(None))
REST = dump(budget(), autoscaler(6, 10))
LAYOUTS = {
    "the same folder": {"k/rest.yaml": REST},
    "a target": {"k/more/rest.yaml": REST, ".reslint.yaml": "targets: [{path: k}]"},
    "the repository": {"policies/rest.yaml": REST, ".git/HEAD": ""},
    "a kustomization": {
        "k/more/rest.yaml": REST,
        "k/kustomization.yaml": "resources: [web.yaml, more/rest.yaml]",
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_budget_and_an_autoscaler_elsewhere_count(tmp_path, layout):
    require("kustomize")
    write(tmp_path, {"k/web.yaml": WEB, **LAYOUTS[layout]})
    report = fix(tmp_path, "k/web.yaml", "--unsafe")
    assert (report["status"], report["files"], report["declined"]) == (0, [], [])


def test_only_the_named_files_are_edited_or_reported(tmp_path):
    api = dump(deployment(1)).replace("web", "api")
    write(tmp_path, {"web.yaml": WEB, "hpa.yaml": dump(autoscaler(1, 2)), "api.yaml": api})
    report = fix(tmp_path, "web.yaml", "--unsafe")
    assert [file["path"] for file in report["files"]] == ["web.yaml"]
    assert "hpa.yaml" in reasons(report)["replicas-min"]
    assert {left["object"]["name"] for left in report["declined"] + report["left"]} == {"web"}
    assert rules(fix(tmp_path, "hpa.yaml")["fixed"]) == {"replicas-min"}


@pytest.mark.parametrize("other_file", ["prod/web.yaml", "staging/web-old.yaml"])
def test_the_budget_of_another_copy_does_not_count(tmp_path, other_file):
    files = {"staging/web.yaml": dump(deployment()), other_file: dump(deployment(), budget())}
    write(tmp_path, files | {".git/HEAD": ""})
    assert rules(fix(tmp_path, "staging/web.yaml")["fixed"]) == {"pdb-missing"}


def test_a_broken_file_beside_it_may_hold_the_budget(tmp_path):
    write(tmp_path, {"web.yaml": dump(deployment()), "pdb.yaml": dump(budget()) + "  x: [\n"})
    report = fix(tmp_path, "web.yaml")
    assert report["status"] == 1
    assert "pdb.yaml" in reasons(report)["pdb-missing"]


@pytest.mark.parametrize("is_built", [False, True], ids=["plain", "kustomization"])
def test_a_fix_is_verified_on_each_target_that_links_to_the_file(tmp_path, is_built):
    require("kustomize")
    first = "kustomize" if is_built else "path"
    config = f"targets: [{{name: a, {first}: a}}, {{name: b, path: b}}]"
    write(tmp_path, {"a/web.yaml": dump(deployment()), ".reslint.yaml": config})
    write(
        tmp_path,
        {"b/pdb.yaml": dump(budget() | {"metadata": {"name": "own", "namespace": "shop"}})},
    )
    if is_built:
        write(tmp_path, {"a/kustomization.yaml": "resources: [web.yaml]\n"})
    (tmp_path / "b/web.yaml").symlink_to("../a/web.yaml")
    report = fix(tmp_path, "--target", "a", "--write")
    assert "PodDisruptionBudget" not in (tmp_path / "a/web.yaml").read_text()
    assert (
        rules(report["fixed"]) == {"pdb-missing"}
        if is_built
        else "in b" in reasons(report)["pdb-missing"]
    )


def test_what_is_safe_on_one_cluster_is_not_made_for_another(tmp_path):
    pools = "[{name: a, zone: a, min_size: 4}, {name: b, zone: b, min_size: 4}]"
    config = (
        f"targets: [{{name: big, path: k, cluster: {{pools: {pools}}}}}, {{name: dev, path: k}}]"
    )
    write(
        tmp_path, {"k/web.yaml": dump(deployment(affinity={}), budget()), ".reslint.yaml": config}
    )
    assert fix(tmp_path, "--targets")["files"] == []
    write(tmp_path, {".reslint.yaml": config.replace(", {name: dev, path: k}", "")})
    assert rules(fix(tmp_path, "--targets")["fixed"]) == {"host-anti-affinity"}


def test_a_file_that_a_chart_links_to_is_left_alone(tmp_path):
    chart = {"c/Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", ".git/HEAD": ""}
    write(
        tmp_path,
        {"k/web.yaml": dump(deployment()), "c/templates/pdb.yaml": dump(budget()), **chart},
    )
    (tmp_path / "c/templates/web.yaml").symlink_to("../../k/web.yaml")
    before = contents(tmp_path)
    assert "a chart reads" in reasons(fix(tmp_path, "k", "--write"))["pdb-missing"]
    assert contents(tmp_path) == before


def test_a_file_that_another_release_holds_by_a_hard_link_is_left_alone(tmp_path):
    write(
        tmp_path, {"a/web.yaml": dump(deployment()), "b/pdb.yaml": dump(budget()), ".git/HEAD": ""}
    )
    (tmp_path / "b/web.yaml").hardlink_to(tmp_path / "a/web.yaml")
    assert "b/web.yaml" in reasons(fix(tmp_path, "a", "--write"))["pdb-missing"]


@pytest.mark.parametrize("home", ["common", "dev", "prod"])
@pytest.mark.parametrize("named", ["dev", "dev/web.yaml"])
def test_a_folder_that_links_to_the_file_is_a_release_too(tmp_path, home, named):
    own = budget() | {"metadata": {"name": "own", "namespace": "shop"}}
    files = {"prod/pdb.yaml": dump(own), "dev/notes.txt": "", ".git/HEAD": ""}
    write(tmp_path, {f"{home}/web.yaml": dump(deployment()), **files})
    for folder in {"dev", "prod"} - {home}:
        (tmp_path / folder / "web.yaml").symlink_to(f"../{home}/web.yaml")
    report = fix(tmp_path, named)
    assert report["files"] == []
    if named == "dev":
        assert "in prod" in reasons(report)["pdb-missing"]
        assert report["summary"]["unsafe"] == 0


def test_a_quota_elsewhere_counts_with_the_workloads_under_it(tmp_path):
    def sized(request, limit):
        resources = {"requests": {"cpu": "100m", "memory": request}, "limits": {"memory": limit}}
        return dump(deployment(2, containers=[{"name": "a", "image": "a", "resources": resources}]))

    quota = other("v1", "ResourceQuota", spec={"hard": {"requests.memory": "5Gi"}})
    write(
        tmp_path,
        {"web/all.yaml": sized("256Mi", "1Gi"), "ns/quota.yaml": dump(quota), ".git/HEAD": ""},
    )
    options = "web/all.yaml", "--select=memory-request-limit", "--unsafe"
    assert rules(fix(tmp_path, *options)["fixed"]) == {"memory-request-limit"}
    write(tmp_path, {"api/all.yaml": sized("2Gi", "2Gi").replace("web", "api")})
    assert fix(tmp_path, *options)["files"] == []


def test_settings_elsewhere_count(tmp_path):
    container = {"name": "a", "image": "a", "envFrom": [{"configMapRef": {"name": "web"}}]}
    settings = other("v1", "ConfigMap", data={"DATABASE_URL": "sqlite:///a.db"})
    files = {"config/web.yaml": dump(settings), ".git/HEAD": ""}
    write(tmp_path, {"k/web.yaml": dump(deployment(1, containers=[container])), **files})
    assert "SQLite" in reasons(fix(tmp_path, "k/web.yaml", "--unsafe"))["replicas-min"]


def test_a_budget_that_nothing_deploys_does_not_count(tmp_path):
    spec = {"path": "./apps", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    flux = other("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec=spec)
    files = {"clusters/apps.yaml": dump(flux), "archive/pdb.yaml": dump(budget()), ".git/HEAD": ""}
    write(tmp_path, {"apps/web.yaml": dump(deployment()), **files})
    assert rules(fix(tmp_path, "apps/web.yaml")["fixed"]) == {"pdb-missing"}


@pytest.mark.parametrize(("name", "is_its_own"), [("web", False), ("api", True)])
def test_a_namespace_beside_another_copy_of_the_workload_is_that_copys(tmp_path, name, is_its_own):
    web = WEB.replace("  name: web\n", "  name: web\n  namespace: shop\n")
    labels = "{pod-security.kubernetes.io/enforce: restricted}"
    namespace = f"apiVersion: v1\nkind: Namespace\nmetadata: {{name: shop, labels: {labels}}}\n"
    files = {"prod/app.yaml": web.replace("web", name), "prod/namespace.yaml": namespace}
    write(tmp_path, {".git/HEAD": "", "dev/web.yaml": web, **files})
    assert ("invalid-manifest" in rules(fix(tmp_path, "dev/web.yaml")["left"])) == is_its_own
