"""Where on a cluster each static PersistentVolume can be mounted."""

from collections import Counter
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

from reslint.model.cluster.eligible import eligible_nodes, nodes_matching
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME, NODE_NAME, NodeSelection
from reslint.model.kube.limits import MOST_REPLICAS
from reslint.model.workloads.pvcs import StaticVolume
from reslint.model.workloads.workload import Workload
from reslint.selector import Requirement
from reslint.simulate.inputs.constraints import hard_spreads, one_pod_per
from reslint.simulate.inputs.node_classes import domain_of


class VolumePlace(NamedTuple):
    """The nodes that can mount a volume."""

    groups: frozenset[NodeGroup]
    #: The one domain of the zone label that they are in, if they are.
    zone: str | None
    #: The one node, if the volume names one.
    host: str | None
    #: False where the volume asks for something that the cluster does not describe.
    is_known: bool = True


class Reach(Enum):
    """What can mount each of some volumes."""

    #: The same nodes for all, so that only their number matters.
    ANYWHERE = auto()
    ZONE = auto()
    NODE = auto()
    #: One node of a profile or a pool, in a known zone.
    UNDESCRIBED_NODE = auto()
    UNKNOWN = auto()


def places_of(
    cluster: Cluster, volumes: Collection[StaticVolume]
) -> dict[StaticVolume, VolumePlace]:
    selections = {
        volume: volume.nodes_in(cluster)
        for volume in sorted(volumes, key=lambda volume: volume.document.name)
    }
    if cluster.has_placeholder_zones:
        selections = _with_profile_zones(selections, cluster)
    return {volume: _place(selection, cluster) for volume, selection in selections.items()}


def _with_profile_zones(
    selections: dict[StaticVolume, NodeSelection], cluster: Cluster
) -> dict[StaticVolume, NodeSelection]:
    """One zone of the profile stands for a name in all the volumes, not in each by itself."""
    keys = cluster.zone_name_labels
    asked = (r for selection in selections.values() for r in selection.requirements)
    used = {value for r in asked if r.key in keys for value in r.values}
    free = [zone for zone in cluster.zones if zone not in used]
    names = dict(zip(sorted(used.difference(cluster.zones)), free, strict=False))
    is_short = len(used) > len(cluster.zones)

    def renamed(written: Requirement) -> Requirement:
        if written.key not in keys:
            return written
        if is_short:
            return written._replace(key="(a zone that the profile lacks)")
        return written._replace(values=tuple(names.get(v, v) for v in written.values))

    return {volume: selection.mapped(renamed) for volume, selection in selections.items()}


def _place(selection: NodeSelection, cluster: Cluster) -> VolumePlace:
    eligible = nodes_matching(selection, (), cluster)
    groups = frozenset(eligible.selected)
    zones = {domain_of(group, cluster.zone_key, cluster) for group in groups}
    zone = next(iter(zones)) if len(zones) == 1 else None
    if cluster.source == "nodes":
        return VolumePlace(groups, zone, eligible.selected[0].name if len(groups) == 1 else None)
    names = [v for r in selection.requirements if r.key in (HOSTNAME, NODE_NAME) for v in r.values]
    if eligible.named_nodes == 1:
        # Nothing tells how much room the other pods leave on that very node.
        is_known = len(zones) == 1 and not any(group.allocatable for group in groups)
        return VolumePlace(groups, zone, names[0], is_known)
    is_known = bool(groups) and not (eligible.assumed or eligible.unknown_zone)
    return VolumePlace(groups, zone, None, is_known)


def reach_of(places: Collection[VolumePlace], cluster: Cluster) -> Reach:
    if not all(place.is_known for place in places):
        return Reach.UNKNOWN
    distinct = {place for place in places if place.groups}
    if distinct and all(place.host for place in distinct):
        return Reach.NODE if cluster.source == "nodes" else Reach.UNDESCRIBED_NODE
    if len(distinct) < 2:
        return Reach.ANYWHERE
    zones = {place.zone for place in distinct}
    is_zonal = None not in zones and len(zones) == len(distinct)
    has_named_node = cluster.source != "nodes" and any(place.host for place in distinct)
    return Reach.ZONE if is_zonal and not has_named_node else Reach.UNKNOWN


def starts_in_order(places: Sequence[VolumePlace], workload: Workload, cluster: Cluster) -> int:
    """Count the pods that pass their own filters, one after another, each in its place."""
    pod, eligible = workload.pod, eligible_nodes(workload.pod, cluster)
    limits = [(key, 1, set[str | None]()) for key in one_pod_per(pod)]
    for spread in (spread for spread in hard_spreads(pod, cluster) if spread.counts_self):
        key, nodes = spread.topology_key, eligible.selected
        nodes = nodes if spread.honors_affinity else cluster.groups
        domains = {g.name if key == HOSTNAME else domain_of(g, key, cluster) for g in nodes}
        has_minimum = len(domains - {None}) >= spread.min_domains
        limits.append((key, spread.max_skew, domains - {None} if has_minimum else set()))
    placed: list[Counter[str | None]] = [Counter() for _ in limits]
    allowed, in_place = set(eligible.allowed), Counter[VolumePlace]()
    for started, place in enumerate(places):
        room = {group: _room(group, workload) for group in place.groups & allowed}
        groups = [group for group, pods in room.items() if pods]
        in_place[place] += 1
        if in_place[place] > sum(room.values()):
            return started
        for (key, max_skew, domains), pods in zip(limits, placed, strict=True):
            found = {place.host if key == HOSTNAME else domain_of(g, key, cluster) for g in groups}
            if len(found) == 1 and (domain := found.pop()) is not None:
                pods[domain] += 1
                if pods[domain] - min((pods[each] for each in domains), default=0) > max_skew:
                    return started
    return len(places)


def _room(group: NodeGroup, workload: Workload) -> int:
    """Return the most of its pods on these nodes, with nothing else there."""
    pod, allocatable = workload.pod, group.allocatable or {}
    fit = [allocatable[name] // n for name, n in pod.requests.items() if n and name in allocatable]
    on_node = min([1 if HOSTNAME in one_pod_per(pod) else MOST_REPLICAS, *fit])
    return on_node * (MOST_REPLICAS if group.size is None else group.size)
