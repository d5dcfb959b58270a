"""A taint that the pods do not tolerate keeps them out of a whole zone.

Why: all the pods then run in the other zones, and with a hard zone spread most of them
stay Pending. A DaemonSet leaves that zone's nodes without its service.

Bad:
    tolerations: []
Good:
    tolerations:
      - {key: k8s.scaleway.com/multiaz, operator: Equal, value: "true", effect: NoSchedule}
"""

from collections.abc import Iterator
from functools import lru_cache

from reslint.api import Cluster, Context, Edit, Field, Finding, Role, Scope, Workload, rule
from reslint.model.cluster import CONTROL_PLANE_LABELS, NodeGroup
from reslint.model.constraints import NodeSelection
from reslint.model.reach import reach
from reslint.model.taints import Taint, Toleration, untolerated
from reslint.wording import listed
from reslint_rules.advice.snippets import flow, short


@rule("zone-toleration", scope=Scope.WORKLOAD, group="Checklist")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    pod, is_daemon = workload.pod, workload.role is Role.DAEMON
    barred = _barred_zones(pod.node_selection, pod.tolerations, is_daemon, context.cluster)
    if not barred:
        return
    taints = list(dict.fromkeys(taint for zone in barred.values() for taint in zone))
    wanted = [_toleration_of(taint) for taint in taints]
    at = pod.fields.tolerations
    near_miss = next((item for item in at if item["key"].text == taints[0].key), None)
    cause = f"no toleration for {listed(taint.key for taint in taints)}"
    if near_miss is not None:
        cause = _fault(near_miss, taints[0])
    yield Finding(
        f"{cause}: no pod can run in {listed(barred, 'or')}",
        near_miss or at,
        f"Add to {short(at)}: {', '.join(map(flow, wanted))}",
        absent=near_miss is None,
        fix=[Edit("append", at, toleration) for toleration in wanted],
    )


@lru_cache(maxsize=256)
def _barred_zones(
    selection: NodeSelection, tolerations: tuple[Toleration, ...], is_daemon: bool, cluster: Cluster
) -> dict[str, list[Taint]]:
    """For each zone that is closed to the pods, the fewest taints that would open it."""
    selected, barred = reach(selection, tolerations, cluster).selected, {}
    for zone in cluster.zones if cluster.has_zones else ():
        groups = [group for group in selected if group.zone == zone]
        # A DaemonSet that selects no node of a zone does not want to be there.
        if not groups and not is_daemon:
            groups = [group for group in cluster.groups if group.zone == zone]
        obstacles = [_lasting_taints(group, tolerations) for group in groups]
        for_workers = [t for t in obstacles if all(x.key not in CONTROL_PLANE_LABELS for x in t)]
        if for_workers and all(for_workers):
            barred[zone] = min(for_workers, key=len)
    return barred


def _lasting_taints(group: NodeGroup, tolerations: tuple[Toleration, ...]) -> list[Taint]:
    return [taint for taint in untolerated(group.taints, tolerations) if not taint.is_passing]


def _toleration_of(taint: Taint) -> dict[str, str]:
    test = {"operator": "Equal", "value": taint.value} if taint.value else {"operator": "Exists"}
    return {"key": taint.key, **test, "effect": taint.effect}


def _fault(toleration: Field, taint: Taint) -> str:
    effect, value = toleration["effect"].text, toleration["value"].as_written
    if effect not in ("", taint.effect):
        return f"the toleration is for {effect}, but the taint is {taint}"
    return f'the toleration asks for the value "{value}", but the taint is {taint}'
