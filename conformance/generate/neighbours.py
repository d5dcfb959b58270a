"""Random DaemonSets, Jobs and bare Pods, which take room from the workloads."""

from random import Random

from conformance.api import Obj
from conformance.generate.chance import maybe, pick
from conformance.generate.machines import POOL
from conformance.generate.plans import SHARED_LABELS
from conformance.generate.workloads import namespaced

HOST_PORT = {"containerPort": 9100, "hostPort": 9100}


def draw_neighbours(rng: Random) -> list[Obj]:
    chances = ((_daemon_set, 0.55), (_job, 0.35), (_bare_pod, 0.25))
    return [draw(rng) for draw, chance in chances if maybe(rng, chance)]


def pod_spec_of(obj: Obj) -> Obj:
    spec: Obj = obj["spec"] if obj["kind"] == "Pod" else obj["spec"]["template"]["spec"]
    return spec


def _template(rng: Random, name: str, millicores: int) -> Obj:
    """With the shared labels, the workloads' budgets and spreads may count the pod."""
    labels = {"app": name, **(SHARED_LABELS if maybe(rng, 0.3) else {})}
    requests = {"cpu": f"{millicores}m", "memory": "64Mi"}
    container = {"name": name, "image": f"registry.example/{name}:1"}
    spec: Obj = {
        "terminationGracePeriodSeconds": 1,
        "containers": [{**container, "resources": {"requests": requests}}],
    }
    if maybe(rng, 0.2):
        spec["nodeSelector"] = {POOL: pick(rng, {"apps": 2, "batch": 1})}
    return {"metadata": {"labels": labels}, "spec": spec}


def _daemon_set(rng: Random) -> Obj:
    template = _template(rng, "agent", pick(rng, {100: 3, 300: 4, 600: 2, 1200: 1}))
    if maybe(rng, 0.6):
        template["spec"]["tolerations"] = [{"operator": "Exists"}]
    if maybe(rng, 0.2):
        template["spec"]["containers"][0]["ports"] = [HOST_PORT]
    spec = {"selector": {"matchLabels": {"app": "agent"}}, "template": template}
    return namespaced("apps/v1", "DaemonSet", "agent", spec)


def _job(rng: Random) -> Obj:
    template = _template(rng, "report", rng.choice([200, 500, 900]))
    template["spec"]["restartPolicy"] = "Never"
    spec = {"parallelism": pick(rng, {1: 2, 2: 1}), "template": template}
    if maybe(rng, 0.3):
        spec["completions"] = rng.randint(1, 3)
    return namespaced("batch/v1", "Job", "report", spec)


def _bare_pod(rng: Random) -> Obj:
    template = _template(rng, "debug", rng.choice([200, 500, 900]))
    pod = namespaced("v1", "Pod", "debug", template["spec"])
    pod["metadata"].update(template["metadata"])
    return pod
