"""Cloud disks that are kept in several zones, and the classes that a platform has built in."""

import re
from collections.abc import Iterable
from functools import cache

import reslint_schemas
from reslint.model.cluster.eligible import eligible_nodes, nodes_matching
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.inventory import Inventory
from reslint.model.workloads.pvcs import Claim, StaticBinding, Storage, find_storage_class
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field
from reslint.record import replace

#: How many zones a disk is kept in; None for all those of its region.
_Copies = int | None


def join_disk_reach(
    workloads: Iterable[Workload], inventory: Inventory, cluster: Cluster, minor: int
) -> None:
    """Correct the claims that were taken for disks in one zone."""
    copies_of_volumes = cache(_copies_of_volumes)

    def joined(claim: Claim, workload: Workload) -> Claim:
        if claim.storage is not Storage.ZONE or claim.class_at is None:
            return claim
        if claim.static and claim.static.volumes:
            return _kept_in(copies_of_volumes(claim.static), claim, workload, cluster)
        if claim.volume:
            return _kept_in(_copies_of_volume(claim.volume), claim, workload, cluster)
        # Nothing tells how a volume that is not shown was made.
        if claim.static or claim.spec["volumeName"].text:
            return claim
        if shown := find_storage_class(claim.class_at, inventory):
            in_class = _copies(shown["provisioner"].text, shown["parameters"])
            return _kept_in(in_class, claim, workload, cluster)
        return _of_built_in_class(claim, cluster, minor)

    for workload in workloads:
        workload.claims = tuple(joined(claim, workload) for claim in workload.claims)


def _copies_of_volumes(binding: StaticBinding) -> _Copies:
    copies = {_copies_of_volume(volume.document) for volume in binding.volumes or ()}
    return copies.pop() if len(copies) == 1 else 1


def _copies_of_volume(volume: Document) -> _Copies:
    source = volume["spec"]["csi"]
    return _copies(source["driver"].text, source["volumeAttributes"], source["volumeHandle"].text)


def _copies(provisioner: str, parameters: Field, handle: str = "") -> _Copies:
    written = {key.lower(): value for key, value in parameters.labels.items()}
    written["volumehandle"] = handle
    for entry in reslint_schemas.load("storage")["replicated_disks"]:
        signs = entry["signs"].items() if provisioner in entry["provisioners"] else ()
        if any(re.search(sign, written.get(key, ""), re.IGNORECASE) for key, sign in signs):
            zones: _Copies = entry.get("zones")
            return zones
    return 1


def _kept_in(copies: _Copies, claim: Claim, workload: Workload, cluster: Cluster) -> Claim:
    """A disk in some of the zones counts as zonal, unless any choice of them suits the pod."""
    if copies == 1:
        return claim
    possible = nodes_matching(claim.nodes_in(cluster), (), cluster).selected_zones
    if copies is not None and len(possible) > copies:
        may_miss_the_pod = set(possible) - set(eligible_nodes(workload.pod, cluster).allowed_zones)
        may_break_a_spread = claim.immediate_binding and claim.per_pod and workload.ceiling != 1
        if may_miss_the_pod or may_break_a_spread:
            return claim
    return replace(claim, storage=Storage.ANYWHERE)


def _of_built_in_class(claim: Claim, cluster: Cluster, minor: int) -> Claim:
    facts = cluster.platform_facts
    if claim.class_name in facts.get("immediate_classes", ()):
        return replace(claim, immediate_binding=True)
    redundant = facts.get("zone_redundant_classes")
    is_offered = redundant and cluster.has_zones and minor >= redundant["since"]
    if redundant and is_offered and claim.class_name in redundant["names"]:
        return replace(claim, storage=Storage.ANYWHERE)
    return claim
