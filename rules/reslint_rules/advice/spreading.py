"""What forces a workload's pods into different zones."""

from reslint.api import Context, Workload
from reslint.model.constraints import SPREAD_KEYS_SINCE, Spread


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
