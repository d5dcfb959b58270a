"""The operators of data stores, VictoriaMetrics, Knative and Flagger. Model-labelled."""

import pytest
import yaml

import reslint_schemas
from reslint import api
from reslint.model.kube.constraints import HOSTNAME, REQUIRED, ZONE
from tests.model.kinds_support import budget, only, other, release, resource, workloads
from tests.support import reslint

GROUP_OF = {
    kind: group
    for group, kinds in reslint_schemas.load("operators/index").items()
    for kind in kinds
} | {"Canary": "flagger.app", "OperatorConfiguration": "acid.zalan.do"}
SPREAD = (
    "topologySpreadConstraints: "
    f"[{{maxSkew: 1, topologyKey: {ZONE}, whenUnsatisfiable: DoNotSchedule}}]"
)
XTRADB, MONGO, CRUNCHY = "PerconaXtraDBCluster", "PerconaServerMongoDB", "PostgresCluster"


def custom(kind, spec="", metadata=""):
    return other(f"{GROUP_OF[kind]}/v1", kind, spec, "x", metadata)


def knative(annotations=""):
    pod = "spec: {containers: [{image: a}]}"
    return custom("Service", f"template: {{metadata: {{annotations: {{{annotations}}}}}, {pod}}}")


def findings(*texts, rule=None):
    report = api.lint(text="---\n".join(texts), profile="three-zone")
    assert not report.errors
    return [finding for finding in report.findings if rule in (None, finding.rule)]


@pytest.mark.parametrize(
    ("kind", "spec", "floors"),
    [
        ("Elasticsearch", "nodeSets: [{name: a, count: 3}, {name: b}]", {"a": 3}),
        (XTRADB, "pxc: {size: 3}, haproxy: {size: 2}", {"pxc": 3}),
        (XTRADB, "pxc: {size: 5}, proxysql: {enabled: true, size: 2}", {"pxc": 5, "proxysql": 2}),
        (XTRADB, "pause: true, pxc: {size: 3}", {}),
        (
            MONGO,
            "replsets: [{size: 4, arbiter: {enabled: true, size: 1}}],"
            " sharding: {enabled: true, configsvrReplSet: {size: 3}, mongos: {size: 2}}",
            {"rs0": 4, "rs0-arbiter": 1, "cfg": 3, "mongos": 2},
        ),
        ("MongoDBCommunity", "members: 2, arbiters: 1", {None: 3}),
        ("postgresql", "numberOfInstances: 1, connectionPooler: {}", {"postgres": 1, "pooler": 2}),
        (CRUNCHY, "instances: [{}, {replicas: 2}]", {"00": 1, "01": 2}),
        (CRUNCHY, "shutdown: true, instances: [{}], proxy: {pgBouncer: {}}", {}),
        ("RabbitmqCluster", "override: {statefulSet: {spec: {replicas: 5}}}", {None: 5}),
        (
            "RedisCluster",
            "clusterSize: 3, redisFollower: {replicas: 6}",
            {"leader": 3, "follower": 6},
        ),
        ("RedisReplication", "clusterSize: 2, sentinel: {size: 3}", {"redis": 2, "sentinel": 3}),
        ("RedisSentinel", "", {None: 3}),
        ("RedisFailover", "", {"redis": 3, "sentinel": 3}),
        ("RedisFailover", "bootstrapNode: {host: a}", {"redis": 3}),
        (
            "VMCluster",
            "vmstorage: {}, vminsert: {replicaCount: 1, hpa: {minReplicas: 4, maxReplicas: 8}}",
            {"vmstorage": 1, "vminsert": 4},
        ),
    ],
)
def test_counts(kind, spec, floors):
    assert {w.component: w.floor for w in workloads(custom(kind, spec))} == floors


@pytest.mark.parametrize(
    "kind", ["Redis", "VMAgent", "VMAlert", "VMAlertmanager", "VMAuth", "Service"]
)
def test_a_default_of_one_pod_or_none_is_reported(kind):
    assert len(findings(custom(kind), rule="replicas-min")) == 1


@pytest.mark.parametrize(
    ("kind", "spec", "field"),
    [
        (XTRADB, "image: a", "spec.pxc.size"),
        (XTRADB, "pxc: {image: a}", "spec.pxc.size"),
        (XTRADB, "pxc: {size: 0}", None),
        (XTRADB, "pause: true", None),
        (MONGO, "image: a", "spec.replsets"),
        (MONGO, "replsets: [{name: a}]", "spec.replsets[0].size"),
        ("Elasticsearch", "nodeSets: []", "spec.nodeSets"),
        ("Elasticsearch", "nodeSets: [{name: a}]", "spec.nodeSets[0].count"),
        ("MongoDBCommunity", "type: ReplicaSet", "spec.members"),
        ("postgresql", "teamId: a", "spec.numberOfInstances"),
        (CRUNCHY, "postgresVersion: 17", "spec.instances"),
        ("VMCluster", "retentionPeriod: 1d", "spec.vmstorage"),
    ],
)
def test_a_count_that_has_no_default_must_be_set(kind, spec, field):
    found = [(f.rule, f"{field} is not set" in f.message) for f in findings(custom(kind, spec))]
    assert found == [("not-understood", True)] * bool(field)


@pytest.mark.parametrize(
    ("annotations", "bounds"),
    [
        ("", (0, None)),
        ("autoscaling.knative.dev/class: hpa.autoscaling.knative.dev", (1, None)),
        ("autoscaling.knative.dev/minScale: '3', autoscaling.knative.dev/max-scale: '5'", (3, 5)),
    ],
)
def test_knative_scales_by_its_annotations(annotations, bounds):
    workload = only(knative(annotations))
    assert (workload.floor, workload.ceiling) == bounds


def test_knative_needs_a_feature_for_a_spread():
    (finding,) = findings(knative(), rule="zone-spread")
    assert "kubernetes.podspec-topologyspreadconstraints" in finding.hint


@pytest.mark.parametrize(
    ("kind", "spec", "needed"),
    [
        (
            "Elasticsearch",
            "nodeSets: [{name: a, count: 2}, {name: b, count: 1, "
            " config: {node: {roles: [master]}}},"
            " {name: c, count: 4, config: {node.roles: []}},"
            " {name: d, count: 4, config: {node.master: false}}]",
            [(3, 2), (3, 2), None, None],
        ),
        (MONGO, "replsets: [{name: a, size: 3}, {name: b, size: 5}]", [(3, 2), (5, 3)]),
        (MONGO, "replsets: [{size: 4, arbiter: {enabled: true, size: 1}}]", [(5, 4), (5, 4)]),
        ("MongoDBCommunity", "members: 2, arbiters: 1", [(3, 2)]),
        ("RedisCluster", "clusterSize: 3", [(6, 5), (6, 5)]),
        ("RedisCluster", "clusterSize: 3, redisFollower: {replicas: 0}", [(3, 3)]),
        ("MariaDB", "replicas: 3, galera: {enabled: true}", [(3, 2)]),
        ("MariaDB", "replicas: 3, replication: {enabled: true}", [None]),
    ],
)
def test_voters_and_the_pods_that_they_need(kind, spec, needed):
    quorums = [workload.quorum for workload in workloads(custom(kind, spec))]
    assert [quorum and (quorum.voters, quorum.majority) for quorum in quorums] == needed


@pytest.mark.parametrize(
    ("version", "affinity", "keys"),
    [
        ("1.20.0", "", [HOSTNAME]),
        ("1.20.0", f"antiAffinityTopologyKey: {ZONE}", [ZONE]),
        ("1.15.0", f"antiAffinityTopologyKey: {ZONE}", [HOSTNAME]),
        ("1.20.0", "antiAffinityTopologyKey: rack", [HOSTNAME]),
        ("1.20.0", "antiAffinityTopologyKey: none", []),
        ("1.20.0", "advanced: {nodeAffinity: {}}", []),
    ],
)
def test_perconas_anti_affinity(version, affinity, keys):
    spec = f"crVersion: {version}, replsets: [{{size: 3, affinity: {{{affinity}}}}}]"
    assert [term.topology_key for term in only(custom(MONGO, spec)).pod.anti_affinity] == keys


def test_zalandos_anti_affinity_comes_from_its_configuration():
    cluster = custom("postgresql", "numberOfInstances: 2")
    settings = custom("OperatorConfiguration", metadata="namespace: operators")
    settings += "configuration: {kubernetes: {enable_pod_antiaffinity: true}}\n"
    assert not only(cluster).pod.anti_affinity
    assert only(cluster, settings).pod.anti_affinity[0].required


@pytest.mark.parametrize(("strict", "needed"), [("true", 2), ("false", None)])
def test_patroni_waits_for_a_standby_only_if_strict(strict, needed):
    modes = f"{{synchronous_mode: true, synchronous_mode_strict: {strict}}}"
    zalando = custom("postgresql", f"numberOfInstances: 2, patroni: {modes}")
    crunchy = custom(CRUNCHY, f"instances: [{{}}], patroni: {{dynamicConfiguration: {modes}}}")
    assert [only(text).pods_needed for text in (zalando, crunchy)] == [needed] * 2


@pytest.mark.parametrize(
    ("kind", "spec", "counts"),
    [
        (XTRADB, f"pxc: {{size: 3, {SPREAD}}}", True),
        ("VMAuth", SPREAD, True),
        (
            "RabbitmqCluster",
            "override: {statefulSet: {spec: {template: {spec: {" + SPREAD + "}}}}}",
            True,
        ),
        ("Elasticsearch", "nodeSets: [{name: a, count: 3, zoneAwareness: {}}]", True),
        ("MariaDB", SPREAD, False),
        ("postgresql", f"numberOfInstances: 2, {SPREAD}", False),
    ],
)
def test_a_spread_without_a_selector(kind, spec, counts):
    (spread,) = only(custom(kind, spec)).pod.spreads
    assert (spread.topology_key, spread.hard, spread.counts_self) == (ZONE, True, counts)


@pytest.mark.parametrize(
    ("kind", "spec", "requests"),
    [
        ("RabbitmqCluster", "", {"cpu": "1", "memory": "2Gi"}),
        ("RabbitmqCluster", "resources: {requests: {cpu: 2}}", {"cpu": "2"}),
        ("VMAuth", "resources: {limits: {cpu: 2}}", {"cpu": "2", "memory": "100Mi"}),
        ("VMAuth", "useDefaultResources: false", {}),
        (
            "postgresql",
            "numberOfInstances: 1, resources: {limits: {cpu: 2}}",
            {"cpu": "100m", "memory": "100Mi"},
        ),
        (
            "MongoDBCommunity",
            "members: 3, statefulSet: {spec: {template: {spec:"
            " {containers: [{name: mongod, resources: {requests: {memory: 450M}}}]}}}}",
            {"cpu": "1", "memory": "450M"},
        ),
    ],
)
def test_default_sizes(kind, spec, requests):
    container = only(custom(kind, spec)).pod.containers[0]
    assert {name: str(amount) for name, amount in container.requests.items()} == requests


@pytest.mark.parametrize(
    ("kind", "spec", "allowed"),
    [
        ("Elasticsearch", "nodeSets: [{name: a, count: 3}]", [1]),
        ("Elasticsearch", "nodeSets: [{name: a, count: 3}], podDisruptionBudget: {}", []),
        (XTRADB, "pxc: {size: 5, podDisruptionBudget: {minAvailable: 3}}", [2]),
        (CRUNCHY, "instances: [{replicas: 3}]", [2]),
        (CRUNCHY, "instances: [{replicas: 3, minAvailable: 0}]", []),
        ("RedisSentinel", "clusterSize: 5, pdb: {enabled: true}", [2]),
        ("MariaDB", "replicas: 3, galera: {enabled: true}", [1]),
        ("VMAlert", "replicaCount: 3", []),
    ],
)
def test_budgets(kind, spec, allowed):
    assert [budget.allowed() for budget in only(custom(kind, spec)).budgets] == allowed


@pytest.mark.parametrize(
    ("limit", "rules"), [(0, ["pdb-blocks-drain"]), (1, []), (3, ["pdb-too-weak"])]
)
def test_a_limit_in_the_resource_is_judged(limit, rules):
    text = custom("VMAuth", f"replicaCount: 3, podDisruptionBudget: {{maxUnavailable: {limit}}}")
    assert [finding.rule for finding in findings(text) if "pdb" in finding.rule] == rules


def test_strimzis_closed_budget_needs_the_drain_cleaner():
    kafka = resource("Kafka", "kafka: {template: {podDisruptionBudget: {maxUnavailable: 0}}}", "k")
    pools = [
        resource("KafkaNodePool", "replicas: 3", name, "labels: {strimzi.io/cluster: k}")
        for name in "ab"
    ]
    cleaner = (
        "apiVersion: admissionregistration.k8s.io/v1\nkind: ValidatingWebhookConfiguration\n"
        "metadata: {name: strimzi-drain-cleaner}\n"
    )
    assert len(findings(kafka, *pools, rule="pdb-blocks-drain")) == 1
    assert not findings(kafka, *pools, cleaner, rule="pdb-blocks-drain")


@pytest.mark.parametrize(("count", "fires"), [(3, False), (5, True)])
def test_rook_runs_one_mon_in_each_zone(count, fires):
    zones = "[{name: zone-a}, {name: zone-b}, {name: zone-c}]"
    text = resource("CephCluster", f"mon: {{count: {count}, zones: {zones}}}")
    assert bool(findings(text, rule="unschedulable")) is fires


def test_a_rollouts_anti_affinity_spares_its_own_revision():
    pod = "template: {metadata: {labels: {app: web}}, spec: {containers: [{name: a, image: a}]}}"
    text = resource(
        "Rollout", f"{pod}, strategy: {{canary: {{antiAffinity: {{{REQUIRED}: {{}}}}}}}}"
    )
    (term,) = only(text).pod.anti_affinity
    assert (term.selects_self, term.selects_other_revisions) == (False, True)
    assert "no podAntiAffinity" in findings(text, rule="host-anti-affinity")[0].message


def test_sets_that_are_each_held_to_a_zone():
    def held(zone):
        term = f"{{matchExpressions: [{{key: {ZONE}, operator: In, values: [zone-{zone}]}}]}}"
        return f"affinity: {{nodeAffinity: {{{REQUIRED}: {{nodeSelectorTerms: [{term}]}}}}}}"

    postgres = ", ".join(f"{{name: {zone}, {held(zone)}}}" for zone in "abc")
    search = ", ".join(
        f"{{name: {zone}, count: 1, podTemplate: {{spec: {{{held(zone)}}}}}}}" for zone in "abc"
    )
    texts = (
        custom(CRUNCHY, f"instances: [{postgres}]"),
        custom("Elasticsearch", f"nodeSets: [{search}]"),
    )
    rules = {finding.rule for finding in findings(*texts)}
    assert rules <= {"priority-class", "resource-requests", "host-anti-affinity"}


def test_each_component_calls_its_own():
    made = release(custom(XTRADB, "pxc: {size: 3}, haproxy: {enabled: true, size: 2}"))
    database, proxy = made.workloads
    assert made.services.find("default", "x-haproxy").workloads == (proxy,)
    assert [call.service.workloads for call in made.calls[proxy]] == [(database,)]
    assert not made.calls.get(database)


def test_a_fix_gives_rabbitmqs_override_the_containers_that_its_crd_requires(tmp_path):
    path = tmp_path / "mq.yaml"
    path.write_text(yaml.safe_dump(yaml.safe_load(custom("RabbitmqCluster", "replicas: 3"))))
    options = ("--profile", "three-zone", "--priority-class", "high", "--unsafe", "--write")
    reslint("fix", "mq.yaml", *options, cwd=tmp_path)
    cluster, *_ = yaml.safe_load_all(path.read_text())
    pod = cluster["spec"]["override"]["statefulSet"]["spec"]["template"]["spec"]
    assert (pod["containers"], pod["priorityClassName"]) == ([], "high")
    assert pod["topologySpreadConstraints"][0]["topologyKey"] == ZONE


def target(label="app: web", replicas=4, spread=""):
    selector = f"{{matchLabels: {{{label}}}}}"
    spreads = (
        spread and f"topologySpreadConstraints: [{{topologyKey: {ZONE}, labelSelector: {spread}}}]"
    )
    containers = "containers: [{name: a, image: a}]"
    pod = f"metadata: {{labels: {{{label}}}}}, spec: {{{containers}, {spreads}}}"
    spec = f"replicas: {replicas}, selector: {selector}, template: {{{pod}}}"
    return resource("Deployment", spec, "web")


def canary(more=""):
    return custom("Canary", f"targetRef: {{kind: Deployment, name: web}}, {more}")


@pytest.mark.parametrize(
    ("label", "selector", "counts"),
    [
        ("app: web", "{matchLabels: {app: web}}", True),
        ("app: web", "{matchExpressions: [{key: app, operator: In, values: [web]}]}", True),
        ("app: shop", "{matchLabels: {app: shop}}", False),
        ("app: shop", "{matchLabels: {app: shop-primary}}", True),
    ],
)
def test_flagger_rewrites_a_selector_only_on_its_targets_name(label, selector, counts):
    assert only(target(label, spread=selector), canary()).pod.spreads[0].counts_self is counts


def test_hints_for_flagger_name_the_primary_only_outside_the_template():
    hints = {finding.rule: finding.hint for finding in findings(target(), canary())}
    assert "app: web-primary" in hints["pdb-missing"]
    assert "app: web}" in hints["zone-spread"]


def test_budgets_and_services_beside_a_canary():
    service = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n"
    service += "spec: {selector: {app: web}, ports: [{port: 80}]}\n"
    texts = (
        target(replicas=0),
        canary(),
        service,
        budget("app: web"),
        budget("app: web-primary", "p"),
    )
    made = release(*texts)
    (primary,) = made.workloads
    assert (primary.floor, [budget.name for budget in primary.budgets]) == (1, ["p"])
    assert made.services.find("default", "web").workloads == (primary,)
    assert not findings(*texts, rule="selects-nothing")


@pytest.mark.parametrize(
    ("reference", "floor"),
    [
        ("", 4),
        ("autoscalerRef: {name: web}", 2),
        ("autoscalerRef: {name: web, primaryScalerReplicas: {minReplicas: 6}}", 6),
    ],
)
def test_the_primarys_autoscaler(reference, floor):
    autoscaler = (
        "apiVersion: autoscaling/v2\nkind: HorizontalPodAutoscaler\nmetadata: {name: web}\n"
        "spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 9}\n"
    )
    assert only(target(), canary(reference), autoscaler).floor == floor


def test_the_sets_of_one_quorum_are_told_apart():
    (finding,) = findings(custom("RedisCluster", "clusterSize: 3"), rule="quorum-placement")
    assert "leader and follower" in finding.hint


@pytest.mark.parametrize(
    ("kind", "spec"),
    [("RedisFailover", ""), ("RedisReplication", "clusterSize: 2, sentinel: {size: 3}")],
)
def test_redis_needs_its_sentinels_to_fail_over(kind, spec):
    made = release(custom(kind, spec))
    redis, sentinel = made.workloads
    assert [call.service.workloads for call in made.calls[redis]] == [(sentinel,)]
