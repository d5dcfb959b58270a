"""Each data store is judged by its own arithmetic, and users can describe more."""

import json
import re

import jsonschema
import pytest
import yaml

import reslint_schemas
from reslint.api import lint
from reslint.errors import InputError
from reslint.model.programs.store_images import may_be_a_store
from reslint.model.programs.stores import Store, shipped_stores
from tests.quorum.manifests import (
    PLACED,
    ZONE,
    apart,
    as_text,
    container,
    findings,
    release_of,
    resource,
    servers,
    spread,
    verdicts,
)
from tests.support import SHARED, reslint, reslint_json

PER_POD = {"fieldRef": {"fieldPath": "metadata.annotations['zone']"}}
TWO_ZONES = "scaleway-multi-az"


def placed(image, pods, **fields):
    return servers(container(image, **fields), replicas=pods, pod=PLACED)


def redis(pods, replicas):
    return placed("redis-cluster", pods, env={"REDIS_CLUSTER_REPLICAS": str(replicas)})


def minio(pods, *pools, **env):
    pools = pools or [f"http://db-{{0...{pods - 1}}}.db/data"]
    return placed("minio", pods, args=["server", *pools], env=env)


def cassandra(snitch, **env):
    env |= {"CASSANDRA_SEEDS": "db", "CASSANDRA_ENDPOINT_SNITCH": snitch}
    return placed("cassandra", 6, env=env)


def cockroach(pods, *flags):
    return placed("cockroach", pods, args=["start", "--join=db-0.db", *flags])


def mongo(pods, name="db", pod=PLACED, **spec):
    main = container("mongo", args=["--replSet", "rs0"])
    return servers(main, replicas=pods, name=name, pod=pod, **spec)


def rules(objects, profile="three-zone"):
    found = lint(
        text=as_text(objects), profile=profile, ignore=["quorum-storage", "replicas-min"]
    ).findings
    return [f.rule for f in found if f.rule.startswith(("quorum-", "replicas-", "not-"))]


@pytest.mark.parametrize(
    ("objects", "spares", "on_three_zones"),
    [
        (redis(3, 0), 0, "down"),
        (redis(6, 0), 0, "down"),
        (redis(6, 1), 1, "at-risk"),
        (redis(15, 2), 2, "at-risk"),
        (minio(3), 1, "survives"),
        (minio(4), 1, "at-risk"),
        (minio(6), 2, "survives"),
        (minio(6, MINIO_STORAGE_CLASS_STANDARD="EC:1"), 1, "down"),
        (minio(12), 4, "survives"),
        (minio(16), 4, "down"),
        (minio(4, "http://db-{0...3}.db/data{1...4}"), 1, "at-risk"),
        (minio(2, "http://db-{0...1}.db/data{1...2}"), 0, "at-risk"),
        (minio(12, "http://db-{0...5}.db/data", "http://db-{6...11}.db/data"), 2, "at-risk"),
        (cockroach(3), 1, "survives"),
        (cockroach(6), 1, "at-risk"),
        (cockroach(6, "--locality=region=a,zone=a"), 1, "at-risk"),
        (cockroach(6, "--locality=zone=$(cat /zone)"), 2, "survives"),
        (placed("cassandra", 6, env={"CASSANDRA_SEEDS": "db"}), 1, "at-risk"),
        (
            placed("cassandra", 6, env={"CASSANDRA_SEEDS": "db", "CASSANDRA_RACK": PER_POD}),
            1,
            "at-risk",
        ),
        (cassandra("GossipingPropertyFileSnitch", CASSANDRA_RACK=PER_POD), 2, "survives"),
        (cassandra("SimpleSnitch", CASSANDRA_RACK=PER_POD), 1, "at-risk"),
        (cassandra("Ec2Snitch"), 2, "survives"),
        (placed("scylladb", 6, env={"SCYLLADB_SEEDS": "db"}), 1, "at-risk"),
        (mongo(3), 1, "survives"),
        (mongo(9), 3, "survives"),
        (mongo(11), 3, "at-risk"),
        (placed("nats", 3, args=["--jetstream"]), 1, "survives"),
    ],
)
def test_what_each_store_can_spare(objects, spares, on_three_zones):
    assert release_of(objects).workloads[0].quorum.tolerates == spares
    assert verdicts(objects) == [on_three_zones]
    assert len(rules(objects)) == (on_three_zones != "survives")
    assert verdicts(objects, TWO_ZONES) != ["survives"]
    assert len(rules(objects, TWO_ZONES)) == 1


def test_copies_in_three_zones_do_not_survive_two_nodes_in_different_ones():
    text = as_text(cockroach(6, "--locality=zone=$(cat /zone)"))
    options = ("--profile", "three-zone", "--lose", "node:2")
    (workload,) = reslint_json("simulate", "-", *options, stdin=text)["workloads"]
    assert workload["verdict"] == "at-risk"


def test_a_job_tells_the_replicas_of_a_redis_cluster():
    objects = placed("redis", 6, args=["--cluster-enabled", "yes"])
    main = container("redis", "redis-cli --cluster create db-0:6379 --cluster-replicas 1")
    job = resource("batch/v1", "Job", spec={"template": {"spec": {"containers": [main]}}})
    assert verdicts(objects, "single-site") == ["unknown"]
    assert verdicts([*objects, job], "single-site") == ["survives"]


@pytest.mark.parametrize(
    ("objects", "way_out"), [(mongo(3), "for an arbiter"), (minio(4), "third zone;")]
)
def test_two_zones_are_told_the_way_out(objects, way_out):
    (finding,) = findings("quorum-placement", objects, TWO_ZONES)
    assert way_out in finding.hint and finding.severity == "warning"


@pytest.mark.parametrize(
    ("objects", "voters"),
    [
        ([*mongo(2), *mongo(1, "db-arbiter")], [3, 3]),
        ([o for name in "abc" for o in mongo(1, name, serviceName="db")], [3, 3, 3]),
        ([*mongo(3, "a", serviceName="a"), *mongo(3, "b", serviceName="b")], [3, 3]),
        ([o for name in "abc" for o in mongo(1, name, serviceName=name)], [None] * 3),
    ],
)
def test_which_workloads_are_one_replica_set(objects, voters):
    assert [w.quorum and w.quorum.voters for w in release_of(objects).workloads] == voters


def test_an_arbiter_needs_a_zone_of_its_own():
    assert verdicts([*mongo(2), *mongo(1, "db-arbiter")]) == ["survives"] * 2
    beside = [*mongo(2), *mongo(1, "db-arbiter", apart())]
    beside[2]["spec"]["template"]["metadata"] = {"labels": {"app": "arbiter"}}
    beside[2]["spec"]["selector"] = {"matchLabels": {"app": "arbiter"}}
    assert (verdicts(beside), rules(beside)) == (["at-risk"] * 2, ["quorum-placement"])


def test_an_arbiter_confirms_no_write():
    quorum = release_of([*mongo(4), *mongo(1, "db-arbiter")]).workloads[0].quorum
    assert (quorum.voters, quorum.tolerates) == (5, 1)


def test_parts_in_their_own_zones_keep_their_votes():
    zones = {name: {"nodeSelector": {ZONE: f"zone-{name}"}} for name in "abc"}
    objects = [o for name, pod in zones.items() for o in mongo(1, name, pod, serviceName="db")]
    report = reslint_json("simulate", "-", "--profile", "three-zone", stdin=as_text(objects))
    assert [w["quorum"]["survives_zone_loss"] for w in report["workloads"]] == [True] * 3


@pytest.mark.parametrize(
    ("fields", "needed"),
    [
        ({"env": {"POSTGRESQL_NUM_SYNCHRONOUS_REPLICAS": "2"}}, 3),
        ({"env": {"POSTGRESQL_NUM_SYNCHRONOUS_REPLICAS": "0"}}, None),
        ({"args": ["-c", "synchronous_standby_names=ANY 2 (a, b)"]}, 3),
        ({"args": ["-c", "synchronous_standby_names='a, b'"]}, 2),
        ({"args": ["-c", "synchronous_standby_names=''"]}, None),
        ({"args": ["-c", "synchronous_standby_names=*", "-c", "synchronous_commit=local"]}, None),
        ({"env": {"SPILO_CONFIGURATION": "synchronous_mode: true"}}, None),
        ({"env": {"SPILO_CONFIGURATION": "synchronous_mode: on\nsynchronous_mode_strict: on"}}, 2),
    ],
)
def test_synchronous_standbys_are_needed(fields, needed):
    assert release_of(placed("postgres", 3, **fields)).workloads[0].pods_needed == needed


def test_standbys_in_a_workload_of_their_own():
    primary = container("postgresql", env={"POSTGRES_NUM_SYNCHRONOUS_REPLICAS": "2"})
    standby = container("postgresql", env={"POSTGRES_MASTER_HOST": "db"})
    objects = [*servers(primary, replicas=1), *servers(standby, replicas=2, name="read")]
    assert [workload.pods_needed for workload in release_of(objects).workloads] == [None, 2]


def public_render(name):
    path = SHARED / "applications" / f"{name}.yaml"
    if not path.exists():
        pytest.skip("the renders of public applications are not here")
    return path


def configured(tmp_path, *stores):
    path = tmp_path / ".reslint.yaml"
    path.write_text("stores:\n" + "".join(f"- {json.dumps(store)}\n" for store in stores))
    return path


def test_users_describe_a_store_and_change_one_of_ours(tmp_path):
    own = {"name": "Ledger", "images": ["ledger"], "sign": "--peers", "log": ["--wal"]}
    config = configured(tmp_path, own, {"name": "MongoDB", "image_pattern": "documents"})
    ledger = placed("ledger", 4, args=["--peers=db", "--wal=/wal"])
    assert verdicts(ledger, config=config) == ["at-risk"]
    assert findings("quorum-storage", ledger, config=config)
    assert verdicts(placed("ledger", 4), config=config) == ["survives"]
    assert findings("quorum-size", placed("documents", 4, args=["--replSet=a"]), config=config)


@pytest.mark.parametrize(
    "fault",
    [
        *(
            {key: "("}
            for key in ("sign", "unless", "in_memory", "reads_zone", "finds_zone", "alone")
        ),
        *({key: ["(?:a)"]} for key in ("log", "write_ahead_log", "roles")),
        {"defaults": {"library/a (": {"log": "/a"}}},
        *({"programs": "(?i)a"}, {"needs": "x"}, {"reader": "etcd"}),
    ],
)
def test_a_bad_description_is_refused_with_its_line(tmp_path, fault):
    with pytest.raises(InputError) as error:
        lint(text="", config=configured(tmp_path, {"name": "a"}, {"name": "b", **fault}))
    assert error.value.location.line == 3


def test_the_shipped_descriptions_fit_the_schema_and_the_clues():
    schema, ours = reslint_schemas.load("config.schema"), {"reader", "storage_in"}
    assert set(schema["$defs"]["store"]["properties"]) == set(Store.__struct_fields__) - ours
    entries = reslint_schemas.load("stores")["stores"]
    stores = [{key: entry[key] for key in entry.keys() - ours} for entry in entries]
    jsonschema.validate({"stores": stores}, schema)
    for store in shipped_stores():
        assert all(map(may_be_a_store, store.images))
        assert not store.image_pattern or may_be_a_store(re.sub(r"\\.", " ", store.image_pattern))


@pytest.mark.parametrize(
    ("name", "system", "spares", "on_three_zones"),
    [
        ("minio-ha", "MinIO", 1, "at-risk"),
        ("redis-cluster", "Redis Cluster", 1, "at-risk"),
        ("cockroachdb", "CockroachDB", 1, "survives"),
        ("nats-ha", "NATS JetStream", 1, "survives"),
        ("mongodb-ha", "MongoDB", 1, "at-risk"),
    ],
)
def test_public_charts_once_fixed(tmp_path, name, system, spares, on_three_zones):
    render = public_render(name)

    def fixed(profile):
        path = tmp_path / f"{profile}.yaml"
        path.write_bytes(render.read_bytes())
        reslint("fix", path.name, "--unsafe", "--write", "--profile", profile, cwd=tmp_path)
        results = [r for r in lint(path, profile=profile).results if r.workload.quorum]
        assert {(r.workload.quorum.system, r.workload.quorum.tolerates) for r in results} == {
            (system, spares)
        }
        return {result.verdict for result in results}

    assert fixed(TWO_ZONES) <= {"at-risk", "down"}
    assert fixed("three-zone") == {on_three_zones}


def test_mongodbs_chart_survives_once_its_arbiter_is_spread_with_the_members():
    objects = list(filter(None, yaml.safe_load_all(public_render("mongodb-ha").read_bytes())))
    (rule,) = spread()["topologySpreadConstraints"]
    rule["labelSelector"] = {"matchLabels": {"app.kubernetes.io/instance": "mongodb"}}
    for each in (each for each in objects if each["kind"] == "StatefulSet"):
        each["spec"]["template"]["spec"]["topologySpreadConstraints"] = [rule]
    assert verdicts(objects) == ["survives"] * 2
