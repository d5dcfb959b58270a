"""Which releases the command line and the config stand for."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from os.path import realpath

from reslint.config.settings import Settings
from reslint.errors import InputError
from reslint.read.files import KUSTOMIZATION_FILES
from reslint.read.paths import is_within
from reslint.sources.config import Config
from reslint.sources.discover.scan import FolderScan, FolderScans, set_apart
from reslint.sources.discover.unlisted import is_unlisted
from reslint.sources.plain.source import PlainTarget
from reslint.sources.registry import kind_for_file
from reslint.sources.source import Target


def targets_for(
    paths: Sequence[str], config: Config, scans: FolderScans | None = None
) -> list[Target]:
    """With no paths: the config's targets, else all that its folder, or this one, holds."""
    finder = _Finder(config, scans or FolderScans())
    if paths or not config.targets:
        targets = list(finder.on_command_line(paths or [config.folder]))
    else:
        targets = [target for entry in config.targets for target in finder.configured(entry)]
    flags = config.flags
    if (flags.values or flags.set) and not any(target.takes_values for target in targets):
        raise InputError(
            "-f/--values and --set apply to a chart, and none is being checked; "
            "name manifests without -f, as in `reslint check FILE`"
        )
    return list({target.name: target for target in targets}.values())


def as_named(targets: Sequence[Target], paths: Sequence[str]) -> list[Target]:
    """Without the environments that were found in a chart that is itself one of the paths."""
    named = {realpath(release_folder(path)) for path in paths}
    return [
        target
        for target in targets
        if not (target.is_guessed and realpath(target.folder or ".") in named)
    ]


def cluster_files(settings: Settings) -> list[str]:
    """Files that describe the cluster, and are no release."""
    return [*filter(None, [settings.cluster.nodes]), *settings.cluster.objects]


class _Finder:
    def __init__(self, config: Config, scans: FolderScans) -> None:
        self.config, self.scans = config, scans
        self.top = config.top
        settings = [config.settings, *(target.settings for target in config.targets)]
        own = [config.path, config.baseline, *(p for s in settings for p in cluster_files(s))]
        own += [path for target in config.targets for path in target.extra_inputs]
        self.own_files = {realpath(path) for path in (*own, *config.flags.values) if path}
        self.places = [(t, realpath(place)) for t in config.targets for place in t.places]
        self.kustomizations = {place for t, place in self.places if not t.owns_subfolders}

    def on_command_line(self, paths: Sequence[str]) -> Iterator[Target]:
        whole: set[Target] = set()
        parts: dict[Target, list[str]] = {}
        unnamed: Target = PlainTarget(self.config.settings)
        for path in map(release_folder, paths):
            real = realpath(path)
            inside = [pair for pair in self.places if path != "-" and is_within(pair[1], real)]
            for target, _ in inside:
                whole.add(target)
                yield from self.configured(target)
            if not any(place == real for _, place in inside):
                for owner in (path != "-" and self._owners(real)) or [unnamed]:
                    parts.setdefault(owner, []).append(path)
        for owner, some in parts.items():
            if owner in whole:
                yield from self._expand(replace(owner, paths=(*owner.paths, *some)))
            else:
                yield from self._expand(PlainTarget(owner.settings, owner.name, paths=tuple(some)))

    def _owners(self, real: str) -> list[Target]:
        """The `path` targets nearest above it, whose name and settings it takes."""
        above = [(t, place) for t, place in self.places if t.paths and is_within(real, place)]
        nearest = max((place for _, place in above), key=len, default=None)
        return [target for target, place in above if place == nearest]

    def configured(self, target: Target) -> Iterator[Target]:
        return self._expand(target) if target.paths else iter([target])

    def _expand(self, target: Target) -> Iterator[Target]:
        """Its plain files as one target, after the charts and kustomizations among them."""
        named, found, errors, is_rendered = [], [], [], False
        scans = []
        for path in target.paths:
            if os.path.isfile(path) and kind_for_file(path):
                continue  # No target can read it; the run accounts for what it declares.
            if path == "-" or not (os.path.isdir(path) or _is_package(path)):
                named.append(path)
                continue
            contents = self.scans.scan(path) if os.path.isdir(path) else FolderScan(path, [path])
            is_rendered |= bool(contents.charts or contents.kustomizations)
            taken = self._taken_within(path, target)
            for chart in _without([*contents.charts, *contents.dependencies], taken):
                yield from self._releases(chart, contents, target)
            for folder in _without(contents.kustomizations, taken):
                is_only_a_base = folder in contents.built_on and is_unlisted(self.config, folder)
                if realpath(folder) not in self.kustomizations and not is_only_a_base:
                    from reslint.sources.kustomize.target import KustomizeTarget

                    name = self._name(folder)
                    yield KustomizeTarget(target.settings, name, target.at, kustomize=folder)
            found += _without(contents.files, taken | self.own_files)
            errors += contents.errors
            scans.append(contents)
        if target.name is None and found:
            for part, files in set_apart(found, scans).items():
                found = _without(found, {realpath(part)})
                name = self._name(part)
                yield PlainTarget(
                    target.settings, name, paths=(part,), found=files, is_undeployed=True
                )
        if named or found or errors or (target.paths and not is_rendered):
            named = _unique(named)
            yield PlainTarget(
                target.settings,
                target.name,
                paths=target.paths,
                at=target.at,
                named=tuple(named),
                found=tuple(_unique([*named, *found])[len(named) :]),
                errors=tuple(errors),
            )

    def _taken_within(self, folder: str, target: Target) -> set[str]:
        """The charts and plain paths there that other targets of the config describe."""
        real = realpath(folder)
        others = (pair for pair in self.places if pair[0] is not target and pair[0].owns_subfolders)
        return {
            place
            for other, place in others
            if is_within(place, real) and (other.folder or place != real)
        }

    def _releases(self, chart: str, contents: FolderScan, parent: Target) -> Iterator[Target]:
        """One for each environment, and one for the defaults if it is named or runs on them."""
        from reslint.sources.helm.target import ChartTarget

        flags, name = self.config.flags, self._name(chart)
        own = ChartTarget(
            parent.settings,
            name,
            chart=chart,
            release=flags.release,
            set_flags=flags.set,
            at=parent.at,
        )
        is_named = realpath(chart) == realpath(contents.folder)
        if flags.values:
            if is_named or chart in contents.charts:
                yield replace(own, values=flags.values)
            return
        releases = contents.releases(chart, self._is_free, is_named)
        has_defaults = not all(release.values for release in releases)
        for label, values, is_production, declaration in releases:
            target = own
            if declaration:
                namespace = flags.namespace or declaration.namespace or own.settings.namespace
                target = replace(
                    own,
                    settings=replace(own.settings, namespace=namespace),
                    release=flags.release or declaration.release or None,
                    declared_in=contents.folder,
                )
            if not label:
                yield target
                continue
            label = self._name(label) if label in values else label
            is_instead = is_production and not has_defaults and chart in contents.charts
            yield replace(
                target,
                name=f"{name}@{label}",
                values=values,
                is_environment=True,
                stands_for_defaults=name if is_instead else None,
            )

    def _is_free(self, values_file: str) -> bool:
        """Whether the config neither uses it nor leaves it out."""
        is_used = realpath(values_file) in self.own_files
        return not is_used and not is_unlisted(self.config, values_file)

    def _name(self, path: str) -> str:
        """From the config or the repository, so that a baseline holds wherever reslint is run."""
        name = os.path.relpath(path, self.top).replace(os.sep, "/")
        is_taken = any(target.name == name for target in self.config.targets)
        return f"./{name}" if is_taken else name


def release_folder(path: str) -> str:
    """A Chart.yaml or a kustomization file stands for its folder."""
    if os.path.basename(path) in ("Chart.yaml", *KUSTOMIZATION_FILES) and os.path.isfile(path):
        return os.path.dirname(path) or "."
    return path


def _is_package(path: str) -> bool:
    return path.endswith((".tgz", ".tar.gz")) and os.path.isfile(path)


def _without(paths: list[str], places: set[str]) -> list[str]:
    if not places:
        return paths
    below = tuple(os.path.join(place, "") for place in places)
    return [path for path in paths if not os.path.join(realpath(path), "").startswith(below)]


def _unique(paths: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for path in paths:
        first.setdefault(path if path == "-" else realpath(path), path)
    return list(first.values())
