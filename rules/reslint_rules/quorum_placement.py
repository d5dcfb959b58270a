"""One zone or node can hold enough voters to break the majority.

Why: without its majority a quorum stops, however many pods still run. On two
zones one of them always holds half of the votes or more, so no placement
survives the loss of either: that is a warning, and only a third zone cures it.
Where nodes are known, the control plane's own etcd is judged too.

Bad:
    metadata: {annotations: {reslint/quorum: "true"}}
    spec: {replicas: 3}  # and nothing that parts the pods
Good:
    topologySpreadConstraints:  # on three zones
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchLabels: {app: db}}
"""

from collections.abc import Iterator, Sequence

from reslint.api import Cluster, Context, Finding, Release, Scope, Workload, rule
from reslint.model.reach import reach_of
from reslint.model.workload import Quorum
from reslint.simulate.outcome import Outcome
from reslint.simulate.quorums import control_plane_quorum, has_room_for, quorums_of
from reslint.wording import count

_THIRD_ZONE = "Only a third zone cures this; more voters in the same two do not."


@rule("quorum-placement", scope=Scope.CLUSTER, group="Quorum and platform")
def check(releases: Sequence[Release], context: Context) -> Iterator[Finding]:
    from reslint.simulate.simulator import Simulator

    cluster = context.cluster
    for release in releases:
        # One or two voters survive nothing wherever they stand: their count is at fault.
        quorums = [(one, quorum) for one, quorum in quorums_of(release) if quorum.tolerates]
        simulator = context.simulator
        if quorums and release is not context.release:
            simulator = Simulator(release, cluster)
        for workload, quorum in quorums:
            yield from _judge(workload, quorum, simulator.outcome(workload), cluster)
    yield from _control_plane(cluster)


def _judge(
    workload: Workload, quorum: Quorum, outcome: Outcome, cluster: Cluster
) -> Iterator[Finding]:
    fields = workload.pod.fields
    on_a_node = min(outcome.ready.min - outcome.node_loss.min, quorum.voters)
    zone = outcome.worst_zone
    in_a_zone = min(outcome.ready.min - outcome.survivors, quorum.voters)
    if on_a_node > quorum.tolerates:
        message = _breaks("one node", "can hold", on_a_node, quorum.voters)
        yield Finding(message, fields.pod_anti_affinity, _node_hint(workload, cluster), workload)
    elif len(cluster.zones) == 2:
        message = _two_zones(f"{quorum.voters} voters", quorum.voters)
        yield Finding(message, quorum.at, _THIRD_ZONE, workload, part="two zones", is_mild=True)
    elif zone and _is_avoidable(in_a_zone, quorum.voters, cluster):
        message = _breaks(zone, "can hold", in_a_zone, quorum.voters)
        yield Finding(message, fields.spread, _zone_hint(workload, quorum, cluster), workload)


def _control_plane(cluster: Cluster) -> Iterator[Finding]:
    etcd = control_plane_quorum(cluster)
    if etcd is None or not (etcd.zones and cluster.has_zones and etcd.outcome.survives_node_loss):
        return
    voters, zone = etcd.outcome.voters, max(etcd.zones, key=etcd.zones.__getitem__)
    if len(cluster.zones) == 2:
        message = _two_zones(f"the control plane's {voters} etcd members", voters)
        yield Finding(message, etcd.at, _THIRD_ZONE, cluster, part="two zones", is_mild=True)
    elif _is_avoidable(etcd.zones[zone], voters, cluster):
        message = f"in the control plane's etcd, {_breaks(zone, 'holds', etcd.zones[zone], voters)}"
        hint = f"Put no more than {(voters - 1) // 2} of the {etcd.evidence} in one zone."
        yield Finding(message, etcd.at, hint, cluster)


def _is_avoidable(held: int, voters: int, cluster: Cluster) -> bool:
    """Four voters on three zones have no good placement: there the count is at fault."""
    return held > max((voters - 1) // 2, -(-voters // len(cluster.zones)))


def _breaks(place: str, holds: str, held: int, voters: int) -> str:
    share = f"all {voters}" if held == voters else f"{held} of the {voters}"
    return f"{place} {holds} {share} voters, and its loss breaks the majority of {voters // 2 + 1}"


def _two_zones(subject: str, voters: int) -> str:
    return (
        f"on two zones, no placement of {subject} survives the loss of either zone: "
        f"one always holds {-(-voters // 2)} or more"
    )


def _node_hint(workload: Workload, cluster: Cluster) -> str:
    hint = "Require pod anti-affinity on kubernetes.io/hostname"
    if not has_room_for(workload, workload.floor, cluster):
        hint += f", and let the pods reach {workload.floor} nodes"
    if len(cluster.zones) == 2:
        return f"{hint}. No placement survives the loss of either zone: that takes a third zone."
    return f"{hint}."


def _zone_hint(workload: Workload, quorum: Quorum, cluster: Cluster) -> str:
    reach = reach_of(workload.pod, cluster)
    zones = 1 if reach.unknown_zone else len(reach.allowed_zones)
    if zones < 3:
        return f"The pods can reach {count(zones, 'zone')}; let them into three, and spread them."
    return (
        "Spread the pods over the zones with maxSkew: 1 and DoNotSchedule, so that none holds "
        f"more than {quorum.tolerates}."
    )
