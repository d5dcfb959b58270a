"""`fix` proves an edit for each other config, and each declared release, that reads the file."""

import pytest
import yaml

from tests.fix.helpers import GIVEN, WEB, fix, reasons
from tests.git import commit
from tests.project.clusters import app, resource
from tests.support import FIXTURES, require

#: Two replicas are the fix, and the other config's cluster has a quota of one pod.
ALONE = yaml.safe_dump_all(app("web", replicas=1))
QUOTA = yaml.safe_dump(resource("ResourceQuota", "pods", spec={"hard": {"pods": "1"}}))
SINGLE = WEB.replace("replicas: 4", "replicas: 1")
SECOND_POD = ("--select", "replicas-min", "--unsafe")


def configs(entry, other):
    own = {"targets": [{"name": "web", **entry}]}
    return {"a/.reslint.yaml": yaml.safe_dump(own), "b/.reslint.yaml": yaml.safe_dump(other)}


@pytest.mark.parametrize("has_quota", [True, False])
@pytest.mark.parametrize(
    ("own", "other"),
    [("path", "path"), ("path", "kustomize"), ("kustomize", "path"), ("kustomize", "kustomize")],
)
def test_a_shared_manifest_is_proven_for_the_other_config(tmp_path, own, other, has_quota):
    require("kustomize")
    entries = {"path": {"path": "../k/web.yaml"}, "kustomize": {"kustomize": "../k"}}
    neighbours = [{"path": "quota.yaml", "namespace": "shop"}] * has_quota
    files = configs(entries[own], {"targets": [{"name": "web", **entries[other]}, *neighbours]})
    files |= {"k/web.yaml": ALONE, "k/kustomization.yaml": "resources: [web.yaml]\n"}
    commit(tmp_path, files | {"b/quota.yaml": QUOTA})
    report = fix(tmp_path / "a", "--targets", "--write", *GIVEN)
    assert ((tmp_path / "k/web.yaml").read_text() == ALONE) is has_quota
    assert "web of ../b/.reslint.yaml" in str(report) or not has_quota or own == "kustomize"


@pytest.mark.parametrize("has_quota", [True, False])
def test_shared_values_are_proven_for_the_other_config(tmp_path, has_quota):
    require("helm")
    entry = {"chart": str(FIXTURES / "charts/components"), "values": "../values.yaml"}
    cluster = {"cluster": {"objects": "quota.yaml"}} if has_quota else {}
    quota = QUOTA.replace("'1'", "'2'")  # The chart has two workloads.
    files = configs(entry, {"targets": [{"name": "web", **entry}], **cluster})
    commit(tmp_path, files | {"values.yaml": "controller: {replicas: 1}\n", "b/quota.yaml": quota})
    fix(tmp_path / "a", "--target", "web", "--write-values", "../values.yaml", *GIVEN)
    values = yaml.safe_load((tmp_path / "values.yaml").read_text())
    assert (values["controller"]["replicas"] == 1) is has_quota


@pytest.mark.parametrize("image", ["postgres", "mirror/web"])
@pytest.mark.parametrize("kustomization", ["resources: [web.yaml]", None])
def test_a_manifest_is_proven_as_flux_deploys_it(tmp_path, kustomization, image):
    require("kustomize")
    spec = {"path": "./k", "sourceRef": {"kind": "GitRepository", "name": "flux-system"}}
    flux = {"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization"}
    flux["metadata"] = {"name": "apps", "namespace": "flux-system"}
    flux["spec"] = spec | {"images": [{"name": "web", "newName": image}]}
    files = {"k/web.yaml": SINGLE, "clusters/prod/apps.yaml": yaml.safe_dump(flux)}
    commit(tmp_path, files | ({"k/kustomization.yaml": kustomization} if kustomization else {}))
    report = fix(tmp_path, "k/web.yaml", "--write", *SECOND_POD)
    assert ((tmp_path / "k/web.yaml").read_text() == SINGLE) is (image == "postgres")
    assert "Kustomization/flux-system/apps@prod" in str([reasons(report), report["also_changed"]])


@pytest.mark.parametrize("image", ["postgres:16", "web:2"])
def test_a_values_file_is_proven_for_a_declared_release_that_reads_it(tmp_path, image):
    require("helm")
    helm = {"valueFiles": ["../../shared.yaml"], "valuesObject": {"image": image}}
    source = {"repoURL": "https://git.example/own", "path": "vendor/app", "helm": helm}
    argo = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "db"}}
    argo["spec"] = {"source": source, "destination": {"namespace": "db", "name": "main"}}
    template = WEB.replace(": 4", ": {{ .Values.replicas }}").replace(
        "web:1", "{{ .Values.image }}"
    )
    files = {
        "vendor/app/Chart.yaml": "{apiVersion: v2, name: app, version: 1.0.0}",
        "vendor/app/values.yaml": "{replicas: 1, image: 'web:1'}",
        "vendor/app/templates/web.yaml": template,
        "shared.yaml": "replicas: 1\n",
        "apps/db.yaml": yaml.safe_dump(argo),
    }
    commit(tmp_path, files)
    values = "-f", "shared.yaml", "--write-values", "shared.yaml"
    report = fix(tmp_path, "vendor/app", *values, *SECOND_POD)
    assert report["written"] == ([] if image == "postgres:16" else ["shared.yaml"])
    assert "Application/db@main" in str([reasons(report), report["also_changed"]])
