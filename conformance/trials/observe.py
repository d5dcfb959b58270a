"""Reads the present state of a cluster, in the terms of observed.json."""

from collections import Counter

from conformance.api import Obj, url
from conformance.cluster import Cluster
from conformance.objects import (
    WORKLOAD_KINDS,
    condition,
    is_owned_by,
    is_ready,
    is_terminating,
    key_of,
    name_of,
    node_of,
    owner_of,
    replicas_of,
    zone_of,
)

States = dict[str, Obj]  # by "Kind/name"

PHASES = ("ready", "pending", "starting", "stranded", "terminating")


def states(cluster: Cluster) -> States:
    pods = cluster.api.items("Pod")
    return {
        key_of(w): _state(cluster, w, [pod for pod in pods if owner_of(pod) == key_of(w)])
        for w in cluster.case.workloads
    }


def admitted_pods(cluster: Cluster) -> dict[str, Obj]:
    """One pod of each workload that has any, with the defaults that admission gave it."""
    return {
        owner_of(pod): {
            "qos": pod["status"]["qosClass"],
            "priority": pod["spec"].get("priority", 0),
            "containers": {c["name"]: c["resources"] for c in pod["spec"]["containers"]},
        }
        for pod in cluster.mirror.items("Pod")
        if is_owned_by(pod, *WORKLOAD_KINDS)
    }


def budgets(cluster: Cluster) -> dict[str, Obj]:
    fields = ("expectedPods", "currentHealthy", "desiredHealthy", "disruptionsAllowed")
    return {
        f"{budget['metadata']['namespace']}/{name_of(budget)}": {
            field: budget["status"][field] for field in fields
        }
        for budget in cluster.api.items("PodDisruptionBudget")
    }


def _state(cluster: Cluster, workload: Obj, pods: list[Obj]) -> Obj:
    zones = {name_of(node): zone_of(node) for node in cluster.case.nodes}
    phases = [_phase(cluster, pod) for pod in pods]
    messages = {_creation_failure(cluster, workload, pods), *(why for _, why in phases)}
    counts = Counter(phase for phase, _ in phases)
    hosts = sorted(node_of(pod) for pod in pods if is_ready(pod))
    return {
        **{phase: counts[phase] for phase in PHASES},
        "ready_by_zone": dict(Counter(sorted(zones[host] for host in hosts))),
        "ready_by_node": dict(Counter(hosts)),
        "messages": sorted(messages - {""}),
    }


def _phase(cluster: Cluster, pod: Obj) -> tuple[str, str]:
    """One of PHASES, and the reason that Kubernetes gives, if any."""
    if is_terminating(pod):
        return "terminating", ""
    if is_ready(pod):
        return "ready", ""
    if not node_of(pod):
        return "pending", condition(pod, "PodScheduled").get("message", "")
    if node_of(pod) in cluster.nodes.dead:
        return "stranded", ""
    return "starting", _warning(cluster, pod, "FailedAttachVolume")


def _creation_failure(cluster: Cluster, workload: Obj, pods: list[Obj]) -> str:
    live = cluster.api.call("GET", url(workload["kind"], workload))
    if workload["kind"] == "Deployment":
        return str(condition(live, "ReplicaFailure").get("message", ""))
    return _warning(cluster, live, "FailedCreate") if len(pods) < replicas_of(workload) else ""


def _warning(cluster: Cluster, obj: Obj, reason: str) -> str:
    return cluster.mirror.warnings.get((obj["metadata"]["uid"], reason), "")
