"""A rough guess at whether plans can start. It steers the generator and judges nothing.

It is kept apart from the simulator so that the simulator does not choose its own tests.
"""

from conformance.generate.machines import Machine
from conformance.generate.plans import (
    EVERY_TAINT,
    REVISION_KEYS,
    Plan,
    Pods,
    Spread,
    Term,
    pod_labels,
)

Placed = list[tuple[Plan, Machine]]


def can_start(plans: list[Plan], machines: list[Machine]) -> bool:
    """Whether each pod in turn finds a node, when it takes the emptiest."""
    placed: Placed = []
    for plan in plans:
        for _ in range(plan.replicas):
            options = [m for m in machines if _fits(plan, m, machines, placed)]
            if not options:
                return False
            placed.append((plan, min(options, key=lambda m: _used(m, placed))))
    return True


def _used(machine: Machine, placed: Placed) -> int:
    return sum(plan.millicores for plan, host in placed if host is machine)


def _fits(plan: Plan, machine: Machine, machines: list[Machine], placed: Placed) -> bool:
    return (
        _tolerates(plan, machine)
        and _selects(plan, machine)
        and _used(machine, placed) + plan.millicores <= machine.millicores
        and all(_term_allows(plan, term, machine, placed) for term in plan.terms)
        and all(_spread_allows(plan, s, machine, machines, placed) for s in plan.spreads if s.hard)
    )


def _tolerates(plan: Plan, machine: Machine) -> bool:
    barring = {key for key, effect in machine.taints.items() if effect != "PreferNoSchedule"}
    return EVERY_TAINT in plan.tolerated or (not machine.cordoned and barring <= {*plan.tolerated})


def _selects(plan: Plan, machine: Machine) -> bool:
    if plan.selection is None:
        return True
    value = machine.labels.get(plan.selection.key)
    if plan.selection.operator == "Exists":
        return value is not None
    return (value in plan.selection.values) != (plan.selection.operator == "NotIn")


def _matches(owner: Plan, pods: Pods, other: Plan) -> bool:
    own_only = bool({"app", *REVISION_KEYS.values()} & {*pods.keys})
    return pods.labels.items() <= pod_labels(other.name).items() and (
        other is owner or not own_only
    )


def _term_allows(plan: Plan, term: Term, machine: Machine, placed: Placed) -> bool:
    taken = {
        host.labels.get(term.key)
        for placed_plan, host in placed
        if _matches(plan, term.pods, placed_plan)
    }
    domain = machine.labels.get(term.key)
    if domain is None:
        return term.repels
    if term.repels:
        return domain not in taken
    return domain in taken or (not taken and _matches(plan, term.pods, plan))


def _spread_allows(
    plan: Plan, spread: Spread, machine: Machine, machines: list[Machine], placed: Placed
) -> bool:
    if spread.key not in machine.labels:
        return False
    counts = {
        m.labels[spread.key]: 0
        for m in machines
        if spread.key in m.labels
        and (spread.affinity_policy == "Ignore" or _selects(plan, m))
        and (spread.taints_policy != "Honor" or _tolerates(plan, m))
    }
    for placed_plan, host in placed:
        if host.labels.get(spread.key) in counts and _matches(plan, spread.pods, placed_plan):
            counts[host.labels[spread.key]] += 1
    least = min(counts.values()) if len(counts) >= (spread.min_domains or 1) else 0
    added = _matches(plan, spread.pods, plan)
    return counts[machine.labels[spread.key]] + added - least <= spread.max_skew
