"""Whether a rollout finishes, whichever old pod goes first and wherever the new ones land."""

from collections.abc import Iterable, Iterator
from typing import Literal

from reslint.model.cluster.nodes import UNLIMITED
from reslint.model.kube.constraints import HOSTNAME
from reslint.record import Record, replace
from reslint.simulate.inputs.constraints import SUBJECT
from reslint.simulate.inputs.strategy import UpdateStrategy
from reslint.simulate.scheduling.bounds import Bounds
from reslint.simulate.scheduling.capacity import Capacity, DomainSpread
from reslint.simulate.scheduling.problem import Contention, SchedulingProblem
from reslint.simulate.scheduling.results import RolloutStatus, combined_status
from reslint.simulate.scheduling.solver import Solver

#: What a rollout can hang on. `reasons.OBSTACLES` puts each into words.
Obstacle = Literal[
    "pending", "quota", "revisions", "volume", "surge", "order", "autoscaler", "webhook"
]


class RolloutResult(Record):
    """How an update of the pod template ends, and what it may hang on."""

    status: RolloutStatus
    obstacle: Obstacle | None = None


def rollout_result(solvers: Iterable[Solver], strategy: UpdateStrategy) -> RolloutResult:
    results = [_result(solver, strategy) for solver in solvers]
    obstacle = next((result.obstacle for result in results if result.obstacle), None)
    return RolloutResult(combined_status(result.status for result in results), obstacle)


def behind_own_webhook(strategy: UpdateStrategy) -> RolloutStatus:
    """How an update ends whose new pods are admitted only while one of its pods is up."""
    if strategy.partition or strategy.max_unavailable < strategy.replicas:
        return "completes"
    waits_until_gone = strategy.is_recreate or (strategy.deletes_first and strategy.replicas == 1)
    # Otherwise the controller asks for a new pod as the old ones stop, and either may come first.
    return "stuck" if waits_until_gone else "depends"


def _result(solver: Solver, strategy: UpdateStrategy) -> RolloutResult:
    ready, subject = solver.ready, solver.alone.subject
    if ready.max < strategy.replicas:
        return RolloutResult("stuck", "pending")
    if strategy.max_surge == strategy.max_unavailable == 0:
        return RolloutResult("stuck", "quota")
    both_mount = subject.shared_volume is not None and strategy.max_unavailable == 0
    if both_mount and not _may_share_a_node(solver.alone):
        return RolloutResult("stuck", "volume")
    status = _scheduling_status(solver, strategy)
    if status == "stuck":
        return RolloutResult(status, "order" if strategy.max_unavailable else "surge")
    is_shown = solver.placements.is_exact or subject.min_pods < strategy.replicas
    if ready.min < strategy.replicas and is_shown:
        return RolloutResult("depends", "pending")
    if both_mount and not _must_share_a_node(solver.alone):
        return RolloutResult("depends", "volume")
    if ready.min < strategy.replicas:
        return RolloutResult("unknown")
    return RolloutResult(status, "order" if status == "depends" else None)


def _scheduling_status(solver: Solver, strategy: UpdateStrategy) -> RolloutStatus:
    """Say whether the scheduler finds a node for each new pod."""
    bounds = solver.bounds
    if strategy.to_update == 0 or surely_completes(bounds, strategy):
        return "completes"
    if strategy.max_unavailable == 0 and _old_pods_fill_every_slot(bounds.capacity, strategy):
        return "stuck"
    # Few runs get this far, so start-up does not pay for it.
    from reslint.simulate.scheduling.rollout_search import search_rollout

    if solver.joint and (status := search_rollout(solver.joint, strategy)) != "unknown":
        return status
    if solver.is_uncontended:
        # With one spread and no more, the deadlock that the closed form found can come about.
        is_reachable = bounds.is_exact and bounds.capacity.node_max_skew >= UNLIMITED
        return "depends" if is_reachable else "unknown"
    if not solver.contention.only_restricts:
        return "unknown"
    # Pods that only take slots away cannot mend a rollout that hangs without them.
    alone = _scheduling_status(Solver.uncontended(solver.alone), strategy)
    return "unknown" if alone == "completes" else alone


def may_hang_if_packed(solver: Solver, strategy: UpdateStrategy) -> bool:
    """Whether it hangs on what some packing leaves. Further pods only take slots away."""
    if not solver.contention.only_restricts:
        return False
    for packed in solver.packed():
        slots = sum(s.nodes * s.free[0] for s in packed.alone.node_sets if s.allows[SUBJECT])
        has_no_surge = not strategy.max_unavailable and slots <= strategy.replicas
        if packed.bounds.ready.max < strategy.replicas or (strategy.to_update and has_no_surge):
            return True
        if _scheduling_status(packed, strategy) in ("stuck", "depends"):
            return True
    return False


def surely_completes(bounds: Bounds, strategy: UpdateStrategy) -> bool:
    """Whether the closed forms prove it. False proves nothing."""
    capacity, subject = bounds.capacity, bounds.problem.subject
    if any(term.other_revision and SUBJECT not in term.groups for term in subject.anti_affinity):
        return False  # Anti-affinity to the old pods alone is not in the closed forms.
    if bounds.ready.min < strategy.replicas or not capacity.covers_all_constraints:
        return False
    is_alone = capacity.contention == Contention.none(bounds.problem)
    is_alone = is_alone or capacity.contention.only_takes_volumes
    if subject.volume_topology_key and not (is_alone or bounds.fits_beside_volumes(lost_nodes=0)):
        return False  # Another workload's Pending pod may take the place of the old pod.
    per_revision = [s for s in subject.spreads if SUBJECT in s.groups and not s.other_revision]
    is_single = strategy.replicas == 1
    is_one_by_one = strategy.max_unavailable == 1 and (strategy.deletes_first or is_single)
    if is_one_by_one and capacity.contention.only_restricts and (is_single or not per_revision):
        return True  # The node of the old pod is feasible for the new one.
    if subject.volume_topology_key or subject.shared_volume:
        return is_one_by_one and _returns_in_rounds(capacity, strategy)
    if strategy.is_recreate or _is_unhindered_by_old_pods(capacity):
        return True
    # The controller waits only when it may delete no more pods, so with this many running.
    running = strategy.replicas - strategy.max_unavailable
    per_node = capacity.node_max_skew if per_revision else capacity.guaranteed_per_node
    spread = capacity.spread
    if spread is None or spread.constraint not in per_revision or not spread.has_min_domains:
        return capacity.guaranteed_total(per_node) > running
    return all(pods > running for pods in _smallest_deadlocks(bounds, spread, strategy.replicas))


def _smallest_deadlocks(bounds: Bounds, spread: DomainSpread, replicas: int) -> Iterator[int]:
    """Yield, for each domain, the fewest pods with which it is full while the spread demands it."""
    slots = bounds.capacity.guaranteed(bounds.capacity.node_max_skew)
    for domain in spread.domains:
        lead = max(slots[domain] - bounds.most_in(domain, replicas), 0) + spread.constraint.max_skew
        elsewhere = sum(min(slots[other], lead) for other in spread.domains if other != domain)
        yield slots[domain] + max(elsewhere - spread.others, 0)


def _returns_in_rounds(capacity: Capacity, strategy: UpdateStrategy) -> bool:
    """Ordinals that were placed in whole rounds over the domains come back in whole rounds."""
    spread = capacity.spread
    return (
        strategy.is_ordered
        and spread is not None
        and capacity.node_max_skew >= UNLIMITED
        and spread.constraint.max_skew == 1
        and not spread.others
        and strategy.replicas % len(spread.domains) == 0
    )


def _is_unhindered_by_old_pods(capacity: Capacity) -> bool:
    """Whether no constraint counts the old pods, and the nodes hold both revisions at once."""
    problem, contention, pods = capacity.problem, capacity.contention, capacity.subject.pods
    if any(term.other_revision for term in problem.subject.spreads_and_anti_affinity):
        return False
    node_sets = zip(problem.node_sets, contention.node_slots, capacity.max_per_node, strict=True)
    if all(s.nodes >= UNLIMITED or slots >= 2 * min(most, pods) for s, slots, most in node_sets):
        return True
    beside_old = replace(
        contention,
        node_slots=(0,) * len(contention.node_slots),
        zone_slots=contention.zone_slots_in_rollout,
    )
    return Capacity(problem, beside_old).guaranteed_total(capacity.node_max_skew) >= pods


def _old_pods_fill_every_slot(capacity: Capacity, strategy: UpdateStrategy) -> bool:
    if not all(term.other_revision for term in capacity.subject.anti_affinity):
        return False
    return sum(capacity.sum_by_domain(capacity.fit_per_node).values()) <= strategy.replicas


def _may_share_a_node(problem: SchedulingProblem) -> bool:
    """Whether a new pod can start on the old pod's node, where the volume is attached."""
    if any(term.other_revision for term in problem.subject.anti_affinity):
        return False
    return any(s.allows[SUBJECT] and s.free[0] > problem.subject.pods for s in problem.node_sets)


def _must_share_a_node(problem: SchedulingProblem) -> bool:
    """Whether the volume's domain leaves a new pod no other node than the old pod's."""
    volume = problem.subject.shared_volume
    if volume is None or volume.topology_key == HOSTNAME:
        return True
    usable = [node_set for node_set in problem.node_sets if node_set.allows[SUBJECT]]
    domains = {problem.domain(node_set, volume.topology_key) for node_set in usable}
    return len(domains) == sum(node_set.nodes for node_set in usable)
