"""The rest of the release that the files named for fixing belong to.

A budget or an autoscaler in the next file decides whether a fix is needed, and whether it harms.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from os.path import dirname, realpath
from pathlib import Path

from reslint.model.kube.inventory import Inventory
from reslint.model.programs.stateful import services_of
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.read.data import scalars_in
from reslint.read.document import Document
from reslint.read.files import SUFFIXES, documents_in
from reslint.read.paths import is_within, repository_root
from reslint.sources.config import Config
from reslint.sources.discover.scan import FolderScan, FolderScans, set_apart
from reslint.sources.discover.targets import cluster_files
from reslint.sources.environments import split_environments
from reslint.sources.kustomize.kustomization import Kustomization, kustomization_file
from reslint.sources.plain.source import PlainTarget
from reslint.sources.source import Target

_FOUND_BY_NAME = (
    *("ConfigMap", "Secret", "Namespace"),
    *("PriorityClass", "RuntimeClass", "StorageClass"),
)


@dataclass(frozen=True, eq=False)
class PartOfRelease(PlainTarget):
    #: These are judged with it, and never edited.
    around: tuple[str, ...] = ()

    @property
    def own_paths(self) -> frozenset[str]:
        return frozenset((*self.named, *self.found))


def with_its_release(target: Target, config: Config, scans: FolderScans) -> Target:
    """A folder is a release of its own, unless it lies in a target of the config."""
    if not isinstance(target, PlainTarget) or target.at is not None:
        return target
    files = [path for path in target.named if os.path.isfile(path)]
    owner = next((other for other in config.targets if other.name == target.name), None)
    if owner and os.path.isdir(owner.paths[0]):
        around = scans.scan(owner.paths[0]).files
    else:
        around = [path for file in files for path in _built_with(file)]
        built = set(map(realpath, around))
        around += _applied_with(
            [f for f in files if realpath(f) not in built], target, config, scans
        )
    taken = set(map(realpath, (*target.named, *target.found, *cluster_files(target.settings))))
    others = {realpath(path): path for path in around if realpath(path) not in taken}
    return PartOfRelease(**vars(target), around=tuple(others.values())) if others else target


def _built_with(file: str) -> list[str]:
    """The resources of the nearest kustomization that has this file among them."""
    for folder in filter(kustomization_file, map(str, Path(os.path.abspath(file)).parents)):
        family = Kustomization(os.path.relpath(folder)).family()
        paths = (k.path_of(item.text) for k in family for item in k.root["resources"])
        resources = [path for path in paths if path and os.path.isfile(path)]
        if realpath(file) in map(realpath, resources):
            return resources
    return []


def _applied_with(
    files: list[str], target: Target, config: Config, scans: FolderScans
) -> list[str]:
    """The files of their folders, and those of the repository that hold what bears on them."""
    if not files:
        return []
    own = documents_in(files)
    places = [realpath(path) for other in config.targets for path in other.paths]
    seen = set(map(realpath, files))
    near: dict[str, list[Document]] = {}
    far: list[Document] = []
    folders = {dirname(realpath(file)) for file in files}
    names = {_name(document) for document in own}
    for path in _candidates(files, config, scans):
        real = realpath(path)
        if real in seen or any(is_within(real, place) for place in places):
            continue
        seen.add(real)
        documents = documents_in([path])
        if dirname(real) not in folders:
            far += documents
        elif names.isdisjoint(map(_name, documents)):  # Otherwise it is an alternative to them.
            near[path] = documents
    if not far:
        return list(near)
    environments = split_environments([*own, *chain(*near.values()), *far], target.settings)
    releases = [Release(environment, target.settings) for environment in environments]
    return [*near, *_joined_to(set(own), releases)]


def _candidates(files: list[str], config: Config, scans: FolderScans) -> Iterator[str]:
    searched = set()
    for folder in dict.fromkeys(dirname(file) or "." for file in files):
        root = repository_root(folder)
        if root is None and config.path:
            top = realpath(config.folder)
            root = top if is_within(realpath(folder), top) else None
        paths = (
            os.path.normpath(os.path.join(folder, name)) for name in sorted(os.listdir(folder))
        )
        yield from (
            path for path in paths if path.lower().endswith(SUFFIXES) and os.path.isfile(path)
        )
        if root and root not in searched:
            searched.add(root)
            yield from _deployed_below(scans.scan(os.path.relpath(root)), files)


def _deployed_below(found: FolderScan, files: list[str]) -> list[str]:
    undeployed = set(chain(*set_apart(found.files, [found]).values()))
    # What nothing deploys goes with a file that is itself not deployed.
    if not set(map(realpath, undeployed)).isdisjoint(map(realpath, files)):
        return found.files
    return [path for path in found.files if path not in undeployed]


def _joined_to(own: set[Document], releases: list[Release]) -> Iterator[str]:
    """Without what already has a workload in its own folder: that is another release's."""
    release_of = {w: release for release in releases for w in release.all_workloads}
    joined = {workload: _joined(workload, release) for workload, release in release_of.items()}
    at_home = {
        found
        for workload, documents in joined.items()
        for found in documents
        if dirname(found.path) == dirname(workload.document.path)
    }
    homes = {dirname(workload.document.path) for workload in joined}
    for workload, documents in joined.items():
        if (release := release_of[workload]).inventory.is_given(workload.document):
            continue
        if workload.document in own:
            yield from (found.path for found in documents if found not in at_home)
            yield from (found.path for found in _shared(workload, release, homes))
        elif not (own - at_home).isdisjoint(documents):
            yield workload.document.path


def _joined(workload: Workload, release: Release) -> list[Document]:
    """The objects that bear on what a fix may do to it."""
    selected = release.pods.select(workload.namespace, workload.selector)
    jobs = (job.document for job in selected if job.controller == "Job")
    return [
        *(budget.document for budget in workload.budgets),
        *(claim.spec.document for claim in workload.claims),
        *([workload.autoscaler.document] if workload.autoscaler else ()),
        *jobs,
    ]


def _shared(workload: Workload, release: Release, homes: set[str]) -> Iterator[Document]:
    """The objects that bear on it and may serve others too, and the others under its quotas.

    One in another workload's folder, among `homes`, counts only if this one names its namespace.
    """
    inventory, own = release.inventory, workload.document
    for found in _within_reach(workload, inventory):
        is_named = own.namespace and own.namespace == (found.namespace or found.name)
        if is_named or dirname(found.path) not in homes:
            yield found
            for other in release.all_workloads if found.kind == "ResourceQuota" else ():
                if other.document.namespace == own.namespace:
                    yield other.document


def _within_reach(workload: Workload, inventory: Inventory) -> Iterator[Document]:
    own, namespace = workload.document, workload.namespace
    words = {text for _, text in scalars_in(own.data)}
    words |= {namespace, *(claim.class_name for claim in workload.claims)}
    for kind in _FOUND_BY_NAME:
        near = inventory.of_kind(kind)
        if kind in ("ConfigMap", "Secret"):
            near = inventory.in_namespace(kind, namespace)
        yield from (found for found in near if found.name in words)
    yield from services_of(workload, inventory)
    for kind in ("LimitRange", "ResourceQuota"):
        yield from inventory.in_namespace(kind, namespace)


def _name(document: Document) -> tuple[str, str, str]:
    return document.kind, document.namespace, document.name
