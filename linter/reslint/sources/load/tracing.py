"""Finds the line to edit for a rendered field. Nothing is read until one is asked for."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

from reslint.config.settings import Target
from reslint.errors import Location
from reslint.read.document import Document, Field
from reslint.sources.source import Trace

if TYPE_CHECKING:
    from reslint.sources.helm.command import Installation
    from reslint.sources.helm.trace.keys import KeyMap

_SOUND_NAME = re.compile(r"[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?")


def rendered_trace(
    target: Target, installation: Installation | None, documents: Sequence[Document], home: Location
) -> Trace:
    @cache
    def prepared() -> Trace:
        if installation is None:
            from reslint.sources.kustomize.trace import KustomizeOrigins

            return KustomizeOrigins(target.kustomize or ".").locate
        keys = key_map_of(target, installation, documents)
        return lambda field: chart_location(keys, field) or home

    return lambda field: prepared()(field)


def layers_of(target: Target) -> Callable[[str], int]:
    """Ranks the files that a target is made from. A chart's own files come before them all."""

    @cache
    def ranks() -> dict[str, int]:
        paths = [*target.values, *([] if target.at is None else [target.at.document.path])]
        if target.kustomize:
            from reslint.sources.kustomize.kustomization import Kustomization

            family = reversed(Kustomization(target.kustomize).family())
            paths = [path for member in family for path in (*member.references, member.file)]
        return {path: rank for rank, path in enumerate(paths, 1)}

    return lambda path: ranks().get(path, 0)


def key_map_of(target: Target, installation: Installation, documents: Sequence[Document]) -> KeyMap:
    from reslint.sources.helm.chart import Chart
    from reslint.sources.helm.trace.keys import KeyMap
    from reslint.sources.helm.trace.values import given_layers

    layers = given_layers(installation, None if target.at is None else target.at["set"])
    return KeyMap(Chart(installation.chart), documents, list(layers))


def chart_location(keys: KeyMap, field: Field) -> Location | None:
    from reslint.sources.helm.trace.values import is_overridden

    origin = keys.origin(field)
    # A missing budget has no field of its own, and is reported at the workload's name.
    if field.path == ("metadata", "name") and _SOUND_NAME.fullmatch(field.text):
        switch = keys.budget_origin(field.document)
        origin = switch if switch and switch.location else origin
    if origin.key and is_overridden(keys.scope.layers, origin.key):
        return keys.template_line(field) or origin.location
    return origin.location
