"""The rest of the release that the files named for fixing belong to.

A PodDisruptionBudget or an autoscaler in the next file decides whether a fix is needed, or harms.
"""

from collections.abc import Iterable, Iterator
from itertools import chain
from os.path import dirname

from msgspec.structs import asdict

from reslint.fix.kustomize.readers import resources_built_with
from reslint.fix.pending import PartOfRelease
from reslint.fix.state import Linter
from reslint.model.kube.inventory import Inventory
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.read.data import scalars_in
from reslint.read.document import Document
from reslint.read.files import SUFFIXES, documents_in
from reslint.read.paths import beside, is_within, repository_root
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.discover.scan import FolderScan
from reslint.sources.discover.targets import deployed_around
from reslint.sources.discover.undeployed import undeployed_parts
from reslint.sources.load import environments_of
from reslint.sources.plain.source import PlainTarget, plain_targets
from reslint.sources.workloads import TIED_TO_WORKLOADS

_FOUND_BY_NAME = (
    *("ConfigMap", "Secret", "Namespace"),
    *("PriorityClass", "RuntimeClass", "StorageClass"),
)


def with_its_release(target: PlainTarget, lint: Linter) -> PlainTarget:
    """A folder is a release of its own, unless it lies in a target of the config."""
    if target.at is not None:
        return target
    realpath = target.root.realpath
    files = list(filter(target.root.isfile, target.named))
    configured = plain_targets(lint.config.targets)
    owner = next((other for other in configured if other.name == target.name), None)
    if owner and target.root.isdir(owner.paths[0]):
        around = lint.scans.scan(owner.paths[0]).files
    else:
        around = [path for file in files for path in resources_built_with(target.root, file)]
        built = set(map(realpath, around))
        loose = [file for file in files if realpath(file) not in built]
        around += _applied_with(loose, _candidates(loose, lint), target, lint)
        around += _applied_with(files, _on_their_clusters(files, lint), target, lint)
    taken = set(map(realpath, (*target.named, *target.found, *target.settings.cluster.files)))
    others = {realpath(path): path for path in around if realpath(path) not in taken}
    return PartOfRelease(**asdict(target), around=tuple(others.values())) if others else target


def _applied_with(
    files: list[str], candidates: Iterable[str], target: PlainTarget, lint: Linter
) -> list[str]:
    """Of the candidates, those in their folders, and those that hold what bears on them."""
    if not files:
        return []
    own, realpath = documents_in(target.root, files), target.root.realpath
    places = [
        realpath(path) for other in plain_targets(lint.config.targets) for path in other.paths
    ]
    seen = set(map(realpath, files))
    near: dict[str, list[Document]] = {}
    far: list[Document] = []
    folders = {dirname(realpath(file)) for file in files}
    names = {_name(document) for document in own}
    for path in candidates:
        real = realpath(path)
        if real in seen or any(is_within(real, place) for place in places):
            continue
        seen.add(real)
        documents = documents_in(target.root, [path])
        if dirname(real) not in folders:
            far += documents
        elif names.isdisjoint(map(_name, documents)):  # Otherwise it is an alternative to them.
            near[path] = documents
    if not far:
        return list(near)
    environments = environments_of([*own, *chain(*near.values()), *far], target.settings)
    releases = [Release(environment, target.settings) for environment in environments]
    return [*near, *_joined_to(set(own), releases)]


def _candidates(files: list[str], lint: Linter) -> Iterator[str]:
    root, searched = lint.config.root, set()
    for folder in dict.fromkeys(dirname(file) or "." for file in files):
        top = repository_root(root.join(folder))
        if top is None and lint.config.path:
            above = root.realpath(lint.config.folder)
            top = above if is_within(root.realpath(folder), above) else None
        names = (name for name in sorted(root.listdir(folder)) if name.lower().endswith(SUFFIXES))
        yield from filter(root.isfile, (beside(folder, name) for name in names))
        if top and top not in searched:
            searched.add(top)
            yield from _deployed_below(lint.scans.scan(root.relpath(top)), files)


def _on_their_clusters(files: list[str], lint: Linter) -> Iterator[str]:
    """The files with which other declarations deploy a budget or an autoscaler beside them."""
    root = lint.config.root
    around = deployed_around([dirname(file) or "." for file in files], lint.config, lint.scans)
    inputs = {t: list(t.own_inputs()) for t in around if isinstance(t, DeclaredTarget)}
    named = root.realpaths(files)
    clusters = {t.settings.cluster.name for t, own in inputs.items() if named & root.realpaths(own)}
    for target in (own for own in inputs if own.settings.cluster.name in clusters):
        for path in filter(root.isfile, inputs[target]):
            if any(document.kind in TIED_TO_WORKLOADS for document in documents_in(root, [path])):
                yield path


def _deployed_below(found: FolderScan, files: list[str]) -> list[str]:
    root, parts = found.root, undeployed_parts(found.root, found.files, found.declarations)
    undeployed = {file for part in parts for file in part.files}
    # What nothing deploys goes with a file that is itself not deployed.
    if not set(map(root.realpath, undeployed)).isdisjoint(map(root.realpath, files)):
        return found.files
    return [path for path in found.files if path not in undeployed]


def _joined_to(own: set[Document], releases: list[Release]) -> Iterator[str]:
    """Without what already has a workload in its own folder: that is another release's."""
    release_of = {w: release for release in releases for w in release.all_workloads}
    joined = {workload: _joined(workload, release) for workload, release in release_of.items()}
    beside_workloads = {
        found
        for workload, documents in joined.items()
        for found in documents
        if dirname(found.path) == dirname(workload.document.path)
    }
    workload_folders = {dirname(workload.document.path) for workload in joined}
    for workload, documents in joined.items():
        if (release := release_of[workload]).inventory.is_given(workload.document):
            continue
        if workload.document in own:
            yield from (found.path for found in documents if found not in beside_workloads)
            has_copies = workload.document in release.environment.repeated
            for found in _shared(workload, release, workload_folders):
                # What its environment only borrows is that of another copy of the workload.
                if not (has_copies and release.inventory.is_given(found)):
                    yield found.path
        elif not (own - beside_workloads).isdisjoint(documents):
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


def _shared(workload: Workload, release: Release, workload_folders: set[str]) -> Iterator[Document]:
    """The objects that bear on it and may serve others too, and the others under its quotas.

    One in another workload's folder counts only if this workload names its namespace.
    """
    inventory, own = release.inventory, workload.document
    for found in _objects_used_by(workload, inventory):
        is_named = own.namespace and own.namespace == (found.namespace or found.name)
        if is_named or dirname(found.path) not in workload_folders:
            yield found
            for other in release.all_workloads if found.kind == "ResourceQuota" else ():
                if other.document.namespace == own.namespace:
                    yield other.document


def _objects_used_by(workload: Workload, inventory: Inventory) -> Iterator[Document]:
    own, namespace = workload.document, workload.namespace
    words = {text for _, text in scalars_in(own.data)}
    words |= {namespace, *(claim.class_name for claim in workload.claims)}
    for kind in _FOUND_BY_NAME:
        near = inventory.of_kind(kind)
        if kind in ("ConfigMap", "Secret"):
            near = inventory.in_namespace(kind, namespace)
        yield from (found for found in near if found.name in words)
    yield from inventory.services_selecting(namespace, workload.pod.labels)
    for kind in ("LimitRange", "ResourceQuota"):
        yield from inventory.in_namespace(kind, namespace)


def _name(document: Document) -> tuple[str, str, str]:
    return document.kind, document.namespace, document.name
