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

from reslint import api
from reslint.api import Cluster, Context, Field, Finding, NodeGroup, Release, Scope, rule

#: MetalLB's speakers stay silent on a node with this label, which kubeadm gives control planes.
_EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers"


@rule("l2-announcers", scope=Scope.CLUSTER, ci_only="judges custom resources")
def check(releases: Sequence[Release], context: Context) -> Iterator[Finding]:
    cluster = context.cluster
    if cluster.source == "profile":
        return
    inventory = releases[0].whole.inventory
    found = list(api.l2_announcements(inventory))
    honours_label = found and not api.ignores_exclusion_label(inventory)
    for own in found:
        if inventory.is_given(own.at.document):
            continue
        covering = (other for other in found if other.covers(own))
        selected = {group for other in covering for group in other.selected(cluster)}
        silent = {g for g in selected if own.is_metallb and honours_label and _EXCLUDED in g.labels}
        announcers = selected - silent
        if api.nodes_in(announcers) < 2:
            yield _too_few(own.at, announcers, bool(silent), cluster)


def _too_few(at: Field, announcers: set[NodeGroup], by_label: bool, cluster: Cluster) -> Finding:
    names = [name for group in announcers for name in group.node_names]
    message = "these addresses cannot be reached: no known node announces them"
    if names:
        message = f"these addresses go down with one node: only {names[0]} announces them"
    hint = "Select two nodes or more; control-plane nodes can announce too."
    if by_label:
        hint = f"Remove the label {_EXCLUDED} from a node, or run with --ignore-exclude-lb."
    elif announcers == set(cluster.groups):
        hint = "Add a second node."
    return Finding(message, at, hint)
