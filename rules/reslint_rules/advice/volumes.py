"""The PersistentVolumeClaims that hold a workload's pods to one node, or to one zone."""

from reslint.api import ANY_NODE, Claim, Context, Workload

_STORAGE_HINT = "Use storage that every zone can mount: see its topology, zone label or parameters."
_STATIC_HINT = "Add PersistentVolumes of the claim's class, size and modes where the pods must run."


def storage_hint(claim: Claim) -> str:
    """Return what to change where this claim keeps pods from some nodes."""
    if claim.static is None:
        return _STORAGE_HINT
    if claim.static.is_by_ordinal:
        return "Reserve each pod a PersistentVolume where it may run, the zones taking turns."
    if claim.static.is_immediate:
        return f"{_STATIC_HINT} Give their class volumeBindingMode: WaitForFirstConsumer."
    return _STATIC_HINT


def static_claim(workload: Workload) -> Claim | None:
    """A claim that must bind to one of the PersistentVolumes that are shown."""
    claims = workload.claims
    return next((c for c in claims if c.static and c.static.volumes is not None), None)


def shared_disks(workload: Workload) -> list[Claim]:
    """The block volumes that all its pods mount."""
    return [claim for claim in workload.claims if claim.is_block and not claim.per_pod]


def once_unshared(workload: Workload) -> str:
    """Return the start of a hint for pods on one block volume, which must share a node."""
    if workload.ceiling == 1 or not shared_disks(workload):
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
