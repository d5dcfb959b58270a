"""A release on one cluster, real or supposed, and the problems that its workloads pose there."""

from collections.abc import Hashable
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING

from reslint.model.workloads.workload import Budget, Workload, WorkloadType
from reslint.record import Record, replace
from reslint.simulate.cluster.build import Assumption, ProblemBuilder
from reslint.simulate.cluster.contention import interacting_workloads, worst_contention
from reslint.simulate.cluster.workloads import Solution, WorkloadInput, WorkloadInputs
from reslint.simulate.inputs.related import MAX_JOINT_WORKLOADS, NO_PODS
from reslint.simulate.scheduling.problem import PackingOrder, SchedulingProblem
from reslint.simulate.scheduling.results import Range, hull
from reslint.simulate.scheduling.solver import Solver

if TYPE_CHECKING:
    from reslint.simulate.cluster.overcommit import OvercommitCheck
    from reslint.simulate.cluster.packer import Packer


class SelectedPods(Record):
    """All the pods that one PodDisruptionBudget selects."""

    pending: Range
    most_on_node: int
    are_replaceable: bool


class ClusterState:
    """The workloads of a release on a cluster, as the pods of one priority find them."""

    def __init__(self, inputs: WorkloadInputs) -> None:
        self.inputs, self.builder = inputs, ProblemBuilder(inputs)
        self.selected_by = cache(self._selected_by)
        self._by_key: dict[Hashable, Solution] = {}
        self._solutions: dict[tuple[Workload, int], Solution] = {}

    def solve(self, workload: Workload, pods: int) -> Solution:
        """Workloads that pose the same problems get the very same solvers."""
        solution = self._solutions.get((workload, pods))
        if solution is None:
            own = self.inputs.of(workload, pods)
            key = own, pods, self._cache_key(workload, own)
            if key not in self._by_key:
                self._by_key[key] = self._solve(workload, own)
            solution = self._solutions[workload, pods] = self._by_key[key]
        return solution

    def solvers(self, workload: Workload) -> tuple[Solver, ...]:
        """At the workload's minimum replicas."""
        return self.solve(workload, workload.floor)[1]

    @cached_property
    def overcommit(self) -> "OvercommitCheck":
        # Only runs in which some pod may not fit get this far.
        from reslint.simulate.cluster.overcommit import OvercommitCheck

        return OvercommitCheck(self.builder, self.solve)

    @cached_property
    def _packer(self) -> "Packer":
        from reslint.simulate.cluster.packer import Packer

        return Packer(self.inputs.cluster, self.builder.resources, self.solvers)

    def _packed(
        self, workload: Workload, alone: SchedulingProblem, order: PackingOrder
    ) -> SchedulingProblem | None:
        return self._packer.packed(workload, alone, order)

    def _selected_by(self, budget: Budget) -> SelectedPods:
        fewest = most = on_node = 0
        are_replaceable = True
        for workload in budget.workloads:
            if workload.type is WorkloadType.SCALABLE and workload.floor:
                solvers = self.solvers(workload)
                ready = hull(solver.ready for solver in solvers)
                fewest += workload.floor - ready.max
                most += workload.floor - ready.min
                on_node += max(solver.most_on_any_node for solver in solvers)
                are_replaceable = are_replaceable and all(s.is_replaceable for s in solvers)
        return SelectedPods(Range(fewest, most), on_node, are_replaceable)

    def _cache_key(self, workload: Workload, own: WorkloadInput) -> Hashable:
        """What tells a workload's problems from another's, beside its input. A search sees all."""
        resources, matches = self.builder.resources, own.related.matches
        has_many = any(len(matched.workloads) == MAX_JOINT_WORKLOADS for matched in matches)
        if not has_many and any(matched != NO_PODS for matched in matches):
            return workload
        if workload in resources.with_many_peers:
            return resources.footprint(workload)
        return workload if resources.is_limited else None

    def _solve(self, workload: Workload, own: WorkloadInput) -> Solution:
        builder = self.builder
        assumptions = builder.assumptions(own.constraints)
        if assumptions is None:
            own = replace(
                own,
                constraints=replace(own.constraints, spreads=(), immediate_binding=False),
                related=replace(own.related, counted_by_spread=()),
                unsupported="the pods name more nodes than can be tried in every zone",
            )
        interacting = cache(partial(interacting_workloads, workload, own, builder))

        def joint(alone: SchedulingProblem, assumption: Assumption) -> SchedulingProblem | None:
            if (inputs := interacting(with_budgets=False)) is None or own.unsupported:
                return None
            return builder.joint(inputs, assumption) if len(inputs) > 1 else alone

        solvers = []
        for assumption in assumptions or [Assumption()]:
            alone = builder.alone(workload, own, assumption)
            contention = worst_contention(workload, own.related, alone, builder)
            pack = partial(self._packed, workload, alone)
            solvers.append(Solver(alone, contention, partial(joint, alone, assumption), pack))
        if own.quota.min_pods and any(_may_be_kept_from_volume(own, s) for s in solvers):
            return self._solve(workload, replace(own, quota=replace(own.quota, min_pods=0)))
        return own, tuple(solvers)


def _may_be_kept_from_volume(own: WorkloadInput, solver: Solver) -> bool:
    """Whether other pods may fill the nodes of a volume that was bound before its pod came.

    That pod may be a StatefulSet's first, which all the others wait for.
    """
    if not (own.volumes and own.volumes.bound_first) or solver.is_uncontended:
        return False
    if own.volumes.bound_first <= own.quota.min_pods:
        return solver.ready.min < own.quota.min_pods
    return solver.bounds.capacity.may_lose_a_slot
