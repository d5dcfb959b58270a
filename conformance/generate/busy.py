"""Random clusters of the size and the fill of real ones. They are too large to record."""

from random import Random
from typing import NamedTuple

from conformance.api import Obj
from conformance.generate.chance import maybe, pick
from conformance.generate.machines import HOSTNAME
from conformance.generate.workloads import namespaced, priority_class
from conformance.objects import ZONE
from reslint.record import Record

#: Each table gives the weight of each choice.
_CORES = {4: 3, 8: 4, 16: 2}
_GIB_PER_CORE_OF_NODE = {2: 1, 4: 5, 8: 1}
_REPLICAS = {1: 3, 2: 8, 3: 8, 4: 3, 6: 3, 10: 1}
_MILLICORES = {50: 2, 100: 5, 250: 6, 500: 6, 1000: 3, 2000: 1}
_GIB_PER_CORE_OF_POD = {1: 2, 2: 4, 4: 4, 8: 1}
_OVER_ZONES = {"DoNotSchedule": 6, "ScheduleAnyway": 2, "": 2}
_OVER_NODES = {"required": 8, "preferred": 4, "spread": 1, "": 7}
#: Charts ask for round amounts, an autoscaler for any, and some teams for just a few.
_SIZING = {"round": 4, "any": 1, "few": 1}
_PRIORITIES = {"": 5, "high": 3, "low": 1}
_PRIORITY_VALUES = {"high": 1000, "low": -10}
_BUDGETS = {("maxUnavailable", 1): 5, ("minAvailable", 1): 2, ("minAvailable", "50%"): 1}


class Size(NamedTuple):
    millicores: int
    mebibytes: int

    def quantities(self) -> Obj:
        return {"cpu": f"{self.millicores}m", "memory": f"{self.mebibytes}Mi"}


class BusyCluster(Record):
    nodes: list[Obj]
    objects: list[Obj]
    #: The requested part of the scarcer of cpu and memory.
    fill: float


def draw_busy_cluster(seed: int) -> BusyCluster:
    """6 to 100 nodes, small clusters more often, in 1 to 3 zones, and 50% to 80% full."""
    rng = Random(seed)
    count, zones = round(6 * (100 / 6) ** rng.random()), pick(rng, {1: 1, 2: 2, 3: 3})
    pools = [_node_size(rng) for _ in range(pick(rng, {1: 3, 2: 2}))]
    sizes = [pools[number // zones % len(pools)] for number in range(count)]
    nodes = [_node(number, number % zones + 1, size) for number, size in enumerate(sizes)]
    allocatable = [sum(column) for column in zip(*sizes, strict=True)]
    wanted, objects, requested = rng.uniform(0.51, 0.8), [], Size(0, 0)

    def fill(size: Size) -> float:
        return max(amount / total for amount, total in zip(size, allocatable, strict=True))

    for number in range(rng.randint(1, 4)):
        size = Size(rng.choice([10, 50, 100]), rng.choice([64, 128, 256]))
        objects.append(_workload("DaemonSet", f"agent-{number}", size, {}, {}))
        requested = _plus(requested, size, count)
    classes = _PRIORITIES if maybe(rng, 0.3) else {"": 1}
    objects += [priority_class(name, _PRIORITY_VALUES[name]) for name in classes if name]
    sizing, autoscaled = pick(rng, _SIZING), rng.choice([0, 0, 0.2])
    few = [Size(rng.choice([100, 250]), 256), *(_pod_size(rng, "any") for _ in range(3))]
    while fill(requested) < wanted - 0.01:
        size = rng.choice(few) if sizing == "few" else _pod_size(rng, sizing)
        replicas = min(pick(rng, _REPLICAS), count - 1)
        fits = any(size.mebibytes < 0.75 * pool.mebibytes for pool in pools)
        if fits and fill(_plus(requested, size, replicas)) <= wanted:
            name, priority = f"app-{len(objects)}", pick(rng, classes)
            workload, *budget = _application(rng, name, size, replicas, zones, priority)
            autoscalers = [_autoscaler(workload)] if maybe(rng, autoscaled) else []
            objects += [workload, *budget, *autoscalers]
            requested = _plus(requested, size, replicas)
    return BusyCluster(nodes, objects, fill(requested))


def _plus(total: Size, size: Size, pods: int) -> Size:
    return Size(*(amount + each * pods for amount, each in zip(total, size, strict=True)))


def _pod_size(rng: Random, sizing: str) -> Size:
    millicores = pick(rng, _MILLICORES)
    if sizing == "any":
        millicores = round(millicores * rng.uniform(0.7, 1.3))
    return Size(millicores, millicores * pick(rng, _GIB_PER_CORE_OF_POD) * 1024 // 1000)


def _node_size(rng: Random) -> Size:
    """The kubelet and the system reserve some of the machine."""
    cores = pick(rng, _CORES)
    return Size(cores * 1000 - 100, cores * pick(rng, _GIB_PER_CORE_OF_NODE) * 920)


def _node(number: int, zone: int, size: Size) -> Obj:
    name = f"node-{number}"
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {HOSTNAME: name, ZONE: f"fr-par-{zone}"}},
        "status": {"allocatable": {**size.quantities(), "pods": "110"}},
    }


def _application(
    rng: Random, name: str, size: Size, replicas: int, zones: int, priority: str
) -> list[Obj]:
    kind, selector = pick(rng, {"Deployment": 8, "StatefulSet": 1}), {"matchLabels": {"app": name}}
    pod = _placement(rng, kind, selector, zones) if replicas > 1 else {}
    pod |= {"priorityClassName": priority} if priority else {}
    spec: Obj = {"replicas": replicas}
    if kind == "StatefulSet":
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}}
        spec["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
        spec["serviceName"] = name
    elif maybe(rng, 0.2):
        spec["strategy"] = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
    objects = [_workload(kind, name, size, spec, pod)]
    if replicas > 1 and maybe(rng, 0.75):
        field, limit = pick(rng, _BUDGETS)
        budget = {"selector": selector, field: limit}
        objects.append(namespaced("policy/v1", "PodDisruptionBudget", name, budget))
    return objects


def _placement(rng: Random, kind: str, selector: Obj, zones: int) -> Obj:
    spreads, pod = [], {}
    counted: Obj = {"labelSelector": selector, "maxSkew": 1}
    if kind == "Deployment" and maybe(rng, 0.6):
        counted["matchLabelKeys"] = ["pod-template-hash"]
    if zones > 1 and (action := pick(rng, _OVER_ZONES)):
        policy = {"nodeTaintsPolicy": "Honor"} if maybe(rng, 0.15) else {}
        spreads.append({**counted, **policy, "topologyKey": ZONE, "whenUnsatisfiable": action})
    over_nodes, term = pick(rng, _OVER_NODES), {"labelSelector": selector, "topologyKey": HOSTNAME}
    if over_nodes == "spread":
        spreads.append({**counted, "topologyKey": HOSTNAME, "whenUnsatisfiable": "DoNotSchedule"})
    elif over_nodes:
        entry = term if over_nodes == "required" else {"weight": 100, "podAffinityTerm": term}
        terms = {f"{over_nodes}DuringSchedulingIgnoredDuringExecution": [entry]}
        pod["affinity"] = {"podAntiAffinity": terms}
    return {**pod, "topologySpreadConstraints": spreads}


def _workload(kind: str, name: str, size: Size, spec: Obj, pod: Obj) -> Obj:
    container = {"name": "app", "image": "app:1", "resources": {"requests": size.quantities()}}
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container], **pod}}
    spec = {**spec, "selector": {"matchLabels": {"app": name}}, "template": template}
    return namespaced("apps/v1", kind, name, spec)


def _autoscaler(workload: Obj) -> Obj:
    name, replicas = workload["metadata"]["name"], workload["spec"]["replicas"]
    target = {"apiVersion": "apps/v1", "kind": workload["kind"], "name": name}
    spec = {"scaleTargetRef": target, "minReplicas": replicas, "maxReplicas": 2 * replicas}
    return namespaced("autoscaling/v2", "HorizontalPodAutoscaler", name, spec)
