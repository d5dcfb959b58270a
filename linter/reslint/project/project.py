"""A project, and the steps that every command takes with one."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from msgspec import Struct

from reslint.config.settings import Flags
from reslint.engine.registry import others_may_have_rules
from reslint.engine.releases import ReleaseSet
from reslint.engine.rule_settings import EVERY_RULE, Selection, check_rule_names
from reslint.errors import InputError
from reslint.project.assemble import assemble
from reslint.read.paths import is_within
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes
from reslint.record import Record, replace
from reslint.sources.config import Config, load_config
from reslint.sources.discover.scan import FolderScans, SearchArea
from reslint.sources.discover.targets import deployed_around, targets_for
from reslint.sources.load import declares, read_targets
from reslint.sources.plain.source import PlainTarget
from reslint.sources.registry import release_folder
from reslint.sources.source import LoadedTarget, Progress, Target
from reslint.wording import listed


class TargetSet(Record):
    """The targets of one run, and where the run answers for releases that they leave out."""

    targets: Sequence[Target]
    area: SearchArea
    #: The config has other targets, so a waiver or a baseline entry may be of use elsewhere.
    is_partial: bool = True
    #: More targets, whose objects were handed over and need no reading.
    loaded: Sequence[LoadedTarget] = ()
    #: The targets of a whole run, on every cluster.
    whole: Sequence[Target] = ()


class Project(Struct, frozen=True, eq=False):
    """A root folder with its config, which finds targets and reads them.

    It keeps nothing between runs and leaves the process alone, so threads may run several at once.
    """

    config: Config
    selection: Selection = EVERY_RULE
    progress: Progress | None = None
    #: Told of the targets that `find` returns. It may raise InputError, to stop the run.
    on_found: Callable[[Config, TargetSet], None] | None = None

    @classmethod
    def load(
        cls,
        folder: str | os.PathLike[str],
        config_path: str | None = None,
        flags: Flags | None = None,
        *,
        select: Iterable[str] = (),
        ignore: Iterable[str] = (),
        progress: Progress | None = None,
        unsaved: Mapping[str, bytes] | None = None,
    ) -> Project:
        """With the config at this path, else the nearest. Relative paths lead from `folder`.

        `unsaved` has, by path, contents that take the place of what is on the disk.
        """
        if others_may_have_rules():  # Those may read any field.
            flags = (flags or Flags())._replace(reads_secrets=True)
        config = load_config(RootFolder(folder, unsaved=unsaved), config_path, flags)
        if config.path:
            check_rule_names(config)
        return cls(config, Selection.of(select, ignore), progress)

    @property
    def root(self) -> RootFolder:
        return self.config.root

    def with_config(self, path: str) -> Project:
        """The same root and options, under another config file."""
        loaded = Project.load(self.root.folder, path, self.config.flags, unsaved=self.root.unsaved)
        return replace(self, config=loaded.config)

    def find(self, paths: Sequence[str] = (), text: bytes | None = None) -> TargetSet:
        """The targets at these paths, and the manifests in `text`; with neither, the config's."""
        self.root.renders.clear()
        scans = FolderScans(self.root, self.progress)
        targets = targets_for(paths, self.config, scans) if paths or text is None else []
        on_any_cluster = targets
        self.config.require_cluster(targets)
        if targets and not (targets := list(filter(self.config.is_chosen, targets))):
            where = f" in {listed(paths)}" if paths else ""
            raise InputError(f"no target{where} is on cluster {self.config.flags.cluster}")
        piped = PlainTarget(self.config.settings, paths=("-",))
        loaded = [] if text is None else [LoadedTarget(piped, read_bytes(text, "-"))]
        if paths or loaded or any("-" in target.paths for target in targets):
            area = SearchArea(scans, [release_folder(self.root, p) for p in paths if p != "-"])
        else:
            area = SearchArea(scans, [self.config.folder], is_config=bool(self.config.targets))
        whole = self._whole_run(paths, scans) if paths or loaded else on_any_cluster
        is_partial = self.config.has_more_than(targets)
        found = TargetSet(targets, area, is_partial, loaded, whole or on_any_cluster)
        if self.on_found:
            self.on_found(self.config, found)
        return found

    def _whole_run(self, paths: Sequence[str], scans: FolderScans) -> list[Target]:
        """Without `targets`, only known nodes or a declaration bring in the whole folder."""
        config, realpath = self.config, self.root.realpath
        is_inside = (p != "-" and is_within(realpath(p), realpath(config.folder)) for p in paths)
        cluster = config.settings.cluster
        has_own_nodes = cluster.are_nodes_known and not config.flags.nodes
        if not (config.targets or (has_own_nodes and any(is_inside))):
            return deployed_around(paths, config, scans)
        return every_target(config, scans)

    def read(self, found: TargetSet) -> ReleaseSet:
        """Read or render the targets, and name each declared release that none of them covers."""
        area = found.area
        sources = [*read_targets(found.targets, self.progress, area.scans.loaded), *found.loaded]
        if area.folders or any(map(declares, sources)):
            from reslint.sources.declared.not_judged import with_declared_targets

            sources, errors, notes, account = with_declared_targets(
                sources, self.config, area, self.progress
            )
            sources = [source for source in sources if self.config.is_chosen(source.target)]
        else:  # Nothing can declare a further release.
            errors, notes, account = [], [], []
        around = None
        if not set(found.whole) <= set(found.targets):
            from reslint.project.neighbours import Neighbours

            around = Neighbours(found.whole, self.progress).around(sources)
        release_set = assemble(sources, errors, notes, around)
        release_set.is_partial, release_set.account = found.is_partial, account
        release_set.progress = self.progress
        return release_set


def every_target(config: Config, scans: FolderScans) -> list[Target]:
    """Return the targets of a run without paths, and so without the options meant for those."""
    flags = config.flags.without_chart_options()._replace(namespace=None)
    if flags != config.flags:
        config = load_config(config.root, config.path, flags)
    return targets_for([], config, scans)
