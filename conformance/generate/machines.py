"""Random clusters."""

from random import Random

from conformance.api import Obj
from conformance.generate.chance import maybe, pick
from conformance.objects import ZONE
from reslint.record import Record

HOSTNAME, POOL = "kubernetes.io/hostname", "example.com/pool"
ZONE_TAINT, NODE_TAINT = "k8s.scaleway.com/multiaz", "example.com/dedicated"
CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}


class Machine(Record):
    name: str
    labels: dict[str, str]
    taints: dict[str, str]  # key -> effect
    cordoned: bool
    millicores: int

    def node(self) -> Obj:
        taints = [{"key": k, "value": "true", "effect": e} for k, e in self.taints.items()]
        spec: Obj = {"taints": taints} if taints else {}
        if self.cordoned:
            spec = {"taints": [*taints, CORDON], "unschedulable": True}
        room = {"cpu": f"{self.millicores}m", "memory": "16Gi", "pods": "110"}
        ready = {"type": "Ready", "status": "True"}
        return {
            "apiVersion": "v1",
            "kind": "Node",
            "metadata": {"name": self.name, "labels": self.labels},
            "spec": spec,
            "status": {"capacity": room, "allocatable": room, "conditions": [ready]},
        }


def draw_machines(rng: Random) -> list[Machine]:
    zones = pick(rng, {1: 1, 2: 6, 3: 3})
    most = {1: 5, 2: 4, 3: 3}[zones]
    sizes = pick(rng, {(4000,): 5, (4000, 4000, 1000, 400): 3, (1000, 2000): 2})
    tainted = zones > 1 and maybe(rng, 0.4)
    machines = []
    for number in range(1, zones + 1):
        taints = {ZONE_TAINT: "NoSchedule"} if tainted and number == zones else {}
        for index in range(rng.randint(2 if zones == 1 else 1, most)):
            name, zone = f"par{number}-{index}", {ZONE: f"fr-par-{number}"}
            machines.append(_machine(rng, name, zone, taints, rng.choice(sizes)))
    if maybe(rng, 0.15):
        machines.append(_machine(rng, "stray-0", {}, {}, rng.choice(sizes)))
    return machines


def _machine(
    rng: Random, name: str, zone: dict[str, str], taints: dict[str, str], millicores: int
) -> Machine:
    labels = {HOSTNAME: name, "kubernetes.io/os": "linux", **zone}
    if pool := pick(rng, {"apps": 7, "batch": 2, "": 1}):
        labels[POOL] = pool
    if maybe(rng, 0.1):
        effect = pick(rng, {"NoSchedule": 3, "NoExecute": 2, "PreferNoSchedule": 1})
        taints = {**taints, NODE_TAINT: effect}
    return Machine(name, labels, taints, maybe(rng, 0.07), millicores)
