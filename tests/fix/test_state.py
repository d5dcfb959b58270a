"""Which workloads of several pods get more, and what is said of their volumes."""

import pytest

from tests.fix.helpers import GIVEN, WEB, fix, rules, write

CLAIMS = """\
  volumeClaimTemplates:
    - metadata: {name: d}
      spec: {accessModes: [MODE], resources: {requests: {storage: 1Gi}}}
"""
ETCD = "args: ['--initial-cluster=a=http://web-0.web:2380,b=http://web-1.web:2380']"


def report_on(folder, image, setting="", replicas=3, mode="ReadWriteOnce", profile=()):
    text = WEB.replace("Deployment", "StatefulSet").replace("replicas: 4", f"replicas: {replicas}")
    text = text.replace("web:1", f"{image}\n          {setting}") + CLAIMS.replace("MODE", mode)
    write(folder, {"web.yaml": text})
    return fix(folder, "web.yaml", *GIVEN, *profile)


@pytest.mark.parametrize(
    ("image", "setting", "why"),
    [
        ("postgres:16", "", "Nothing shows"),
        ("registry.redhat.io/rhel9/postgresql-15", "", "Nothing shows"),
        ("centos/mysql-80-centos7:8", "", "Nothing shows"),
        ("redis", "env: [{name: REDIS_REPLICATION_MODE, value: master}]", "Nothing shows"),
        ("mongo:7", "", "reslint/quorum"),
        ("cockroachdb/cockroach", "", "reslint/quorum"),
        ("own:1", "args: ['http://web-{0...2}.web/data']", "list its members"),
        ("own:1", "env: [{name: PEERS, value: 'web-0.web,web-1.web,web-2.web'}]", "list its"),
    ],
)
def test_no_pod_is_added_that_would_not_join(tmp_path, image, setting, why):
    (left,) = report_on(tmp_path, image, setting)["left"]
    assert left["rule"] == "replicas-even"
    assert why in left["hint"]


@pytest.mark.parametrize(
    ("image", "setting"),
    [
        ("own:1", ""),
        ("own:1", "args: [--seed=web-0.web, --cache=old-web-2, --zone=web-20]"),
        ("memcached", ""),
        ("redis", "args: [--replicaof, primary, '6379']"),
        ("bitnami/postgresql", "env: [{name: POSTGRES_REPLICATION_MODE, value: slave}]"),
    ],
)
def test_an_ordinary_or_replicating_stateful_set_grows(tmp_path, image, setting):
    assert "replicas-even" in rules(report_on(tmp_path, image, setting)["fixed"])


def test_a_quorum_does_not_outgrow_its_list(tmp_path):
    report = report_on(tmp_path, "etcd", ETCD, replicas=2, profile=("--profile", "three-zone"))
    assert "replicas-min" in rules(report["left"])


@pytest.mark.parametrize(
    ("replicas", "mode", "is_cautioned"),
    [(4, "ReadWriteOnce", True), (1, "ReadWriteOnce", False), (4, "ReadWriteMany", False)],
)
def test_a_spread_over_zonal_volumes_is_cautioned(tmp_path, replicas, mode, is_cautioned):
    report = report_on(tmp_path, "own:1", replicas=replicas, mode=mode)
    assert "zone-spread" in rules(report["fixed"])
    assert ("Existing volumes" in "".join(report["cautions"])) == is_cautioned


@pytest.mark.parametrize(("replicas", "is_cautioned"), [(3, True), (4, False)])
def test_a_new_member_with_a_volume_is_cautioned(tmp_path, replicas, is_cautioned):
    report = report_on(tmp_path, "own:1", replicas=replicas)
    assert ("empty volume" in "".join(report["cautions"])) == is_cautioned


def test_pods_that_may_vote_stay_odd(tmp_path):
    report = report_on(tmp_path, "elasticsearch", "env: [{name: discovery.seed_hosts, value: web}]")
    assert "replicas-even" not in rules(report["fixed"])
    assert rules(report["left"]) == {"not-understood"}
