"""What is left of a workload while the other workloads stand at their autoscalers' maximum.

A pod that runs keeps its node. So it loses to a neighbour that scales up in two ways only: the
neighbour preempts it, or an update deletes it and a Pending pod of the neighbour takes its place.
"""

from collections.abc import Callable
from functools import cache, cached_property

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.limits import MOST_REPLICAS
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.record import replace
from reslint.simulate.cluster.preemption import AT_START, StatesByPriority
from reslint.simulate.cluster.quotas import Quotas
from reslint.simulate.events.preempted import left_after_preemption, searched_with_preemption
from reslint.simulate.inputs.strategy import read_strategy
from reslint.simulate.scheduling.results import left_after


class Peak:
    """A cluster with every autoscaler at its maximum, and every pool at its `max_size`."""

    def __init__(
        self,
        release: Release,
        cluster: Cluster,
        quotas: Quotas,
        scheduler_on: Callable[[Cluster], StatesByPriority],
    ) -> None:
        self._release, self._cluster = release, cluster.grown
        self._quotas, self._scheduler_on = quotas, scheduler_on
        self._left = cache(self._count)

    def left_after(self, workload: Workload, zone: str | None, at_floor: int) -> int:
        """Return what a loss surely leaves, where it leaves `at_floor` before any scaling."""
        has_neighbours = len(self._scaled_up) > (workload in self._scaled_up)
        return self._left(workload, zone, at_floor) if has_neighbours else at_floor

    def neighbours(self, workload: Workload) -> list[Workload]:
        """Return those that scale up on this workload's nodes: the ones that preempt it, if any."""
        nodes = set(eligible_nodes(workload.pod, self._cluster).allowed)
        found = [
            other
            for other in self._scaled_up
            if other is not workload
            and not nodes.isdisjoint(eligible_nodes(other.pod, self._cluster).allowed)
        ]
        priority = self._states.priority
        own = priority(workload).at_most
        return [other for other in found if priority(other).preempts_below > own] or found

    @cached_property
    def _scaled_up(self) -> dict[Workload, Workload]:
        """Each workload that can grow, with as many pods as its quotas and the nodes allow."""
        scaled_up = {}
        for workload in self._release.all_workloads:
            is_unbounded = workload.autoscaler and workload.ceiling is None
            pods = MOST_REPLICAS if is_unbounded else min(workload.ceiling or 0, MOST_REPLICAS)
            if not workload.takes_room or pods <= workload.floor:
                continue
            pods = self._quotas.allowance(workload, pods).min_pods
            if pods > workload.floor:
                _, solvers = self._scheduler_on(self._cluster).solve(workload, pods)
                pods = max(solver.bounds.ready.max for solver in solvers)
            if pods > workload.floor:
                scaled_up[workload] = replace(workload, floor=pods)
        return scaled_up

    @cached_property
    def _states(self) -> StatesByPriority:
        workloads = [self._scaled_up.get(w, w) for w in self._release.all_workloads]
        return StatesByPriority(
            self._release.running(workloads), self._cluster, scheduling_only=True
        )

    def _count(self, workload: Workload, zone: str | None, at_floor: int) -> int:
        states, pods = self._states, workload.floor
        subject = self._scaled_up.get(workload, workload)
        risks, fewest = states.preemption_risks(subject), at_floor
        given_up = min(read_strategy(workload, pods).max_unavailable, at_floor)
        if not (given_up or AT_START in risks or zone in risks):
            return at_floor
        _, solvers = states.solve(subject, pods)
        crowded = min(left_after(solver.placements, zone).min for solver in solvers)
        if AT_START in risks and crowded < at_floor:
            searched = searched_with_preemption(subject, pods, states, zone)
            fewest = searched.min if searched else crowded
        elif zone in risks and (left := left_after_preemption(subject, pods, states, zone)):
            fewest = left.min
        if given_up and crowded < fewest:
            is_exact = all(solver.placements.is_exact for solver in solvers)
            if is_exact or states.of(subject).overcommit.is_overcommitted(subject, pods):
                fewest = min(fewest, max(crowded, at_floor - given_up))
        return fewest if fewest < at_floor and self.neighbours(workload) else at_floor
