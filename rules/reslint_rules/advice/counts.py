"""How many pods to run."""

import math

from reslint.api import Context, Edit, Finding, Harmful, Workload, count
from reslint_rules.advice.spreading import has_zone_anti_affinity
from reslint_rules.advice.state import why_not_more


def must_be_even(workload: Workload, context: Context) -> bool:
    is_exempt = workload.quorum is not None or workload.is_operated_database
    return len(context.cluster.zones) == 2 and not is_exempt


def fewest_replicas(context: Context) -> int:
    """The least that is advised, though the config may let `replicas-min` accept one pod."""
    minimum: int = context.options["replicas-min"]["min"]
    return max(minimum, 2)


def advised_count(workload: Workload, context: Context) -> int:
    """The lowest count, no lower than today's, that satisfies every rule at once."""
    lowest = max(workload.floor, fewest_replicas(context))
    if workload.webhooks and context.is_on("webhook-replicas"):
        lowest = max(lowest, context.options["webhook-replicas"]["min"])
    if needed := workload.pods_needed:
        lowest = max(lowest, _replicas_to_keep(needed, len(context.cluster.zones)))
    if workload.quorum is not None:
        return lowest if lowest % 2 else lowest + 1
    if must_be_even(workload, context) and context.is_on("replicas-even"):
        return lowest + lowest % 2
    return lowest


def _replicas_to_keep(needed: int, zones: int) -> int:
    """Return the fewest evenly spread replicas that leave `needed` after a zone is lost."""
    if zones < 2:
        return needed + 1  # Without zones, the failure is one node.
    return math.ceil(needed * zones / (zones - 1))


def wrong_count(problem: str, workload: Workload, context: Context) -> Finding:
    """Return the finding for a workload that needs more replicas, with how to get them."""
    at = workload.floor_at
    if objection := why_not_more(workload, context):
        harmful = Harmful(f"{objection.harm}: {objection.instead}")
        return Finding(problem, at, objection.hint, fix=harmful)
    wanted, zones = advised_count(workload, context), len(context.cluster.zones)
    hint, fix = _raise_to(wanted, workload)
    # Removing idleReplicaCount may be all that it takes.
    names_count = not fix or any(edit.operation == "set" for edit in fix)
    if wanted > zones > 0 and has_zone_anti_affinity(workload, context):
        first = "First replace the zone podAntiAffinity, which allows one pod a zone, with a spread"
        hint, fix = f"{first}. {hint}", []
    message = f"{problem}; use {wanted}" if names_count else problem
    return Finding(message, at, hint, fix=fix, message_tells_fix=names_count)


def _raise_to(wanted: int, workload: Workload) -> tuple[str, list[Edit]]:
    at, autoscaler = workload.floor_at, workload.autoscaler
    if autoscaler is None:
        return f"Set {at} to {wanted}.", [Edit("set", at, wanted)]
    if at.text:  # a pause annotation, or JSON in a ConfigMap
        hint = f"Raise the minimum replicas to {wanted} in {at} of {autoscaler}."
        return autoscaler.advice or hint, []
    hint, fix = f"Set {at} to {wanted} in {autoscaler}", [Edit("set", at, wanted)]
    if at.path[-1:] == ("idleReplicaCount",):
        minimum = at.document["spec"]["minReplicaCount"]
        hint, fix = f"Remove {at} from {autoscaler}", [Edit("remove", at)]
        if (minimum.integer or 0) >= wanted:
            return f"{hint}.", fix
        hint += f" and set {minimum} to {wanted}"
        fix.append(Edit("set", minimum, wanted))
    if autoscaler.maximum is not None and autoscaler.maximum < wanted:
        hint += f", and {autoscaler.maximum_at} too"
        fix.append(Edit("set", autoscaler.maximum_at, wanted))
    return f"{hint}.", fix


def floor_in_words(workload: Workload) -> str:
    """`3 replicas`, `the autoscaler's minimum of 3 replicas`"""
    replicas = count(workload.floor, "replica")
    return f"the autoscaler's minimum of {replicas}" if workload.autoscaler else replicas
