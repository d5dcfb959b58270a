"""Splits the objects of a target into environments, where folders repeat some of them.

`prod/web.yaml` and `staging/web.yaml` define one Deployment, so they are never applied together.
An environment takes one side of each such choice, and all that the folders share. Choices that do
not depend on each other are paired, by folder name where that is possible. So there are about as
many environments as one object has copies, and not one for each combination.
"""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import reslint_schemas
from reslint.config.settings import Settings
from reslint.read.data import scalars_in
from reslint.read.document import Document
from reslint.sources.source import Environment

#: A pod or a claim names these, so one that its own environment lacks is looked for in the others.
_NAMESPACED = ("ConfigMap", "Secret", "PersistentVolumeClaim")
_CLUSTER_WIDE = ("Namespace", "PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass")
#: A workload's findings and fixes point at these, so not even an equal copy can stand in for one.
_TIED_TO_WORKLOADS = ("PodDisruptionBudget", "HorizontalPodAutoscaler", "ScaledObject")
#: Letting so many folders see each other takes quadratic time, and is worth it only on known nodes.
_MANY_FOLDERS = 16


def split_environments(
    documents: Sequence[Document], settings: Settings, namespace: str
) -> list[Environment]:
    """Return environments that between them judge each document. `namespace` is the default."""
    copies: dict[_Name, list[Document]] = defaultdict(list)
    for document in documents:
        name = _Name(document.group, document.kind, document.namespace or namespace, document.name)
        copies[name].append(document)
    repeated = {d for same in copies.values() if len({d.path for d in same}) > 1 for d in same}
    rank = {document: index for index, document in enumerate(documents)}
    lookup = _Lookup(copies, namespace)
    return [
        Environment(
            sorted(part.documents, key=rank.__getitem__),
            [*lookup.named_by([*part.documents, *part.beside]), *reversed(part.beside)],
            part.name,
            repeated,
            namespace,
        )
        for part in _Splitter(copies, settings).split(documents)
    ]


class _Name(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str


@dataclass(eq=False)
class _Part:
    """An environment of one folder."""

    name: str = ""
    documents: list[Document] = field(default_factory=list)
    #: The preferred copy of an object comes first.
    beside: list[Document] = field(default_factory=list)
    #: Its side of each choice in the parent folder: a version by object, a part by subfolder.
    choices: dict[Hashable, Hashable] = field(default_factory=dict)
    #: The workloads among those choices.
    workloads: frozenset[Hashable] = frozenset()

    def agrees_with(self, other: _Part) -> bool:
        return all(self.choices.get(key, side) == side for key, side in other.choices.items())


class _Splitter:
    def __init__(self, copies: dict[_Name, list[Document]], settings: Settings) -> None:
        described = (*settings.kinds, *reslint_schemas.load("kinds"))
        self._workload_kinds = {description["kind"] for description in described}
        self._are_nodes_known = bool(settings.cluster.nodes or settings.cluster.pools)
        self._steps = cache(lambda path: settings.root.abspath(path).split(os.sep))
        #: For each copy, its object and its version. Copies of one version are interchangeable.
        self._versions: dict[Document, tuple[_Name, Hashable]] = {}
        #: Where one file repeats a workload, the nth copies are applied together.
        self._ordinals: dict[Document, int] = {}
        for name, same in copies.items():
            if len(same) > 1:
                self._add_copies(name, same)

    def _add_copies(self, name: _Name, copies: list[Document]) -> None:
        by_file = defaultdict(list)
        for document in copies:
            by_file[document.path].append(document)
        for in_file in by_file.values():
            if name.kind in self._workload_kinds:
                self._versions |= {document: (name, document) for document in in_file}
                if len(in_file) > 1:
                    self._ordinals |= {document: n for n, document in enumerate(in_file, 1)}
            else:
                last = in_file[-1]  # As with kubectl apply, it replaces the earlier ones.
                version = last if name.kind in _TIED_TO_WORKLOADS else repr(last.data)
                self._versions[last] = name, version

    def split(self, documents: Sequence[Document], depth: int = 0) -> list[_Part]:
        """Return the environments of one folder or file, from those of its entries."""
        if not _conflicts(self._choices(documents)):
            return [_Part(documents=list(documents))]
        entries: dict[str, list[Document]] = defaultdict(list)
        for document in documents:
            steps = self._steps(document.path)
            entry = steps[depth] if depth < len(steps) else f"copy {self._ordinals.get(document)}"
            entries[entry].append(document)
        if len(entries) == 1:
            return self.split(documents, depth + 1)
        inner = {entry: self.split(held, depth + 1) for entry, held in entries.items()}
        # What only one entry repeats has been settled inside it.
        holders = Counter(n for held in entries.values() for n in dict(self._choices(held)))
        contested = {name for name in _conflicts(self._choices(documents)) if holders[name] > 1}
        shared, sides = [], []
        # Where nothing else decides, a file beats a folder, and a later entry an earlier one.
        files_last = sorted(entries, key=lambda entry: self._is_file(entries[entry], depth))
        for entry in reversed(files_last):
            for part in inner[entry]:
                chosen = self._choices(part.documents)
                part.choices = {name: version for name, version in chosen if name in contested}
                if not part.choices and len(inner[entry]) == 1:
                    shared += part.documents
                    continue
                names = contested.intersection(part.choices)
                part.workloads = frozenset(n for n in names if n.kind in self._workload_kinds)
                part.name = "/".join(filter(None, (entry if part.choices else "", part.name)))
                if len(inner[entry]) > 1:
                    part.choices[entry] = part
                sides.append(part)
        environments = _combine(sides, self._are_nodes_known)
        for environment in environments:
            environment.documents += shared
        return environments

    def _choices(self, documents: Iterable[Document]) -> Iterator[tuple[_Name, Hashable]]:
        return filter(None, map(self._versions.get, documents))

    def _is_file(self, documents: list[Document], depth: int) -> bool:
        return len(self._steps(documents[0].path)) == depth + 1


def _conflicts(versions: Iterable[tuple[_Name, Hashable]]) -> set[_Name]:
    """Return the objects that have several versions."""
    counts = Counter(name for name, _ in set(versions))
    return {name for name, count in counts.items() if count > 1}


def _combine(sides: list[_Part], are_nodes_known: bool) -> list[_Part]:
    """Put each side into an environment that it agrees with, and add what runs beside them."""
    # These hold no workload that another side holds, so they go with any that they agree with.
    loose = [side for side in sides if not side.workloads and side not in side.choices.values()]
    fixed = [side for side in sides if side.workloads or side in side.choices.values()]
    environments = _Environments()
    names = Counter(side.name for side in fixed)
    by_name: dict[str, _Part] = {}
    for side in sorted(fixed, key=lambda side: names[side.name] == 1):
        if names[side.name] > 1 and side.name not in by_name:
            by_name[side.name] = environments.new(side.name)
        namesake = by_name.get(side.name)
        agrees = namesake is not None and namesake.agrees_with(side)
        environments.add(side, namesake if agrees else next(environments.open_to(side), None))
    for side in loose:
        for environment in list(environments.open_to(side)) or [environments.new(side.name)]:
            environments.add(side, environment)
    if min(len(environments.members), len(loose)) > _MANY_FOLDERS and not are_nodes_known:
        loose = []
    # Of the sides that exclude each other, an environment that has none sees the preferred one.
    stand_ins = {_exclusive(side): side for side in reversed(fixed)}
    for environment, members in environments.members.items():
        for exclusive, side in stand_ins.items():
            if environment.choices.keys().isdisjoint(exclusive):
                environment.choices |= dict.fromkeys(exclusive)
                environment.beside += [*side.documents, *side.beside]
        environment.beside += (d for side in loose if side not in members for d in side.documents)
    return list(environments.members)


def _exclusive(side: _Part) -> frozenset[Hashable]:
    """Return the choices of which an environment cannot even see a second side."""
    return side.workloads.union(key for key, chosen in side.choices.items() if chosen is side)


class _Environments:
    def __init__(self) -> None:
        self.members: dict[_Part, set[_Part]] = {}
        self._ordered: list[_Part] = []
        #: By choice, how many of the first environments have made it, and with which sides.
        self._decided: Counter[Hashable] = Counter()
        self._taken: set[tuple[Hashable, Hashable]] = set()

    def new(self, name: str) -> _Part:
        environment = _Part(name)
        self.members[environment] = set()
        self._ordered.append(environment)
        return environment

    def open_to(self, side: _Part) -> Iterator[_Part]:
        """Yield those that agree with a side, without a look at the first that surely do not."""
        untaken = (key for key, chosen in side.choices.items() if (key, chosen) not in self._taken)
        start = max((self._decided[key] for key in untaken), default=0)
        later = (self._ordered[index] for index in range(start, len(self._ordered)))
        return (environment for environment in later if environment.agrees_with(side))

    def add(self, side: _Part, environment: _Part | None) -> None:
        environment = environment or self.new(side.name)
        self.members[environment].add(side)
        environment.documents += side.documents
        environment.beside += side.beside
        environment.choices |= side.choices
        self._taken.update(side.choices.items())
        for key in side.choices:
            index = self._decided[key]
            while index < len(self._ordered) and key in self._ordered[index].choices:
                index += 1
            self._decided[key] = index


class _Lookup:
    """Finds the objects that others name, in whichever folder they stand."""

    def __init__(self, copies: dict[_Name, list[Document]], namespace: str) -> None:
        self._namespace = namespace
        self._by_name: dict[tuple[str, str], list[Document]] = defaultdict(list)
        for name, same in copies.items():
            if name.kind in _NAMESPACED + _CLUSTER_WIDE:
                scope = name.namespace if name.kind in _NAMESPACED else ""
                self._by_name[scope, name.name].append(same[-1])
        self._named = cache(self._named_in)

    def named_by(self, documents: list[Document]) -> list[Document]:
        found = {named: None for document in documents for named in self._named(document)}
        # A claim leads on to its volume and its class.
        return [*found, *(named for document in found for named in self._named(document))]

    def _named_in(self, document: Document) -> list[Document]:
        namespace = document.namespace or self._namespace
        texts = (text for _, text in scalars_in(document["spec"].value))
        words = dict.fromkeys([namespace, *texts])
        keys = ((scope, word) for word in words for scope in (namespace, ""))
        return [named for key in keys for named in self._by_name.get(key, ())]
