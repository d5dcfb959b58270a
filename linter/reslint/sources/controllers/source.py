"""What the HelmCharts of k3s deploy. The objects of any other controller are only named."""

import os
from typing import Any

from reslint.read.document import Document, Field
from reslint.record import replace
from reslint.sources.declaration import NOT_RENDERED, Declaration, ValuesLayer
from reslint.sources.helm.set_values import parse_set_value
from reslint.sources.helm.values_file import inline_values
from reslint.sources.references import References
from reslint.sources.source import SourceKind


class OtherControllersSource(SourceKind):
    def declared_by(self, deployer: Document, references: References) -> list[Declaration]:
        if deployer.group == "helm.cattle.io":
            return [_helm_chart(deployer, references)]
        return [replace(Declaration.of(deployer), obstacle=NOT_RENDERED)]


def _helm_chart(chart: Document, references: References) -> Declaration:
    """The HelmChart of k3s and RKE2, under the HelmChartConfig of the same name."""
    bare, spec = Declaration.of(chart), chart["spec"]
    configs = references.candidates("HelmChartConfig", bare.name, chart, chart.namespace)
    layers: list[ValuesLayer] = []
    for part in (spec, *(config["spec"] for config in configs)):
        layers += [inline_values(part["valuesContent"]), inline_values(part["values"])]
        layers += [None] if part["valuesSecrets"].value else []
    return replace(
        bare,
        release=bare.name,
        namespace=spec["targetNamespace"].text or chart.namespace,
        chart="" if spec["chart"].text.endswith(".tgz") else os.path.basename(spec["chart"].text),
        version=spec["version"].as_written,
        layers=tuple(layers),
        set={key: _k3s_value(value) for key, value in spec["set"].entries()},
        referenced_files=tuple(config.path for config in configs),
    )


def _k3s_value(value: Field) -> Any:
    """Other strings, even of digits, go through `--set-string`."""
    return parse_set_value(value.text) if value.text in ("true", "false", "null") else value.value


SOURCE = OtherControllersSource()
