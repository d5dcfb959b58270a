"""An L2 announcement of Cilium or MetalLB selects fewer than 2 of the known nodes.

Why: one node answers for each address, and another takes over when it fails.
With one candidate, every load-balancer address goes down with that node. On a
small site, leaving out the control-plane nodes is enough to cause this.

Bad:
    kind: CiliumL2AnnouncementPolicy  # three of the four nodes are control planes
    spec:
      loadBalancerIPs: true
      nodeSelector:
        matchExpressions:
        - {key: node-role.kubernetes.io/control-plane, operator: DoesNotExist}
Good:
    kind: CiliumL2AnnouncementPolicy
    spec: {loadBalancerIPs: true}
"""

from collections.abc import Iterator, Sequence

from reslint.api import Cluster, Context, Finding, Release, Scope, rule
from reslint.model.cluster.nodes import NodeGroup
from reslint.model.platform.announcers import (
    EXCLUDED,
    Announcement,
    ignores_exclusion,
    read_announcements,
)
from reslint.simulate.quorum.voters import node_names, nodes_in


@rule("l2-announcers", scope=Scope.CLUSTER, group="Quorum and platform")
def check(releases: Sequence[Release], context: Context) -> Iterator[Finding]:
    cluster = context.cluster
    if cluster.source == "profile":
        return
    found = [(one, r) for r in releases for one in read_announcements(r.inventory)]
    honours_label = bool(found) and not any(ignores_exclusion(r.inventory) for r in releases)
    for one, release in found:
        document = one.at.document
        if document in release.inventory.given:
            continue
        rivals = set(release.inventory.copies(document)) - {document}
        helpers = (o for o, _ in found if o.covers(one) and o.at.document not in rivals)
        selected = {group for helper in helpers for group in helper.selected(cluster)}
        silent = {g for g in selected if one.is_metallb and honours_label and EXCLUDED in g.labels}
        announcers = selected - silent
        if all(group.size is not None for group in announcers) and nodes_in(announcers) < 2:
            yield _too_few(one, announcers, bool(silent), cluster)


def _too_few(
    announcement: Announcement, announcers: set[NodeGroup], by_label: bool, cluster: Cluster
) -> Finding:
    names = [name for group in announcers for name in node_names(group)]
    message = "no known node announces these addresses, so they cannot be reached"
    if names:
        message = f"only {names[0]} announces these addresses, so they go down with it"
    hint = "Select two nodes or more; control-plane nodes can announce too."
    if by_label:
        hint = f"Remove the label {EXCLUDED} from a node, or run with --ignore-exclude-lb."
    elif announcers == set(cluster.groups):
        hint = "Add a second node."
    return Finding(message, announcement.at, hint)
