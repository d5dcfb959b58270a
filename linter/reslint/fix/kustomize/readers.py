"""The kustomizations that read files which are being fixed as plain manifests."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from reslint.fix.kustomize.neighbours import kustomizations_around
from reslint.fix.kustomize.other_overlays import OtherOverlay
from reslint.fix.kustomize.scratch import Scratch
from reslint.fix.plan.regressions import Regression
from reslint.fix.plan.result import AffectedTarget
from reslint.fix.state import Linter
from reslint.sources.kustomize.kustomization import kustomization_file
from reslint.sources.source import Target


class Readers:
    """Valid until the files change."""

    def __init__(self, paths: Iterable[str], scratch: Scratch, lint: Linter) -> None:
        real = set(map(os.path.realpath, paths))
        # Kustomize reads a file only from a kustomization in its folder or above it.
        above = {str(folder) for path in real for folder in Path(path).parents}
        found: dict[str, tuple[Target, set[str]]] = {}
        for folder in sorted(filter(kustomization_file, above)):
            if folder not in found:
                found |= kustomizations_around(folder, lint.config, lint.scans)
        self._readers = [
            (target.name or "", inputs, OtherOverlay(target, scratch, lint, is_asked_for=True))
            for target, inputs in found.values()
            if not inputs.isdisjoint(real)
        ]

    def __bool__(self) -> bool:
        return bool(self._readers)

    def regressions(self, contents: Mapping[str, bytes]) -> Iterator[Regression]:
        real = _by_real_path(contents)
        for name, inputs, overlay in self._readers:
            if inputs.isdisjoint(real):
                continue
            if overlay.before:
                yield from overlay.regressions(real, ())
            else:
                yield Regression(
                    f"{name} reads the file and does not build, so the effect is not known"
                )

    def changed_by(self, contents: Mapping[str, bytes]) -> Iterator[AffectedTarget]:
        real = _by_real_path(contents)
        for _, inputs, overlay in self._readers:
            if not inputs.isdisjoint(real) and (not overlay.before or overlay.changes(real)):
                yield overlay.reached(real)


def _by_real_path(contents: Mapping[str, bytes]) -> dict[str, bytes]:
    return {os.path.realpath(path): content for path, content in contents.items()}
