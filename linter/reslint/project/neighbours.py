"""The targets that a run was not asked for, and that share a cluster with those that it was.

They take part in the simulation. On known nodes that is all of them. Elsewhere, one that must be
rendered is left out if its files show that it cannot matter.
"""

import re
from collections import ChainMap
from collections.abc import Hashable, Iterable, Iterator, MutableMapping, Sequence
from copy import copy
from functools import cache, cached_property

from reslint.errors import InputError
from reslint.project.members import (
    FAR_REACHING_KINDS,
    Member,
    Neighbourhood,
    bearing_on,
    cluster_key,
    discovered_folder,
    members_of,
)
from reslint.read.encoding import as_text
from reslint.read.files import read_bounded
from reslint.read.folders import walk
from reslint.sources.load import read_targets
from reslint.sources.plain.source import PlainTarget
from reslint.sources.registry import is_package
from reslint.sources.source import LoadedTarget, Progress, Target

_KINDS = "|".join(sorted({*FAR_REACHING_KINDS, "Namespace"}))
#: A chart that is not among the files, such as a remote base, may hold anything.
_REACHES_FAR = re.compile(
    rf"kind\W+(?:{_KINDS})\b|kyverno|kube-vip|helmCharts:|^\s*- \W?(?:\w+://|git@|github\.com/)",
    re.MULTILINE,
)
_NAMED_NAMESPACE = re.compile(r"(?:[nN]amespace\w*\W?:[ \[]*|^\s*- )\W?([a-z0-9-]+)", re.MULTILINE)


class Neighbours:
    """Loads the other targets of a cluster when they are first needed."""

    def __init__(self, targets: Sequence[Target], progress: Progress | None = None) -> None:
        """`targets` are those of a whole run."""
        self.targets, self._progress = targets, progress
        self._members: MutableMapping[Target, list[Member]] = {}
        self._named_namespaces = cache(_named_namespaces)

    def around(self, sources: Sequence[LoadedTarget]) -> Neighbourhood:
        found = Neighbourhood([], {})
        for own, others in self._by_cluster(sources):
            members = [member for source in own for member in members_of(source)]
            are_nodes_known = own[0].target.settings.cluster.are_nodes_known
            if not (are_nodes_known or any(member.has_far_reaching_pods for member in members)):
                namespaces = {name for member in members for name in member.namespaces}
                others = [target for target in others if self._may_reach(target, namespaces)]
            loaded = self._load(others)
            for source in dict.fromkeys(member.source for member in loaded):
                for error in source.reading.errors[:1]:
                    found.unread[source.target.name or "the plain manifests"] = error
            found.members.extend(loaded if are_nodes_known else bearing_on(members, loaded))
        return found

    def update(self, source: LoadedTarget) -> None:
        """From now on, stand for its target with these objects."""
        for target in self.targets:
            if target.name == source.target.name and not _has_more_files(target, source):
                self._members[target] = members_of(source, is_reported=False)

    def updated(self, sources: Iterable[LoadedTarget]) -> "Neighbours":
        """Return a copy with those updates."""
        other = copy(self)
        other._members = ChainMap({}, self._members)
        for source in sources:
            other.update(source)
        return other

    @cached_property
    def share_known_nodes(self) -> bool:
        clusters = [cluster_key(t) for t in self.targets if t.settings.cluster.are_nodes_known]
        return len(set(clusters)) < len(clusters)

    def _by_cluster(
        self, sources: Sequence[LoadedTarget]
    ) -> Iterator[tuple[list[LoadedTarget], list[Target]]]:
        by_name = {source.target.name: source for source in sources}
        clusters: dict[Hashable, tuple[list[LoadedTarget], list[Target]]] = {}
        for source in sources:
            clusters.setdefault(cluster_key(source.target), ([], []))[0].append(source)
        folders = {discovered_folder(source.target) for source in sources} - {None}
        for target in (t for t in self.targets if discovered_folder(t) not in folders):
            shared = clusters.get(cluster_key(target))
            namesake = by_name.get(target.name)
            if shared and (namesake is None or _has_more_files(target, namesake)):
                shared[1].append(target)
        return (pair for pair in clusters.values() if pair[1])

    def _load(self, targets: Sequence[Target]) -> list[Member]:
        new = [target for target in targets if target not in self._members]
        for target, source in zip(new, read_targets(new, self._progress), strict=True):
            self._members[target] = members_of(source, is_reported=False)
        return [member for target in targets for member in self._members[target]]

    def _may_reach(self, target: Target, namespaces: set[str]) -> bool:
        if not target.is_rendered or (target.settings.namespace or "default") in namespaces:
            return True
        named = self._named_namespaces(target)
        return named is None or not named.isdisjoint(namespaces)


def _has_more_files(whole: Target, part: LoadedTarget) -> bool:
    """Whether only some files of a plain target were asked for."""
    if not (isinstance(whole, PlainTarget) and isinstance(part.target, PlainTarget)):
        return False
    if whole.files == part.target.files:
        return False
    read = {*part.target.files, *(document.path for document in part.reading.documents)}
    return not whole.root.realpaths(whole.files) <= whole.root.realpaths(read)


def _named_namespaces(target: Target) -> set[str] | None:
    """Return the namespaces that a target's files may name; None if it may reach any."""
    if target.runs_commands or not target.folder:
        return None
    named: set[str] = set()
    try:
        for path in _input_files(target):
            with target.root.open(path) as file:
                text = as_text(read_bounded(file))
            has_affinity = "podAntiAffinity" in text and "namespaceSelector" in text
            if is_package(target.root, path) or has_affinity or _REACHES_FAR.search(text):
                return None
            named.update(_NAMED_NAMESPACE.findall(text))
    except (InputError, OSError, ValueError):
        return None
    return named


def _input_files(target: Target) -> Iterator[str]:
    for path in target.inputs():
        if target.root.isdir(path):
            for listing in walk(target.root.join(path), follow_links=True):
                yield from (entry.path for entry in listing.files if entry.is_file())
        elif target.root.isfile(path) or "://" in path:
            yield path
