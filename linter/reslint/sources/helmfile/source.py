"""helmfile as a kind of source. What runs it is imported on demand."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from reslint.config.entries import path_in_config
from reslint.config.settings import Flags, Settings
from reslint.errors import InputError, Location
from reslint.read.document import Field, Reading
from reslint.read.paths import as_posix
from reslint.sources.helmfile.layout import DEFAULT_ENVIRONMENT, Layout
from reslint.sources.source import (
    Discovery,
    LoadedTarget,
    Proposal,
    SearchedFolder,
    SourceKind,
    Target,
    TargetContext,
)

_DECLARES = re.compile(rb"^[^#\n]*(\b(releases|helmfiles|bases)[\"']?[ \t]*:|\{\{)", re.MULTILINE)


class HelmfileTarget(Target, frozen=True, kw_only=True):
    """One environment of a helmfile. It holds no objects, and declares the releases."""

    kind = "helmfile"
    noun = "helmfile"
    runs_commands = True
    only_declares = True
    is_editable = False

    #: A file, or a folder such as `helmfile.d`.
    path: str
    environment: str

    @property
    def own_cluster(self) -> str | None:
        return None if self.environment == DEFAULT_ENVIRONMENT else self.environment

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path,)

    @property
    def home(self) -> Location:
        return super().home if self.is_listed else Location(self.path)

    def may_declare(self) -> bool:
        return True

    def inputs(self) -> list[str]:
        layout = Layout(self.root, self.path)
        own = (outline.path for outline in layout.outlines)
        # Its templates may read any file, and most often read those of its own folder.
        folder = os.path.dirname(os.path.normpath(self.path)) or "."
        return [folder, *own, *layout.environment_files(self.environment)]

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        return [portable(self.path), self.environment]

    def load(self) -> LoadedTarget:
        from reslint.sources.helmfile.state import declarations_of

        if not self.root.exists(self.path):
            raise InputError(f"{self.path} does not exist")
        found = declarations_of(self.root, self.path, self.environment, self.repository(self.path))
        if not found and self.is_listed:  # It may be misspelt.
            raise InputError(f"helmfile finds no release in the environment {self.environment}")
        return LoadedTarget(self, Reading(), declarations=found)


class HelmfileDiscovery(Discovery):
    """The helmfiles that no other includes, each in every environment that it defines."""

    def __init__(self, scan: SearchedFolder, files: Sequence[str]) -> None:
        self._root = scan.root
        self._files = [path for path in files if _DECLARES.search(scan.root.content_of(path))]

    def taken(self) -> Iterable[str]:
        """Even where it is not run, these are no other chart's values."""
        layouts = self._layouts
        return (
            path for own in layouts.values() for path in own.values_files if path not in layouts
        )

    def folders(self) -> list[str]:
        return list(self._layouts)

    def targets(self, folder: str, context: TargetContext) -> Iterator[Target]:
        for environment in self._layouts[folder].environments if context.is_free(folder) else ():
            name = _name(context.name_of(folder), environment)
            yield HelmfileTarget(
                context.settings, name, context.at, path=folder, environment=environment
            )

    def proposal(self) -> Proposal:
        entries = [
            {"helmfile": as_posix(path), "environment": environment}
            for path, layout in self._layouts.items()
            for environment in layout.environments
        ]
        note = "A helmfile is checked only with --allow-commands."
        return Proposal(entries, [note] if entries else [])

    @cached_property
    def _layouts(self) -> dict[str, Layout]:
        paths = dict.fromkeys(
            folder if os.path.basename(folder := os.path.dirname(path)) == "helmfile.d" else path
            for path in self._files
        )
        layouts = [Layout(self._root, path) for path in paths]
        reached = {own: self._root.realpaths(o.path for o in own.outlines) for own in layouts}
        return {
            layout.path: layout
            for layout in layouts
            if not any(reached[layout] < others for others in reached.values())
        }


class HelmfileSource(SourceKind):
    def default_name(self, entry: Field, key: str) -> str:
        return _name(entry[key].text, _environment(entry))

    def target(self, entry: Field, name: str, settings: Settings, flags: Flags) -> Target:
        path = path_in_config(entry["helmfile"])
        return HelmfileTarget(settings, name, entry, path=path, environment=_environment(entry))

    def discover(self, scan: SearchedFolder, folders: Sequence[str]) -> Discovery:
        return HelmfileDiscovery(scan, folders)


def _environment(entry: Field) -> str:
    return entry["environment"].as_written or DEFAULT_ENVIRONMENT


def _name(path: str, environment: str) -> str:
    return path if environment == DEFAULT_ENVIRONMENT else f"{path}@{environment}"


SOURCE = HelmfileSource()
