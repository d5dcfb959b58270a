"""What a declaration does not deploy earns it no pass."""

import shutil

import pytest

from reslint import api
from tests.git import commit, git
from tests.manifests import autoscaler, budget, deployment, dump, other
from tests.sources.declared.objects import application, kustomization
from tests.sources.project import edit, targets, write
from tests.support import require, reslint

AUTOSCALER = autoscaler(4, 4)


@pytest.fixture(autouse=True)
def _empty_repository(project):
    require("git")
    git("init", "-q")
    for folder in ("charts", "kustomize", "manifests"):
        shutil.rmtree(folder)


def errors(*paths):
    report = api.lint(*paths)
    assert not report.errors
    return {finding.rule for finding in report.findings if finding.severity.value == "error"}


@pytest.mark.parametrize("stale", ["archive/hpa.yaml", "hpa.yaml", "apps/old/a/hpa.yaml"])
def test_an_autoscaler_outside_the_path(stale):
    write("clusters/a.yaml", dump(kustomization("./apps/prod")))
    write("apps/prod/web.yaml", dump(deployment(1), budget()))
    write(stale, dump(AUTOSCALER))
    assert "replicas-min" in errors(".")
    reslint("init")
    assert "replicas-min" in errors()
    write(".reslint.yaml", "targets: [{path: .}]")
    assert "replicas-min" in errors()


@pytest.mark.parametrize(
    ("declaration", "path", "comment", "is_applied"),
    [
        (application("k8s"), "k8s/pdb.yaml", "", True),
        (application("k8s"), "k8s/later/pdb.yaml", "", False),
        (application("k8s"), "k8s/pdb.yaml", "# +argocd:skip-file-rendering\n", False),
        (application("k8s", directory={"recurse": True}), "k8s/later/pdb.yaml", "", True),
        (kustomization("k8s"), "k8s/later/pdb.yaml", "", True),
    ],
)
def test_a_budget_counts_where_it_is_applied(declaration, path, comment, is_applied):
    write("gitops/a.yaml", dump(declaration))
    write("k8s/web.yaml", dump(deployment()))
    write(path, comment + dump(budget()))
    assert errors(".") == (set() if is_applied else {"pdb-missing"})


def test_another_declaration_may_deploy_the_budget():
    write("gitops/a.yaml", dump(kustomization("apps")))
    write("gitops/b.yaml", dump(kustomization("policies")).replace("name: web", "name: b"))
    write("apps/web.yaml", dump(deployment()))
    write("policies/pdb.yaml", dump(budget()))
    assert errors(".") == set()
    write(".reslint.yaml", "targets: [{path: .}]")
    assert errors() == set()


def test_what_bears_on_no_deployed_workload_stays_in_the_release():
    write("gitops/a.yaml", dump(kustomization("prod")))
    for folder in ("prod", "staging"):
        write(f"{folder}/web.yaml", dump(deployment()))
        write(f"{folder}/policy/pdb.yaml", dump(budget()))
    write("bootstrap/class.yaml", dump(other("scheduling.k8s.io/v1", "PriorityClass", value=1)))
    write("tools/hpa.yaml", dump(AUTOSCALER).replace("name: web", "name: tool"))
    assert [target.name for target in targets(".") if not target.is_declared] == [None]


def test_a_baseline_and_a_base_hold_when_a_folder_is_set_apart():
    write("apps/web.yaml", dump(deployment(3), budget()))
    write("old/all.yaml", dump(budget()).replace("name: web\n  namespace", "name: b\n  namespace"))
    write("gitops/a.yaml", dump(kustomization("./")))
    commit()
    reslint(".", "--write-baseline", "known.json")
    edit("gitops/a.yaml", "path: ./", "path: apps")
    assert [target.name for target in targets(".")][:2] == ["old", None]
    assert reslint(".", "--baseline", "known.json").returncode == 0
    assert reslint(".", "--base", "HEAD").returncode == 0


@pytest.mark.parametrize(("namespace", "expected"), [("shop", []), ("prod", ["pdb-missing"])])
def test_a_workload_without_a_namespace_lands_in_the_destination(namespace, expected):
    declaration, workload = application("k8s"), deployment()
    declaration["spec"]["destination"] = {"namespace": namespace}
    del workload["metadata"]["namespace"]
    write("gitops/a.yaml", dump(declaration))
    write("k8s/web.yaml", dump(workload, budget()))
    assert errors(".") == set(expected)
