"""Which of a cluster's nodes a pod's node selection and tolerations leave it."""

from functools import lru_cache, partial

from reslint.model.cluster.nodes import ZONE_ID_LABELS, ZONE_NAME_LABELS, Cluster, NodeGroup
from reslint.model.kube.constraints import HOSTNAME, NODE_NAME, ZONE, NodeSelection
from reslint.model.kube.pod import Pod
from reslint.model.kube.taints import Toleration, untolerated
from reslint.record import Record
from reslint.selector import Requirement, Selector

_ONE_NODE_KEYS = (HOSTNAME, NODE_NAME)


class EligibleNodes(Record):
    """The nodes that the NodeAffinity and TaintToleration plugins leave a pod."""

    #: The groups that node selection leaves, tainted or not.
    selected: tuple[NodeGroup, ...]
    #: Those of them whose taints are tolerated: where the pod may run.
    allowed: tuple[NodeGroup, ...]
    #: Requirements on labels that the cluster does not describe, taken to hold on every node.
    assumed: tuple[Requirement, ...] = ()
    #: It holds the pods in a single one of these zones, but nothing tells which.
    unknown_zone: Requirement | None = None
    #: It names the nodes, and so allows no more than this many; None if it does not.
    named_nodes: int | None = None

    @property
    def selected_zones(self) -> list[str]:
        return list(_zones_of(self.selected))

    @property
    def allowed_zones(self) -> list[str]:
        return list(_zones_of(self.allowed))


@lru_cache(maxsize=256)
def _zones_of(groups: tuple[NodeGroup, ...]) -> list[str]:
    return sorted({group.zone for group in groups if group.zone})


def eligible_nodes(pod: Pod, cluster: Cluster) -> EligibleNodes:
    return nodes_matching(pod.node_selection, pod.tolerations, cluster)


def daemon_pods(pod: Pod, cluster: Cluster) -> int:
    """The fewest that a DaemonSet runs: a pool of unknown size has a node at least."""
    return sum(
        1 if group.size is None else group.size for group in eligible_nodes(pod, cluster).allowed
    )


def out_of_service(eligible: EligibleNodes, tolerations: tuple[Toleration, ...]) -> list[NodeGroup]:
    """The nodes that a pod could use, were they not cordoned or unready."""
    barring = ((group, untolerated(group.taints, tolerations)) for group in eligible.selected)
    return [group for group, taints in barring if taints and all(t.is_transient for t in taints)]


@lru_cache(maxsize=1024)
def nodes_matching(
    selection: NodeSelection,
    tolerations: tuple[Toleration, ...],
    cluster: Cluster,
    *,
    is_for_pod: bool = True,
) -> EligibleNodes:
    """Unless it `is_for_pod`, an empty selection leaves also the nodes that no object declares."""
    if cluster.source == "nodes":
        selected = tuple(group for group in cluster.groups if selection.matches(group.labels))
        return EligibleNodes(selected, _tolerated(selected, tolerations))
    terms = list(filter(_can_hold, _with_cluster_zone_names(selection, cluster).terms))
    known = [Selector(tuple(r for r in t.requirements if _is_known(r, cluster))) for t in terms]
    if cluster.pools:
        from reslint.model.cluster.declared_match import may_be_selected

        selects = partial(may_be_selected, cluster=cluster, is_for_pod=is_for_pod)
        pairs = list(zip(terms, known, strict=True))
        selected = tuple(g for g in cluster.groups if any(selects(g, *pair) for pair in pairs))
    else:
        selected = tuple(g for g in cluster.groups if any(t.matches(g.labels) for t in known))
    unknown = [[r for r in term.requirements if not _is_known(r, cluster)] for term in terms]
    pin = _common_pin(unknown, (*_ONE_NODE_KEYS, *cluster.zone_bound_labels))
    assumed = dict.fromkeys(r for term in unknown for r in term if r != pin)
    return EligibleNodes(
        selected,
        _tolerated(selected, tolerations),
        assumed=tuple(assumed),
        unknown_zone=pin if len({group.zone for group in selected}) > 1 else None,
        named_nodes=_named_nodes(unknown),
    )


def _can_hold(term: Selector) -> bool:
    """False where it asks for values of a label that it also rules out."""
    return all(
        any(
            all(r.matches({key: value}) for r in term.requirements if r.key == key)
            for value in values
        )
        for key, operator, values in term.requirements
        if operator == "In"
    )


def _tolerated(
    groups: tuple[NodeGroup, ...], tolerations: tuple[Toleration, ...]
) -> tuple[NodeGroup, ...]:
    return tuple(group for group in groups if not untolerated(group.taints, tolerations))


def _is_known(requirement: Requirement, cluster: Cluster) -> bool:
    key = requirement.key
    if key in cluster.label_keys:
        return True
    if key == ZONE:
        return cluster.source == "pools"
    if cluster.pools:
        from reslint.model.cluster.declared_match import is_declared_key

        return is_declared_key(key, cluster)
    return cluster.source == "pools" and key not in cluster.automatic_keys


def _with_cluster_zone_names(selection: NodeSelection, cluster: Cluster) -> NodeSelection:
    """Spell the zone with its usual key, and with the names that this cluster gives its zones."""
    aliases = cluster.zone_bound_labels - cluster.label_keys
    has_placeholders = cluster.has_placeholder_zones
    if has_placeholders:
        selection = selection.mapped(
            lambda r: r._replace(key=ZONE) if r.key in ZONE_NAME_LABELS and r.values else r
        )

    def substitutes(key: str) -> dict[str, str]:
        """For each value that is no zone's name here, the zone that stands for it."""
        used = {value for r in selection.requirements if r.key == key for value in r.values}
        if not (has_placeholders if key == ZONE else _only_lists_zones(selection, key, cluster)):
            return {}
        free = [zone for zone in cluster.zones if zone not in used]
        return dict(zip(sorted(used.difference(cluster.zones)), free, strict=False))

    def respelt(written: Requirement) -> Requirement:
        key, names = written.key, substitutes(written.key)
        values = tuple(names.get(value, value) for value in written.values)
        is_on_zone = key == ZONE or (key in aliases and any(v in cluster.zones for v in values))
        return Requirement(ZONE, written.operator, values) if is_on_zone else written

    return selection.mapped(respelt)


def _only_lists_zones(selection: NodeSelection, key: str, cluster: Cluster) -> bool:
    """Whether all that it says of zones is one list, in a cloud's label that is not described.

    A single value pins the pods instead, and every zone is tried for it.
    """
    keys = {ZONE, *cluster.zone_bound_labels}
    on_zones = {found for found in selection.requirements if found.key in keys}
    if len(on_zones) != 1 or key not in (ZONE_NAME_LABELS | ZONE_ID_LABELS) - cluster.label_keys:
        return False
    ((_, operator, values),) = on_zones
    return operator == "In" and len(set(values)) > 1 and set(values).isdisjoint(cluster.zones)


def _common_pin(terms: list[list[Requirement]], keys: tuple[str, ...]) -> Requirement | None:
    """The requirement, found in every term, for one value of a label that is bound to a zone."""
    for requirement in terms[0] if terms else ():
        key, operator, values = requirement
        pins = key in keys and operator == "In" and len(set(values)) == 1
        if pins and all(requirement in term for term in terms):
            return requirement
    return None


def _named_nodes(terms: list[list[Requirement]]) -> int | None:
    names: set[str] = set()
    for term in terms:
        naming = [set(r.values) for r in term if r.key in _ONE_NODE_KEYS and r.operator == "In"]
        if not naming:
            return None
        names |= set.intersection(*naming)
    return len(names)
