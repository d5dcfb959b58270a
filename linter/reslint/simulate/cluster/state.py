"""A release on one cluster, real or supposed, and the problems that its workloads pose there."""

from __future__ import annotations

from functools import cache, partial

from reslint.model.cluster.nodes import Cluster
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.simulate.cluster.build import Assumption, ProblemBuilder
from reslint.simulate.cluster.contention import interacting_workloads, pressure_on
from reslint.simulate.cluster.largest_pods import Heaviest
from reslint.simulate.cluster.overcommit import OvercommitCheck
from reslint.simulate.cluster.workloads import WorkloadInput, WorkloadInputs
from reslint.simulate.inputs.priorities import PreemptionVictims
from reslint.simulate.inputs.related import MOST_TOGETHER, NO_PODS
from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.solver import Solver


class ClusterState:
    def __init__(
        self, release: Release, cluster: Cluster, *, scheduling_only: bool, order: PreemptionVictims
    ) -> None:
        self.inputs = WorkloadInputs(release, cluster, scheduling_only=scheduling_only, order=order)
        self.builder = ProblemBuilder(self.inputs)
        self.overcommit = OvercommitCheck(self.builder, lambda one: self.solve(one, one.floor)[1])
        self._heaviest = Heaviest(self.builder, lambda one: self.solve(one, one.floor))
        self._shapes: dict[object, tuple[WorkloadInput, list[Solver]]] = {}
        self._solved: dict[tuple[Workload, int], tuple[WorkloadInput, list[Solver]]] = {}

    def solve(self, workload: Workload, pods: int) -> tuple[WorkloadInput, list[Solver]]:
        """A problem for each guess. Workloads of one shape get the very same list."""
        solved = self._solved.get((workload, pods))
        if solved is None:
            member = self.inputs.of(workload, pods)
            shape = (member, pods, self._identity(workload, member))
            if shape not in self._shapes:
                self._shapes[shape] = self._solve(workload, member)
            solved = self._solved[workload, pods] = self._shapes[shape]
        return solved

    def is_overbooked(self, workload: Workload, pods: int) -> bool:
        """Whether some pod stays Pending in every order, though perhaps another workload's."""
        if self.overcommit.is_overbooked(workload):
            return True
        searched = [problem.searched for problem in self.solve(workload, pods)[1]]
        if None in searched:
            return self._heaviest.is_overbooked(workload)
        return all(one and one.is_exact and not one.can_all_start for one in searched)

    def _identity(self, workload: Workload, member: WorkloadInput) -> object:
        """What, beside its member, tells a workload's problems from those of another."""
        room, companies = self.builder.resources, member.related.companies
        is_in_crowd = any(len(one.services) == MOST_TOGETHER for one in companies)
        if not is_in_crowd and any(one != NO_PODS for one in companies):
            return workload
        if room.is_limited:
            return room.shape_of(workload) if room.is_in_crowd(workload) else workload
        return None

    def _solve(
        self, workload: Workload, member: WorkloadInput
    ) -> tuple[WorkloadInput, list[Solver]]:
        stage = self.builder
        guesses = stage.assumptions(member.constraints)
        if guesses is None:
            doubt = "the pods name more nodes than can be tried in every zone"
            anywhere = member.constraints._replace(spreads=(), immediate_binding=False)
            member = member._replace(
                constraints=anywhere, related=member.related._replace(counted=()), unsupported=doubt
            )
        members = cache(partial(interacting_workloads, workload, member, stage, with_budgets=False))

        def together(alone: SchedulingProblem, guess: Assumption) -> SchedulingProblem | None:
            if (found := members()) is None or member.unsupported:
                return None
            return stage.joint(found, guess) if len(found) > 1 else alone

        problems = []
        for guess in guesses or [Assumption()]:
            alone = stage.alone(member, stage.resources.needs(workload), guess)
            pressure = pressure_on(workload, member, alone, stage.resources)
            problems.append(Solver(alone, pressure, partial(together, alone, guess)))
        return member, problems
