"""Nodes die; later they come back, or are deleted."""

from conformance.api import Obj, collection
from conformance.cluster import Cluster
from conformance.objects import UNREACHABLE, eviction_is_due, has_taint, is_ready, name_of, node_of
from conformance.trials.observe import states

COMES_BACK, NODES_DELETED = "comes_back", "nodes_deleted"


def lose(cluster: Cluster, lost: str, nodes: list[str], then: str | None) -> dict[str, Obj]:
    """Each workload's Loss. ``lost`` names the zone or the node. With no ``then``, it stays so."""
    stages = {"before": states(cluster)}
    cluster.nodes.dead = set(nodes)
    for pod in filter(is_ready, cluster.mirror.pods_on(*nodes)):
        cluster.nodes.set_ready(pod, False)
    stages["right_after"] = states(cluster)
    for name in nodes:
        cluster.nodes.set_health(name, alive=False)
    _await_evictions(cluster, nodes)
    cluster.wait.settle()
    stages["after_eviction"] = states(cluster)
    _outlast_grace_periods(cluster, nodes)
    stages["settled"] = states(cluster)
    if then:
        (_revive if then == COMES_BACK else _delete)(cluster, nodes)
        cluster.wait.settle(cluster.all_ready)
    return {
        key: {
            "lost": lost,
            **{stage: seen[key] for stage, seen in stages.items()},
            "then": then,
            "finally": last,
        }
        for key, last in states(cluster).items()
    }


def _await_evictions(cluster: Cluster, nodes: list[str]) -> None:
    mirror, wait = cluster.mirror, cluster.wait

    def tainted(effect: str) -> bool:
        dead = [node for node in mirror.items("Node") if name_of(node) in nodes]
        return all(has_taint(node, UNREACHABLE, effect) for node in dead)

    wait.until("NoSchedule taints", lambda: tainted("NoSchedule"))
    if len(nodes) == len(cluster.case.nodes):
        # With no node left, the controller is not expected to evict: give it time to.
        wait.pause(cluster.timers.taint_interval + cluster.timers.toleration)
        return
    wait.until("NoExecute taints", lambda: tainted("NoExecute"))
    wait.until("evictions", lambda: not any(map(eviction_is_due, mirror.pods_on(*nodes))))


def _outlast_grace_periods(cluster: Cluster, nodes: list[str]) -> None:
    """A quota goes on charging for a terminating pod for two grace periods."""
    pods = cluster.mirror.pods_on(*nodes)
    graces = [pod["metadata"].get("deletionGracePeriodSeconds", 0) for pod in pods]
    if cluster.case.has("ResourceQuota") and any(graces):
        cluster.wait.pause(2 * max(graces) + cluster.timers.quota_sync + 1)
        cluster.wait.settle()


def _revive(cluster: Cluster, nodes: list[str]) -> None:
    for name in nodes:
        cluster.nodes.set_health(name, alive=True)
    cluster.nodes.dead = set()


def _delete(cluster: Cluster, nodes: list[str]) -> None:
    for name in nodes:
        cluster.api.call("DELETE", f"{collection('Node')}/{name}")
    cluster.wait.settle(lambda: all(map(node_of, cluster.mirror.items("Pod"))))
    for pod in cluster.mirror.pods_on(*nodes):  # as the pod garbage collector would, a minute later
        cluster.nodes.remove_pod(pod)
