"""The nodes and the pods of a running cluster."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from msgspec import Struct

from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.kube.classes import add_namespace_selector
from reslint.model.kube.constraints import (
    NODE_NAME,
    REQUIRED,
    AffinityTerm,
    NodeSelection,
    PodIdentity,
    read_affinity_terms,
    read_node_selection,
)
from reslint.model.kube.pod import Pod, PodFields, read_pod
from reslint.model.kube.resources import NO_RESOURCES
from reslint.model.release import Release
from reslint.read.document import Document
from reslint.selector import LabelIndex, Labels, Selector
from reslint.validate.syntax import label_value

_MIRROR = "kubernetes.io/config.mirror"


#: In a snapshot, each group is one Node.
LiveNode = NodeGroup


class OwnerReference(NamedTuple):
    """An entry of `metadata.ownerReferences`."""

    api_version: str
    kind: str
    name: str


class LivePod(Struct, eq=False):
    """A Pod of a snapshot."""

    document: Document
    namespace: str
    name: str
    labels: Labels
    owner: OwnerReference | None
    #: Empty until it is scheduled.
    node_name: str
    #: None too where the snapshot lacks it.
    node: LiveNode | None
    is_terminating: bool
    #: Its own Ready condition, which stays true for a while after its node has died.
    says_ready: bool

    @property
    def is_ready(self) -> bool:
        return self.says_ready and self.node is not None and self.node.is_ready

    @property
    def why_not_ready(self) -> str:
        """Why it is not ready, in words that follow its name."""
        if not self.node_name:
            return "has no node"
        if self.node is None:
            return f"is on {self.node_name}, which the snapshot lacks"
        if not self.node.is_ready:
            return f"is on {self.node_name}, which is not Ready"
        return "is terminating" if self.is_terminating else "is not Ready"

    @property
    def stays_on_its_node(self) -> bool:
        """A DaemonSet's pod or a static one, which a drain leaves alone."""
        is_mirror = bool(self.document["metadata"]["annotations"][_MIRROR])
        return is_mirror or (self.owner is not None and self.owner.kind in ("DaemonSet", "Node"))

    @property
    def controller(self) -> OwnerReference | None:
        """The owner that Kubernetes heeds. A reference without a uid was written by hand."""
        references = self.document["metadata"]["ownerReferences"]
        is_heeded = any(ref["controller"].value is True or not ref["uid"] for ref in references)
        return self.owner if is_heeded else None

    @property
    def runs_to_completion(self) -> bool:
        ends = self.document["spec"]["restartPolicy"].text in ("Never", "OnFailure")
        return ends or (self.owner is not None and self.owner.kind == "Job")


class Snapshot:
    """The objects that `kubectl get` printed, with the pods indexed by node and by label."""

    def __init__(self, release: Release, cluster: Cluster) -> None:
        self.release, self.inventory, self.cluster = release, release.inventory, cluster
        self.nodes = {node.name: node for node in cluster.groups}
        self.zones = sorted({node.zone for node in self.nodes.values() if node.zone})
        #: The pods that have not finished.
        self.pods: list[LivePod] = []
        #: By namespace. Budgets still select them.
        self.finished: dict[str, list[LivePod]] = defaultdict(list)
        for pod in map(self._read_pod, self.inventory.of_kind("Pod", "")):
            has_ended = pod.document["status"]["phase"].text in ("Succeeded", "Failed")
            (self.finished[pod.namespace] if has_ended else self.pods).append(pod)
        self.pods_on: dict[str, list[LivePod]] = defaultdict(list)
        for pod in self.pods:
            self.pods_on[pod.node_name].append(pod)
        self.namespace_labels = cache(self.inventory.namespace_labels)
        self._specs: dict[LivePod, Pod] = {}

    @cached_property
    def is_zoned(self) -> bool:
        """Whether it has several zones, or is what a pool scaled to zero leaves of several."""
        if len(self.zones) != 1:
            return bool(self.zones)
        settings = self.release.settings
        profile, pools = settings.profile, settings.cluster.pools
        meant = {pool["zone"].text for pool in pools} if pools else set(profile.zones)
        return len(meant) > 1 and (
            self.zones[0] in meant or (profile.placeholder_zones and not pools)
        )

    def shows(self, document: Document) -> bool:
        """False for an owner that is known only from its pods."""
        return self.inventory.holds(document)

    def select(self, namespace: str, selector: Selector | None) -> tuple[LivePod, ...]:
        index = self.by_namespace.get(namespace)
        return () if index is None or selector is None else index.select(selector)

    def matches(self, term: AffinityTerm, pod: LivePod) -> bool:
        is_covered = term.covers(pod.namespace, self.namespace_labels(pod.namespace))
        return is_covered and term.matched is not None and term.matched.matches(pod.labels)

    def matching(self, term: AffinityTerm) -> Iterator[LivePod]:
        for name in term.namespaces if term.namespace_selector is None else self.by_namespace:
            if term.covers(name, self.namespace_labels(name)):
                yield from self.select(name, term.matched)

    @cached_property
    def anti_affinity(self) -> list[tuple[AffinityTerm, list[LivePod]]]:
        """Each distinct required anti-affinity term, with the pods that carry it."""
        terms: dict[object, tuple[AffinityTerm, list[LivePod]]] = {}
        for pod in self.pods:
            written = pod.document["spec"]["affinity"]["podAntiAffinity"]
            if written[REQUIRED].value:
                for term in read_affinity_terms(written, self.identity(pod)):
                    if term.required:
                        terms.setdefault(term[1:], (term, []))[1].append(pod)
        return list(terms.values())

    @cached_property
    def by_namespace(self) -> dict[str, LabelIndex[LivePod]]:
        indexes: dict[str, LabelIndex[LivePod]] = defaultdict(LabelIndex)
        for pod in self.pods:
            indexes[pod.namespace].add(pod.labels, pod)
        return indexes

    def identity(self, pod: LivePod) -> PodIdentity:
        labels = self.namespace_labels(pod.namespace)
        return PodIdentity(pod.labels, None, pod.namespace, labels, self.release.settings.minor)

    def spec_of(self, pod: LivePod) -> Pod:
        """A pod's spec as its replacement would have it: not yet bound to a node."""
        if pod not in self._specs:
            fields = PodFields.of(pod.document["spec"], pod.document["metadata"]["labels"])
            spec = self._specs[pod] = read_pod(fields, self.identity(pod), NO_RESOURCES)
            spec.node_selection = _node_selection(fields)
            add_namespace_selector(spec, pod.namespace, self.inventory)
        return self._specs[pod]

    def _read_pod(self, document: Document) -> LivePod:
        metadata, node_name = document["metadata"], document["spec"]["nodeName"].text
        is_terminating = bool(metadata["deletionTimestamp"])
        return LivePod(
            document,
            self.release.namespace_of(document),
            document.name,
            metadata["labels"].labels,
            owner_of(document),
            node_name,
            self.nodes.get(node_name) if node_name else None,
            is_terminating,
            says_ready=not is_terminating and _has_ready_condition(document),
        )


def _node_selection(fields: PodFields) -> NodeSelection:
    """Without its nodeName. A term that the scheduler cannot parse matches no node."""
    required = fields.node_affinity[REQUIRED]
    if required and not required["nodeSelectorTerms"].value:
        return NodeSelection(())

    def is_valid(term: Selector) -> bool:
        on_labels = (each for each in term.requirements if each.key != NODE_NAME)
        return not any(label_value(value) for each in on_labels for value in each.values)

    selection = read_node_selection(fields.node_selector, fields.node_affinity, "")
    terms = tuple(filter(is_valid, selection.terms))
    return selection if terms == selection.terms else NodeSelection(terms)


def owner_of(document: Document) -> OwnerReference | None:
    """An object's controller; failing that, an owner that does not say whether it is one."""
    references = list(document["metadata"]["ownerReferences"])
    controllers = [ref for ref in references if ref["controller"].value is True]
    for ref in controllers or (ref for ref in references if not ref["controller"]):
        if ref["kind"].text and ref["name"].text:
            return OwnerReference(ref["apiVersion"].text, ref["kind"].text, ref["name"].text)
    return None


def _has_ready_condition(pod: Document) -> bool:
    conditions = (entry for entry in pod["status"]["conditions"] if entry["type"].text == "Ready")
    return any(entry["status"].as_written.lower() == "true" for entry in conditions)
