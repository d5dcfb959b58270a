"""A chart's render and what is worked out from it, through the cache."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial

from reslint.read.paths import beside
from reslint.record import replace
from reslint.sources.cache.render import CachedRender, RenderFacts, digest_of
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.command import (
    Installation,
    helm_program,
    options_and_input,
    require_values,
    template,
)
from reslint.sources.helm.schema_references import has_remote_schema, outside_schemas
from reslint.sources.helm.values_file import Layer


class ChartRender:
    """`helm template` for one installation, unless the same inputs were rendered before."""

    def __init__(self, installation: Installation) -> None:
        assert installation.settings
        require_values(installation)
        self.installation = installation
        inputs = partial(_inputs, installation)
        self.cached = CachedRender(installation.settings, inputs, [helm_program()])

    @property
    def chart(self) -> Chart:
        return Chart(self.installation.root, self.installation.chart)

    def output(self) -> bytes:
        """For `read_rendered`."""
        return self.cached.objects(partial(template, self.installation), self._is_self_contained)

    def printed(self) -> bytes:
        return self.cached.output(partial(template, self.installation), self._is_self_contained)

    def facts(self, given: Sequence[Layer], *context: object) -> RenderFacts:
        """Those that depend on how the values are divided into the `given` layers."""
        layers = [(layer.prefix, layer.data, layer.at is None) for layer in given]
        return self.cached.facts(layers, *context)

    def notes(self) -> Iterator[str]:
        """What the user should know about the `output`, once it has been had."""
        may_be_skipped = self.installation.is_offline and not self.cached.is_kept
        if may_be_skipped and has_remote_schema(chart := self.chart):
            yield (
                f"The values of {chart.name} were not checked against its values.schema.json,"
                " which refers to a schema that --offline keeps from being fetched."
            )

    def _is_self_contained(self) -> bool:
        own = self.installation
        reads_schemas = not own.skips_schema and any(outside_schemas(self.chart))
        # Helm lets a template read the chart's `.git`, which is no part of the key.
        reads_git = b'".git/' in self.chart.template_text
        return not (reads_schemas or reads_git or any("://" in path for path in own.values))


def with_secret_data(installation: Installation) -> Installation:
    """For a render that is searched or compared as a whole."""
    settings = installation.settings
    return replace(installation, settings=settings and settings.with_secret_data())


def cached_template(installation: Installation) -> bytes:
    return ChartRender(installation).printed()


def _inputs(installation: Installation) -> list[object]:
    root = installation.root
    options, stdin = options_and_input(replace(installation, values=()))
    values = [
        path if "://" in path else digest_of(root.content_of(path)) for path in installation.values
    ]
    chart = Chart(root, installation.chart)
    return [installation.release, options, digest_of(stdin), values, _content(chart), _parts(chart)]


def _content(chart: Chart) -> list[object]:
    """A link that leads nowhere makes Helm fail, and an empty file does not."""
    if chart.is_packaged:
        return [(name, _identity(chart, name, chart.read(name))) for name in chart.loaded_names()]
    contents = ((name, chart.read(name)) for name in chart.loaded_names())
    return [
        (
            name,
            _identity(chart, name, own),
            bool(own) or chart.root.isfile(beside(chart.path, name)),
        )
        for name, own in contents
    ]


def _identity(chart: Chart, name: str, content: bytes) -> object:
    """Without the times that `helm dependency build` writes, which differ in each CI job."""
    if name == "Chart.lock":
        content = re.sub(rb'(?m)^generated: "\d{4}-[-+:.\dTZ]+"$', b"", content)
    elif name.endswith(".tgz") and os.path.dirname(name) == "charts" and chart.packages_a_folder:
        return _content(chart.unpacked(name)) or digest_of(content)
    return digest_of(content)


def _parts(chart: Chart) -> list[object]:
    """The dependencies that are rendered from elsewhere than its `charts/`, at any depth."""
    if chart.is_packaged and not chart.source:
        return []
    parts = dict.fromkeys([*(subchart.chart for subchart in chart.supplied), *chart.local_parts])
    return [
        (
            bool(part.source),
            _content(part) if part.is_supplied or part.is_stale else [],
            _parts(part),
        )
        for part in parts
    ]
