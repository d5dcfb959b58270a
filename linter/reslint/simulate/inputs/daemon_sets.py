"""The nodes on which a DaemonSet's pod stays Pending: too large, or crowded out by another's.

DaemonSets are placed before other pods, as on a node that joins, and by priority among themselves.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.inventory import Inventory
from reslint.model.kube.quantity import UNIT
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.record import Record, replace
from reslint.simulate.inputs.constraints import host_ports
from reslint.simulate.inputs.priority import NEVER_PREEMPTS, read_priority


class Unfit(Record):
    """Why a DaemonSet's pod does not fit on a node."""

    #: The resource that runs short; empty where it is a host port.
    resource: str
    #: The DaemonSets that take it. Without any, the node is too small for the pod alone.
    rivals: tuple[Workload, ...] = ()
    #: False where it may be a rival's pod that stays Pending instead.
    is_certain: bool = True


class DaemonSetPlacement:
    """Where the DaemonSets among some workloads do not fit."""

    def __init__(
        self, workloads: Iterable[Workload], inventory: Inventory, cluster: Cluster
    ) -> None:
        self._cluster, self._inventory = cluster, inventory
        daemon_sets = [w for w in workloads if w.type is WorkloadType.DAEMON_SET]
        self._priorities = {w: read_priority(w, inventory) for w in daemon_sets}
        self._requests = {w: {**w.pod.requests, "pods": UNIT} for w in daemon_sets}
        self._ports = {w: host_ports(w.pod) for w in daemon_sets}
        #: Those that select nodes by labels which the cluster does not describe. They may run on
        #: other nodes than we take them to, so they are held against no other.
        self.on_unknown_nodes: set[Workload] = set()
        on_group = defaultdict(list)
        for daemon_set in sorted(daemon_sets, key=self._priorities.__getitem__, reverse=True):
            eligible = eligible_nodes(daemon_set.pod, cluster)
            if eligible.assumed or eligible.unknown_zone or eligible.named_nodes:
                self.on_unknown_nodes.add(daemon_set)
            for group in eligible.allowed:
                on_group[group].append(daemon_set)
        #: By DaemonSet, the groups of nodes on which it may not start.
        self.unfit: dict[Workload, dict[NodeGroup, Unfit]] = {}
        for group, selecting in on_group.items():
            for daemon_set, unfit in self._unfit_on(group, selecting):
                self.unfit.setdefault(daemon_set, {})[group] = unfit

    def may_run(self, daemon_set: Workload, group: NodeGroup) -> bool:
        """Whether its pod may start on a node that it selects."""
        unfit = self.unfit.get(daemon_set, {}).get(group)
        return unfit is None or not unfit.is_certain

    def uncertain(self, beside: Iterable[Workload]) -> list[Workload]:
        """Return those that may or may not run on some node, with these workloads around."""
        others = (w for w in beside if w not in self._priorities) if self._priorities else ()
        priorities = (read_priority(w, self._inventory).preempts_below for w in others)
        highest = max(priorities, default=NEVER_PREEMPTS)
        return [
            daemon_set
            for daemon_set, priority in self._priorities.items()
            if priority.at_most < highest
            or daemon_set in self.on_unknown_nodes
            or not all(why.is_certain for why in self.unfit.get(daemon_set, {}).values())
        ]

    def _unfit_on(
        self, group: NodeGroup, selecting: Sequence[Workload]
    ) -> Iterator[tuple[Workload, Unfit]]:
        """`selecting` has the highest priority first."""
        candidates, running = [], list[Workload]()
        for daemon_set in selecting:
            if too_large := self._unfit_beside(daemon_set, [], group):
                yield daemon_set, too_large
            elif daemon_set not in self.on_unknown_nodes:
                candidates.append(daemon_set)
        for daemon_set in list(candidates):
            higher = [other for other in running if self._preempts(other, daemon_set)]
            others = [
                w for w in candidates if not (w is daemon_set or self._preempts(daemon_set, w))
            ]
            if unfit := self._unfit_beside(daemon_set, higher, group):
                candidates.remove(daemon_set)
                yield daemon_set, unfit
            elif unfit := self._unfit_beside(daemon_set, others, group):
                yield daemon_set, replace(unfit, is_certain=False)
            else:
                running.append(daemon_set)

    def _preempts(self, preemptor: Workload, victim: Workload) -> bool:
        return self._priorities[preemptor].preempts_below > self._priorities[victim].at_most

    def _unfit_beside(
        self, daemon_set: Workload, others: Sequence[Workload], group: NodeGroup
    ) -> Unfit | None:
        for port in self._ports[daemon_set]:
            if rivals := [w for w in others if any(map(port.conflicts_with, self._ports[w]))]:
                return Unfit("", tuple(rivals))
        for name, amount in self._requests[daemon_set].items():
            allocatable = self._cluster.allocatable_on(group, name)
            taken = {other: self._requests[other].get(name, 0) for other in others}
            if allocatable is not None and amount + sum(taken.values()) > allocatable:
                return Unfit(name, tuple(other for other in others if taken[other]))
        return None
