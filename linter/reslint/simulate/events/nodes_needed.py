"""The nodes that each zone needs for one workload alone to run, and to roll out."""

from bisect import bisect_left
from functools import lru_cache
from typing import NamedTuple

from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import HOSTNAME, ZONE
from reslint.record import replace
from reslint.simulate.events.rollout import rollout_result
from reslint.simulate.inputs.constraints import CLUSTER_WIDE, SUBJECT
from reslint.simulate.inputs.strategy import UpdateStrategy
from reslint.simulate.scheduling.problem import NodeSet, PodGroup, SchedulingProblem
from reslint.simulate.scheduling.solver import Solver


class NodesNeeded(NamedTuple):
    """The fewest nodes in one zone on which a workload runs, and on which it rolls out."""

    to_run: int
    #: None where no number of nodes lets a rollout finish.
    to_roll_out: int | None


@lru_cache(maxsize=1024)
def nodes_needed(
    problem: SchedulingProblem, strategy: UpdateStrategy, cluster: Cluster
) -> dict[str, NodesNeeded]:
    """Return the same number for each zone that the pods may use. `problem` has unlimited nodes.

    Where `cluster` has no size, the reported ranges assume enough nodes, so it takes that many.
    """
    zones, is_assumed = cluster.zones, cluster.nodes is None
    largest: dict[str | None, NodeSet] = {}
    for node_set in sorted(problem.node_sets, key=lambda node_set: node_set.free):
        if node_set.allows[SUBJECT] and (node_set.zone or not zones):
            largest[node_set.zone] = node_set
    unusable = [replace(s, nodes=1) for s in problem.node_sets if not s.allows[SUBJECT]]
    subject = _on_its_own(problem.subject, problem.zone_key)

    def sized(nodes: int) -> Solver:
        node_sets = (*(replace(node_set, nodes=nodes) for node_set in largest.values()), *unusable)
        return Solver.uncontended(replace(problem, node_sets=node_sets, groups=(subject,)))

    def rolls_out(nodes: int) -> bool:
        result = rollout_result([sized(nodes)], strategy)
        is_about_volumes = result.status == "depends" and result.obstacle == "volume"
        return result.status == "completes" or is_about_volumes

    enough = 2 * strategy.replicas + 1
    best = sized(enough).placements

    def runs(nodes: int) -> bool:
        placements = sized(nodes).placements
        return placements.ready.min >= best.ready.min and not (
            is_assumed and placements.without_fullest(1).min < best.without_fullest(1).min
        )

    to_run = bisect_left(range(enough), True, lo=1, key=runs)
    needed, unused = NodesNeeded(to_run, None), NodesNeeded(0, None)
    if rolls_out(enough):
        to_roll_out = bisect_left(range(enough), True, lo=to_run, key=rolls_out)
        needed, unused = NodesNeeded(to_run, to_roll_out), NodesNeeded(0, 0)
    return {zone or "": needed if zone in largest else unused for zone in zones or (None,)}


def _on_its_own(group: PodGroup, zone_key: str) -> PodGroup:
    """Drop other workloads, and keys such as racks, of which new nodes tell nothing."""
    known = (HOSTNAME, ZONE, zone_key, CLUSTER_WIDE)
    return replace(
        group,
        min_pods=group.pods,
        spreads=tuple(
            s if s.topology_key in known else replace(s, groups=()) for s in group.spreads
        ),
        anti_affinity=tuple(term for term in group.anti_affinity if term.topology_key in known),
        affinity=tuple(term for term in group.affinity if term.groups),
    )
