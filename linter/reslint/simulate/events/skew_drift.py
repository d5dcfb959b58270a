"""How far rollouts and scale-downs can move pods from where they were first placed."""

from reslint.simulate.inputs.strategy import Update
from reslint.simulate.scheduling.bounds import Bounds
from reslint.simulate.scheduling.capacity import Capacity
from reslint.simulate.scheduling.problem import UNLIMITED, Contention, PodGroup
from reslint.simulate.scheduling.solver import Solver


def fewest_after_drift(problem: Solver, update: Update, zone: str | None) -> int:
    """The survivors of the loss of this zone, or else of the worst node.

    A spread holds only as each pod is placed, and the pods that go are picked without regard
    to it. So a domain can keep all that it got while the most pods were being counted.
    """
    placements, kind = problem.placements, problem.alone.groups[0]
    ready = placements.ready.min
    fresh = (placements.without_fullest(1) if zone is None else placements.without_zone(zone)).min
    counts_old = any(skew.other_revision for skew in kind.spreads) and update.surge > 0
    is_shared = not problem.contention.only_restricts
    is_split = 0 < update.kept < update.highest and _per_revision(kind)
    may_drift = update.is_autoscaled or counts_old or is_shared or is_split
    if not fresh or kind.volume_topology_key or not may_drift:
        return fresh

    def most(pods: int, kind: PodGroup = kind) -> int:
        capacity = _at_peak(problem.bounds, kind, pods)
        return max(capacity.per_node) if zone is None else _most_in(zone, capacity)

    lost = most(update.peak if counts_old else update.highest)
    if is_split:
        # A partition keeps two revisions for good, and neither heeds where the other stands.
        newer, both = most(update.highest - update.kept), most(update.highest, _blind(kind))
        lost = min(min(lost, update.kept) + newer, both)
    return max(min(fresh, ready - lost), 0)


def _per_revision(kind: PodGroup) -> bool:
    return any(0 in one.groups and not one.other_revision for one in kind.spreads_and_anti_affinity)


def _blind(kind: PodGroup) -> PodGroup:
    """With only the constraints that count the pods of every revision."""
    return kind._replace(
        spreads=tuple(
            one if one.other_revision else one._replace(groups=()) for one in kind.spreads
        ),
        anti_affinity=tuple(one for one in kind.anti_affinity if one.other_revision),
    )


def _at_peak(bounds: Bounds, kind: PodGroup, peak: int) -> Capacity:
    scene = bounds.problem
    # Room was counted up to twice the floor only.
    sites = (
        s._replace(free=(peak if s.free[0] > 2 * kind.pods else s.free[0],))
        for s in scene.node_sets
    )
    scene = scene._replace(node_sets=tuple(sites), groups=(kind._replace(pods=peak),))
    # The neighbours that a spread counts roll out and scale too.
    pressure = bounds.capacity.contention
    counted = tuple(UNLIMITED if pods else 0 for pods in pressure.counted_by_spread)
    return Capacity(
        scene,
        Contention.none(scene)._replace(
            counted_by_spread=counted, follows_other_pods=pressure.follows_other_pods
        ),
    )


def _most_in(zone: str, capacity: Capacity) -> int:
    sites = zip(capacity.problem.node_sets, capacity.cells, capacity.per_node, strict=True)
    here = [(cell, site.nodes * pods) for site, cell, pods in sites if site.zone == zone]
    room, peak = capacity.summed(capacity.per_node), capacity.kind.pods
    share = capacity.balance.share(peak) if capacity.balance else peak
    by_cell = sum(min(room[cell], share) for cell in {cell for cell, _ in here})
    return min(by_cell, sum(pods for _, pods in here))
