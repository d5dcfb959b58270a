"""Where the volumes of a running pod can follow it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from reslint.live.snapshot import LiveNode, LivePod, Snapshot
from reslint.model.kube.constraints import ANY_NODE
from reslint.model.workloads.pvcs import Claim, Storage, read_claims
from reslint.read.document import Document

#: What keeps a pod off a node, in words, and the test that a node must pass.
Filter = tuple[str, Callable[[LiveNode], bool]]


class PodVolumes:
    def __init__(self, pod: LivePod, snapshot: Snapshot) -> None:
        self._pod = pod
        self._inventory = inventory = snapshot.release.inventory
        spec = pod.document["spec"]
        self.claims = read_claims(spec, spec["none"], inventory, snapshot.release.settings.cluster)

    def filters(self) -> Iterator[Filter]:
        """A volume that the snapshot does not show holds the pod nowhere; `unseen` names it."""
        for claim in self.claims:
            if claim.spec.document["metadata"]["deletionTimestamp"] and _is_named(claim):
                yield f"the deletion of PersistentVolumeClaim {claim.name}", _nowhere
            elif not self._unseen_part(claim):
                yield from self._filters_of(claim)

    def unseen(self) -> Iterator[str]:
        return filter(None, map(self._unseen_part, self.claims))

    def _filters_of(self, claim: Claim) -> Iterator[Filter]:
        """As VolumeBinding and VolumeZone do; failing what they read, by the kind of storage."""
        volume, own_zone = self._volume_of(claim), self._pod.node and self._pod.node.zone
        zones = claim.zones if volume else ()
        is_stated = bool(volume and (zones or claim.nodes != ANY_NODE))
        yield "its volume's node affinity", lambda node: claim.nodes.matches(node.group.labels)
        if zones:
            yield "its volume's zone", lambda node: node.zone in zones
        if is_stated or claim.is_ephemeral:
            return
        # A pod may start beside another node's hostPath, but its data is not there.
        if claim.storage is Storage.NODE or (volume and volume["spec"]["hostPath"]):
            yield "its local volume", _nowhere
        elif claim.storage is Storage.ZONE:
            yield "its volume's zone", lambda node: node.zone == own_zone

    def _unseen_part(self, claim: Claim) -> str | None:
        if claim.storage is Storage.UNKNOWN:
            return f"PersistentVolumeClaim {claim.name}"
        is_unbound = claim.spec.document["status"]["phase"].text == "Pending"
        if _is_named(claim) and not is_unbound and self._volume_of(claim) is None:
            return f"the PersistentVolume of claim {claim.name}"
        return None

    def _volume_of(self, claim: Claim) -> Document | None:
        name = claim.spec["volumeName"].text
        return self._inventory.find("PersistentVolume", None, name, self._pod.document)


def mounts(pod: LivePod, claim: Claim) -> bool:
    volumes = pod.document["spec"]["volumes"]
    return any(
        volume["persistentVolumeClaim"]["claimName"].text == claim.name for volume in volumes
    )


def _is_named(claim: Claim) -> bool:
    return claim.spec.document.kind == "PersistentVolumeClaim"


def _nowhere(_: LiveNode) -> bool:
    return False
