"""Whatever keeps the pods in one zone, and whichever label names it."""

import json

import pytest

from reslint import api
from tests.check.support import judged, saved, selecting
from tests.manifests import VOLUMES, ZONE, budget, claim, deployment, dump, other
from tests.simulate.support import REQUIRED, nodes

BETA, EBS = "failure-domain.beta.kubernetes.io/zone", "topology.ebs.csi.aws.com/zone"
ZONE_ID = "topology.k8s.aws/zone-id"
CINDER = "cinder.csi.openstack.org"
SURVIVES = ("survives", [])


def cluster_wide(api_version, kind, name, metadata=None, **fields):
    return other(api_version, kind, **fields) | {"metadata": {"name": name, **(metadata or {})}}


def is_pinned(*objects, **options):
    verdict, errors, _ = judged(*objects, budget(), **options)
    assert (verdict == "survives") == (not errors)
    return "zone-pinned" in errors


def avoiding(key, *values):
    made = selecting(key, *values)
    required = made["spec"]["template"]["spec"]["affinity"]["nodeAffinity"][REQUIRED]
    required["nodeSelectorTerms"][0]["matchExpressions"][0]["operator"] = "NotIn"
    return made


@pytest.mark.parametrize("key", [ZONE, BETA, EBS])
def test_keeping_off_two_of_three_zones(key):
    assert is_pinned(avoiding(key, "eu-1b", "eu-1c"), profile="three-zone")
    assert not is_pinned(avoiding(key, "eu-1c"), profile="three-zone")


@pytest.mark.parametrize(
    ("key", "profile"), [(ZONE, None), (EBS, None), (ZONE_ID, None), (ZONE_ID, "three-zone")]
)
def test_keeping_off_zones_that_the_cluster_does_not_name(key, profile):
    two = judged(avoiding(key, "eu-1b", "eu-1c"), budget(), profile=profile)
    assert two[:2] == ("unknown", ["not-understood"])
    assert judged(avoiding(key, "eu-1c"), budget(), profile=profile)[:2] == SURVIVES


def on_a_share(labels, bound_by="name"):
    share, spec = claim("ReadWriteMany", ""), {"nfs": {"server": "files.example", "path": "/"}}
    spec |= {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteMany"]}
    if bound_by == "name":
        share["spec"]["volumeName"] = "share"
    if bound_by == "claimRef":
        spec["claimRef"] = {"namespace": "shop", "name": "data"}
    volume = cluster_wide("v1", "PersistentVolume", "share", {"labels": labels}, spec=spec)
    return deployment(volumes=VOLUMES), share, volume


@pytest.mark.parametrize("bound_by", ["name", "claimRef"])
@pytest.mark.parametrize("key", [ZONE, BETA])
def test_a_zone_label_on_a_volume(key, bound_by):
    assert is_pinned(*on_a_share({key: "fr-par-1"}, bound_by))
    assert is_pinned(*on_a_share({key: "eu-1a"}, bound_by))
    assert judged(*on_a_share({key: "fr-par-1__fr-par-2"}, bound_by), budget())[:2] == SURVIVES


def test_a_claim_that_may_bind_to_a_zonal_volume():
    assert is_pinned(*on_a_share({ZONE: "fr-par-1"}, "class"))
    assert judged(*on_a_share({}, "class"), budget())[:2] == SURVIVES


def test_without_zones_a_volumes_label_holds_nothing():
    objects = *on_a_share({ZONE: "eu-1a"}), budget()
    assert judged(*objects, profile="single-site")[:2] == SURVIVES


def of_class(provisioner, parameters, **fields):
    store = deployment() | {"kind": "StatefulSet"}
    template = {"metadata": {"name": "data"}, "spec": claim(storage_class="disks")["spec"]}
    store["spec"] |= {"serviceName": "web", "volumeClaimTemplates": [template]}
    store["spec"].pop("strategy", None)
    fields |= {"provisioner": provisioner, "volumeBindingMode": "WaitForFirstConsumer"}
    kind = "storage.k8s.io/v1", "StorageClass"
    return store, cluster_wide(*kind, "disks", parameters=parameters, **fields)


@pytest.mark.parametrize("profile", [None, "three-zone"])
@pytest.mark.parametrize(
    ("provisioner", "parameters", "pins"),
    [
        (CINDER, {"availability": "az1"}, True),
        ("kubernetes.io/aws-ebs", {"Zone": "eu-1a"}, True),
        ("kubernetes.io/gce-pd", {"zones": "eu-1a"}, True),
        ("kubernetes.io/gce-pd", {"zones": "eu-1a, eu-1b, eu-1c"}, False),
        ("diskplugin.csi.alibabacloud.com", {"zoneId": "cn-1a"}, True),
        ("vpc.block.csi.ibm.io", {"zone": ""}, False),
        ("disk.csi.azure.com", {"zoned": "true"}, False),
        ("disks.example", {"availability": "high"}, False),
    ],
)
def test_a_zone_among_a_classs_parameters(provisioner, parameters, pins, profile):
    assert is_pinned(*of_class(provisioner, parameters), profile=profile) == pins


def test_storage_in_a_zone_that_no_node_is_in(tmp_path):
    file = saved(tmp_path, "nodes.yaml", *nodes(3, 3))
    objects = *of_class(CINDER, {"availability": "nova"}), budget()
    assert judged(*objects, nodes=file)[:2] == ("unknown", ["not-understood"])


@pytest.mark.parametrize("profile", ["scaleway-multi-az", "three-zone"])
@pytest.mark.parametrize("key", [EBS, ZONE_ID])
def test_a_class_that_admits_one_value_of_a_clouds_label(key, profile):
    topology = [{"matchLabelExpressions": [{"key": key, "values": ["eu-1a"]}]}]
    assert is_pinned(*of_class(CINDER, {}, allowedTopologies=topology), profile=profile)


OPENSHIFT, PLUGIN = "openshift.io/node-selector", "scheduler.alpha.kubernetes.io/node-selector"


@pytest.mark.parametrize(
    ("annotations", "pins"),
    [
        ({OPENSHIFT: f"{ZONE}=fr-par-1"}, True),
        ({PLUGIN: f"tier=app, {ZONE} = eu-1a"}, True),
        ({OPENSHIFT: ""}, False),
        ({OPENSHIFT: "node-role.kubernetes.io/worker="}, False),
        ({OPENSHIFT: f"{ZONE}=fr-par-1", PLUGIN: ""}, False),
    ],
)
def test_the_node_selector_of_a_namespace(annotations, pins):
    namespace = cluster_wide("v1", "Namespace", "shop", {"annotations": annotations})
    assert is_pinned(deployment(), namespace) == pins
    hints = [finding.hint for finding in api.lint(text=dump(deployment(), namespace)).findings]
    assert any("node-selector" in hint for hint in hints) == pins


def relabelled(key, made):
    return json.loads(json.dumps(made).replace(ZONE, key))


@pytest.mark.parametrize("key", [BETA, EBS])
def test_nodes_without_the_standard_label_still_have_zones(key, tmp_path):
    file = saved(tmp_path, "nodes.yaml", *relabelled(key, nodes(5, 5)))
    report = api.lint(text=dump(deployment(topologySpreadConstraints=[]), budget()), nodes=file)
    (finding,) = report.findings
    assert (report.results[0].verdict, finding.rule) == ("at-risk", "zone-spread")
    assert key in finding.hint
    assert judged(relabelled(key, deployment()), budget(), nodes=file)[:2] == SURVIVES
    # The scheduler knows no other name for the label that a spread gives.
    assert judged(deployment(), budget(), nodes=file)[:2] == ("down", ["unschedulable"])
