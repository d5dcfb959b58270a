"""A workload's pod template changes, as by kubectl rollout restart."""

from conformance.api import Obj, url
from conformance.cluster import Cluster
from conformance.objects import is_ready, key_of, replicas_of
from conformance.observe import states

MARK = "conformance.example/rolled-out"


def roll_out(cluster: Cluster, workload: Obj) -> Obj:
    key, path, before = key_of(workload), url(workload["kind"], workload), states(cluster)

    def complete() -> bool:
        live = cluster.api.call("GET", path)
        status, generation = live["status"], live["metadata"]["generation"]
        counts = {status.get(f, 0) for f in ("replicas", "updatedReplicas", "availableReplicas")}
        return status.get("observedGeneration") == generation and counts == {replicas_of(workload)}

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
