"""Ceph's mons can share more nodes with etcd than the cluster's size forces.

Why: a node that holds both costs a vote in each quorum when it fails, and then
neither the API nor the storage can spare another. On four machines two such
nodes are unavoidable; a third is not. It needs known control-plane nodes.

Bad:
    kind: CephCluster  # etcd runs on cp1, node1 and node2
    spec: {mon: {count: 3}}
Good:
    kind: CephCluster
    spec:
      mon: {count: 3}
      placement:
        mon:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - matchExpressions:
                - {key: kubernetes.io/hostname, operator: In, values: [node1, node2, node3]}
"""

from collections.abc import Iterator

from reslint.api import Context, Finding, Severity, Workload, count, listed, nodes_in, rule


@rule("quorum-overlap", severity=Severity.WARNING, ci_only="needs the control plane's nodes")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    if workload.quorum is None or workload.component != "mon":
        return
    cluster, mons = context.cluster, workload.quorum.voters
    etcd = context.quorums.control_plane
    # Pools do not tell which nodes a selection by host name leaves.
    if etcd is None or context.eligible_nodes(workload).named_nodes is not None:
        return
    groups = context.quorums.voter_groups(workload)
    shared = min(nodes_in([group for group in groups if group in etcd.groups]), mons)
    others = [group for group in cluster.groups if group not in etcd.groups]
    forced = max(mons - nodes_in(others), 0)
    if shared <= forced:
        return
    hint = "Keep the mons off the nodes that run etcd."
    if forced:
        choice = [*etcd.nodes[-forced:], *(name for g in others for name in g.node_names)]
        hint = f"Hold the mons to {listed(choice, most=9)} with a required nodeAffinity."
    yield Finding(
        "one node failure can cost both Ceph and etcd a vote: the mons can share"
        f" {count(shared, 'node')} with etcd, where {forced or 'none'} would do",
        at=workload.pod.fields.node_affinity,
        hint=hint,
    )
