"""However many nodes there are, a workload's own constraints keep some of its pods Pending.

It is a warning where that depends on the order in which the pods are placed, and enough of
them survive in any order.

Why: Kubernetes accepts the manifest, and the pods that do start look healthy. A hard zone spread
counts a tainted zone as a zone with no pods, so without the toleration only one pod starts.

Bad:
    tolerations: []
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
Good:
    tolerations:
      - {key: k8s.scaleway.com/multiaz, operator: Equal, value: "true", effect: NoSchedule}
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: web}}
"""

from collections.abc import Iterator

from reslint.api import HOSTNAME, REQUIRED, Context, Field, Finding, Workload, listed, rule
from reslint_rules.advice.capacity import may_fall_short, own_shortfall, starting
from reslint_rules.advice.volumes import pinning_claim, static_claim, storage_hint


@rule("unschedulable", ci_only="needs a simulation")
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    if shortfall := own_shortfall(workload, context):
        at, hint = next(_remedies(workload, context))
        message = f"{starting(shortfall, workload.floor)}: {shortfall.reason}"
        is_mild = not shortfall.is_certain and not may_fall_short(workload, context)
        yield Finding(message, at, hint, is_mild=is_mild, is_cause=not is_mild)


def _remedies(workload: Workload, context: Context) -> Iterator[tuple[Field, str]]:
    """The likeliest first."""
    pod, fields = workload.pod, workload.pod.fields
    eligible = context.eligible_nodes(workload, context.cluster.boundless)
    selection = fields.node_affinity[REQUIRED] or fields.node_selector
    if not eligible.selected:
        yield selection, "Select labels that the nodes carry, or describe the nodes with --nodes."
    closed = [group for group in eligible.selected if group.zone not in eligible.allowed_zones]
    taints = listed(dict.fromkeys(t.key for g in closed for t in g.lasting_taints(pod.tolerations)))
    if not eligible.allowed:
        yield fields.tolerations, f"Tolerate {taints}."
    if claim := pinning_claim(workload, context) or static_claim(workload):
        yield claim.at, storage_hint(claim)
    for spread in (s for s in pod.spreads if s.hard and s.topology_key != HOSTNAME):
        key = spread.topology_key
        domains = {context.cluster.label_of(group, key) for group in eligible.selected} - {None}
        if not domains:
            yield spread.at["topologyKey"], "Set topologyKey to a label that the nodes carry."
        lacks_zones = len(eligible.allowed_zones) < spread.min_domains
        if taints and (lacks_zones or not spread.honors_taints):
            yield spread.at, f"Tolerate {taints}, so that the pods may run in every zone."
        if not spread.honors_affinity and len(eligible.selected) < len(context.cluster.groups):
            hint = "Set nodeAffinityPolicy to Honor, or select nodes in every zone."
            yield spread.at["nodeAffinityPolicy"], hint
        if spread.min_domains > len(domains) and spread.is_listed:
            yield spread.at, "List only zones that have nodes, or add nodes in the others."
        if spread.min_domains > len(domains):
            yield spread.at["minDomains"], f"Lower minDomains to {len(domains)}."
    for term in pod.anti_affinity:
        if term.required and term.topology_key != HOSTNAME:
            yield term.at, f"Use topologySpreadConstraints instead, and {HOSTNAME} in this term."
    if eligible.named_nodes is not None:
        yield selection or fields.spec["nodeName"], "Select the nodes by a label, not by name."
    for term in pod.affinity + pod.anti_affinity:
        if term.required:
            yield term.at, "Narrow this term's labelSelector, or make the term preferred."
    yield workload.floor_at, "Loosen the constraints that keep these pods from the others."
