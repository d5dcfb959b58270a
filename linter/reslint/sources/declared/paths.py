"""The charts, kustomizations, manifests and values files that a run finds, and does not judge."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from reslint.errors import Location, Unjudged
from reslint.read.paths import is_within
from reslint.sources.config import other_configs
from reslint.sources.declared.releases import DeclaredReleases
from reslint.sources.discover.scan import FolderScan
from reslint.sources.discover.unlisted import unlisted
from reslint.sources.plain.source import PlainTarget, is_manifest
from reslint.sources.source import Target

_WORKLOADS = ("Deployment", "StatefulSet")


class UnjudgedPaths:
    """What lies in a run's search area, and is used by no target and no declaration."""

    def __init__(self, releases: DeclaredReleases) -> None:
        self._releases, self._filter = releases, releases.filter
        self._area, self._config, self._root = releases.area, releases.config, releases.config.root
        self._discoveries = [
            own for scan in self._area.folders for own in scan.discoveries.values()
        ]

    @cached_property
    def _found(self) -> list[Target]:
        """What discovery finds beside the config's targets."""
        if self._area.changed is None or not self._area.is_config:
            return self._releases.left_out
        return unlisted(self._config, self._area.scans)

    def without_a_target(self) -> Iterator[Unjudged]:
        """What the config's targets leave out."""
        for target in self._found if self._area.changed is None else ():
            if isinstance(target, PlainTarget):
                for path in filter(partial(is_manifest, self._root), target.files):
                    yield Unjudged(target.noun, path, Location(path))
            elif target.folder:
                yield Unjudged(target.noun, target.folder, target.home)
            elif (source := self._area.scans.loaded(target)) and source.reading.errors:
                yield Unjudged(target.noun, target.paths[0], target.home)

    def hidden(self) -> Iterator[Unjudged]:
        """What looks deployed inside a release's folder, which discovery does not enter."""
        hidden = (release for own in self._discoveries for release in own.hidden_releases())
        return (release for release in hidden if self._is_missed(release.name))

    def values_files(self) -> Iterator[str]:
        if self._config.flags.values:
            return  # The user has said which release is meant.
        root = self._root
        targets = (*self._releases.targets, *self._releases.on_other_clusters, *self._found)
        used = root.realpaths([self._area.written, *(p for t in targets for p in t.extra_inputs)])
        manifests = {document.path for document in self._releases.owners}

        def is_accounted_for(path: str) -> bool:
            return self._config.is_unlisted(path) or root.realpath(path) in used

        for scan in self._area.folders:
            unused = list(scan.loose_inputs(manifests, is_accounted_for))
            # A declaration stands for its own values.
            declarations = scan.declarations if unused else []
            declared = root.realpaths(path for own in declarations for path in own.values_files)
            # Another config answers for its own, wherever they lie.
            others = other_configs(self._config, scan.contents.files if unused else ())
            charts = (target for other in others for target in other.targets if target.takes_values)
            declared |= root.realpaths(path for chart in charts for path in chart.extra_inputs)
            declared |= root.realpaths(
                path for own in self._releases.judged_by for path in own.referenced_files
            )
            # A root module or a helmfile may read any file of its folders.
            declaring = (target for target in targets if unused and target.only_declares)
            folders = root.realpaths(path for target in declaring for path in target.inputs())
            for loose in unused:
                path, owner, real = loose.path, loose.owner, root.realpath(loose.path)
                if real in declared:
                    continue
                if owner:
                    is_meant = loose.is_of_environment or not self._is_named_alone(owner, scan)
                else:
                    is_declared = any(is_within(real, folder) for folder in folders)
                    is_meant = not (is_declared or self._stands_beside_its_render(path))
                if is_meant and self._concerns_the_run(path, owner or path):
                    yield path

    def notes(self) -> list[str]:
        """Where no target says what is deployed, the folders that discovery may have misjudged."""
        if self._config.targets or self._area.changed is not None:
            return []
        built = self._root.realpaths(target.folder for target in self._releases.targets)

        def is_unjudged(folder: str) -> bool:
            return self._filter.is_own(folder) and self._root.realpath(folder) not in built

        return [note for found in self._discoveries for note in found.notes(is_unjudged)]

    def _concerns_the_run(self, *paths: str) -> bool:
        return all(map(self._filter.is_own, paths)) and any(map(self._filter.has_changed, paths))

    def _is_missed(self, path: str) -> bool:
        root = self._root
        judged = (root.realpaths(_judged_paths(target)) for target in self._releases.targets)
        return self._concerns_the_run(path) and not any(root.realpath(path) in j for j in judged)

    def _is_named_alone(self, folder: str, scan: FolderScan) -> bool:
        """`fix CHART` is about that chart as it is, not about variants such as `openshift`."""
        real = self._root.realpath(folder)
        listed = self._root.realpaths(target.folder for target in self._config.targets)
        is_listed = self._area.is_config or real in listed
        return real == self._root.realpath(scan.folder) and not is_listed

    def _stands_beside_its_render(self, path: str) -> bool:
        """As `helm template -f values.yaml > web.yaml` leaves it."""
        folder, name = os.path.split(self._root.abspath(path))
        return name in ("values.yaml", "values.yml") and folder in self._workload_folders

    @cached_property
    def _workload_folders(self) -> set[str]:
        paths = {found.path for found in self._releases.owners if found.kind in _WORKLOADS}
        return {os.path.dirname(self._root.abspath(path)) for path in paths}


def _judged_paths(target: Target) -> Iterable[str | None]:
    if isinstance(target, PlainTarget):
        return target.files
    if target.takes_values or target.runs_commands:  # Not all that it reads need be rendered.
        return [target.folder, *filter(target.root.isfile, target.extra_inputs)]
    return [*target.inputs(), *target.settings.cluster.files]
