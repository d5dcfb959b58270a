"""With known node sizes, less than 30% of the cluster's cpu or memory is spare.

It counts the requests of every release on the cluster, each workload at its minimum replicas,
against the nodes that some workload other than a DaemonSet may use, each pool at its `min_size`.

Why: the pods of lost nodes can start again only where there is room for them.

Bad:
    pools:  # in .reslint.yaml, for pods that request 56Gi together
      - {name: main, min_size: 4, cpu: 4, memory: 16Gi}
Good:
    pools:
      - {name: main, min_size: 5, cpu: 4, memory: 16Gi}
"""

import math
from collections.abc import Iterator, Sequence

from reslint import api
from reslint.api import Context, Finding, Option, Release, Scope, Severity, Workload, rule

OPTIONS = {"spare_percent": Option(30, "the share of cpu and of memory to keep free", most=99)}
#: Quantities are in thousandths.
_UNITS = {"cpu": (1000, " cores"), "memory": (1000 * 2**30, "Gi")}


@rule("cluster-headroom", severity=Severity.WARNING, scope=Scope.CLUSTER, options=OPTIONS)
def check(releases: Sequence[Release], context: Context) -> Iterator[Finding]:
    cluster, wanted = context.cluster, context.options["cluster-headroom"]["spare_percent"]
    if not any(group.allocatable for group in cluster.groups):
        return
    workloads = releases[0].all_workloads
    running = [workload for workload in workloads if workload.type is not api.WorkloadType.TASK]
    scalable = [w for w in running if w.type is api.WorkloadType.SCALABLE and w.floor]
    usable = _usable(scalable, context)
    for resource, (unit, suffix) in _UNITS.items():
        total = _allocatable(usable, resource)
        asked = _requested(resource, running, set(usable), context)
        if total and usable[0].at and (spare := 100 * (total - asked) // total) < wanted:
            has, takes = (f"{round(amount / unit, 1):g}{suffix}" for amount in (total, asked))
            enough = math.ceil(100 * asked / ((100 - wanted) * unit))
            yield Finding(
                f"{f'only {spare}% of the' if spare > 0 else 'no'} {resource} is spare for the pods"
                f" of lost nodes: the pods request {takes}, and the nodes have {has}",
                usable[0].at,
                f"To keep {wanted}% spare, grow the nodes to {enough}{suffix} or request less.",
                about=cluster,
                part=resource,
            )


def _usable(workloads: list[Workload], context: Context) -> list[api.NodeGroup]:
    distinct = {(w.pod.node_selection, w.pod.tolerations): w for w in workloads}.values()
    allowed = {group for w in distinct for group in context.eligible_nodes(w).allowed}
    return [group for group in context.cluster.groups if group in allowed and group.size != 0]


def _allocatable(groups: list[api.NodeGroup], resource: str) -> int | None:
    """None unless it is known of every node."""
    amounts = [(group.size, (group.allocatable or {}).get(resource)) for group in groups]
    known = [nodes * each for nodes, each in amounts if nodes is not None and each is not None]
    return sum(known) if len(known) == len(groups) else None


def _requested(
    resource: str, running: list[Workload], usable: set[api.NodeGroup], context: Context
) -> int:
    """A workload that several releases hold counts once, at its largest."""
    largest: dict[object, int] = {}
    for workload in running:
        pods, name = workload.floor, workload.full_name
        if workload.type is api.WorkloadType.DAEMON_SET:
            groups = usable.intersection(context.eligible_nodes(workload).allowed)
            pods = sum(group.size or 0 for group in groups)
        largest[name] = max(largest.get(name, 0), pods * workload.pod.requests.get(resource, 0))
    return sum(largest.values())
