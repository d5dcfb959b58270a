"""The nodes that each zone needs for a workload of its own to run, and to roll out."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from typing import NamedTuple

from reslint.model.kube.constraints import HOSTNAME, ZONE
from reslint.simulate.events.rollout import judge_rollout
from reslint.simulate.inputs.constraints import CLUSTER_WIDE
from reslint.simulate.inputs.strategy import Update
from reslint.simulate.scheduling.problem import NodeSet, PodGroup, SchedulingProblem
from reslint.simulate.scheduling.solver import Solver


class NodesNeeded(NamedTuple):
    to_run: int
    #: None where no number of nodes lets a rollout finish.
    to_roll_out: int | None


def nodes_needed(
    scene: SchedulingProblem, update: Update, zones: tuple[str, ...], *, is_assumed: bool
) -> dict[str, NodesNeeded]:
    """The same number in each zone that the pods may use. `scene` has nodes without end.

    Where the figures assume enough nodes, it takes as many as make them true.
    """
    roomiest: dict[str | None, NodeSet] = {}
    for site in sorted(scene.node_sets, key=lambda one: one.free):
        if site.allows[0] and (site.zone or not zones):
            roomiest[site.zone] = site
    closed = [site._replace(nodes=1) for site in scene.node_sets if not site.allows[0]]
    kind = _on_its_own(scene.groups[0], scene.zone_key)

    def sized(nodes: int) -> Solver:
        sites = (*(site._replace(nodes=nodes) for site in roomiest.values()), *closed)
        return Solver.uncontended(scene._replace(node_sets=sites, groups=(kind,)))

    def rolls_out(nodes: int) -> bool:
        ending = judge_rollout(sized(nodes), update)
        return ending.result == "completes" or ending == ("depends", "volume")

    plenty = 2 * update.replicas + 1
    best = sized(plenty).placements

    def runs(nodes: int) -> bool:
        placements = sized(nodes).placements
        return placements.ready.min >= best.ready.min and not (
            is_assumed and placements.without_fullest(1).min < best.without_fullest(1).min
        )

    to_run = _fewest(1, plenty, runs)
    needed = NodesNeeded(to_run, _fewest(to_run, plenty, rolls_out) if rolls_out(plenty) else None)
    idle = NodesNeeded(0, needed.to_roll_out and 0)
    return {zone or "": needed if zone in roomiest else idle for zone in zones or (None,)}


def _on_its_own(kind: PodGroup, zone_key: str) -> PodGroup:
    """Without its neighbours, and without racks and the like, of which new nodes tell nothing."""
    known = (HOSTNAME, ZONE, zone_key, CLUSTER_WIDE)
    return kind._replace(
        min_pods=kind.pods,
        spreads=tuple(
            one if one.topology_key in known else one._replace(groups=()) for one in kind.spreads
        ),
        anti_affinity=tuple(term for term in kind.anti_affinity if term.topology_key in known),
        affinity=tuple(term for term in kind.affinity if term.groups),
    )


def _fewest(low: int, enough: int, suffices: Callable[[int], bool]) -> int:
    return bisect_left(range(enough), True, lo=low, key=suffices)
