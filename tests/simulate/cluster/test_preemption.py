"""The verdict follows preemption: after a loss, and with neighbours at their maximum."""

import pytest

from tests.manifests import autoscaler, findings, other
from tests.simulate.contended_cases import brute_force, contended_case
from tests.simulate.support import (
    ZONE,
    checklist,
    nodes,
    priority_class,
    quota,
    rolling,
    simulate,
    spread,
    workload,
)
from tests.simulate.test_against_naive import SEEDS

CLASSES = (
    priority_class("high", 1000),
    priority_class("low", 10),
    priority_class("patient", 1000, preemptionPolicy="Never"),
)
ONE_BY_ONE = rolling(0, 1)


def verdict(*objects, **cluster):
    simulator, workloads = simulate([*objects, *CLASSES], **cluster)
    return simulator.survival(workloads["web"]).verdict


def pools(size, max_size):
    sizes = {"min_size": size, "max_size": max_size} if size else {}
    return [{"name": zone, "zone": zone, "cpu": 4, **sizes} for zone in ("fr-par-1", "fr-par-2")]


def web(replicas=2, cpu="2500m", **more):
    return checklist(replicas, cpu=cpu, **{"priorityClassName": "low", **more})


def pay(replicas=2, cpu="2500m", priority="high", taints="Honor", **more):
    spreads = [spread(app="pay", nodeTaintsPolicy=taints)]
    return checklist(replicas, "pay", cpu=cpu, priorityClassName=priority, spreads=spreads, **more)


AFTER_A_LOSS = {
    "the last pod is preempted": ([web(), pay()], pools(2, 2), "down"),
    "a spare node": ([web(), pay()], pools(3, 3), "survives"),
    "the autoscaler may bring it back": ([web(), pay()], pools(2, 9), "at-risk"),
    "one of two is preempted": ([web(4), pay()], pools(3, 3), "survives"),
    "two of two are preempted": ([web(4), pay(4)], pools(4, 4), "down"),
    "the replacement stays Pending": ([web(), pay(taints="Ignore")], pools(2, 2), "survives"),
    "a StatefulSet is not replaced": ([web(), pay(kind="StatefulSet")], pools(2, 2), "survives"),
    "it never preempts": ([web(), pay(priority="patient")], pools(2, 2), "survives"),
    "one priority": ([web(), pay(priority="low")], pools(2, 2), "survives"),
    "another may be the victim": (
        [web(), pay(), checklist(2, "cart", cpu="2500m", priorityClassName="low")],
        pools(3, 3),
        "at-risk",
    ),
}


@pytest.mark.parametrize(("objects", "sized", "expected"), AFTER_A_LOSS.values(), ids=AFTER_A_LOSS)
def test_the_verdict_after_replacements_have_preempted(objects, sized, expected):
    assert verdict(*objects, pools=sized) == expected


@pytest.mark.parametrize(
    ("policy", "expected"), [("Parallel", "survives"), ("OrderedReady", "at-risk")]
)
def test_a_preempted_pod_may_wait_for_a_lower_ordinal(policy, expected):
    # Wherever the large pod lands, the small one that it preempts fits on the other node.
    spec = {"podManagementPolicy": policy}
    small = workload(2, kind="StatefulSet", cpu="1500m", spreads=[spread()], spec=spec)
    objects = small, pay(cpu="3", apart=[]), *CLASSES
    sized = nodes(2, 2)
    for node in sized[::2]:
        node["status"]["allocatable"]["cpu"] = "4500m"
    assert verdict(*objects[:2], nodes=sized) == expected


def scaled(maximum, name="pay", minimum=2):
    made = autoscaler(minimum, maximum)
    made["spec"]["scaleTargetRef"]["name"] = name
    return made


def large(**more):
    return pay(cpu="3500m", taints="Ignore", **more)


def scaled_job(maximum):
    template = large()["spec"]["template"]
    template["spec"] |= {"restartPolicy": "Never", "topologySpreadConstraints": []}
    spec = {"jobTargetRef": {"template": template}, "maxReplicaCount": maximum}
    return other("keda.sh/v1alpha1", "ScaledJob", "pay", spec=spec)


def knative(**bounds):
    template = large()["spec"]["template"]
    bounds = {"min": 2, **bounds}
    notes = {f"autoscaling.knative.dev/{end}-scale": str(pods) for end, pods in bounds.items()}
    template["metadata"]["annotations"] = notes
    return other("serving.knative.dev/v1", "Service", "pay", spec={"template": template})


SMALL = web(cpu="1")
AT_THE_MAXIMUM = {
    "it takes every node": ([SMALL, large(), scaled(8)], pools(4, 4), "at-risk"),
    "it leaves a node in each zone": ([SMALL, large(), scaled(6)], pools(4, 4), "survives"),
    "the pools grow": ([SMALL, large(), scaled(30)], pools(4, 20), "survives"),
    "the pools grow too little": ([SMALL, large(), scaled(30)], pools(4, 5), "at-risk"),
    "sizes are not known": ([SMALL, large(), scaled(1000)], pools(None, None), "survives"),
    "nodes are not known": ([SMALL, large(), scaled(1000)], None, "survives"),
    "a quota stops it": ([SMALL, large(), scaled(8), quota({"pods": 7})], pools(4, 4), "survives"),
    "its pods leave room": ([SMALL, pay(), scaled(1000)], pools(4, 4), "survives"),
    "one priority": ([SMALL, large(priority="low"), scaled(8)], pools(4, 4), "survives"),
    "it never preempts": ([SMALL, large(priority="patient"), scaled(8)], pools(4, 4), "survives"),
    "it takes the place that an update gives up": (
        [web(cpu="1", spec=ONE_BY_ONE), large(priority="low"), scaled(8)],
        pools(4, 4),
        "at-risk",
    ),
    "an update gives up one of two": (
        [web(4, cpu="1", spec=ONE_BY_ONE), large(priority="low"), scaled(8)],
        pools(4, 4),
        "survives",
    ),
    "it is lower": (
        [web(cpu="1", spec=ONE_BY_ONE), large(priority=""), scaled(8)],
        pools(4, 4),
        "survives",
    ),
    "only its replacements preempt": ([SMALL, pay(cpu="3500m"), scaled(4)], pools(4, 4), "at-risk"),
    "its own maximum": ([SMALL, large(), scaled(8, "web", minimum=6)], pools(4, 4), "survives"),
    "it has no maximum": ([SMALL, knative()], pools(4, 4), "at-risk"),
    "it has a low one": ([SMALL, knative(max=4)], pools(4, 4), "survives"),
    "a ScaledJob": ([SMALL, scaled_job(8)], pools(4, 4), "at-risk"),
    "a small ScaledJob": ([SMALL, scaled_job(2)], pools(4, 4), "survives"),
}


@pytest.mark.parametrize(
    ("objects", "sized", "expected"), AT_THE_MAXIMUM.values(), ids=AT_THE_MAXIMUM
)
def test_the_verdict_with_a_neighbour_at_its_maximum(objects, sized, expected):
    assert verdict(*objects, pools=sized) == expected


def test_the_ranges_stay_at_the_lowest_counts():
    simulator, workloads = simulate([SMALL, large(), scaled(8), *CLASSES], pools=pools(4, 4))
    outcome = simulator.outcome(workloads["web"])
    assert (outcome.ready, outcome.zone_loss["fr-par-1"]) == ((2, 2), (1, 1))


@pytest.mark.parametrize(
    ("objects", "size", "cause"),
    [
        ([web(), pay()], 2, "the replacements of Deployment pay preempt"),
        ([SMALL, large(), scaled(8)], 4, "Deployment pay (8 pods)"),
        ([SMALL, web(name="cart", cpu="1"), large(), scaled(8)], 4, "web and cart"),
    ],
)
def test_one_finding_names_the_cause(objects, size, cause, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text(f"cluster: {{pools: {pools(size, size)}}}")
    rules = ["replicas-capacity", "not-understood"]
    (finding,) = findings(*objects, *CLASSES, config=config, select=rules)
    assert finding.rule == "replicas-capacity" and cause in finding.message


@pytest.mark.parametrize("seed", SEEDS[: len(SEEDS) // 8])
def test_what_preemption_leaves_covers_brute_force(seed):
    case, naive = (
        contended_case(seed, with_priorities=True),
        brute_force(seed, with_priorities=True),
    )
    simulator, workloads = simulate(case.objects, nodes=case.nodes)
    for zone in simulator.cluster.zones:
        dead = frozenset(n for n in range(len(naive.machines)) if naive.label(n, ZONE) == zone)
        courses = naive.losses(dead)
        for index, plan in enumerate(naive.plans):
            left = [min(before[index], after[index]) for before, after in courses]
            settled = simulator.outcome(workloads[plan.name]).left_after_preemption(zone)
            assert settled.min <= min(left) and max(left) <= settled.max
