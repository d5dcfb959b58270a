"""What stands around random workloads: storage, budgets and a quota."""

from collections.abc import Iterator
from random import Random

from conformance.api import Obj
from conformance.generate.chance import maybe, pick
from conformance.generate.plans import SHARED_LABELS, Plan
from conformance.generate.workloads import MEMORY_MI, claim_spec, namespaced, storage_class

PROVISIONERS = {"sbs-default": "csi.scaleway.com", "nfs": "nfs.csi.k8s.io"}


def draw_surroundings(rng: Random, plans: list[Plan], careless: bool) -> list[Obj]:
    quotas = [_quota(rng, plans, careless)] if maybe(rng, 0.2) else []
    return [*_storage(plans), *_budgets(rng, plans), *quotas]


def _storage(plans: list[Plan]) -> Iterator[Obj]:
    for name in sorted({claim_spec(plan)["storageClassName"] for plan in plans if plan.claim}):
        yield storage_class(name, PROVISIONERS[name])
    for plan in plans:
        if plan.claim in ("block", "shared"):
            yield namespaced("v1", "PersistentVolumeClaim", plan.name, claim_spec(plan))


def _budgets(rng: Random, plans: list[Plan]) -> Iterator[Obj]:
    shared = maybe(rng, 0.3 if len(plans) > 1 else 0.1)
    if shared:
        selector = rng.choice([{"matchLabels": SHARED_LABELS}, {}])
        yield _budget(rng, "all", selector, sum(plan.replicas for plan in plans))
    for plan in plans:
        if maybe(rng, 0.15 if shared else 0.75):  # now and then, two budgets on one pod
            expression = {"key": "app", "operator": "In", "values": [plan.name]}
            forms: list[Obj] = [
                {"matchLabels": {"app": plan.name}},
                {"matchExpressions": [expression]},
            ]
            yield _budget(rng, plan.name, rng.choice(forms), plan.replicas)


def _budget(rng: Random, name: str, selector: Obj, pods: int) -> Obj:
    limits: dict[str, Obj] = {
        "one may go": {"maxUnavailable": 1},
        "some may go": {"maxUnavailable": rng.choice([0, 2, "10%", "34%", "50%", "100%"])},
        "a number stays": {"minAvailable": max(0, pods - pick(rng, {0: 1, 1: 4, 2: 2}))},
        "a share stays": {"minAvailable": rng.choice(["34%", "50%", "50%", "67%", "80%"])},
        "no limit": {},
    }
    spec = {**rng.choices(list(limits.values()), [6, 4, 6, 5, 1])[0], "selector": selector}
    if maybe(rng, 0.15):
        spec["unhealthyPodEvictionPolicy"] = "AlwaysAllow"
    return namespaced("policy/v1", "PodDisruptionBudget", name, spec)


def _quota(rng: Random, plans: list[Plan], careless: bool) -> Obj:
    spare = pick(rng, {-1: 4 * careless, 0: 3, 1: 3, 2: 1})
    pods = sum(plan.replicas for plan in plans) + spare
    cpu = sum(plan.replicas * plan.millicores for plan in plans) + spare * plans[-1].millicores
    hard = rng.choice(
        [
            {"pods": str(pods)},
            {"count/pods": str(pods)},
            {"requests.cpu": f"{cpu}m"},
            {"limits.memory": f"{pods * MEMORY_MI}Mi"},
        ]
    )
    return namespaced("v1", "ResourceQuota", "room", {"hard": hard})
