"""Follows an object from one revision to the next, when its target or file is another."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reslint.config.settings import Config
from reslint.engine.assemble import Assembly
from reslint.engine.identity import Fingerprints, Home, document_of, object_id
from reslint.engine.result import ObjectId, Reported
from reslint.model.workload import Workload
from reslint.read.document import Document
from reslint.sources.targets import config_folder


class Place(NamedTuple):
    """Where one copy of an object stands."""

    home: Home
    #: For a plain manifest, its file as a fingerprint would name it.
    file: str | None
    #: Those of its target's name and paths, by which `prod` finds `prod` again.
    words: frozenset[str]
    document: Document


class Places:
    """Make it in the working folder that the assembly was read from."""

    def __init__(self, assembly: Assembly, config: Config) -> None:
        fingerprints = Fingerprints(config_folder(config))
        self._places: dict[ObjectId, dict[Home, Place]] = {}
        self._by_path: dict[tuple[str | None, ObjectId, str], Place] = {}
        for source, release, _, _ in assembly.releases:
            target = source.target
            label = [target.name, target.chart, target.kustomize, *target.values]
            subjects: list[Workload | Document] = [*release.documents, *release.workloads]
            for subject in subjects:
                document, about = document_of(subject), object_id(subject, release)
                assert document is not None
                is_plain = not source.is_rendered and document.path != "-"
                file = fingerprints.portable(document.path) if is_plain else None
                words = frozenset(re.findall(r"[^\W_]+", " ".join(filter(None, [*label, file]))))
                place = Place(fingerprints.home(subject, release), file, words, document)
                self._places.setdefault(about, {}).setdefault(place.home, place)
                self._by_path[target.name, about, document.path] = place

    def copies(self) -> Iterator[tuple[ObjectId, Place]]:
        return ((about, p) for about, places in self._places.items() for p in places.values())

    def at(self, target: str | None, about: ObjectId, path: str) -> Place | None:
        only = self._places.get(about, {}).get(Home(target))
        return only or self._by_path.get((target, about, path))

    def of(self, finding: Reported) -> Place | None:
        path = finding.workload.document.path if finding.workload else finding.location.path
        return self.at(finding.target, finding.object, path)

    def successors(self, later: Places) -> dict[tuple[ObjectId, Home], Home]:
        """Where each copy of an object is now. One that is gone may have become one that is new."""
        return {
            (about, old.home): new.home
            for about, places in self._places.items()
            for old, new in _pairs([*places.values()], [*later._places.get(about, {}).values()])
        }


def _pairs(before: Sequence[Place], now: Sequence[Place]) -> Iterator[tuple[Place, Place]]:
    arrived = {(place.home.target, place.file): place for place in now}
    gone = {}
    for old in before:
        if new := arrived.pop((old.home.target, old.file), None):
            yield old, new
        else:
            gone[old.home] = old
    candidates = [(old, new) for old in gone.values() for new in arrived.values()]
    for old, new in sorted(candidates, key=lambda pair: _likeness(*pair), reverse=True):
        if old.home in gone and (key := (new.home.target, new.file)) in arrived:
            yield gone.pop(old.home), arrived.pop(key)


def _likeness(old: Place, new: Place) -> tuple[bool, float, bool]:
    """Names count before content: a shrunk `prod` may be the very image of `staging`."""
    shared = len(old.words & new.words) / (len(old.words | new.words) or 1)
    return old.home.target == new.home.target, shared, old.document.data == new.document.data
