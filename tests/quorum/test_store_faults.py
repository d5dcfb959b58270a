"""The mistakes in how a data store is set up, and the near misses."""

import pytest

from reslint.api import lint
from tests.quorum.manifests import (
    CLAIMS,
    RAFT,
    apart,
    as_text,
    container,
    etcd_members,
    findings,
    resource,
    servers,
    severities,
    spread,
    strimzi,
    vault,
)

MEMBERS = {"ETCD_INITIAL_CLUSTER": etcd_members(3)}
POD_NAME = {"fieldRef": {"fieldPath": "metadata.name"}}
SCRATCH = {"volumes": [{"name": "data", "emptyDir": {}}]}
JOINS = 'storage "raft" {\n retry_join { leader_api_addr = "http://db-0" }\n path = "/data"\n}'


def service(name="peers", **spec):
    spec = {"selector": {"app": "db"}, "ports": [{"port": 1}], **spec}
    return resource("v1", "Service", name, spec=spec)


def get(path):
    return {"httpGet": {"path": path, "port": 1}}


def run(command):
    return {"exec": {"command": ["sh", "-c", command]}}


def mounts(**paths):
    return [{"name": name, "mountPath": path} for name, path in paths.items()]


def etcd(env=None, pod=None, spec=None, **fields):
    return servers(container("etcd", env=MEMBERS | (env or {}), **fields), pod=pod, **(spec or {}))


def probed(image, probe, files=None, **fields):
    return servers(container(image, readinessProbe=probe, **fields), files)


@pytest.mark.parametrize(
    ("objects", "fires"),
    [
        (etcd(readinessProbe=get("/health")), True),
        (etcd(readinessProbe=get("/readyz")), True),
        (etcd(startupProbe=run("etcdctl endpoint health")), True),
        (etcd(readinessProbe=get("/health?serializable=true")), False),
        (etcd(readinessProbe=get("/readyz?exclude=linearizable_read")), False),
        (etcd(readinessProbe=get("/livez")), False),
        (etcd(readinessProbe=get("/health"), spec={"podManagementPolicy": "Parallel"}), False),
        (probed("rabbitmq", run("rabbitmq-diagnostics check_running")), True),
        (probed("rabbitmq", run("rabbitmq-diagnostics ping")), False),
        (probed("rabbitmq", get("/api/health"), env={"RABBITMQ_FORCE_BOOT": "yes"}), False),
        (
            probed("zookeeper", run("/config/a.sh"), {"a.sh": "zkServer.sh status"}, ports=[3888]),
            True,
        ),
        (probed("zookeeper", run("echo ruok | nc localhost 2181"), ports=[3888]), False),
        (probed("nats", get("/healthz"), args=["-js"]), True),
        (probed("nats", get("/healthz?js-server-only=true"), args=["-js"]), False),
        (probed("nats", get("/healthz")), False),
        (probed("cockroach", get("/health?ready=1"), args=["--join=db"]), True),
    ],
)
def test_an_ordered_start(objects, fires):
    assert len(findings("quorum-start", objects)) == fires


@pytest.mark.parametrize(
    ("services", "fires", "has_fix"),
    [
        ([service(clusterIP="None")], True, False),
        ([service(clusterIP="None"), service("clients")], True, True),
        ([service(clusterIP="None", publishNotReadyAddresses=True)], False, False),
        ([service("etcd", clusterIP="None")], False, False),
    ],
)
def test_hidden_peers(services, fires, has_fix):
    objects = etcd(readinessProbe=get("/health"), spec={"podManagementPolicy": "Parallel"})
    found = findings("quorum-start", [*objects, *services])
    assert [bool(finding.fix) for finding in found] == [has_fix] * fires


DATA_DIR = {"ETCD_DATA_DIR": "/data/etcd"}
ON_THE_NODE = {"volumes": [{"name": "data", "hostPath": {"path": "/srv"}}]}


@pytest.mark.parametrize(
    ("objects", "fires"),
    [
        (etcd(), True),
        (etcd(DATA_DIR, SCRATCH, volumeMounts=mounts(data="/data")), True),
        (etcd(DATA_DIR, None, CLAIMS, volumeMounts=mounts(data="/var/lib/etcd")), True),
        (etcd(DATA_DIR, None, CLAIMS, volumeMounts=mounts(data="/data/")), False),
        (etcd(DATA_DIR, SCRATCH, CLAIMS, volumeMounts=mounts(data="/data")), False),
        (etcd(DATA_DIR, None, CLAIMS, volumeMounts=mounts(data="/data/etcd/member")), False),
        (etcd(DATA_DIR, ON_THE_NODE, volumeMounts=mounts(data="/data")), False),
        (etcd({}, None, CLAIMS, volumeMounts=mounts(data="/anywhere")), False),
        (vault(JOINS), True),
        (servers(container("redis-sentinel")), False),
        (servers(container("mongo", args=["--replSet=a"]), replicas=1), False),
    ],
)
def test_where_the_log_lies(objects, fires):
    assert len(findings("quorum-storage", objects)) == fires


def kafka(replicas=3, files=None, command=None, roles="broker", **settings):
    env = {f"KAFKA_{key}": value for key, value in settings.items()}
    return servers(
        container("kafka", command, env | {"KAFKA_PROCESS_ROLES": roles}), files, replicas
    )


def parts(*ids):
    specs = ({"name": f"db-{n}", "replicas": 1} for n in range(len(ids)))
    return [
        o
        for id_, spec in zip(ids, specs, strict=True)
        for o in etcd({"ETCD_NAME": id_}, None, spec)
    ]


def initialising(script, config=JOINS):
    objects = vault(config)
    objects[0]["spec"]["template"]["spec"]["containers"][0]["lifecycle"] = {
        "postStart": run(script)
    }
    return objects


@pytest.mark.parametrize(
    ("objects", "fires"),
    [
        (etcd({"ETCD_NAME": "db"}), True),
        (etcd(args=["--name=db"]), True),
        (etcd({"ETCD_NAME": POD_NAME}), False),
        (etcd({"ETCD_NAME": "db", "POD": POD_NAME}, args=["--name=$(POD)"]), False),
        (etcd({"ETCD_NAME": "db"}, command="export ETCD_NAME=$HOSTNAME; exec etcd"), False),
        (etcd({"ETCD_NAME": "db"}, command=["/in/the/image.sh"]), False),
        (etcd(command="if first; then etcd --name a; else etcd --name $HOSTNAME; fi"), False),
        (parts("a", "a", "c"), True),
        (parts("a", "b", "c"), False),
        (vault('storage "raft" { node_id = "HOSTNAME" }'), False),
        (kafka(NODE_ID="1"), True),
        (kafka(files={"server.properties": "node.id=1"}), True),
        (kafka(3, {"a.properties": "node.id=0"}, "sed -i s/0/$N/ a; kafka-server-start.sh"), False),
        (kafka(1, NODE_ID="1"), False),
        (kafka(BROKER_ID="-1"), False),
        (vault('storage "raft" { node_id = "vault" }'), True),
        (vault(env={"VAULT_RAFT_NODE_ID": POD_NAME}), False),
        (initialising("sleep 5; vault operator init"), True),
        (initialising("vault status || vault operator init", RAFT), True),
        (initialising("vault status || vault operator init"), False),
        (initialising('if [ "$HOSTNAME" = db-0 ]; then vault operator init; fi'), False),
        (initialising("vault operator init -status"), False),
        (initialising("echo run vault operator init"), False),
    ],
)
def test_pods_that_never_form_one_cluster(objects, fires):
    assert len(findings("quorum-formation", objects)) == fires


def scaled(objects, most=5, **spec):
    target = {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db"}
    spec |= {"scaleTargetRef": target, "minReplicas": 3, "maxReplicas": most}
    return [*objects, resource("autoscaling/v2", "HorizontalPodAutoscaler", spec=spec)]


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        (scaled(vault()), ["error"]),
        (scaled(etcd()), ["error"]),
        (scaled(vault(), behavior={"scaleDown": {"selectPolicy": "Disabled"}}), ["warning"]),
        (scaled(vault(), 3), []),
        (scaled(kafka()), []),
        (scaled(kafka(roles="controller", CONTROLLER_QUORUM_VOTERS="0@a:1,1@b:1,2@c:1")), []),
    ],
)
def test_voters_under_an_autoscaler(objects, expected):
    assert severities("quorum-autoscaled", objects) == expected


def copies(image, files=None, spec=None, **fields):
    objects = servers(container(image, **fields), files, pod=apart() | spread(), **(spec or {}))
    return [*objects, service()]


SETS_UP = {"containers": [container("mysql", "mysql -h db-1 -e 'START REPLICA'")]}


@pytest.mark.parametrize(
    ("objects", "fires"),
    [
        *((copies(image), True) for image in ("postgres", "mysql", "mariadb", "mongo")),
        (copies("minio", args=["server", "/data"]), True),
        (copies("redis", spec=CLAIMS), True),
        (copies("redis"), False),
        (copies("redis", spec=CLAIMS, args=["--replicaof", "primary", "6379"]), False),
        (copies("postgres", command="pg_basebackup -h db-0; exec postgres"), False),
        (copies("postgres", command=["/own/start.sh"]), False),
        (copies("postgresql", env={"POSTGRESQL_REPLICATION_MODE": "slave"}), False),
        (copies("postgresql-repmgr"), False),
        (copies("spilo"), False),
        (copies("mysql", {"my.cnf": "log-bin"}), False),
        (copies("mongo", command=["mongos", "--configdb=a"]), False),
        (
            [*copies("mysql"), resource("batch/v1", "Job", spec={"template": {"spec": SETS_UP}})],
            False,
        ),
        ([*copies("postgres")[:2], service(clusterIP="None")], True),
        ([*copies("postgres")[:2], service(clusterIP="None", ports=[])], True),
        ([*copies("rabbitmq")[:2], service(clusterIP="None")], True),
        ([*copies("redis")[:2], service(clusterIP="None")], False),
        ([*copies("postgres")[:2], service(ports=[{"name": "metrics", "port": 1}])], False),
        (copies("postgres")[::2], False),
    ],
)
def test_copies_that_do_not_replicate(objects, fires):
    report = lint(text=as_text(objects), profile="three-zone")
    found = [f.rule for f in report.findings if f.rule.startswith("replica")]
    assert found == ["replication-missing"] * fires
    assert not fires or report.results[0].verdict == "at-risk"


SOUND = {"DEFAULT_REPLICATION_FACTOR": "3", "MIN_INSYNC_REPLICAS": "2"}


def cluster(brokers=3, **config):
    config = {"default.replication.factor": 3, "min.insync.replicas": 2, **config}
    pool = strimzi("KafkaNodePool", replicas=brokers, roles=["broker"])
    return [strimzi("Kafka", kafka={"config": config}), pool]


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        (kafka(**SOUND), []),
        (kafka(), ["warning"]),
        (kafka(AUTO_CREATE_TOPICS_ENABLE="false"), []),
        (kafka()[:1], []),
        (kafka(1, OFFSETS_TOPIC_REPLICATION_FACTOR="1"), []),
        (kafka(roles="controller", OFFSETS_TOPIC_REPLICATION_FACTOR="1"), []),
        (kafka(OFFSETS_TOPIC_REPLICATION_FACTOR="1"), ["error"]),
        (kafka(TRANSACTION_STATE_LOG_MIN_ISR="3", **SOUND), ["error"]),
        (kafka(files={"s.properties": "min.insync.replicas=3"}), ["error"]),
        (kafka(2, DEFAULT_REPLICATION_FACTOR="2", CONTROLLER_QUORUM_VOTERS="0@c:1"), ["error"]),
        (kafka(2, DEFAULT_REPLICATION_FACTOR="2"), []),
        (cluster(), []),
        (cluster(**{"min.insync.replicas": "3"}), ["error"]),
        ([*cluster(), strimzi("KafkaTopic")], []),
        ([*cluster(), strimzi("KafkaTopic", replicas=1)], ["error"]),
        ([*cluster(), strimzi("KafkaTopic", replicas=2)], ["error"]),
        ([*cluster(), strimzi("KafkaTopic", replicas=2, config={"min.insync.replicas": 1})], []),
        ([*cluster(1), strimzi("KafkaTopic", replicas=1)], []),
        ([strimzi("KafkaTopic", replicas=1)], ["error"]),
    ],
)
def test_kafkas_copies(objects, expected):
    assert severities("kafka-replication", objects) == expected


@pytest.mark.parametrize(("storage", "fires"), [("ephemeral", True), ("persistent-claim", False)])
def test_strimzis_controllers_need_volumes(storage, fires):
    pool = strimzi("KafkaNodePool", replicas=3, roles=["controller"], storage={"type": storage})
    assert len(findings("quorum-storage", [cluster()[0], pool])) == fires
