"""What a workload asks of the scheduler that the simulator does not model."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from reslint.config.settings import Settings
from reslint.model.cluster.eligible import eligible_nodes, nodes_matching
from reslint.model.cluster.nodes import ZONE_ID_LABELS, ZONE_NAME_LABELS, Cluster
from reslint.model.kube.constraints import ANY_NODE, ZONE, AffinityTerm, NodeSelection
from reslint.model.kube.taints import Toleration, toleration_for
from reslint.model.workloads.workload import Unsupported, Workload
from reslint.read.document import format_path
from reslint.selector import Requirement
from reslint.simulate.inputs.constraints import required_terms
from reslint.simulate.inputs.related import NO_PODS, PodMatcher
from reslint.wording import listed

WAIVE_ONCE_VERIFIED = "Check where the pods stand with reslint verify, then waive this finding."
_DESCRIBE_NODES = "Describe the nodes with --nodes, or with labels under cluster.pools."
#: Most regions have no more.
_USUAL_ZONES = 3


def unsupported_scheduling(
    workload: Workload, cluster: Cluster, matcher: PodMatcher
) -> Iterator[Unsupported]:
    """Yield what may keep any of the pods from starting, so that every range starts at 0."""
    pod, spec = workload.pod, workload.pod.fields.spec
    yield from islice(unknown_values(workload, cluster), 1)
    if pod.scheduler:
        message = f"the pods may be placed anywhere: their schedulerName is {pod.scheduler}"
        yield Unsupported(spec["schedulerName"], message, WAIVE_ONCE_VERIFIED)
        return
    if spec["schedulingGates"].value:
        message = "the pods stay Pending until something removes their schedulingGates"
        yield Unsupported(spec["schedulingGates"], message, WAIVE_ONCE_VERIFIED)
    if spec["resourceClaims"].value:
        message = "the pods may stay Pending: nothing tells which nodes meet their resourceClaims"
        yield Unsupported(spec["resourceClaims"], message, WAIVE_ONCE_VERIFIED)
    hard = [(spread.at, spread.topology_key) for spread in pod.spreads if spread.hard]
    hard += [(t.at, t.topology_key) for t in pod.affinity + pod.anti_affinity if t.required]
    for at, key in hard:
        if not cluster.describes(key):
            message = f"the pods may stay Pending: nothing tells which nodes carry the label {key}"
            yield Unsupported(at["topologyKey"], message, _DESCRIBE_NODES)
    if any(toleration.seconds is not None for toleration in pod.tolerations):
        yield from islice(_expiring_tolerations(workload, cluster), 1)
    node_constraints = pod.node_selection, pod.tolerations
    if cluster.source == "nodes" and (names := _not_ready_nodes(*node_constraints, cluster)):
        message = f"some pods may not start: they may be bound to {names}, which is not ready"
        hint = "Tolerate only the taints that the pods need, or repair or delete the node."
        yield Unsupported(pod.fields.tolerations, message, hint)
    if unseen := matcher.unseen_namespaces.get(workload):
        message = (
            "the pods may stay Pending: a namespaceSelector tests the labels of Namespace"
            f" {unseen[1]}, which is not shown"
        )
        hint = "Add the Namespace to the release, or list it under cluster.objects."
        yield Unsupported(unseen[0].at["namespaceSelector"], message, hint)
    elif term := external_affinity_term(workload, cluster, matcher):
        yield _external_affinity(term, required_terms(pod.affinity, cluster))


def unknown_values(workload: Workload, cluster: Cluster) -> Iterator[Unsupported]:
    """Yield the fields that decide on its pods, and were rendered from a stand-in."""
    documents = [workload.document, *(claim.spec.document for claim in workload.claims)]
    documents += [workload.autoscaler.document] if workload.autoscaler else []
    for document in documents:
        for unknown in document.unknown:
            is_about_room = "resources" in unknown.path or "priorityClassName" in unknown.path
            if unknown.bears and not (is_about_room and cluster.source == "profile"):
                message = f"it is not judged: the value {format_path(unknown.key)} is not known"
                hint = "Write the value where reslint can read it, or waive this finding."
                yield Unsupported(document.root.follow(unknown.path), message, hint)


def unsupported_claims(workload: Workload, cluster: Cluster) -> Iterator[Unsupported]:
    """A single pod is lost with its node wherever its volume is, so these are about several."""
    for claim in workload.claims if workload.ceiling != 1 else ():
        pvc = f"PersistentVolumeClaim {claim.name}"
        may_fail = f"the pods may not start, or may all be lost at once: {pvc}"
        if claim.is_unknown:
            message = f"the pods may be unable to share {pvc}: it is not in the release"
            hint = "Check the release with that claim, or list the claim under cluster.objects."
            yield Unsupported(claim.at, message, hint)
        elif claim.static and claim.static.volumes is None:
            message = f"{may_fail} binds to PersistentVolumes that are not shown"
            hint = "Add the PersistentVolumes to the release, or list them under cluster.objects."
            yield Unsupported(claim.at, message, hint)
        elif cluster.has_zones and claim.is_in_foreign_zones(cluster):
            message = f"{may_fail} is kept in {listed(claim.zones, 'or')}, which no node is in"
            hint = "Name the nodes' zones in its storage, or no zone."
            yield Unsupported(claim.at, message, hint)
        elif claim.static and claim.per_pod:
            continue  # `StaticVolumes` tells what is not known of each volume.
        elif pin := nodes_matching(claim.nodes_in(cluster), (), cluster).unknown_zone:
            message = f"{may_fail} needs {pin}, and nothing tells which zone that is"
            yield Unsupported(claim.at, message, _DESCRIBE_NODES)


def unsupported_zone_exclusions(
    workload: Workload, cluster: Cluster, settings: Settings
) -> Iterator[Unsupported]:
    """`NotIn` with zone names that the cluster does not have may leave the pods only one zone."""
    pod = workload.pod
    if pod.node_selection is ANY_NODE or cluster.source == "nodes":
        return
    keys = ZONE_ID_LABELS - cluster.label_keys
    zones = len(eligible_nodes(pod, cluster).selected_zones)
    if zones < 2:
        return
    if cluster.source == "profile" and settings.is_profile_assumed and not cluster.assumed:
        keys |= {ZONE, *ZONE_NAME_LABELS}
        zones = _USUAL_ZONES
    excluded = [
        {v for r in term.requirements if r.key in keys and r.operator == "NotIn" for v in r.values}
        for term in pod.node_selection.terms
    ]
    names = sorted(set.intersection(*excluded).difference(cluster.zones)) if excluded else []
    if names and zones - len(names) < 2:
        message = f"the pods may be left one zone: their nodeAffinity keeps off {listed(names)}"
        yield Unsupported(pod.fields.node_affinity, message, _DESCRIBE_NODES)


def external_affinity_term(
    workload: Workload, cluster: Cluster, matcher: PodMatcher
) -> AffinityTerm | None:
    """Return a required affinity term that only pods outside the release can satisfy."""
    terms = required_terms(workload.pod.affinity, cluster)
    on_others = [term for term in terms if not term.selects_self]
    if not on_others or matcher.affinity(workload) != NO_PODS:
        return None
    # No outside pod matches a term without a selector, nor has this workload's revision.
    label = workload.pod.revision_label or ""
    own_revision = Requirement(label, "In", (workload.pod.labels.get(label, ""),))
    never_matches = any(t.matched is None or own_revision in t.matched.requirements for t in terms)
    return None if never_matches else on_others[0]


def _external_affinity(term: AffinityTerm, terms: list[AffinityTerm]) -> Unsupported:
    selectors = dict.fromkeys(str(required.selector) for required in terms)
    cause = f"podAffinity requires pods with {term.selector}, and the release has none"
    hint = "List the manifests of those pods under cluster.objects."
    if len(selectors) > 1:
        cause = (
            f"podAffinity requires one pod to match every term ({listed(selectors)}), and no pod"
            " of the release matches them all"
        )
        hint = "Keep one term required and prefer the rest, or list such a pod in cluster.objects."
    return Unsupported(term.at, f"the pods may stay Pending: {cause}", hint)


@lru_cache(maxsize=256)
def _not_ready_nodes(
    selection: NodeSelection, tolerations: tuple[Toleration, ...], cluster: Cluster
) -> str:
    allowed = nodes_matching(selection, tolerations, cluster).allowed
    names = [g.name for g in allowed if not g.is_ready]
    return listed(names, "or")


def _expiring_tolerations(workload: Workload, cluster: Cluster) -> Iterator[Unsupported]:
    pod = workload.pod
    for taint in (t for group in eligible_nodes(pod, cluster).allowed for t in group.taints):
        if taint.effect == "NoExecute" and not taint.is_transient:
            toleration = toleration_for(taint, pod.tolerations)
            if toleration and toleration.seconds is not None:
                message = f"the pods are evicted again and again: they tolerate {taint} for a time"
                hint = f"Remove tolerationSeconds from the toleration of {taint.key}."
                yield Unsupported(pod.fields.tolerations, message, hint)
