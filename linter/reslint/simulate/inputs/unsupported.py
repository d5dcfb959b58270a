"""What a workload asks of the scheduler that the simulator does not model."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from reslint.config.settings import Settings
from reslint.model.cluster.eligible import eligible_nodes, nodes_matching
from reslint.model.cluster.nodes import ZONE_ID_LABELS, ZONE_NAME_LABELS, Cluster
from reslint.model.kube.constraints import ANY_NODE, ZONE, AffinityTerm, NodeSelection
from reslint.model.kube.selector import Requirement
from reslint.model.kube.taints import UNREACHABLE, Toleration, toleration_for
from reslint.model.workloads.pvcs import Storage
from reslint.model.workloads.workload import Unsupported, Workload
from reslint.simulate.inputs.constraints import required_terms
from reslint.simulate.inputs.related import NO_PODS, Neighbours
from reslint.wording import listed

WAIVE_ONCE_VERIFIED = "Check where the pods stand with reslint verify, then waive this finding."
_DESCRIBE_NODES = "Describe the nodes with --nodes, or with labels under cluster.pools."
#: Most regions have no more.
_USUAL_ZONES = 3
_DEAD = (UNREACHABLE.key, "node.kubernetes.io/not-ready")


def find_doubts(
    workload: Workload, cluster: Cluster, neighbours: Neighbours
) -> Iterator[Unsupported]:
    pod, spec = workload.pod, workload.pod.fields.spec
    if pod.scheduler:
        message = f"the scheduler {pod.scheduler} may place the pods anywhere"
        yield Unsupported(spec["schedulerName"], message, WAIVE_ONCE_VERIFIED)
        return
    if spec["schedulingGates"].value:
        message = "the pods stay Pending until something removes their scheduling gates"
        yield Unsupported(spec["schedulingGates"], message, WAIVE_ONCE_VERIFIED)
    if spec["resourceClaims"].value:
        message = "the pods claim devices, and nothing tells which nodes have them"
        yield Unsupported(spec["resourceClaims"], message, WAIVE_ONCE_VERIFIED)
    hard = [(one.at, one.topology_key) for one in pod.spreads if one.hard]
    hard += [(t.at, t.topology_key) for t in pod.affinity + pod.anti_affinity if t.required]
    for at, key in hard:
        if not cluster.describes(key):
            message = f"nothing tells which nodes carry the label {key}, so pods may stay Pending"
            yield Unsupported(at["topologyKey"], message, _DESCRIBE_NODES)
    if any(one.seconds is not None for one in pod.tolerations):
        yield from islice(_expiring_tolerations(workload, cluster), 1)
    if cluster.source == "nodes" and (
        dead := _dead_nodes(pod.node_selection, pod.tolerations, cluster)
    ):
        message = f"the pods may be bound to {dead}, where nothing starts until the node is ready"
        hint = "Tolerate only the taints that the pods need, or repair or delete the node."
        yield Unsupported(pod.fields.tolerations, message, hint)
    if unseen := neighbours.unseen_namespaces.get(workload):
        message = (
            f"a namespaceSelector tests the labels of Namespace {unseen[1]}, which is not shown"
        )
        hint = "Add the Namespace to the release, or list it under cluster.objects."
        yield Unsupported(unseen[0].at["namespaceSelector"], message, hint)
    elif term := term_for_outsiders(workload, cluster, neighbours):
        yield _of_outsiders(term, required_terms(pod.affinity, cluster))


def claim_doubts(workload: Workload, cluster: Cluster) -> Iterator[Unsupported]:
    """One pod is lost with its node wherever its volume is, so these are about several."""
    for claim in workload.claims if workload.ceiling != 1 else ():
        if claim.storage is Storage.UNKNOWN:
            message = (
                f"claim {claim.name} is not in the release, so its pods may be unable to share it"
            )
            hint = "Check it with the claim, or list that in cluster.objects."
            yield Unsupported(claim.at, message, hint)
        elif claim.is_static and (claim.per_pod or not claim.is_block):
            message = (
                f"claim {claim.name} binds to PersistentVolumes that are made beforehand, which"
                " may be too few or all in one place"
            )
            yield Unsupported(claim.at, message, WAIVE_ONCE_VERIFIED)
        elif cluster.has_zones and claim.is_in_foreign_zones(cluster):
            message = (
                f"claim {claim.name} is kept in {listed(claim.zones, 'or')}, which no node is in,"
                " so its pods may not start, or may all be lost at once"
            )
            yield Unsupported(
                claim.at, message, "Name the nodes' zones in its storage, or no zone."
            )
        elif pin := nodes_matching(claim.nodes, (), cluster).unknown_zone:
            message = f"claim {claim.name} needs {pin}, and nothing tells which zone that is"
            yield Unsupported(claim.at, message, _DESCRIBE_NODES)


def excluded_zone_doubts(
    workload: Workload, cluster: Cluster, settings: Settings
) -> Iterator[Unsupported]:
    """Keeping off zones by names that the cluster does not have may leave the pods only one."""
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
        message = f"the pods keep off {listed(names)}, which may leave them one zone"
        yield Unsupported(pod.fields.node_affinity, message, _DESCRIBE_NODES)


@lru_cache(maxsize=256)
def _dead_nodes(
    selection: NodeSelection, tolerations: tuple[Toleration, ...], cluster: Cluster
) -> str:
    allowed = nodes_matching(selection, tolerations, cluster).allowed
    dead = [group.name for group in allowed if any(t.key in _DEAD for t in group.taints)]
    return listed(dead, "or") if dead else ""


def _expiring_tolerations(workload: Workload, cluster: Cluster) -> Iterator[Unsupported]:
    pod = workload.pod
    for taint in (t for group in eligible_nodes(pod, cluster).allowed for t in group.taints):
        if taint.effect == "NoExecute" and not taint.is_transient:
            toleration = toleration_for(taint, pod.tolerations)
            if toleration and toleration.seconds is not None:
                message = f"on nodes with {taint}, the pods are evicted again and again"
                hint = f"Remove tolerationSeconds from the toleration of {taint.key}."
                yield Unsupported(pod.fields.tolerations, message, hint)


def _of_outsiders(term: AffinityTerm, terms: list[AffinityTerm]) -> Unsupported:
    selectors = dict.fromkeys(str(one.selector) for one in terms)
    if len(selectors) == 1:
        message = f"the pods must run beside pods with {term.selector}, and the release has none"
        return Unsupported(
            term.at, message, "List the manifests of those pods under cluster.objects."
        )
    message = (
        f"the scheduler counts only a pod that matches every affinity term ({listed(selectors)}),"
        " and no pod of the release matches them all"
    )
    hint = "Keep one term and make the others preferences, or list such a pod in cluster.objects."
    return Unsupported(term.at, message, hint)


def term_for_outsiders(
    workload: Workload, cluster: Cluster, neighbours: Neighbours
) -> AffinityTerm | None:
    """A required affinity term that only pods outside the release can satisfy."""
    terms = required_terms(workload.pod.affinity, cluster)
    foreign = [term for term in terms if not term.selects_self]
    if not foreign or neighbours.sought(workload) != NO_PODS:
        return None
    # No outsider matches a term without a selector, nor has this workload's revision.
    label = workload.pod.revision_label or ""
    own_revision = Requirement(label, "In", (workload.pod.labels.get(label, ""),))
    is_hopeless = any(t.matched is None or own_revision in t.matched.requirements for t in terms)
    return None if is_hopeless else foreign[0]
