"""The objects of a cluster, by kind, namespace and name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from copy import copy
from typing import TYPE_CHECKING

from reslint.model.kube.hooks import is_hook
from reslint.read.document import CLUSTER_WIDE_KINDS, Document
from reslint.record import Record
from reslint.selector import Labels, SelectorIndex

if TYPE_CHECKING:
    from reslint.model.kube.limit_range import LimitRanges

NAMESPACE_NAME = "kubernetes.io/metadata.name"
# Groups that once served these kinds. The API server refuses them; the other rules go on.
_FORMER_GROUPS = frozenset({"", "extensions", "app", "apps"})
#: Whether a PodDisruptionBudget or an autoscaler is for another environment than a workload.
ApartTest = Callable[[Document, Document], bool]


class AppliedObjects(Record):
    """The objects that one release brings to a cluster."""

    documents: Sequence[Document]
    #: Those that are in the cluster already.
    given: Sequence[Document]
    #: Where an object without a namespace lands.
    namespace: str
    #: Those of its other files and environments. They count as given, unless it has its own copy.
    beside: Sequence[Document] = ()
    #: Those that belong to an alternative.
    lent: Collection[Document] = ()
    #: It runs beside every alternative.
    is_shared: bool = False
    #: Its pods serve no Service of a release that is named for another environment.
    named_for: str | None = None


class Inventory:
    """The objects that the API server holds once some releases have been applied."""

    def __init__(self, releases: Sequence[AppliedObjects], apart: ApartTest | None = None) -> None:
        self._apart = apart
        self._release_of = {
            document: index
            for index, release in enumerate(releases)
            for document in (*release.given, *release.beside, *release.documents)
        }
        self._namespaces = [release.namespace for release in releases]
        #: The release that `is_given` speaks for; None for all of them.
        self._viewer: int | None = None
        # As with kubectl apply, a later object replaces an earlier one of the same name.
        own = {self._key(d): d for release in releases for d in release.documents}
        given = (document for release in releases for document in (*release.given, *release.beside))
        kept = {key: document for document in given if (key := self._key(document)) not in own}
        self.own, self.given = list(own.values()), list(kept.values())
        self._given = set(self.given)
        self._lent = {document for release in releases for document in release.lent}
        self._are_shared = [release.is_shared for release in releases]
        self._named_for = [release.named_for for release in releases]
        self._keys = own.keys() | kept.keys()
        self._by_kind: dict[str, list[Document]] = defaultdict(list)
        self._by_name: dict[tuple[str, str | None, str], Document] = {}
        self._by_namespace: dict[tuple[str, str], list[Document]] = defaultdict(list)
        for document in (*self.own, *self.given):
            kind, namespace, name = document.kind, self.namespace_of(document), document.name
            self._by_kind[kind].append(document)
            self._by_namespace[kind, namespace].append(document)
            self._by_name[kind, namespace, name] = self._by_name[kind, None, name] = document
        self._by_claim_ref: dict[tuple[str, str], Document] = {}
        for volume in self.of_kind("PersistentVolume"):
            claim = volume["spec"]["claimRef"]
            self._by_claim_ref.setdefault((claim["namespace"].text, claim["name"].text), volume)
        self._limit_ranges: dict[str, LimitRanges] = {}
        self._services: dict[str, SelectorIndex[Document]] = {}
        # Each copy of a Namespace adds its labels and annotations to those of the earlier ones.
        self._namespace_labels: dict[str, dict[str, str]] = {}
        self._namespace_annotations: dict[str, dict[str, str]] = {}
        for document in _namespace_copies(releases):
            name, metadata = document.name, document["metadata"]
            self._namespace_labels.setdefault(name, {}).update(metadata["labels"].labels)
            self._namespace_annotations.setdefault(name, {}).update(metadata["annotations"].labels)

    def _key(self, document: Document) -> Hashable:
        key = object_key(document, self.default_namespace_of(document))
        return (key, self.release_of(document)) if is_one_off(document) else key

    def seen_by(self, release: int) -> Inventory:
        """The same objects, of which those of the other releases count as given."""
        view = copy(self)
        view._viewer = release
        return view

    def release_of(self, document: Document) -> int:
        """Return the index of the release that brings it."""
        return self._release_of.get(document, self._viewer or 0)

    def holds(self, document: Document) -> bool:
        """Whether it has an object of the same kind, namespace and name."""
        return self._key(document) in self._keys

    def is_given(self, document: Document) -> bool:
        """Whether it is in the cluster already, and so past admission and not to be judged."""
        return document in self._given or self._viewer not in (None, self.release_of(document))

    def may_serve(self, workload: Document, service: Document) -> bool:
        """False where they belong to alternatives, which share a cluster only for its room."""
        named = self._named_for[self.release_of(service)]
        if named and self._named_for[self.release_of(workload)] not in (None, named):
            return False
        if workload in self._lent or service not in self._lent:
            return (workload in self._lent) == (service in self._lent)
        return self.is_shared(workload) or self.release_of(workload) == self.release_of(service)

    def may_protect(self, protector: Document, workload: Document) -> bool:
        """False where a PodDisruptionBudget or an autoscaler is named for another environment."""
        return not (self._apart and self._apart(protector, workload))

    def is_shared(self, document: Document) -> bool:
        """Whether its release runs beside every alternative, those that lend their pods too."""
        return self._are_shared[self.release_of(document)]

    def default_namespace_of(self, document: Document) -> str:
        """Return the namespace of the release that brings it."""
        return self._namespaces[self.release_of(document)]

    def namespace_of(self, document: Document) -> str:
        return document.namespace or self.default_namespace_of(document)

    def of_kind(self, kind: str, group: str | None = None) -> list[Document]:
        """In the order read. Give the group for a kind whose name others may use too."""
        documents = self._by_kind.get(kind, [])
        return documents if group is None else [d for d in documents if is_of_group(d, group)]

    def in_namespace(self, kind: str, namespace: str) -> list[Document]:
        return self._by_namespace.get((kind, namespace), [])

    def find(self, kind: str, namespace: str | None, name: str) -> Document | None:
        """The namespace is None for a cluster-wide kind."""
        return self._by_name.get((kind, namespace, name))

    def volume_reserved_for(self, claim: Document) -> Document | None:
        """Return the PersistentVolume whose `claimRef` names this PersistentVolumeClaim."""
        named = self._by_claim_ref.get((self.namespace_of(claim), claim.name))
        return named or self._by_claim_ref.get(("", claim.name))

    def services_selecting(self, namespace: str, labels: Labels) -> list[Document]:
        """The written Services, for what is worked out before `Release.services` can be."""
        if namespace not in self._services:
            services = self.in_namespace("Service", namespace)
            selectors = ((service["spec"]["selector"].labels, service) for service in services)
            self._services[namespace] = SelectorIndex(selectors)
        return self._services[namespace].selecting(labels)

    def limit_ranges(self, namespace: str) -> LimitRanges | None:
        documents = self.in_namespace("LimitRange", namespace)
        if documents and namespace not in self._limit_ranges:
            from reslint.model.kube.limit_range import read_limit_ranges

            self._limit_ranges[namespace] = read_limit_ranges(documents)
        return self._limit_ranges.get(namespace)

    def namespace_labels(self, namespace: str) -> dict[str, str]:
        return self._namespace_labels.get(namespace, {}) | {NAMESPACE_NAME: namespace}

    def namespace_annotations(self, namespace: str) -> dict[str, str]:
        return self._namespace_annotations.get(namespace, {})

    @property
    def default_namespace(self) -> str:
        """Where an object without a namespace lands."""
        return self._namespaces[self._viewer or 0]


def object_key(document: Document, default_namespace: str) -> tuple[str, str, str, str]:
    """Equal for two documents that define the same object."""
    namespace = "" if document.kind in CLUSTER_WIDE_KINDS else default_namespace
    return document.group, document.kind, document.namespace or namespace, document.name


def is_one_off(document: Document) -> bool:
    """Whether it is a Job or a Pod that does not hold its name against another release's."""
    is_task = document.kind in ("Job", "Pod")
    return is_task and (not document["metadata"]["name"] or is_hook(document))


def _namespace_copies(releases: Sequence[AppliedObjects]) -> list[Document]:
    """Return the Namespaces in the order applied. Within a file, the last copy replaces all."""

    def last_copies(documents: Sequence[Document]) -> Iterable[Document]:
        return {(d.path, d.name): d for d in documents if d.kind == "Namespace"}.values()

    given: list[Document] = []
    applied: list[Document] = []
    for release in releases:
        given += last_copies([*release.given, *release.beside])
        applied += last_copies(release.documents)
    return given + applied


def is_of_group(document: Document, group: str) -> bool:
    return document.group == group or ("." not in group and document.group in _FORMER_GROUPS)
