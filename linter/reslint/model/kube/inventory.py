"""The objects of a release, by kind, namespace and name."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence

from reslint.model.kube.copies import Copies
from reslint.read.document import Document

NAMESPACE_NAME = "kubernetes.io/metadata.name"
# Groups that once served these kinds. The API server refuses them; the other rules go on.
_FORMER_GROUPS = frozenset({"", "extensions", "app", "apps"})


class Inventory:
    def __init__(
        self, documents: Sequence[Document], given: Sequence[Document], namespace: str | None
    ) -> None:
        """`given` are the objects that are already in the cluster."""
        named = Counter(filter(None, (document.namespace for document in documents)))
        #: Where an object without a namespace lands.
        self.default_namespace = namespace or (named.most_common(1)[0][0] if named else "default")
        self.namespace_is_assumed = not namespace and bool(named)
        self._by_kind: dict[str, list[Document]] = defaultdict(list)
        self._by_name: dict[tuple[str, str, str], list[Document]] = defaultdict(list)
        self._by_namespace: dict[str, dict[str, list[Document]]] = {}
        for document in documents:
            self._add(document)
        # What the release brings replaces what the cluster has under the same name.
        self.given = [document for document in given if not self._namesakes(document)]
        self._given = set(self.given)
        for document in self.given:
            self._add(document)
        self._repeated: dict[Document, Copies] = {}
        for namesakes in (found for found in self._by_name.values() if len(found) > 1):
            for one in {document.group: document for document in namesakes}.values():
                if len(alike := self._namesakes(one)) > 1:
                    self._repeated |= dict.fromkeys(alike, Copies(alike))

    def _add(self, document: Document) -> None:
        self._by_kind[document.kind].append(document)
        self._by_name[document.kind, self.namespace_of(document), document.name].append(document)

    def is_given(self, document: Document) -> bool:
        """Whether it is in the cluster already, and so past admission."""
        return document in self._given

    def namespace_of(self, document: Document) -> str:
        return document.namespace or self.default_namespace

    def of_kind(self, kind: str, group: str | None = None) -> list[Document]:
        """In the order read. Give the group for a kind whose name others may use too."""
        documents = self._by_kind.get(kind, [])
        return documents if group is None else [d for d in documents if is_of_group(d, group)]

    def in_namespace(self, kind: str, namespace: str, near: Document) -> list[Document]:
        if kind not in self._by_namespace:
            self._by_namespace[kind] = defaultdict(list)
            for document in self.of_kind(kind):
                self._by_namespace[kind][self.namespace_of(document)].append(document)
        return [d for d in self._by_namespace[kind].get(namespace, ()) if self.belong(near, d)]

    def find(self, kind: str, namespace: str | None, name: str, near: Document) -> Document | None:
        """The copy nearest to `near`. The namespace is None for a cluster-wide kind."""
        if namespace is None:
            found = self._by_name.get((kind, self.default_namespace, name)) or [
                document for document in self.of_kind(kind) if document.name == name
            ]
        else:
            found = self._by_name.get((kind, namespace, name), [])
        if not found:
            return None
        copies = self._repeated.get(found[-1])
        return copies.nearest(near.path)[0] if copies else found[-1]

    def copies(self, document: Document) -> Sequence[Document]:
        """Every object of the same kind, namespace and name, itself included."""
        copies = self._repeated.get(document)
        return copies.documents if copies else self._namesakes(document)

    def are_copies(self, one: Document, other: Document) -> bool:
        return one in self._repeated and self._repeated[one] is self._repeated.get(other)

    def belong(self, user: Document, used: Document) -> bool:
        """Whether two objects are deployed together, where `prod/` and `staging/` repeat them."""
        copies, rivals = self._repeated.get(used), self._repeated.get(user)
        if copies and copies.nearest(user.path)[0] is not used:
            return False
        # An object that stands beside another copy of the user is that copy's.
        return not rivals or rivals.is_among_nearest(user, used.path)

    def _namesakes(self, document: Document) -> list[Document]:
        found = self._by_name.get((document.kind, self.namespace_of(document), document.name), [])
        return [one for one in found if one.group == document.group]

    def namespace_labels(self, namespace: str, near: Document) -> dict[str, str]:
        document = self.find("Namespace", None, namespace, near)
        written = document["metadata"]["labels"].labels if document else {}
        return written | {NAMESPACE_NAME: namespace}


def is_of_group(document: Document, group: str) -> bool:
    return document.group == group or ("." not in group and document.group in _FORMER_GROUPS)
