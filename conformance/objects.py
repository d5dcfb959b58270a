"""Questions about Kubernetes objects."""

from conformance.api import Obj

ZONE = "topology.kubernetes.io/zone"
UNREACHABLE = "node.kubernetes.io/unreachable"
WORKLOAD_KINDS = ("Deployment", "StatefulSet")
#: Their pods take room and count for budgets, but are not reported on.
NEIGHBOUR_KINDS = ("DaemonSet", "Job", "Pod")
#: The annotation that names the release which an object belongs to.
RELEASE = "conformance.example/release"


def name_of(obj: Obj) -> str:
    return str(obj["metadata"]["name"])


def key_of(workload: Obj) -> str:
    return f"{workload['kind']}/{name_of(workload)}"


def release_of(obj: Obj) -> str:
    return str((obj["metadata"].get("annotations") or {}).get(RELEASE, ""))


def zone_of(node: Obj) -> str:
    return str(node["metadata"].get("labels", {}).get(ZONE, ""))


def node_of(pod: Obj) -> str:
    return str(pod["spec"].get("nodeName", ""))


def replicas_of(workload: Obj) -> int:
    return int(workload["spec"].get("replicas", 1))


def condition(obj: Obj, kind: str) -> Obj:
    conditions = obj.get("status", {}).get("conditions") or []
    return next((c for c in conditions if c["type"] == kind), {})


def is_terminating(pod: Obj) -> bool:
    return "deletionTimestamp" in pod["metadata"]


def is_ready(pod: Obj) -> bool:
    return condition(pod, "Ready").get("status") == "True" and not is_terminating(pod)


def owner_of(pod: Obj) -> str:
    """The "Kind/name" of the workload that a pod belongs to."""
    for ref in pod["metadata"].get("ownerReferences", []):
        if ref["kind"] == "ReplicaSet":
            return f"Deployment/{ref['name'].rsplit('-', 1)[0]}"
        return f"{ref['kind']}/{ref['name']}"
    return ""


def is_owned_by(pod: Obj, *kinds: str) -> bool:
    return owner_of(pod).partition("/")[0] in kinds


def has_taint(node: Obj, key: str, effect: str) -> bool:
    return any((t["key"], t["effect"]) == (key, effect) for t in node["spec"].get("taints", []))


def eviction_is_due(pod: Obj) -> bool:
    """Whether the pod has a time-limited toleration to wait for on a dead node."""
    return not is_terminating(pod) and any(
        "tolerationSeconds" in t and t.get("key", UNREACHABLE) == UNREACHABLE
        for t in pod["spec"].get("tolerations", [])
    )
