"""One zone or node can hold enough voters to break the majority.

Why: without its majority a quorum stops, however many pods still run. On two
zones one of them always holds half of the votes or more, so no placement
survives the loss of either: that is a warning, and only a third zone helps.
A store that can spare less than a minority, such as Redis Cluster or MinIO, is judged by that.

Bad:
    metadata: {annotations: {reslint/quorum: "true"}}
    spec: {replicas: 3}  # and nothing that spreads the pods
Good:
    topologySpreadConstraints:  # on three zones
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/zone
      whenUnsatisfiable: DoNotSchedule
      labelSelector: {matchLabels: {app: db}}
"""

import math
from collections.abc import Iterator, Sequence

from reslint import api
from reslint.api import Context, Finding, Release, Scope, Workload, count, replace, rule
from reslint_rules.advice.snippets import names_of_parts


@rule("quorum-placement", scope=Scope.CLUSTER, ci_only="needs a simulation")
def check(releases: Sequence[Release], context: Context) -> Iterator[Finding]:
    for own_context in map(context.of, releases):
        for workload, quorum in own_context.quorums:
            # One or two voters survive nothing wherever they stand: their count is at fault.
            for finding in _judge(workload, quorum, own_context) if quorum.tolerates else ():
                yield replace(finding, is_cause=True)


def _judge(workload: Workload, quorum: api.Quorum, context: Context) -> Iterator[Finding]:
    fields, cluster = workload.pod.fields, context.cluster
    on_a_node, zone, in_a_zone = context.quorums.most_together(workload)
    on_a_node, in_a_zone = min(on_a_node, quorum.running), min(in_a_zone, quorum.running)
    if on_a_node > quorum.tolerates:
        hint = _node_hint(workload, quorum, context)
        yield Finding(
            _breaks("one node", on_a_node, quorum), fields.pod_anti_affinity, hint, workload
        )
    elif len(cluster.zones) == 2:
        message, hint = _two_zones(quorum), _third_zone(workload, quorum, context)
        yield Finding(message, quorum.at, hint, workload, part="two zones", is_mild=True)
    elif zone and in_a_zone > quorum.tolerates:
        message = _breaks(zone, in_a_zone, quorum)
        if in_a_zone > math.ceil(quorum.running / len(cluster.zones)):
            yield Finding(message, fields.spread, _zone_hint(workload, quorum, context), workload)
        elif quorum.fewest:  # For a plain majority, such as four voters, the count is at fault.
            hint = context.quorums.store(workload).advice or "Use more zones, or fewer members."
            yield Finding(message, quorum.at, hint, workload)


def _breaks(place: str, held: int, quorum: api.Quorum) -> str:
    share = f"all {held}" if held == quorum.voters else f"{held} of the {quorum.voters}"
    if quorum.fewest:
        cause = f"it can hold {share} pods, and only {quorum.tolerates} may be lost"
        return f"the loss of {place} can stop {quorum.title}: {cause}"
    return (
        f"the loss of {place} breaks the majority of {quorum.majority}: it can hold {share} voters"
    )


def _two_zones(quorum: api.Quorum) -> str:
    if quorum.fewest:
        cause = f"{quorum.title} needs more than half of its votes or copies"
        return f"no placement of {quorum.voters} pods survives the loss of either zone: {cause}"
    cause = f"one of the two always holds {math.ceil(quorum.voters / 2)} or more"
    return f"no placement of {quorum.voters} voters survives the loss of either zone: {cause}"


def _third_zone(workload: Workload, quorum: api.Quorum, context: Context) -> str:
    arbiter = context.quorums.store(workload).arbiter
    way_out = f"Add a third zone, if only for {arbiter}" if arbiter else "Add a third zone"
    return f"{way_out}; more {'pods' if quorum.fewest else 'voters'} in the same two do not help."


def _node_hint(workload: Workload, quorum: api.Quorum, context: Context) -> str:
    hint = "Require podAntiAffinity on kubernetes.io/hostname"
    if len(quorum.parts) > 1:
        hint += f", in {names_of_parts(quorum.parts)}, against the pods of them all"
    elif advice := workload.advice.get("host-anti-affinity"):
        hint = advice.hint.removesuffix(".")
    if not context.quorums.has_domains_for(workload, workload.floor):
        hint += f", and let the pods reach {workload.floor} nodes"
    if len(context.cluster.zones) == 2:
        return f"{hint}. No placement survives the loss of either zone: that takes a third zone."
    return f"{hint}."


def _zone_hint(workload: Workload, quorum: api.Quorum, context: Context) -> str:
    if len(quorum.parts) > 1:
        return (
            f"Hold {names_of_parts(quorum.parts)} to different zones, or spread "
            f"their pods together, so that no zone holds more than {quorum.tolerates}."
        )
    eligible = context.eligible_nodes(workload)
    zones = 1 if eligible.unknown_zone else len(eligible.allowed_zones)
    if zones < 3:
        return f"The pods can reach {count(zones, 'zone')}; let them into three, and spread them."
    if workload.floor > quorum.voters:
        return (
            f"Move the {count(workload.floor - quorum.voters, 'pod')} without a vote (observers) "
            "to another workload: a spread cannot tell voters from the rest."
        )
    if advice := workload.advice.get("zone-spread"):
        return advice.hint
    return f"Spread by zone with maxSkew: 1 and DoNotSchedule: at most {quorum.tolerates} in each."
