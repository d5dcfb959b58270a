"""The pools of Rook's Ceph resources, and the failure domains that their disks make."""

import math
import re
from collections.abc import Iterator

from reslint.model.cluster.eligible import nodes_matching
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME, REGION, ZONE, read_node_selection
from reslint.model.kube.int_or_percent import read_count
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.taints import read_toleration
from reslint.model.workloads.workload import Unsupported
from reslint.read.document import Field
from reslint.record import Record

GROUP = "ceph.rook.io"
_KINDS_WITH_POOLS = ("CephFilesystem", "CephObjectStore", "CephObjectZone")
_DOMAIN_LABELS = {"zone": ZONE, "region": REGION}


class CephPool(Record):
    """One pool of a Rook resource, replicated or erasure-coded."""

    at: Field
    #: `pool` for a block pool, else `metadataPool`, `dataPools[0]`, ...
    name: str
    #: The copies, or the chunks of both sorts; 0 where that cannot be read.
    pieces: int
    #: 0 for a replicated pool.
    data_chunks: int
    failure_domain: str
    #: The copies that one failure domain holds.
    per_domain: int
    #: That of the CephCluster in its namespace; absent if none is known.
    cluster_spec: Field

    @property
    def is_stretched(self) -> bool:
        return bool(self.cluster_spec["mon"]["stretchCluster"]["zones"].value)

    @property
    def size_at(self) -> Field:
        if self.data_chunks:
            return self.at["erasureCoded"]["codingChunks"]
        return self.at["parameters"]["size"] or self.at["replicated"]["size"]

    @property
    def min_size_at(self) -> Field:
        return self.at["parameters"]["min_size"]

    @property
    def min_size(self) -> int | None:
        """The pieces without which I/O stops; None where that is left to Ceph, or unreadable."""
        return _parameter(self.min_size_at)

    @property
    def domains_needed(self) -> int:
        return math.ceil(self.pieces / self.per_domain)


def ceph_pools(inventory: Inventory) -> Iterator[CephPool]:
    """Return the pools of Rook's block pools, file systems and object stores."""
    for document in inventory.of_kind("CephBlockPool", GROUP):
        yield _read(document["spec"], "pool", inventory)
    for kind in _KINDS_WITH_POOLS:
        for document in inventory.of_kind(kind, GROUP):
            spec = document["spec"]
            # A store that uses shared or external pools leaves these out, or empty.
            for at in (spec["metadataPool"], spec["dataPool"], *spec["dataPools"]):
                if any(size.value not in (None, 0) for size in _sizes(at)):
                    yield _read(at, str(at).removeprefix("spec."), inventory)


def unreadable_ceph_pools(inventory: Inventory) -> Iterator[Unsupported]:
    """Return the sizes of Ceph pools that cannot be read."""
    for pool in ceph_pools(inventory):
        if not pool.pieces:
            message = f"the {pool.name} has no readable number of copies or chunks"
            hint = "Set replicated.size, or both dataChunks and codingChunks, to whole numbers."
            yield Unsupported(pool.size_at, message, hint)
        elif pool.min_size_at and pool.min_size is None:
            message = f"the min_size of the {pool.name} cannot be read"
            yield Unsupported(pool.min_size_at, message, "Give it a whole number, or remove it.")


def _sizes(at: Field) -> tuple[Field, Field, Field]:
    coded = at["erasureCoded"]
    return at["replicated"]["size"], coded["dataChunks"], coded["codingChunks"]


def _parameter(at: Field) -> int | None:
    written = at.as_written.strip()
    return int(written) if re.fullmatch("[0-9]{1,9}", written) else None


def _read(at: Field, name: str, inventory: Inventory) -> CephPool:
    owners = inventory.in_namespace("CephCluster", inventory.namespace_of(at.document))
    specs = [owner["spec"] for owner in owners if owner.group == GROUP]
    cluster_spec = specs[-1] if specs else Field(at.document, (), None)
    copies, data, coding = (read_count(size, 0) for size in _sizes(at))
    domain = at["failureDomain"].text or "host"
    if copies or not data:
        # Rook applies the parameters last.
        if size := at["parameters"]["size"]:
            copies = _parameter(size) or 0
        per_domain = read_count(at["replicated"]["replicasPerFailureDomain"], 1)
        return CephPool(at, name, copies, 0, domain, max(per_domain, 1), cluster_spec)
    is_readable = coding or _sizes(at)[2].value in (None, 0)
    return CephPool(at, name, data + coding if is_readable else 0, data, domain, 1, cluster_spec)


def failure_domains(pool: CephPool, cluster: Cluster) -> int | None:
    """The most failure domains that a Ceph pool can use; None where that is not known."""
    spec = pool.cluster_spec
    if spec["external"]["enable"].value is True:
        return None
    bounds = (_domains_of_nodes(pool.failure_domain, spec, cluster), _most_hosts(spec["storage"]))
    return min((bound for bound in bounds if bound is not None), default=None)


def _most_hosts(storage: Field) -> int | None:
    """Those that are listed, and one for each OSD of a device set."""
    counts = [device_set["count"].integer for device_set in storage["storageClassDeviceSets"]]
    if storage["useAllNodes"].value is True or None in counts:
        return None
    return max(len(_listed_nodes(storage)) + sum(filter(None, counts)), 0) or None


def _domains_of_nodes(domain: str, spec: Field, cluster: Cluster) -> int | None:
    groups = _osd_groups(spec, cluster)
    if domain == "host":
        sizes = [group.size for group in groups if group.size is not None]
        return sum(sizes) if cluster.source != "profile" and len(sizes) == len(groups) else None
    key = _DOMAIN_LABELS.get(domain, f"topology.rook.io/{domain}")
    if key != ZONE and cluster.source != "nodes" and key not in cluster.label_keys:
        return None
    return len({group.labels[key] for group in groups if key in group.labels})


def _listed_nodes(storage: Field) -> set[str]:
    if storage["useAllNodes"].value is True:
        return set()
    return {node["name"].text for node in storage["nodes"]}


def _osd_groups(spec: Field, cluster: Cluster) -> list[NodeGroup]:
    groups = list(cluster.groups)
    # A device set has a placement of its own, and a profile's taints are another rule's matter.
    if not spec or spec["storage"]["storageClassDeviceSets"].value or cluster.source == "profile":
        return groups
    only_own = spec["storage"]["onlyApplyOSDPlacement"].value is True
    placements = [spec["placement"][key] for key in (("osd",) if only_own else ("all", "osd"))]
    for placement in placements:
        selection = read_node_selection(placement["nodeSelector"], placement["nodeAffinity"], "")
        selected = set(nodes_matching(selection, (), cluster).selected)
        groups = [group for group in groups if group in selected]
    if cluster.source == "nodes" and (listed := _listed_nodes(spec["storage"])):
        groups = [group for group in groups if listed & {group.name, group.labels[HOSTNAME]}]
    tolerations = tuple(read_toleration(entry) for p in placements for entry in p["tolerations"])
    return [group for group in groups if not group.lasting_taints(tolerations)]
