"""Why pods do not start, told once: by their own constraints, or by the size of the pools."""

from reslint.api import Context, NodeGroup, Shortfall, Workload, count, listed
from reslint_rules.advice.spreading import is_spread, zone_spreads


def own_shortfall(workload: Workload, context: Context) -> Shortfall | None:
    """The pods that stay Pending however many nodes there are."""
    simulator = context.simulator
    if simulator.outcome(workload).ready.min == workload.floor:
        return None
    return simulator.shortfall(workload, context.cluster.boundless, workload.floor)


def may_fall_short(workload: Workload, context: Context) -> bool:
    """Whether a failure may leave too few pods only because some do not start."""
    survival = context.simulator.survival(workload)
    if workload.floor < 2 or (workload.quorum and len(context.cluster.zones) == 2):
        return False
    return survival.survivors < survival.needed and is_spread(workload, context)


def ignored_pools(workload: Workload, context: Context) -> list[NodeGroup]:
    """The pools of zones that start with no node, and that the spread therefore overlooks."""
    if context.cluster.source != "pools" or workload.floor < 2:
        return []
    eligible = context.eligible_nodes(workload)
    domains = {group.zone for group in eligible.selected if group.zone and group.size != 0}
    spreads = [one for one in zone_spreads(workload, context) if one.hard and one.counts_self]
    if not spreads or any(one.min_domains > max(len(domains), 1) for one in spreads):
        return []
    empty = [group for group in eligible.allowed if group.zone and group.zone not in domains]
    return empty if len(eligible.allowed_zones) > 1 and not eligible.unknown_zone else []


def starting(shortfall: Shortfall, pods: int) -> str:
    """`only 1 of 4 pods can start`"""
    placed = shortfall.placed
    if placed.max == pods:
        return f"as few as {placed.min} of {count(pods, 'pod')} may start"
    return f"only {placed} of {pods} pods can start" if placed.max else "no pod can start"


def lacks_nodes(workload: Workload, context: Context, *, to_roll_out: bool) -> bool:
    """Whether some zone has fewer nodes than the workload would need on its own."""
    allowed = context.eligible_nodes(workload).allowed
    for zone, needed in context.simulator.outcome(workload).nodes_needed.items():
        sizes = [group.size for group in allowed if (group.zone or "") == zone]
        wanted = needed.to_roll_out if to_roll_out else needed.to_run
        if None not in sizes and sum(filter(None, sizes)) < (wanted or 0):
            return True
    return False


def nodes_wanted(workload: Workload, context: Context, *, to_roll_out: bool) -> str:
    """`3 nodes in each of fr-par-1 and fr-par-2`; empty if no number is enough."""
    needed = context.simulator.outcome(workload).nodes_needed
    wanted = {zone: one.to_roll_out if to_roll_out else one.to_run for zone, one in needed.items()}
    zones = [zone for zone, nodes in wanted.items() if nodes]
    if not zones:
        return ""
    where = f" in {'each of ' * (len(zones) > 1)}{listed(zones)}" if zones[0] else ""
    return count(wanted[zones[0]] or 0, "node") + where
