"""Finds an order of scheduling in which the other pods leave a workload as little room as can be.

Counting shows that there is room in every order. Where it does not, one such order shows that there
may be none. The pods that a packing leaves out come later, and only take more room. So the upper
bounds of the packed problem hold for a state that the cluster can reach; its lower bounds do not.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cache, cached_property
from operator import le, truediv
from typing import NamedTuple

from reslint.model.cluster.nodes import UNLIMITED, Cluster
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.record import replace
from reslint.simulate.cluster.resources import NodeResources
from reslint.simulate.inputs.constraints import SUBJECT
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.packing import Filler, Node, Packing
from reslint.simulate.scheduling.problem import (
    NodeSet,
    PackingOrder,
    ResourceVector,
    SchedulingProblem,
    least,
)
from reslint.simulate.scheduling.solver import Solver

#: Workloads share packings, so that each order fills about this many nodes for all of them.
_NODES_FILLED = 600
#: No packing is tried where the nodes times the workloads are more than this.
_MAX_WORK = 400_000


class _Batch(NamedTuple):
    workloads: frozenset[Workload]
    #: The least that any of them requests, so a node that refuses this refuses them all.
    requests: ResourceVector


class Packer:
    """Packs a cluster's nodes against any of its workloads."""

    def __init__(
        self,
        cluster: Cluster,
        resources: NodeResources,
        solvers: Callable[[Workload], tuple[Solver, ...]],
    ) -> None:
        self._cluster, self._resources, self._solvers = cluster, resources, solvers
        self._workloads = [
            workload
            for peers in resources.peers
            for workload in peers
            if workload.type is not WorkloadType.DAEMON_SET and workload.floor
        ]
        self._nodes = sum(group.size or 1 for group in cluster.groups)
        self._packing = cache(self._pack)
        self._groups_of = cache(lambda classes: frozenset().union(*(c.members for c in classes)))

    def packed(
        self, workload: Workload, problem: SchedulingProblem, order: PackingOrder
    ) -> SchedulingProblem | None:
        """Return the workload's own problem, on what the others leave of the nodes."""
        if self._nodes * len(self._workloads) > _MAX_WORK or workload not in self._batches:
            return None
        packing, indexes = self._packing(self._batches[workload], order)
        requests, slots = self._resources.requests(workload), defaultdict(list)
        for node, free in packing.without(indexes.get(workload, -1), requests).items():
            has_room = all(map(le, requests, free))
            slots[node.group].append(pods_that_fit(free, requests) if has_room else 0)
        node_sets = (part for nodes in problem.node_sets for part in _split(nodes, slots))
        return replace(problem, node_sets=tuple(node_sets))

    @cached_property
    def _batches(self) -> dict[Workload, _Batch]:
        """Workloads of about one size, which together take about as much as any other batch."""
        requests, count = self._resources.requests, max(_NODES_FILLED // self._nodes, 1)
        asked = ([w.floor * amount for amount in requests(w)] for w in self._workloads)
        totals = [sum(column) or 1 for column in zip(*asked, strict=True)]
        members, taken = defaultdict(list), 0.0
        for workload in sorted(self._workloads, key=requests):
            members[int(taken * count)].append(workload)
            taken += workload.floor * sum(map(truediv, requests(workload), totals)) / len(totals)
        batches = {}
        for alike in members.values():
            batch = _Batch(frozenset(alike), least(map(requests, alike)))
            batches.update(dict.fromkeys(alike, batch))
        return batches

    @cached_property
    def _fillers(self) -> dict[Workload, Filler]:
        return {w: filler for w in self._workloads if (filler := self._filler(w))}

    def _filler(self, workload: Workload) -> Filler | None:
        """None unless the closed forms know all that bears on its pods."""
        solver, *others = self._solvers(workload)
        problem, capacity = solver.alone, solver.bounds.capacity
        subject, spread = problem.subject, capacity.spread
        if others or capacity.key != problem.zone_key or not solver.shares_only_resources:
            return None
        per_zone = max(capacity.max_per_domain.values(), default=0)
        per_zone = min(per_zone, 1) if capacity.is_one_per_domain else per_zone
        if spread and not spread.has_min_domains:
            per_zone, spread = min(per_zone, spread.constraint.max_skew), None
        classes = (c for nodes in problem.node_sets if nodes.allows[SUBJECT] for c in nodes.classes)
        return Filler(
            self._resources.requests(workload),
            self._groups_of(tuple(classes)),
            subject.min_pods,
            1 if problem.is_one_per(HOSTNAME) else capacity.node_max_skew,
            per_zone,
            spread.domains if spread else (),
            spread.constraint.max_skew if spread else UNLIMITED,
            bool(spread and spread.constraint.honors_taints),
        )

    def _pack(self, batch: _Batch, order: PackingOrder) -> tuple[Packing, dict[Workload, int]]:
        """Return a packing, and the index of each filler. A batch of one is left out of it."""
        nodes = [
            Node(group, group.zone, self._resources.on(group).free, group.size is None)
            for group in self._cluster.groups
            for _ in range(1 if group.size is None else group.size)
        ]
        fillers = {w: filler for w, filler in self._fillers.items() if batch.workloads != {w}}
        packing = Packing(nodes, list(fillers.values()), batch.requests, order)
        packing.fill()
        return packing, {workload: index for index, workload in enumerate(fillers)}


def _split(node_set: NodeSet, slots: dict[Hashable, list[int]]) -> Iterator[NodeSet]:
    """Part a set of nodes by the slots that each has left."""
    groups = node_set.node_groups
    left = Counter(min(pods, node_set.free[0]) for group in groups for pods in slots[group])
    if not node_set.allows[SUBJECT] or left.total() != node_set.nodes:
        yield node_set  # Its nodes are not known one by one.
        return
    for pods, nodes in sorted(left.items()):
        yield replace(node_set, nodes=nodes, free=(pods,), allows=(pods > 0,))
