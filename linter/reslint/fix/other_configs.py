"""The other configs of a repository, whose targets may read the files that `fix` edits."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property

from reslint.config.file import find_config
from reslint.errors import InputError
from reslint.project.neighbours import Neighbours
from reslint.project.project import Project, TargetSet
from reslint.read.paths import repository_root
from reslint.record import replace
from reslint.sources.config import Config, other_configs
from reslint.sources.discover.scan import FolderScans
from reslint.sources.discover.targets import targets_for
from reslint.sources.discover.unlisted import belongs_to, narrowed
from reslint.sources.source import Target


class OtherConfigs:
    """Their targets, each of which is judged under its own config and beside its own neighbours."""

    def __init__(self, project: Project, found: TargetSet, *values_paths: str | None) -> None:
        self._project, self._scans = project, found.area.scans
        # Of a chart, which may lie anywhere, only the values are edited.
        paths = (path for t in found.targets if not t.takes_values for path in t.paths)
        self._edited = list(filter(None, (*paths, *values_paths)))

    @property
    def targets(self) -> list[Target]:
        return [target for _, neighbours in self._runs for target in neighbours.targets]

    @property
    def share_known_nodes(self) -> bool:
        return any(neighbours.share_known_nodes for _, neighbours in self._runs)

    def run_of(self, target: Target) -> tuple[Project, Neighbours] | None:
        """None for a target of the run's own config. A copy of a target keeps its settings."""
        return self._by_settings.get(id(target.settings))

    @cached_property
    def _by_settings(self) -> dict[int, tuple[Project, Neighbours]]:
        return {id(target.settings): run for run in self._runs for target in run[1].targets}

    @cached_property
    def _runs(self) -> list[tuple[Project, Neighbours]]:
        scans, runs = self._scans, []
        for config in configs_around(self._project.config, scans, self._edited):
            with suppress(InputError):
                targets = targets_for([], config, scans)
                if not config.targets:
                    targets = list(narrowed(targets, belongs_to(config)))
                runs.append((replace(self._project, config=config), Neighbours(targets)))
        return runs


def configs_around(own: Config, scans: FolderScans, paths: Iterable[str]) -> Iterator[Config]:
    """Yield the other configs of the repository; outside one, those around these paths."""
    root, tops = own.root, set()
    for path in paths:
        top = repository_root(root.realpath(path))
        tops.add(top or (os.path.dirname(found) if (found := find_config(root, path)) else path))
    files = (file for top in tops for file in scans.search(root.relpath(top)).files)
    # These options are meant for the targets that were asked for.
    flags = own.flags.without_chart_options()._replace(namespace=None, cluster=None)
    for config in other_configs(replace(own, flags=flags), files):
        if not (own.path and config.path and root.is_same_file(own.path, config.path)):
            yield config


def unverifiable_inputs(config: Config, scans: FolderScans, near: str) -> Iterator[tuple[str, str]]:
    """Yield each real path that a target with no backend reads, and a clause that says so.

    The other configs of the repository count too; outside one, those around the path `near`.
    A command with no inputs may read what exists in its folder, or in a path among its arguments.
    """
    root = config.root
    for own in (config, *configs_around(config, scans, [near])):
        for target in (target for target in own.targets if not target.is_editable):
            inputs = root.realpaths(target.inputs())
            yield from ((path, f"{target.name} reads the file") for path in inputs)
            if target.runs_commands and not inputs and root.exists(near):
                words = target.at[target.kind].texts if target.at else ()
                named = (os.path.join(own.folder, word.rpartition("=")[2]) for word in words[1:])
                for path in root.realpaths([own.folder, *filter(root.exists, named)]):
                    yield path, f"{target.name} has no `inputs`, and so may read the file"
