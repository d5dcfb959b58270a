"""Renders a declared Helm release with many sets of values."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from reslint.fix.chart.keys import KeySpace
from reslint.fix.chart.renderer import CachingRenderer, Naming
from reslint.read.document import Document
from reslint.record import replace
from reslint.sources.declaration import unknown_keys
from reslint.sources.helm.command import Installation, template
from reslint.sources.helm.values_file import Layer, merged
from reslint.sources.release.target import ReleaseTarget
from reslint.sources.release.unknown import UnknownValues
from reslint.sources.source import LoadedTarget


class ReleaseRenderer(CachingRenderer):
    """Renders a release with trial values right over one of its layers."""

    is_name_fixed = True

    def __init__(
        self, target: ReleaseTarget, own: Layer | None, source: LoadedTarget | None = None
    ) -> None:
        """Without `own`, they lie over all its layers. `source` is its render of today."""
        super().__init__(Naming(target.release.name, target.settings.namespace), source)
        self._target, self._layers = target, target.release.layers
        self._unread_values = source.unread_values if source else tuple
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
