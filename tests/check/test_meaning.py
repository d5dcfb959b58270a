"""Rules judge what a manifest means, and their advice fits the workload."""

import pytest

from reslint import api
from tests.check.support import in_zones
from tests.manifests import (
    LABELS,
    VOLUMES,
    ZONE,
    autoscaler,
    budget,
    claim,
    deployment,
    dump,
    findings,
    other,
    rules,
    with_resources,
)


def spread(**changes):
    return [deployment()["spec"]["template"]["spec"]["topologySpreadConstraints"][0] | changes]


@pytest.mark.parametrize(
    ("workload", "expected"),
    [
        (deployment(topologySpreadConstraints=spread(maxSkew=2)), ["zone-spread"]),
        (deployment(topologySpreadConstraints=spread(labelSelector={})), []),
        (
            deployment(topologySpreadConstraints=spread(labelSelector={}, matchLabelKeys=[])),
            ["zone-spread"],
        ),
        (deployment(affinity=in_zones("fr-par-1", "fr-par-2")), []),
        (deployment(affinity=in_zones("fr-par-1", "fr-par2")), ["zone-pinned"]),
        (deployment(nodeSelector={"topology.csi.scaleway.com/zone": "fr-par-2"}), ["zone-pinned"]),
        (deployment(nodeSelector={"tier": "app"}), []),
        (
            with_resources(requests={"cpu": 0, "memory": "1Gi"}, limits={"memory": "1Gi"}),
            ["resource-requests"],
        ),
        (with_resources(requests={"cpu": 1, "memory": "1Gi"}), ["memory-request-limit"]),
        (with_resources(requests={"cpu": 1, "memory": 2**30}, limits={"memory": "1Gi"}), []),
        (with_resources(limits={"cpu": "100Mi", "memory": "1Gi"}), ["implausible-quantity"]),
        (with_resources(limits={"cpu": 1, "memory": "1.1Gi"}), []),
        (with_resources(limits={"cpu": 1, "memory": "1GB"}), ["invalid-manifest"]),
        (
            deployment(
                containers=[{"name": "a", "image": "a"}],
                resources={"limits": {"cpu": 1, "memory": "1Gi"}},
            ),
            [],
        ),
        (deployment(annotations={"reslint/singleton": "SQLite"}), ["not-understood"]),
        (deployment(annotations={"reslint/pods-neded": "2"}), ["not-understood"]),
    ],
)
def test_one_change_gives_these_findings(workload, expected):
    assert rules(workload, budget()) == expected


def test_three_zones_may_have_any_names():
    options = {"profile": "three-zone", "select": ["zone-pinned", "unschedulable"]}
    assert rules(deployment(3, affinity=in_zones("a", "b", "c")), **options) == []
    assert rules(deployment(3, affinity=in_zones("eu-west-1a")), **options) == ["zone-pinned"]


def test_a_single_site_has_no_zone_rules():
    bare = deployment(3, tolerations=None, topologySpreadConstraints=None)
    assert rules(bare, budget(), profile="single-site") == []


def test_half_of_the_pods_must_stay_on_three_zones():
    options = {"profile": "three-zone", "select": ["pdb-too-weak"]}
    assert rules(deployment(3), budget(minAvailable="50%"), **options) == []
    assert rules(deployment(3), budget(maxUnavailable="50%"), **options) == ["pdb-too-weak"]


def test_no_revision_key_is_asked_for_before_kubernetes_has_it():
    workload = deployment(topologySpreadConstraints=spread(matchLabelKeys=None))
    assert rules(workload, budget(), kube_version="1.26") == []


@pytest.mark.parametrize(
    ("volume", "fires"),
    [
        (claim(), True),
        (claim("ReadWriteMany"), False),
        (claim("ReadWriteMany", "sbs-5k-retain"), True),
        (claim("ReadWriteOnce", "sfs-standard"), False),
        (claim("ReadWriteOncePod", "sfs-standard"), True),
    ],
)
def test_which_claims_are_block(volume, fires):
    found = rules(deployment(volumes=VOLUMES), budget(), volume)
    assert ("shared-block-volume" in found) == fires


def test_the_autoscalers_maximum_counts_for_a_block_claim():
    assert "shared-block-volume" in rules(deployment(1, volumes=VOLUMES), claim(), autoscaler(1, 3))


def test_a_claim_outside_the_release_is_not_taken_for_safe():
    assert "not-understood" in rules(deployment(volumes=VOLUMES), budget())


def test_more_replicas_are_not_advised_on_one_block_volume():
    (finding,) = findings(deployment(1, volumes=VOLUMES), claim(), select=["replicas-min"])
    assert "reslint/singleton" in finding.hint and "2" not in finding.message and not finding.fix


def test_the_count_is_changed_in_the_autoscaler():
    (finding,) = findings(deployment(), budget(), autoscaler(3, 3))
    assert (finding.object.kind, finding.field) == ("Deployment", "spec.minReplicas")
    assert [(str(e.at), e.value) for e in finding.fix] == [
        ("spec.minReplicas", 4),
        ("spec.maxReplicas", 4),
    ]


def test_a_hint_has_the_workloads_own_labels():
    (finding,) = findings(deployment(topologySpreadConstraints=None), budget())
    assert "labelSelector: {matchLabels: {app.kubernetes.io/name: web}}" in finding.hint


def test_a_helm_test_pod_with_the_same_labels_is_no_neighbour():
    pod = other("v1", "Pod", "test", spec={"containers": [{"name": "a", "image": "a"}]})
    pod["metadata"] |= {"labels": LABELS, "annotations": {"helm.sh/hook": "test"}}
    workload = deployment(topologySpreadConstraints=spread(matchLabelKeys=None))
    assert rules(workload, budget(), pod) == ["spread-revision-key"]


def test_each_folder_uses_its_own_copies(tmp_path):
    files = {
        "prod/web.yaml": deployment(4),
        "prod/pdb.yaml": budget(minAvailable=2),
        "staging/web.yaml": deployment(2),
        "staging/pdb.yaml": budget(minAvailable=2),
        "dev/web.yaml": deployment(2),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(dump(content))
    found = {(f.rule, f.location.path.split("/")[-2]) for f in api.lint(tmp_path).findings}
    assert found == {("pdb-blocks-drain", "staging"), ("pdb-missing", "dev")}


def test_an_assumed_namespace_is_said_and_can_be_set():
    anywhere = budget()
    del anywhere["metadata"]["namespace"]
    assert "assumed to be in shop" in api.lint(text=dump(deployment(), anywhere)).notes[0]
    assert "pdb-missing" in rules(deployment(), anywhere, namespace="other")


def limit_range(**item):
    return other("v1", "LimitRange", spec={"limits": [{"type": "Container", **item}]})


@pytest.mark.parametrize(
    "bounds",
    [
        limit_range(default={"cpu": "50m"}),
        limit_range(max={"memory": "128Mi"}),
        limit_range(min={"cpu": "200m"}),
        limit_range(default={"cpu": "1"}, maxLimitRequestRatio={"cpu": "2"}),
        limit_range(type="Pod", max={"cpu": "4"}),
    ],
)
def test_pods_that_a_limit_range_refuses_do_not_start(bounds):
    report = api.lint(text=dump(deployment(), budget(), bounds))
    assert [finding.rule for finding in report.findings] == ["invalid-manifest"]
    assert report.results[0].outcome.ready == (0, 0)


def test_pods_within_a_limit_range_pass():
    bounds = limit_range(min={"cpu": "100m"}, max={"cpu": "200m"}, maxLimitRequestRatio={"cpu": 2})
    assert rules(deployment(), budget(), bounds) == []


def test_a_refused_workload_is_not_said_to_survive():
    workload = with_resources(requests={"cpu": 1, "memory": "2Gi"}, limits={"memory": "1Gi"})
    report = api.lint(text=dump(workload, budget()))
    assert [finding.rule for finding in report.findings] == ["invalid-manifest"]
    assert "survives" not in api.render(report)
    assert report.results[0].verdict == "down"


def test_what_is_not_understood_is_called_unknown():
    report = api.lint(text=dump(deployment(schedulerName="volcano"), budget()))
    assert (report.results[0].verdict, report.exit_status()) == ("unknown", 1)
    assert "1 of 1 workload could not be judged" in api.render(report)


def test_node_selection_that_contradicts_itself():
    affinity = in_zones("x")
    required = affinity["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
    required["nodeSelectorTerms"][0]["matchExpressions"][0] |= {"key": "tier", "operator": "NotIn"}
    assert rules(deployment(affinity=affinity, nodeSelector={"tier": "x"}), budget()) == [
        "unschedulable"
    ]


def test_a_volume_in_one_zone_is_blamed_for_the_pods_that_wait():
    zone = {"matchLabelExpressions": [{"key": ZONE, "values": ["fr-par-1"]}]}
    storage = other(
        "storage.k8s.io/v1",
        "StorageClass",
        "nfs",
        provisioner="nfs.csi.k8s.io",
        allowedTopologies=[zone],
    )
    found = findings(deployment(volumes=VOLUMES), budget(), claim("ReadWriteMany", "nfs"), storage)
    assert {(f.rule, f.field.rpartition(".")[2]) for f in found} == {
        ("zone-pinned", "claimName"),
        ("unschedulable", "claimName"),
    }


def test_a_cloud_disk_without_a_claim_is_block():
    volumes = [{"name": "data", "awsElasticBlockStore": {"volumeID": "vol-1"}}]
    assert "shared-block-volume" in rules(deployment(volumes=volumes), budget())


def test_a_misspelt_zone_key_is_replaced_rather_than_joined():
    workload = deployment(topologySpreadConstraints=spread(topologyKey=f"{ZONE}s"))
    (finding,) = findings(workload, select=["zone-spread"])
    assert [(edit.operation, edit.value) for edit in finding.fix] == [("set", ZONE)]


def test_only_an_unreachable_node_is_dead():
    def tolerating(key):
        tolerations = [{"key": f"node.kubernetes.io/{key}", "operator": "Exists"}]
        return rules(deployment(tolerations=tolerations), select=["never-evicted"])

    assert (tolerating("unreachable"), tolerating("not-ready")) == (["never-evicted"], [])


def test_an_annotation_on_the_pod_template_is_not_dropped_in_silence():
    workload = deployment()
    workload["spec"]["template"]["metadata"]["annotations"] = {"reslint/pods-needed": "3"}
    assert rules(workload, budget()) == ["not-understood"]
