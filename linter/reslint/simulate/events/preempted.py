"""What is left of a workload once pods of higher priority have taken the room that they need."""

from reslint.model.cluster.nodes import UNLIMITED
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.workloads.workload import Workload
from reslint.record import replace
from reslint.simulate.cluster.contention import interacting_workloads
from reslint.simulate.cluster.preemption import StatesByPriority
from reslint.simulate.cluster.workloads import WorkloadInput
from reslint.simulate.events.recovery import tolerated_seconds
from reslint.simulate.inputs.constraints import SUBJECT
from reslint.simulate.scheduling.bounds import bounds
from reslint.simulate.scheduling.problem import SchedulingProblem
from reslint.simulate.scheduling.results import Range, hull, left_after
from reslint.simulate.scheduling.solver import Solver


def left_after_preemption(
    workload: Workload, pods: int, states: StatesByPriority, zone: str | None
) -> Range | None:
    """Return the pods that outlast the loss of this zone, or else of a node, and what it sets off.

    None where each pod that may be preempted then surely finds another node.
    """
    own, solvers = states.solve(workload, pods)
    left = hull(left_after(solver.placements, zone) for solver in solvers)
    at_risk = (solver for solver in solvers if not solver.is_uncontended)
    fewest = min((_surely_placed(workload, own, s, zone) for s in at_risk), default=UNLIMITED)
    if fewest >= left.max:
        return None
    searched = searched_with_preemption(workload, pods, states, zone) or Range(0, left.max)
    # The cluster autoscaler may bring back what was preempted.
    most = min(left.max, searched.max) if states.cluster.grown is states.cluster else left.max
    return Range(min(max(fewest, searched.min), left.min, most), most)


def _surely_placed(workload: Workload, own: WorkloadInput, solver: Solver, zone: str | None) -> int:
    """Count the pods that find a node after the loss, wherever the others go."""
    alone, key = solver.alone, own.constraints.volume_topology_key
    if not _returns_in_any_order(workload):
        return 0
    if zone is None and (key or solver.is_replaceable):
        return UNLIMITED if solver.is_replaceable else 0
    if zone is None:
        capacity = solver.bounds.capacity
        return capacity.guaranteed_total(capacity.node_max_skew, lost_nodes=1)
    other_zones = {s.zone for s in alone.node_sets if s.allows[SUBJECT]} - {zone}
    if key == HOSTNAME or (key and len(other_zones) > 1):
        return 0  # The room may be where a pod's volume is not.
    # The preemptors come from the lost zone, so the other zones hold more than their share.
    return bounds(alone.without_zone(zone), solver.contention.without_zone_limits()).ready.min


def _returns_in_any_order(workload: Workload) -> bool:
    """Under OrderedReady, no pod is created again while a lower ordinal is on a dead node."""
    return not (workload.strategy and workload.strategy.ordered)


def searched_with_preemption(
    workload: Workload, pods: int, states: StatesByPriority, zone: str | None
) -> Range | None:
    """The same from a search, which follows preemption from the start. None if there is none."""
    # Few runs get this far, so start-up does not pay for it.
    from reslint.simulate.scheduling.preemption_search import GroupPolicy, search_preemption

    builder = states.without_preemption.builder
    own = builder.inputs.of(workload, pods)
    inputs = interacting_workloads(workload, own, builder, with_budgets=False)
    assumptions = builder.assumptions(own.constraints)
    if inputs is None or assumptions is None or not states.do_daemon_sets_stay(inputs):
        return None
    if not all(
        _is_modelled(other, its, zone, builder.cluster.zone_key) for other, its in inputs.items()
    ):
        return None
    policies = tuple(
        GroupPolicy(
            states.priority(other),
            other.replaces_lost_pods,
            _returns_in_any_order(other) and not its.constraints.volume_topology_key,
        )
        for other, its in inputs.items()
    )
    problems = (
        _with_bare_pods_optional(builder.joint(inputs, a), list(inputs)) for a in assumptions
    )
    found = [search_preemption(problem, policies, zone) for problem in problems]
    return None if None in found else hull(filter(None, found))


def _is_modelled(workload: Workload, own: WorkloadInput, zone: str | None, zone_key: str) -> bool:
    """The search forgets an evicted pod, which affinity, volumes and `count/pods` do not."""
    constraints = own.constraints
    keys = {term.topology_key for term in constraints.anti_affinity}
    keys.update(key for key, _ in own.related.anti_affinity)
    return (
        keys <= ({HOSTNAME, zone_key} if zone else {HOSTNAME})
        and not (own.unsupported or constraints.affinity or constraints.shared_volume_key)
        and own.quota.spare_pod_objects >= own.quota.max_pods
        and tolerated_seconds(workload) is not None
    )


def _with_bare_pods_optional(
    problem: SchedulingProblem, workloads: list[Workload]
) -> SchedulingProblem:
    """Nothing creates a bare Pod again once it is preempted."""
    pairs = zip(problem.groups, workloads, strict=True)
    groups = (replace(group, min_pods=0) if w.controller == "Pod" else group for group, w in pairs)
    return replace(problem, groups=tuple(groups))
