"""Findings name the real cause, agree with the headline, and advise what is not yet so."""

import pytest
import yaml

from tests.manifests import dump, findings, other
from tests.simulate.support import (
    HOSTNAME,
    ZONE,
    budget,
    checklist,
    daemon_set,
    nodes,
    quota,
    spread,
    term,
    workload,
)
from tests.support import reslint

TIER = {"tier": "x"}


@pytest.fixture
def found(tmp_path):
    def find(rule, *objects, on=None):
        (tmp_path / "nodes.yaml").write_text(dump(*(on or nodes(2, 2))))
        config = tmp_path / "config.yaml"
        config.write_text(yaml.safe_dump({"cluster": {"nodes": "nodes.yaml"}}))
        return findings(*objects, config=config, select=[rule])

    return find


def test_two_spreads_that_block_each_other(found):
    web = workload(6, spreads=[spread(), spread(HOSTNAME)])
    (finding,) = found("pool-capacity", web, on=nodes(3, 1))
    assert "hostname" in finding.message and "ScheduleAnyway" in finding.hint


def test_the_workload_in_the_way_is_named(found):
    objects = workload(2, apart=[term(app="api")]), workload(2, "api")
    (on_cluster,) = found("pool-capacity", *objects, on=nodes(1, 1))
    api, web = sorted(on_cluster.stands_for, key=lambda finding: finding.object.name)
    assert "Deployment api" in web.hint
    assert "Deployment web" in api.message


@pytest.mark.parametrize("closed", [(1,), (0, 1)])
def test_a_cordon_is_named(found, closed):
    on = nodes(1, 1)
    for number in closed:
        on[number]["spec"] = {"unschedulable": True}
    (finding,) = found("pool-capacity", checklist(2), on=on)
    assert "cordoned" in finding.message
    assert finding.hint.startswith("Uncordon") and "node-1" in finding.hint


def test_the_node_affinity_policy_is_named(found):
    web = workload(
        4, spreads=[spread(nodeAffinityPolicy="Ignore")], nodeSelector={ZONE: "fr-par-1"}
    )
    (finding,) = found("unschedulable", web)
    assert finding.field.endswith(".nodeAffinityPolicy") and "Honor" in finding.hint


def test_an_operators_list_of_zones_is_not_called_min_domains(found):
    mon = {"count": 3, "zones": [{"name": f"fr-par-{number}"} for number in (1, 2, 3)]}
    (finding,) = found("unschedulable", other("ceph.rook.io/v1", "CephCluster", spec={"mon": mon}))
    assert "3 zones" in finding.message
    assert "minDomains" not in finding.message + finding.hint


def test_a_missing_spread_does_not_contradict_the_survivors(found):
    (held,) = found("zone-spread", workload(4, apart=[term()]))
    (free,) = found("zone-spread", workload(4))
    assert (held.verdict, free.verdict) == ("survives", "at-risk")
    assert ("every pod" in held.message, "every pod" in free.message) == (False, True)


def test_an_odd_count_promises_no_more_than_is_guaranteed(found):
    assert "at best" not in found("replicas-even", checklist(3))[0].message
    assert "at best" in found("replicas-even", workload(3))[0].message


@pytest.mark.parametrize(
    ("least", "rule"), [(2, "pdb-too-weak"), (5, None), (6, "pdb-blocks-drain")]
)
def test_no_fix_gives_a_daemon_set_a_budget_that_needs_a_count(found, least, rule):
    covering = budget(minAvailable=least, selector={"matchLabels": TIER})
    objects = checklist(2, labels=TIER), daemon_set(labels=TIER)
    said = [f for r in ("pdb-too-weak", "pdb-blocks-drain") for f in found(r, *objects, covering)]
    assert [finding.rule for finding in said] == [rule] * bool(rule)
    assert all("DaemonSet agent" in finding.hint and not finding.fix for finding in said)


def test_a_budget_on_top_of_one_that_is_never_lifted(found):
    database = other("postgresql.cnpg.io/v1", "Cluster", spec={"instances": 1})
    second = budget(maxUnavailable=1, selector={"matchLabels": {"cnpg.io/cluster": "web"}})
    assert not found("pdb-blocks-drain", database)
    (finding,) = found("pdb-blocks-drain", database, second)
    assert (finding.field, finding.severity.value) == ("spec.selector", "error")


def test_a_quota_on_objects_is_one_finding(found):
    objects = checklist(2), quota({"count/deployments.apps": "0"})
    (finding,) = found("quota-headroom", *objects)
    assert "count/deployments.apps" in finding.field and " to 1." in finding.hint
    assert not found("replicas-capacity", *objects)
    (finding,) = found("rollout-deadlock", checklist(2), quota({"count/replicasets.apps": "5"}))
    assert "revisionHistoryLimit" in finding.hint


def test_the_headline_tells_of_a_blocked_drain():
    release = dump(checklist(2), budget(maxUnavailable=0))
    assert "drains are blocked" in reslint("check", "-", stdin=release).stdout


@pytest.mark.parametrize(
    ("seconds", "delay"), [(10, "1 minute"), (300, "6 minutes"), (86400, "24 hours")]
)
def test_the_delay_follows_the_toleration(seconds, delay):
    toleration = {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": seconds}
    release = dump(workload(2, tolerations=[toleration]))
    assert f"replaced in about {delay}" in reslint("simulate", "-", stdin=release).stdout
