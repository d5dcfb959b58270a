"""What DefaultPreemption changes when the nodes are too few for all of a release.

To a pod that preempts, the pods below it take no resources. Those pods may in turn be evicted
from any node, so only the closed forms hold for them.
"""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache, cached_property, partial

from reslint.model.cluster.eligible import eligible_nodes, nodes_matching
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.simulate.cluster.state import ClusterState, Solution
from reslint.simulate.inputs.priorities import PreemptionVictims, lowest_priority, read_priorities
from reslint.simulate.scheduling.solver import MAX_NODE_SETS_TRIED, Solver

#: When a pod may have to preempt: at the start, or after the loss of a node or of the named zone.
Trigger = tuple[str, str]
AT_START: Trigger = ("start", "")
NODE_LOSS: Trigger = ("node", "")


def loss_of(zone: str | None) -> Trigger:
    return NODE_LOSS if zone is None else ("zone", zone)


class StatesByPriority:
    """A release on one cluster, with a `ClusterState` for each priority that preempts."""

    def __init__(
        self, release: Release, cluster: Cluster, *, scheduling_only: bool = False
    ) -> None:
        self._release, self.cluster = release, cluster
        self._state = partial(ClusterState, release, cluster, scheduling_only=scheduling_only)
        self.without_preemption = self._state(PreemptionVictims())
        is_sized = any(group.size is not None for group in cluster.groups)
        self._priorities = read_priorities(release) if is_sized else {}
        self._lowest = lowest_priority(self._priorities)
        self._state_at, self._preemptors = cache(self._new_state), cache(self._highest_preemptors)
        self._gains: dict[Hashable, bool] = {}
        self._preempted: dict[int, list[Solver]] = {}

    @cached_property
    def grown(self) -> StatesByPriority | None:
        """The same with every pool at its max_size; None if no pool can grow."""
        grown = self.cluster.grown
        return None if grown is self.cluster else StatesByPriority(self._release, grown)

    @cached_property
    def enlarged(self) -> ClusterState:
        """The scheduler alone, on as many nodes as it takes."""
        cluster = self.cluster.enlarged
        return ClusterState(self._release, cluster, PreemptionVictims(), scheduling_only=True)

    def of(self, workload: Workload) -> ClusterState:
        priority, plain = self._priorities.get(workload), self.without_preemption
        if priority is None or priority.preempts_below <= self._lowest:
            return plain
        competes = any(solver.competes_for_nodes for solver in plain.solvers(workload))
        return self._state_at(priority.preempts_below) if competes else plain

    def solve(self, workload: Workload, pods: int) -> Solution:
        own, solvers = self.of(workload).solve(workload, pods)
        if not self._may_be_preempted(workload, AT_START):
            return own, solvers
        if id(solvers) not in self._preempted:
            self._preempted[id(solvers)] = [solver.preempted() for solver in solvers]
        return own, self._preempted[id(solvers)]

    def preemption_risks(self, workload: Workload) -> frozenset[Trigger]:
        """Return the occasions on which other pods may evict this workload's."""
        if workload not in self._priorities:
            return frozenset()
        triggers = (AT_START, NODE_LOSS, *map(loss_of, self.cluster.zones))
        return frozenset(when for when in triggers if self._may_be_preempted(workload, when))

    def _new_state(self, priority: int) -> ClusterState:
        return self._state(PreemptionVictims.below(priority, self._priorities))

    def _may_be_preempted(self, workload: Workload, trigger: Trigger) -> bool:
        if workload not in self._priorities:
            return False
        highest, own = self._preemptors(trigger), self._priorities[workload].at_most
        groups = eligible_nodes(workload.pod, self.cluster).allowed if highest else ()
        return any(highest.get(group, own) > own for group in groups)

    def _highest_preemptors(self, trigger: Trigger) -> dict[NodeGroup, int]:
        """Return, for each group of nodes, the highest priority that may have to preempt there."""
        preemptors = {
            (priority.preempts_below, workload.pod.node_selection, workload.pod.tolerations)
            for workload, priority in self._priorities.items()
            if self._must_preempt(workload, trigger)
        }
        return {
            group: priority
            for priority, selection, tolerations in sorted(preemptors, key=lambda entry: entry[0])
            for group in nodes_matching(selection, tolerations, self.cluster).allowed
        }

    def _must_preempt(self, workload: Workload, trigger: Trigger) -> bool:
        if (state := self.of(workload)) is self.without_preemption:
            return False
        waiting, preempting = self.without_preemption.solvers(workload), state.solvers(workload)
        key = id(waiting), id(preempting), trigger
        if key not in self._gains:
            pairs = zip(waiting, preempting, strict=True)
            self._gains[key] = any(_gains_by_preempting(*pair, trigger) for pair in pairs)
        return self._gains[key]


def _gains_by_preempting(waiting: Solver, preempting: Solver, trigger: Trigger) -> bool:
    """Whether a workload may place more pods by preempting than it is sure to have without."""
    if trigger == AT_START:
        return waiting.ready.min < preempting.ready.max
    before = preempting.bounds
    if trigger == NODE_LOSS:
        indexes = range(len(preempting.alone.node_sets))
        gains = (
            before.without_node(index).min < preempting.without_node(index).bounds.ready.max
            for index in filter(before.most_on_node, indexes)
        )
        return not waiting.is_replaceable and (len(indexes) > MAX_NODE_SETS_TRIED or any(gains))
    _, zone = trigger
    most = preempting.without_zone(zone).ready.max
    return before.without_zone(zone).min < most and waiting.without_zone(zone).ready.min < most
