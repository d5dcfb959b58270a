"""A declared Helm release as a target."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from reslint.errors import InputError, Location
from reslint.read.document import WHOLE_OBJECT, Document, Field, Reading
from reslint.read.mapping import read_mapping
from reslint.read.root import RootFolder
from reslint.record import replace
from reslint.sources.declaration import OVERRIDDEN, Declaration, unknown_keys
from reslint.sources.declared_target import DeclaredTarget
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.command import Installation
from reslint.sources.helm.dependencies import check_dependencies
from reslint.sources.helm.render import ChartRender
from reslint.sources.helm.target import ChartTarget, unread_in
from reslint.sources.helm.trace.cached import CachedLines
from reslint.sources.helm.values_file import merged, where_set
from reslint.sources.helm.withheld_apis import withheld_api_notes
from reslint.sources.release.description import HelmRelease
from reslint.sources.release.layers import packaged_layer
from reslint.sources.source import LoadedTarget, Trace, read_rendered


def deploying(bare: Declaration, release: HelmRelease) -> Declaration:
    """Return the declaration with this release as what it deploys."""
    chart = release.chart
    # A target of the config may stand for it, and is compared with these.
    layers = (
        layer.file or (None if layer.data is None and not layer.prefix else merged([layer]))
        for layer in release.layers
    )
    is_by_index = any(type(step) is int for layer in release.layers for step in layer.prefix)
    declaration = replace(
        bare,
        obstacle=OVERRIDDEN if release.post_renderers or release.packaged or is_by_index else None,
        path=chart.chart if chart.is_local else None,
        release=release.name,
        namespace=release.namespace,
        chart=os.path.basename(chart.chart),
        version=chart.version or "",
        layers=tuple(layers),
        gap=next((layer.gap for layer in release.layers if layer.gap), ""),
    )
    if None in declaration.layers:
        return declaration
    return replace(declaration, make_target=partial(ReleaseTarget, release=release))


class ReleaseTarget(DeclaredTarget, frozen=True, kw_only=True):
    """A chart with the name, the values and the patches that its declaration gives it."""

    kind = "release"
    noun = "release"
    is_editable = True
    template_folder = "templates"

    release: HelmRelease

    @property
    def extra_inputs(self) -> tuple[str, ...]:
        return self.release.values_files

    def own_inputs(self) -> list[str]:
        return self._chart.inputs()

    def may_declare(self) -> bool:
        return self._chart.may_declare()

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        return self._chart.recipe(portable)

    def installation(self) -> Installation:
        installation, layers = self._chart.installation(), list(self.release.layers)
        for values in self.release.packaged:
            layers[values.position] = packaged_layer(Chart(self.root, installation.chart), values)
        # Helm is given a file only to say what is wrong with it.
        files = (path for path in self.release.values_files if not _is_one_mapping(self.root, path))
        return replace(installation, values=tuple(files), declared=tuple(layers))

    def load(self) -> LoadedTarget:
        installation, unknown = self.installation(), None
        if any(unknown_keys(merged(self.release.layers))):
            from reslint.sources.release.unknown import UnknownValues

            unknown = UnknownValues(installation)
            installation = unknown.installation
        ranked = cache(lambda: [own.at.location.path for own in self.release.layers if own.at])
        render = ChartRender(installation)
        output = unknown.output if unknown else render.output()
        trace = partial(self._trace, render, output)
        loaded = read_rendered(self, output, trace, ranked, render.cached)
        loaded.notes += (*render.notes(), *withheld_api_notes(render, loaded))
        if unknown:
            gaps = dict.fromkeys(unknown.mark(loaded.reading.documents))
            loaded.reading.errors += (InputError(f"{self.name}: {gap}", self.home) for gap in gaps)
        elif not self.release.post_renderers:
            loaded.known_to_pass = render.cached.known_to_pass(output, loaded.reading.documents)
        loaded.unread_values = cache(partial(unread_in, render))
        if self.release.chart.is_local and self.root.isdir(installation.chart):
            check_dependencies(Chart(self.root, installation.chart), loaded)
        for content in self.release.post_renderers:
            from reslint.sources.release.post_render import PostRenderer

            patched = PostRenderer(self.settings, content).apply(loaded.reading.documents)
            # The trace of Helm's output keeps the reading that it was made for.
            reading = Reading(patched, loaded.reading.errors)
            loaded = replace(loaded, reading=reading, trace=lambda found: found.location)
        return loaded

    @property
    def _chart(self) -> ChartTarget:
        release = self.release
        return ChartTarget(
            self.settings,
            chart=release.chart.chart,
            repo=release.chart.repository,
            version=release.chart.version,
            release=release.name,
            values=release.values_files,
            api_versions=release.api_versions,
        )

    def _trace(self, render: ChartRender, output: bytes, documents: Sequence[Document]) -> Trace:
        layers, own = self.release.layers, self.release.own_layer
        lines = CachedLines(render, output, documents, render.installation.declared)

        def locate(found: Field) -> Location:
            key, in_chart = lines.line_to_edit(found)
            key = next((u.key for u in found.document.unknown if u.path == found.path), key)
            if key and (given := where_set(layers, key)):
                return given
            # What the chart lacks or leaves empty is for the release to give.
            is_set = found.value not in (None, "", [], {}) and found.path not in WHOLE_OBJECT
            if is_set and in_chart:
                return in_chart
            return own.at.follow(key or ()).location if own and own.at is not None else self.home

        return locate


def _is_one_mapping(root: RootFolder, path: str) -> bool:
    try:
        read_mapping(root.content_of(path), path)
    except InputError:
        return False
    return True
