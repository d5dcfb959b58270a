"""Turns what was read into releases, each on its cluster."""

from __future__ import annotations

import os
from collections.abc import Hashable, Sequence

from reslint.config.settings import Settings
from reslint.engine.releases import Assembly, LoadedRelease
from reslint.errors import InputError
from reslint.model.cluster.load import load_cluster
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.limits import MOST_REPLICAS
from reslint.model.named_zones import cluster_named_by
from reslint.model.release import Release
from reslint.model.workloads.workload import Autoscaler, Budget, Workload
from reslint.read.document import Document, Reading
from reslint.read.files import read_file
from reslint.read.folders import search_folder
from reslint.simulate.simulator import Simulator
from reslint.sources.declared.accounting import Account
from reslint.sources.source import LoadedTarget
from reslint.wording import count, listed


def assemble(sources: Sequence[LoadedTarget], account: Account | None = None) -> Assembly:
    """`account` tells of the releases that the run answers for, and does not judge."""
    clusters: dict[Hashable, tuple[Cluster, list[Document]]] = {}
    releases, errors, notes = [], _reading_errors(sources), []
    for source in sources:
        settings, documents = source.target.settings, source.reading.documents
        if (key := _cluster_key(settings)) not in clusters:
            clusters[key] = load_cluster(settings), _read_given(settings.cluster.objects)
        cluster, given = clusters[key]
        release = Release(documents, settings, given, source.target.name, cluster=cluster)
        if (named := cluster_named_by(release, cluster)) is not cluster:
            cluster = named
            release = Release(documents, settings, given, source.target.name, cluster=cluster)
        errors += _drop_oversized(release)
        notes += [*source.notes, *_namespace_notes(release)]
        releases.append(LoadedRelease(source, release, cluster, Simulator(release, cluster)))
    if account:
        errors += account.errors
        notes += account.notes
    passed_over = sum(source.reading.passed_over for source in sources)
    if not errors and not any(s.reading.documents or s.target.is_rendered for s in sources):
        errors.append(_nothing_read(sources, passed_over))
    return Assembly(releases, errors, list(dict.fromkeys(notes)), passed_over)


def _reading_errors(sources: Sequence[LoadedTarget]) -> list[InputError]:
    """A chart that fails alike in each of its environments is told of once."""
    alike: dict[Hashable, list[tuple[str | None, InputError]]] = {}
    for source in sources:
        name, chart = source.target.name, source.target.folder
        for error in source.reading.errors:
            cause = error.message.removeprefix(f"{name}: ")
            key = (chart, error.location, cause) if chart and cause != error.message else id(error)
            alike.setdefault(key, []).append((name, error))
    errors = []
    for (name, error), *others in alike.values():
        names = listed(dict.fromkeys([name, *(other for other, _ in others)]), most=3)
        message = f"{names}{error.message.removeprefix(name or '')}"
        errors.append(InputError(message, error.location) if others else error)
    return errors


def _cluster_key(settings: Settings) -> Hashable:
    """Equal for the targets that share a cluster."""
    pools = settings.cluster.pools
    return settings.profile.name, settings.cluster._replace(pools=None), pools and pools.path


def _read_given(paths: Sequence[str]) -> list[Document]:
    reading = Reading()
    for path in paths:
        is_folder = os.path.isdir(path)
        for file in search_folder(path).files if is_folder else [path]:
            reading.add(read_file(file, lenient=is_folder))
    for error in reading.errors:
        raise error
    return reading.documents


def _drop_oversized(release: Release) -> list[InputError]:
    oversized = [workload for workload in release.workloads if workload.floor > MOST_REPLICAS]
    for workload in oversized:
        release.workloads.remove(workload)
    return [
        InputError(
            f"{w} has {w.floor:,} replicas; the limit is {MOST_REPLICAS:,}", w.floor_at.location
        )
        for w in oversized
    ]


def _namespace_notes(release: Release) -> list[str]:
    inventory = release.inventory
    joined: list[Workload | Budget | Autoscaler] = [
        *release.workloads,
        *release.budgets,
        *release.autoscalers,
    ]
    if not inventory.namespace_is_assumed or all(one.document.namespace for one in joined):
        return []
    where = f" of {release.target}" if release.target else ""
    return [
        f"Objects{where} without a namespace are assumed to be in {inventory.default_namespace},"
        " which most others name; --namespace sets it."
    ]


def _nothing_read(sources: Sequence[LoadedTarget], passed_over: int) -> InputError:
    paths = [path for source in sources for path in source.target.paths]
    if paths == ["-"]:
        return InputError(
            "no Kubernetes object in the input; did the command before the pipe fail?"
        )
    where = paths[0] if len(paths) == 1 else "the input"
    others = f" ({count(passed_over, 'other file')} passed over)" if passed_over else ""
    return InputError(f"no Kubernetes object in {where}{others}")
