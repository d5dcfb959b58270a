"""Puts into words why pods do not start, and what the figures rest on."""

from __future__ import annotations

from collections.abc import Iterator

from reslint.model.cluster.eligible import EligibleNodes, out_of_service
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.kube.taints import untolerated
from reslint.simulate.cluster.workloads import WorkloadInput
from reslint.simulate.events.rollout import Obstacle
from reslint.simulate.inputs.constraints import CLUSTER_WIDE, host_ports
from reslint.simulate.scheduling.capacity import Capacity
from reslint.simulate.scheduling.problem import keeps_apart
from reslint.simulate.scheduling.solver import Solver
from reslint.wording import count, listed

OBSTACLES: dict[Obstacle, str] = {
    "pending": "not all the pods can be ready",
    "quota": "the quota refuses the surge pod, and no old pod may go first",
    "revisions": "a quota counts the revisions, and leaves no room for a new one",
    "volume": "the new pod needs the volume, which the old pod keeps until the new one is ready",
    "surge": "the old pods leave a new one no place, and none of them may go first",
    "order": "the old pods that go first may not free a place where a new one is allowed",
    "autoscaler": "a new pod may have to wait for the autoscaler to add a node",
}
EARLY_VOLUMES = "the volumes bind immediately, and may be made where the pods cannot use them"


def why_pending(problem: Solver, member: WorkloadInput, where: EligibleNodes, replicas: int) -> str:
    ready, capacity = problem.placements.ready, problem.bounds.capacity
    if ready.max == member.quota.most < replicas:
        if not ready.max:
            return "a quota or a LimitRange refuses them"
        return f"a quota admits only {count(ready.max, 'pod')}"
    if capacity.seeks_nobody:
        return "their pod affinity matches no pod"
    if not any(capacity.node_room):
        return _why_nowhere(problem, member, where)
    if problem.alone.is_volume_contested or keeps_apart(capacity.kind, (CLUSTER_WIDE,)):
        return "the pods share a block volume, which serves one node"
    if sum(capacity.per_cell.values()) < replicas:
        cause, closed = _why_too_few_places(capacity, member, replicas), _closed(member, where)
        return f"{cause} ({closed})" if closed else cause
    if member.unsupported:
        return member.unsupported
    if member.quota.fewest < replicas:
        return "other workloads may use up the quota first"
    if problem.contention.may_preempt:
        return "pods of higher priority may preempt them"
    if capacity.kind.affinity:
        return "pod affinity holds the pods where there may be no place for them"
    if rivals := member.related.rivals:
        cause = "anti-affinity" + " or a host port" * any(host_ports(one.pod) for one in rivals)
        return f"{cause} keeps them from the pods of {listed(rivals)}, which may take their places"
    if not problem.is_uncontended:
        return "the pods of other workloads may take their places"
    return "the constraints may together leave a pod no place"


def _why_nowhere(problem: Solver, member: WorkloadInput, where: EligibleNodes) -> str:
    traits, scene = member.constraints, problem.alone
    if not where.selected:
        return f"no node matches {traits.nodes.selection}"
    if not where.allowed:
        if closed := _closed(member, where):
            return closed
        taints = (
            t for g in where.selected for t in untolerated(g.taints, traits.nodes.tolerations)
        )
        return f"the pods do not tolerate {listed(dict.fromkeys(taints))}"
    usable = [site for site in scene.node_sets if any(all(c.standings[0]) for c in site.classes)]
    if not usable:
        if traits.nodes.excluded:
            return "the pods of a DaemonSet rule out every node"
        return "no node can reach the volume" if traits.nodes.volumes else "their pools are empty"
    for key in traits.required_keys:
        if key != HOSTNAME and all(scene.domain(site, key) is None for site in usable):
            return f"no node that they may use has the label {key}"
    if member.constraints.immediate_binding:
        return "the volume may be made in a zone where the pods cannot run"
    return "no node that they may use has room for one"


def _closed(member: WorkloadInput, where: EligibleNodes) -> str:
    names = [group.name for group in out_of_service(where, member.constraints.nodes.tolerations)]
    verb = "is" if len(names) == 1 else "are"
    return f"{listed(names)} {verb} cordoned or not ready" if names else ""


def _why_too_few_places(capacity: Capacity, member: WorkloadInput, replicas: int) -> str:
    balance, room = capacity.balance, capacity.summed(capacity.per_node)
    noun = "zone" if capacity.is_by_zone else f"value of {capacity.key}"
    if balance is not None and sum(room.values()) > sum(capacity.per_cell.values()):
        if not balance.has_domains:
            domains = count(len(balance.cells), "domain")
            wanted = balance.skew.min_domains
            cause = f"minDomains is {wanted}, but the spread finds only {domains}"
            if any(one.is_listed for one in member.constraints.spreads):
                cause = f"{count(wanted, 'zone')} are listed, but {len(balance.cells)} have nodes"
            return f"{cause}, so each takes at most {balance.skew.max_skew}"
        smallest = min(balance.cells, key=room.__getitem__)
        takes = f"only {room[smallest]}" if room[smallest] else "none"
        lead, cause = balance.skew.max_skew, f"{smallest} can take {takes}, and the spread"
        if capacity.summed(capacity.node_room)[smallest] > room[smallest]:
            cause = f"the spread over hostnames lets {smallest} take {takes}, and the other spread"
        return f"{cause} holds any other {noun} to {lead} more"
    if capacity.is_one_per_cell:
        return (
            f"anti-affinity allows one pod per {noun}, and only {sum(room.values())} can take one"
        )
    sites = zip(capacity.problem.node_sets, capacity.per_node, strict=True)
    nodes = count(sum(site.nodes for site, pods in sites if pods), "node")
    if keeps_apart(capacity.kind):
        return f"each pod needs a node of its own, and they may use {nodes}"
    if sum(capacity.summed(capacity.node_room).values()) >= replicas:
        return f"the spread over hostnames allows {max(capacity.per_node)} on each of {nodes}"
    return f"there is room for no more on the {nodes} that they may use"


def assumptions(member: WorkloadInput, where: EligibleNodes, cluster: Cluster) -> Iterator[str]:
    if cluster.nodes is None:
        yield "pool sizes are not known, so each zone is taken to have enough nodes"
    if any(group.size != group.max_size for group in cluster.groups):
        yield "each pool is at its min_size"
    if nodes := member.quota.assumed_nodes:
        yield f"a quota is charged for DaemonSets on {count(nodes, 'node')}, the fewest possible"
    if where.assumed:
        yield f"nodes with {listed(where.assumed)} are taken to exist in every zone"
    if where.unknown_zone:
        yield f"the nodes with {where.unknown_zone} stand in one zone, which may be any"
    if member.constraints.immediate_binding:
        yield "the volume binds immediately, so it may be made in any zone"
    if name := member.unseen_runtime_class:
        yield f"RuntimeClass {name} is not shown, and is taken to add no node selector or overhead"
    if member.unsupported:
        yield f"nothing is guaranteed: {member.unsupported}"
