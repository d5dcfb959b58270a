"""Which nodes a term of node selection leaves, on a cluster whose pools objects declare."""

from reslint.model.cluster.declared_pool import KARPENTER_DOMAINS
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.selector import Requirement, Selector

#: EKS Auto Mode is Karpenter under labels of its own.
_ON_ANY_KARPENTER_NODE = (*KARPENTER_DOMAINS, "eks.amazonaws.com/instance-")
_AUTO_MODE = Requirement("eks.amazonaws.com/compute-type", "In", ("auto",))


def is_declared_key(key: str, cluster: Cluster) -> bool:
    """Whether the pools tell which nodes have this label."""
    return key.startswith(KARPENTER_DOMAINS) or any(
        requirement.key == key for pool in cluster.pools for requirement in pool.requirements
    )


def may_be_selected(
    group: NodeGroup, term: Selector, known: Selector, cluster: Cluster, *, is_for_pod: bool
) -> bool:
    """`known` is the part of `term` that is on labels of which the pools or the zones tell.

    Where a pool takes any pod, a pod gets the other nodes only by asking for what no pool has.
    """
    foreign = [
        r for r in term.requirements if r not in known.requirements and _is_foreign(r, cluster)
    ]
    if group.pool:
        chosen = {r.key for r in group.pool.requirements} | group.labels.keys()
        asked = (r for r in known.requirements if r.key in chosen or not _is_automatic(r, cluster))
        return not foreign and group.pool.may_match(asked, group.labels)
    if is_for_pod and any(pool.is_for_any_pod for pool in cluster.pools):
        is_off_karpenter = any(
            r.operator == "DoesNotExist" and r.key.startswith(KARPENTER_DOMAINS)
            for r in term.requirements
        )
        if not (foreign or is_off_karpenter):
            return False
    return all(
        r.matches(group.labels) or (r.key not in group.labels and not _is_a_pools_own(r, cluster))
        for r in known.requirements
    )


def keeps_to_declared_nodes(term: Selector, cluster: Cluster) -> bool:
    """Whether it needs a label that only Karpenter's nodes, or those of a declared pool, have."""
    return any(
        r.key.startswith(_ON_ANY_KARPENTER_NODE) or r == _AUTO_MODE or _is_a_pools_own(r, cluster)
        for r in term.requirements
        if r.key != "kubernetes.io/os" and not r.matches({})
    )


def _is_automatic(requirement: Requirement, cluster: Cluster) -> bool:
    """Whether every node has some value of its label, which only a pool's word narrows."""
    return requirement.key in cluster.automatic_keys


def _is_foreign(requirement: Requirement, cluster: Cluster) -> bool:
    """Whether it needs a label that no declared pool gives its nodes."""
    is_given = requirement.key.startswith(_ON_ANY_KARPENTER_NODE) or requirement == _AUTO_MODE
    return not (is_given or _is_automatic(requirement, cluster) or requirement.matches({}))


def _is_a_pools_own(requirement: Requirement, cluster: Cluster) -> bool:
    """Whether it asks for a label by which the declared nodes are told from all others."""
    if requirement.key.startswith(KARPENTER_DOMAINS):
        return True
    is_general = requirement.key == "node-role.kubernetes.io/worker"
    if is_general or _is_automatic(requirement, cluster):
        return False
    return any(pool.may_match([requirement], pool.labels) for pool in cluster.pools)
