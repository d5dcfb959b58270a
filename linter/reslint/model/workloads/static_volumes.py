"""Joins each claim that nothing provisions to the PersistentVolumes that it can bind to.

The tests are those of FindMatchingVolume, which the scheduler and the volume controller share.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from typing import NamedTuple

import reslint_schemas
from reslint.config.settings import ClusterSettings
from reslint.model.kube.constraints import ANY_NODE, NodeSelection
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.quantity import parse_quantity
from reslint.model.workloads import pvcs
from reslint.model.workloads.pvcs import Claim, StaticBinding, StaticVolume, Storage
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field
from reslint.record import replace
from reslint.selector import LabelIndex, Selector, read_selector

_NO_PROVISIONER = "kubernetes.io/no-provisioner"
Volumes = tuple[StaticVolume, ...]


def join_static_volumes(
    workloads: Iterable[Workload], inventory: Inventory, cluster: ClusterSettings
) -> None:
    binder = _Binder(inventory, cluster)
    for workload in workloads:
        workload.claims = tuple(binder.joined(claim, workload) for claim in workload.claims)


class _Wanted(NamedTuple):
    """What a claim asks of a volume, but for its size."""

    class_name: str
    selector: Selector
    access: frozenset[str]
    mode: str


class _Reach(NamedTuple):
    """What the volumes of a binding make of a claim."""

    storage: Storage
    nodes: NodeSelection
    zones: tuple[str, ...]


class _Binder:
    def __init__(self, inventory: Inventory, cluster: ClusterSettings) -> None:
        self._inventory, self._declared = inventory, dict(cluster.storage_classes)
        self._sizes, self._binding = cache(self._find_sizes), cache(self._find_binding)
        self._reaches: dict[Hashable, _Reach] = {}
        self._by_name = {d.name: _read_volume(d) for d in inventory.of_kind("PersistentVolume")}
        #: By namespace and claim name.
        self._reserved: dict[str, dict[str, StaticVolume]] = defaultdict(dict)
        #: By class.
        self._available: dict[str, LabelIndex[StaticVolume]] = defaultdict(LabelIndex)
        named_by = {
            claim["spec"]["volumeName"].text: (inventory.namespace_of(claim), claim.name)
            for claim in (inventory.of_kind("PersistentVolumeClaim") if self._by_name else ())
        }
        for name, volume in self._by_name.items():
            document, reference = volume.document, volume.document["spec"]["claimRef"]
            is_spent = document["status"]["phase"].text in ("Released", "Failed")
            if is_spent or document["metadata"]["deletionTimestamp"]:
                continue
            namespace, claim_name = named_by.get(name, ("", ""))
            if reference["name"].text:
                namespace = reference["namespace"].text or inventory.namespace_of(document)
                claim_name = reference["name"].text
            if claim_name:
                self._reserved[namespace][claim_name] = volume
            else:
                labels = document["metadata"]["labels"].labels
                self._available[_class_of(document)].add(labels, self._unbound(volume))

    def _unbound(self, volume: StaticVolume) -> StaticVolume:
        storage_class = self._inventory.find("StorageClass", None, _class_of(volume.document))
        waits = storage_class and storage_class["volumeBindingMode"].text == "WaitForFirstConsumer"
        if waits and volume.nodes == ANY_NODE:
            return replace(volume, zones=(), unenforced_zones=volume.zones)
        return volume

    def joined(self, claim: Claim, workload: Workload) -> Claim:
        if claim.class_at is None:
            return claim
        storage_class = pvcs.find_storage_class(claim.class_at, self._inventory)
        if claim.spec["volumeName"].text:
            binding = self._by_volume_name(claim, workload)
        else:
            binding = self._by_class(claim, storage_class, workload)
        if binding is None:
            return claim
        claim = replace(claim, static=binding, immediate_binding=False)
        if not binding.volumes:
            return claim
        alike = binding, claim.class_name, storage_class, _needs(claim.spec)[1:]
        if alike not in self._reaches:
            self._reaches[alike] = self._reach(claim, storage_class, binding.volumes)
        return replace(claim, **self._reaches[alike]._asdict())

    def _reach(self, claim: Claim, storage_class: Document | None, volumes: Volumes) -> _Reach:
        declared = self._declared.get(claim.class_name)
        kinds = {
            pvcs.storage_of(claim.spec, declared, claim.class_name, storage_class, volume.document)
            for volume in volumes
        }
        zones = [volume.zones for volume in volumes]
        return _Reach(
            storage=min(kinds, key=list(Storage).index),
            nodes=pvcs.any_of(volume.nodes for volume in volumes),
            zones=tuple(sorted(set().union(*zones))) if all(zones) else (),
        )

    def _by_volume_name(self, claim: Claim, workload: Workload) -> StaticBinding | None:
        """None where the claim simply gets the volume that it names, or that is not shown."""
        volume = self._by_name.get(claim.spec["volumeName"].text)
        if volume is None or claim.spec.document["status"]["phase"].text == "Bound":
            return None
        if claim.per_pod:
            return StaticBinding((volume,), is_immediate=True)
        spec = volume.document["spec"]
        if spec["claimRef"]["name"].text:
            is_in_namespace = spec["claimRef"]["namespace"].text in ("", workload.namespace)
            binds = is_in_namespace and spec["claimRef"]["name"].text == claim.name
        else:
            is_of_class = not claim.class_at or claim.class_name == _class_of(volume.document)
            binds = is_of_class and _satisfies(volume, *_needs(claim.spec))
        return None if binds else StaticBinding(())

    def _by_class(
        self, claim: Claim, storage_class: Document | None, workload: Workload
    ) -> StaticBinding | None:
        if not claim.per_pod and claim.name in self._reserved[workload.namespace]:
            return None
        reserved = self._reserved_for(claim, workload) if claim.keeps_own_data else ()
        selector = read_selector(claim.spec["selector"])
        if storage_class:
            # A provisioner refuses a claim with a selector.
            is_static = storage_class["provisioner"].text == _NO_PROVISIONER or bool(selector)
        else:
            is_static = bool(claim.class_at) and not claim.class_name
        if len(reserved) >= max(workload.floor, 1 if is_static else 2):
            is_ordered = workload.kind == "StatefulSet"
            return StaticBinding(reserved, is_ordered, True, may_provision=not is_static)
        is_known_class = claim.class_name in reslint_schemas.load("storage")["classes"]
        if not is_static and (storage_class or is_known_class):
            return None
        size, access, mode = _needs(claim.spec)
        wanted = _Wanted(claim.class_name, selector or Selector(), access, mode)
        # Rounded up to a volume's size, requests that differ find the same binding.
        sizes = self._sizes(wanted)
        size = sizes[at] if (at := bisect_left(sizes, size)) < len(sizes) else size
        has_class = self._available[claim.class_name].select(Selector())
        if not (reserved or at < len(sizes) or (is_static and has_class)):
            return StaticBinding(None) if storage_class and claim.per_pod else None
        return self._binding(wanted, size, reserved, storage_class, is_static)

    def _find_binding(
        self,
        wanted: _Wanted,
        size: int,
        reserved: Volumes,
        storage_class: Document | None,
        is_static: bool,
    ) -> StaticBinding | None:
        volumes = reserved + self._matching(wanted, size)
        if not is_static and not any(volume.is_placed for volume in volumes):
            return None
        mode = storage_class["volumeBindingMode"].text if storage_class else ""
        is_immediate = bool(reserved) or mode != "WaitForFirstConsumer"
        return StaticBinding(volumes, False, is_immediate, may_provision=not is_static)

    def _reserved_for(self, claim: Claim, workload: Workload) -> Volumes:
        """By ordinal. An operator names its claims in its own way, after its resource."""
        reserved = self._reserved[workload.namespace]
        if workload.kind != "StatefulSet":
            own = (volume for name, volume in reserved.items() if f"{workload.name}-" in name)
            return tuple(v for v in own if _class_of(v.document) == claim.class_name)
        start = workload.document["spec"]["ordinals"]["start"].integer or 0
        ordinals = range(start, start + workload.floor) if reserved else ()
        names = (f"{claim.name}-{workload.name}-{ordinal}" for ordinal in ordinals)
        size, _, mode = _needs(claim.spec)
        found = (reserved[name] for name in names if name in reserved)
        return tuple(volume for volume in found if _satisfies(volume, size, frozenset(), mode))

    def _find_sizes(self, wanted: _Wanted) -> list[int]:
        return sorted({volume.size for volume in self._matching(wanted, 0)})

    def _matching(self, wanted: _Wanted, size: int) -> Volumes:
        selected = self._available[wanted.class_name].select(wanted.selector)
        return tuple(v for v in selected if _satisfies(v, size, wanted.access, wanted.mode))


def _read_volume(document: Document) -> StaticVolume:
    size = parse_quantity(document["spec"]["capacity"]["storage"].value) or 0
    nodes, zones = pvcs.admitted_nodes(document, None), pvcs.volume_zones(document)
    return StaticVolume(document, size, nodes, zones)


def _class_of(volume: Document) -> str:
    annotation = volume["metadata"]["annotations"][pvcs.CLASS_ANNOTATION]
    return (annotation or volume["spec"]["storageClassName"]).text


def _needs(spec: Field) -> tuple[int, frozenset[str], str]:
    """Return a claim's size, access modes and volumeMode."""
    size = parse_quantity(spec["resources"]["requests"]["storage"].value) or 0
    return size, frozenset(spec["accessModes"].texts), spec["volumeMode"].text or "Filesystem"


def _satisfies(volume: StaticVolume, size: int, access: frozenset[str], mode: str) -> bool:
    spec = volume.document["spec"]
    is_same_mode = (spec["volumeMode"].text or "Filesystem") == mode
    return volume.size >= size and is_same_mode and access.issubset(spec["accessModes"].texts)
