"""What Helm is given for a declared release: a chart, layers of values, and patches."""

from __future__ import annotations

from typing import NamedTuple

from msgspec import Struct

from reslint.read.document import Field
from reslint.sources.helm.values_file import Layer


class ChartReference(NamedTuple):
    """A chart of this repository, or one to fetch."""

    #: A local folder or package, an oci:// address, or a name in `repository`.
    chart: str
    #: An http(s):// or oci:// address.
    repository: str | None = None
    #: An exact version, a range or a `sha256:` digest; None for the latest.
    version: str | None = None

    @property
    def is_local(self) -> bool:
        return not self.repository and "://" not in self.chart


class PackagedValues(NamedTuple):
    """Values files inside a remote chart, which are read once that has been fetched."""

    #: Among the release's layers, that of the empty one whose place they take.
    position: int
    names: tuple[str, ...]
    may_be_missing: bool
    #: The chart's own values.yaml counts only if it is among them.
    replace_defaults: bool = False


class HelmRelease(Struct, frozen=True, eq=False):
    """One installation of a chart."""

    name: str
    #: Empty if it is not stated.
    namespace: str
    chart: ChartReference
    #: The weakest first; `layers.py` makes them. The last one that is written down and has no
    #: `prefix` is the release's own, so give that even where it is empty.
    layers: tuple[Layer, ...] = ()
    #: Each has the `patches` and `images` of a kustomization, to build over Helm's output.
    post_renderers: tuple[Field, ...] = ()
    api_versions: tuple[str, ...] = ()
    packaged: tuple[PackagedValues, ...] = ()

    @property
    def own_layer(self) -> Layer | None:
        """The most specific one: where an absent value belongs."""
        whole = (layer for layer in reversed(self.layers) if not layer.prefix)
        return next((layer for layer in whole if layer.at is not None), None)

    @property
    def values_files(self) -> tuple[str, ...]:
        return tuple(layer.file for layer in self.layers if layer.file)
