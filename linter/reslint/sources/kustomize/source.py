"""Kustomize as a kind of source."""

from collections.abc import Sequence

from reslint.config.entries import path_in_config
from reslint.config.settings import Flags, Settings
from reslint.read.document import Field
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.source import Discovery, SearchedFolder, SourceKind, Target


class KustomizeSource(SourceKind):
    def target(self, entry: Field, name: str, settings: Settings, flags: Flags) -> Target:
        return KustomizeTarget(settings, name, entry, kustomize=path_in_config(entry["kustomize"]))

    def discover(self, scan: SearchedFolder, folders: Sequence[str]) -> Discovery:
        from reslint.sources.kustomize.discovery import KustomizeDiscovery

        return KustomizeDiscovery(scan, folders)


SOURCE = KustomizeSource()
