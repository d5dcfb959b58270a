"""Random workloads, as plans: what they ask for, before it is written as a manifest."""

from random import Random

from conformance.api import Obj
from conformance.generate.chance import maybe, pick
from conformance.generate.machines import HOSTNAME, NODE_TAINT, POOL, ZONE_TAINT, Machine
from conformance.objects import ZONE
from reslint.record import Record

NAMESPACE = "shop"
SHARED_LABELS = {"part-of": "shop"}
REVISION_KEYS = {"Deployment": "pod-template-hash", "StatefulSet": "controller-revision-hash"}
EVERY_TAINT = "*"


class Pods(Record):
    """A labelSelector with its matchLabelKeys."""

    labels: dict[str, str]
    keys: tuple[str, ...]


class Spread(Record):
    key: str
    pods: Pods
    max_skew: int
    hard: bool
    min_domains: int | None
    affinity_policy: str | None
    taints_policy: str | None


class Term(Record):
    """A required pod affinity or anti-affinity."""

    key: str
    pods: Pods
    repels: bool


class Selection(Record):
    key: str
    operator: str  # of node affinity, or "nodeSelector"
    values: tuple[str, ...]


class Plan(Record):
    kind: str
    name: str
    replicas: int
    millicores: int
    tolerated: tuple[str, ...]
    selection: Selection | None
    spreads: list[Spread]
    terms: list[Term]
    update: Obj  # the fields of the spec that govern a rollout
    claim: str | None  # "per-pod", "block" or "shared"


def pod_labels(name: str) -> dict[str, str]:
    return {"app": name, **SHARED_LABELS}


def draw_plans(rng: Random, machines: list[Machine]) -> list[Plan]:
    if maybe(rng, 0.65):
        return [draw_plan(rng, machines, "web", None)]
    return [draw_plan(rng, machines, "cache", None), draw_plan(rng, machines, "web", "cache")]


def draw_plan(rng: Random, machines: list[Machine], name: str, neighbour: str | None) -> Plan:
    kind = pick(rng, {"Deployment": 3, "StatefulSet": 1})
    zones = sorted({m.labels[ZONE] for m in machines if ZONE in m.labels})
    claim = _claim(rng, kind) if all(ZONE in m.labels for m in machines) else None
    replicas = pick(rng, {1: 1, 2: 4, 3: 5, 4: 5, 5: 3, 6: 3})
    if claim == "block":
        replicas = pick(rng, {1: 3, 2: 1})
    elif name == "cache":
        replicas = rng.randint(1, 3)
    tolerated = {(): 2, (ZONE_TAINT,): 6, (ZONE_TAINT, NODE_TAINT): 2, (EVERY_TAINT,): 1}
    return Plan(
        kind=kind,
        name=name,
        replicas=replicas,
        millicores=pick(rng, {100: 3, 500: 3, 900: 3, 1500: 1}),
        tolerated=pick(rng, tolerated),
        selection=_selection(rng, zones) if maybe(rng, 0.3) else None,
        spreads=[
            _spread(rng, key, _spread_pods(rng, kind, name, neighbour))
            for key, chance in ((ZONE, 0.7), (HOSTNAME, 0.25))
            if maybe(rng, chance)
        ],
        terms=_terms(rng, kind, name, neighbour),
        update=_update(rng, kind),
        claim=claim,
    )


def _claim(rng: Random, kind: str) -> str | None:
    if kind == "StatefulSet":
        return pick(rng, {None: 3, "per-pod": 2})
    return pick(rng, {None: 22, "block": 2, "shared": 1})


def _selection(rng: Random, zones: list[str]) -> Selection:
    return rng.choice(
        [
            Selection(POOL, "nodeSelector", ("apps",)),
            Selection(POOL, "In", ("apps",)),
            Selection(POOL, "NotIn", ("batch",)),
            Selection(POOL, "Exists", ()),
            Selection(ZONE, "nodeSelector", (rng.choice(zones),)),
            Selection(ZONE, "In", tuple(zones[:2])),
            Selection(ZONE, "NotIn", (rng.choice(zones),)),
        ]
    )


def _pods(rng: Random, kind: str, labels: dict[str, str], revision_chance: float) -> Pods:
    return Pods(labels, (REVISION_KEYS[kind],) if maybe(rng, revision_chance) else ())


def _spread_pods(rng: Random, kind: str, name: str, neighbour: str | None) -> Pods:
    if neighbour and maybe(rng, 0.1):
        return Pods({"app": neighbour}, ())
    if maybe(rng, 0.5 if neighbour else 0.2):
        return Pods(SHARED_LABELS, pick(rng, {(): 3, ("app",): 1}))
    return _pods(rng, kind, {"app": name}, 0.5)


def _spread(rng: Random, key: str, pods: Pods) -> Spread:
    hard = maybe(rng, 0.9)
    return Spread(
        key=key,
        pods=pods,
        max_skew=pick(rng, {1: 7, 2: 2, 3: 1}),
        hard=hard,
        min_domains=pick(rng, {None: 5, 2: 1, 3: 2}) if hard else None,
        affinity_policy=pick(rng, {None: 4, "Honor": 1, "Ignore": 2}),
        taints_policy=pick(rng, {None: 4, "Honor": 3, "Ignore": 1}),
    )


def _terms(rng: Random, kind: str, name: str, neighbour: str | None) -> list[Term]:
    terms = []
    if key := pick(rng, {HOSTNAME: 6, ZONE: 1, None: 4}):
        terms.append(Term(key, _pods(rng, kind, {"app": name}, 0.3), repels=True))
    if neighbour and maybe(rng, 0.75):
        pods = _pods(rng, kind, {"app": neighbour}, 0.1)
        terms.append(Term(pick(rng, {HOSTNAME: 2, ZONE: 1}), pods, repels=maybe(rng, 0.5)))
    elif maybe(rng, 0.15):
        pods = _pods(rng, kind, {"app": name}, 0.4)
        terms.append(Term(pick(rng, {HOSTNAME: 1, ZONE: 2}), pods, repels=False))
    return terms


def _update(rng: Random, kind: str) -> Obj:
    if kind == "StatefulSet":
        return {"podManagementPolicy": rng.choice(["OrderedReady", "Parallel"])}
    if maybe(rng, 0.4):
        return {}
    if maybe(rng, 0.15):
        return {"strategy": {"type": "Recreate"}}
    limits: list[tuple[int | str, int | str]] = [
        *((0, 1), (1, 0), (1, 1), (2, 0), (0, 2)),
        *(("100%", 0), ("50%", "50%"), (0, "10%")),
    ]
    surge, unavailable = rng.choice(limits)
    rolling = {"maxSurge": surge, "maxUnavailable": unavailable}
    return {"strategy": {"type": "RollingUpdate", "rollingUpdate": rolling}}
