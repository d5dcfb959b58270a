"""What the rest of a release can do to one workload: in sum, or workload by workload."""

from collections.abc import Iterator

from reslint.model.cluster.nodes import UNLIMITED
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.workloads.workload import Workload
from reslint.record import replace
from reslint.simulate.cluster.build import Assumption, ProblemBuilder
from reslint.simulate.cluster.resources import FreeResources, NodeResources, competitors_on, minus
from reslint.simulate.cluster.workloads import WorkloadInput
from reslint.simulate.inputs.constraints import SUBJECT
from reslint.simulate.inputs.node_classes import EquivalenceClass
from reslint.simulate.inputs.related import MAX_JOINT_WORKLOADS, NO_PODS, MatchedPods, RelatedPods
from reslint.simulate.scheduling.bounds import Bounds, bounds
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.problem import Contention, NodeSet, SchedulingProblem
from reslint.simulate.scheduling.solver import Solver


def worst_contention(
    workload: Workload, related: RelatedPods, problem: SchedulingProblem, builder: ProblemBuilder
) -> Contention:
    """Each figure takes the other pods at their worst for it, so every real order does better."""
    resources = builder.resources
    counted = (UNLIMITED if m.daemon_sets else m.pods for m in related.counted_by_spread)
    # A set: where two workloads have anti-affinity to each other, each is listed twice.
    on_nodes = {matched for key, matched in related.anti_affinity if key == HOSTNAME}
    conflicts = sum(matched.pods for matched in on_nodes)
    contention = replace(
        Contention.none(problem),
        counted_by_spread=tuple(counted),
        conflicts=conflicts,
        conflicts_per_zone=resources.conflicts_per_zone(workload) if conflicts else UNLIMITED,
        may_block_domains=any(m.pods for key, m in related.anti_affinity if key != HOSTNAME),
        follows_other_pods=any(m != NO_PODS for m in (related.affinity, *related.sharing_a_pvc)),
    )
    if not resources.is_limited:
        return contention
    node_slots = tuple(
        min(node_set.free[0], _fewest_slots(workload, node_set, resources))
        if node_set.allows[SUBJECT] and node_set.nodes < UNLIMITED
        else node_set.free[0]
        for node_set in problem.node_sets
    )
    if node_slots != contention.node_slots:
        pairs = zip(problem.node_sets, node_slots, strict=True)
        node_slots = tuple(builder.whole_pods.slots(workload, *pair) for pair in pairs)
    if node_slots == contention.node_slots:
        return contention
    if contention == Contention.none(problem) and _only_lacks_volumes(workload, problem, resources):
        contention = replace(contention, only_takes_volumes=True)
    contention = replace(contention, node_slots=node_slots)
    return builder.slots.with_zone_slots(workload, problem, contention)


def even_bounds(workload: Workload, solver: Solver, resources: NodeResources) -> Bounds:
    """With every node as full as the next. LeastAllocated prefers that, but guarantees nothing."""
    problem, worst = solver.alone, solver.contention
    classes = [c for s in problem.node_sets if s.allows[SUBJECT] for c in s.classes]
    if not (resources.is_limited and all(node_class.nodes for node_class in classes)):
        return solver.bounds
    nodes = [(c.nodes or 0, resources.on(c.node_groups[0])) for c in classes]
    competitors = competitors_on(node for _, node in nodes)
    requested = resources.requested_by_others(workload, competitors).total
    totals = [sum(n * node.free[i] for n, node in nodes) or 1 for i in range(len(requested))]

    def slots(node_class: EquivalenceClass) -> int:
        amounts = zip(resources.on(node_class.node_groups[0]).free, requested, totals, strict=True)
        left = tuple(free - free * taken // total for free, taken, total in amounts)
        return pods_that_fit(left, resources.requests(workload))

    pairs = zip(problem.node_sets, worst.node_slots, strict=True)
    even = (max(at_worst, min(s.free[0], *map(slots, s.classes))) for s, at_worst in pairs)
    return bounds(problem, replace(worst, node_slots=tuple(even)))


def interacting_workloads(
    workload: Workload, own: WorkloadInput, builder: ProblemBuilder, *, with_budgets: bool
) -> dict[Workload, WorkloadInput] | None:
    """Return the workload and all that bear on it, however indirectly; None if no search can."""
    inputs, waiting = {workload: own}, [workload]
    while waiting:
        current = waiting.pop()
        if any(matched.daemon_sets for matched in inputs[current].related.counted_by_spread):
            return None
        for matched in _interactions(current, inputs[current], builder, with_budgets):
            further = [other for other in matched.workloads if other not in inputs]
            if len(inputs) + len(further) > MAX_JOINT_WORKLOADS:
                return None
            inputs |= {other: builder.inputs.of(other, other.floor) for other in further}
            waiting += further
    is_settled = all(_is_settled(other, own, builder) for other in inputs.values())
    return inputs if is_settled or len(inputs) == 1 else None


def _is_settled(own: WorkloadInput, subject: WorkloadInput, builder: ProblemBuilder) -> bool:
    """Whether the assumptions, which are made for the subject, leave nothing open for this one."""
    eligible = own.constraints.nodes.eligible(builder.cluster)
    subject_zone = subject.constraints.nodes.eligible(builder.cluster).unknown_zone
    is_open = eligible.named_nodes or (own.constraints.immediate_binding and own is not subject)
    return eligible.unknown_zone in (None, subject_zone) and not is_open


def _interactions(
    workload: Workload, own: WorkloadInput, builder: ProblemBuilder, with_budgets: bool
) -> Iterator[MatchedPods]:
    """Yield the pods that share a selector, a PodDisruptionBudget or a tight node with it."""
    yield from own.related.matches
    resources, others = builder.resources, builder.inputs.matcher.others
    for budget in workload.budgets if with_budgets else ():
        yield others(workload, budget.workloads)
    if resources.is_limited:
        problem = builder.alone(workload, own, Assumption())
        # In a rollout, a node may hold a pod of each revision.
        most = 2 if problem.is_one_per(HOSTNAME) else UNLIMITED
        for node_set in (s for s in problem.node_sets if s.allows[SUBJECT] and s.nodes < UNLIMITED):
            for node in resources.tightest(node_set.classes):
                if _node_slots(workload, node, resources) < min(node_set.free[0], most):
                    yield from (others(workload, resources.peers[i]) for i in node.competitors)


def _fewest_slots(workload: Workload, node_set: NodeSet, resources: NodeResources) -> int:
    nodes = resources.tightest(node_set.classes)
    return min(_node_slots(workload, node, resources) for node in nodes)


def _node_slots(workload: Workload, node: FreeResources, resources: NodeResources) -> int:
    free, competitors = node
    requested = resources.requested_by_others(workload, competitors).node
    return pods_that_fit(minus(free, requested), resources.requests(workload))


def _only_lacks_volumes(
    workload: Workload, problem: SchedulingProblem, resources: NodeResources
) -> bool:
    """Whether the other pods leave it all its slots, were it not for the local volumes."""
    requests = resources.without_volumes(resources.requests(workload))
    if requests == resources.requests(workload):
        return False
    most = 1 if problem.is_one_per(HOSTNAME) else UNLIMITED
    for node_set in (node_set for node_set in problem.node_sets if node_set.allows[SUBJECT]):
        for free, competitors in resources.tightest(node_set.classes):
            left = minus(free, resources.requested_by_others(workload, competitors).node)
            if pods_that_fit(left, requests) < min(node_set.free[0], most):
                return False
    return True
