"""A node is cordoned and emptied, as by kubectl drain --force --ignore-daemonsets."""

from http import HTTPStatus

from conformance.api import Api, Obj, collection, url
from conformance.cluster import Cluster
from conformance.objects import is_owned_by, owner_of
from conformance.trials.observe import states


def drain(cluster: Cluster, node: str) -> dict[str, Obj]:
    """The outcome for each workload that has a pod on the node."""
    before = states(cluster)
    cluster.mirror.track_min_ready(before)
    cluster.api.call("PATCH", f"{collection('Node')}/{node}", {"spec": {"unschedulable": True}})
    cluster.wait.round_trip()  # or a slow scheduler would send replacements to this node
    cluster.wait.settle(lambda: True)
    pods = [pod for pod in cluster.mirror.pods_on(node) if not is_owned_by(pod, "DaemonSet")]
    refusals, after = _evict_all(cluster, pods), states(cluster)
    return {
        key: {
            "node": node,
            "before": before[key],
            "result": "blocked" if key in refusals else "completes",
            "message": refusals.get(key),
            "min_ready": cluster.mirror.min_ready[key],
            "after": after[key],
        }
        for key in set(map(owner_of, pods)) & set(before)
    }


def _evict_all(cluster: Cluster, pods: list[Obj]) -> dict[str, str]:
    """The last refusal for each workload whose pods cannot all be evicted."""
    stalled = False
    while pods:
        refused = [(pod, why) for pod in pods if (why := _evict(cluster.api, pod))]
        progress = len(refused) < len(pods)
        # Refusals are final only if they are repeated after a full quiet period.
        if stalled and not progress:
            return {owner_of(pod): why for pod, why in refused}
        stalled = not progress
        cluster.wait.settle(cluster.all_ready if progress else lambda: False)
        pods = [pod for pod, _ in refused]
    return {}


def _evict(api: Api, pod: Obj) -> str | None:
    """Ask for an eviction; return the refusal, if any."""
    metadata = {field: pod["metadata"][field] for field in ("name", "namespace")}
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": metadata}
    answer = api.request("POST", f"{url('Pod', pod)}/eviction", eviction)
    if answer.ok or answer.status == HTTPStatus.NOT_FOUND:
        return None
    causes = [cause["message"] for cause in answer.body.get("details", {}).get("causes", [])]
    return " ".join([f"{answer.status}:", answer.body["message"], *causes])
