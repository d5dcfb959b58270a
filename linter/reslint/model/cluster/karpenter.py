"""Where a zone spread has only Karpenter's nodes to count.

Karpenter launches nodes for Pending pods, and removes those that are empty. To kube-scheduler a
zone without a node is no domain. So without `minDomains`, the first zone that has room can get
every pod, as Karpenter's FAQ warns.
"""

from reslint.model.cluster.declared_match import keeps_to_declared_nodes
from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import Spread
from reslint.model.kube.pod import Pod


def counts_only_karpenter_nodes(pod: Pod, spread: Spread | None, cluster: Cluster) -> bool:
    """Whether no other node keeps a zone among its domains. None has the default policies."""
    terms = pod.node_selection.terms
    is_selective = all(keeps_to_declared_nodes(term, cluster) for term in terms)
    overlooks_others = is_selective and (spread is None or spread.honors_affinity)
    if not cluster.pools:
        return overlooks_others and cluster.source == "profile"
    pools = [group.pool for group in eligible_nodes(pod, cluster).allowed]
    if not all(pool and pool.document.kind == "NodePool" for pool in pools):
        return False
    # The nodes that Karpenter itself runs on are often tainted, and EKS Auto Mode has none.
    is_auto_mode = any(pool and pool.is_auto_mode for pool in pools)
    return overlooks_others or is_auto_mode or (spread is not None and spread.honors_taints)
