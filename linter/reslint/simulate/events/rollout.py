"""Whether an update finishes, whichever old pod goes first and wherever the new ones land."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from reslint.model.kube.constraints import HOSTNAME
from reslint.simulate.inputs.strategy import Update
from reslint.simulate.scheduling.bounds import Bounds
from reslint.simulate.scheduling.capacity import Balance, Capacity
from reslint.simulate.scheduling.problem import UNLIMITED, Contention, PodGroup, SchedulingProblem
from reslint.simulate.scheduling.results import RolloutStatus
from reslint.simulate.scheduling.rollout_search import search_rollout
from reslint.simulate.scheduling.solver import Solver

Obstacle = Literal["pending", "quota", "revisions", "volume", "surge", "order", "autoscaler"]


class RolloutResult(NamedTuple):
    result: RolloutStatus
    obstacle: Obstacle | None = None


def judge_rollout(problem: Solver, update: Update) -> RolloutResult:
    ready, kind = problem.placements.ready, problem.alone.groups[0]
    if ready.max < update.replicas:
        return RolloutResult("stuck", "pending")
    if update.surge == update.unavailable == 0:
        return RolloutResult("stuck", "quota")
    hands_over = kind.shared_volume is not None and update.unavailable == 0
    if hands_over and not _may_share_a_node(problem.bounds):
        return RolloutResult("stuck", "volume")
    result = _scheduled(problem, update)
    if result == "stuck":
        return RolloutResult(result, "order" if update.unavailable else "surge")
    is_shown = problem.placements.is_exact or kind.min_pods < update.replicas
    if ready.min < update.replicas and is_shown:
        return RolloutResult("depends", "pending")
    if hands_over and not _has_one_node(problem.alone):
        return RolloutResult("depends", "volume")
    if ready.min < update.replicas:
        return RolloutResult("unknown")
    return RolloutResult(result, "order" if result == "depends" else None)


def _scheduled(problem: Solver, update: Update) -> RolloutStatus:
    """Whether the scheduler finds a node for each new pod."""
    bounds = problem.bounds
    if update.updated == 0 or surely_completes(bounds, update):
        return "completes"
    if update.unavailable == 0 and _is_full(bounds, update):
        return "stuck"
    if problem.joint and (result := search_rollout(problem.joint, update)):
        return result
    if problem.is_uncontended:
        # With one spread and no more, the jam that the closed form found can come about.
        is_jam_real = bounds.is_exact and bounds.capacity.node_max_skew >= UNLIMITED
        return "depends" if is_jam_real else "unknown"
    if not problem.contention.only_restricts:
        return "unknown"
    # A crowd that only takes room cannot mend what hangs without it.
    alone = _scheduled(Solver.uncontended(problem.alone), update)
    return "unknown" if alone == "completes" else alone


def surely_completes(bounds: Bounds, update: Update) -> bool:
    capacity, kind = bounds.capacity, bounds.problem.groups[0]
    if bounds.ready.min < update.replicas or not capacity.is_plain or _shuns_only_the_old(kind):
        return False
    per_revision = [skew for skew in kind.spreads if 0 in skew.groups and not skew.other_revision]
    is_swap = update.unavailable == 1 and (update.in_place or update.replicas == 1)
    is_alone = capacity.contention == Contention.none(bounds.problem)
    if kind.volume_topology_key and not (is_alone or bounds.fits_beside_volumes(lost_nodes=0)):
        return False  # A neighbour that is Pending may take the place of the old pod.
    if (
        is_swap
        and capacity.contention.only_restricts
        and (not per_revision or update.replicas == 1)
    ):
        return True  # The place of the old pod is open to the new one.
    if kind.volume_topology_key or kind.shared_volume:
        return is_swap and _returns_in_rounds(bounds, update)
    if update.is_recreate or _ignores_the_old(bounds):
        return True
    # The controller waits only when it may remove no more pods.
    waiting = update.replicas - update.unavailable
    level = capacity.node_max_skew if per_revision else capacity.sure_level
    balance = capacity.balance
    if balance is None or balance.skew not in per_revision or not balance.has_domains:
        return capacity.guaranteed_total(level) > waiting
    return all(pods > waiting for pods in _smallest_jams(bounds, balance, update))


def _smallest_jams(bounds: Bounds, balance: Balance, update: Update) -> Iterator[int]:
    """For each domain, the fewest pods with which it is full while the spread demands it."""
    sure = bounds.capacity.sure(bounds.capacity.node_max_skew)
    for cell in balance.cells:
        lead = max(sure[cell] - bounds.most_in(cell, update.replicas), 0) + balance.skew.max_skew
        elsewhere = sum(min(sure[other], lead) for other in balance.cells if other != cell)
        yield sure[cell] + max(elsewhere - balance.others, 0)


def _returns_in_rounds(bounds: Bounds, update: Update) -> bool:
    """Ordinals that were placed in whole rounds over the domains come back in whole rounds."""
    capacity = bounds.capacity
    balance = capacity.balance
    return (
        update.is_ordered
        and balance is not None
        and capacity.node_max_skew >= UNLIMITED
        and balance.skew.max_skew == 1
        and not balance.others
        and update.replicas % len(balance.cells) == 0
    )


def _shuns_only_the_old(kind: PodGroup) -> bool:
    return any(term.other_revision and 0 not in term.groups for term in kind.anti_affinity)


def _ignores_the_old(bounds: Bounds) -> bool:
    kind, capacity = bounds.problem.groups[0], bounds.capacity
    pressure = capacity.contention
    if any(one.other_revision for one in kind.spreads_and_anti_affinity):
        return False
    rooms = zip(bounds.problem.node_sets, pressure.node_slots, capacity.per_node, strict=True)
    if all(
        site.nodes >= UNLIMITED or slots >= 2 * min(pods, kind.pods) for site, slots, pods in rooms
    ):
        return True
    amid_old = pressure._replace(
        node_slots=(0,) * len(pressure.node_slots), zone_slots=pressure.zone_slots_in_rollout
    )
    return Capacity(bounds.problem, amid_old).guaranteed_total(capacity.node_max_skew) >= kind.pods


def _is_full(bounds: Bounds, update: Update) -> bool:
    """Whether the old pods take every place that there is."""
    capacity = bounds.capacity
    if not all(term.other_revision for term in bounds.problem.groups[0].anti_affinity):
        return False
    return sum(capacity.summed(capacity.node_room).values()) <= update.replicas


def _may_share_a_node(bounds: Bounds) -> bool:
    """Whether a new pod can start beside the old, where the volume is."""
    scene = bounds.problem
    if any(term.other_revision for term in scene.groups[0].anti_affinity):
        return False
    return any(site.allows[0] and site.free[0] > scene.groups[0].pods for site in scene.node_sets)


def _has_one_node(scene: SchedulingProblem) -> bool:
    """Whether the volume's domain leaves a new pod no other node than the old pod's."""
    volume = scene.groups[0].shared_volume
    if volume is None or volume.topology_key == HOSTNAME:
        return True
    usable = [site for site in scene.node_sets if site.allows[0]]
    domains = {scene.domain(site, volume.topology_key) for site in usable}
    return len(domains) == sum(site.nodes for site in usable)
