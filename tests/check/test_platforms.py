"""The profiles of the managed platforms, the signs that reveal them, and their storage."""

import json

import pytest

from reslint import api
from tests.check.support import judged, labelled, saved, selecting
from tests.fix.helpers import run
from tests.manifests import VOLUMES, ZONE, budget, claim, deployment, dump, findings, other

AZURE, GOOGLE = "disk.csi.azure.com", "pd.csi.storage.gke.io"
REGIONAL = {"replication-type": "regional-pd"}


@pytest.mark.parametrize("profile", ["eks", "gke", "aks", "openshift", "kapsule"])
def test_no_platform_asks_for_a_toleration_or_its_own_zone_names(profile):
    assert judged(deployment(6, tolerations=[]), budget(), profile=profile) == ("survives", [], [])
    elsewhere = selecting(ZONE, "x-1", "x-2", "x-3", replicas=6, tolerations=[])
    assert judged(elsewhere, budget(), profile=profile) == ("survives", [], [])


@pytest.mark.parametrize(
    ("profile", "label", "verdict"),
    [
        ("eks", "eks.amazonaws.com/nodegroup", "survives"),
        ("gke", "cloud.google.com/gke-nodepool", "survives"),
        ("aks", "kubernetes.azure.com/agentpool", "survives"),
        ("kapsule", "k8s.scaleway.com/pool-name", "at-risk"),
        (None, "eks.amazonaws.com/nodegroup", "survives"),
        (None, "k8s.scaleway.com/pool-name", "down"),
        ("scaleway-multi-az", "eks.amazonaws.com/nodegroup", "down"),
    ],
)
def test_a_pool_spans_zones_except_on_scaleway(profile, label, verdict):
    web = deployment(6, tolerations=[], nodeSelector={label: "web"})
    assert judged(web, budget(), profile=profile)[0] == verdict


@pytest.mark.parametrize(
    ("labels", "kubelet", "named", "platform"),
    [
        ({"eks.amazonaws.com/nodegroup": "a"}, "", None, "eks"),
        ({}, "v1.31.2-eks-94953ac", None, "eks"),
        ({}, "v1.31.1-gke.1678000", None, "gke"),
        ({"kubernetes.azure.com/cluster": "a"}, "", None, "aks"),
        ({"node.openshift.io/os_id": "rhcos", "kubernetes.azure.com/x": ""}, "", None, "openshift"),
        ({"k8s.scaleway.com/kapsule": "a"}, "", None, "kapsule"),
        ({"topology.ebs.csi.aws.com/zone": "a"}, "v1.31.2", None, "scaleway-multi-az"),
        ({"eks.amazonaws.com/nodegroup": "a"}, "", "three-zone", "three-zone"),
    ],
)
def test_nodes_reveal_their_platform(labels, kubelet, named, platform, tmp_path):
    made = labelled("aabbcc", **labels)
    made[0]["status"]["nodeInfo"] = {"kubeletVersion": kubelet}
    saved(tmp_path, "nodes.yaml", *made)
    saved(tmp_path, "app.yaml", deployment(), budget())
    options = ["--nodes=nodes.yaml", "--format=json", *([f"--profile={named}"] if named else [])]
    report = json.loads(run(tmp_path, "simulate", "app.yaml", *options).stdout)
    assert report["clusters"][0]["profile"] == platform


@pytest.mark.parametrize(
    ("profile", "effect"),
    [("eks", "15 minutes"), ("gke", "an hour"), ("aks", "30 minutes"), ("openshift", "stops")],
)
def test_a_closed_budget_tells_what_becomes_of_an_upgrade(profile, effect):
    found = findings(deployment(6), budget(maxUnavailable=0), profile=profile)
    assert [effect in f.message for f in found if f.rule == "pdb-blocks-drain"] == [True]


def storage_class(provisioner, parameters, mode="WaitForFirstConsumer"):
    fields = {"provisioner": provisioner, "parameters": parameters, "volumeBindingMode": mode}
    return other("storage.k8s.io/v1", "StorageClass", "disk", **fields)


def reach(*objects, web=None, **options):
    web = web or deployment(1, volumes=VOLUMES)
    report = api.lint(text=dump(web, *objects), **options)
    return report.results[0].workload.claims[0].storage.value


@pytest.mark.parametrize(
    ("provisioner", "parameters", "expected"),
    [
        (AZURE, {"skuName": "Premium_ZRS"}, "anywhere"),
        (AZURE, {"storageAccountType": "StandardSSD_ZRS"}, "anywhere"),
        (AZURE, {"skuname": "Premium_LRS"}, "zone"),
        (GOOGLE, REGIONAL, "anywhere"),
        (GOOGLE, {"type": "hyperdisk-balanced-high-availability"}, "anywhere"),
        (GOOGLE, {"replication-type": "none"}, "zone"),
        ("ebs.csi.aws.com", {"skuName": "Premium_ZRS"}, "zone"),
        ("topolvm.io", {}, "node"),
    ],
)
def test_a_classs_parameters_tell_its_reach(provisioner, parameters, expected):
    objects = claim(storage_class="disk"), storage_class(provisioner, parameters)
    assert reach(*objects, profile="aks") == expected


def test_a_regional_disk_may_have_its_copy_where_the_pod_cannot_go():
    web = selecting(ZONE, "europe-west1-b", "europe-west1-c", replicas=1, volumes=VOLUMES)
    objects = claim(storage_class="disk"), storage_class(GOOGLE, REGIONAL)
    assert reach(*objects, web=web, profile="gke") == "zone"


@pytest.mark.parametrize(("place", "expected"), [("regions", "anywhere"), ("zones", "zone")])
def test_a_volume_that_exists_counts_before_its_class(place, expected):
    bound = claim(storage_class="disk")
    bound["spec"]["volumeName"] = "pv"
    spec = {
        "csi": {"driver": GOOGLE, "volumeHandle": f"projects/p/{place}/x/disks/d"},
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": "disk",
    }
    volume = other("v1", "PersistentVolume", "pv", spec=spec)
    assert reach(bound, volume, storage_class(GOOGLE, REGIONAL), profile="gke") == expected


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("managed-csi", {"profile": "aks"}, "anywhere"),
        (None, {"profile": "aks"}, "anywhere"),
        ("managed-csi", {"profile": "aks", "kube_version": "1.28"}, "zone"),
        ("managed-csi", {"profile": "openshift"}, "zone"),
        ("mine", {"profile": "aks"}, "zone"),
        (None, {"profile": "gke"}, "zone"),
    ],
)
def test_built_in_classes(name, options, expected):
    assert reach(claim(storage_class=name), **options) == expected


@pytest.mark.parametrize(
    ("profile", "name", "is_told"),
    [("eks", None, True), ("eks", "gp3", False), ("gke", None, False)],
)
def test_eks_may_have_no_default_class(profile, name, is_told):
    text = dump(deployment(1, volumes=VOLUMES), claim(storage_class=name))
    notes = api.lint(text=text, profile=profile).notes
    assert any("default StorageClass" in note for note in notes) == is_told
