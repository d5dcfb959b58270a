"""What operators refuse or add, and hints that name the fields which the user has."""

import pytest

from reslint.api import lint
from tests.quorum.manifests import (
    RAFT,
    ZONE,
    as_text,
    ceph,
    chunks,
    container,
    copies,
    findings,
    node,
    nodes_file,
    release_of,
    resource,
    severities,
    vault,
)

ZONES = [{"name": f"zone-{letter}"} for letter in "abc"]
STRETCHED = ceph("CephCluster", mon={"count": 5, "stretchCluster": {"zones": ZONES}})


def with_min_size(pool, value):
    pool["spec"]["parameters"] = {"min_size": value}
    return pool


def paired():
    replicated = {"size": 4, "replicasPerFailureDomain": 2}
    return ceph("CephBlockPool", failureDomain="zone", replicated=replicated)


@pytest.mark.parametrize(
    ("objects", "words"),
    [
        ([with_min_size(copies(3), "1")], "no redundancy"),
        ([with_min_size(copies(3), "2")], None),
        ([with_min_size(copies(3), 3)], "stops all I/O"),
        ([with_min_size(copies(2), "1")], "has 2 copies"),
        ([with_min_size(chunks(4, 2), "4")], "no redundancy"),
        ([with_min_size(chunks(4, 2), "5")], None),
        ([with_min_size(chunks(4, 2), "6")], "stops all I/O"),
        ([with_min_size(paired(), "3")], "stops all I/O"),
        ([STRETCHED, copies(3)], "has size 3"),
        ([STRETCHED, chunks(2, 2)], "is erasure coded"),
        ([STRETCHED, copies(4, failureDomain="zone")], None),
        ([STRETCHED, paired()], None),
    ],
)
def test_pools(objects, words):
    found = findings("ceph-replication", objects)
    assert [words in finding.message for finding in found] == ([True] if words else [])


def test_an_unreadable_min_size_is_not_understood():
    assert severities("not-understood", [with_min_size(copies(3), "two")]) == ["error"]


def test_a_misspelt_mon_zone(tmp_path):
    cluster = ceph("CephCluster", mon={"zones": [*ZONES[:2], {"name": "zone-x"}]})
    site = [node(f"{zone['name']}-{n}", {ZONE: zone["name"]}) for zone in ZONES for n in range(2)]
    (finding,) = findings("unschedulable", [cluster], nodes=nodes_file(tmp_path, site))
    assert "spec.mon.zones" in finding.hint


def test_mgrs_of_one_to_a_zone_are_not_told_to_multiply():
    cluster = ceph("CephCluster", **STRETCHED["spec"], mgr={"count": 3})
    assert findings("replicas-even", [cluster], "scaleway-multi-az") == []
    hints = [finding.hint for finding in findings("unschedulable", [cluster], "scaleway-multi-az")]
    assert any("spec.mgr.count" in hint for hint in hints)


def test_two_rules_give_one_hint_for_one_edit():
    objects = [ceph("CephCluster", mon={"allowMultiplePerNode": True})]
    (placement,), (apart,) = (
        findings(rule, objects) for rule in ("quorum-placement", "host-anti-affinity")
    )
    assert placement.hint == apart.hint


def strimzi(*controllers, **template):
    version = "kafka.strimzi.io/v1"
    objects = [resource(version, "Kafka", "k", spec={"kafka": {"template": template}})]
    for index, replicas in enumerate(controllers):
        spec = {"replicas": replicas, "roles": ["controller"]}
        objects.append(resource(version, "KafkaNodePool", f"p{index}", spec=spec))
        objects[-1]["metadata"]["labels"] = {"strimzi.io/cluster": "k"}
    return objects


def test_strimzi_names_its_own_budget_field():
    (finding,) = findings("quorum-budget", strimzi(3, podDisruptionBudget={"maxUnavailable": 2}))
    assert "spec.kafka.template.podDisruptionBudget.maxUnavailable to 1 in Kafka k" in finding.hint


def test_controller_pools_are_counted_together():
    assert severities("quorum-size", strimzi(1, 1), "single-site") == ["error"]
    assert findings("not-understood", strimzi(1, 1), "single-site") == []
    assert findings("quorum-size", strimzi(2, 1), "single-site") == []


@pytest.mark.parametrize(
    ("seal", "words"),
    [
        ("", "has no seal stanza"),
        ('seal "transit" { disabled = "true" }', "is disabled"),
        ('seal "shamir" {}', "is shamir"),
    ],
)
def test_a_seal_that_does_not_help_is_named(seal, words):
    (finding,) = findings("quorum-unseal", vault(RAFT + seal))
    assert words in finding.message


@pytest.mark.parametrize(
    ("spec", "drain"),
    [
        ({"instances": 1}, "blocked"),
        ({"instances": 1, "enablePDB": False}, "completes"),
        ({"instances": 2}, "completes"),
    ],
)
def test_a_primary_without_a_standby_blocks_drains(spec, drain):
    cluster = resource("postgresql.cnpg.io/v1", "Cluster", spec=spec)
    report = lint(text=as_text([cluster]), profile="single-site")
    assert [result.outcome.drain for result in report.results] == [drain]
    assert findings("pdb-blocks-drain", [cluster], "single-site") == []


@pytest.mark.parametrize(
    ("limits", "surge", "unavailable"),
    [
        ({}, 2, 2),
        ({"maxSurge": 1}, 1, 0),
        ({"maxSurge": "0%"}, 0, 2),
        ({"maxUnavailable": "50%"}, 0, 4),
        ({"maxUnavailable": 0}, 2, 0),
    ],
)
def test_a_deployment_config_defaults_its_limits_together(limits, surge, unavailable):
    template = {"spec": {"containers": [container("app")]}}
    spec = {"replicas": 8, "template": template, "strategy": {"rollingParams": limits}}
    config = resource("apps.openshift.io/v1", "DeploymentConfig", spec=spec)
    strategy = release_of([config]).workloads[0].strategy
    assert (strategy.surge(8), strategy.unavailable(8)) == (surge, unavailable)
