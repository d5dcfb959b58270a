"""How many failure domains the nodes that hold Ceph's disks make."""

from reslint.model.cluster.eligible import nodes_matching
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME, REGION, ZONE, read_node_selection
from reslint.model.kube.taints import read_toleration
from reslint.model.platform.ceph import CephPool
from reslint.read.document import Field

_LABELS = {"zone": ZONE, "region": REGION}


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
    key = _LABELS.get(domain, f"topology.rook.io/{domain}")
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
