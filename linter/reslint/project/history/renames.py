"""Follows an object from one revision to the next, when its target, file or namespace is new."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import NamedTuple

from reslint.engine.identity import Fingerprints, ObjectIdentity, document_of, object_id
from reslint.engine.releases import ReleaseSet
from reslint.engine.result import ObjectId, ReportedFinding
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document
from reslint.sources.config import Config


class IndexedObject(NamedTuple):
    """One object of a revision, with what it may be recognised by in another."""

    identity: ObjectIdentity
    #: For a plain manifest, its file as a fingerprint would name it.
    file: str | None
    #: Those of its target's name and paths, by which `prod` finds `prod` again.
    words: frozenset[str]
    document: Document
    is_workload: bool

    @property
    def name(self) -> tuple[str | None, str]:
        """With its kind, unless it is a workload: a Deployment may become a Rollout."""
        kind, _, name = self.identity.object
        return None if self.is_workload else kind, name


class RevisionObjects:
    """The objects of one revision, by their identity and by where they stand."""

    def __init__(self, release_set: ReleaseSet, config: Config) -> None:
        self.fingerprints = fingerprints = Fingerprints(config)
        self.by_identity: dict[ObjectIdentity, IndexedObject] = {}
        self._by_path: dict[tuple[str | None, ObjectId, str | None], IndexedObject] = {}
        for source, release, _, _ in release_set.releases:
            target = source.target
            label = [target.name, target.folder, *target.extra_inputs]
            subjects: list[Workload | Document] = [*release.workloads, *release.documents]
            for subject in subjects:
                document, identity = document_of(subject), fingerprints.identity(subject, release)
                assert document is not None
                is_plain = not source.target.is_rendered and document.path != "-"
                file = fingerprints.portable(document.path) if is_plain else None
                words = frozenset(re.findall(r"[^\W_]+", " ".join(filter(None, [*label, file]))))
                indexed = IndexedObject(identity, file, words, document, subject is not document)
                key = target.name, object_id(subject, release), identity.file and document.path
                self._by_path[key] = self.by_identity.setdefault(identity, indexed)

    def at(self, target: str | None, about: ObjectId, path: str) -> IndexedObject | None:
        return self._by_path.get((target, about, None)) or self._by_path.get((target, about, path))

    def of(self, finding: ReportedFinding) -> IndexedObject | None:
        path = finding.workload.document.path if finding.workload else finding.location.path
        return self.at(finding.target, finding.object, path)

    def successors(self, later: RevisionObjects) -> dict[ObjectIdentity, ObjectIdentity]:
        """What each copy of an object is now. One that is gone may have become one that is new."""
        gone, arrived, found = dict(self.by_identity), dict(later.by_identity), {}
        for key in _SHARED:
            for old, new in _likeliest_first(gone.values(), arrived.values(), key):
                if old.identity in gone and new.identity in arrived:
                    found[gone.pop(old.identity).identity] = arrived.pop(new.identity).identity
        return found


#: What an object may share with its earlier self, the surest first.
_SHARED: tuple[Callable[[IndexedObject], Hashable], ...] = (
    lambda indexed: (indexed.identity.target, indexed.file, indexed.name, indexed.identity.object),
    lambda indexed: (indexed.identity.target, indexed.file, indexed.name),
    lambda indexed: indexed.identity.object,
    lambda indexed: indexed.name,
)


def _likeliest_first(
    before: Iterable[IndexedObject],
    now: Iterable[IndexedObject],
    key: Callable[[IndexedObject], Hashable],
) -> Iterator[tuple[IndexedObject, IndexedObject]]:
    groups: dict[Hashable, tuple[list[IndexedObject], list[IndexedObject]]] = {}
    for side, objects in enumerate((before, now)):
        for indexed in objects:
            groups.setdefault(key(indexed), ([], []))[side].append(indexed)
    for olds, news in groups.values():
        pairs = [(old, new) for old in olds for new in news if _may_be_same(old, new)]
        yield from sorted(pairs, key=_likeness, reverse=True) if len(pairs) > 1 else pairs


def _may_be_same(old: IndexedObject, new: IndexedObject) -> bool:
    """One name in two places, each with a namespace of its own, is two teams' objects."""
    namespaces = {indexed.identity.object.namespace for indexed in (old, new)} - {None, "default"}
    return len(namespaces) < 2 or (old.identity.target, old.file) == (new.identity.target, new.file)


def _likeness(pair: tuple[IndexedObject, IndexedObject]) -> tuple[bool, float, bool]:
    """Names count before content: a shrunk `prod` may be identical to `staging`."""
    old, new = pair
    shared = len(old.words & new.words) / (len(old.words | new.words) or 1)
    is_same_target = old.identity.target == new.identity.target
    return is_same_target, shared, old.document.data == new.document.data
