"""Plays what runs on nodes: the kubelet and a CSI driver."""

import time
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone

from conformance.api import Api, Obj, collection, url
from conformance.mirror import Mirror
from conformance.objects import (
    ZONE,
    is_owned_by,
    is_ready,
    is_terminating,
    name_of,
    node_of,
    zone_of,
)

SHARED_MODES = {"ReadWriteMany", "ReadOnlyMany"}


# The Job controller waits up to this long after a pod has stopped before it replaces it.
JOB_BACKOFF = timedelta(minutes=10)


def _timestamp(ago: timedelta = timedelta()) -> str:
    return (datetime.now(timezone.utc) - ago).strftime("%Y-%m-%dT%H:%M:%SZ")


def _volume_for(claim: Obj, driver: str, zone: str) -> Obj:
    """A disk in this zone; for a shared claim, a file system that every zone can mount."""
    meta, modes = claim["metadata"], claim["spec"]["accessModes"]
    spec = {
        "capacity": claim["spec"]["resources"]["requests"],
        "accessModes": modes,
        "storageClassName": claim["spec"]["storageClassName"],
        "claimRef": {field: meta[field] for field in ("name", "namespace", "uid")},
        "csi": {"driver": driver, "volumeHandle": meta["uid"]},
    }
    if zone and SHARED_MODES.isdisjoint(modes):
        in_zone = {"key": ZONE, "operator": "In", "values": [zone]}
        spec["nodeAffinity"] = {
            "required": {"nodeSelectorTerms": [{"matchExpressions": [in_zone]}]}
        }
    metadata = {"name": f"pvc-{meta['uid']}"}
    return {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec}


class Nodes:
    """Nothing moves on a node that is ``dead``, nor between calls of ``play``."""

    def __init__(self, api: Api, mirror: Mirror, delay: float) -> None:
        self._api, self._mirror, self._delay = api, mirror, delay
        self.dead: set[str] = set()
        self._acts_at: dict[tuple[str, str], float] = {}

    def reset(self) -> None:
        self.dead = set()
        self._acts_at.clear()

    def play(self) -> None:
        for pod in self.unfinished_pods():
            if is_terminating(pod):
                if self._due(pod, "stop", self._delay):
                    if is_owned_by(pod, "Job"):
                        self.set_ready(pod, False)
                    self.remove_pod(pod)
            elif self._due(pod, "start", self._delay):
                self.set_ready(pod, True)
        self._provision_volumes()
        self._attach_volumes()

    def unfinished_pods(self) -> Iterator[Obj]:
        """The pods that a live kubelet would now stop or start."""
        live = self._live()
        for pod in self._mirror.items("Pod"):
            node = live.get(node_of(pod))
            if not node or is_ready(pod) or pod["status"].get("phase") == "Succeeded":
                continue
            if is_terminating(pod) or self._volumes_attached(pod, node):
                yield pod

    def set_ready(self, pod: Obj, ready: bool) -> None:
        since = _timestamp(JOB_BACKOFF) if is_owned_by(pod, "Job") else _timestamp()
        state = {"type": "Ready", "status": str(ready), "lastTransitionTime": since}
        # Without running containers, a pod terminating on a dead node would lose its volumes.
        containers = [
            {"name": c["name"], "image": c["image"], "ready": True, "state": {"running": {}}}
            for c in pod["spec"]["containers"]
        ]
        patch = {
            "metadata": {"uid": pod["metadata"]["uid"]},
            "status": {"phase": "Running", "conditions": [state], "containerStatuses": containers},
        }
        self._api.call("PATCH", f"{url('Pod', pod)}/status", patch, ok=(404, 409, 422))
        if not ready:  # it may be started again if its node comes back
            self._acts_at.pop((pod["metadata"]["uid"], "start"), None)

    def remove_pod(self, pod: Obj) -> None:
        options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
        self._api.call("DELETE", url("Pod", pod), options, ok=(404, 409))

    def set_health(self, name: str, alive: bool) -> None:
        healthy = {"Ready": "True", "MemoryPressure": "False", "DiskPressure": "False"}
        conditions = [
            {
                "type": kind,
                "status": status if alive else "Unknown",
                "lastHeartbeatTime": _timestamp(),
                "lastTransitionTime": _timestamp(),
            }
            for kind, status in healthy.items()
        ]
        path = f"{collection('Node')}/{name}/status"
        self._api.call("PATCH", path, {"status": {"conditions": conditions}})

    def _live(self) -> dict[str, Obj]:
        return {name_of(n): n for n in self._mirror.items("Node") if name_of(n) not in self.dead}

    def _due(self, obj: Obj, action: str, delay: float = 0) -> bool:
        """True once per object and action, ``delay`` after it was first asked."""
        key, now = (obj["metadata"]["uid"], action), time.monotonic()
        if now < self._acts_at.setdefault(key, now + delay):
            return False
        self._acts_at[key] = float("inf")
        return True

    def _volumes_attached(self, pod: Obj, node: Obj) -> bool:
        claims = {
            v["persistentVolumeClaim"]["claimName"]
            for v in pod["spec"].get("volumes", [])
            if "persistentVolumeClaim" in v
        }
        attached = {v["name"] for v in node["status"].get("volumesAttached", [])}
        usable = set()
        for volume in self._mirror.items("PersistentVolume"):
            csi = volume["spec"].get("csi")
            if not csi or f"kubernetes.io/csi/{csi['driver']}^{csi['volumeHandle']}" in attached:
                usable.add(volume["spec"].get("claimRef", {}).get("name"))
        return claims <= usable

    def _provision_volumes(self) -> None:
        live = self._live()
        for claim in self._mirror.items("PersistentVolumeClaim"):
            notes = claim["metadata"].get("annotations", {})
            driver = notes.get("volume.kubernetes.io/storage-provisioner")
            node = live.get(notes.get("volume.kubernetes.io/selected-node"))
            if driver and node and self._due(claim, "provision"):
                self._api.create(_volume_for(claim, driver, zone_of(node)))

    def _attach_volumes(self) -> None:
        for attachment in self._mirror.items("VolumeAttachment"):
            if self._due(attachment, "attach"):
                path = f"{url('VolumeAttachment', attachment)}/status"
                self._api.call("PATCH", path, {"status": {"attached": True}}, ok=(404,))
