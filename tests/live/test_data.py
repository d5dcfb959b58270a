"""What a drain costs a store's data: its spare copies, and a voter's log."""

import pytest

from tests.live.objects import (
    BLOCKED,
    OUTAGE,
    ZONE,
    apart,
    budget,
    etcd,
    nodes,
    owned_by,
    pod,
    running,
    sized,
    thing,
    workload,
)

SITE = nodes("a1 a2 b1 b2 c1 c2")
QUORUM = "live-drain-quorum"


def brokers(pools, copies=3, in_sync=2):
    spec = running(
        "apache/kafka",
        KAFKA_PROCESS_ROLES="broker",
        KAFKA_CONTROLLER_QUORUM_VOTERS="0@controller:9093",
        KAFKA_DEFAULT_REPLICATION_FACTOR=str(copies),
        KAFKA_MIN_INSYNC_REPLICAS=str(in_sync),
        KAFKA_TRANSACTION_STATE_LOG_MIN_ISR=str(in_sync),
    )
    return [
        made
        for n, on in enumerate(pools.split(","))
        for made in workload(on, f"k{n}", "StatefulSet", spec=spec, labels={"app": "k"})
    ]


def shortages(run):
    return sum("for its data" in found["message"] for found in run.data["findings"])


@pytest.mark.parametrize(
    ("objects", "is_short"),
    [
        (brokers("a1 b1 b2"), False),
        (brokers("a1 b1 b2!"), True),
        (brokers("a1 a1 b1"), True),
        (brokers("a1 a2, b1 b2"), False),
        (brokers("a1 a2, b1 b2!"), True),
        (brokers("a1, b1, c1"), False),
        (brokers("a1, b1, c1!"), True),
        (brokers("a1, a1, c1"), True),
        (brokers("a2, b1!, c1!"), False),
        (brokers("a1, a1, c1", in_sync=1), False),
        (brokers("a1, a1, c1!", in_sync=1), True),
        (brokers("a1 b1 c1", in_sync=3), False),
        (brokers("a1 a1 c1", in_sync=3), True),
        (brokers("a1 a1 c1", copies=1, in_sync=1), True),
        (brokers("a1, a1", copies=2, in_sync=1), True),
        ([*brokers("a1, a1, c1"), budget(app="k", maxUnavailable=1)], False),
        ([*brokers("a1 b1, a1 c1"), budget(app="k", maxUnavailable=1)], False),
        ([*brokers("a1 b1, a1 c1"), budget(app="k", maxUnavailable=2)], True),
    ],
)
def test_kafka_can_spare_only_as_many_brokers_as_copies(drain, objects, is_short):
    run = drain(*objects, cluster=SITE)
    assert (run.errors, shortages(run)) == ({OUTAGE} if is_short else set(), is_short)


def operated(api_version, kind, name, spec, on, labels):
    owners = owned_by(kind, name, api_version)
    pods = (pod(f"{name}-{n}", at, owners, labels) for n, at in enumerate(on.split()))
    return [thing(api_version, kind, name, spec, labels=labels), *pods]


@pytest.mark.parametrize(
    ("on", "is_short"),
    [("a1 a1 b1 b2 c1 c2", False), ("a1 a2! b1 b2 c1 c2", False), ("a1 a2 b1! b2 c1 c2", True)],
)
def test_racks_spare_more_brokers_only_within_one_zone(drain, on, is_short):
    version, cluster = "kafka.strimzi.io/v1beta2", {"strimzi.io/cluster": "k"}
    config = {"default.replication.factor": 3, "min.insync.replicas": 2}
    kafka = thing(
        version, "Kafka", "k", {"kafka": {"config": config, "rack": {"topologyKey": ZONE}}}
    )
    labels = cluster | {"strimzi.io/pool-name": "p", "strimzi.io/name": "k-kafka"}
    spec = {"replicas": 6, "roles": ["broker"]}
    pool = operated(version, "KafkaNodePool", "p", spec, on, labels)
    assert shortages(drain(kafka, *pool, cluster=SITE)) == is_short


def vmstorage(on, copies, name="vm"):
    spec = {"replicationFactor": copies, "vmstorage": {"replicaCount": len(on.split())}}
    labels = {"app.kubernetes.io/name": "vmstorage", "app.kubernetes.io/instance": name}
    return operated("operator.victoriametrics.com/v1beta1", "VMCluster", name, spec, on, labels)


@pytest.mark.parametrize(
    ("objects", "is_short"),
    [
        (vmstorage("a1 b1 c1", 1), False),
        (vmstorage("a1 b1 c1!", 2), True),
        (vmstorage("a1 a1 c1", 2), True),
        (vmstorage("a1 a1 c1", 3), False),
        ([*vmstorage("a1 b1 c1", 2), *vmstorage("a1 b1 c1", 2, "other")], False),
    ],
)
def test_victoriametrics_can_spare_only_as_many_pods_as_copies(drain, objects, is_short):
    run = drain(*objects, cluster=SITE)
    assert (run.errors, shortages(run)) == ({OUTAGE} if is_short else set(), is_short)


@pytest.mark.parametrize(("in_sync", "errors"), [(2, {OUTAGE}), (1, set())])
def test_a_preempted_broker_counts_with_the_drained_one(drain, in_sync, errors):
    objects = brokers("a1 c1 b1", in_sync=in_sync)
    objects[-1]["spec"]["containers"] = sized(3)["containers"]
    urgent = workload("a1", spec=sized(2, priority=9, nodeSelector={ZONE: "b"}))
    assert drain(*objects, *urgent, cluster=nodes("a1 b1 c1")).errors == errors


EMPTY, OF_THE_NODE = {"emptyDir": {}}, {"hostPath": {"path": "/srv/etcd"}}


def members(on, volume=EMPTY, spec=None, name="q", listed=None, **container):
    spec = (
        etcd(listed or len(on.split())) | {"volumes": [{"name": "data", **volume}]} | (spec or {})
    )
    mounts = [{"name": "data", "mountPath": "/data"}]
    spec["containers"][0] |= {"volumeMounts": mounts, "args": ["--data-dir=/data"], **container}
    return workload(on, name, "StatefulSet", spec=spec)


REJOINS = ["sh", "-c", "etcdctl member add $HOSTNAME; exec etcd --data-dir=/data"]


@pytest.mark.parametrize(
    ("objects", "errors", "warnings"),
    [
        (members("a1 b1 c1"), {QUORUM}, set()),
        (
            members("a1 b1 c1", spec=apart(ZONE, "q") | {"nodeSelector": {"a": "b"}}),
            {QUORUM},
            set(),
        ),
        (members("a1 a2 b1 b2 c1"), set(), {QUORUM}),
        (members("a2 b1 c1"), set(), set()),
        (members("a1 b1 c1", {"nfs": {"server": "files", "path": "/etcd"}}), set(), set()),
        (members("a1 b1 c1", command=REJOINS, args=[]), set(), set()),
        (members("a1 b1 c1", OF_THE_NODE), {QUORUM}, set()),
        # It waits for its node, and finds its log there.
        (
            members("a1 b1 c1", OF_THE_NODE, {"nodeSelector": {"kubernetes.io/hostname": "a1"}}),
            set(),
            {"live-drain-pending"},
        ),
        (
            [m for on in ("a1", "b1", "c1") for m in members(on, name=on, listed=3)],
            {QUORUM},
            set(),
        ),
        ([*members("a1 a1 b1 b2 c1"), budget(app="q", maxUnavailable=1)], {BLOCKED}, {QUORUM}),
        (workload("a1 b1 c1", "q", "StatefulSet", spec=etcd(3)), {QUORUM}, set()),
        (workload("a1 a2 b1 b2 c1", "q", "StatefulSet", spec=etcd(5)), set(), {QUORUM}),
    ],
)
def test_etcd_refuses_a_member_that_comes_back_empty(drain, objects, errors, warnings):
    run = drain(*objects, cluster=SITE)
    assert (run.errors, run.warnings) == (errors, warnings)
    assert ("for good" in run.text) == (QUORUM in errors | warnings)


def test_other_voters_copy_the_log_again(drain):
    spec = running("zookeeper", ZOO_SERVERS="server.1=a:1:2 server.2=b:1:2 server.3=c:1:2")
    run = drain(*workload("a1 b1 c1", "q", "StatefulSet", spec=spec), cluster=SITE)
    assert (run.votes, run.data["findings"]) == ([(3, 3)], [])


def test_a_lost_member_is_told_once(verify):
    run = verify([*SITE, *members("a1 b1 c1")], "--retire=a1")
    assert [found["rule"] for found in run.data["findings"]] == ["live-retire-quorum"]
    run = verify([*SITE, *members("a1 a1 c1")], "--without=a1")
    assert [found["rule"] for found in run.data["findings"]] == [QUORUM]
