"""The chart of a HelmRelease, and the values files that Flux packs into it."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from reslint.read.document import Field
from reslint.read.paths import beside
from reslint.sources.declaration import UNKNOWN
from reslint.sources.flux.artifact import Artifact
from reslint.sources.flux.lookup import Lookup, Wanted
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.values_file import Layer
from reslint.sources.release.description import ChartReference, PackagedValues
from reslint.sources.release.layers import file_layer, in_place_of_defaults, unread_layer


class FluxChart(NamedTuple):
    """A chart, as far as its source can be followed."""

    name: str
    version: str | None
    #: None if the repository does not tell where to get it.
    reference: ChartReference | None = None
    #: Its `valuesFiles`, which are the release's first layers.
    layers: tuple[Layer, ...] = ()
    packaged: tuple[PackagedValues, ...] = ()


def chart_of(lookup: Lookup) -> FluxChart:
    spec = lookup.deployer["spec"]
    if not spec["chartRef"]:
        return _of_template(lookup, spec["chart"]["spec"])
    wanted = Wanted.of(spec["chartRef"])
    if wanted.kind == "ExternalArtifact":
        return _generated(lookup, lookup.artifact(wanted, "."))
    if (source := lookup.find(wanted)) is None:
        return FluxChart("", None)
    if wanted.kind == "HelmChart":
        return _of_template(lookup, source["spec"])
    url, ref = source["spec"]["url"].text.rstrip("/"), source["spec"]["ref"]
    # A registry has `_` where a version has `+`.
    tag = ref["tag"].as_written.replace("_", "+") if UNKNOWN not in ref["tag"].text else UNKNOWN
    version = _version(ref["digest"].text or ref["semver"].as_written or tag)
    is_known = url.startswith("oci://") and UNKNOWN not in f"{url}{version}"
    return FluxChart(url, version, ChartReference(url, None, version) if is_known else None)


def _of_template(lookup: Lookup, template: Field) -> FluxChart:
    name, version = template["chart"].text, _version(template["version"].as_written)
    files = (*filter(None, [template["valuesFile"].text]), *template["valuesFiles"].texts)
    may_be_missing = template["ignoreMissingValuesFiles"].value is True
    wanted = Wanted.of(template["sourceRef"])
    unread = (unread_layer("its valuesFiles are not in this work tree"),) if files else ()
    elsewhere = FluxChart(name, version, layers=unread)
    if wanted.kind == "HelmRepository":
        url = source["spec"]["url"].text if (source := lookup.find(wanted)) else ""
        if not name or "://" not in url or UNKNOWN in f"{name}{url}{version}":
            return elsewhere
        chart = FluxChart(name, version, ChartReference(name, url, version))
        packaged = PackagedValues(0, files, may_be_missing, replace_defaults=True)
        return chart._replace(layers=(Layer((), {}),), packaged=(packaged,)) if files else chart
    artifact = lookup.artifact(wanted, name) if name else None
    if artifact is None or not artifact.holds(folder := artifact.path_of(name)):
        return elsewhere
    paths = [p for p in map(artifact.path_of, files) if artifact.isfile(p) or not may_be_missing]
    if not all(map(artifact.holds, paths)):
        return elsewhere
    return _local(lookup, artifact.in_work_tree(folder), paths if files else None)


def _generated(lookup: Lookup, artifact: Artifact | None) -> FluxChart:
    """An ArtifactGenerator copies a chart, and may merge further values into its own."""
    files = artifact.files_in(artifact.top) if artifact else ()
    marker = min((f for f in files if os.path.basename(f) == "Chart.yaml"), key=len, default=None)
    if not (artifact and marker):
        return FluxChart("", None)
    folder = os.path.dirname(artifact.in_work_tree(marker)) or "."
    values = artifact.sources_of(beside(os.path.dirname(marker), "values.yaml"))
    return _local(lookup, folder, None if values == (beside(folder, "values.yaml"),) else values)


def _local(lookup: Lookup, folder: str, values_files: Sequence[str] | None) -> FluxChart:
    """With None for `values_files`, the chart keeps its own values."""
    chart = FluxChart(folder, None, ChartReference(folder))
    if values_files is None:
        return chart
    files = [file_layer(lookup.root, path) for path in values_files]
    return chart._replace(layers=in_place_of_defaults(Chart(lookup.root, folder), files))


def _version(written: str) -> str | None:
    return None if written in ("", "*", "latest") else written
