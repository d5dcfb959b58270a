"""The known pools or nodes cannot hold a workload's pods.

While enough pods survive, it is a warning where the autoscaler can make room, where it depends on
which pods are placed first, and where only the workload's maximum does not fit into `max_size`.
A DaemonSet must fit on each node that it selects; it is a warning if it may be preempted there.
Where the nodes are too few for several workloads, the cluster gets one finding that names them.

Why: guarantees rest on each pool's `min_size`. A zone with no node is no spread domain, so unless
`minDomains` demands it, every pod starts in the other zone and the autoscaler never acts.

Bad:
    pools:  # in .reslint.yaml, for 4 pods that each need a node
      - {name: par1, zone: fr-par-1, min_size: 3, max_size: 6}
      - {name: par2, zone: fr-par-2, min_size: 0, max_size: 6}
Good:
    pools:
      - {name: par1, zone: fr-par-1, min_size: 3, max_size: 6}
      - {name: par2, zone: fr-par-2, min_size: 3, max_size: 6}
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Context, Finding, Workload, listed, replace, rule
from reslint_rules.advice import capacity
from reslint_rules.advice.daemon_sets import nodes_without_a_pod
from reslint_rules.advice.spreading import zone_spreads
from reslint_rules.advice.volumes import static_claim, storage_hint


@rule("pool-capacity", scope=api.Scope.WORKLOAD, ci_only="needs a simulation")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    cluster = context.cluster
    if cluster.source == "profile":
        return
    if workload.type is api.WorkloadType.DAEMON_SET:
        yield from filter(None, [nodes_without_a_pod(workload, context)])
        return
    shortfall = context.simulator.shortfall(workload, cluster, workload.floor)
    own = capacity.own_shortfall(workload, context)
    if own and (own.is_certain or not (shortfall and shortfall.is_certain)):
        return
    pools = _ignored_pools(workload, context)
    found = [_of_empty_zones(pools, workload, context)] if pools else []
    if shortfall:
        found.append(_of_floor(shortfall, workload, context))
    elif cluster.source == "pools":
        found += _of_ceiling(workload, context)
    if gravest := min(found, key=lambda finding: finding.is_mild, default=None):
        yield replace(gravest, is_cause=not gravest.is_mild)


def _of_empty_zones(pools: list[api.NodeGroup], workload: Workload, context: Context) -> Finding:
    zones = sorted({pool.zone or "" for pool in pools})
    survivors = context.simulator.outcome(workload).survivors
    wanted = capacity.nodes_wanted(workload, context) or "a node in each zone"
    size_at = pools[0].size_at
    at, size = (workload.floor_at, "min_size") if size_at is None else (size_at, size_at.path[-1])
    problem = (
        f"starts in {listed(zones)}: with {size} 0 the spread overlooks it, so the"
        " autoscaler never adds a node"
    )
    shared = Finding(f"no pod of {{workloads}} {problem}", at, f"Raise {size}.", part=str(zones))
    hint = f"Raise {size} to keep {wanted}."
    return Finding(f"no pod {problem}", at, hint, is_mild=survivors > 0, shared_cause=shared)


def _of_floor(shortfall: api.Shortfall, workload: Workload, context: Context) -> Finding:
    cluster, pods = context.cluster, workload.floor
    problem, hint = capacity.starting(shortfall, pods), _remedy(shortfall, workload, context)
    can_grow = cluster.grown is not cluster
    grown = context.simulator.shortfall(workload, cluster.grown, pods) if can_grow else shortfall
    if grown is None:
        problem += " until the autoscaler adds nodes"
    elif shortfall.is_certain and shortfall.placed.max == pods:
        problem = f"the nodes cannot hold every workload, and {problem}"
    is_mild = not (grown and grown.is_certain) and not capacity.may_fall_short(workload, context)
    message, shared = f"{problem}: {shortfall.reason}", capacity.too_few_nodes(workload, context)
    return Finding(message, workload.floor_at, hint, is_mild=is_mild, shared_cause=shared)


def _remedy(shortfall: api.Shortfall, workload: Workload, context: Context) -> str:
    pod, eligible = workload.pod, context.eligible_nodes(workload)
    allowed = set(eligible.allowed)
    barred = (group for group in eligible.selected if group not in allowed)
    if closed := [group for group in barred if not group.lasting_taints(pod.tolerations)]:
        return f"Uncordon or repair {listed(group.name for group in closed)}, or add nodes."
    if claim := static_claim(workload):
        return f"{storage_hint(claim)} Their nodes need room for the pods too."
    if shortfall.placed.max < workload.floor and capacity.lacks_nodes(workload, context):
        return f"Keep {capacity.nodes_wanted(workload, context)} that these pods may use."
    if shortfall.conflicting and not api.host_ports(pod):
        others = listed(shortfall.conflicting)
        return f"Add nodes, or make the podAntiAffinity with {others} preferred."
    keys = {spread.topology_key for spread in pod.spreads if spread.hard}
    if api.HOSTNAME in keys and len(keys) > 1:
        return "Give the zones equally many nodes, or set the hostname spread to ScheduleAnyway."
    return "Add nodes, or lower the pods' requests."


def _of_ceiling(workload: Workload, context: Context) -> Iterator[Finding]:
    autoscaler, pods, cluster = workload.autoscaler, workload.ceiling, context.cluster
    if autoscaler is None or pods is None or pods == workload.floor:
        return
    shortfall = context.simulator.shortfall(workload, cluster.grown, pods)
    if shortfall and shortfall.placed.max < pods:
        most = shortfall.placed.max
        regardless = context.simulator.shortfall(workload, cluster.boundless, pods)
        yield Finding(
            f"at max_size, {capacity.starting(shortfall, pods)}: {shortfall.reason}",
            autoscaler.maximum_at,
            f"Lower the maximum replicas to {most}{'' if regardless else ', or raise max_size'}.",
            is_mild=True,
        )


def _ignored_pools(workload: Workload, context: Context) -> list[api.NodeGroup]:
    """The pools of zones that start with no node, and that the spread therefore overlooks."""
    if context.cluster.source != "pools" or workload.floor < 2:
        return []
    eligible = context.eligible_nodes(workload)
    domains = {group.zone for group in eligible.selected if group.zone and group.size != 0}
    spreads = [s for s in zone_spreads(workload, context) if s.hard and s.counts_self]
    if not spreads or any(spread.min_domains > max(len(domains), 1) for spread in spreads):
        return []
    empty = [group for group in eligible.allowed if group.zone and group.zone not in domains]
    return empty if len(eligible.allowed_zones) > 1 and not eligible.unknown_zone else []
