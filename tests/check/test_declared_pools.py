"""Karpenter's NodePools and OpenShift's MachineSets are the cluster's pools."""

import json

import pytest

from reslint import api
from tests.check.support import IRELAND, judged, labelled, saved, selecting
from tests.fix.helpers import run
from tests.manifests import ZONE, budget, deployment, dump, findings, other

A, B, C = IRELAND
POOL, CAPACITY, ARCH = "karpenter.sh/nodepool", "karpenter.sh/capacity-type", "kubernetes.io/arch"
CPUS = "karpenter.k8s.aws/instance-cpu"
GPU = [{"key": "gpu", "effect": "NoSchedule"}]
TOLERANT = [{"key": "gpu", "operator": "Exists"}]
SURVIVES = ("survives", [], [])


def node_pool(name, *requirements, labels=None, limits=None, **spec):
    spec["requirements"] = [{"key": k, "operator": o, "values": v} for k, o, *v in requirements]
    spec["nodeClassRef"] = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "a"}
    template = {"metadata": {"labels": labels}, "spec": spec}
    return other("karpenter.sh/v1", "NodePool", name, spec={"template": template, "limits": limits})


def web(**pod):
    return deployment(6, **{"tolerations": [], **pod}), budget()


@pytest.mark.parametrize(
    "pools",
    [
        [node_pool("a")],
        [node_pool("a", (ZONE, "In", A, B))],
        [node_pool("a", (ZONE, "NotIn", A))],
        [node_pool(zone, (ZONE, "In", zone)) for zone in IRELAND],
        [node_pool("a", ("topology.k8s.aws/zone-id", "In", "euw1-az1", "euw1-az2"))],
        [node_pool("a", startupTaints=GPU)],
        [node_pool("a"), node_pool("gpu", (ZONE, "In", A), taints=GPU)],
        [node_pool("gpu", (ZONE, "In", A), taints=GPU)],
        [node_pool("a", limits={"cpu": 1000, "memory": "1000Gi", "nodes": 6})],
    ],
)
def test_pools_that_hold_the_pods(pools):
    assert judged(*web(), *pools) == SURVIVES


@pytest.mark.parametrize("profile", [None, "eks"])
@pytest.mark.parametrize(
    "pools",
    [
        [node_pool("a", (ZONE, "In", A))],
        [node_pool("a", (ZONE, "In", "us-east-1a"))],
        [node_pool("a", labels={ZONE: A})],
        [node_pool("a", ("topology.k8s.aws/zone-id", "In", "euw1-az1"))],
        [node_pool("a", (ZONE, "In", A)), node_pool("off", limits={"cpu": 0})],
    ],
)
def test_a_pool_in_one_zone(pools, profile):
    assert judged(*web(), *pools, profile=profile)[:2] == ("down", ["zone-pinned"])
    (finding,) = (f for f in findings(*web(), *pools) if f.rule == "zone-pinned")
    assert "NodePool a" in finding.message


@pytest.mark.parametrize(
    ("pod", "verdict"),
    [
        ({"nodeSelector": {CAPACITY: "on-demand"}}, "survives"),
        ({"nodeSelector": {CAPACITY: "reserved"}}, "down"),
        ({"nodeSelector": {ARCH: "amd64"}}, "survives"),
        ({"nodeSelector": {ARCH: "arm64"}}, "down"),
        ({"nodeSelector": {CPUS: "8"}}, "survives"),
        ({"nodeSelector": {CPUS: "2"}}, "down"),
        ({"nodeSelector": {"karpenter.k8s.aws/instance-family": "m7i"}}, "survives"),
        ({"nodeSelector": {POOL: "general"}}, "survives"),
        ({"nodeSelector": {POOL: "absent"}}, "down"),
        ({"nodeSelector": {"team": "a"}, "tolerations": TOLERANT}, "down"),
        ({"nodeSelector": {"team": "b"}, "tolerations": TOLERANT}, "survives"),
        ({"nodeSelector": {"team": "b"}}, "down"),
        ({"nodeSelector": {"eks.amazonaws.com/nodegroup": "system"}}, "survives"),
    ],
)
def test_node_selection_meets_the_requirements(pod, verdict):
    common = (CAPACITY, "In", "spot", "on-demand"), (ARCH, "In", "amd64"), (CPUS, "Gte", "4")
    pools = [
        node_pool("general", *common),
        node_pool("a", *common, (ZONE, "In", A), labels={"team": "a"}, taints=GPU),
        node_pool("b", *common, labels={"team": "b"}, taints=GPU),
    ]
    made, pdb = web(**pod)
    made["spec"]["template"]["spec"]["topologySpreadConstraints"][0]["minDomains"] = 2
    assert judged(made, pdb, *pools)[0] == verdict


def test_karpenter_itself_runs_on_other_nodes():
    controller = selecting(POOL, replicas=6, tolerations=[])
    (terms,) = controller["spec"]["template"]["spec"]["affinity"]["nodeAffinity"].values()
    terms["nodeSelectorTerms"][0]["matchExpressions"] = [{"key": POOL, "operator": "DoesNotExist"}]
    assert judged(controller, budget(), node_pool("a", (ZONE, "In", A)))[0] == "survives"


def test_zones_that_no_pool_has_take_no_pod():
    pinned = selecting(ZONE, B, C, tolerations=[])
    assert judged(pinned, budget(), node_pool("a", (ZONE, "In", A)))[0] == "down"
    assert judged(pinned, budget(), node_pool("a"))[0] == "survives"


@pytest.mark.parametrize("limits", [{"cpu": "100m"}, {"memory": "100Mi"}, {"nodes": 5}])
def test_limits_that_the_pods_exceed(limits):
    tight = node_pool("a", limits=limits)
    assert judged(*web(), tight)[0] == "unknown"
    assert api.lint(text=dump(*web(), tight)).exit_status() == 1
    assert judged(*web(), tight, node_pool("b")) == SURVIVES


@pytest.mark.parametrize("name", ["cpu", "memory", "nodes"])
def test_a_spread_needs_room_in_the_pools_of_each_zone(name):
    def verdict(limit, *more):
        small = node_pool("b", (ZONE, "In", B), limits={name: limit})
        return judged(*web(), node_pool("a", (ZONE, "In", A)), small, *more)[0]

    tight, ample = {"cpu": ("100m", 64), "memory": ("100Mi", "64Gi"), "nodes": (2, 3)}[name]
    assert verdict(tight) == "unknown"
    assert verdict(ample) == "survives"
    assert verdict(tight, node_pool("c", (ZONE, "In", A, B))) == "survives"


def node_class(*terms, name="a"):
    return other("karpenter.k8s.aws/v1", "EC2NodeClass", name, spec={"subnetSelectorTerms": terms})


@pytest.mark.parametrize("zones", [(), [(ZONE, "In", A, B, C)]])
def test_one_subnet_is_one_zone(zones):
    pool, first = node_pool("a", *zones), {"id": "subnet-1"}
    assert judged(*web(), pool, node_class(first))[:2] == ("down", ["zone-pinned"])
    (finding,) = (f for f in findings(*web(), pool, node_class(first)) if f.rule == "zone-pinned")
    assert "subnetSelectorTerms" in finding.hint
    assert judged(*web(), pool, node_class(first, {"id": "subnet-2"})) == SURVIVES
    assert judged(*web(), pool, node_class(first, {"tags": {"a": "b"}})) == SURVIVES
    assert judged(*web(), pool, node_class(first, name="unused")) == SURVIVES


@pytest.mark.parametrize(
    ("first", "second", "verdict"),
    [
        (("In", "az1"), ("In", "az2"), "survives"),
        (("In", "az2"), ("In", "az2"), "down"),
        (("NotIn", "az1", "az2"), ("In", "az3"), "down"),
    ],
)
def test_a_zone_id_is_the_same_zone_in_every_pool(first, second, verdict):
    key = "topology.k8s.aws/zone-id"
    pools = node_pool("a", (key, *first)), node_pool("b", (key, *second))
    assert judged(*web(), *pools)[0] == verdict


def test_zones_that_are_no_list_are_refused(tmp_path):
    pool = node_pool("a", (ZONE, "In"))
    pool["spec"]["template"]["spec"]["requirements"][0]["values"] = A
    saved(tmp_path, "app.yaml", *web(), pool)
    done = run(tmp_path, "check", "app.yaml")
    assert done.exit_code == 2
    assert "app.yaml:" in done.stderr and "values must be a list" in done.stderr


def test_described_nodes_win(tmp_path):
    file = saved(tmp_path, "nodes.yaml", *labelled("aabbcc"))
    assert judged(*web(), node_pool("a", (ZONE, "In", A)), nodes=file)[0] == "survives"


def test_the_pools_of_another_target_count_on_its_cluster_alone(tmp_path):
    saved(tmp_path, "pools.yaml", node_pool("a", (ZONE, "In", A)))
    saved(tmp_path, "app.yaml", *web())
    for cluster, verdict in (("main", "down"), ("other", "survives")):
        (tmp_path / ".reslint.yaml").write_text(
            "profile: eks\nclusters: {main: {}, other: {}}\ntargets:\n"
            f"- {{path: app.yaml, cluster: main}}\n- {{path: pools.yaml, cluster: {cluster}}}\n"
        )
        report = json.loads(run(tmp_path, "check", "app.yaml", "--format=json").stdout)
        assert report["workloads"][0]["verdict"] == verdict


def machine_set(name, replicas, provider, role="worker", **spec):
    labels = {"machine.openshift.io/cluster-api-machine-role": role}
    template = {
        "metadata": {"labels": labels},
        "spec": {"providerSpec": {"value": provider}, **spec},
    }
    fields = {"replicas": replicas, "template": template}
    return other("machine.openshift.io/v1beta1", "MachineSet", name, spec=fields)


def on_aws(replicas, zones=IRELAND, **more):
    return [machine_set(z, replicas, {"placement": {"availabilityZone": z}}, **more) for z in zones]


def autoscalers(least, most):
    return [
        other(
            "autoscaling.openshift.io/v1beta1",
            "MachineAutoscaler",
            zone,
            spec={
                "minReplicas": least,
                "maxReplicas": most,
                "scaleTargetRef": {"kind": "MachineSet", "name": zone},
            },
        )
        for zone in IRELAND
    ]


SCALER = other("autoscaling.openshift.io/v1", "ClusterAutoscaler", "default")


@pytest.mark.parametrize(
    ("objects", "errors", "is_warned"),
    [
        (on_aws(3), [], False),
        (on_aws(1), ["pool-capacity"], False),
        (on_aws(9, [A]), ["zone-pinned"], False),
        ([*on_aws(None), *autoscalers(3, 6)], [], False),
        ([*on_aws(3), *autoscalers(1, 6), SCALER], [], True),
        ([*on_aws(1), *autoscalers(1, 6)], ["pool-capacity"], False),
        (on_aws(1, [A], role="infra"), [], False),
        (on_aws(1, [A], taints=GPU), [], False),
        (on_aws(1, ["${ZONE}"]), [], False),
    ],
)
def test_machine_sets(objects, errors, is_warned):
    _, found, warnings = judged(*web(), *objects, profile="openshift")
    assert (found, "pool-capacity" in warnings) == (errors, is_warned)


def test_machine_sets_lend_the_application_no_namespace():
    objects, sets = web(), on_aws(3)
    for made in objects:
        made["metadata"].pop("namespace", None)
    for made in sets:
        made["metadata"]["namespace"] = "openshift-machine-api"
    report = api.lint(text=dump(*objects, *sets))
    assert report.results[0].workload.namespace == "default"
    assert not any("without a namespace" in note for note in report.notes)


@pytest.mark.parametrize(
    ("provider", "zones"),
    [
        (lambda n: {"zone": f"us-east1-{n}"}, ("us-east1-1", "us-east1-2")),
        (lambda n: {"zone": str(n), "location": "eastus"}, ("eastus-1", "eastus-2")),
        (lambda n: {"availabilityZone": f"az{n}"}, ("az1", "az2")),
        (lambda n: {"numCPUs": 4}, ()),
    ],
)
def test_the_zone_of_each_provider(provider, zones):
    sets = [machine_set(f"set-{number}", 4, provider(number)) for number in (1, 2)]
    report = api.lint(text=dump(*web(), *sets))
    assert tuple(report.results[0].outcome.zone_loss) == zones
    assert report.results[0].outcome.states.cluster.nodes == 8
    assert "MachineSet set-1" in report.clusters[0]
