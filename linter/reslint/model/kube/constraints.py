"""Where a pod asks to run: node selection, spread constraints and pod affinity terms."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from reslint.read.document import Field
from reslint.record import Record
from reslint.selector import Labels, Requirement, Selector, read_requirements, read_selector

ZONE = "topology.kubernetes.io/zone"
OLD_ZONE = "failure-domain.beta.kubernetes.io/zone"
REGION = "topology.kubernetes.io/region"
HOSTNAME = "kubernetes.io/hostname"
#: Stands among a node's labels for its name, which `matchFields` and `nodeName` test.
NODE_NAME = "metadata.name"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"

# The first minor version in which each field is on by default. Before it, it is dropped.
SPREAD_POLICIES_SINCE = 26
SPREAD_KEYS_SINCE = 27
MIN_DOMAINS_SINCE = 27
AFFINITY_KEYS_SINCE = 31

#: No two pods of a workload share a value of these.
PER_POD_LABELS = frozenset({"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"})


class NodeSelection(Record):
    """Required node affinity: a node must match a term. Each has `nodeSelector` and `nodeName`."""

    terms: tuple[Selector, ...] = (Selector(),)

    def matches(self, labels: Labels) -> bool:
        return any(term.matches(labels) for term in self.terms)

    @property
    def requirements(self) -> Iterator[Requirement]:
        return (requirement for term in self.terms for requirement in term.requirements)

    def narrowed(self, requirements: tuple[Requirement, ...]) -> "NodeSelection":
        if not requirements:
            return self
        return NodeSelection(tuple(Selector(t.requirements + requirements) for t in self.terms))

    def within(self, other: "NodeSelection") -> "NodeSelection":
        """The nodes that both select."""
        narrowed = (self.narrowed(term.requirements) for term in other.terms)
        return NodeSelection(tuple(term for selection in narrowed for term in selection.terms))

    def mapped(self, change: Callable[[Requirement], Requirement]) -> "NodeSelection":
        return NodeSelection(
            tuple(Selector(tuple(map(change, t.requirements))) for t in self.terms)
        )

    def __str__(self) -> str:
        return " or ".join(map(str, self.terms)) or "an empty term"


ANY_NODE = NodeSelection()


class Spread(Record):
    """One of a pod's `topologySpreadConstraints`."""

    at: Field
    topology_key: str
    max_skew: int
    #: `DoNotSchedule`
    hard: bool
    #: As written.
    selector: Selector | None
    match_label_keys: tuple[str, ...]
    #: The pods that it counts, `matchLabelKeys` merged in; None if it counts none.
    counted: Selector | None
    #: Whether it counts the workload's other pods.
    counts_self: bool
    #: Whether the old pods of a rollout are left out of the count.
    per_revision: bool
    min_domains: int = 1
    honors_affinity: bool = True
    honors_taints: bool = False
    #: It stands for an operator's list of zones, whose number is its `min_domains`.
    is_listed: bool = False

    def tells_each_pod_apart(self, labels: Labels) -> bool:
        """Whether `matchLabelKeys` has a label whose value no two of these pods share."""
        return bool(PER_POD_LABELS.intersection(self.match_label_keys, labels))


class AffinityTerm(NamedTuple):
    """A term of pod affinity or anti-affinity."""

    at: Field
    topology_key: str
    required: bool
    #: As written.
    selector: Selector | None
    #: The pods that it matches, `matchLabelKeys` and `mismatchLabelKeys` merged in.
    matched: Selector | None
    namespaces: tuple[str, ...]
    namespace_selector: Selector | None
    #: Whether it matches the workload's other pods of the same revision.
    selects_self: bool
    #: Whether it matches the workload's pods of another revision.
    selects_other_revisions: bool

    def covers(self, namespace: str, labels: Labels) -> bool:
        """Whether it looks at the pods of the namespace that has this name and these labels."""
        by_label = self.namespace_selector
        return namespace in self.namespaces or (by_label is not None and by_label.matches(labels))


class PodIdentity(Record):
    """What a constraint needs to know about the pod that carries it."""

    labels: Labels
    revision_label: str | None
    namespace: str
    namespace_labels: Labels
    minor: int


def read_node_terms(terms: Field) -> tuple[Selector, ...]:
    """The `nodeSelectorTerms` that can match; an empty term matches no node."""
    read = (
        read_requirements(term["matchExpressions"]) + read_requirements(term["matchFields"])
        for term in terms
    )
    return tuple(Selector(requirements) for requirements in read if requirements)


def read_node_selection(node_selector: Field, affinity: Field, node_name: str) -> NodeSelection:
    if not (node_selector.value or affinity.value or node_name):
        return ANY_NODE
    named = {NODE_NAME: node_name} if node_name else {}
    common = Selector.of(node_selector.labels | named).requirements
    terms = affinity[REQUIRED]["nodeSelectorTerms"]
    alternatives = read_node_terms(terms) if terms.value else (Selector(),)
    return NodeSelection(tuple(Selector(common + term.requirements) for term in alternatives))


def read_spread(field: Field, pod: PodIdentity) -> Spread:
    selector = read_selector(field["labelSelector"])
    keys = field["matchLabelKeys"].texts if pod.minor >= SPREAD_KEYS_SINCE else ()
    counted = None if selector is None else selector.narrowed(keys, pod.labels)
    if counted is not None and not counted.requirements:
        counted = None  # The scheduler counts nothing for an empty selector.
    min_domains = field["minDomains"].integer if pod.minor >= MIN_DOMAINS_SINCE else None
    policies = pod.minor >= SPREAD_POLICIES_SINCE
    return Spread(
        at=field,
        topology_key=field["topologyKey"].text,
        max_skew=max(field["maxSkew"].integer or 1, 1),
        hard=field["whenUnsatisfiable"].text == "DoNotSchedule",
        selector=selector,
        match_label_keys=keys,
        counted=counted,
        counts_self=_matches_siblings(counted, keys, pod.labels),
        per_revision=pod.revision_label in keys,
        min_domains=max(min_domains or 1, 1),
        honors_affinity=not (policies and field["nodeAffinityPolicy"].text == "Ignore"),
        honors_taints=policies and field["nodeTaintsPolicy"].text == "Honor",
    )


def read_affinity_terms(affinity: Field, pod: PodIdentity) -> tuple[AffinityTerm, ...]:
    """The required and the preferred terms of `podAffinity` or `podAntiAffinity`."""
    if not affinity.value:
        return ()
    return (
        *(_read_term(term, True, pod) for term in affinity[REQUIRED]),
        *(_read_term(item["podAffinityTerm"], False, pod) for item in affinity[PREFERRED]),
    )


def _read_term(field: Field, required: bool, pod: PodIdentity) -> AffinityTerm:
    selector = matched = read_selector(field["labelSelector"])
    same = field["matchLabelKeys"].texts if pod.minor >= AFFINITY_KEYS_SINCE else ()
    if selector is not None and pod.minor >= AFFINITY_KEYS_SINCE:
        different = field["mismatchLabelKeys"].texts
        matched = selector.narrowed(same, pod.labels).narrowed(different, pod.labels, "NotIn")
    namespaces, by_label = field["namespaces"].texts, read_selector(field["namespaceSelector"])
    if not namespaces and by_label is None:
        namespaces = (pod.namespace,)
    in_own_namespace = pod.namespace in namespaces or (
        by_label is not None and by_label.matches(pod.namespace_labels)
    )
    on_siblings = matched if in_own_namespace else None
    other_revision = {**pod.labels, pod.revision_label or "": "(another revision)"}
    return AffinityTerm(
        at=field,
        topology_key=field["topologyKey"].text,
        required=required,
        selector=selector,
        matched=matched,
        namespaces=namespaces,
        namespace_selector=by_label,
        selects_self=_matches_siblings(on_siblings, same, pod.labels),
        selects_other_revisions=_matches_siblings(on_siblings, same, other_revision),
    )


def _matches_siblings(selector: Selector | None, keys: tuple[str, ...], labels: Labels) -> bool:
    if selector is None or any(key in PER_POD_LABELS and key in labels for key in keys):
        return False
    return selector.matches(labels)
