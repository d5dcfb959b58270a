"""Searches only the heaviest workloads of a crowd: if they do not fit, more pods will not help."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.workloads.workload import Workload
from reslint.simulate.cluster.build import Assumption, ProblemBuilder
from reslint.simulate.cluster.workloads import WorkloadInput
from reslint.simulate.inputs.related import MOST_TOGETHER, NO_PODS
from reslint.simulate.scheduling.search import search
from reslint.simulate.scheduling.solver import Solver

_MOST_TRIED = 8


class Heaviest:
    def __init__(
        self, stage: ProblemBuilder, solve: Callable[[Workload], tuple[WorkloadInput, list[Solver]]]
    ) -> None:
        self._stage, self._solve = stage, solve
        self._clash = cache(self._find_clash)

    def is_overbooked(self, workload: Workload) -> bool:
        """Whether it is one of a few workloads that cannot all start, even with no others."""
        room = self._stage.resources
        groups = (
            eligible_nodes(workload.pod, self._stage.cluster).allowed if room.is_limited else ()
        )
        crowds = frozenset(index for group in groups for index in room.of(group).crowds)
        return workload in self._clash(crowds)

    def _find_clash(self, crowds: frozenset[int]) -> frozenset[Workload]:
        members: dict[Workload, WorkloadInput] = {}
        for workload, member in islice(self._candidates(crowds), _MOST_TRIED):
            tried = members | {workload: member}
            if members:
                searched = search(self._stage.joint(tried, Assumption()))
                if searched is None:
                    continue
                if not searched.can_all_start:
                    return frozenset(tried)
            members = tried
            if len(members) == MOST_TOGETHER:
                break
        return frozenset()

    def _candidates(self, crowds: frozenset[int]) -> Iterator[tuple[Workload, WorkloadInput]]:
        """By the share of a node that one pod takes, the largest first."""
        room = self._stage.resources
        rooms = (room.of(group) for group in self._stage.cluster.groups)
        frees = (one.free for one in rooms if not crowds.isdisjoint(one.crowds))
        largest = [max(1, *column) for column in zip(*frees, strict=True)]

        def share(one: Workload) -> float:
            return max(need / free for need, free in zip(room.needs(one), largest, strict=True))

        crowd = (one for index in sorted(crowds) for one in room.crowd(index) if one.floor)
        for workload in sorted(crowd, key=share, reverse=True):
            member, problems = self._solve(workload)
            may_fit = all(one.bounds.ready.max == workload.floor for one in problems)
            if may_fit and self._is_self_contained(member):
                yield workload, member

    def _is_self_contained(self, member: WorkloadInput) -> bool:
        """Whether leaving other pods out can only give it more places."""
        counts_others = any(company != NO_PODS for company in member.related.counted)
        is_sure = member.quota.fewest == member.quota.most and not member.unsupported
        is_drawn = member.constraints.affinity or member.related.sharers
        has_one_guess = self._stage.assumptions(member.constraints) == [Assumption()]
        return is_sure and has_one_guess and not (counts_others or is_drawn)
