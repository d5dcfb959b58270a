"""Brings a case up on a control plane, and clears it away again."""

import copy
from collections import Counter

from conformance.api import Obj, collection, url
from conformance.case import Case
from conformance.control_plane import ControlPlane
from conformance.mirror import CANARY_NAMESPACE, WATCHED, Mirror, is_canary
from conformance.nodes import Nodes
from conformance.objects import (
    WORKLOAD_KINDS,
    has_taint,
    is_owned_by,
    is_ready,
    key_of,
    name_of,
    owner_of,
    replicas_of,
)
from conformance.timers import Timers
from conformance.waiter import Waiter

# Attaching and binding volumes involves pollers with periods of about a second.
VOLUME_QUIET_SECONDS = 2


def _waves(case: Case, turn: int) -> list[list[Obj]]:
    """What makes pods, in the order of creation: DaemonSets, then one release after another."""
    releases = [
        makers
        for objects in case.releases.values()
        if (makers := [o for o in objects if o["kind"] in (*WORKLOAD_KINDS, "Job", "Pod")])
    ]
    first = turn % len(releases)
    waves = [case.of_kind("DaemonSet"), *releases[first:], *releases[:first]]
    return [wave for wave in waves if wave]


class Cluster:
    def __init__(self, plane: ControlPlane, timers: Timers) -> None:
        self.api, self.timers = plane.api, timers
        self.mirror = Mirror(self.api)
        self.nodes = Nodes(self.api, self.mirror, timers.kubelet)
        self.wait = Waiter(plane, self.mirror, self.nodes, timers)
        self.case = Case(nodes=[], objects=[], digest="")
        self._ensure_namespace(CANARY_NAMESPACE)

    def start(self, case: Case, turn: int = 0) -> None:
        """Create the case from nothing, and wait for its steady state.

        With each ``turn``, another release is the first to be installed.
        """
        self._clear()
        self.case = case
        has_volumes = case.has("StorageClass") or case.has("PersistentVolume")
        self.wait.quiet = self.timers.quiet + (VOLUME_QUIET_SECONDS if has_volumes else 0)
        for node in copy.deepcopy(case.nodes):
            notes = node["metadata"].setdefault("annotations", {})
            notes["volumes.kubernetes.io/controller-managed-attach-detach"] = "true"
            self.api.create(node)
        for namespace in {obj["metadata"].get("namespace") for obj in case.objects} - {None}:
            self._ensure_namespace(namespace)
        for obj in case.surroundings:
            self.api.create(obj)
        self.wait.until("nodes and quotas", self._is_prepared)
        self.wait.round_trip()
        *earlier, last = _waves(case, turn)  # after their surroundings, as Helm does
        for wave in earlier:
            for obj in wave:
                self.api.create(obj)
            self.wait.settle(self._has_all_daemons)
        for obj in last:
            self.api.create(obj)
        self.wait.settle(self.all_ready)

    def all_ready(self) -> bool:
        """Whether every pod is Ready, and every workload has its replicas and no more."""
        pods = self.mirror.items("Pod")
        wanted = Counter({key_of(w): replicas_of(w) for w in self.case.workloads})
        found = Counter(owner_of(pod) for pod in pods if is_owned_by(pod, *WORKLOAD_KINDS))
        return all(map(is_ready, pods)) and found == wanted and self._has_all_daemons()

    def _has_all_daemons(self) -> bool:
        """Whether each DaemonSet has made a pod for each of its nodes."""
        found = Counter(map(owner_of, self.mirror.items("Pod")))
        return all(
            daemons["status"].get("observedGeneration")
            and found[key_of(daemons)] == daemons["status"]["desiredNumberScheduled"]
            for daemons in self.mirror.items("DaemonSet")
        )

    def _is_prepared(self) -> bool:
        nodes, quotas = self.mirror.items("Node"), self.mirror.items("ResourceQuota")
        return (
            len(nodes) == len(self.case.nodes)
            and not any(has_taint(n, "node.kubernetes.io/not-ready", "NoSchedule") for n in nodes)
            and bool(quotas) == self.case.has("ResourceQuota")
            and all(quota["status"].get("hard") for quota in quotas)
            and self.wait.still_for(0.1)
        )

    def _ensure_namespace(self, name: str) -> None:
        account = f"{collection('ServiceAccount', name)}/default"
        if not self.api.request("GET", account).ok:
            namespace = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}
            self.api.create(namespace, ok=(409,))
            self.wait.until(account, lambda: self.api.request("GET", account).ok)

    def _purge(self, *kinds: str) -> int:
        """Delete the case's objects of these kinds; return how many there were."""
        found = [url(kind, o) for kind in kinds for o in self.api.items(kind) if not is_canary(o)]
        # A Job would otherwise wait for the garbage collector, which does not run.
        options = {"gracePeriodSeconds": 0, "propagationPolicy": "Background"}
        for path in found:
            self.api.call("DELETE", path, options, ok=(404, 409))
        return len(found)

    def _clear(self) -> None:
        self.mirror.track_min_ready({})
        self.nodes.dead = set(map(name_of, self.case.nodes))
        owned = ("ReplicaSet", "ControllerRevision", "Pod")
        owners = (*WORKLOAD_KINDS, "DaemonSet", "Job")
        self.wait.until("workloads to go", lambda: not self._purge(*owners))
        self.wait.until("their pods to go", lambda: not self._purge(*owned))
        self.wait.until("volumes to detach", lambda: not self.mirror.items("VolumeAttachment"))
        for obj in self.case.surroundings:
            self.api.call("DELETE", url(obj["kind"], obj), ok=(404,))
        # A controller that lags would create pods for a workload that is gone.
        self.wait.round_trip()
        rest = (*owned, "PersistentVolumeClaim", "PersistentVolume", "Node")
        self.wait.until("the rest to go", lambda: not self._purge(*rest))
        self.wait.until("watches to empty", lambda: not any(map(self.mirror.items, WATCHED)))
        self.nodes.reset()
        self.mirror.warnings.clear()
