"""The nodes to which the volumes of a running pod can follow it."""

from collections.abc import Iterator

from reslint.live.snapshot import LiveNode, LivePod, Snapshot
from reslint.model.kube.constraints import ANY_NODE
from reslint.model.kube.volume_zone import volume_zone
from reslint.model.workloads.pvcs import Claim, Storage, read_claims
from reslint.read.document import Document
from reslint.simulate.scheduling.filters import Filter


class PodVolumes:
    """The PersistentVolumeClaims of a running pod, as VolumeBinding and VolumeZone see them."""

    def __init__(self, pod: LivePod, snapshot: Snapshot) -> None:
        self._pod, self._snapshot = pod, snapshot
        spec, release = pod.document["spec"], snapshot.release
        self._claims = read_claims(spec, spec["none"], release.inventory, release.settings.cluster)

    def filters(self) -> Iterator[tuple[str, Filter[LiveNode]]]:
        """Each with its cause. A volume that the snapshot lacks has none; `unseen` names it."""
        for claim in self._claims:
            if claim.spec.document["metadata"]["deletionTimestamp"] and _is_named(claim):
                yield f"the deletion of PersistentVolumeClaim {claim.name}", lambda _: False
            elif not self._unseen_part(claim):
                yield from self._filters_of(claim)

    def unseen(self) -> Iterator[str]:
        return filter(None, map(self._unseen_part, self._claims))

    def shared_block_volumes(self) -> Iterator[tuple[str, list[LivePod]]]:
        """Each claim that attaches to one node at a time, and the other pods that mount it."""
        pod = self._pod
        for claim in (claim for claim in self._claims if claim.is_block and not claim.per_pod):
            others = (p for p in self._snapshot.pods_on[pod.node_name] if p is not pod)
            running = (p for p in others if p.namespace == pod.namespace and not p.is_terminating)
            if mounting := [other for other in running if _mounts(other, claim)]:
                yield f"PersistentVolumeClaim {claim.name}", mounting

    def _filters_of(self, claim: Claim) -> Iterator[tuple[str, Filter[LiveNode]]]:
        """By the PersistentVolume; where that names no nodes, by the kind of storage."""
        volume, own_zone = self._volume_of(claim), self._pod.node and self._pod.node.zone
        # VolumeZone passes every node of a cluster that has no zone labels.
        zones = claim.zones if volume and self._snapshot.zones else ()
        yield "its volume's nodeAffinity", lambda node: claim.nodes.matches(node.labels)
        if volume:
            admitted = volume_zone(volume["metadata"]["labels"].labels)
            yield "its volume's zone or region", lambda node: admitted.matches(node.labels)
        if zones:
            # VolumeZone also passes a node in no zone, which may not reach the disk.
            yield "its volume's zone", lambda node: node.zone in zones
        if zones or (volume and claim.nodes != ANY_NODE) or claim.is_ephemeral:
            return
        # A pod may start beside another node's hostPath, but its data is not there.
        if claim.storage is Storage.NODE or (volume and volume["spec"]["hostPath"]):
            yield "its local volume", lambda _: False
        elif claim.storage is Storage.ZONE:
            yield "its volume's zone", lambda node: node.zone == own_zone

    def _unseen_part(self, claim: Claim) -> str | None:
        if claim.is_unknown:
            return f"PersistentVolumeClaim {claim.name}"
        is_unbound = claim.spec.document["status"]["phase"].text == "Pending"
        if _is_named(claim) and not is_unbound and self._volume_of(claim) is None:
            return f"the PersistentVolume of PersistentVolumeClaim {claim.name}"
        return None

    def _volume_of(self, claim: Claim) -> Document | None:
        name, inventory = claim.spec["volumeName"].text, self._snapshot.inventory
        return inventory.find("PersistentVolume", None, name)


def _mounts(pod: LivePod, claim: Claim) -> bool:
    volumes = pod.document["spec"]["volumes"]
    return claim.name in (volume["persistentVolumeClaim"]["claimName"].text for volume in volumes)


def _is_named(claim: Claim) -> bool:
    return claim.spec.document.kind == "PersistentVolumeClaim"
