"""Splits the objects of a target into environments, where folders repeat or name them.

`prod/web.yaml` and `staging/web.yaml` define one Deployment, so they are never applied together.
An environment takes one side of each such choice, what is named after it, and all that is shared.
Independent choices are paired, so there are about as many environments as one object has copies.
"""

from __future__ import annotations

import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import reslint_schemas
from reslint.config.settings import Settings
from reslint.read.data import scalars_in
from reslint.read.document import Document
from reslint.sources.environment_names import SHARED, stages_in
from reslint.sources.source import Environment

#: A pod or a claim names these, so one that its own environment lacks is looked for in the others.
_NAMESPACED = ("ConfigMap", "Secret", "PersistentVolumeClaim")
_CLUSTER_WIDE = ("Namespace", "PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass")
#: A workload's findings and fixes point at these, so not even an equal copy can stand in for one.
_TIED_TO_WORKLOADS = ("PodDisruptionBudget", "HorizontalPodAutoscaler", "ScaledObject")
#: For so many folders to see each other takes quadratic time, so one environment joins them all.
_MANY_FOLDERS = 16
_ENFORCE = "pod-security.kubernetes.io/enforce"
_STRICTNESS = {"baseline": 1, "restricted": 2}
#: By namespace and name, then by kind.
_ByName = dict[tuple[str, str], dict[str, Document]]


def split_environments(
    documents: Sequence[Document], settings: Settings, namespace: str
) -> list[Environment]:
    """Return environments that between them judge each document. `namespace` is the default."""
    copies: dict[_Name, list[Document]] = defaultdict(list)
    by_name: _ByName = defaultdict(dict)
    for document in documents:
        name = _Name(document.group, document.kind, document.namespace or namespace, document.name)
        copies[name].append(document)
        if name.kind in _NAMESPACED + _CLUSTER_WIDE:
            scope = name.namespace if name.kind in _NAMESPACED else ""
            by_name[scope, name.name][name.kind] = document
    repeated = {d for same in copies.values() if len({d.path for d in same}) > 1 for d in same}
    rank = {document: index for index, document in enumerate(documents)}
    splitter = _Splitter(copies, settings)
    named_by = cache(lambda document: _named_by(document, by_name, namespace))
    parts, environments = splitter.split(documents), []
    for part in parts:
        seekers = [*part.documents, *part.beside] if len(parts) > 1 else []
        found = dict.fromkeys(chain.from_iterable(map(named_by, seekers)))
        # A claim leads on to its volume and its class.
        beside = [*found, *chain(*map(named_by, found)), *reversed(splitter.seen_by(part))]
        beside = splitter.with_namespace_copies(part, beside) if len(parts) > 1 else beside
        own = sorted(part.documents, key=rank.__getitem__)
        environments.append(Environment(own, beside, part.name, repeated, namespace))
    return environments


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
    #: The choices of which an environment cannot even see a second side.
    exclusive: frozenset[Hashable] = frozenset()
    #: Its folder or file is named after an environment.
    is_named: bool = False
    members: set[_Part] = field(default_factory=set)

    def agrees_with(self, other: _Part) -> bool:
        return all(self.choices.get(key, side) == side for key, side in other.choices.items())


class _Splitter:
    def __init__(self, copies: dict[_Name, list[Document]], settings: Settings) -> None:
        described = (*settings.kinds, *reslint_schemas.load("kinds"))
        self._workload_kinds = {description["kind"] for description in described}
        #: For each copy, its object and its version. Copies of one version are interchangeable.
        self._versions: dict[Document, tuple[_Name, Hashable]] = {}
        #: Where one file repeats a workload, the nth copies are applied together.
        self._ordinals: dict[Document, int] = {}
        paths = {d.path: settings.root.abspath(d.path) for same in copies.values() for d in same}
        depth = len(Path(os.path.commonpath([os.path.dirname(p) for p in paths.values()])).parts)
        steps = {p: os.path.splitext(paths[p].lower())[0].split(os.sep)[depth:] for p in paths}
        words = {p: [*steps[p][:-1], *re.split(r"[-_.]", steps[p][-1])] for p in paths}
        # What tells the copies of a workload apart, as `blue` and `green` do, names an environment.
        names: dict[str, set[_Name]] = defaultdict(set)
        for name, same in copies.items():
            if len(same) > 1:
                self._add_copies(name, same)
            if name.kind in self._workload_kinds:
                counts = Counter(word for document in same for word in set(words[document.path]))
                for word in {w for w in counts if counts[w] < len(same)} - {*SHARED, "base"}:
                    names[word].add(name)
        self._told_apart = dict(names)
        self._namespaces = {
            name.name: _strictest_last(same)
            for name, same in copies.items()
            if name.kind == "Namespace"
        }
        self._stages = {p: tuple(dict.fromkeys(stages_in(steps[p]))) for p in paths}
        others = {p: filter(names.__contains__, words[p]) for p in paths}
        self._names = {p: dict.fromkeys([*self._stages[p], *others[p]]) for p in paths}
        #: The environments that a path names come first, as if each had one folder for everything.
        self._steps = {p: [*self._names[p], *paths[p].split(os.sep)[depth:]] for p in paths}

    def seen_by(self, part: _Part) -> list[Document]:
        """Return what runs beside an environment. Another lends only workloads and autoscalers."""
        own = {"", *(d.name for d in part.documents if d.kind in self._workload_kinds)}
        kept = {d for d in part.beside if d["spec"]["scaleTargetRef"]["name"].text not in own}
        kept.update(d for d in part.beside if d.kind in self._workload_kinds)
        return [d for d in part.beside if d in kept or not self._names[d.path]]

    def with_namespace_copies(self, part: _Part, beside: list[Document]) -> list[Document]:
        """Return `beside` with the copies of its Namespaces that add up: those of no rival."""
        own = {d.name for d in part.documents if d.kind == "Namespace"}
        seen = {d.name: d for d in (*beside, *part.documents) if d.kind == "Namespace"}
        paths = {document.path for document in part.documents}
        names = {name for path in paths for name in self._names[path]}
        has_stage = any(self._stages[path] for path in paths)
        repeated = {self._versions[d][0] for d in part.documents if d in self._versions}

        def is_of_rival(copy: Document) -> bool:
            return any(
                (has_stage and name in self._stages[copy.path])
                or not repeated.isdisjoint(self._told_apart.get(name, ()))
                for name in self._names[copy.path].keys() - names
            )

        found = [document for document in beside if document.kind != "Namespace"]
        for name, last in seen.items():
            copies = [copy for copy in self._namespaces[name] if not is_of_rival(copy)]
            if name in own:
                found += (copy for copy in copies if copy is not last)
            else:
                found += copies or [last]
        return found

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
        versions = Counter(name for name, _ in set(self._choices(documents)))
        if all(count == 1 for count in versions.values()):
            return [_Part(documents=list(documents))]
        entries: dict[str, list[Document]] = defaultdict(list)
        for document in documents:
            steps = self._steps[document.path]
            entry = steps[depth] if depth < len(steps) else f"copy {self._ordinals.get(document)}"
            entries[entry].append(document)
        if len(entries) == 1:
            return self.split(documents, depth + 1)
        inner = {entry: self.split(held, depth + 1) for entry, held in entries.items()}
        # What only one entry repeats has been settled inside it.
        holders = Counter(n for held in entries.values() for n in dict(self._choices(held)))
        contested = {name for name in versions if versions[name] > 1 and holders[name] > 1}
        sides, workloads = [], {name for name in contested if name.kind in self._workload_kinds}
        # Where nothing else decides, a file beats a folder, and a later entry an earlier one.
        is_file = {e: len(self._steps[held[0].path]) == depth + 1 for e, held in entries.items()}
        for entry in sorted(entries, key=is_file.__getitem__)[::-1]:
            is_named = any(len(self._names[d.path]) > depth for d in entries[entry])
            for part in inner[entry]:
                part.choices = {n: v for n, v in self._choices(part.documents) if n in contested}
                if part.choices or is_named:
                    part.name, part.is_named = f"{entry}/{part.name}".rstrip("/"), is_named
                part.exclusive = frozenset(part.choices.keys() & workloads)
                if len(inner[entry]) > 1:
                    part.choices[entry] = part
                    part.exclusive |= {entry}
                sides.append(part)
        return _combine(sides)

    def _choices(self, documents: Iterable[Document]) -> Iterator[tuple[_Name, Hashable]]:
        for document in documents:
            if document in self._versions:
                yield self._versions[document]
            stages = self._stages[document.path]
            yield from ((_Name("", "", "", "/".join(stages[:n])), s) for n, s in enumerate(stages))


def _strictest_last(namespaces: list[Document]) -> list[Document]:
    """Return each file's last copy of a Namespace. Any may be applied last, so the strictest is."""
    return sorted(
        {copy.path: copy for copy in namespaces}.values(),
        key=lambda copy: _STRICTNESS.get(copy["metadata"]["labels"].labels.get(_ENFORCE, ""), 0),
    )


def _combine(sides: list[_Part]) -> list[_Part]:
    """Put each side into an environment that it agrees with, and add what runs beside them."""
    environments, by_name = _Environments(), defaultdict(list)
    fixed = [side for side in sides if side.exclusive]
    for side in fixed:
        environment = next(environments.open_to(side), None) or environments.new(side.name)
        environments.add(side, environment)
        for name in side.name.split("/"):
            by_name[name].append(environment)
    of_fixed = len(environments.all)
    # These hold no workload that another side holds, so they go with any that they agree with.
    rivals = [side for side in sides if side.choices and not side.exclusive]
    unnamed = [side for side in rivals if not side.is_named]
    for side in rivals:
        environments.add_to_all(side, by_name[side.name])
    if (are_many := min(len(environments.all), len(rivals)) > _MANY_FOLDERS) and unnamed:
        together = environments.new("the other folders")
        for side in unnamed:
            environments.add(side, together)
    for side in (side for side in sides if not side.choices):
        environments.add_to_all(side, by_name[side.name] if side.is_named else [])
    # Of the sides that exclude each other, an environment that has none sees the preferred one.
    stand_ins = {side.exclusive: side for side in reversed(fixed)}
    for index, environment in enumerate(environments.all):
        for exclusive, side in stand_ins.items():
            if environment.choices.keys().isdisjoint(exclusive):
                environment.choices |= dict.fromkeys(exclusive)
                environment.beside += [*side.documents, *side.beside]
        seen = rivals if not are_many else unnamed if index < of_fixed else []
        environment.beside += (d for s in seen if s not in environment.members for d in s.documents)
    return environments.all


class _Environments:
    def __init__(self) -> None:
        self.all: list[_Part] = []
        #: By choice, how many of the first environments have made it, and with which sides.
        self._decided: Counter[Hashable] = Counter()
        self._taken: set[tuple[Hashable, Hashable]] = set()

    def new(self, name: str) -> _Part:
        self.all.append(_Part(name))
        return self.all[-1]

    def open_to(self, side: _Part) -> Iterator[_Part]:
        """Yield those that agree with a side, without a look at the first that surely do not."""
        untaken = (key for key, chosen in side.choices.items() if (key, chosen) not in self._taken)
        start = max((self._decided[key] for key in untaken), default=0)
        return (self.all[i] for i in range(start, len(self.all)) if self.all[i].agrees_with(side))

    def add_to_all(self, side: _Part, namesakes: list[_Part]) -> None:
        """Add a side to those of its name that agree with it, or else to all that do."""
        takers = [e for e in namesakes if e.agrees_with(side)] or list(self.open_to(side))
        for environment in takers or [self.new(side.name)]:
            self.add(side, environment)

    def add(self, side: _Part, environment: _Part) -> None:
        environment.members.add(side)
        environment.documents += side.documents
        environment.beside += side.beside
        environment.choices |= side.choices
        self._taken.update(side.choices.items())
        for key in side.choices:
            while (index := self._decided[key]) < len(self.all) and key in self.all[index].choices:
                self._decided[key] += 1


def _named_by(document: Document, by_name: _ByName, default_namespace: str) -> list[Document]:
    """Return the objects that a document names, in whichever folder they stand."""
    namespace = document.namespace or default_namespace
    words = dict.fromkeys([namespace, *(text for _, text in scalars_in(document["spec"].value))])
    keys = ((scope, word) for word in words for scope in (namespace, ""))
    return [named for key in keys for named in by_name.get(key, {}).values()]
