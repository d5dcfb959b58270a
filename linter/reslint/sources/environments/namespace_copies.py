"""Which copies of a Namespace bear on an environment, where several files define it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache
from itertools import zip_longest

from reslint.read.document import Document
from reslint.sources.environments.path_names import Copies, ObjectName, PathNames

_ENFORCE = "pod-security.kubernetes.io/enforce"
_NODE_SELECTOR = "/node-selector"
_STRICTNESS = {"baseline": 1, "restricted": 2}


class NamespaceCopies:
    """The copies of each Namespace of a target."""

    def __init__(self, copies: Copies, paths: PathNames) -> None:
        self._paths = paths
        self._namespaces = {
            name.name: _strictest_last(same)
            for name, same in copies.items()
            if name.kind == "Namespace"
        }
        self._copies_by_word = cache(self._index_copies)

    def added_to(
        self, beside: list[Document], documents: list[Document], repeated: frozenset[ObjectName]
    ) -> list[Document]:
        """Return `beside` with the copies of the Namespaces that add up: those of no rival.

        `documents` are the environment's own, and `repeated` its workloads that have other copies.
        """
        own = {d.name for d in documents if d.kind == "Namespace"}
        seen = {d.name: d for d in (*beside, *documents) if d.kind == "Namespace"}
        paths = {document.path for document in documents}
        names = {name for path in paths for name in self._paths.names[path]}
        has_stage = any(self._paths.stages[path] for path in paths)
        found = [document for document in beside if document.kind != "Namespace"]
        for name, last in seen.items():
            by_word, every = self._copies_by_word(name, repeated, has_stage), self._namespaces[name]
            near = (entry for word in (None, *names) for entry in by_word.get(word, ()))
            copies = [every[index] for index, words in sorted(near) if words <= names]
            if name in own:
                found += (copy for copy in copies if copy is not last)
            else:
                found += copies or [last]
        return found

    def _index_copies(
        self, namespace: str, repeated: frozenset[ObjectName], has_stage: bool
    ) -> dict[str | None, list[tuple[int, set[str]]]]:
        """Return the place of each copy, and the words that make it a rival's, by one of those.

        It is no rival's to an environment that is named by all of these words too.
        """
        by_word: dict[str | None, list[tuple[int, set[str]]]] = defaultdict(list)
        applied_later: set[Hashable] = set()
        for index, copy in reversed(list(enumerate(self._namespaces[namespace]))):
            words = {
                word
                for word in self._paths.names[copy.path]
                if (has_stage and word in self._paths.stages[copy.path])
                or not repeated.isdisjoint(self._paths.told_apart.get(word, ()))
            }
            # One whose every key a later copy sets again adds nothing.
            if not applied_later.issuperset(keys := _keys_of(copy)):
                by_word[min(words, default=None)].append((index, words))
                applied_later.update(() if words else keys)
        return by_word


def _strictest_last(namespaces: list[Document]) -> list[Document]:
    """Return each file's last copy of a Namespace. Any may be applied last, so the strictest is."""
    return sorted(
        {copy.path: copy for copy in namespaces}.values(),
        key=lambda copy: _STRICTNESS.get(copy["metadata"]["labels"].labels.get(_ENFORCE, ""), 0),
    )


def _keys_of(namespace: Document) -> list[Hashable]:
    """Return what a copy of a Namespace sets. Each value of a node selector is tried, so counts."""
    metadata = namespace["metadata"]
    annotations = metadata["annotations"].labels.items()
    annotated = ((key, key.endswith(_NODE_SELECTOR) and value) for key, value in annotations)
    return [None, *metadata["labels"].labels, *annotated]


def other_node_selectors(beside: list[Document], own: list[Document]) -> Iterator[list[Document]]:
    """Yield the copies of Namespaces that pin pods elsewhere if they are applied last."""

    def selectors(copy: Document) -> dict[str, str]:
        annotations = copy["metadata"]["annotations"].labels
        return {key: value for key, value in annotations.items() if key.endswith(_NODE_SELECTOR)}

    settled = {(d.name, key) for d in own if d.kind == "Namespace" for key in selectors(d)}
    by_key: dict[tuple[str, str], dict[str, Document]] = defaultdict(dict)
    for copy in (document for document in reversed(beside) if document.kind == "Namespace"):
        for key, value in selectors(copy).items():
            by_key[copy.name, key].setdefault(value, copy)
    replaced: dict[str, list[Document]] = defaultdict(list)
    for (name, key), by_value in by_key.items():
        if (name, key) not in settled:
            replaced[name] += list(by_value.values())[1:]
    return (list(filter(None, copies)) for copies in zip_longest(*replaced.values()))
