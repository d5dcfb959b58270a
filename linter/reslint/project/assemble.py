"""Turns what was read into clusters, each with its releases."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from reslint.engine.releases import LoadedCluster, LoadedRelease, ReleaseSet
from reslint.errors import FetchError, InputError, NotCachedError
from reslint.model.cluster.load import load_cluster
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.inventory import ApartTest
from reslint.model.kube.limits import MOST_REPLICAS
from reslint.model.named_zones import cluster_named_by
from reslint.model.release import Release, ReleaseInput
from reslint.model.workloads.workload import Autoscaler, Budget, Workload
from reslint.project.members import Member, Neighbourhood, cluster_key, members_of, with_neighbours
from reslint.read.document import Document, FieldPath, Reading
from reslint.read.files import read_file
from reslint.read.root import RootFolder
from reslint.record import replace
from reslint.simulate.simulator import Simulator
from reslint.sources.environments.combination import Combination
from reslint.sources.registry import search
from reslint.sources.source import Environment, LoadedTarget
from reslint.wording import count, listed


def assemble(
    sources: Sequence[LoadedTarget],
    not_judged: Sequence[InputError] = (),
    remarks: Sequence[str] = (),
    around: Neighbourhood | None = None,
) -> ReleaseSet:
    own = [member for source in sources for member in members_of(source)]
    neighbours, unread = (around.members, around.unread) if around else ([], {})
    by_cluster: dict[Hashable, list[Member]] = defaultdict(list)
    for member in with_neighbours(own, neighbours):
        by_cluster[cluster_key(member.source.target)].append(member)
    clusters, unjudged = [], []
    for members in by_cluster.values():
        found, left_out = _combinations(sorted(members, key=_place_in_config))
        clusters.append(_cluster(members, found))
        unjudged += left_out
    release_set = ReleaseSet(clusters, sources, _reading_errors(sources))
    release_set.neighbours = list(dict.fromkeys(member.source for member in neighbours))
    release_set.unread_neighbours = unread
    by_source = defaultdict(list)
    for loaded in release_set.releases:
        by_source[loaded.source].append(loaded.release)
    notes = []
    for source, releases in by_source.items():
        release_set.errors += _drop_oversized(releases)
        notes += [*source.notes, *_namespace_notes(source, releases)]
    notes += (note for members in by_cluster.values() for note in _alternatives_notes(members))
    release_set.errors += not_judged
    release_set.notes = list(dict.fromkeys([*notes, *unjudged, *remarks]))
    is_any_read = any(s.reading.documents or s.target.is_rendered for s in sources)
    if not (release_set.errors or is_any_read):
        release_set.errors.append(_nothing_read(sources))
    return release_set


def _cluster(members: list[Member], found: list[Combination[Member]]) -> LoadedCluster:
    settings = min(members, key=_has_own_profile).settings
    cluster, given = load_cluster(settings), _read_given(settings.root, settings.cluster.objects)
    apart = _named_apart(members)

    def joined(combination: Combination[Member], on: Cluster) -> dict[Member, LoadedRelease]:
        """Return the members that are reported from this combination, with one simulator."""
        first, *others = (
            ReleaseInput(_placed(member, combination), member.settings, member.source.target.name)
            for member in combination.members
        )
        whole = Release(first.environment, first.settings, given, first.target, on, others, apart)
        if on.pools:
            from reslint.model.declared_cluster import note_pool_limits

            note_pool_limits(whole, on)
        whole.combination, simulator = combination.name, Simulator(whole, on)
        parts = dict(zip(combination.members, whole.parts(), strict=True))
        reported = _reported(combination)
        _drop_oversized([part for member, part in parts.items() if member not in reported])
        return {
            member: LoadedRelease(member.source, part, on, simulator)
            for member, part in parts.items()
            if member in reported
        }

    as_described = {combination: joined(combination, cluster) for combination in found}
    # A target that names other zones than the assumed ones is judged on those.
    by_source = defaultdict(list)
    for parts in as_described.values():
        for loaded in parts.values():
            by_source[loaded.source].append(loaded.release)
    named = {source: cluster_named_by(own, cluster) for source, own in by_source.items()}
    releases: list[LoadedRelease] = []
    built: dict[Hashable, Cluster] = {}
    for combination, parts in as_described.items():
        whole = next(iter(parts.values())).release.whole
        if cluster.source == "profile" and whole.pool_documents:
            from reslint.model.declared_cluster import declared_cluster

            if declared := declared_cluster(whole, cluster, built):
                releases += joined(combination, declared).values()
                continue
        for on in dict.fromkeys(named[member.source] for member in parts):
            there = parts if on is cluster else joined(combination, on)
            releases += [loaded for loaded in there.values() if named[loaded.source] is on]
    rank = {member.source: index for index, member in enumerate(members)}
    return LoadedCluster(sorted(releases, key=lambda loaded: rank[loaded.source]))


def _named_apart(members: list[Member]) -> ApartTest | None:
    first, *others = members
    is_one_file = len({document.path for document in first.documents}) < 2
    if not others and (first.source.target.is_rendered or is_one_file):
        return None
    from reslint.project.named_apart import NamedApart

    return NamedApart(members)


def _placed(member: Member, combination: Combination[Member]) -> Environment:
    """Return its objects, marked with whose Services they may serve in this combination."""
    own = member.environment
    if member in combination.lent:
        return replace(own, lent=[*own.documents, *own.beside])
    if member in combination.particular:
        return replace(own, named_for=combination.particular[member])
    return replace(own, is_shared=True) if combination.lent else own


def _combinations(members: list[Member]) -> tuple[list[Combination[Member]], list[str]]:
    if len(members) == 1:
        return [Combination(members=members)], []
    from reslint.project.alternatives import combinations
    from reslint.project.shared_objects import with_each_copy

    combined, notes = combinations(members)
    every = (found for together in combined for found in with_each_copy(together))
    return list(filter(_reported, every)), notes


def _reported(combination: Combination[Member]) -> set[Member]:
    return {member for member in combination.members if member.is_reported} - combination.stand_ins


def _alternatives_notes(members: list[Member]) -> list[str]:
    if len(members) == 1 or not members[0].settings.cluster.are_nodes_known:
        return []
    from reslint.project.alternatives import alternatives_note

    note = alternatives_note(sorted(members, key=_place_in_config))
    return [note] if note else []


def _has_own_profile(member: Member) -> bool:
    entry = member.source.target.at
    return entry is not None and bool(entry["profile"])


def _place_in_config(member: Member) -> tuple[FieldPath, str]:
    """The same in every run, whichever targets it is asked for."""
    target = member.source.target
    return () if target.at is None else target.at.path, target.name or ""


def _reading_errors(sources: Sequence[LoadedTarget]) -> list[InputError]:
    """What fails several targets alike is told of once: a chart, or a repository of charts."""
    alike: dict[Hashable, list[tuple[str | None, InputError]]] = {}
    for source in sources:
        name, chart = source.target.name, source.target.folder
        for error in source.reading.errors:
            cause = error.message.removeprefix(f"{name}: ")
            key: Hashable = (
                (chart, error.location, cause) if chart and cause != error.message else id(error)
            )
            if isinstance(error, FetchError) or (source.target.is_declared and error.location):
                key = cause, None if error.location == source.target.home else error.location
            key = NotCachedError if isinstance(error, NotCachedError) else key
            alike.setdefault(key, []).append((name, error))
    errors = []
    for (name, error), *others in alike.values():
        names = listed(dict.fromkeys([name, *(other for other, _ in others)]), most=3)
        rest = error.message.removeprefix(name or "")
        message = f"{names}: {rest}" if rest == error.message else f"{names}{rest}"
        if others and isinstance(error, NotCachedError):
            message = f"{names}: their charts are not in the cache; run once without --offline"
        errors.append(InputError(message, error.location) if others else error)
    return errors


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
            for holder in {release, release.whole}:
                holder.workloads.remove(workload)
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
    if not any(document.namespace == namespace for document in documents):
        return []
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
