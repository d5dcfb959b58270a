"""A declared Helm release as something to fix. Its values are found and proven as a chart's are."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from reslint.fix.backends import FixRun
from reslint.fix.chart.backend import ChartBackend, fix_with_values
from reslint.fix.chart.keys import KeySpace
from reslint.fix.chart.release_layer import OwnLayer
from reslint.fix.chart.renderer import CachingRenderer, Naming
from reslint.fix.plan.result import Repair
from reslint.read.document import Document
from reslint.sources.declaration import unknown_keys
from reslint.sources.helm.command import Installation, template
from reslint.sources.helm.values_file import Layer, merged
from reslint.sources.load import read_targets
from reslint.sources.release.target import ReleaseTarget
from reslint.sources.release.unknown import UnknownValues
from reslint.sources.source import LoadedTarget


def fix(target: ReleaseTarget, run: FixRun) -> Repair:
    [source] = read_targets([target], known=run.lint.scans.loaded)
    state = run.lint(source)
    if source.reading.errors or not state.fixable:
        return Repair(state, state)
    renderer, own = _ReleaseRenderer(target, source), OwnLayer(target, run)
    backend = ChartBackend(renderer, run.lint, own, state, ())
    repair = fix_with_values(backend, run.lint, state)
    if repair.chart_values and backend.values:
        place = f"{own.path}:{own.location.line}"
        text = f"# Add to the values at {place}.\n" + repair.chart_values.text.partition("\n")[2]
        shown = repair.chart_values._replace(text=text)
        if own.obstacle:
            repair.chart_values = shown._replace(place=f"{place} ({own.obstacle})")
        else:
            repair.chart_values = shown._replace(file=run.workspace.name_of(own.path))
            content = own.merged(backend.values, backend.comments, target.name or "")
            run.workspace.update({own.path: content})
    return repair


class _ReleaseRenderer(CachingRenderer):
    """Renders a release with trial values right over its own layer."""

    is_name_fixed = True

    def __init__(self, target: ReleaseTarget, source: LoadedTarget) -> None:
        super().__init__(Naming(target.release.name, target.settings.namespace), source)
        self._target, self._layers = target, target.release.layers
        self._unread_values, own = source.unread_values, target.release.own_layer
        whole = ((i, layer) for i, layer in enumerate(self._layers, 1) if not layer.prefix)
        self._position = max((i for i, layer in whole if layer is own or not own), default=0)

    def render_afresh(self, values: Mapping[str, Any], naming: Naming) -> LoadedTarget:
        self.renders += 1
        release = replace(self._target.release, layers=self._with(self._layers, values))
        settings = self._target.settings.for_trials()
        reading = replace(self._target, release=release, settings=settings).load().reading
        return LoadedTarget(self._target, reading, unread_values=self._unread_values)

    def render_sentinels(self, values: Mapping[str, Any]) -> Sequence[Document]:
        """Helm's own output shows best what a key does."""
        self.renders += 1
        declared = self._with(self._with_stand_ins.declared, values)
        output = template(replace(self._with_stand_ins, declared=declared))
        return self.read(output, self._with_stand_ins.chart).documents

    def key_space(self, documents: Sequence[Document]) -> KeySpace:
        declared = self._with(self._target.installation().declared, {})
        installation = replace(self._with_stand_ins, declared=declared)
        return KeySpace(installation, len(installation.values) + self._position, documents)

    @cached_property
    def _with_stand_ins(self) -> Installation:
        installation = self._target.installation()
        is_known = not any(unknown_keys(merged(self._layers)))
        return installation if is_known else UnknownValues(installation).installation

    def _with(self, layers: tuple[Layer, ...], values: Mapping[str, Any]) -> tuple[Layer, ...]:
        return *layers[: self._position], Layer((), dict(values)), *layers[self._position :]
