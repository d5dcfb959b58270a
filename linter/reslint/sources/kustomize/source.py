"""Kustomize as a kind of source."""

from typing import ClassVar

from reslint.config.entries import TEXT, path_in_config
from reslint.config.settings import Flags, Settings
from reslint.read.document import Field
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.source import SourceKind, Target


class KustomizeSource(SourceKind):
    keys: ClassVar = {"kustomize": TEXT}

    def target(self, entry: Field, name: str, settings: Settings, flags: Flags) -> Target:
        return KustomizeTarget(settings, name, entry, kustomize=path_in_config(entry["kustomize"]))


SOURCE = KustomizeSource()
