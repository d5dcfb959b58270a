import os
import shutil

import pytest

from tests.sources.project import CHART, OVERLAY, deployment, located, read_one, snapshot, write
from tests.support import require

BASE = "kustomize/base/deployment.yaml"
TOP = "top/kustomization.yaml"


@pytest.fixture(autouse=True)
def _kustomize(project):
    require("kustomize")


def test_a_field_is_in_the_patch_or_base_that_holds_it():
    source = read_one(OVERLAY)
    resources = "POD.containers[0].resources"
    assert located(source, "spec.replicas") == (f"{OVERLAY}/kustomization.yaml", "count: 4")
    assert located(source, f"{resources}.limits.memory") == (
        f"{OVERLAY}/memory.yaml",
        "memory: 512Mi",
    )
    assert located(source, f"{resources}.requests.cpu")[0] == BASE
    assert located(source, "POD.nodeSelector") == (BASE, "spec:")
    assert located(source, "metadata.name") == (BASE, "name: orders")


def test_patches_in_place_and_in_components():
    write(
        TOP,
        f"""
        namespace: shop
        resources: [../{OVERLAY}]
        components: [../part]
        patches:
          - target: {{kind: Deployment, name: prod-.*}}
            patch: |-
              - op: remove
                path: /spec/template/spec/tolerations
              - op: replace
                path: /spec/replicas
                value: 3
          - target: {{kind: StatefulSet}}
            patch: '[{{"op": "replace", "path": "/spec/replicas", "value": 3}}]'
        """,
    )
    write(
        "part/kustomization.yaml",
        """
        apiVersion: kustomize.config.k8s.io/v1alpha1
        kind: Component
        patches:
          - patch: |
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: orders}
              spec:
                template:
                  spec:
                    priorityClassName: null
                    containers:
                      - name: proxy
                        image: proxy
        """,
    )
    source = read_one("top")
    assert located(source, "spec.replicas") == (TOP, "value: 3")
    assert located(source, "POD.tolerations") == (TOP, "- op: remove")
    assert located(source, "POD.priorityClassName")[1] == "priorityClassName: null"
    assert located(source, "POD.containers[0].resources")[1] == "- name: proxy"
    assert located(source, "POD.containers[1].image")[0] == BASE


def test_one_base_under_two_overlays():
    write("other/kustomization.yaml", "nameSuffix: -b\nresources: [../kustomize/base]")
    write(TOP, f"resources: [../{OVERLAY}, ../other]")
    source = read_one("top")
    lines = {deployment(source, i).name: located(source, "spec.replicas", i)[1] for i in (0, 1)}
    assert lines == {"prod-orders": "count: 4", "orders-b": "replicas: 1"}


def test_kubectl_stands_in(tmp_path, monkeypatch):
    require("kubectl")
    (tmp_path / "kubectl").symlink_to(shutil.which("kubectl"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert deployment(read_one(OVERLAY)).name == "prod-orders"
    (tmp_path / "kubectl").unlink()
    assert "neither kustomize nor kubectl" in read_one(OVERLAY).reading.errors[0].message


def test_helm_charts_are_built_on_a_copy(helm):
    shutil.copytree(CHART, f"top/{CHART}")
    write(TOP, "helmCharts: [{name: storefront, releaseName: shop}]")
    before = snapshot()
    source = read_one("top")
    assert deployment(source).name == "shop"
    assert located(source, "spec.replicas")[0] == TOP
    assert snapshot() == before


def test_the_copy_does_not_let_a_link_lead_out_of_the_kustomization(helm):
    """Kustomize itself refuses such a link, so a build that passed here would fail elsewhere."""
    shutil.copytree(CHART, f"top/{CHART}")
    write(TOP, "{helmCharts: [{name: storefront}], resources: [linked.yaml]}")
    os.symlink(f"../{BASE}", "top/linked.yaml")
    [error] = read_one("top").reading.errors
    assert "is not in or below" in error.message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("resources: [gone.yaml]", "gone.yaml"),
        ("secretGenerator: [{name: a, literals: [hunter2]}]", "literal"),
        ("resources: [secret.yaml]", "metadata.name"),
    ],
)
def test_a_failed_build_gives_the_cause_but_no_secret(text, said):
    write(TOP, text)
    write("top/secret.yaml", "apiVersion: v1\nkind: Secret\nstringData: {a: hunter2}")
    [error] = read_one("top").reading.errors
    assert said in error.message and "hunter2" not in error.message
    assert error.location.path == TOP
