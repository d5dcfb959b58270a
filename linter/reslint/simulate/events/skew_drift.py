"""How far rollouts and scale-downs can move pods from where they were first placed."""

from reslint.model.cluster.nodes import UNLIMITED
from reslint.record import replace
from reslint.simulate.inputs.constraints import SUBJECT
from reslint.simulate.inputs.strategy import UpdateStrategy
from reslint.simulate.scheduling.capacity import Capacity
from reslint.simulate.scheduling.problem import Contention, PodGroup
from reslint.simulate.scheduling.results import left_after
from reslint.simulate.scheduling.solver import Solver


def fewest_after_drift(solver: Solver, strategy: UpdateStrategy, zone: str | None) -> int:
    """Return the fewest pods that are left by the loss of this zone, or else of a node.

    PodTopologySpread holds only as each pod is scheduled, and the ReplicaSet controller deletes
    pods without regard to it. So a domain can keep all that it got while most pods were counted.
    """
    subject, fresh = solver.alone.subject, left_after(solver.placements, zone).min
    counts_old = any(spread.other_revision for spread in subject.spreads) and strategy.max_surge > 0
    counts_old = counts_old and not _stays_even(solver, strategy, zone)
    terms = subject.spreads_and_anti_affinity
    is_per_revision = any(SUBJECT in term.groups and not term.other_revision for term in terms)
    is_partitioned = is_per_revision and 0 < strategy.partition < strategy.max_replicas
    may_scale = strategy.max_replicas > strategy.replicas
    may_drift = may_scale or counts_old or is_partitioned or not solver.contention.only_restricts
    if not fresh or subject.volume_topology_key or not may_drift:
        return fresh

    def most_lost(pods: int, group: PodGroup = subject) -> int:
        capacity = _capacity_at(pods, group, solver)
        return max(capacity.max_per_node) if zone is None else _most_in_zone(capacity, zone)

    lost = most_lost(strategy.max_with_surge if counts_old else strategy.max_replicas)
    if is_partitioned:
        # A partition keeps two revisions for good, and neither counts the pods of the other.
        old = min(lost, strategy.partition)
        new = most_lost(strategy.max_replicas - strategy.partition)
        lost = min(old + new, most_lost(strategy.max_replicas, _across_revisions(subject)))
    # A rollout or a scale-down also ends with all the pods placed, or with one that finds no node.
    while_pending = solver.bounds.capacity.outside_while_pending(zone) if zone else 0
    left = max(solver.ready.min - lost, min(subject.pods - lost, while_pending))
    return max(min(fresh, left), 0)


def _stays_even(solver: Solver, strategy: UpdateStrategy, zone: str | None) -> bool:
    """Whether old pods stand equally in all zones until the new ones, which then do too, are up."""
    if not (zone and strategy.keeps_old_pods and strategy.max_replicas == strategy.replicas):
        return False
    spread = solver.bounds.capacity.spread
    return (
        spread is not None
        and zone in spread.domains
        and spread.counts_self
        and spread.constraint.max_skew == 1
        and not spread.others
        and strategy.replicas % len(spread.domains) == 0
    )


def _across_revisions(group: PodGroup) -> PodGroup:
    """Keep only the constraints that count the pods of every revision."""
    return replace(
        group,
        spreads=tuple(s if s.other_revision else replace(s, groups=()) for s in group.spreads),
        anti_affinity=tuple(term for term in group.anti_affinity if term.other_revision),
    )


def _capacity_at(pods: int, group: PodGroup, solver: Solver) -> Capacity:
    alone, contention = solver.alone, solver.contention
    # The pods that fit on a node were only counted up to twice the minimum replicas.
    sets = (replace(s, free=(pods,)) if s.free[0] > 2 * group.pods else s for s in alone.node_sets)
    problem = replace(alone, node_sets=tuple(sets), groups=(replace(group, pods=pods),))
    # The other workloads that a spread counts roll out and scale too.
    counted = tuple(UNLIMITED if count else 0 for count in contention.counted_by_spread)
    others = replace(Contention.none(problem), follows_other_pods=contention.follows_other_pods)
    return Capacity(problem, replace(others, counted_by_spread=counted))


def _most_in_zone(capacity: Capacity, zone: str) -> int:
    in_zone = [(domain, s.nodes * pods) for s, domain, pods in capacity.node_sets if s.zone == zone]
    slots, pods = capacity.sum_by_domain(capacity.max_per_node), capacity.subject.pods
    limit = capacity.spread.max_in_domain(pods) if capacity.spread else pods
    by_domain = sum(min(slots[domain], limit) for domain in dict(in_zone))
    return min(by_domain, sum(most for _, most in in_zone))
