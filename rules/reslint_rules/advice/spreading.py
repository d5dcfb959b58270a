"""What forces a workload's pods into different zones."""

from reslint.api import Context, Workload
from reslint.model.claims import Claim
from reslint.model.constraints import ANY_NODE, SPREAD_KEYS_SINCE, Spread
from reslint.model.reach import reach

STORAGE_HINT = "Use storage that every zone can have: see its nodeAffinity or allowedTopologies."


def zone_spreads(workload: Workload, context: Context) -> list[Spread]:
    return [s for s in workload.pod.spreads if context.cluster.is_zone_key(s.topology_key)]


def is_binding(spread: Spread, workload: Workload, context: Context) -> bool:
    """Whether it keeps these pods even, whatever other workloads do."""
    if not (spread.hard and spread.max_skew == 1 and spread.counts_self):
        return False
    return next(context.release.pods.counted_by(spread, workload), None) is None


def has_zone_anti_affinity(workload: Workload, context: Context) -> bool:
    return any(
        term.required and term.selects_self and context.cluster.is_zone_key(term.topology_key)
        for term in workload.pod.anti_affinity
    )


def revision_key(workload: Workload, context: Context) -> str | None:
    """The label that a spread needs in `matchLabelKeys`, if this workload's does."""
    is_needed = workload.controller == "Deployment" and context.settings.minor >= SPREAD_KEYS_SINCE
    return workload.pod.revision_label if is_needed else None


def pinning_claim(workload: Workload, context: Context) -> Claim | None:
    """A claim whose volume, or whose class, admits the nodes of one zone only."""
    for claim in workload.claims:
        if claim.nodes != ANY_NODE:
            left = reach(claim.nodes, (), context.cluster)
            if left.unknown_zone is not None or len(left.selected_zones) == 1:
                return claim
    return None
