"""A release on one cluster, with what priorities change when room is short.

To a workload that preempts, the pods below it take no room. Those pods may in turn be evicted
from anywhere, so only the closed forms hold for them.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from reslint.model.cluster.eligible import eligible_nodes, nodes_matching
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.simulate.cluster.state import ClusterState
from reslint.simulate.cluster.workloads import WorkloadInput
from reslint.simulate.inputs.priorities import PreemptionVictims, read_ranks
from reslint.simulate.scheduling.solver import Solver

#: When a pod may find no place: at the start, when a node is closed, or when this zone is lost.
Occasion = tuple[str, str]
START: Occasion = ("start", "")
NODE: Occasion = ("node", "")
_MOST_SITES_TRIED = 32


def zone_loss(zone: str) -> Occasion:
    return "zone", zone


class StatesByPriority:
    """One for each priority that preempts."""

    def __init__(self, release: Release, cluster: Cluster, *, scheduling_only: bool) -> None:
        self._cluster = cluster
        self._world = partial(ClusterState, release, cluster, scheduling_only=scheduling_only)
        #: Where no pod preempts another.
        self.without_preemption = self._world(order=PreemptionVictims())
        is_sized = any(group.size is not None for group in cluster.groups)
        self._ranks = read_ranks(release.all_workloads, release.inventory) if is_sized else {}
        self._lowest = min((rank.priority for rank in self._ranks.values()), default=0)
        self._by_power: dict[int, ClusterState] = {}
        self._powers: dict[Occasion, dict[NodeGroup, int]] = {}
        self._answers: dict[Hashable, bool] = {}
        self._preempted: dict[int, list[Solver]] = {}

    def of(self, workload: Workload) -> ClusterState:
        rank = self._ranks.get(workload)
        if rank is None or rank.power <= self._lowest or not self._is_crowded(workload):
            return self.without_preemption
        if rank.power not in self._by_power:
            self._by_power[rank.power] = self._world(
                order=PreemptionVictims.below(rank.power, self._ranks)
            )
        return self._by_power[rank.power]

    def solve(self, workload: Workload, pods: int) -> tuple[WorkloadInput, list[Solver]]:
        member, problems = self.of(workload).solve(workload, pods)
        if not self._is_threatened(workload, START):
            return member, problems
        if id(problems) not in self._preempted:
            self._preempted[id(problems)] = [problem.preempted() for problem in problems]
        return member, self._preempted[id(problems)]

    def preemption_risks(self, workload: Workload) -> frozenset[Occasion]:
        """The occasions on which other pods may evict this workload's."""
        if workload not in self._ranks:
            return frozenset()
        occasions = (START, NODE, *map(zone_loss, self._cluster.zones))
        return frozenset(one for one in occasions if self._is_threatened(workload, one))

    def _is_threatened(self, workload: Workload, occasion: Occasion) -> bool:
        if workload not in self._ranks:
            return False
        if occasion not in self._powers:
            self._powers[occasion] = self._strongest(occasion)
        powers, priority = self._powers[occasion], self._ranks[workload].priority
        groups = eligible_nodes(workload.pod, self._cluster).allowed if powers else ()
        return any(powers.get(group, priority) > priority for group in groups)

    def _strongest(self, occasion: Occasion) -> dict[NodeGroup, int]:
        """On each group, the highest priority that may have to preempt."""
        preemptors = {
            (rank.power, one.pod.node_selection, one.pod.tolerations)
            for one, rank in self._ranks.items()
            if self.of(one) is not self.without_preemption and self._must_preempt(one, occasion)
        }
        return {
            group: power
            for power, selection, tolerations in sorted(preemptors, key=lambda one: one[0])
            for group in nodes_matching(selection, tolerations, self._cluster).allowed
        }

    def _must_preempt(self, workload: Workload, occasion: Occasion) -> bool:
        level, lifted = (
            w.solve(workload, workload.floor)[1]
            for w in (self.without_preemption, self.of(workload))
        )
        key = id(level), id(lifted), occasion
        if key not in self._answers:
            self._answers[key] = any(
                _gains(*pair, occasion) for pair in zip(level, lifted, strict=True)
            )
        return self._answers[key]

    def _is_crowded(self, workload: Workload) -> bool:
        return any(
            one.competes_for_nodes
            for one in self.without_preemption.solve(workload, workload.floor)[1]
        )


def _gains(level: Solver, lifted: Solver, occasion: Occasion) -> bool:
    """Whether a workload may place more pods by preempting than it is sure to have without."""
    if occasion == START:
        return level.placements.ready.min < lifted.placements.ready.max
    before = lifted.bounds
    if occasion == NODE:
        sites = range(len(lifted.alone.node_sets))
        return not level.is_replaceable and (
            len(sites) > _MOST_SITES_TRIED
            or any(
                before.without_node(site).min < lifted.without_node(site).bounds.ready.max
                for site in filter(before.most_on_node, sites)
            )
        )
    zone = occasion[1]
    most = lifted.without_zone(zone).placements.ready.max
    is_short = before.without_zone(zone).min < most
    return is_short and level.without_zone(zone).placements.ready.min < most
