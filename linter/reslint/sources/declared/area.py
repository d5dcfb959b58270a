"""The part of a repository in which a run must judge every release, or name it."""

import os
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from reslint.read.paths import is_within
from reslint.sources.config import Config
from reslint.sources.declaration import Declaration
from reslint.sources.discover.coverage import belongs_to
from reslint.sources.discover.scan import FolderScan, FolderScans
from reslint.sources.registry import is_shared_file, kind_for_file, release_folder
from reslint.sources.source import Target

_SETTINGS = (".yaml", ".yml", ".json", ".gotmpl", ".tpl", ".tftpl", ".tmpl")


class SearchArea(NamedTuple):
    """Where a run looks for releases that its targets leave out."""

    scans: FolderScans
    #: The files and folders to search.
    paths: Sequence[str] = ()
    #: The run stands for the config: what its targets leave out is named, unless another
    #: config is nearer to it.
    is_config: bool = False
    #: Only what these files bear on is named.
    changed: Sequence[str] | None = None
    #: A values file that the run writes, and so has judged.
    written: str | None = None

    @property
    def folders(self) -> list[FolderScan]:
        return [self.scans.scan(path) for path in self.paths if self.scans.root.isdir(path)]


def area_of(
    paths: Sequence[str], targets: Sequence[Target], config: Config, scans: FolderScans
) -> SearchArea:
    """For the targets that these paths, or none, stand for."""
    if paths or any("-" in target.paths for target in targets):
        return SearchArea(
            scans, [release_folder(config.root, path) for path in paths if path != "-"]
        )
    return SearchArea(scans, [config.folder], is_config=bool(config.targets))


def may_declare(path: str) -> bool:
    """Whether a change to a file of this name may bear on a declared release."""
    return path.endswith(_SETTINGS) or is_shared_file(path)


class AreaFilter:
    """Tells which of the paths and declarations in a SearchArea concern the run."""

    def __init__(self, area: SearchArea, config: Config) -> None:
        self._area, self._config, self._root = area, config, config.root
        self._belongs_to_config = belongs_to(config)
        self._changed = set(map(self._root.realpath, area.changed or ()))
        self._changed_folders = self._root.with_parents(self._changed)

    def is_own(self, path: str) -> bool:
        """Whether it is neither `unlisted`, nor another config's, nor left out of the commit."""
        if self._area.changed is not None:
            return (
                self._belongs_to_config(path) and self._root.realpath(path) not in self._untracked
            )
        if self._area.is_config:
            return self._belongs_to_config(path)
        return not self._config.is_unlisted(path)

    def is_read(self, path: str) -> bool:
        """What is `unlisted` is still read, so that it can be counted."""
        return self.is_own(path) or self._config.is_unlisted(path)

    def has_changed(self, path: str) -> bool:
        """Outside the hook, every path counts as changed."""
        if self._area.changed is None:
            return True
        if self._config.path and self._root.realpath(self._config.path) in self._changed:
            return True
        return self._root.realpath(path) in self._changed_folders

    def is_touched(self, declaration: Declaration, *, itself: bool = True) -> bool:
        """Whether what it reads has changed; with `itself`, its own file counts too."""
        paths = [declaration.path, *declaration.values_files, *declaration.referenced_files]
        paths += [declaration.location.path] if itself else []
        if any(self.has_changed(path) for path in paths if path):
            return True
        folder, kind = declaration.settings_folder, kind_for_file(declaration.location.path)
        if not (folder and kind):
            return False
        return any(kind.shares(path) or _is_setting_in(folder, path) for path in self._changed)

    @cached_property
    def _untracked(self) -> set[str]:
        from reslint.sources.programs.git import untracked

        return untracked(self._root.join(self._config.folder), ignored=False) - self._changed


def _is_setting_in(folder: str, path: str) -> bool:
    is_hidden = f"{os.sep}." in path.removeprefix(folder)
    return path.endswith(_SETTINGS) and is_within(path, folder) and not is_hidden
