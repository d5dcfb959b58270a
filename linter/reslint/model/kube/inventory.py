"""The objects of a release, by kind, namespace and name."""

from collections import defaultdict
from collections.abc import Sequence

from reslint.read.document import Document

NAMESPACE_NAME = "kubernetes.io/metadata.name"
# Groups that once served these kinds. The API server refuses them; the other rules go on.
_FORMER_GROUPS = frozenset({"", "extensions", "app", "apps"})


class Inventory:
    """The objects that the API server holds once a release has been applied."""

    def __init__(
        self, documents: Sequence[Document], given: Sequence[Document], default_namespace: str
    ) -> None:
        """`given` are the objects that are already in the cluster."""
        #: Where an object without a namespace lands.
        self.default_namespace = default_namespace
        # As with kubectl apply, a later object replaces an earlier one of the same name.
        own = {self._key(document): document for document in documents}
        kept = {key: document for document in given if (key := self._key(document)) not in own}
        self.own, self.given = list(own.values()), list(kept.values())
        self._given = set(self.given)
        self._keys = own.keys() | kept.keys()
        self._by_kind: dict[str, list[Document]] = defaultdict(list)
        self._by_name: dict[tuple[str, str | None, str], Document] = {}
        self._by_namespace: dict[tuple[str, str], list[Document]] = defaultdict(list)
        for (_, kind, namespace, name), document in (own | kept).items():
            self._by_kind[kind].append(document)
            self._by_namespace[kind, namespace].append(document)
            self._by_name[kind, namespace, name] = self._by_name[kind, None, name] = document

    def _key(self, document: Document) -> tuple[str, str, str, str]:
        return document.group, document.kind, self.namespace_of(document), document.name

    def holds(self, document: Document) -> bool:
        """Whether it has an object of the same kind, namespace and name."""
        return self._key(document) in self._keys

    def is_given(self, document: Document) -> bool:
        """Whether it is in the cluster already, and so past admission."""
        return document in self._given

    def namespace_of(self, document: Document) -> str:
        return document.namespace or self.default_namespace

    def of_kind(self, kind: str, group: str | None = None) -> list[Document]:
        """In the order read. Give the group for a kind whose name others may use too."""
        documents = self._by_kind.get(kind, [])
        return documents if group is None else [d for d in documents if is_of_group(d, group)]

    def in_namespace(self, kind: str, namespace: str) -> list[Document]:
        return self._by_namespace.get((kind, namespace), [])

    def find(self, kind: str, namespace: str | None, name: str) -> Document | None:
        """The namespace is None for a cluster-wide kind."""
        return self._by_name.get((kind, namespace, name))

    def namespace_labels(self, namespace: str) -> dict[str, str]:
        document = self.find("Namespace", None, namespace)
        written = document["metadata"]["labels"].labels if document else {}
        return written | {NAMESPACE_NAME: namespace}


def is_of_group(document: Document, group: str) -> bool:
    return document.group == group or ("." not in group and document.group in _FORMER_GROUPS)
