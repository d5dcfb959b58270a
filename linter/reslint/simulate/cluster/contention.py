"""What the rest of a release can do to one workload: in sum, or workload by workload."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from reslint.model.kube.constraints import HOSTNAME
from reslint.model.workloads.workload import Workload
from reslint.simulate.cluster.build import Assumption, ProblemBuilder
from reslint.simulate.cluster.resources import NodeResources, minus
from reslint.simulate.cluster.workloads import WorkloadInput
from reslint.simulate.inputs.constraints import CLUSTER_WIDE
from reslint.simulate.inputs.node_classes import NodeClass
from reslint.simulate.inputs.related import MOST_TOGETHER, NO_PODS, MatchedPods
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.problem import (
    UNLIMITED,
    Contention,
    SchedulingProblem,
    ZoneSlots,
    keeps_apart,
)
from reslint.simulate.scheduling.slots import in_one_zone, sure_slots, sure_slots_among

#: Past this many sorts of neighbour, only the sum of their requests is used.
_MOST_SHARES = 128


def pressure_on(
    workload: Workload, member: WorkloadInput, scene: SchedulingProblem, room: NodeResources
) -> Contention:
    ties = member.related
    pressure = Contention.none(scene)._replace(
        counted_by_spread=tuple(
            UNLIMITED if company.daemons else company.pods for company in ties.counted
        ),
        conflicts=_pods([company for key, company in ties.shunned if key == HOSTNAME]),
        may_block_domains=any(company.pods for key, company in ties.shunned if key != HOSTNAME),
        follows_other_pods=any(company != NO_PODS for company in (ties.sought, *ties.sharers)),
    )
    if pressure.conflicts:
        pressure = pressure._replace(conflicts_per_zone=room.blockers_in_zone(workload))
    if not room.is_limited:
        return pressure
    slots = tuple(
        min(site.free[0], *(_slots_left(workload, one, room) for one in site.classes))
        if site.allows[0] and site.nodes < UNLIMITED
        else site.free[0]
        for site in scene.node_sets
    )
    if slots == pressure.node_slots:
        return pressure
    pressure = pressure._replace(
        node_slots=slots, zone_slots=tuple(_zone_slots(workload, scene, room))
    )
    if any(one.other_revision for one in scene.groups[0].spreads_and_anti_affinity):
        return pressure
    return pressure._replace(
        zone_slots_in_rollout=tuple(_zone_slots(workload, scene, room, is_new=True))
    )


def even_pressure(
    workload: Workload, scene: SchedulingProblem, pressure: Contention, room: NodeResources
) -> Contention:
    """With every node as full as the next. The scheduler prefers that, and guarantees nothing."""
    classes = [one for site in scene.node_sets if site.allows[0] for one in site.classes]
    if not (room.is_limited and all(one.nodes for one in classes)):
        return pressure
    nodes = [(one.nodes or 0, room.of(one.groups[0])) for one in classes]
    crowds = tuple(sorted({index for _, one in nodes for index in one.crowds}))
    load = room.load_beside(workload, crowds).total
    whole = [sum(count * one.free[i] for count, one in nodes) or 1 for i in range(len(load))]

    def slots(one: NodeClass) -> int:
        parts = zip(room.of(one.groups[0]).free, load, whole, strict=True)
        left = tuple(free - free * taken // total for free, taken, total in parts)
        return pods_that_fit(left, room.needs(workload))

    pairs = zip(scene.node_sets, pressure.node_slots, strict=True)
    even = (max(sure, min(site.free[0], *map(slots, site.classes))) for site, sure in pairs)
    return pressure._replace(node_slots=tuple(even))


def interacting_workloads(
    workload: Workload, member: WorkloadInput, stage: ProblemBuilder, *, with_budgets: bool
) -> dict[Workload, WorkloadInput] | None:
    """The workload and all that bear on it, however indirectly; None if they are too many."""
    members = {workload: member}
    waiting = [workload]
    while waiting:
        one = waiting.pop()
        if any(company.daemons for company in members[one].related.counted):
            return None
        for company in _companies(one, members[one], stage, with_budgets):
            for other in company.services:
                if other not in members:
                    members[other] = stage.inputs.of(other)
                    waiting.append(other)
            if len(members) > MOST_TOGETHER:
                return None
    is_settled = all(_is_settled(one, member, stage) for one in members.values())
    return members if is_settled or len(members) == 1 else None


def _is_settled(member: WorkloadInput, first: WorkloadInput, stage: ProblemBuilder) -> bool:
    """Whether the guesses, which are made for the first workload, leave nothing open for this."""
    where, pin = (
        stage.eligible_nodes(member.constraints),
        stage.eligible_nodes(first.constraints).unknown_zone,
    )
    binds_early = member.constraints.immediate_binding and member is not first
    return where.unknown_zone in (None, pin) and not (where.named_nodes or binds_early)


def _companies(
    workload: Workload, member: WorkloadInput, stage: ProblemBuilder, with_budgets: bool
) -> Iterator[MatchedPods]:
    yield from member.related.companies
    room, company = stage.resources, stage.inputs.neighbours.company
    for budget in workload.budgets if with_budgets else ():
        yield company(workload, budget.workloads)
    if room.is_limited:
        scene = stage.alone(member, room.needs(workload), Assumption())
        # In a rollout, a node may hold a pod of each revision.
        most = 2 if keeps_apart(scene.groups[0]) else UNLIMITED
        for site in scene.node_sets:
            for one in site.classes if site.allows[0] and site.nodes < UNLIMITED else ():
                if _slots_left(workload, one, room) < min(site.free[0], most):
                    crowds = room.of(one.groups[0]).crowds
                    yield from (company(workload, room.crowd(index)) for index in crowds)


def _pods(companies: list[MatchedPods]) -> int:
    """Where two workloads shun each other, each is met twice."""
    return sum(company.pods for company in set(companies))


def _slots_left(workload: Workload, nodes: NodeClass, room: NodeResources) -> int:
    free, crowds = room.of(nodes.groups[0])
    return pods_that_fit(minus(free, room.load_beside(workload, crowds).node), room.needs(workload))


def _zone_slots(
    workload: Workload, scene: SchedulingProblem, room: NodeResources, *, is_new: bool = False
) -> Iterator[ZoneSlots]:
    """With `is_new`, the workload's own pods are among the others."""
    kind, needs = scene.groups[0], room.needs(workload)
    is_thin = keeps_apart(kind) or any(skew.topology_key == HOSTNAME for skew in kind.spreads)
    by_zone = defaultdict(list)
    for site in scene.node_sets:
        for one in site.classes if site.allows[0] else ():
            by_zone[site.zone].append(
                (min(one.nodes or UNLIMITED, site.nodes), room.of(one.groups[0]))
            )
    if len(by_zone) > 1 and all(skew.topology_key == HOSTNAME for skew in kind.spreads):
        by_zone[CLUSTER_WIDE] = [one for classes in by_zone.values() for one in classes]
    for zone, classes in by_zone.items():
        crowds = tuple(sorted({index for _, one in classes for index in one.crowds}))
        load = room.load(crowds) if is_new else room.load_beside(workload, crowds)
        nodes = [(count, one.free) for count, one in classes]
        for most in (1,) if is_thin else (1, kind.pods + 1):
            # No more is ever asked than room for both revisions, with a node lost.
            enough = 2 * kind.pods + 1 + most
            slots = sure_slots(
                nodes, needs, most, load.total if zone == CLUSTER_WIDE else load.zone
            )
            if slots < enough and any(needs) and len(room.shares(crowds)) <= _MOST_SHARES:
                others = room.shares(crowds) if is_new else room.shares_beside(workload, crowds)
                others = in_one_zone(others) if zone == CLUSTER_WIDE else others
                slots = max(slots, sure_slots_among(nodes, needs, most, others))
            yield ZoneSlots(zone, min(slots, enough), most)
