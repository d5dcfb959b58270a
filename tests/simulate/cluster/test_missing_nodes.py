"""How many nodes a cluster lacks: as it stands, without a node, and without a zone."""

import json

import pytest

from tests.simulate.support import checklist, daemon_set, nodes, simulate, term, workload
from tests.support import FIXTURES, reslint

CROWDED = FIXTURES / "repo-cases/cluster/crowded/repo"
SENTENCE = "to lose fr-par-1, fr-par-2 needs 2 more nodes of this size (par2: 4 cpu, 16Gi)"


def missing(loss, *objects, **cluster):
    simulator, _ = simulate(objects, **cluster)
    return [(each.lost_zone, each.zones, each.nodes) for each in simulator.missing_nodes(loss)]


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([workload(12, cpu="1")], 0),
        ([workload(13, cpu="1")], 1),
        ([workload(17, cpu="1")], 2),
        ([workload(7, cpu="1500m")], 1),  # A node holds two.
        ([workload(12, cpu="1"), daemon_set(cpu="500m")], 1),
        ([workload(5, apart=[term()])], 2),
        ([checklist(6)], 0),
        ([workload(2, cpu="5")], 0),  # No node of this size would help.
        ([workload(12, cpu="1"), workload(4, "local", cpu="1", nodeName="node-0")], 0),
    ],
)
def test_nodes_to_lose_a_zone(objects, expected):
    found = [each for each in missing("zone", *objects, nodes=nodes(3, 3)) if each[0] == "fr-par-1"]
    assert found == ([("fr-par-1", ("fr-par-2",), expected)] if expected else [])


def test_each_zone_must_hold_the_pods_that_a_spread_keeps_there():
    objects = [checklist(2, f"w{number}", cpu="1") for number in range(9)]
    assert missing("none", *objects, nodes=nodes(4, 2)) == [(None, ("fr-par-2",), 1)]
    assert missing("node", *objects, nodes=nodes(4, 2)) == [(None, ("fr-par-2",), 2)]


def test_without_zones_the_cluster_needs_them():
    assert missing("node", workload(9, cpu="1"), nodes=nodes(3)) == [(None, (), 1)]
    assert missing("zone", workload(9, cpu="1"), nodes=nodes(3)) == []


def test_room_in_another_pool_is_no_help():
    known = nodes(4, labels=lambda number: {"pool": "db" if number < 2 else "apps"})
    database = workload(3, cpu="3", nodeSelector={"pool": "db"})
    assert missing("none", database, nodes=known) == [(None, (), 1)]


@pytest.mark.parametrize(("max_size", "can_grow"), [(3, False), (4, True)])
def test_it_says_whether_the_autoscaler_may_add_them(max_size, can_grow):
    pool = {"name": "main", "zone": "fr-par-1", "min_size": 2, "max_size": max_size, "cpu": 4}
    simulator, _ = simulate([workload(13, cpu="1")], pools=[pool])
    (found,) = simulator.missing_nodes("none")
    assert (found.nodes, found.can_grow, "autoscaler" in str(found)) == (2, can_grow, can_grow)


def test_nothing_is_missing_where_sizes_are_not_known():
    assert missing("zone", workload(99, cpu="1")) == []
    pools = [{"name": zone, "zone": zone, "cpu": 4} for zone in ("fr-par-1", "fr-par-2")]
    assert missing("zone", workload(99, cpu="1"), pools=pools) == []


def run(*arguments):
    return reslint(*arguments, "app.yaml", cwd=CROWDED).stdout


@pytest.mark.parametrize(
    "arguments",
    [
        ["simulate"],
        ["simulate", "--lose=zone=fr-par-1"],
        ["simulate", "--format=markdown"],
        ["simulate", "--format=html"],
        ["check", "--format=json"],
    ],
)
def test_every_report_says_it(arguments):
    assert SENTENCE in " ".join(run(*arguments).replace("\\", "").split())


def test_json_has_each_loss():
    (cluster,) = json.loads(run("simulate", "--format=json"))["clusters"]
    found = [(each["loss"], each["like"], each["nodes"]) for each in cluster["missing_nodes"]]
    assert found == [
        ("node", "par1", 1),
        ("node", "par2", 1),
        ("zone", "par2", 2),
        ("zone", "par1", 2),
    ]
