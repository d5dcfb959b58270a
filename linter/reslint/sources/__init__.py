"""Paths and the config, turned into targets; and each target, read or rendered."""

from reslint.sources.discover.targets import targets_for
from reslint.sources.load.reading import read_targets
from reslint.sources.source import LoadedTarget

__all__ = ["LoadedTarget", "read_targets", "targets_for"]
