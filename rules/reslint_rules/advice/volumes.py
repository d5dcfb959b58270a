"""The PersistentVolumeClaims that hold a workload's pods to one node, or to one zone."""

from reslint.api import ANY_NODE, Claim, Context, Workload

STORAGE_HINT = "Use storage that every zone can mount: see its topology, zone label or parameters."


def has_one_disk(workload: Workload) -> bool:
    """Whether all its pods mount the same block volume."""
    return any(claim.is_block and not claim.per_pod for claim in workload.claims)


def once_unshared(workload: Workload) -> str:
    """Return the start of a hint for pods on one block volume, which must share a node."""
    if workload.ceiling == 1 or not has_one_disk(workload):
        return ""
    return "First stop the pods from sharing a block volume, or only one will start. "


def pinning_claim(workload: Workload, context: Context) -> Claim | None:
    """A claim whose volume, or whose class, admits the nodes of one zone only."""
    for claim in workload.claims:
        if (nodes := claim.nodes_in(context.cluster)) != ANY_NODE:
            left = context.nodes_matching(nodes)
            if left.unknown_zone is not None or len(left.selected_zones) == 1:
                return claim
    return None
