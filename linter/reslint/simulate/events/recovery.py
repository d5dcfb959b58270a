"""What becomes of the pods of a lost zone or node, once the taint manager evicts them."""

from collections.abc import Iterable
from itertools import chain
from typing import Literal, get_args

from reslint.model.cluster.nodes import NodeGroup
from reslint.model.kube.constraints import HOSTNAME, ZONE
from reslint.model.kube.taints import UNREACHABLE, toleration_for
from reslint.model.workloads.workload import Workload
from reslint.record import Record
from reslint.simulate.inputs.constraints import SUBJECT
from reslint.simulate.scheduling.problem import NodeSet, SchedulingProblem
from reslint.simulate.scheduling.results import Placements
from reslint.simulate.scheduling.solver import MAX_NODE_SETS_TRIED, Solver

#: What becomes of the lost pods, the worst first. "preempted" is said of those that are left.
Recovery = Literal[
    "preempted",
    "held-by-volume",
    "never-replaced",
    "pending",
    "unknown",
    "after-webhook",
    "replaced",
]
#: What the DefaultTolerationSeconds admission plugin gives every pod.
_DEFAULT_SECONDS = 300


class ReplacementPolicy(Record):
    """Whether and when a workload's controller replaces a pod on an unreachable node."""

    #: No replacement is created while the node is unreachable.
    waits_for_node: bool
    #: The replacements that a ResourceQuota lets be created.
    quota_spare: int


def read_replacement_policy(workload: Workload, quota_spare: int) -> ReplacementPolicy:
    """A StatefulSet waits until its pod is gone, which a dead kubelet never confirms."""
    waits = workload.controller == "StatefulSet" or tolerated_seconds(workload) is None
    return ReplacementPolicy(waits, quota_spare)


def tolerated_seconds(workload: Workload) -> int | None:
    """How long a pod stays on an unreachable node; None for ever."""
    toleration = toleration_for(UNREACHABLE, workload.pod.tolerations)
    seconds = toleration.seconds if toleration else _DEFAULT_SECONDS
    return seconds and max(seconds, 0)


def recovery_after(
    zone: str | None,
    solvers: Iterable[Solver],
    policy: ReplacementPolicy,
    node: NodeGroup | None = None,
) -> Recovery:
    """Return the worst that can follow the loss of this zone, or else of a node (of `node`)."""
    if zone is None:
        return worst_recovery(_after_node_loss(solver, policy, node) for solver in solvers)
    return worst_recovery(_after_zone_loss(solver, zone, policy) for solver in solvers)


def worst_recovery(recoveries: Iterable[Recovery]) -> Recovery:
    return min(recoveries, key=get_args(Recovery).index, default="replaced")


def _after_zone_loss(solver: Solver, zone: str, policy: ReplacementPolicy) -> Recovery:
    before = solver.placements
    node_sets = enumerate(before.problem.node_sets)
    if not any(before.most_on_node(index) for index, nodes in node_sets if nodes.zone == zone):
        return "replaced"  # There is nothing to lose.
    lost = before.ready.min - before.without_zone(zone).min
    hindrance = _hindrance(solver, (HOSTNAME, ZONE, solver.alone.zone_key), policy, lost)
    if hindrance:
        return hindrance
    after = solver.without_zone(zone).placements
    recovery = _rescheduled(before, after)
    if recovery != "unknown":
        return recovery
    if solver.is_decided_by_count:
        return "pending"
    packed = (packed.without_zone(zone).bounds for packed in solver.packed(zone))
    return "pending" if _is_short_in_any(solver, chain([after], packed)) else recovery


def _after_node_loss(solver: Solver, policy: ReplacementPolicy, node: NodeGroup | None) -> Recovery:
    recovery = _after_node_loss_in_every_order(solver, policy, node)
    if recovery != "unknown":
        return recovery
    if solver.is_decided_by_count:
        return "pending"
    afters = (
        packed.without_node(index).bounds
        for packed in chain(filter(None, [solver.scheduled_first]), solver.packed())
        for index in _largest_of_each_zone(packed.alone, node)
    )
    return "pending" if _is_short_in_any(solver, afters) else recovery


def _is_short_in_any(solver: Solver, afters: Iterable[Placements]) -> bool:
    """Whether, in one of these states, fewer pods can run than do where the workload goes first."""
    started = solver.scheduled_first.ready.min if solver.scheduled_first else solver.ready.min
    return any(after.ready.max < started for after in afters)


def _largest_of_each_zone(problem: SchedulingProblem, node: NodeGroup | None) -> Iterable[int]:
    """Return, for each zone, the set of the nodes that take most pods."""
    node_sets = sorted(enumerate(problem.node_sets), key=lambda entry: entry[1].free)
    return {node_set.zone: index for index, node_set in node_sets if _has(node_set, node)}.values()


def _after_node_loss_in_every_order(
    solver: Solver, policy: ReplacementPolicy, node: NodeGroup | None
) -> Recovery:
    problem = solver.alone
    lost = max(map(solver.placements.most_on_node, _occupied(solver.placements, node)), default=0)
    if not (solver.ready.max and lost):
        return "replaced"
    if hindrance := _hindrance(solver, (HOSTNAME,), policy, lost):
        return hindrance
    occupied = _occupied(solver.bounds, node)
    if problem.is_one_per(ZONE, problem.zone_key):
        # The pod on the dead node goes on keeping its replacement out of the zone.
        zones = dict.fromkeys(problem.node_sets[index].zone for index in occupied)
        return worst_recovery(_after_zone_loss(solver, zone, policy) for zone in zones if zone)
    if problem.subject.affinity and any(_is_only_node_in_reach(problem, i) for i in occupied):
        return "pending"
    if solver.is_replaceable:
        return "replaced"
    if len(occupied) > MAX_NODE_SETS_TRIED:
        return "unknown"
    if solver.joint and len(solver.joint.groups) > 1 and (before := solver.searched):
        afters = map(solver.searched_without_node, _occupied(before, node))
        return worst_recovery(
            _rescheduled(before, after) if after else "unknown" for after in afters
        )
    remaining = (solver.without_node(index).placements for index in occupied)
    return worst_recovery(_rescheduled(solver.placements, after) for after in remaining)


def _occupied(placements: Placements, node: NodeGroup | None) -> list[int]:
    """Return the node sets that may hold pods, of those that the lost node may be in."""
    node_sets = enumerate(placements.problem.node_sets)
    return [i for i, node_set in node_sets if _has(node_set, node) and placements.most_on_node(i)]


def _has(node_set: NodeSet, node: NodeGroup | None) -> bool:
    return node is None or any(node in node_class.members for node_class in node_set.classes)


def _is_only_node_in_reach(problem: SchedulingProblem, index: int) -> bool:
    """Whether affinity to the pods on this dead node draws their replacements to no other node."""
    lost, usable = problem.node_sets[index], [s for s in problem.node_sets if s.allows[SUBJECT]]
    keys = [term.topology_key for term in problem.subject.affinity if term.groups]
    near = (s for s in usable if all(problem.domain(s, k) == problem.domain(lost, k) for k in keys))
    return bool(keys) and sum(node_set.nodes for node_set in near) == 1


def _hindrance(
    solver: Solver, lost_keys: tuple[str, ...], policy: ReplacementPolicy, lost: int
) -> Recovery | None:
    """Return what keeps the `lost` pods from being replaced, however much the nodes have free."""
    subject = solver.alone.subject
    # The pod on the dead node keeps a block volume attached until that pod is gone.
    if subject.volume_topology_key in lost_keys or subject.shared_volume:
        return "held-by-volume"
    if policy.waits_for_node:
        return "never-replaced"
    # InterPodAffinity goes on counting the pods on dead nodes.
    is_drawn_back = any(t.topology_key in lost_keys and t.groups for t in subject.affinity)
    return "pending" if is_drawn_back or policy.quota_spare < lost else None


def _rescheduled(before: Placements, after: Placements) -> Recovery:
    if after.ready.min >= before.ready.max:
        return "replaced"
    return "pending" if after.is_exact or after.ready.max < before.ready.min else "unknown"
