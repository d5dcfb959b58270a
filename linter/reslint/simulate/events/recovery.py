"""What becomes of the pods that a dead zone or node takes with it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from reslint.model.kube.constraints import HOSTNAME, ZONE
from reslint.model.kube.taints import UNREACHABLE, toleration_for
from reslint.model.workloads.workload import Workload
from reslint.simulate.scheduling.bounds import bounds
from reslint.simulate.scheduling.placements import Placements
from reslint.simulate.scheduling.problem import keeps_apart
from reslint.simulate.scheduling.search import search
from reslint.simulate.scheduling.solver import Solver

Recovery = Literal[
    "replaced", "pending", "held-by-volume", "never-replaced", "preempted", "unknown"
]
_USUAL_SECONDS = 300
_WORST_FIRST: tuple[Recovery, ...] = (
    "preempted",
    "held-by-volume",
    "never-replaced",
    "pending",
    "unknown",
    "replaced",
)
_MOST_SITES_TRIED = 32


class ReplacementPolicy(NamedTuple):
    #: No successor is created while the node is dead.
    lingers: bool
    #: The successors that a quota lets be created.
    spare: int
    #: How long a pod stays on a dead node, where that is not the usual time.
    seconds: int | None


def read_fate(workload: Workload, spare: int) -> ReplacementPolicy:
    """A StatefulSet waits until its pod is gone, which a dead kubelet never confirms."""
    toleration = toleration_for(UNREACHABLE, workload.pod.tolerations)
    seconds = toleration.seconds if toleration else _USUAL_SECONDS
    lingers = workload.controller == "StatefulSet" or seconds is None
    return ReplacementPolicy(lingers, spare, None if seconds == _USUAL_SECONDS else seconds)


def worst(aftermaths: Iterable[Recovery]) -> Recovery:
    return min(aftermaths, key=_WORST_FIRST.index, default="replaced")


def after_zone_loss(problem: Solver, zone: str, fate: ReplacementPolicy) -> Recovery:
    placements = problem.placements
    sites = enumerate(placements.problem.node_sets)
    if not any(placements.most_on_node(index) for index, site in sites if site.zone == zone):
        return "replaced"  # There is nothing to lose.
    lost = placements.ready.min - placements.without_zone(zone).min
    if settled := _whatever_the_room(problem, (HOSTNAME, ZONE, problem.alone.zone_key), fate, lost):
        return settled
    return _compared(problem, problem.without_zone(zone))


def may_lose_more(problem: Solver, zone: str | None) -> bool:
    """Whether a pod that is evicted after the loss of this zone, or of a node, may stay Pending."""
    if zone is None:
        return not problem.is_replaceable
    # The pods that evict it come from the lost zone, so the others hold more than their share.
    pressure = problem.contention.without_zone_limits()
    after = bounds(problem.alone.without_zone(zone), pressure)
    return after.ready.min < problem.placements.without_zone(zone).max


def after_node_loss(problem: Solver, fate: ReplacementPolicy) -> Recovery:
    scene, placements = problem.alone, problem.bounds
    if not problem.placements.ready.max:
        return "replaced"
    if settled := _whatever_the_room(problem, (HOSTNAME,), fate, problem.most_on_any_node):
        return settled
    occupied = [index for index in range(len(scene.node_sets)) if placements.most_on_node(index)]
    if keeps_apart(scene.groups[0], (ZONE, scene.zone_key)):
        # The pod on the dead node goes on keeping its successor out of the zone.
        zones = dict.fromkeys(scene.node_sets[index].zone for index in occupied)
        return worst(after_zone_loss(problem, zone, fate) for zone in zones if zone)
    if problem.is_replaceable:
        return "replaced"
    if len(occupied) > _MOST_SITES_TRIED:
        return "unknown"
    if problem.joint and len(problem.joint.groups) > 1 and problem.searched:
        return _among_neighbours(problem.searched)
    return worst(_compared(problem, problem.without_node(index)) for index in occupied)


def _among_neighbours(before: Placements) -> Recovery:
    occupied = filter(before.most_on_node, range(len(before.problem.node_sets)))
    afters = (search(before.problem.without_node(index, is_cordon=False)) for index in occupied)
    return worst(_fared(before, after) if after else "unknown" for after in afters)


def _whatever_the_room(
    problem: Solver, lost_keys: tuple[str, ...], fate: ReplacementPolicy, lost: int
) -> Recovery | None:
    kind = problem.alone.groups[0]
    # The pod on the dead node keeps a block volume attached until that pod is gone.
    if kind.volume_topology_key in lost_keys or kind.shared_volume:
        return "held-by-volume"
    if fate.lingers:
        return "never-replaced"
    # The pods on dead nodes go on attracting their successors.
    is_drawn_back = any(term.topology_key in lost_keys and term.groups for term in kind.affinity)
    return "pending" if is_drawn_back or fate.spare < lost else None


def _compared(before: Solver, after: Solver) -> Recovery:
    return _fared(before.placements, after.placements)


def _fared(before: Placements, after: Placements) -> Recovery:
    if after.ready.min >= before.ready.max:
        return "replaced"
    return "pending" if after.is_exact or after.ready.max < before.ready.min else "unknown"
