"""The kinds of source. None is imported before a run needs it."""

from collections.abc import Iterable
from importlib import import_module
from typing import NamedTuple

from reslint.sources.source import SourceKind


class Registration(NamedTuple):
    """What must be known of a kind without importing it."""

    #: Its folder in this package, whose `source.py` holds a `SourceKind` called `SOURCE`.
    folder: str
    #: The key that makes a target of the config one of this kind.
    key: str | None = None

    def load(self) -> SourceKind:
        kind: SourceKind = import_module(f"reslint.sources.{self.folder}.source").SOURCE
        return kind


REGISTRY = (
    Registration("helm", key="chart"),
    Registration("kustomize", key="kustomize"),
    Registration("plain", key="path"),
)


def kinds_by_key(keys: Iterable[str | None]) -> dict[str, SourceKind]:
    """Return the kinds that any of these keys selects."""
    wanted = set(keys)
    return {row.key: row.load() for row in REGISTRY if row.key and row.key in wanted}
