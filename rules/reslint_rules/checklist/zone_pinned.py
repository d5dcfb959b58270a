"""Node selection, or the topology of a volume, leaves a workload a single zone.

Like workloads behind one Service, each in its own zone, are judged together instead.

Why: a spread is then met trivially, and every pod is lost with that zone. A Scaleway pool
lives in one zone, so selecting one pool by name pins the pods too. So does a Namespace's node
selector, a zone label on a PersistentVolume, and a zone among a StorageClass's parameters.

Bad:
    nodeSelector: {topology.kubernetes.io/zone: fr-par-1}
Good:
    nodeSelector: {tier: app}  # a label that pools in every zone carry
"""

from collections.abc import Iterator

from reslint import api
from reslint.api import Admission, Context, Field, Finding, Validation, Workload, listed, rule
from reslint_rules.advice.volumes import pinning_claim, shared_disks, storage_hint


@rule("zone-pinned", exempt={api.WorkloadFact.QUORUM_PART, api.WorkloadFact.ZONE_GROUP_MEMBER})
def check(workload: Workload, context: Context) -> Iterator[Finding]:
    if not context.cluster.has_zones:
        return
    if (zone := _only_zone(workload, context)) is None:
        yield from _by_storage(workload, context)
        return
    if finding := _by_declared_pools(zone, workload, context):
        yield finding
        return
    pod, unknown_zone = workload.pod, context.eligible_nodes(workload).unknown_zone
    cause = f"node selection asks for {unknown_zone or pod.node_selection}"
    if node := pod.fields.spec["nodeName"].text:
        cause = f"nodeName is {node}"
    hint = "Select a label that nodes in every zone carry, or name a pool of each zone."
    if pod.namespace_selector:
        hint += f" Namespace {workload.namespace} adds its own, by {pod.namespace_selector}."
    at = _pinning_field(workload, context)
    yield Finding(f"every pod runs in {zone}: {cause}", at, hint, is_cause=True)


def _by_declared_pools(zone: str, workload: Workload, context: Context) -> Finding | None:
    """Where the pods may use all the nodes of some NodePools or MachineSets, and no others."""
    allowed = context.eligible_nodes(workload).allowed
    pools = list(dict.fromkeys(group.pool for group in allowed if group.pool))
    if not pools or set(allowed) != {g for g in context.cluster.groups if g.pool in pools}:
        return None
    hint = "Allow a second zone in its requirements."
    if pools[0].size is not None:
        hint = "Add a MachineSet in another zone; if there is one, list it under cluster.objects."
    elif pools[0].zones_at.document is not pools[0].document:
        hint = "Add a subnet of another zone to subnetSelectorTerms."
    return Finding(
        f"every pod runs in {zone}: {listed(map(str, pools))} can make nodes only there",
        pools[0].zones_at,
        hint,
        is_cause=True,
    )


def _only_zone(workload: Workload, context: Context) -> str | None:
    """The single zone that node selection leaves, in words."""
    cluster, eligible = context.cluster, context.eligible_nodes(workload)
    requirements = workload.pod.node_selection.requirements
    named = {value for r in requirements if r.key in cluster.zone_name_labels for value in r.values}
    is_foreign = bool(named) and named.isdisjoint(cluster.zones)
    if eligible.unknown_zone is not None:
        return "one zone"
    if len(eligible.selected_zones) == 1:
        return "one zone" if is_foreign else eligible.selected_zones[0]
    if not eligible.selected and len(named) == 1 and is_foreign:
        return f"one zone, which is not {listed(cluster.zones, 'or')}"
    return None


def _by_storage(workload: Workload, context: Context) -> Iterator[Finding]:
    # One pod's own disk is always in one zone; that its count is at fault is said elsewhere.
    if not workload.is_replicated or shared_disks(workload):
        return
    if claim := pinning_claim(workload, context):
        where = claim.nodes_in(context.cluster)
        cause = f"PersistentVolumeClaim {claim.name} can be mounted only where {where}"
        if claim.static and len(where.terms) > 1:
            cause = f"all the PersistentVolumes for PersistentVolumeClaim {claim.name} are there"
        yield Finding(
            f"every pod runs in one zone: {cause}", claim.at, storage_hint(claim), is_cause=True
        )


def _pinning_field(workload: Workload, context: Context) -> Field:
    fields = workload.pod.fields
    for key, at in fields.node_selector.entries():
        alone = context.nodes_matching(api.NodeSelection((api.Selector.of({key: at.as_written}),)))
        if alone.unknown_zone is not None or len(alone.selected_zones) < 2:
            return at
    if fields.spec["nodeName"].text:
        return fields.spec["nodeName"]
    causes = (
        fields.node_affinity[api.REQUIRED],
        fields.node_selector,
        fields.spec["runtimeClassName"],
    )
    return next(filter(None, causes), fields.node_selector)


@check.at_admission
def _in_cel(context: Context) -> Admission:
    from reslint.policy import cel, nodes

    cluster = context.cluster
    if not cluster.has_zones:
        return Admission()
    if not nodes.fits_a_policy(cluster):
        return Admission(gap=nodes.TOO_MANY)
    zones = cel.literal(cluster.zones)
    names_one_foreign_zone = cel.let(
        f"""size(first) == 1 && !(first[0] in {zones})
            && size({nodes.first_zone_named("v != first[0]")}) == 0""",
        first=nodes.first_zone_named("true"),
    )
    is_pinned = f"""size(selected) == 0 ? {names_one_foreign_zone}
        : size({zones}.filter(zone, selected.exists(g, g.zone == zone))) == 1
        || selected.exists(g, g.zone != selected[0].zone) && {nodes.has_pin(cluster)}"""
    message = "every pod runs in one zone, by its node selection. Select nodes of every zone."
    faults = cel.whole(nodes.with_selected_nodes(is_pinned, cluster))
    ran_nowhere = cel.whole(nodes.with_selected_nodes("size(selected) == 0", cluster))
    return Admission([Validation(faults, message, hidden=ran_nowhere)])
