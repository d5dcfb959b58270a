"""The known control plane stops with the loss of one node, or of one zone.

Nodes with the `etcd` role are its voters; where there are none, the control-plane nodes are.
One that is not Ready counts as down. A managed control plane has no such nodes, and is not judged.

Why: without a majority of etcd, or without an API server, running pods go on, but no lost pod is
replaced, and no Service drops the endpoints on the dead nodes.

Bad:
    pools:  # in .reslint.yaml
      - {name: cp, min_size: 1, labels: {node-role.kubernetes.io/control-plane: ""}}
Good:
    pools:
      - {name: cp, min_size: 3, labels: {node-role.kubernetes.io/control-plane: ""}}
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from reslint import api
from reslint.api import Context, Finding, Release, Scope, Severity, rule

_STOPS = "no lost pod is replaced after the loss of"


@rule("control-plane-quorum", severity=Severity.WARNING, scope=Scope.CLUSTER)
def check(releases: Sequence[Release], context: Context) -> Iterator[Finding]:
    if (etcd := context.quorums.control_plane) is None:
        return
    finding = _of_etcd(etcd, context) or _of_api_servers(etcd.api_servers, context.cluster)
    if finding and (not finding.formerly or context.is_on(finding.formerly)):
        yield finding
    if finding := _not_ready(etcd, context.cluster):
        yield finding


def _of_etcd(etcd: api.ControlPlaneQuorum, context: Context) -> Finding | None:
    cluster = context.cluster
    voters, majority = etcd.when_ready.voters, etcd.when_ready.majority
    if not etcd.when_ready.survives_node_loss:
        return _too_few(etcd, cluster)
    if etcd.when_ready.survives_zone_loss or not (etcd.zones and cluster.has_zones):
        return None
    zone = max(etcd.zones, key=etcd.zones.__getitem__)
    held, tolerated = etcd.zones[zone], voters - majority
    message = (
        f"{_STOPS} {zone}: it holds {held} of the {voters} etcd members,"
        f" and a majority takes {majority}"
    )
    if len(cluster.zones) == 2:
        hint = "Put a member in a third zone; more members in the same two do not help."
        return Finding(message, etcd.at, hint, cluster, "two zones", formerly="quorum-placement")
    # Four voters on three zones have no good placement: there the count is at fault.
    if held <= math.ceil(voters / len(cluster.zones)) and context.is_on("quorum-size"):
        return None
    hint = f"Put no more than {tolerated} of the {etcd.evidence} in one zone."
    return Finding(message, etcd.at, hint, cluster, formerly="quorum-placement")


def _not_ready(etcd: api.ControlPlaneQuorum, cluster: api.Cluster) -> Finding | None:
    """A loss that stops the control plane only because some of its nodes are down already."""
    now, healthy, servers = etcd.outcome, etcd.when_ready, etcd.api_servers
    up = [group for group in servers if group.is_ready]
    if healthy.survives_node_loss and not now.survives_node_loss:
        loss, groups = "one more etcd member", etcd.groups
    elif cluster.has_zones and healthy.survives_zone_loss and not now.survives_zone_loss:
        loss, groups = "a zone", etcd.groups
    elif not now.survives_node_loss:
        return None
    elif api.nodes_in(up) < 2 <= api.nodes_in(servers):
        loss, groups = "one more control-plane node", servers
    elif cluster.has_zones and len({g.zone for g in up}) < 2 <= len({g.zone for g in servers}):
        loss, groups = "a zone", servers
    else:
        return None
    down = [group for group in groups if not group.is_ready]
    names = [name for group in down for name in group.node_names]
    message = f"{_STOPS} {loss}: {api.listed(names)} {'is' if len(names) == 1 else 'are'} not Ready"
    hint = "Repair or replace what is down before any maintenance."
    return Finding(message, down[0].at or etcd.at, hint, cluster, "not Ready")


def _too_few(etcd: api.ControlPlaneQuorum, cluster: api.Cluster) -> Finding:
    hint = "Run etcd on 3 nodes" + (", in three zones." if len(cluster.zones) > 2 else ".")
    if etcd.outcome.voters == 1:
        message = f"{_STOPS} {etcd.nodes[0]}: it holds the only vote of etcd"
        return Finding(message, etcd.at, hint, cluster)
    message = f"{_STOPS} {' or '.join(etcd.nodes)}: a majority of etcd takes both"
    if not etcd.is_labelled:
        hint += " If etcd runs elsewhere, waive this."
    return Finding(message, etcd.at, hint, cluster, formerly="quorum-size")


def _of_api_servers(groups: Sequence[api.NodeGroup], cluster: api.Cluster) -> Finding | None:
    """Where etcd has nodes of its own, the rest of the control plane can fail without it."""
    names, zones = [n for group in groups for n in group.node_names], {g.zone for g in groups}
    if not (groups and (at := groups[-1].at)):
        return None
    if len(names) == 1:
        message = f"{_STOPS} {names[0]}: it is the only control-plane node"
        return Finding(message, at, "Add a control-plane node.", cluster, "API servers")
    if cluster.has_zones and len(zones) == 1 and (zone := zones.pop()):
        message = f"{_STOPS} {zone}: it holds every control-plane node"
        hint = "Add a control-plane node in another zone."
        return Finding(message, at, hint, cluster, "API servers")
    return None
