"""Searches only the workloads with the largest pods: if they do not fit, more will not help."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.workloads.workload import Workload
from reslint.simulate.cluster.build import Assumption, ProblemBuilder
from reslint.simulate.cluster.resources import Competitors, competitors_on
from reslint.simulate.cluster.workloads import WorkloadInput
from reslint.simulate.inputs.related import MAX_JOINT_WORKLOADS, NO_PODS
from reslint.simulate.scheduling.solver import Solver, searched_placements

_MAX_TRIED = 8


class LargestPodsCheck:
    """Proves that some pods stay Pending, where the workloads are too many for one search."""

    def __init__(
        self,
        builder: ProblemBuilder,
        solve: Callable[[Workload, int], tuple[WorkloadInput, list[Solver]]],
    ) -> None:
        self._builder, self._resources, self._solve = builder, builder.resources, solve
        self._overcommitted = cache(self._search)

    def is_overcommitted(self, workload: Workload) -> bool:
        """Whether it is one of a few workloads that cannot all start, even with no others."""
        groups = eligible_nodes(workload.pod, self._builder.cluster).allowed
        return workload in self._overcommitted(competitors_on(map(self._resources.on, groups)))

    def _search(self, competitors: Competitors) -> frozenset[Workload]:
        inputs: dict[Workload, WorkloadInput] = {}
        for workload, own in islice(self._candidates(competitors), _MAX_TRIED):
            tried = inputs | {workload: own}
            if inputs:
                searched = searched_placements(self._builder.joint(tried, Assumption()))
                if searched is None:
                    continue
                if not searched.can_all_start:
                    return frozenset(tried)
            inputs = tried
            if len(inputs) == MAX_JOINT_WORKLOADS:
                break
        return frozenset()

    def _candidates(self, competitors: Competitors) -> Iterator[tuple[Workload, WorkloadInput]]:
        """Yield first the workloads of which one pod takes the largest part of a node."""
        resources, wanted = self._resources, set(competitors)
        nodes = map(resources.on, self._builder.cluster.groups)
        frees = (node.free for node in nodes if not wanted.isdisjoint(node.competitors))
        largest = [max(1, *column) for column in zip(*frees, strict=True)]

        def part_of_a_node(workload: Workload) -> float:
            amounts = zip(resources.requests(workload), largest, strict=True)
            return max(request / free for request, free in amounts)

        workloads = (w for index in competitors for w in resources.peers[index] if w.floor)
        for workload in sorted(workloads, key=part_of_a_node, reverse=True):
            own, solvers = self._solve(workload, workload.floor)
            may_fit = all(solver.bounds.ready.max == workload.floor for solver in solvers)
            if may_fit and self._is_independent(own):
                yield workload, own

    def _is_independent(self, own: WorkloadInput) -> bool:
        """Whether leaving other pods out can only give it more feasible nodes."""
        counts_others = any(matched != NO_PODS for matched in own.related.counted_by_spread)
        follows_others = own.constraints.affinity or own.related.sharing_a_pvc
        has_known_pods = own.quota.min_pods == own.quota.max_pods and not own.unsupported
        assumes_nothing = self._builder.assumptions(own.constraints) == [Assumption()]
        return has_known_pods and assumes_nothing and not (counts_others or follows_others)
