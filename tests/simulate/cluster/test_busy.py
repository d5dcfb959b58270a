"""On full nodes, counting shows that there is room, or a packing shows that there may be none."""

from functools import cache
from itertools import product
from random import Random

import pytest

from conformance.busy import DEFINITE_VERDICTS, answers_on, definite_share
from conformance.generate.busy import draw_busy_cluster
from conformance.generate.machines import HOSTNAME, Machine
from conformance.generate.plans import Plan, Pods, Spread, Term
from conformance.generate.workloads import workload as planned
from reslint.model.cluster.nodes import UNLIMITED
from reslint.simulate.cluster import packer
from reslint.simulate.cluster.whole_pods import _most_taken
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.packing import Filler, Node, Packing
from reslint.simulate.scheduling.problem import PackingOrder
from reslint.simulate.scheduling.shared_nodes import OtherPods, SharedNodes
from tests.manifests import other
from tests.simulate.naive import Naive, count, final_states
from tests.simulate.support import ZONE, checklist, nodes, simulate, spread, term, workload
from tests.simulate.test_against_naive import SEEDS, without_search  # noqa: F401


class AfterLoss(Naive):
    """Plays the replacements too. `cordoned` holds all the dead nodes."""

    def tolerates(self, plan, node, cordoned):
        return node not in (cordoned or ())

    def ends_after(self, dead):
        starts = {tuple(pod for pod in pods if pod.node not in dead) for pods in self.placements}
        return list(final_states(starts, lambda pods: self.starting(pods, cordoned=dead)))


@cache
def small_busy_case(seed):
    rng = Random(seed)
    sizes = rng.choice([(4,), (2, 2), (2, 2), (3, 1), (1, 1, 1), (2, 1, 1), (2, 1, 1)])
    cores = rng.choice([(2000,), (3000,), (2000, 4000)])
    names = [(f"n{zone}{n}", f"z{zone}") for zone, size in enumerate(sizes) for n in range(size)]
    machines = [Machine(n, {HOSTNAME: n, ZONE: z}, {}, False, rng.choice(cores)) for n, z in names]
    plans = []
    for number, pods in enumerate(rng.choice([(2, 2, 2), (3, 2, 1), (4, 2), (3, 3), (2, 1, 1, 2)])):
        own, taints = Pods({"app": f"w{number}"}, ()), rng.choice([None, "Honor"])
        key = rng.choice([None, ZONE, ZONE, ZONE, HOSTNAME])
        spreads = [Spread(key, own, rng.choice([1, 1, 2]), True, None, None, taints)] if key else []
        terms = [Term(HOSTNAME, own, repels=True)] if rng.random() < 0.4 else []
        cpu = rng.choice([500, 1000, 1000, 1500, 2000])
        plans.append(
            Plan("Deployment", f"w{number}", pods, cpu, (), None, spreads, terms, {}, None)
        )
    return AfterLoss(plans, machines)


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 2])
@pytest.mark.parametrize("nodes_filled", [1, 1000], ids=["one packing for all", "one for each"])
@pytest.mark.usefixtures("without_search")
def test_counting_and_packing_agree_with_brute_force(seed, nodes_filled, monkeypatch):
    monkeypatch.setattr(packer, "_NODES_FILLED", nodes_filled)
    naive = small_busy_case(seed)
    machines = naive.machines
    simulator, workloads = simulate(map(planned, naive.plans), [m.node() for m in machines])
    zones = {zone: [] for zone in simulator.cluster.zones}
    for number, machine in enumerate(machines):
        zones[machine.labels[ZONE]].append(number)
    ends = {zone: naive.ends_after(dead) for zone, dead in zones.items()}
    ends[None] = [pods for node in range(len(machines)) for pods in naive.ends_after([node])]
    for index, plan in enumerate(naive.plans):
        outcome, placements = simulator.outcome(workloads[plan.name]), list(naive.ready(index))
        assert outcome.ready.min <= min(map(len, placements))
        for zone, after in ends.items():
            losses = [zones[zone]] if zone else [[node] for node in range(len(machines))]
            left = min(sum(n not in dead for n in own) for own in placements for dead in losses)
            assert outcome.left_after(zone).min <= left
            assert not outcome.is_shown_to_fall_below(left, zone)
            recovery = outcome.after_zone_loss[zone] if zone else outcome.after_node_loss
            fewest = min(count(pods, index) for pods in after)
            if recovery == "replaced":
                assert fewest >= min(map(len, placements))
            if recovery == "pending":
                assert fewest < plan.replicas


@pytest.mark.parametrize("seed", range(150))
def test_weighing_holds_wherever_the_other_pods_land(seed):
    rng = Random(seed)

    def vector(low, high, unit=1):
        return rng.randint(low, high) * unit, rng.randint(low, high) * unit

    unit = 1 + seed % 3
    frees, requests = [vector(4 * unit, 12 * unit) for _ in range(3)], vector(1, 3, unit)
    pods = [vector(0, 5, unit) for _ in range(5)]
    others = OtherPods({pod: pods.count(pod) for pod in pods})
    sure = SharedNodes([(1, free) for free in frees], others).slots(requests)
    for places in product(range(3), repeat=len(pods)):
        left = [list(free) for free in frees]
        for (cpu, memory), node in zip(pods, places, strict=True):
            left[node] = [left[node][0] - cpu, left[node][1] - memory]
        slots = sorted(pods_that_fit(free, requests) for free in left)
        assert sure.nodes <= sum(map(bool, slots))
        assert sure.pods <= sum(slots) and sure.pods_after_node_loss <= sum(slots[:-1])


@pytest.mark.parametrize("seed", range(150))
def test_a_packing_breaks_no_constraint(seed):
    rng, zones = Random(seed), ("a", "b", "c")
    sizes = [(rng.randint(8, 20), rng.randint(8, 20)) for _ in range(rng.randint(3, 9))]
    packed = [Node(n, zones[n % 3], size) for n, size in enumerate(sizes)]
    fillers = [
        Filler(
            (rng.randint(1, 9), rng.randint(1, 9)),
            rng.sample(range(len(sizes)), len(sizes) - rng.randint(0, 1)),
            rng.randint(1, 7),
            rng.choice([1, 2, UNLIMITED]),
            rng.choice([1, UNLIMITED, UNLIMITED]),
            *rng.choice([((), UNLIMITED), (zones, 1), (zones, 2)]),
        )
        for _ in range(8)
    ]
    packing = Packing(packed, fillers, (2, 2), PackingOrder(zones[: rng.randint(1, 3)], None))
    packing.fill()
    assert all(min(free) >= 0 for free in packing.without(0, fillers[0].requests).values())
    for node, size in zip(packed, sizes, strict=True):
        taken = [sum(n * fillers[i].requests[r] for i, n in node.pods.items()) for r in (0, 1)]
        assert node.free == (size[0] - taken[0], size[1] - taken[1]) and min(node.free) >= 0
    for index, filler in enumerate(fillers):
        assert all(0 <= node.pods[index] <= filler.per_node for node in packed)
        assert all(node.group in filler.groups for node in packed if node.pods[index])
        counts = [sum(node.pods[index] for node in packed if node.zone == z) for z in zones]
        assert sum(counts) <= filler.pods and max(counts) <= filler.per_zone
        assert max(counts) - min(counts) <= filler.max_skew


def web_among(others, web, *sizes):
    simulator, workloads = simulate([web, *others], nodes=nodes(*sizes))
    return simulator.survival(workloads["web"])


@pytest.mark.parametrize(("others", "expected"), [(7, "replaced"), (8, "pending")])
def test_a_replacement_needs_one_node_with_room(others, expected):
    neighbours = [checklist(2, f"w{n}", cpu="1") for n in range(others)]
    survival = web_among(neighbours, checklist(2, cpu="1"), 3, 3)
    assert (survival.verdict, survival.outcome.after_node_loss) == ("survives", expected)


@pytest.mark.parametrize(("others", "expected"), [(4, "replaced"), (8, "pending")])
def test_the_replacements_of_other_workloads_take_room_too(others, expected):
    def moving(name):
        return workload(2, name, cpu="1", spreads=[spread(app=name, nodeTaintsPolicy="Honor")])

    survival = web_among([moving(f"w{n}") for n in range(others)], moving("web"), 3, 3)
    assert set(survival.outcome.after_zone_loss.values()) == {expected}


@pytest.mark.parametrize(
    ("others", "sizes", "verdict"),
    [
        (11, (3, 3), "survives"),
        (12, (3, 3), "at-risk"),  # They can fill a zone.
        (23, (3, 3, 3), "survives"),  # They can fill one zone, but not two.
        (24, (3, 3, 3), "at-risk"),
    ],
)
def test_pods_without_a_spread_may_fill_a_zone(others, sizes, verdict):
    neighbours = [workload(1, f"w{n}", cpu="1") for n in range(others)]
    assert web_among(neighbours, checklist(2, cpu="1"), *sizes).verdict == verdict


@pytest.mark.parametrize(("others", "verdict"), [(16, "survives"), (24, "at-risk")])
def test_the_sum_of_small_and_varied_pods_decides(others, verdict, monkeypatch):
    monkeypatch.setattr(packer, "_MAX_WORK", 0)
    neighbours = [workload(1, f"w{n}", cpu=f"{500 + 7 * n}m") for n in range(others)]
    survival = web_among(neighbours, checklist(2, cpu="200m"), 3, 3)
    assert survival.verdict == verdict
    assert survival.outcome.after_node_loss == "pending"


@pytest.mark.parametrize(
    "sizes", [["420m"] * 30, [f"{2100 + n}m" for n in range(8)]], ids=["all alike", "large"]
)
def test_a_sum_that_whole_pods_cannot_make_is_no_proof(sizes):
    neighbours = [workload(1, f"w{n}", cpu=cpu) for n, cpu in enumerate(sizes)]
    assert web_among(neighbours, checklist(2, cpu="100m"), 3, 3).verdict == "survives"


def test_pods_that_fill_no_node_may_still_take_the_room_of_a_replacement():
    neighbours = [checklist(3, "small", cpu="1500m"), checklist(6, "large", cpu="1500m")]
    web = workload(6, cpu="1500m", spreads=[spread()])
    assert web_among(neighbours, web, 3, 3, 3).outcome.after_node_loss == "pending"


@pytest.mark.parametrize(("others", "expected"), [(11, "replaced"), (12, "pending")])
def test_round_requests_fit_the_nodes_that_are_left_exactly(others, expected):
    neighbours = [checklist(2, f"w{n}", cpu="1") for n in range(others)]
    web = workload(4, cpu="500m", spreads=[spread()])
    assert web_among(neighbours, web, 4, 4).outcome.after_node_loss == expected


@pytest.mark.parametrize(("cpu", "verdict"), [("220m", "survives"), ("221m", "at-risk")])
def test_a_pod_fits_into_what_whole_pods_leave_over(cpu, verdict):
    assert (
        web_among([workload(40, "bulk", cpu="420m")], checklist(2, cpu=cpu), 3, 3).verdict
        == verdict
    )


@pytest.mark.parametrize(("priority", "is_sure"), [(None, True), ("high", False)])
def test_a_daemon_set_that_may_be_preempted_leaves_no_sure_gap(priority, is_sure):
    high = other("scheduling.k8s.io/v1", "PriorityClass", "high", value=1000)
    agent = workload(1, "agent", kind="DaemonSet", cpu="200m")
    bulk = workload(30, "bulk", cpu="500m", priorityClassName=priority)
    survival = web_among([high, agent, bulk], checklist(2, cpu="100m"), 3, 3)
    assert (survival.verdict == "survives") == is_sure


@pytest.mark.parametrize("seed", range(100))
def test_no_choice_of_whole_pods_takes_more_than_is_counted(seed):
    rng = Random(seed)
    free = rng.randint(5, 30), rng.randint(5, 30)
    pods = [((rng.randint(0, 9), rng.randint(0, 9)), rng.randint(0, 4)) for _ in range(3)]
    for counts in product(*(range(most + 1) for _, most in pods)):
        taken = [sum(n * r[i] for n, (r, _) in zip(counts, pods, strict=True)) for i in (0, 1)]
        if taken[0] <= free[0] and taken[1] <= free[1]:
            assert all(taken[i] <= _most_taken(i, free, pods) for i in (0, 1))


@pytest.mark.parametrize(("policy", "is_sure"), [("Ignore", True), ("Honor", False)])
def test_pods_that_are_spread_over_nodes_fill_none(policy, is_sure):
    spreads = [[spread(HOSTNAME, f"w{n}", nodeTaintsPolicy=policy)] for n in range(6)]
    neighbours = [workload(4, f"w{n}", cpu="500m", spreads=spreads[n]) for n in range(6)]
    outcome = web_among(neighbours, workload(3, cpu="1", apart=[term()]), 4).outcome
    assert (outcome.after_node_loss == "replaced") == is_sure


@pytest.mark.parametrize(("others", "left"), [(14, 1), (24, 0)])
def test_a_preempted_pod_finds_any_zone_with_room(others, left):
    high = other("scheduling.k8s.io/v1", "PriorityClass", "high", value=1000)
    neighbours = [workload(1, f"w{n}", cpu="1", priorityClassName="high") for n in range(others)]
    outcome = web_among([high, *neighbours], checklist(2, cpu="1"), 3, 3, 3).outcome
    assert outcome.survivors == left


def test_crowding_does_not_hide_that_pods_may_share_a_zone():
    neighbours = [workload(1, f"w{n}", cpu="2100m") for n in range(6)]
    assert web_among(neighbours, workload(2, cpu="2", apart=[term()]), 4, 3).verdict == "at-risk"


@pytest.mark.parametrize("seed", range(20))
def test_generated_clusters_are_as_described(seed):
    cluster = draw_busy_cluster(seed)
    assert 6 <= len(cluster.nodes) <= 100 and 0.5 <= cluster.fill <= 0.8
    assert cluster == draw_busy_cluster(seed)


def test_verdicts_on_these_generated_clusters_stay_definite():
    assert definite_share(answers_on([4, 7, 9, 31])["verdict"]) >= DEFINITE_VERDICTS
