"""Releases with too many workloads to search, and those whose pods preempt each other."""

from itertools import product
from random import Random

import pytest
import yaml

from reslint.simulate.scheduling import scheduler
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.search import search
from reslint.simulate.scheduling.slots import Footprint, slots_beside_pods
from tests.manifests import findings
from tests.simulate.support import (
    HOSTNAME,
    checklist,
    nodes,
    outcome,
    priority_class,
    rolling,
    simulate,
    spread,
    term,
    workload,
)

RULES = ["replicas-capacity", "pool-capacity", "rollout-deadlock", "not-understood"]
ONE_BY_ONE = rolling(0, 1)


@pytest.fixture
def found(tmp_path):
    def find(objects, *sizes):
        pools = [
            {"name": f"par{number}", "zone": f"fr-par-{number}", "min_size": size, "cpu": 4}
            for number, size in enumerate(sizes, 1)
        ]
        for pool in pools:
            pool["max_size"] = pool["min_size"]
        config = tmp_path / "config.yaml"
        config.write_text(yaml.safe_dump({"cluster": {"pools": pools}}))
        reported = findings(*objects, config=config, select=RULES)
        return sorted(f"{finding.rule} {finding.severity.value}" for finding in reported)

    return find


def many(workloads, replicas, **more):
    return [checklist(replicas, f"w{number}", **more) for number in range(workloads)]


PORT = {"ports": [{"containerPort": 80, "hostPort": 80}]}
TEAM = {"labels": {"team": "a"}, "apart": [term(labelSelector={"matchLabels": {"team": "a"}})]}


@pytest.mark.parametrize(
    ("objects", "sizes"),
    [
        (many(6, 2, cpu="1"), (5, 1)),
        (many(40, 2, cpu="1"), (50, 9)),
        (many(3, 10, cpu="1200m"), (20, 4)),
        (many(6, 2, cpu="2100m"), (5, 5)),
        (many(6, 2, container=PORT), (5, 5)),
        (many(6, 2, container=PORT), (20, 5)),
        (many(6, 2, **TEAM), (20, 5)),
    ],
)
def test_counting_shows_that_many_workloads_do_not_fit(found, objects, sizes):
    assert found(objects, *sizes) == ["pool-capacity error"]


@pytest.mark.parametrize(
    ("objects", "size"),
    [
        (many(6, 2, cpu="2100m"), 6),
        (many(60, 2, cpu="2100m"), 60),
        (many(8, 2, cpu="1"), 2),
        (many(6, 2, container=PORT), 6),
    ],
)
def test_counting_shows_that_no_surge_pod_fits(found, objects, size):
    assert found(objects, size, size) == ["rollout-deadlock error"]
    assert "rollout-deadlock error" not in found(objects, size + 1, size + 1)


def test_a_small_pod_is_not_blamed_for_large_ones(found):
    objects = [*many(6, 2, cpu="2100m"), checklist(2)]
    assert found(objects, 5, 5) == ["pool-capacity error"]
    simulator, workloads = simulate(objects, nodes=nodes(5, 5))
    assert simulator.shortfall(workloads["w0"], simulator.cluster, 2)
    assert not simulator.shortfall(workloads["web"], simulator.cluster, 2)


def test_what_cannot_be_shown_is_told_once(found):
    assert found(many(6, 4, cpu="1"), 3, 3) == ["not-understood warning"]


def test_pods_that_may_fill_a_zone_first_are_told_once(found):
    unspread = [workload(1, f"batch{number}", cpu="1") for number in range(12)]
    told = found([*many(3, 2, cpu="1"), *unspread], 3, 3)
    assert told.count("replicas-capacity error") == 1 and "not-understood error" not in told


def test_an_update_that_may_hang_on_evenly_filled_nodes_is_told_once(found):
    assert found(many(6, 4, cpu="2100m"), 12, 12) == ["not-understood warning"]


def test_an_update_that_only_packed_nodes_could_hang_is_no_finding(found):
    assert found(many(5, 4, cpu="1"), 4, 4) == []
    result = outcome(checklist(4, cpu="1"), *many(4, 4, cpu="1"), nodes=nodes(4, 4))
    assert result.rollout == "depends" and "may fill the nodes" in result.rollout_reason


@pytest.mark.parametrize(
    ("web", "others", "size"),
    [
        (checklist(2, cpu="2100m"), many(9, 2, cpu="2100m"), 11),
        (workload(4, cpu="1"), [workload(4, f"w{n}", cpu="1") for n in range(6)], 4),
        (checklist(4, cpu="500m"), many(7, 4, cpu="1"), 6),
        (
            checklist(4, cpu="1", apart=[term(matchLabelKeys=["pod-template-hash"])]),
            many(6, 2, cpu="1"),
            4,
        ),
        (
            checklist(6, cpu="500m", apart=[term(matchLabelKeys=["pod-template-hash"])]),
            many(6, 2, cpu="750m"),
            4,
        ),
    ],
)
def test_counting_free_slots_shows_that_an_update_completes(web, others, size):
    assert outcome(web, *others, nodes=nodes(size, size)).rollout == "completes"


def test_a_hopeless_search_stops_early(monkeypatch):
    spent = []
    charge = scheduler.WorkLimit.charge
    monkeypatch.setattr(scheduler.WorkLimit, "charge", lambda m, n: (spent.append(n), charge(m, n)))
    search.cache_clear()
    assert outcome(checklist(4, cpu="1"), *many(4, 4, cpu="1"), nodes=nodes(4, 4)).rollout
    assert 0 < sum(spent) < scheduler.WORK / 4


@pytest.mark.parametrize("seed", range(200))
def test_slots_hold_wherever_the_other_pods_land(seed):
    rng = Random(seed)

    def vector(low, high):
        return rng.randint(low, high), rng.randint(low, high)

    allocatable, requests, most = (
        [vector(5, 9) for _ in range(3)],
        vector(1, 4),
        rng.choice([1, 1, 3]),
    )
    footprints = [
        Footprint(vector(0, 5), rng.randint(1, 2), rng.randint(1, 2), 2) for _ in range(3)
    ]
    pods = [index for index, footprint in enumerate(footprints) for _ in range(footprint.in_zone)]
    counted = {footprint: footprints.count(footprint) for footprint in footprints}
    sure = slots_beside_pods([(1, node) for node in allocatable], requests, most, counted)
    for places in product(range(3), repeat=len(pods)):
        placed = list(zip(pods, places, strict=True))
        if all(placed.count(pair) <= footprints[pair[0]].on_node for pair in placed):
            free = [
                [
                    node[r] - sum(footprints[p].requests[r] for p, at in placed if at == n)
                    for r in (0, 1)
                ]
                for n, node in enumerate(allocatable)
            ]
            assert sure <= sum(min(most, pods_that_fit(left, requests)) for left in free)


def prioritized(cpu, *classes, web="high", low="low", taints="Ignore"):
    return [
        *(classes or (priority_class("high", 1000), priority_class("low", 1))),
        workload(2, cpu=cpu, priorityClassName=web, spreads=[spread(nodeTaintsPolicy=taints)]),
        workload(
            2, "low", cpu=cpu, priorityClassName=low, spreads=[spread(app="low")], spec=ONE_BY_ONE
        ),
    ]


def outcomes(objects, *sizes):
    simulator, workloads = simulate(objects, nodes=nodes(*sizes))
    return simulator.outcome(workloads["web"]), simulator.outcome(workloads["low"])


@pytest.mark.parametrize(
    ("objects", "preempts"),
    [
        (prioritized("3"), True),
        (prioritized("3", low=""), True),
        (prioritized("3", web="system-cluster-critical", low="not-shown"), True),
        (prioritized("3", low="not-shown"), False),
        (prioritized("3", low="high"), False),
        (prioritized("3", priority_class("high", 9, preemptionPolicy="Never"), low=""), False),
        (prioritized("3", priority_class("high", 9, globalDefault=True), low=""), False),
    ],
)
def test_only_a_priority_known_to_be_higher_takes_the_room(objects, preempts):
    web, low = outcomes(objects, 1, 1)
    assert (web.ready, low.ready.min) == ((2 * preempts, 2), 0)


def test_a_surge_pod_preempts(found):
    assert found(prioritized("2"), 1, 1) == []


def test_survivors_that_a_replacement_preempts_are_told(found):
    objects = prioritized("2", taints="Honor")
    web, low = outcomes(objects, 1, 1)
    assert web.after_zone_loss["fr-par-1"] == "replaced"
    assert low.after_zone_loss["fr-par-1"] == "preempted"
    assert found(objects, 1, 1) == ["replicas-capacity error"]


def test_priorities_change_nothing_where_there_is_room(found):
    objects = prioritized("1", taints="Honor")
    assert found(objects, 2, 2) == []
    assert all(o.exact and o.ready == (2, 2) for o in outcomes(objects, 2, 2))


@pytest.mark.parametrize(
    ("large", "size"),
    [
        # Shown by counting: no two of these share a node.
        ([checklist(60, "a", cpu="2300m"), checklist(2, "b", cpu="1800m")], 30),
        # Shown by a search: each node has room for two pods of a, but may hold only one.
        ([checklist(8, "a", cpu="1500m"), checklist(2, "b", cpu="2600m")], 4),
    ],
)
def test_small_workloads_do_not_hide_that_large_ones_do_not_fit(found, large, size):
    small = many(6, 2, cpu="10m")
    assert found([*large, *small], size, size).count("pool-capacity error") == 1
    assert "pool-capacity error" not in found([*large, *small], size + 1, size + 1)


@pytest.mark.parametrize("taints", [[], [{"key": "own", "effect": "NoSchedule"}]])
@pytest.mark.parametrize("apart", [[], [term(app="bound")]])
def test_pods_with_a_node_name_take_resources_despite_taints_and_anti_affinity(apart, taints):
    bound = workload(3, "bound", cpu="1", apart=apart, nodeName="node-0")
    web = workload(2, cpu="1", tolerations=[{"key": "own", "operator": "Exists"}])
    (node,) = nodes(1)
    assert outcome(web, bound, nodes=[{**node, "spec": {"taints": taints}}]).ready == (1, 2)


def test_a_neighbours_survivors_keep_their_room_though_its_spread_would_now_refuse_them():
    web = workload(2, cpu="700m", spreads=[spread(nodeTaintsPolicy="Honor")])
    for replicas, recovery in ((2, "replaced"), (3, "pending")):
        api = workload(replicas, "api", cpu="700m", spreads=[spread(app="api")])
        found = outcome(web, api, nodes=nodes(3, 3, cpu="1"))
        assert set(found.after_zone_loss.values()) == {recovery}


def test_a_neighbours_survivors_keep_their_room_after_a_node_loss():
    """Scheduled anew beside the dead node, the neighbour would have one pod on each of the rest."""
    web = workload(3, cpu="1")
    api = workload(6, "api", cpu="500m", spreads=[spread(HOSTNAME, "api")])
    assert outcome(web, api, nodes=nodes(3, cpu="2500m")).after_node_loss == "pending"
    assert outcome(web, api, nodes=nodes(3, cpu="3")).after_node_loss == "replaced"
