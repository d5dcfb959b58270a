"""Turns what was read into clusters, each with its releases."""

from collections.abc import Hashable, Sequence

from reslint.config.settings import Settings
from reslint.engine.releases import LoadedCluster, LoadedRelease, ReleaseSet
from reslint.errors import InputError
from reslint.model.cluster.load import load_cluster
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.limits import MOST_REPLICAS
from reslint.model.named_zones import cluster_named_by
from reslint.model.release import Release
from reslint.model.workloads.workload import Autoscaler, Budget, Workload
from reslint.read.document import Document, Reading
from reslint.read.files import read_file
from reslint.read.root import RootFolder
from reslint.simulate.simulator import Simulator
from reslint.sources.load import environments_of
from reslint.sources.registry import search
from reslint.sources.source import LoadedTarget
from reslint.wording import count, listed


def assemble(
    sources: Sequence[LoadedTarget],
    not_judged: Sequence[InputError] = (),
    remarks: Sequence[str] = (),
) -> ReleaseSet:
    clusters: dict[Hashable, tuple[LoadedCluster, list[Document]]] = {}
    errors, notes = _reading_errors(sources), []
    for source in sources:
        settings = source.target.settings
        if (key := _cluster_key(settings)) not in clusters:
            empty = LoadedCluster(load_cluster(settings), [])
            clusters[key] = empty, _read_given(settings.root, settings.cluster.objects)
        shared, given = clusters[key]
        cluster, releases = _releases(source, shared.cluster, given)
        errors += _drop_oversized(releases)
        notes += [*source.notes, *_namespace_notes(source, releases)]
        shared.releases.extend(
            LoadedRelease(source, release, cluster, Simulator(release, cluster))
            for release in releases
        )
    errors += not_judged
    notes += remarks
    if not errors and not any(s.reading.documents or s.target.is_rendered for s in sources):
        errors.append(_nothing_read(sources))
    loaded = [shared for shared, _ in clusters.values()]
    return ReleaseSet(loaded, sources, errors, list(dict.fromkeys(notes)))


def _releases(
    source: LoadedTarget, cluster: Cluster, given: Sequence[Document]
) -> tuple[Cluster, list[Release]]:
    """Return a release for each environment, and the cluster with the zones that they name."""
    settings, name = source.target.settings, source.target.name
    environments = environments_of(source.reading.documents, settings)
    releases = [Release(each, settings, given, name, cluster) for each in environments]
    if (named := cluster_named_by(releases, cluster)) is not cluster:
        releases = [Release(each, settings, given, name, named) for each in environments]
    return named, releases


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


def _read_given(root: RootFolder, paths: Sequence[str]) -> list[Document]:
    reading = Reading()
    for path in paths:
        is_folder = root.isdir(path)
        for file in search(root, path).files if is_folder else [path]:
            reading.add(read_file(root, file, lenient=is_folder))
    for error in reading.errors:
        raise error
    return reading.documents


def _drop_oversized(releases: Sequence[Release]) -> list[InputError]:
    errors = {}
    for release in releases:
        for workload in [w for w in release.workloads if w.floor > MOST_REPLICAS]:
            release.workloads.remove(workload)
            message = f"{workload} has {workload.floor:,} replicas; the limit is {MOST_REPLICAS:,}"
            errors[workload.document, message] = InputError(message, workload.floor_at.location)
    return list(errors.values())


def _namespace_notes(source: LoadedTarget, releases: Sequence[Release]) -> list[str]:
    target, documents = source.target, source.reading.documents
    if target.settings.namespace or not any(document.namespace for document in documents):
        return []
    joined: list[Workload | Budget | Autoscaler] = []
    for release in releases:
        joined += [*release.workloads, *release.budgets, *release.autoscalers]
    if all(entry.document.namespace for entry in joined):
        return []
    where = f" of {target.name}" if target.name else ""
    namespace = releases[0].inventory.default_namespace
    return [
        f"Objects{where} without a namespace are assumed to be in {namespace},"
        " which most others name; --namespace sets it."
    ]


def _nothing_read(sources: Sequence[LoadedTarget]) -> InputError:
    passed_over = sum(source.reading.passed_over for source in sources)
    paths = [path for source in sources for path in source.target.paths]
    if paths == ["-"]:
        return InputError(
            "no Kubernetes object in the input; did the command before the pipe fail?"
        )
    where = paths[0] if len(paths) == 1 else "the input"
    others = f" ({count(passed_over, 'other file')} passed over)" if passed_over else ""
    return InputError(f"no Kubernetes object in {where}{others}")
