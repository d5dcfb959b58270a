"""Follows an object from one revision to the next, when its name, kind or place is new."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from functools import cache, partial
from hashlib import sha256
from itertools import groupby, takewhile
from typing import NamedTuple

from msgspec import Struct

from reslint.engine.fingerprint import ObjectId, ObjectIdentity
from reslint.engine.identity import Fingerprints, document_of, object_id
from reslint.engine.releases import ReleaseSet
from reslint.engine.result import ReportedFinding
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload, WorkloadType
from reslint.read.document import Document
from reslint.sources.config import Config
from reslint.sources.source import Target

#: What people append to a name when they make the object again.
_GENERATION = r"(?:-(?:v\d+|new|next|old|blue|green))+$"
#: More look-alikes than this cannot be told apart, and would take quadratic time.
_MOST_PAIRS = 2500


class Traits(NamedTuple):
    """What a renamed object may be recognised by. The digests hold nothing of a Secret."""

    #: A digest of a workload's images without their tags, of a Service's workloads, or of a `spec`.
    content: str = ""
    #: A digest of the programs that its containers start.
    command: str = ""
    #: The Services that select it.
    services: tuple[str, ...] = ()
    #: Its containers and claims, whose names fingerprints hold.
    parts: tuple[str, ...] = ()


class IndexedObject(Struct, eq=False):
    """One object of a revision, with what it may be recognised by in another."""

    identity: ObjectIdentity
    #: What its target is called today.
    target: str | None
    #: For a plain manifest, its file as a fingerprint would name it.
    file: str | None
    #: Those of its target's name and paths, by which `prod` finds `prod` again.
    words: frozenset[str]
    is_workload: bool
    #: They are worked out only when they are asked for.
    traits: Callable[[], Traits]
    #: None for an object that a baseline records.
    document: Document | None = None

    @property
    def name(self) -> str:
        return self.identity.object.name

    @property
    def kind(self) -> str | None:
        """None for any workload: a Deployment may become a Rollout."""
        return None if self.is_workload else self.identity.object.kind

    @property
    def stem(self) -> tuple[str, ...]:
        """The words of its name, without such endings as `-v2`."""
        return tuple(re.sub(_GENERATION, "", self.name).split("-"))


_Pair = tuple[IndexedObject, IndexedObject]


def words_in(*texts: str | None) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", " ".join(filter(None, texts))))


def switched_off(release: Release) -> list[Workload]:
    """Return the workloads that are scaled to 0, and so are not judged."""
    return [w for w in release.skipped if w.type is WorkloadType.SCALABLE and w.is_switched_off]


class RevisionObjects:
    """The objects of one revision, by their identity and by where they stand."""

    def __init__(self, release_set: ReleaseSet, config: Config) -> None:
        self.fingerprints = Fingerprints(config)
        self.by_identity: dict[ObjectIdentity, IndexedObject] = {}
        self._by_path: dict[tuple[str | None, ObjectId, str | None], IndexedObject] = {}
        for source, release, _, _ in release_set.releases:
            for workload in (*release.workloads, *switched_off(release)):
                self._add(workload, release, source.target)
            for document in release.documents:
                self._add(document, release, source.target)

    def _add(self, subject: Workload | Document, release: Release, target: Target) -> None:
        document, identity = document_of(subject), self.fingerprints.identity(subject, release)
        assert document is not None
        if identity not in self.by_identity:
            is_plain = not target.is_rendered and document.path != "-"
            file = self.fingerprints.portable(document.path) if is_plain else None
            words = words_in(target.name, target.folder, *target.extra_inputs, file)
            traits = partial(_traits, subject, release)
            self.by_identity[identity] = IndexedObject(
                identity, target.name, file, words, subject is not document, traits, document
            )
        key = target.name, object_id(subject, release), identity.file and document.path
        self._by_path[key] = self.by_identity[identity]

    def at(self, target: str | None, about: ObjectId, path: str) -> IndexedObject | None:
        return self._by_path.get((target, about, None)) or self._by_path.get((target, about, path))

    def of(self, finding: ReportedFinding) -> IndexedObject | None:
        path = finding.workload.document.path if finding.workload else finding.location.path
        return self.at(finding.target, finding.object, path)


def successors(
    before: Iterable[IndexedObject], now: Iterable[IndexedObject], *, may_guess: bool = True
) -> dict[IndexedObject, IndexedObject]:
    """Return what each copy of an object is now. One that is gone may have become one that is new.

    `may_guess`: pair objects even where another pair is just as likely.
    """
    gone, arrived = dict.fromkeys(before), dict.fromkeys(now)
    found: dict[IndexedObject, IndexedObject] = {}
    _follow_a_renamed_target(gone, arrived)
    for key, is_possible in _clues(cache(lambda indexed: indexed.traits())):
        for pairs in _groups(gone, arrived, key) if gone and arrived else ():
            possible = [pair for pair in pairs if is_possible(*pair)]
            for equals in _likeliest_first(possible):
                taken = _take_pairs(equals, gone, arrived)
                found.update(pair for pair, is_sure in taken if is_sure or may_guess)
    return found


def _take_pairs(
    equals: list[_Pair], gone: dict[IndexedObject, None], arrived: dict[IndexedObject, None]
) -> Iterator[tuple[_Pair, bool]]:
    """Take each pair that is still free out of both sides, and tell whether it had no rival."""
    free = [(old, new) for old, new in equals if old in gone and new in arrived]
    suitors = Counter(indexed for pair in free for indexed in pair)
    for old, new in free:
        if old in gone and new in arrived:
            del gone[old], arrived[new]
            yield (old, new), suitors[old] == suitors[new] == 1


def _follow_a_renamed_target(
    before: Collection[IndexedObject], now: Collection[IndexedObject]
) -> None:
    """Where one target goes and one comes, they are taken for the same."""
    earlier, present = ({each.target for each in side} - {None} for side in (before, now))
    if len(left := earlier - present) == len(came := present - earlier) == 1:
        for indexed in (each for each in before if each.target in left):
            (indexed.target,) = came


def names_alike(name: str, old: str, new: str) -> set[str]:
    """Return a name, and what the change of prefix or suffix from `old` to `new` makes of it."""
    start, end = _same_start(old, new), _same_start(old[::-1], new[::-1])
    prefix, suffix = old[: len(old) - end], old[start:]
    return {
        name,
        new[: len(new) - end] + name.removeprefix(prefix) if end else name,
        name.removesuffix(suffix) + new[start:] if start else name,
    }


def _same_start(text: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, text, other))))


def _clues(
    traits: Callable[[IndexedObject], Traits],
) -> list[tuple[Callable[[IndexedObject], Hashable], Callable[..., bool]]]:
    """Return what an object may share with its earlier self, the surest first.

    Each is a key that is None where it does not apply, and a further test of a pair.
    """

    def content(indexed: IndexedObject, *more: Hashable) -> Hashable:
        return (indexed.kind, digest, *more) if (digest := traits(indexed).content) else None

    def is_renamed(old: IndexedObject, new: IndexedObject) -> bool:
        """One image may run several programs, such as a server and its workers."""
        is_alike = traits(old).command == traits(new).command or _has_affix(old, new)
        return is_alike and _may_have_moved(old, new)

    def behind(indexed: IndexedObject) -> Hashable:
        services = traits(indexed).services
        return (indexed.target, indexed.identity.object.namespace, services) if services else None

    return [
        (lambda i: (i.target, i.file, i.identity.object), _may_have_moved),
        (lambda i: (i.target, i.file, i.kind, i.name), _may_have_moved),
        (lambda i: (i.target, i.identity.object), _may_have_moved),
        (lambda i: i.identity.object, _may_have_moved),
        (lambda i: (i.kind, i.name), _may_have_moved),
        (lambda i: content(i, i.name), lambda old, new: bool(old.target and new.target)),
        (lambda i: content(i, i.target, i.stem), is_renamed),
        (lambda i: content(i, i.target, i.stem[-2:]), is_renamed),
        (lambda i: content(i, i.target, i.stem[-1:]), is_renamed),
        (lambda i: content(i, i.target, i.stem[:2]), is_renamed),
        (behind, _may_have_moved),
        (lambda i: content(i, i.target), is_renamed),
        (lambda i: (i.target, i.kind, i.stem[-1].rstrip("0123456789")), _is_prefixed),
        (lambda i: (i.target, i.kind, i.stem[-2:]) if i.stem[2:] else None, _may_have_moved),
        (lambda i: content(i, i.stem[-1:]), is_renamed),
        (content, lambda old, new: _has_affix(old, new) and _may_have_moved(old, new)),
    ]


def _groups(
    before: Iterable[IndexedObject],
    now: Iterable[IndexedObject],
    key: Callable[[IndexedObject], Hashable],
) -> Iterator[list[_Pair]]:
    groups: dict[Hashable, tuple[list[IndexedObject], list[IndexedObject]]] = {}
    for side, objects in enumerate((before, now)):
        for indexed in objects:
            groups.setdefault(key(indexed), ([], []))[side].append(indexed)
    groups.pop(None, None)
    for olds, news in groups.values():
        if 0 < len(olds) * len(news) <= _MOST_PAIRS or _is_one_name(olds, news):
            yield [(old, new) for old in olds for new in news]


def _is_one_name(olds: list[IndexedObject], news: list[IndexedObject]) -> bool:
    """The copies of one object are paired however many environments there are."""
    return bool(olds and news) and len({indexed.name for indexed in (*olds, *news)}) == 1


def _likeliest_first(pairs: list[_Pair]) -> list[list[_Pair]]:
    """Return the pairs in groups of equally likely ones."""
    if len(pairs) < 2:
        return [pairs]
    return [
        list(same) for _, same in groupby(sorted(pairs, key=_likeness, reverse=True), _likeness)
    ]


def _likeness(pair: _Pair) -> tuple[bool, float, float, bool]:
    """Names count before content: a shrunk `prod` may be identical to `staging`."""
    old, new = pair
    is_identical = bool(old.document and new.document and old.document.data == new.document.data)
    in_name = _shared(words_in(old.name), words_in(new.name))
    return old.target == new.target, in_name, _shared(old.words, new.words), is_identical


def _shared(words: frozenset[str], others: frozenset[str]) -> float:
    return len(words & others) / (len(words | others) or 1)


def _may_have_moved(old: IndexedObject, new: IndexedObject) -> bool:
    """One name in two namespaces is two teams' objects, unless a target or a file joins them."""
    namespaces = {indexed.identity.object.namespace for indexed in (old, new)} - {None, "default"}
    is_same_place = old.target == new.target and (old.target is not None or old.file == new.file)
    return len(namespaces) < 2 or is_same_place


def _has_affix(old: IndexedObject, new: IndexedObject) -> bool:
    shorter, longer = sorted(("-".join(old.stem), "-".join(new.stem)), key=len)
    return shorter in longer


def _is_prefixed(old: IndexedObject, new: IndexedObject) -> bool:
    """`web` and `prod-web`, `web2` or `web-v2`, whatever they run."""
    stems = (f"-{'-'.join(indexed.stem).rstrip('0123456789')}" for indexed in (old, new))
    shorter, longer = sorted(stems, key=len)
    return longer.endswith(shorter) and _may_have_moved(old, new)


def _traits(subject: Workload | Document, release: Release) -> Traits:
    if isinstance(subject, Document):
        # Services are all alike, but for what they select.
        for service in release.services.written_in([subject]):
            behind = (_traits(workload, release) for workload in service.selected.workloads)
            if programs := sorted(each.content + each.command for each in behind):
                return Traits(_digest(*programs))
        spec = json.dumps(subject["spec"].value, sort_keys=True, default=str)
        return Traits(_digest(spec.replace(subject.name, "")) if subject["spec"] else "")
    running = [c for c in subject.pod.containers if not c.is_init]
    images = {re.sub(r"(:[^/]*)?(@.*)?$", "", c.at["image"].text) for c in running}
    # An option or an address may hold a password, or the name of the release.
    lines = ((*c.at["command"].texts, *c.at["args"].texts) for c in running)
    commands = (" ".join(takewhile(re.compile(r"[\w/][\w./-]*").fullmatch, w)) for w in lines)
    return Traits(
        _digest(*sorted(filter(None, images)) or [subject.kind]),
        _digest(*sorted(commands)),
        tuple(sorted(service.name for service in release.services.selecting(subject))),
        (*(c.name for c in subject.pod.containers), *(claim.name for claim in subject.claims)),
    )


def _digest(*words: str) -> str:
    return sha256(json.dumps(words).encode()).hexdigest()[:8]
