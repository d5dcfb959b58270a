"""Random clusters that several releases share, on nodes with little room to spare."""

import math
from pathlib import Path
from random import Random

from conformance.api import Obj
from conformance.generate.chance import maybe, pick
from conformance.generate.files import case_files, write_new
from conformance.generate.fit import can_start
from conformance.generate.machines import ZONE_TAINT, Machine, draw_machines
from conformance.generate.neighbours import HOST_PORT, draw_neighbours, pod_spec_of
from conformance.generate.plans import REVISION_KEYS, Plan, Pods, Spread, draw_plan
from conformance.generate.static_volumes import draw_static_volumes
from conformance.generate.surroundings import draw_surroundings
from conformance.generate.workloads import priority_class, workload
from conformance.objects import RELEASE, ZONE, name_of
from reslint.record import replace

NAMES = ("api", "cart", "pay", "web")
PRIORITIES = {"low": -10, "high": 1000, "polite": 2000}
MOST_NODES, MOST_PODS = 6, 10


def generate_cluster(seed: int, index: int) -> dict[str, str]:
    """The text of each input file, by name."""
    rng = Random(f"cluster/{seed}/{index}")
    neighbours = draw_neighbours(rng)
    machines, plans = _draw_until_they_start(rng, neighbours, hardened=index % 2 == 1)
    workloads = [_workload(rng, plan) for plan in plans]
    surroundings = draw_surroundings(rng, plans, careless=False)
    volumes = _make_some_volumes_static(rng, [*surroundings, *workloads], machines)
    classes = _give_priorities(rng, workloads, neighbours) if maybe(rng, 0.7) else []
    objects = [*classes, *volumes, *surroundings, *neighbours, *workloads]
    _share_out(rng, objects, plans)
    has_quota = any(obj["kind"] == "ResourceQuota" for obj in surroundings)
    for neighbour in neighbours:
        if has_quota or maybe(rng, 0.3):  # the quota has no room for them
            neighbour["metadata"]["namespace"] = "tools"
    return case_files(f"Random cluster {index} of seed {seed}", machines, objects)


def write_cluster_case(into: Path, seed: int, index: int) -> Path:
    return write_new(into / f"cluster-{seed}-{index:03}", generate_cluster(seed, index))


def _draw_until_they_start(
    rng: Random, neighbours: list[Obj], *, hardened: bool
) -> tuple[list[Machine], list[Plan]]:
    """The neighbours count for the nodes' size only, so they may still leave a pod no room."""
    fullness = pick(rng, {0.3: 2, 0.45: 3, 0.6: 3, 0.75: 2, 0.9: 1})
    names = NAMES[: pick(rng, {2: 4, 3: 4, 4: 1})]
    while True:
        machines = [machine for machine in draw_machines(rng) if ZONE in machine.labels]
        plans = [
            _plan(rng, machines, name, before if maybe(rng, 0.3) else None)
            for before, name in zip((None, *names), names, strict=False)
        ]
        if hardened:
            if len({machine.labels[ZONE] for machine in machines}) < 2:
                continue
            plans = [_hardened(rng, plan) for plan in plans]
        if len(machines) <= MOST_NODES and sum(plan.replicas for plan in plans) <= MOST_PODS:
            machines = _resized(rng, machines, plans, neighbours, fullness)
            if can_start(plans, machines):
                return machines, plans


def _plan(rng: Random, machines: list[Machine], name: str, neighbour: str | None) -> Plan:
    plan = draw_plan(rng, machines, name, neighbour)
    return replace(plan, millicores=rng.choice([300, 500, 700, 900]))


def _hardened(rng: Random, plan: Plan) -> Plan:
    """A plan that would survive alone, so that only its neighbours can prove the verdict wrong."""
    own_pods = Pods({"app": plan.name}, (REVISION_KEYS[plan.kind],))
    # Under Honor, the replacements of a lost zone's pods can start, and so preempt.
    policy = pick(rng, {None: 1, "Honor": 1})
    over_zones = Spread(
        ZONE,
        own_pods,
        max_skew=1,
        hard=True,
        min_domains=None,
        affinity_policy=None,
        taints_policy=policy,
    )
    return replace(
        plan,
        replicas=max(plan.replicas, 2),
        tolerated=(ZONE_TAINT,),
        selection=None,
        spreads=[over_zones],
        terms=[term for term in plan.terms if term.repels and term.key != ZONE],
        claim=None if plan.claim == "block" else plan.claim,
    )


def _resized(
    rng: Random, machines: list[Machine], plans: list[Plan], neighbours: list[Obj], fullness: float
) -> list[Machine]:
    requested = sum(plan.replicas * plan.millicores for plan in plans)
    for neighbour in neighbours:
        cpu = pod_spec_of(neighbour)["containers"][0]["resources"]["requests"]["cpu"]
        pods = len(machines) if neighbour["kind"] == "DaemonSet" else 1
        requested += pods * int(cpu.removesuffix("m"))
    mean = requested / fullness / len(machines)
    sizes = pick(rng, {(1.0,): 2, (0.6, 1.0, 1.4): 1})
    return [
        replace(machine, millicores=math.ceil(mean * rng.choice(sizes) / 100) * 100)
        for machine in machines
    ]


def _workload(rng: Random, plan: Plan) -> Obj:
    obj = workload(plan)
    pod = pod_spec_of(obj)
    if plan.replicas > 2 and maybe(rng, 0.25):
        obj["metadata"]["annotations"] = {"reslint/pods-needed": "2"}
    if maybe(rng, 0.15):
        resources = {"requests": {"cpu": "100m"}, "limits": {"memory": "32Mi"}}
        sidecar: Obj = {"name": "proxy", "image": "registry.example/proxy:1"}
        sidecar |= {"restartPolicy": "Always", "resources": resources}
        pod["initContainers"] = [{**sidecar, "ports": [HOST_PORT]} if maybe(rng, 0.4) else sidecar]
    return obj


def _make_some_volumes_static(
    rng: Random, objects: list[Obj], machines: list[Machine]
) -> list[Obj]:
    volumes = []
    for obj in objects:
        if templates := obj.get("spec", {}).get("volumeClaimTemplates"):
            claim, count = templates[0]["spec"], obj["spec"]["replicas"]
        elif obj["kind"] == "PersistentVolumeClaim":
            claim, count = obj["spec"], 1
        else:
            continue
        if claim["accessModes"] == ["ReadWriteOnce"] and maybe(rng, 0.75):
            volumes += draw_static_volumes(rng, name_of(obj), claim, count, machines)
    return volumes


def _give_priorities(rng: Random, workloads: list[Obj], neighbours: list[Obj]) -> list[Obj]:
    """Name a class in some of the pods, and return the classes."""
    for obj in (*workloads, *neighbours):
        critical = 6 if obj["kind"] == "DaemonSet" else 0
        weights = {"": 4, "low": 2, "high": 4, "polite": 1, "system-node-critical": critical}
        if name := pick(rng, weights):
            pod_spec_of(obj)["priorityClassName"] = name
    return [
        priority_class(name, value, **({"preemptionPolicy": "Never"} if name == "polite" else {}))
        for name, value in PRIORITIES.items()
    ]


def _share_out(rng: Random, objects: list[Obj], plans: list[Plan]) -> None:
    """A workload's release has what is named after it; the platform's has the rest."""
    releases = {plan.name: plan.name for plan in plans}
    if len(plans) > 2 and maybe(rng, 0.5):
        releases[plans[-1].name] = plans[0].name
    for obj in objects:
        notes = obj["metadata"].setdefault("annotations", {})
        notes[RELEASE] = releases.get(name_of(obj), "platform")
