"""Random cases that are small enough for the naive player, and what it makes of them."""

import math
from collections import Counter
from functools import cache
from random import Random
from typing import NamedTuple

from conformance.generate.machines import POOL, draw_machines
from conformance.generate.plans import SHARED_LABELS, Pods, Spread, Term, draw_plans
from conformance.generate.workloads import claim_spec, namespaced, workload
from reslint.record import replace
from tests.simulate.naive import Naive, count
from tests.simulate.support import ZONE, budget


class Truth(NamedTuple):
    #: By a name such as "ready" or "zone fr-par-1", the lowest and highest count.
    ranges: dict
    #: Every way in which a drain, and an update, can end; None where they were not played.
    drains: set | None
    rollouts: set | None
    after_rollout: int | None
    #: Whether there is an order in which every pod of every workload is placed.
    can_all_start: bool
    #: For each way in which scheduling may end, the node of each ready pod.
    placements: set


class Case(NamedTuple):
    objects: list
    nodes: list
    truths: dict


@cache
def small_case(seed):
    rng = Random(seed)
    machines = draw_machines(rng)
    plans = draw_plans(rng, machines)
    machines = rng.sample(machines, min(len(machines), 6 if len(plans) == 1 else 4))
    plans = [_varied(rng, plan, 6 if len(plans) == 1 else 3) for plan in plans]
    budgets, kept = _budgets(rng, plans)
    claims = [
        namespaced("v1", "PersistentVolumeClaim", plan.name, claim_spec(plan))
        for plan in plans
        if plan.claim in ("block", "shared")
    ]
    naive = Naive(plans, machines)
    truths = {plan.name: truth_of(naive, index, kept) for index, plan in enumerate(plans)}
    return Case([*map(workload, plans), *budgets, *claims], [m.node() for m in machines], truths)


def _varied(rng, plan, most):
    plan, own = replace(plan, replicas=min(plan.replicas, most)), Pods({"app": plan.name}, ())
    if plan.claim == "per-pod":  # The naive player knows no ordinals.
        plan = replace(plan, update={"podManagementPolicy": "Parallel"})
    if rng.random() < 0.15:  # a key that cuts across the zones
        over_pools = Spread(POOL, own, rng.choice([1, 2]), True, None, None, None)
        return replace(plan, spreads=[*plan.spreads[rng.randint(0, 1) :], over_pools])
    if rng.random() < 0.05:
        return replace(plan, terms=[*plan.terms, Term(POOL, own, repels=True)])
    return plan


def _budgets(rng, plans):
    if len(plans) > 1 and rng.random() < 0.4:
        shared = budget(maxUnavailable=(may_go := rng.choice([1, 2])))
        shared["spec"]["selector"] = {"matchLabels": SHARED_LABELS}
        return [shared], [({0, 1}, sum(plan.replicas for plan in plans) - may_go)]
    allowances = [rng.choice([0, 1, 1, 1, 1, 2, 3]) for _ in plans]
    pairs = list(zip(plans, allowances, strict=True))
    budgets = [budget(plan.name, maxUnavailable=may_go) for plan, may_go in pairs]
    return budgets, [({i}, plan.replicas - may_go) for i, (plan, may_go) in enumerate(pairs)]


def truth_of(naive, index, kept):
    plan, machines = naive.plans[index], naive.machines
    zones = {machine.labels.get(ZONE) for machine in machines} - {None}
    seen = {}
    for nodes in naive.ready(index):
        for name, pods in _survivors(nodes, machines, zones):
            seen.setdefault(name, []).append(pods)
    ranges = {name: (min(counts), max(counts)) for name, counts in seen.items()}
    can_all_start = sum(other.replicas for other in naive.plans) in map(len, naive.placements)
    placements = {tuple(machines[node].name for node in nodes) for nodes in naive.ready(index)}
    if any(other.claim == "block" for other in naive.plans):
        return Truth(ranges, None, None, None, can_all_start, placements)
    drains = {"completes" if done else "blocked" for done in naive.drains(index, kept)}
    ends = [[pod for pod in pods if pod.plan == index] for pods in naive.rollouts(index)]
    done = [pods for pods in ends if [pod.revision for pod in pods] == [1] * plan.replicas]
    rollouts = {"completes"} if done else set()
    if len(done) < len(ends) or any(count(p, index) < plan.replicas for p in naive.placements):
        rollouts.add("stuck")
    left = [sum(naive.label(p.node, ZONE) != z for p in pods) for pods in done for z in zones]
    return Truth(
        ranges,
        drains or {"completes"},
        rollouts,
        min(left, default=None),
        can_all_start,
        placements,
    )


def _survivors(nodes, machines, zones):
    loads = sorted(Counter(nodes).values(), reverse=True)
    yield "ready", len(nodes)
    yield "node", sum(loads[1:])
    yield "share", sum(loads[math.ceil(3 * len(machines) / 10) :])
    for zone in zones:
        yield f"zone {zone}", sum(machines[node].labels.get(ZONE) != zone for node in nodes)
    for number, machine in enumerate(machines):
        yield f"without {machine.name}", len(nodes) - nodes.count(number)
