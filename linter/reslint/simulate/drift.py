"""How far rollouts and scale-downs can move pods from where they were first placed."""

from reslint.simulate.bounds import Bounds
from reslint.simulate.capacity import Capacity
from reslint.simulate.problem import Problem
from reslint.simulate.scene import PLENTY, Pressure
from reslint.simulate.update import Update


def fewest_after_drift(problem: Problem, update: Update, zones: tuple[str, ...]) -> int:
    """The survivors of the worst zone; of the worst node where there are no zones.

    A spread holds only as each pod is placed, and the pods that go are picked without regard
    to it. So a domain can keep all that it got while the most pods were being counted.
    """
    placements, kind = problem.placements, problem.alone.kinds[0]
    ready = placements.ready.min
    losses = [placements.without_zone(zone) for zone in zones] or [placements.without_fullest(1)]
    fresh = min(loss.min for loss in losses)
    counts_old = any(skew.other_revision for skew in kind.skews) and update.surge > 0
    is_shared = not problem.pressure.only_restricts
    if not fresh or kind.home or not (update.is_autoscaled or counts_old or is_shared):
        return fresh
    peak = update.peak if counts_old else update.highest
    capacity = _at_peak(problem.bounds, peak)
    if not zones:
        return max(min(fresh, ready - max(capacity.per_node)), 0)
    return max(min(fresh, *(ready - _most_in(zone, capacity) for zone in zones)), 0)


def _at_peak(bounds: Bounds, peak: int) -> Capacity:
    scene, kind = bounds.scene, bounds.scene.kinds[0]
    # Room was counted up to twice the floor only.
    sites = (
        s._replace(room=(peak if s.room[0] > 2 * kind.pods else s.room[0],)) for s in scene.sites
    )
    scene = scene._replace(sites=tuple(sites), kinds=(kind._replace(pods=peak),))
    # The neighbours that a spread counts roll out and scale too.
    pressure = bounds.capacity.pressure
    counted = tuple(PLENTY if pods else 0 for pods in pressure.counted)
    return Capacity(scene, Pressure.none(scene)._replace(counted=counted, follows=pressure.follows))


def _most_in(zone: str, capacity: Capacity) -> int:
    sites = zip(capacity.scene.sites, capacity.cells, capacity.per_node, strict=True)
    here = [(cell, site.nodes * pods) for site, cell, pods in sites if site.zone == zone]
    room, peak = capacity.summed(capacity.per_node), capacity.kind.pods
    share = capacity.balance.share(peak) if capacity.balance else peak
    by_cell = sum(min(room[cell], share) for cell in {cell for cell, _ in here})
    return min(by_cell, sum(pods for _, pods in here))
