"""What DefaultPreemption changes when the nodes are too few for all of a release.

To a pod that preempts, the pods below it take no resources. Those pods may in turn be evicted
from any node, so only the closed forms hold for them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, partial

from reslint.model.cluster.eligible import eligible_nodes, nodes_matching
from reslint.model.cluster.nodes import UNLIMITED, Cluster, NodeGroup
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.simulate.cluster.state import ClusterState
from reslint.simulate.cluster.workloads import PreemptionVictims, Solution, WorkloadInputs
from reslint.simulate.inputs.priority import NEVER_PREEMPTS, PodPriority, read_priority
from reslint.simulate.scheduling.solver import MAX_NODE_SETS_TRIED, Solver

#: When a pod may have to preempt: AT_START, or after the loss of this zone, or else of a node.
Trigger = str | None
AT_START = "(start)"


class StatesByPriority:
    """A release on one cluster, with a `ClusterState` for each priority that preempts."""

    def __init__(
        self, release: Release, cluster: Cluster, *, scheduling_only: bool = False
    ) -> None:
        self._release, self.cluster = release, cluster
        self._inputs = partial(WorkloadInputs, release, cluster, scheduling_only=scheduling_only)
        self.without_preemption = ClusterState(self._inputs(PreemptionVictims()))
        is_sized = any(group.size is not None for group in cluster.groups)
        self._priorities = _read_priorities(release) if is_sized else {}
        self._lowest = _lowest_priority(self._priorities)
        daemon_sets = {w: p for w, p in self._priorities.items() if _is_daemon_set(w)}
        self._lowest_daemon_set = _lowest_priority(daemon_sets) if daemon_sets else UNLIMITED
        self._state_at, self._preemptors = cache(self._new_state), cache(self._highest_preemptors)
        self._gains, self._short_of_room = cache(_gains_by_preempting), cache(self._all_preemptors)

    @property
    def minor(self) -> int:
        return self._release.settings.minor

    @cached_property
    def grown(self) -> StatesByPriority | None:
        """The same with every pool at its max_size; None if no pool can grow."""
        grown = self.cluster.grown
        return None if grown is self.cluster else StatesByPriority(self._release, grown)

    @cached_property
    def enlarged(self) -> ClusterState:
        """The scheduler alone, on as many nodes as it takes."""
        cluster = self.cluster.enlarged
        return StatesByPriority(self._release, cluster, scheduling_only=True).without_preemption

    def of(self, workload: Workload) -> ClusterState:
        priority, plain = self._priorities.get(workload), self.without_preemption
        if priority is None or priority.preempts_below <= self._lowest:
            return plain
        if any(solver.competes_for_nodes for solver in plain.solvers(workload)):
            return self._state_at(priority.preempts_below)
        if priority.preempts_below <= self._lowest_daemon_set:
            return plain
        preempting = self._state_at(priority.preempts_below)
        gains = _slots(preempting.solvers(workload)) != _slots(plain.solvers(workload))
        return preempting if gains else plain

    def solve(self, workload: Workload, pods: int) -> Solution:
        own, solvers = self.of(workload).solve(workload, pods)
        if absent := self._daemon_sets_in_doubt:
            priority = self._priorities.get(workload)
            state = self._state_at(priority.preempts_below if priority else NEVER_PREEMPTS, absent)
            _, without = state.solve(workload, pods)
            if _slots(without) != _slots(solvers) or any(s.competes_for_nodes for s in solvers):
                solvers += without
        if self._may_be_preempted(workload, AT_START):
            solvers = tuple(solver.preempted for solver in solvers)
        return own, solvers

    def preemption_risks(self, workload: Workload) -> frozenset[Trigger]:
        """Return the occasions on which other pods may evict this workload's."""
        if workload not in self._priorities:
            return frozenset()
        triggers = (AT_START, None, *self.cluster.zones)
        return frozenset(when for when in triggers if self._may_be_preempted(workload, when))

    def possible_preemptors(self, workload: Workload) -> Iterator[tuple[Solver, Solver]]:
        """Yield, for each workload that may evict this one, its solver without and with that."""
        if (own := self._priorities.get(workload)) is None:
            return
        plain = self.without_preemption
        groups = set(eligible_nodes(workload.pod, self.cluster).allowed)
        for other, priority in self._priorities.items():
            if _is_daemon_set(other):
                continue  # No loss moves its pods.
            if priority.preempts_below <= own.at_most or (state := self.of(other)) is plain:
                continue
            if not groups.isdisjoint(eligible_nodes(other.pod, self.cluster).allowed):
                yield from zip(plain.solvers(other), state.solvers(other), strict=True)

    def priority(self, workload: Workload) -> PodPriority:
        return self._priorities.get(workload) or read_priority(workload, self._release.inventory)

    def do_daemon_sets_stay(self, beside: Iterable[Workload]) -> bool:
        """Whether no DaemonSet gives way: not at the start, and never to these workloads."""
        highest = max(self.priority(workload).preempts_below for workload in beside)
        return highest <= self._lowest_daemon_set and not self._daemon_sets_in_doubt

    def preemptors(self, victim: Workload, trigger: Trigger) -> list[Workload]:
        """Return the workloads that may have to evict this one's pods on that occasion."""
        if not self._may_be_preempted(victim, trigger):
            return []
        own, nodes = self._priorities[victim], set(eligible_nodes(victim.pod, self.cluster).allowed)
        return [
            workload
            for workload in self._short_of_room(trigger)
            if self._priorities[workload].preempts_below > own.at_most
            and not nodes.isdisjoint(eligible_nodes(workload.pod, self.cluster).allowed)
        ]

    @cached_property
    def _daemon_sets_in_doubt(self) -> frozenset[Workload]:
        """Those that may be preempted or crowded out, and so leave their room to any pod."""
        unfit = self.without_preemption.inputs.matcher.daemon_sets.unfit.items()
        crowded = (w for w, groups in unfit if not all(why.is_certain for why in groups.values()))
        daemon_sets = filter(_is_daemon_set, self._priorities)
        return frozenset(
            [*crowded, *(w for w in daemon_sets if self._may_be_preempted(w, AT_START))]
        )

    def _new_state(self, priority: int, absent: frozenset[Workload] = frozenset()) -> ClusterState:
        known = self._priorities.items()
        evictable = frozenset(workload for workload, own in known if own.at_most < priority)
        waiting = frozenset(workload for workload, own in known if own.preempts_below < priority)
        return ClusterState(self._inputs(PreemptionVictims(evictable | absent, waiting)))

    def _may_be_preempted(self, workload: Workload, trigger: Trigger) -> bool:
        if workload not in self._priorities:
            return False
        highest, own = self._preemptors(trigger), self._priorities[workload].at_most
        groups = eligible_nodes(workload.pod, self.cluster).allowed if highest else ()
        return any(highest.get(group, own) > own for group in groups)

    def _all_preemptors(self, trigger: Trigger) -> list[Workload]:
        return [workload for workload in self._priorities if self._must_preempt(workload, trigger)]

    def _highest_preemptors(self, trigger: Trigger) -> dict[NodeGroup, int]:
        """Return, for each group of nodes, the highest priority that may have to preempt there."""
        preemptors = {
            (self._priorities[w].preempts_below, w.pod.node_selection, w.pod.tolerations)
            for w in self._short_of_room(trigger)
        }
        return {
            group: priority
            for priority, selection, tolerations in sorted(preemptors, key=lambda entry: entry[0])
            for group in nodes_matching(selection, tolerations, self.cluster).allowed
        }

    def _must_preempt(self, workload: Workload, trigger: Trigger) -> bool:
        if _is_daemon_set(workload) or not (trigger == AT_START or workload.replaces_lost_pods):
            return False
        if (state := self.of(workload)) is self.without_preemption:
            return False
        pairs = zip(self.without_preemption.solvers(workload), state.solvers(workload), strict=True)
        return any(self._gains(waiting, preempting, trigger) for waiting, preempting in pairs)


def _is_daemon_set(workload: Workload) -> bool:
    return workload.type is WorkloadType.DAEMON_SET


def _slots(solvers: tuple[Solver, ...]) -> list[int]:
    """Count the pods that fit beside the DaemonSets. Taking one away never lowers the count."""
    capacities = (solver.bounds.capacity for solver in solvers)
    return [
        sum(s.nodes * pods for s, pods in zip(c.problem.node_sets, c.fit_per_node, strict=True))
        for c in capacities
    ]


def _gains_by_preempting(waiting: Solver, preempting: Solver, trigger: Trigger) -> bool:
    """Whether a workload may place more pods by preempting than it is sure to have without."""
    if trigger == AT_START:
        return waiting.ready.min < preempting.ready.max
    before = preempting.bounds
    if trigger is None:
        indexes = range(len(preempting.alone.node_sets))
        gains = (
            before.without_node(index).min < preempting.without_node(index).bounds.ready.max
            for index in filter(before.most_on_node, indexes)
        )
        return not waiting.is_replaceable and (len(indexes) > MAX_NODE_SETS_TRIED or any(gains))
    most = preempting.without_zone(trigger, anew=True).ready.max
    return (
        before.without_zone(trigger).min < most and waiting.without_zone(trigger).ready.min < most
    )


def _read_priorities(release: Release) -> dict[Workload, PodPriority]:
    """Return nothing where no pod is known to preempt another. A DaemonSet is there first."""
    priorities = {
        workload: read_priority(workload, release.inventory)
        for workload in release.all_workloads
        if workload.takes_room
    }
    lowest = _lowest_priority(priorities)
    preempting = (w for w, priority in priorities.items() if priority.preempts_below > lowest)
    return {} if all(map(_is_daemon_set, preempting)) else priorities


def _lowest_priority(priorities: Mapping[Workload, PodPriority]) -> int:
    return min((priority.at_most for priority in priorities.values()), default=0)
