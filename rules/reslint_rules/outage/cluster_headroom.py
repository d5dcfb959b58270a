"""With known node sizes, the pods do not fit without the largest zone, or under 30% is spare.

It counts the cpu and memory requests of every release on the cluster, each workload at its minimum
replicas, against the nodes that some workload other than a DaemonSet may use, each pool at its
`min_size`. The pods of DaemonSets, and those that can run in no other zone, go with their zone.

Why: the pods of lost nodes can start again only where there is room for them. Room in the zone
that failed is lost with it.

Bad:
    pools:  # in .reslint.yaml, for pods that request 40Gi together
      - {name: par1, zone: fr-par-1, min_size: 4, cpu: 4, memory: 16Gi}
      - {name: par2, zone: fr-par-2, min_size: 2, cpu: 4, memory: 16Gi}
Good:
    pools:
      - {name: par1, zone: fr-par-1, min_size: 3, cpu: 4, memory: 16Gi}
      - {name: par2, zone: fr-par-2, min_size: 3, cpu: 4, memory: 16Gi}
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reslint import api
from reslint.api import Context, Finding, Option, Release, Scope, Severity, Workload, rule

OPTIONS = {"spare_percent": Option(30, "the share of cpu and of memory to keep free", most=99)}
#: Quantities are in thousandths.
_UNITS = {"cpu": (1000, " cores"), "memory": (1000 * 2**30, "Gi")}


class _Room(NamedTuple):
    """One resource on some nodes."""

    allocatable: int
    requested: int

    @property
    def missing(self) -> int:
        return self.requested - self.allocatable


@rule("cluster-headroom", severity=Severity.WARNING, scope=Scope.CLUSTER, options=OPTIONS)
def check(releases: Sequence[Release], context: Context) -> Iterator[Finding]:
    cluster = context.cluster
    if not any(group.allocatable for group in cluster.groups):
        return
    running = [w for w in releases[0].all_workloads if w.type is not api.WorkloadType.TASK]
    scalable = [w for w in running if w.type is api.WorkloadType.SCALABLE and w.floor]
    usable = _usable(scalable, context)
    for resource in _UNITS:
        advice = _of_zone_loss(resource, running, usable, context)
        advice = advice or _of_share(resource, running, usable, context)
        if advice and usable[0].at:
            yield Finding(advice[0], usable[0].at, advice[1], about=cluster, part=resource)


def _of_zone_loss(
    resource: str, running: list[Workload], usable: list[api.NodeGroup], context: Context
) -> tuple[str, str] | None:
    """Return the message and the hint for the zone whose loss leaves the least room."""
    zones = [zone for zone in context.cluster.zones if any(g.zone == zone for g in usable)]
    short: dict[str, _Room] = {}
    for zone in zones if len(zones) > 1 else ():
        left = [group for group in usable if group.zone != zone]
        room = _room(resource, running, left, context, lost_zone=zone)
        if room and room.missing > 0:
            short[zone] = room
    if not short:
        return None
    worst = max(short, key=lambda zone: short[zone].missing)
    has, takes, missing = (_in_words(n, resource) for n in (*short[worst], short[worst].missing))
    hint = f"Add {missing} outside {worst}"
    if others := [zone for zone in short if zone != worst]:
        hint += f", and room for the loss of {api.listed(others, 'or')}"
    lacking = (each for each in context.simulator.missing_nodes("zone") if each.lost_zone == worst)
    in_nodes = "; ".join(map(str, lacking))
    return (
        f"the pods of {worst} cannot all be replaced if it fails: the pods request {takes}"
        f" of {resource}, and the nodes that are left have {has}",
        f"{hint}, or request less" + (f": {in_nodes}." if in_nodes else "."),
    )


def _of_share(
    resource: str, running: list[Workload], usable: list[api.NodeGroup], context: Context
) -> tuple[str, str] | None:
    wanted = context.options["cluster-headroom"]["spare_percent"]
    room = _room(resource, running, usable, context)
    if room is None or (spare := -100 * room.missing // room.allocatable) >= wanted:
        return None
    (unit, _), (has, takes) = _UNITS[resource], (_in_words(n, resource) for n in room)
    enough = _in_words(unit * math.ceil(100 * room.requested / ((100 - wanted) * unit)), resource)
    return (
        f"{f'only {spare}% of the' if spare > 0 else 'no'} {resource} is spare for the pods"
        f" of lost nodes: the pods request {takes}, and the nodes have {has}",
        f"To keep {wanted}% spare, grow the nodes to {enough} or request less.",
    )


def _in_words(amount: int, resource: str) -> str:
    unit, suffix = _UNITS[resource]
    figure = max(round(amount / unit, 1), 0.1)
    return f"{figure:g}{suffix.removesuffix('s') if figure == 1 else suffix}"


def _usable(workloads: list[Workload], context: Context) -> list[api.NodeGroup]:
    distinct = {(w.pod.node_selection, w.pod.tolerations): w for w in workloads}.values()
    allowed = {group for w in distinct for group in context.eligible_nodes(w).allowed}
    return [group for group in context.cluster.groups if group in allowed and group.size != 0]


def _room(
    resource: str,
    running: list[Workload],
    groups: list[api.NodeGroup],
    context: Context,
    lost_zone: str | None = None,
) -> _Room | None:
    """None unless the resource is known of every node."""
    amounts = [(group.size, (group.allocatable or {}).get(resource)) for group in groups]
    known = [nodes * each for nodes, each in amounts if nodes is not None and each is not None]
    if len(known) < len(groups) or not sum(known):
        return None
    usable, requested = set(groups), 0
    for workload in running:
        pods, allowed = workload.floor, context.eligible_nodes(workload).allowed
        if workload.type is api.WorkloadType.DAEMON_SET:
            pods = sum(group.size or 0 for group in usable.intersection(allowed))
        elif lost_zone and usable.isdisjoint(allowed):
            pods = 0
        requested += pods * workload.pod.requests.get(resource, 0)
    return _Room(sum(known), requested)
