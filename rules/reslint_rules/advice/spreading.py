"""What forces a workload's pods into different zones."""

from reslint.api import HOSTNAME, Context, Spread, Workload


def zone_spreads(workload: Workload, context: Context) -> list[Spread]:
    return [s for s in workload.pod.spreads if context.cluster.is_zone_key(s.topology_key)]


def binding_spreads(workload: Workload, context: Context) -> list[Spread]:
    """Return the zone spreads that keep these pods even, whatever other workloads do."""
    return [
        spread
        for spread in zone_spreads(workload, context)
        if spread.hard and spread.max_skew == 1 and spread.counts_self
        if next(context.release.pods.counted_by(spread, workload), None) is None
    ]


def has_zone_anti_affinity(workload: Workload, context: Context) -> bool:
    return any(
        term.required and term.selects_self and context.cluster.is_zone_key(term.topology_key)
        for term in workload.pod.anti_affinity
    )


def is_spread(workload: Workload, context: Context) -> bool:
    """Whether its constraints spread its pods over zones, or over nodes where there are none."""
    if not context.cluster.has_zones:
        terms = workload.pod.anti_affinity
        return any(t.required and t.selects_self and t.topology_key == HOSTNAME for t in terms)
    eligible = context.eligible_nodes(workload, context.cluster.boundless)
    if len(eligible.allowed_zones) < 2 or eligible.unknown_zone:
        return False
    return has_zone_anti_affinity(workload, context) or bool(binding_spreads(workload, context))


def revision_key(
    workload: Workload, context: Context, gate: str = "MatchLabelKeysInPodTopologySpread"
) -> str | None:
    """The label that belongs in `matchLabelKeys`, if the pods need one and `gate` is on."""
    is_needed = workload.controller == "Deployment" and context.has_feature(gate)
    return workload.pod.revision_label if is_needed else None
