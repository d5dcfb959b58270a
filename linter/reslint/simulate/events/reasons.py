"""Puts into words why pods do not start, and what the figures rest on.

Each reason is a cause. The rule or the report that shows it puts the consequence before it.
"""

from collections.abc import Iterator

from reslint.model.cluster.eligible import EligibleNodes, out_of_service
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.taints import untolerated
from reslint.simulate.cluster.workloads import Solution, WorkloadInput
from reslint.simulate.events.rollout import Obstacle
from reslint.simulate.inputs.constraints import CLUSTER_WIDE, SUBJECT, host_ports
from reslint.simulate.scheduling.capacity import Capacity, DomainSpread
from reslint.simulate.scheduling.solver import Solver
from reslint.wording import count, listed

OBSTACLES: dict[Obstacle, str] = {
    "pending": "not all the pods can be ready",
    "quota": "a ResourceQuota refuses the surge pod, and maxUnavailable is 0",
    "revisions": "a ResourceQuota counts the revisions, and leaves no room for a new one",
    "volume": "the new pod needs the old pod's PersistentVolumeClaim, and maxUnavailable is 0",
    "surge": "no node can take a new pod while the old ones run, and maxUnavailable is 0",
    "order": "the old pods that go first may not free a node where a new one is allowed",
    "autoscaler": "a new pod may have to wait for the cluster autoscaler to add a node",
    "webhook": "it stops every pod of a webhook that fails closed and must admit the new pods",
}
_IMMEDIATE = "with volumeBindingMode Immediate, a volume may be made where no pod can use it"


def why_pending(solution: Solution, cluster: Cluster, replicas: int) -> str:
    volumes = solution[0].volumes
    if volumes and volumes.shortage:
        return volumes.shortage
    reason = _why_unplaced(solution, cluster, replicas)
    return f"{reason}; {volumes.where}" if volumes and volumes.where else reason


def _why_unplaced(solution: Solution, cluster: Cluster, replicas: int) -> str:
    own, solvers = solution
    # The first assumption leaves the volumes free to follow the pods.
    if own.constraints.immediate_binding and solvers[0].ready.min == replicas:
        return _IMMEDIATE
    solver, eligible = min(solvers, key=lambda s: s.ready), own.constraints.nodes.eligible(cluster)
    capacity, most = solver.bounds.capacity, solver.ready.max
    if most == own.quota.max_pods < replicas:
        if not most:
            return "a ResourceQuota or a LimitRange refuses them"
        return f"a ResourceQuota admits only {count(most, 'pod')}"
    if capacity.affinity_matches_nothing:
        return "their podAffinity matches no pod"
    if not any(capacity.fit_per_node):
        return _why_no_node(solver, own, eligible)
    if solver.alone.is_volume_contested or solver.alone.is_one_per(CLUSTER_WIDE):
        return "the pods share a PersistentVolumeClaim that attaches to one node"
    if sum(capacity.max_per_domain.values()) < replicas:
        cause, cordoned = _why_too_few_slots(capacity, replicas), _cordoned(own, eligible)
        return f"{cause} ({cordoned})" if cordoned else cause
    if own.unsupported:
        return own.unsupported
    if own.volumes and own.volumes.bound_first and not own.quota.min_pods:
        return "other pods may take the nodes that can mount a pod's volume"
    if own.quota.min_pods < replicas:
        return "other workloads may use up a ResourceQuota first"
    if solver.contention.may_preempt:
        return "pods of higher priority may preempt them"
    if capacity.subject.affinity:
        return "podAffinity holds the pods where no node may be able to take them"
    if others := own.related.conflicting:
        has_ports = any(host_ports(other.pod) for other in others)
        cause = "anti-affinity or a hostPort" if has_ports else "anti-affinity"
        return f"{cause} keeps them from the pods of {listed(others)}, which may take their nodes"
    if not solver.is_uncontended:
        return "the pods of other workloads may take their nodes"
    return "their constraints may together leave a pod no node"


def _why_no_node(solver: Solver, own: WorkloadInput, eligible: EligibleNodes) -> str:
    nodes, problem = own.constraints.nodes, solver.alone
    if not eligible.selected:
        return f"no node matches {nodes.selection}"
    if not eligible.allowed:
        taints = (t for g in eligible.selected for t in untolerated(g.taints, nodes.tolerations))
        untolerated_taints = listed(dict.fromkeys(taints))
        return _cordoned(own, eligible) or f"the pods do not tolerate {untolerated_taints}"
    usable = [s for s in problem.node_sets if any(all(c.matches[SUBJECT]) for c in s.classes)]
    if not usable:
        if nodes.excluded:
            return "the pods of a DaemonSet rule out every node"
        return "no node can reach the volume" if nodes.volumes else "their pools are empty"
    for key in own.constraints.required_keys:
        if key != HOSTNAME and all(problem.domain(node_set, key) is None for node_set in usable):
            return f"no node that they may use has the label {key}"
    if own.constraints.immediate_binding:
        return _IMMEDIATE
    return "no node that they may use has room for the requests of one pod"


def _cordoned(own: WorkloadInput, eligible: EligibleNodes) -> str:
    names = [group.name for group in out_of_service(eligible, own.constraints.nodes.tolerations)]
    verb = "is" if len(names) == 1 else "are"
    return f"{listed(names)} {verb} cordoned or not ready" if names else ""


def _why_too_few_slots(capacity: Capacity, replicas: int) -> str:
    slots = sum(capacity.sum_by_domain(capacity.max_per_node).values())
    noun = "zone" if capacity.is_by_zone else f"value of {capacity.key}"
    if capacity.spread and slots > sum(capacity.max_per_domain.values()):
        return _why_spread_refuses(capacity, capacity.spread, noun)
    if capacity.is_one_per_domain:
        return f"anti-affinity allows one pod per {noun}, and only {slots} can take one"
    nodes = count(sum(node_set.nodes for node_set, _, pods in capacity.node_sets if pods), "node")
    if capacity.problem.is_one_per(HOSTNAME):
        return f"each pod needs a node of its own, and they may use {nodes}"
    if sum(capacity.sum_by_domain(capacity.fit_per_node).values()) >= replicas:
        return f"the spread over hostnames allows {max(capacity.max_per_node)} on each of {nodes}"
    return f"there is room for no more on the {nodes} that they may use"


def _why_spread_refuses(capacity: Capacity, spread: DomainSpread, noun: str) -> str:
    wanted, found = spread.constraint.min_domains, len(spread.domains)
    if not spread.has_min_domains:
        cause = f"minDomains is {wanted}, but the spread finds only {count(found, 'domain')}"
        if any(constraint.is_listed for constraint in capacity.subject.spreads):
            cause = f"{count(wanted, 'zone')} are listed, but {found} have nodes"
        return f"{cause}, so each takes at most {spread.constraint.max_skew}"
    slots = capacity.sum_by_domain(capacity.max_per_node)
    smallest = min(spread.domains, key=slots.__getitem__)
    takes = f"only {slots[smallest]}" if slots[smallest] else "none"
    cause = f"{smallest} can take {takes}, and the spread"
    if capacity.sum_by_domain(capacity.fit_per_node)[smallest] > slots[smallest]:
        cause = f"the spread over hostnames lets {smallest} take {takes}, and the other spread"
    return f"{cause} holds any other {noun} to {spread.constraint.max_skew} more"


def assumptions(own: WorkloadInput, cluster: Cluster) -> Iterator[str]:
    eligible = own.constraints.nodes.eligible(cluster)
    if cluster.nodes is None:
        yield "pool sizes are not known, so each zone is taken to have enough nodes"
    if any(group.size != group.max_size for group in cluster.groups):
        yield "each pool is at its min_size"
    if own.quota.assumed_nodes:
        nodes = count(own.quota.assumed_nodes, "node")
        yield f"a ResourceQuota is charged for DaemonSets on {nodes}, the fewest possible"
    if eligible.assumed:
        yield f"nodes with {listed(eligible.assumed)} are taken to exist in every zone"
    if eligible.unknown_zone:
        yield f"the nodes with {eligible.unknown_zone} are in one zone, which may be any"
    if (zones := own.constraints.fewest_zones) and zones < len(eligible.allowed_zones):
        yield f"Karpenter may have nodes in only {count(zones, 'zone')}: minDomains asks no more"
    if own.constraints.immediate_binding:
        yield "a volume may be made in any zone: its volumeBindingMode is Immediate"
    if name := own.unseen_runtime_class:
        yield f"RuntimeClass {name} is not shown, and is taken to add no node selector or overhead"
    if own.unsupported:
        yield f"nothing is guaranteed, as {own.unsupported}"
