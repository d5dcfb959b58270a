"""Nothing forces a workload's pods across zones.

That takes a zone constraint in `topologySpreadConstraints` with `DoNotSchedule` and `maxSkew: 1`,
which counts these pods and no others. A required podAntiAffinity on the zone label also does.
Pods that keep to Karpenter's nodes need `minDomains` too: a zone with no node is no domain.

Why: preferences spread pods on an empty cluster and guarantee nothing on a busy one. A
selector that names other pods passes every check for the field, and spreads nothing.

Bad:
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
        labelSelector: {matchLabels: {app: web}}
Good:
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
        matchLabelKeys: [pod-template-hash]
"""

import math
from collections.abc import Iterator
from typing import Any

from reslint import api
from reslint.api import Context, Edit, Field, Finding, Scope, Workload, flow, replace, rule
from reslint_rules.advice import spreading
from reslint_rules.advice.budgets import no_job
from reslint_rules.advice.selectors import (
    lookalike,
    mismatch,
    once_told_apart,
    selector_in_template,
)
from reslint_rules.advice.snippets import not_before, short
from reslint_rules.advice.volumes import once_unshared, pinning_claim


@rule(
    "zone-spread",
    scope=Scope.REPLICATED,
    exempt={api.WorkloadFact.QUORUM_PART, api.WorkloadFact.ZONE_GROUP_MEMBER},
    fix_priority=-2,
)
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    if not context.cluster.has_zones or spreading.has_zone_anti_affinity(workload, context):
        return
    if binding := spreading.binding_spreads(workload, context):
        yield from _too_few_domains(binding[0], workload, context)
        return
    if attempts := spreading.zone_spreads(workload, context):
        finding = _correct(max(attempts, key=lambda spread: spread.hard), workload, context)
    else:
        finding = _add(workload, context)
    finding, first = replace(finding, is_cause=True), once_unshared(workload)
    # The revision key tells the pods apart where their labels do not.
    has_revision_key = spreading.revision_key(workload, context)
    if not has_revision_key and (neighbour := lookalike(workload, context)):
        first += once_told_apart(neighbour)
    yield replace(finding, hint=first + finding.hint, fix=not_before(first)) if first else finding


def _too_few_domains(spread: api.Spread, workload: Workload, context: Context) -> Iterator[Finding]:
    wanted, at = _min_domains(spread, workload, context), spread.at["minDomains"]
    if wanted <= spread.min_domains:
        return
    where = "one zone" if spread.min_domains == 1 else f"{spread.min_domains} zones"
    message = f"every pod may land in {where}: the spread overlooks a zone with no Karpenter node"
    if context.has_feature("MinDomainsInPodTopologySpread"):
        hint = f"In this constraint set minDomains: {wanted}"
        yield Finding(message, at, hint, is_cause=True, fix=[Edit("set", at, wanted)])
    else:
        hint = "Keep a node in each zone, and describe the pools under cluster.pools."
        yield Finding(message, spread.at, hint, is_cause=True)


def _min_domains(spread: api.Spread | None, workload: Workload, context: Context) -> int:
    """The fewest that will do, since pods stay Pending where it is more than the real zones."""
    if not context.simulator.overlooks_empty_zones(workload, spread):
        return 1
    pods, needed = workload.floor, context.simulator.survival(workload).needed
    zones = len(context.eligible_nodes(workload).allowed_zones)
    enough = (n for n in range(2, zones) if pods - math.ceil(pods / n) >= needed)
    return next(enough, zones) if pods > needed else min(zones, 2)


def _add(workload: Workload, context: Context) -> Finding:
    spreads, wanted = workload.pod.fields.spread, _constraint(workload, context)
    other = next((s for s in workload.pod.spreads if s.topology_key != api.HOSTNAME), None)
    if other is not None and api.suggestion(other.topology_key.rpartition("/")[2], ["zone"]):
        at = other.at["topologyKey"]
        message = f"the pods are not spread: topologyKey {other.topology_key} is not the zone label"
        key = context.cluster.zone_key
        return Finding(message, at, f"Set it to {key}.", fix=[Edit("set", at, key)])
    cause = "topologySpreadConstraints has no zone constraint"
    if other is not None:
        cause = f"topologyKey {other.topology_key} does not tell the zones apart"
    return Finding(
        f"{_effect(workload, context)}: {cause}",
        spreads if other is None else other.at["topologyKey"],
        f"Add to {short(spreads)}: {flow(wanted)}{_caveat(workload, context)}",
        absent=other is None,
        fix=[Edit("append", spreads, wanted)],
    )


def _correct(spread: api.Spread, workload: Workload, context: Context) -> Finding:
    wanted = _constraint(workload, context)
    faults = list(_faults(spread, workload, context))
    changes = {at.path[-1]: wanted.get(str(at.path[-1]), []) for at, _ in faults}
    if wanted.get("minDomains", 1) > spread.min_domains:
        changes["minDomains"] = wanted["minDomains"]
    key = spreading.revision_key(workload, context)
    if key and not spread.per_revision:
        changes.setdefault("matchLabelKeys", [*spread.match_label_keys, key])
    at, message = faults[0]
    hint = f"In this constraint set {flow(changes)[1:-1]}{_caveat(workload, context)}"
    fix = [Edit("set", spread.at[name], value) for name, value in changes.items()]
    return Finding(message, at, hint, fix=fix)


def _faults(
    spread: api.Spread, workload: Workload, context: Context
) -> Iterator[tuple[Field, str]]:
    at, effect = spread.at, _effect(workload, context)
    if spread.tells_each_pod_apart(workload.pod.labels):
        yield at["matchLabelKeys"], f"{effect}: matchLabelKeys makes each pod count only itself"
    elif not spread.counts_self:
        cause = mismatch("labelSelector", spread.selector, workload)
        yield at["labelSelector"], f"{effect}: {cause}"
    elif neighbour := next(context.release.pods.counted_by(spread, workload), None):
        yield at["labelSelector"], f"the pods may fill one zone: the spread also counts {neighbour}"
    if not spread.hard:
        yield at["whenUnsatisfiable"], f"{effect}: whenUnsatisfiable is not DoNotSchedule"
    if (skew := spread.max_skew) > 1:
        yield at["maxSkew"], f"one zone may hold {skew} pods more than another: maxSkew is {skew}"


def _effect(workload: Workload, context: Context) -> str:
    if context.simulator.outcome(workload).survivors:
        return "the pods may gather in one zone once today's nodes change"
    return "every pod may land in one zone"


def _constraint(workload: Workload, context: Context) -> dict[str, Any]:
    key = spreading.revision_key(workload, context)
    selector = selector_in_template(workload, context)
    selected = context.release.pods.select(
        workload.namespace, api.Selector.of(selector["matchLabels"])
    )
    if not key and any(other.may_be_running and other.controller == "Job" for other in selected):
        selector["matchExpressions"] = [no_job(context)]
    min_domains = _min_domains(None, workload, context)
    is_needed = min_domains > 1 and context.has_feature("MinDomainsInPodTopologySpread")
    return {
        "maxSkew": 1,
        **({"minDomains": min_domains} if is_needed else {}),
        "topologyKey": context.cluster.zone_key,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": selector,
        **({"matchLabelKeys": [key]} if key else {}),
    }


def _caveat(workload: Workload, context: Context) -> str:
    if claim := pinning_claim(workload, context):
        return f" (once volume {claim.name} is free of its zone, or pods will stay Pending)"
    eligible = context.eligible_nodes(workload)
    if eligible.allowed_zones == eligible.selected_zones:
        return ""
    return " (together with the toleration, or pods will stay Pending)"


@check.at_admission
def _in_cel(context: Context) -> api.Admission:
    from reslint.policy import cel

    cluster = context.cluster
    if not cluster.has_zones:
        return api.Admission()
    is_free = cel.lacks_zone_spread(cluster)
    message = (
        "all pods may land in one zone. Spread them by zone, with maxSkew 1, DoNotSchedule and"
        " matchLabelKeys [pod-template-hash] if a Deployment."
    )
    gap = "a selector that also counts other pods, which needs the other workloads"
    return api.Admission([api.Validation(cel.whole(is_free), message)], gap)
