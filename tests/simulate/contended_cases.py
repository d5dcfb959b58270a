"""Random cases of three workloads that compete for a few nodes, some with priorities."""

from functools import cache
from random import Random

from conformance.generate.machines import HOSTNAME, Machine
from conformance.generate.plans import REVISION_KEYS, SHARED_LABELS, Plan, Pods, Spread, Term
from conformance.generate.workloads import workload
from tests.simulate.naive import Naive
from tests.simulate.small_cases import Case, truth_of
from tests.simulate.support import ZONE, budget, priority_class

_REVISION = (REVISION_KEYS["Deployment"],)
_UPDATES = ((1, 0), (1, 0), (0, 1), (1, 1))


@cache
def brute_force(seed, *, with_priorities):
    rng = Random(seed)
    sizes = rng.choice([(1, 1), (2, 1), (2, 2), (2, 2), (3, 1), (1, 1, 1), (2, 1, 1), (3, 2)])
    cores = rng.choice([(2000,), (3000,), (4000,), (2000, 4000)])
    machines = [
        Machine(
            f"n{zone}{n}", {HOSTNAME: f"n{zone}{n}", ZONE: f"z{zone}"}, {}, False, rng.choice(cores)
        )
        for zone, size in enumerate(sizes)
        for n in range(size)
    ]
    counts = rng.choice([(2, 2, 2), (3, 2, 1), (4, 2), (2, 2, 1), (4, 1, 1), (3, 3)])
    plans = [_plan(rng, f"w{number}", replicas) for number, replicas in enumerate(counts)]
    priorities = [rng.randint(1, 3) if with_priorities else 0 for _ in plans]
    return Naive(plans, machines, priorities)


@cache
def contended_case(seed, *, with_priorities):
    naive = brute_force(seed, with_priorities=with_priorities)
    plans, machines, priorities = naive.plans, naive.machines, naive.priorities
    objects = [workload(plan) for plan in plans]
    for made, priority in zip(objects, priorities, strict=True):
        made["spec"]["template"]["spec"]["priorityClassName"] = f"p{priority}"
    objects += [priority_class(f"p{value}", value) for value in set(priorities)]
    objects += [budget(plan.name) for plan in plans]
    kept = [({index}, plan.replicas - 1) for index, plan in enumerate(plans)]
    truths = {plan.name: truth_of(naive, index, kept) for index, plan in enumerate(plans)}
    return Case(objects, [machine.node() for machine in machines], truths)


def _plan(rng, name, replicas):
    own, revision = Pods({"app": name}, ()), Pods({"app": name}, _REVISION)
    counted = rng.choice([None, own, revision, revision])
    avoided = rng.choice([None, None, own, own, own, revision, revision, Pods(SHARED_LABELS, ())])
    key, skew = rng.choice([ZONE] * 5 + [HOSTNAME]), rng.choice([1, 1, 2])
    surge, unavailable = rng.choice(_UPDATES)
    limits = {"maxSurge": surge, "maxUnavailable": unavailable}
    return Plan(
        kind="Deployment",
        name=name,
        replicas=replicas,
        millicores=rng.choice([500, 1000, 1000, 1500, 2000, 2100]),
        tolerated=(),
        selection=None,
        spreads=[Spread(key, counted, skew, True, None, None, None)] if counted else [],
        terms=[Term(HOSTNAME, avoided, repels=True)] if avoided else [],
        update={"strategy": {"rollingUpdate": limits}},
        claim=None,
    )
