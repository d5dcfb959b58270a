"""A copy of the cluster's objects, kept current by watches."""

import threading
import time
from collections import Counter

from conformance.api import Api, Obj, collection
from conformance.objects import is_ready, node_of, owner_of

# The suite's own probes live here, and are no part of any case.
CANARY_NAMESPACE = "conformance-canary"

# A change to any of these means that the cluster has not settled.
WATCHED = (
    "Pod",
    "Node",
    "DaemonSet",
    "Job",
    "PersistentVolumeClaim",
    "PersistentVolume",
    "VolumeAttachment",
    "PodDisruptionBudget",
    "ResourceQuota",
)


def is_canary(obj: Obj) -> bool:
    return bool(obj["metadata"].get("namespace") == CANARY_NAMESPACE)


class Mirror:
    def __init__(self, api: Api) -> None:
        self._api = api
        self.changed = time.monotonic()
        self.min_ready: dict[str, int] = {}
        self.warnings: dict[tuple[str, str], str] = {}  # (uid, reason) -> the latest message
        self._lock = threading.Lock()
        self._objects: dict[str, dict[str, Obj]] = {kind: {} for kind in WATCHED}
        self._watchers = [
            *(threading.Thread(target=self._follow, args=(kind,), daemon=True) for kind in WATCHED),
            threading.Thread(target=self._follow_warnings, daemon=True),
        ]
        for watcher in self._watchers:
            watcher.start()

    def items(self, kind: str) -> list[Obj]:
        with self._lock:
            return list(self._objects[kind].values())

    def pods_on(self, *nodes: str) -> list[Obj]:
        return [pod for pod in self.items("Pod") if node_of(pod) in nodes]

    def is_watching(self) -> bool:
        return all(watcher.is_alive() for watcher in self._watchers)

    def is_current(self) -> bool:
        """Whether the watch has delivered every pod as the API server holds it."""

        def versions(objects: list[Obj]) -> set[str]:
            return {o["metadata"]["resourceVersion"] for o in objects if not is_canary(o)}

        return versions(self.items("Pod")) == versions(self._api.items("Pod"))

    def track_min_ready(self, states: dict[str, Obj]) -> None:
        """From these states on, keep each workload's lowest Ready count in ``min_ready``."""
        with self._lock:
            self.min_ready = {key: state["ready"] for key, state in states.items()}

    def _follow(self, kind: str) -> None:
        objects = self._objects[kind]
        for event in self._api.watch(collection(kind)):
            obj = event["object"]
            if is_canary(obj):
                continue
            with self._lock:
                self.changed = time.monotonic()
                objects[obj["metadata"]["uid"]] = obj
                if event["type"] == "DELETED":
                    del objects[obj["metadata"]["uid"]]
                if kind == "Pod":
                    ready = Counter(owner_of(pod) for pod in objects.values() if is_ready(pod))
                    for key, lowest in self.min_ready.items():
                        self.min_ready[key] = min(lowest, ready[key])

    def _follow_warnings(self) -> None:
        for event in self._api.watch("/api/v1/events", "type=Warning"):
            obj = event["object"]
            subject = obj["involvedObject"].get("uid", "")
            self.warnings[subject, obj.get("reason", "")] = obj.get("message", "")
