"""Finds like workloads behind one Service that are each held to a zone, as Mimir's are."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster
from reslint.model.majority import majority_of
from reslint.model.services.index import Services
from reslint.model.services.service import Service, is_built_by_operator
from reslint.model.workloads.workload import Workload, WorkloadFact, ZoneGroup
from reslint.read.data import scalars_in
from reslint.record import replace
from reslint.selector import Requirement

_ABOUT_THE_ZONE = r"(?i)zone|(?<![a-z])(?:rack|az(?![a-z]))"
#: In a name or a label, these tell that the pods hold other data, or do another job.
_DUTY = (
    r"(?<![a-z])(?:primary|master|leader|secondary|replica|standby|slave|follower|read|write"
    r"|(?:shard|partition|tenant)\W?[a-z0-9]+)"
)
_DUTY_LABELS = r"(?i)role|shard|partition|tenant|component"
#: The ingesters of Mimir, Loki, Cortex and Tempo write to a majority of their zones.
_WRITES_TO_A_MAJORITY = r"-target=ingester|-ingester\.[\w.-]*availability-zone"


def join_zone_groups(
    pinned: Sequence[Workload], services: Services, cluster: Cluster, *, may_rename: bool
) -> None:
    """Give the members their `zone_group`.

    With `may_rename`, the zones that they name are dealt out to the cluster's placeholders.
    """
    may_rename = may_rename and cluster.has_placeholder_zones
    for parts in dict.fromkeys(w.quorum.parts for w in pinned if w.quorum and may_rename):
        held = {part: zone for part in parts if (zone := _zone_of(part, cluster, may_rename))}
        if names := _placeholders(set(held.values()), cluster):
            for part in held:
                _rename_zones(part, names, cluster)
    zones = {w: zone for w in pinned if _may_join(w) and (zone := _zone_of(w, cluster, may_rename))}
    by_role = defaultdict(list)
    for workload in (workload for workload in zones if workload.store_role):
        by_role[workload.store_role].append(workload)
    for members in by_role.values():
        _join({member: zones[member] for member in members}, "", cluster)
    shared = dict.fromkeys(service for w in zones for service in services.selecting(w))
    for service in sorted(shared, key=lambda service: -len(service.workloads)):
        if service.selected.pod_name or service.selected.role_labels:
            continue
        alike = defaultdict(list)
        for workload in service.behind():
            if workload in zones and not (workload.zone_group or _is_opaque(workload)):
                alike[_likeness(workload, zones[workload], service)].append(workload)
        for members in alike.values():
            _join({member: zones[member] for member in members}, service.name, cluster)


def _join(zones: Mapping[Workload, str], service: str, cluster: Cluster) -> None:
    names = _placeholders(set(zones.values()), cluster)
    if names is None:
        return
    members = tuple(zones)
    words = (word for container in members[0].pod.containers for word in container.at["args"].texts)
    is_ring = any(re.search(_WRITES_TO_A_MAJORITY, word) for word in words)
    members_needed = majority_of(len(members)) if is_ring else 1
    if len(members) - max(Counter(zones.values()).values()) < members_needed:
        return
    placed = tuple(names.get(zone, zone) for zone in zones.values())
    group = ZoneGroup(service, members, placed, members_needed)
    for member in members:
        member.zone_group = group
        member.facts |= {WorkloadFact.ZONE_GROUP_MEMBER}
        if names:
            _rename_zones(member, names, cluster)


def _placeholders(named: set[str], cluster: Cluster) -> dict[str, str] | None:
    """One of the cluster's zones for each name that is none of them; None if there are too few."""
    free = [zone for zone in cluster.zones if zone not in named]
    foreign = sorted(named.difference(cluster.zones))
    return dict(zip(foreign, free, strict=False)) if len(foreign) <= len(free) else None


def _may_join(workload: Workload) -> bool:
    """Voters go by their votes."""
    votes = workload.quorum or WorkloadFact.POSSIBLE_QUORUM in workload.facts
    return workload.is_replicated and workload.floor > 0 and not (votes or workload.refusal)


def _is_opaque(workload: Workload) -> bool:
    """What an operator's pods hold is known only of a database."""
    return is_built_by_operator(workload) and not workload.is_operated_database


def _zone_of(workload: Workload, cluster: Cluster, may_rename: bool) -> str | None:
    """The one zone that its node selection leaves, by the name that the manifest gives it."""
    eligible = eligible_nodes(workload.pod, cluster)
    if len({group.zone for group in eligible.selected}) != 1 or not eligible.selected_zones:
        return None
    if not cluster.has_placeholder_zones:
        return eligible.selected_zones[0]
    requirements = workload.pod.node_selection.requirements
    asked = [found for found in requirements if found.key in cluster.zone_name_labels]
    named = {zone for found in asked for zone in found.values}
    if len(named) != 1 or any(found.operator != "In" for found in asked):
        return None
    return min(named) if may_rename or named.issubset(cluster.zones) else None


def _rename_zones(workload: Workload, names: Mapping[str, str], cluster: Cluster) -> None:
    """By itself, each workload would take the first placeholder for its zone."""

    def renamed(zones: Sequence[str]) -> tuple[str, ...]:
        return tuple(names.get(zone, zone) for zone in zones)

    def respelt(written: Requirement) -> Requirement:
        is_on_zone = written.key in cluster.zone_name_labels
        return written._replace(values=renamed(written.values)) if is_on_zone else written

    workload.pod.node_selection = workload.pod.node_selection.mapped(respelt)
    workload.claims = tuple(
        replace(claim, nodes=claim.nodes.mapped(respelt), zones=renamed(claim.zones))
        for claim in workload.claims
    )


def _likeness(workload: Workload, zone: str, service: Service) -> Hashable:
    """Equal for workloads that run the same program in the same way, but for their zone."""
    labels = workload.pod.written_labels
    own = "|".join(map(re.escape, (workload.name, zone)))
    duties = {value for key, value in labels.items() if re.search(_DUTY_LABELS, key)}
    settings = [*sorted(duties), *_settings(workload)]
    return (
        workload.document if workload.is_operated_database else None,
        tuple(workload in port.workloads for port in service.ports),
        tuple(re.findall(_DUTY, workload.name)),
        tuple(re.sub(rf"{own}|zone-[a-z0-9]\b", "*", text) for text in settings),
    )


def _settings(workload: Workload) -> Iterator[str]:
    """Yield its images, commands, variables and config files, but for those about the zone."""
    for container in workload.pod.app_containers:
        yield container.image_name
        is_its_value = False
        for word in (*container.at["command"].texts, *container.at["args"].texts):
            flag, equals, _ = word.partition("=")
            is_zone_flag = word.startswith("-") and bool(re.search(_ABOUT_THE_ZONE, flag))
            if not is_zone_flag and not (is_its_value and not word.startswith("-")):
                yield word
            is_its_value = is_zone_flag and not equals
        for variable in (*container.at["env"], *container.at["envFrom"]):
            if not re.search(_ABOUT_THE_ZONE, variable["name"].text):
                yield from (text for _, text in scalars_in(variable.value))
    for volume in workload.pod.fields.spec["volumes"]:
        yield volume["configMap"]["name"].text or volume["secret"]["secretName"].text
