"""Why pods do not start, told once: by their own constraints, or by the size of the pools."""

from reslint.api import Context, Finding, Shortfall, Workload, count, listed, nodes_in, replace
from reslint_rules.advice.spreading import is_spread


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


def too_few_nodes(workload: Workload, context: Context) -> Finding | None:
    """The cause that a workload shares with others, if more nodes would hold all its pods."""
    if context.simulator.shortfall(workload, context.cluster.enlarged, workload.floor):
        return None
    message = "pods of {workloads} may stay Pending: the nodes cannot hold every workload"
    shared = on_the_nodes(message, "nodes", workload, context)
    if shared and (missing := "; ".join(map(str, context.simulator.missing_nodes("none")))):
        return replace(shared, hint=f"{shared.hint.removesuffix('.')}: {missing}.")
    return shared


def on_the_nodes(message: str, part: str, workload: Workload, context: Context) -> Finding | None:
    """A `shared_cause` at the first pool or node that a workload may use; None if none is known."""
    allowed = context.eligible_nodes(workload).allowed
    at = next((group.size_at for group in allowed if group.at), None)
    if at is None:
        return None
    return Finding(message, at, "Add nodes, or lower the pods' requests.", part=part)


def starting(shortfall: Shortfall, pods: int) -> str:
    """`only 1 of 4 pods can start`"""
    placed = shortfall.placed
    if placed.max == pods:
        return f"as few as {placed.min} of {count(pods, 'pod')} may start"
    return f"only {placed} of {pods} pods can start" if placed.max else "no pod can start"


def lacks_nodes(workload: Workload, context: Context, *, to_roll_out: bool = False) -> bool:
    """Whether some zone has fewer nodes than the workload would need on its own."""
    allowed = context.eligible_nodes(workload).allowed
    for zone, needed in context.simulator.outcome(workload).nodes_needed.items():
        nodes = nodes_in([group for group in allowed if (group.zone or "") == zone])
        wanted = needed.to_roll_out if to_roll_out else needed.to_run
        if nodes < (wanted or 0):
            return True
    return False


def nodes_wanted(workload: Workload, context: Context, *, to_roll_out: bool = False) -> str:
    """`3 nodes in each of fr-par-1 and fr-par-2`; empty if no number is enough."""
    needed = context.simulator.outcome(workload).nodes_needed
    wanted = {zone: n.to_roll_out if to_roll_out else n.to_run for zone, n in needed.items()}
    zones = [zone for zone, nodes in wanted.items() if nodes]
    if not zones:
        return ""
    each = "each of " if len(zones) > 1 else ""
    where = f" in {each}{listed(zones)}" if zones[0] else ""
    return count(wanted[zones[0]] or 0, "node") + where
