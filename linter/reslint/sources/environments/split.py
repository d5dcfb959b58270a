"""Splits the objects of a target into environments, where folders repeat or name them.

`prod/web.yaml` and `staging/web.yaml` define one Deployment, so they are never applied together.
An environment takes one side of each such choice, what is named after it, and all that is shared.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain

from msgspec import Struct, field

from reslint.config.settings import Settings
from reslint.read.data import scalars_in
from reslint.read.document import Document
from reslint.record import replace
from reslint.sources.environments.combination import Choices
from reslint.sources.environments.names import environment_named
from reslint.sources.environments.namespace_copies import NamespaceCopies, other_node_selectors
from reslint.sources.environments.path_names import Copies, ObjectName, PathNames
from reslint.sources.source import Environment
from reslint.sources.workloads import TIED_TO_WORKLOADS, workload_kinds

#: A pod or a claim names these, so one that its own environment lacks is looked for in the others.
_NAMESPACED = ("ConfigMap", "Secret", "PersistentVolumeClaim")
_CLUSTER_WIDE = ("Namespace", "PersistentVolume", "PriorityClass", "RuntimeClass", "StorageClass")
#: For so many folders to see each other takes quadratic time, so one environment joins them all.
_MANY_FOLDERS = 16
#: By namespace and name, then by kind.
_ByName = dict[tuple[str, str], dict[str, Document]]


def split_environments(
    documents: Sequence[Document], settings: Settings, namespace: str
) -> list[Environment]:
    """Return environments that between them judge each document. `namespace` is the default."""
    copies: Copies = defaultdict(list)
    by_name: _ByName = defaultdict(dict)
    for document in documents:
        name = ObjectName(
            document.group, document.kind, document.namespace or namespace, document.name
        )
        copies[name].append(document)
        if name.kind in _NAMESPACED + _CLUSTER_WIDE:
            scope = name.namespace if name.kind in _NAMESPACED else ""
            by_name[scope, name.name][name.kind] = document
    repeated = {d for same in copies.values() if len({d.path for d in same}) > 1 for d in same}
    rank = {document: index for index, document in enumerate(documents)}
    kinds = workload_kinds(settings)
    paths = PathNames(copies, kinds, settings.root)
    splitter, namespaces = _Splitter(copies, kinds, paths), NamespaceCopies(copies, paths)
    named_by = cache(lambda document: _named_by(document, by_name, namespace))
    parts, environments = splitter.split(documents), []
    for part in parts:
        seekers = [*part.documents, *part.beside] if len(parts) > 1 else []
        found = dict.fromkeys(chain.from_iterable(map(named_by, seekers)))
        # A claim leads on to its volume and its class.
        beside = [*found, *chain(*map(named_by, found)), *reversed(splitter.seen_by(part))]
        if len(parts) > 1:
            beside = namespaces.added_to(beside, part.documents, splitter.repeated_workloads(part))
        own = sorted(part.documents, key=rank.__getitem__)
        environments.append(Environment(own, beside, part.name, repeated, namespace, part.lent))
        for last in other_node_selectors(beside, own):
            copy = f"the Namespace {last[0].name} of {paths.relative_path(last[0])}"
            variant = f"{part.name} and {copy}" if part.name else copy
            others = [document for document in beside if document not in last]
            environments.append(replace(environments[-1], beside=[*others, *last], name=variant))
    return environments


class _Part(Struct, eq=False):
    """An environment of one folder."""

    name: str = ""
    documents: list[Document] = field(default_factory=list)
    #: The preferred copy of an object comes first.
    beside: list[Document] = field(default_factory=list)
    #: Those of `beside` whose Services and pods are not deployed with its own.
    lent: set[Document] = field(default_factory=set)
    #: Its side of each choice in the parent folder: a version by object, a part by subfolder.
    choices: Choices = field(default_factory=dict)
    #: The choices of which an environment cannot even see a second side.
    exclusive: frozenset[Hashable] = frozenset()
    #: Its folder or file is named after an environment.
    is_named: bool = False


class _Splitter:
    def __init__(self, copies: Copies, kinds: Collection[str], paths: PathNames) -> None:
        self._workload_kinds = kinds
        #: For each copy, its object and its version. Copies of one version are interchangeable.
        self._versions: dict[Document, tuple[ObjectName, Hashable]] = {}
        #: Where one file repeats a workload, the nth copies are applied together.
        self._ordinals: dict[Document, int] = {}
        self._stages, self._names, self._steps = paths.stages, paths.names, paths.steps
        for name, same in copies.items():
            if len(same) > 1:
                self._add_copies(name, same)

    def seen_by(self, part: _Part) -> list[Document]:
        """Return what runs beside an environment. Another lends only workloads and autoscalers."""
        own = {"", *(d.name for d in part.documents if d.kind in self._workload_kinds)}
        kept = {d for d in part.beside if d["spec"]["scaleTargetRef"]["name"].text not in own}
        kept.update(d for d in part.beside if d.kind in self._workload_kinds)
        return [d for d in part.beside if d in kept or not self._names[d.path]]

    def repeated_workloads(self, part: _Part) -> frozenset[ObjectName]:
        workloads = (d for d in part.documents if d.kind in self._workload_kinds)
        return frozenset(self._versions[d][0] for d in workloads if d in self._versions)

    def _add_copies(self, name: ObjectName, copies: list[Document]) -> None:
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
                # Findings and fixes point at these, so not even an equal copy can stand in.
                version = last if name.kind in TIED_TO_WORKLOADS else repr(last.data)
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
        return self._combine(sides)

    def _combine(self, parts: list[_Part]) -> list[_Part]:
        """Return the environments that the parts of a folder make, each with what is beside it."""
        from reslint.sources.environments.alternatives import Alternatives
        from reslint.sources.environments.pairing import Side, workload_names

        part_of = {}
        for part in sorted(parts, key=lambda part: (not part.exclusive, not part.is_named)):
            kinds = {document.kind for document in part.documents}
            side = Side(
                part.name,
                part.choices,
                has_workloads=not kinds.isdisjoint(self._workload_kinds),
                can_protect=not kinds.isdisjoint(TIED_TO_WORKLOADS),
                environment=environment_named(part.name) if part.is_named else None,
                is_named=part.is_named,
                workload_names=workload_names(part.documents, self._workload_kinds),
            )
            part_of[side] = part
        # These hold no workload that another part holds, so they may all be deployed.
        rivals = [part for part in parts if part.choices and not part.exclusive]
        stand_ins = {part.exclusive: part for part in reversed(parts) if part.exclusive}
        combinations = Alternatives(list(part_of)).combinations
        are_many = min(len(combinations), len(rivals)) > _MANY_FOLDERS
        found = []
        for combination, made_for in combinations.items():
            own = [part_of[s] for s in combination.members if s not in combination.stand_ins]
            lent = [part_of[s] for s in combination.members if s in combination.stand_ins]
            if not are_many or any(part_of[side].exclusive for side in made_for):
                members = {*own, *lent}
                lent += (part for part in rivals if part not in members)
            found.append(_joined(combination.name, own, lent, stand_ins))
        if are_many:
            shared = [part for part in parts if not (part.choices or part.is_named)]
            own = [*map(_without_limit_ranges, rivals), *shared]
            found.append(_joined("the other folders", own, [], stand_ins))
        return found

    def _choices(self, documents: Iterable[Document]) -> Iterator[tuple[ObjectName, Hashable]]:
        for document in documents:
            if document in self._versions:
                yield self._versions[document]
            stages = self._stages[document.path]
            yield from (
                (ObjectName("", "", "", "/".join(stages[:n])), s) for n, s in enumerate(stages)
            )


def _without_limit_ranges(part: _Part) -> _Part:
    """One that is for a named environment would refuse the pods of all that are joined to it."""
    kept = [d for d in part.documents if d.kind != "LimitRange" or not part.is_named]
    return _Part(documents=kept, beside=part.beside, lent=part.lent)


def _joined(
    name: str, own: list[_Part], lent: list[_Part], stand_ins: dict[frozenset[Hashable], _Part]
) -> _Part:
    """Of the parts that exclude each other, an environment that has none sees the preferred one."""
    made = {key for part in (*own, *lent) for key in part.exclusive}
    for exclusive, part in stand_ins.items():
        if made.isdisjoint(exclusive):
            made |= exclusive
            lent = [part, *lent]
    documents = [document for part in own for document in part.documents]
    beside = [document for part in own for document in part.beside]
    beside += (document for part in lent for document in (*part.documents, *part.beside))
    apart = {document for part in (*own, *lent) for document in part.lent}
    apart.update(d for part in _alternatives(own, lent) for d in (*part.documents, *part.beside))
    return _Part(name, documents, beside, apart.difference(documents))


def _alternatives(own: list[_Part], lent: list[_Part]) -> Iterator[_Part]:
    """Yield the lent parts that are named for another environment, or redefine a Service."""
    is_named = any(part.is_named for part in own)
    services: Choices = {
        name: version
        for part in own
        for name, version in part.choices.items()
        if isinstance(name, ObjectName) and name.kind == "Service"
    }
    for part in lent:
        differs = any(services.get(name, v) != v for name, v in part.choices.items())
        if differs or (is_named and part.is_named):
            yield part


def _named_by(document: Document, by_name: _ByName, default_namespace: str) -> list[Document]:
    """Return the objects that a document names, in whichever folder they stand."""
    namespace = document.namespace or default_namespace
    words = dict.fromkeys([namespace, *(text for _, text in scalars_in(document["spec"].value))])
    keys = ((scope, word) for word in words for scope in (namespace, ""))
    return [named for key in keys for named in by_name.get(key, {}).values()]
