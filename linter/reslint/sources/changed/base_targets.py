"""Which targets of an earlier commit stand for those that are being checked."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from reslint.config.settings import Config, Target
from reslint.errors import InputError
from reslint.sources.discover.targets import ChartTarget, PlainTarget, targets_for
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.programs.git import Checkout


def _found_in(target: Target) -> str:
    """The folder whose search gives the same target."""
    declared_in = target.declared_in if isinstance(target, ChartTarget) else None
    return declared_in or target.chart or target.kustomize or "."


class Counterparts:
    """`same` and `everything` are asked in the copy, and the rest in the work tree."""

    def __init__(self, targets: Sequence[Target], config: Config, earlier: Checkout) -> None:
        self.targets = targets
        self._config = config
        self._top = os.path.relpath(earlier.root)
        listed = {target.name for target in config.targets}
        unlisted = [target for target in targets if target.at is None or target.name not in listed]
        places = {t: t.paths or [_found_in(t)] for t in unlisted}
        for place in (place for paths in places.values() for place in paths):
            if not earlier.holds(place):
                raise InputError(f"--base: {place} is outside this git repository")
        self._places = [earlier.as_seen_from_copy(p) for paths in places.values() for p in paths]

    def same(self, config: Config) -> list[Target]:
        """Those that have kept their name."""
        existing = list(filter(os.path.exists, self._places))
        named = {t.name: t for t in targets_for(existing, config)} if existing else {}
        listed = {t.name: t for t in targets_for([], config)} if config.targets else {}
        found = (
            (listed.get(t.name) if t.at is not None else None) or named.get(t.name)
            for t in self.targets
        )
        return list(filter(None, found))

    def everything(self, config: Config, same: Sequence[Target]) -> list[Target]:
        """The others, if a target is new and may have been one of them."""
        names = {target.name for target in same}
        new = [target for target in self.targets if target.name not in names]
        if not new:
            return []
        is_listed = config.targets and all(target.at is not None for target in new)
        found = targets_for([] if is_listed else [self._top], config)
        return [target for target in found if target.name not in names]

    def gone(self, earlier: Sequence[Target]) -> list[Target]:
        """Without those that are still there, and merely not being checked."""
        if not earlier:
            return []
        others = {target.name for target in targets_for([self._top], self._config)}
        others -= {target.name for target in self.targets}
        gone: list[Target] = []
        for target in earlier:
            if isinstance(target, PlainTarget) and target.name is None:
                if found := tuple(path for path in target.found if not self._is_kept(path)):
                    gone.append(replace(target, found=found, errors=()))
            elif target.name not in others:
                gone.append(target)
        return gone

    def _is_kept(self, path: str) -> bool:
        """A manifest that a new kustomization has taken in is no plain one any more."""
        return os.path.exists(path) and os.path.realpath(path) not in self._kustomized

    @cached_property
    def _kustomized(self) -> set[str]:
        folders = (target.kustomize for target in self.targets if target.kustomize)
        return {os.path.realpath(p) for folder in folders for p in Kustomization(folder).inputs()}
