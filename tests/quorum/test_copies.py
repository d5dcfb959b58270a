"""Where a store keeps its data and its copies, and stores that have a set for each zone."""

import pytest

from reslint.api import lint
from tests.quorum.manifests import (
    CLAIMS,
    ZONE,
    apart,
    as_text,
    container,
    etcd_members,
    findings,
    resource,
    servers,
    spread,
    strimzi,
)

THREE, TWO = "three-zone", "kapsule"
ZONES = ("eu-west-1a", "eu-west-1b", "eu-west-1c")
PER_POD = {"fieldRef": {"fieldPath": "metadata.name"}}
ENSEMBLE = {"ZOO_SERVERS": " ".join(f"server.{n}=db-{n}:2888:3888" for n in range(3))}
ETCD = {"ETCD_INITIAL_CLUSTER": etcd_members(3)}
CONTROLLER = {"KAFKA_PROCESS_ROLES": "controller"}
CONFLUENT = {"ZOOKEEPER_SERVERS": ";".join(f"db-{n}:2888:3888" for n in range(3))}
SEEDS = {"discovery.seed_hosts": "peers"}
SERVICE = resource("v1", "Service", spec={"selector": {"app": "db"}, "ports": [{"port": 1}]})


def verdicts(objects, profile=THREE):
    report = lint(text=as_text(objects), profile=profile)
    assert not report.errors
    return {result.survival.verdict for result in report.results}


def stock(image, folder, env=None, **fields):
    mounts = [{"name": "data", "mountPath": folder}]
    return servers(
        container("", env=env, volumeMounts=mounts, **fields) | {"image": image}, **CLAIMS
    )


def kafka(copies=3, in_sync=2, rack=None):
    env = {
        "KAFKA_ZOOKEEPER_CONNECT": "zk:2181",
        "KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR": str(copies),
        "KAFKA_MIN_INSYNC_REPLICAS": str(in_sync),
    }
    return container("kafka", env=env | ({"KAFKA_BROKER_RACK": rack} if rack else {}))


def in_each_zone(main_of, replicas, zones=ZONES):
    return [
        made
        for n, zone in enumerate(zones)
        for made in servers(
            main_of(zone), replicas=replicas, name=f"db{n}", pod={"nodeSelector": {ZONE: zone}}
        )
    ]


@pytest.mark.parametrize(
    ("main", "pods", "profile", "verdict"),
    [
        (kafka(), 3, THREE, "survives"),
        (kafka(), 6, THREE, "at-risk"),
        (kafka(rack="one"), 6, THREE, "at-risk"),
        (kafka(rack=PER_POD), 6, THREE, "survives"),
        (kafka(in_sync=1), 6, THREE, "survives"),
        (kafka(rack=PER_POD), 4, TWO, "at-risk"),
        (kafka(copies=4, rack=PER_POD), 6, TWO, "survives"),
        (kafka(copies=4), 6, TWO, "at-risk"),
    ],
)
def test_a_zone_may_hold_several_copies_of_a_partition(main, pods, profile, verdict):
    objects = servers(main, replicas=pods, pod=spread() | apart())
    assert verdicts(objects, profile) == {verdict}
    assert len(findings("replicas-capacity", objects, profile)) == (verdict != "survives")


@pytest.mark.parametrize(
    ("topic", "brokers", "has_racks", "verdict"),
    [
        ({}, 6, False, "survives"),
        ({"replicas": 2}, 6, False, "at-risk"),
        ({"config": {"min.insync.replicas": 2}}, 6, False, "at-risk"),
        ({"replicas": 2}, 6, True, "survives"),
        ({"replicas": 2}, 3, False, "survives"),
    ],
)
def test_a_zone_may_hold_the_copies_of_a_kafka_topic(topic, brokers, has_racks, verdict):
    [rule] = spread()["topologySpreadConstraints"]
    rule["labelSelector"] = {"matchLabels": {"strimzi.io/cluster": "db"}}
    settings = {"config": {"default.replication.factor": 3}}
    settings |= {"rack": {"topologyKey": ZONE}} if has_racks else {}
    template = {"pod": {"topologySpreadConstraints": [rule]}}
    objects = [
        strimzi("Kafka", kafka=settings),
        strimzi("KafkaNodePool", replicas=brokers, roles=["broker"], template=template),
        strimzi("KafkaTopic", "orders", **topic),
    ]
    assert verdicts(objects) == {verdict}
    named = ["KafkaTopic orders" in f.message for f in findings("replicas-capacity", objects)]
    assert named == [True] * (verdict != "survives")


def test_brokers_in_a_set_for_each_zone_need_racks():
    assert verdicts(in_each_zone(lambda zone: kafka(rack=zone), 2)) == {"survives"}
    assert verdicts(in_each_zone(lambda zone: kafka(), 1)) == {"survives"}
    assert verdicts(in_each_zone(lambda zone: kafka(), 2)) == {"down"}


@pytest.mark.parametrize(
    ("copies", "pods", "verdict"),
    [(None, 3, "at-risk"), (1, 3, "at-risk"), (2, 3, "survives"), (2, 6, "at-risk")],
)
def test_victoria_metrics_spares_one_pod_fewer_than_it_has_copies(copies, pods, verdict):
    [rule] = spread()["topologySpreadConstraints"]
    rule["labelSelector"] = {"matchLabels": {"app.kubernetes.io/name": "vmstorage"}}
    spec = {"vmstorage": {"replicaCount": pods, "topologySpreadConstraints": [rule]}}
    spec |= {"replicationFactor": copies} if copies else {}
    made = resource("operator.victoriametrics.com/v1beta1", "VMCluster", spec=spec)
    assert verdicts([made]) == {verdict}


def search(roles):
    return container("elasticsearch", env={"discovery.seed_hosts": "peers", "node.roles": roles})


def eck(*roles):
    sets = [
        {
            "name": zone,
            "count": 1,
            "config": {"node.roles": [role]},
            "podTemplate": {"spec": {"nodeSelector": {ZONE: zone}}},
        }
        for zone, role in zip(ZONES, roles, strict=True)
    ]
    spec = {"version": "8.15.0", "nodeSets": sets}
    return [resource("elasticsearch.k8s.elastic.co/v1", "Elasticsearch", spec=spec)]


@pytest.mark.parametrize(
    ("objects", "verdict"),
    [
        (in_each_zone(lambda zone: search("data"), 1), "survives"),
        (in_each_zone(lambda zone: search("master"), 1), "survives"),
        (in_each_zone(lambda zone: search(f"data_{zone}"), 1), "down"),
        (in_each_zone(lambda zone: search("master"), 1, ZONES[:1] * 3), "down"),
        (eck("data", "data", "data"), "survives"),
        (eck("master", "master", "master"), "survives"),
        (eck("data_hot", "data_warm", "data_cold"), "down"),
    ],
)
def test_sets_for_each_zone_are_judged_together_if_they_have_one_role(objects, verdict):
    assert verdicts(objects) == {verdict}
    if verdict == "survives":
        assert not findings("host-anti-affinity", objects)


@pytest.mark.parametrize(
    ("objects", "fires"),
    [
        (stock("mongo:7", "/var/lib/mongo", args=["--replSet=rs0"]), True),
        (stock("mongo:7", "/data/db", args=["--replSet=rs0"]), False),
        (stock("example/mongo:7", "/var/lib/mongo", args=["--replSet=rs0"]), False),
        (stock("mongo:7", "/data/configdb", args=["--replSet=rs0", "--configsvr"]), False),
        (stock("mongo:7", "/data/db", args=["--replSet=rs0", "--configsvr"]), True),
        (stock("apache/kafka", "/data", CONTROLLER), True),
        (stock("apache/kafka", "/data", CONTROLLER | {"KAFKA_LOG_DIR": "/data"}), False),
        (stock("confluentinc/cp-zookeeper", "/data", CONFLUENT), True),
        (stock("confluentinc/cp-zookeeper", "/var/lib/zookeeper/data", CONFLUENT), True),
        (stock("confluentinc/cp-zookeeper", "/var/lib/zookeeper", CONFLUENT), False),
        (stock("elasticsearch", "/data", SEEDS), True),
        (stock("elasticsearch", "/data", SEEDS | {"ES_SETTING_PATH_DATA": "/data"}), False),
        (stock("elasticsearch", "/data", SEEDS, args=["-Epath.data=/data"]), False),
        (stock("cockroach", "/data", command="ln -s /a /b; cockroach start --join=db"), False),
        (stock("cockroach", "/data", command="cockroach start --join=db -s /other"), True),
        (stock("docker.io/nats", "/data", args=["-js"]), True),
        (stock("docker.io/nats", "/data", args=["-js", "-sd", "/data"]), False),
        (stock("zookeeper", "/data", ENSEMBLE), True),
        (stock("zookeeper", "/data", ENSEMBLE | {"ZOO_DATA_LOG_DIR": "/data/log"}), False),
        (stock("etcd", "/data", ETCD, args=["--data-dir=/data", "--wal-dir=/wal"]), True),
        (stock("etcd", "/data", ETCD, args=["--data-dir=/data", "--wal-dir=/data/w"]), False),
        (stock("cockroach", "/data", args=["--join=db", "--store=type=mem,size=1G"]), True),
        (stock("cockroachdb/cockroach", "/data", args=["--join=db", "--store=/data"]), False),
    ],
)
def test_each_folder_of_the_log_must_last(objects, fires):
    assert len(findings("quorum-storage", objects)) == fires


@pytest.mark.parametrize(
    ("objects", "fires"),
    [
        (stock("zookeeper", "/data", ENSEMBLE), True),
        (stock("zookeeper", "/data", ENSEMBLE | {"ZOO_MY_ID": PER_POD}), False),
        (stock("zookeeper", "/data", ENSEMBLE, command="echo $N > myid; zkServer.sh"), False),
        (servers(container("consul", "consul agent -server -bootstrap")), True),
        (servers(container("consul", "consul agent -server -bootstrap-expect=1")), True),
        (servers(container("consul", "consul agent -server -bootstrap-expect 3")), False),
    ],
)
def test_pods_that_never_form_one_cluster(objects, fires):
    assert len(findings("quorum-formation", objects)) == fires


@pytest.mark.parametrize(
    ("main", "fires"),
    [
        (container("cockroach", args=["start-single-node"]), True),
        (container("cassandra"), True),
        (container("etcd"), True),
        (container("etcd", args=["grpc-proxy", "start"]), False),
        (container("zookeeper"), True),
        (container("rabbitmq"), True),
        (container("elasticsearch", env={"discovery.type": "single-node"}), True),
        (search("data"), False),
        (container("vault", env={"VAULT_LOCAL_CONFIG": 'storage "file" {}'}), True),
        (container("vault", env={"VAULT_LOCAL_CONFIG": 'storage "consul" {}'}), False),
        (container("vault", args=["agent"]), False),
    ],
)
def test_copies_of_a_single_server(main, fires):
    objects = [*servers(main, kind="Deployment"), SERVICE]
    assert len(findings("replication-missing", objects)) == fires


@pytest.mark.parametrize(
    ("version", "kind"),
    [("argoproj.io/v1alpha1", "Rollout"), ("apps.openshift.io/v1", "DeploymentConfig")],
)
def test_no_controller_of_plain_pods_makes_servers_replicate(version, kind):
    workload, config = servers(container("postgres"), kind=kind)
    assert findings("replication-missing", [workload | {"apiVersion": version}, config, SERVICE])


@pytest.mark.parametrize(
    ("image", "config"),
    [
        ("nats", "jetstream {store_dir: FOLDER}"),
        ("nats", 'jetstream { storeDir "FOLDER" }'),
        ("nats", "jetstream: {store: FOLDER, max_mem: 1G}"),
        ("mongo", "replSetName=rs0\ndbpath=FOLDER"),
        ("elasticsearch", "discovery.seed_hosts: a\npath:\n  logs: /logs\n  data: FOLDER"),
        ("cassandra", "seeds: a\ndata_file_directories:\n  - FOLDER"),
    ],
)
@pytest.mark.parametrize("folder", ["/data", "/other"])
def test_a_file_names_the_folder(image, config, folder):
    main = container(image) | {"image": image}
    main["volumeMounts"].append({"name": "data", "mountPath": "/data"})
    objects = servers(main, {"server.conf": config.replace("FOLDER", folder)}, **CLAIMS)
    assert len(findings("quorum-storage", objects)) == (folder != "/data")


def bitnami_rabbitmq(config="", **fields):
    env = {"RABBITMQ_PLUGINS": "rabbitmq_peer_discovery_k8s"} | fields.pop("env", {})
    main = container("bitnami/rabbitmq", env=env, **fields)
    main["volumeMounts"].append({"name": "password", "mountPath": "/secrets"})
    prepare = container("bitnami/rabbitmq", ". /opt/bitnami/scripts/liblog.sh; cp -r /a /b")
    pod = spread() | apart() | {"initContainers": [prepare | {"name": "prepare"}]}
    objects = servers(main, {"rabbitmq.conf": config}, pod=pod)
    password = {"name": "password", "secret": {"secretName": "elsewhere"}}
    objects[0]["spec"]["template"]["spec"]["volumes"].append(password)
    return objects


JOINS = {"postStart": {"exec": {"command": ["rabbitmqctl", "join_cluster", "rabbit@db-0"]}}}


@pytest.mark.parametrize(
    ("objects", "is_a_cluster"),
    [
        (bitnami_rabbitmq(), False),
        (bitnami_rabbitmq("cluster_name = shop"), False),
        (bitnami_rabbitmq("cluster_formation.peer_discovery_backend = k8s"), True),
        (bitnami_rabbitmq(env={"RABBITMQ_CLUSTER_NODE_NAME": "rabbit@db-0"}), True),
        (bitnami_rabbitmq("REDACTED"), True),
        (bitnami_rabbitmq("ENC[AES256_GCM,data:YQ==,type:str]"), True),
        (bitnami_rabbitmq(lifecycle=JOINS), True),
        (bitnami_rabbitmq(envFrom=[{"secretRef": {"name": "elsewhere"}}]), True),
        (servers(container("rabbitmq"), pod=spread() | apart()), False),
        (servers(container("etcd", ports=[2380]), pod=spread() | apart()), False),
        (servers(container("etcd", env=ETCD, ports=[2380]), pod=spread() | apart()), True),
        (servers(container("zookeeper", ports=[3888]), pod=spread() | apart()), False),
    ],
)
def test_a_plugin_or_a_port_forms_no_cluster(objects, is_a_cluster):
    assert (verdicts([*objects, SERVICE]) == {"survives"}) == is_a_cluster
    assert len(findings("replication-missing", [*objects, SERVICE])) == (not is_a_cluster)
