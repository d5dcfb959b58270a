"""Asks reslint, through its commands, whether the pod of a row may go to one node."""

import json
import re
from copy import deepcopy
from pathlib import Path

from click.testing import CliRunner

from conformance.tables.rows import FilterCase, Object
from reslint.cli.group import cli

_DRAINED = "drained"
_OWN_LABEL = {"conformance/subject": "true"}
_READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
_ROOMY = {"cpu": "100", "memory": "100Gi", "pods": "110"}
#: What the API server requires of other objects, and the tables leave out.
_REQUIRED: dict[str, Object] = {
    "PersistentVolume": {
        "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "1Gi"},
        "csi": {"driver": "disk.example.com", "volumeHandle": "disk"},
    },
    "PersistentVolumeClaim": {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": "1Gi"}},
    },
}


def verify_lets(case: FilterCase, node: str, folder: Path) -> bool | None:
    """Whether the only pod of a Deployment may be drained from elsewhere. None if not asked."""
    if "nodeName" in case.pod.get("spec", {}):
        return None  # Such a pod cannot be running on another node.
    pod = _runnable(case.pod, "subject-1-a")
    pod["metadata"]["labels"] = pod["metadata"].get("labels", {}) | _OWN_LABEL
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "subject-1", "controller": True}
    pod["metadata"]["ownerReferences"], pod["spec"]["nodeName"] = [owner], _DRAINED
    drained = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": _DRAINED}}
    objects = [*_nodes(case, node), drained, *_others(case), _deployment(case), pod]
    report = _run("verify", _write(folder / "snapshot.json", objects), f"--without={_DRAINED}")
    return None if report is None else bool(report["drain"]["safe"])


def simulate_lets(case: FilterCase, node: str, folder: Path) -> bool | None:
    """Whether the only pod of a Deployment is sure to start. None if the input is refused."""
    release = _write(folder / "release.json", [*_others(case), _deployment(case)])
    nodes = _write(folder / "nodes.json", _nodes(case, node))
    report = _run("simulate", release, f"--nodes={nodes}")
    if report is None:
        return None
    (subject,) = report["workloads"]
    return subject["ready"]["min"] == 1 and not (subject["refused"] or report["not_judged"])


def _run(*arguments: str) -> Object | None:
    result = CliRunner().invoke(cli, [*arguments, "--format=json"], catch_exceptions=False)
    return None if result.exit_code == 2 else dict(json.loads(result.stdout))


def _write(path: Path, objects: list[Object]) -> str:
    listing = json.dumps({"apiVersion": "v1", "kind": "List", "items": objects})
    # The tables name objects as no API server would let them: Vol_1.
    path.write_text(re.sub(r'"\w+_\w+"', lambda name: name[0].replace("_", "-").lower(), listing))
    return str(path)


def _nodes(case: FilterCase, only: str) -> list[Object]:
    """The other nodes have room for no further pod, and so stay domains under any policy."""
    nodes = deepcopy(case.nodes)
    for node in nodes:
        allocatable = node.get("status", {}).get("allocatable") or _ROOMY
        if (name := node["metadata"]["name"]) != only:
            staying = (o for o in case.others if "deletionTimestamp" not in o["metadata"])
            running = sum(other.get("spec", {}).get("nodeName") == name for other in staying)
            allocatable = allocatable | {"pods": str(running)}
        node["status"] = {"allocatable": allocatable, "conditions": _READY["conditions"]}
    return nodes


def _others(case: FilterCase) -> list[Object]:
    others = []
    for number, other in enumerate(case.others):
        if other["kind"] == "Pod":
            others.append(_runnable(other, f"pod-{number}"))
        else:
            spec = _REQUIRED.get(other["kind"], {}) | other.get("spec", {})
            others.append(other | {"spec": spec} if spec else other)
    return others


def _runnable(written: Object, name: str) -> Object:
    """Add what the API server requires of a pod, and the tables leave out."""
    pod = deepcopy(written) | {"status": _READY}
    pod["metadata"] = {"namespace": "default", **pod["metadata"], "name": name}
    spec = pod.setdefault("spec", {})
    containers = [*spec.setdefault("containers", [{}]), *spec.get("initContainers", ())]
    for number, container in enumerate(containers):
        container |= {"name": f"container-{number}", "image": "pause:1"}
        container.get("resources", {}).get("requests", {}).pop("pods", None)
        for port in container.get("ports", ()):
            port.setdefault("containerPort", port.get("hostPort", 80))
    return pod


def _deployment(case: FilterCase) -> Object:
    pod = _runnable(case.pod, "subject")
    labels = pod["metadata"].pop("labels", {}) | _OWN_LABEL
    template = {"metadata": {"labels": labels}, "spec": pod["spec"]}
    spec = {"replicas": 1, "selector": {"matchLabels": _OWN_LABEL}, "template": template}
    return {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": pod["metadata"],
        "spec": spec,
    }
