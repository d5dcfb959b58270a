"""A workload's pod template changes, as by kubectl rollout restart."""

from conformance.api import Obj, url
from conformance.cluster import Cluster
from conformance.objects import is_ready, key_of, replicas_of
from conformance.trials.observe import states

MARK = "conformance.example/rolled-out"


def is_rolled_out(live: Obj) -> bool:
    """As kubectl rollout status means it: the pods below a partition are not waited for."""
    status, replicas = live["status"], replicas_of(live)
    kept = live["spec"].get("updateStrategy", {}).get("rollingUpdate", {}).get("partition", 0)
    return bool(
        status.get("observedGeneration") == live["metadata"]["generation"]
        and status.get("replicas", 0) == status.get("availableReplicas", 0) == replicas
        and status.get("updatedReplicas", 0) >= replicas - kept
    )


def roll_out(cluster: Cluster, workload: Obj) -> Obj:
    key, path, before = key_of(workload), url(workload["kind"], workload), states(cluster)

    def complete() -> bool:
        return is_rolled_out(cluster.api.call("GET", path))

    cluster.mirror.track_min_ready(before)
    template = {"metadata": {"annotations": {MARK: "true"}}}
    cluster.api.call("PATCH", path, {"spec": {"template": template}})
    cluster.wait.settle(lambda: cluster.all_ready() and complete())
    ready = filter(is_ready, cluster.mirror.items("Pod"))
    return {
        "before": before[key],
        "result": "completes" if complete() else "stuck",
        "updated_ready": sum(MARK in pod["metadata"].get("annotations", {}) for pod in ready),
        "min_ready": cluster.mirror.min_ready[key],
        "after": states(cluster)[key],
    }
