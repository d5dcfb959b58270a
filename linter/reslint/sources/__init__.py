"""Paths and the config, turned into targets; and each target, read or rendered."""

from reslint.sources.reading import read_targets
from reslint.sources.source import Source
from reslint.sources.targets import targets_for

__all__ = ["Source", "read_targets", "targets_for"]
