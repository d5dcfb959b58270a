"""A chart as a target. What renders and traces it is imported on demand."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from msgspec import field

from reslint.config.entries import one_or_more
from reslint.errors import InputError, Location
from reslint.read.document import Document, Field
from reslint.read.paths import beside
from reslint.record import replace
from reslint.sources.registry import mentions_deployer
from reslint.sources.source import LoadedTarget, PathTest, Target, Trace, UnreadValue, read_rendered

if TYPE_CHECKING:
    from reslint.sources.helm.command import Installation
    from reslint.sources.helm.render import ChartRender


class ChartTarget(Target, frozen=True, kw_only=True):
    """A Helm chart, with the release name and the values that it is installed with."""

    kind = "chart"
    noun = "chart"
    takes_values = True
    template_folder = "templates"

    #: A local folder or package, an oci:// address, or a name in `repo`.
    chart: str
    repo: str | None = None
    version: str | None = None
    release: str | None = None
    values: tuple[str, ...] = ()
    #: The config's `set`; a key may be a dotted path.
    set: Mapping[str, Any] = field(default_factory=dict)
    #: `--set` flags, in Helm's own syntax.
    set_flags: tuple[str, ...] = ()
    api_versions: tuple[str, ...] = ()
    #: Discovery made it up from values files that it found for the chart.
    is_guessed: bool = False
    #: The name of the target for the chart's defaults, if this environment takes its place.
    stands_for_defaults: str | None = None

    @property
    def is_upstream(self) -> bool:
        return bool(self.repo) or "://" in self.chart

    @property
    def folder(self) -> str | None:
        return None if self.is_upstream else self.chart

    @property
    def extra_inputs(self) -> tuple[str, ...]:
        return self.values

    @property
    def home(self) -> Location:
        for path in () if self.is_upstream else (beside(self.chart, "Chart.yaml"), self.chart):
            if self.root.isfile(path):
                return Location(path)
        return super().home

    @property
    def paths(self) -> tuple[str, ...]:
        return () if self.is_upstream else (self.chart,)

    def inputs(self) -> list[str]:
        from reslint.sources.helm.chart import chart_inputs

        return [*self.values, *([] if self.is_upstream else chart_inputs(self.root, self.chart))]

    def may_declare(self) -> bool:
        from reslint.sources.helm.chart import Chart

        if self.is_upstream:
            return False
        chart = Chart(self.root, self.chart)
        texts = chain(
            map(chart.read, chart.names("templates")), map(self.root.content_of, self.values)
        )
        return any(map(mentions_deployer, texts))

    def as_committed(self, is_tracked: PathTest) -> Target | None:
        if not self.is_guessed or all(map(is_tracked, self.values)):
            return super().as_committed(is_tracked)
        # An untracked values file must not keep the chart's defaults from being judged either.
        if self.stands_for_defaults and is_tracked(self.chart):
            return replace(self, name=self.stands_for_defaults, values=())
        return None

    def without_missing_inputs(self) -> Target:
        values = (path for path in self.values if "://" in path or self.root.exists(path))
        return replace(self, values=tuple(values))

    def recipe(self, portable: Callable[[str], str]) -> list[Any]:
        chart = [self.repo, self.chart] if self.is_upstream else [portable(self.chart)]
        return [*chart, *map(portable, self.values), self.set, self.set_flags]

    def installation(self) -> Installation:
        """Fetch what is neither here nor cached. Raise InputError if that cannot be had."""
        from reslint.sources.helm.chart import Chart
        from reslint.sources.helm.command import Installation
        from reslint.sources.helm.dependencies import fetch_dependencies

        path = self.chart
        if self.is_upstream:
            from reslint.sources.helm.remote_chart import RemoteChart
            from reslint.sources.helm.repository import fetch

            path = fetch(RemoteChart.of(path, self.repo, self.version), self.settings)
        elif not self.root.isfile(path) and not self.root.isfile(os.path.join(path, "Chart.yaml")):
            remedy = "give a chart's folder, an oci:// address, or a name with `repo`"
            raise InputError(f"there is no Chart.yaml in {path}; {remedy}")
        chart = Chart(self.root, path)
        fetch_dependencies(chart, self.settings)
        return Installation(
            root=self.root,
            chart=path,
            release=self.release or chart.default_release,
            kubernetes=self.settings.kubernetes + self.settings.kubernetes_patch,
            namespace=self.settings.namespace,
            values=self.values,
            set=self.set,
            set_at=self.at and self.at["set"],
            set_flags=self.set_flags,
            api_versions=(*self.settings.profile.api_versions, *self.api_versions),
            settings=self.settings,
        )

    def load(self) -> LoadedTarget:
        from reslint.sources.helm.chart import Chart
        from reslint.sources.helm.dependencies import check_dependencies
        from reslint.sources.helm.render import ChartRender
        from reslint.sources.helm.withheld_apis import withheld_api_notes

        render = ChartRender(self.installation())
        output = render.output()
        layers = [*self.values, *([] if self.at is None else [self.at.document.path])]
        trace = partial(self._trace, render, output)
        loaded = read_rendered(self, output, trace, lambda: layers, render.cached)
        loaded.notes += (*self._notes(), *render.notes(), *withheld_api_notes(render, loaded))
        loaded.known_to_pass = render.cached.known_to_pass(output, loaded.reading.documents)
        loaded.unread_values = cache(partial(unread_in, render, self.at and self.at["set"]))
        if not self.is_upstream and self.root.isdir(self.chart):
            check_dependencies(Chart(self.root, self.chart), loaded)
        return loaded

    def _trace(self, render: ChartRender, output: bytes, documents: Sequence[Document]) -> Trace:
        from reslint.sources.helm.trace.cached import CachedLines

        layers = list(render.installation.layers(self.at and self.at["set"]))
        lines, home = CachedLines(render, output, documents, layers), self.home
        return lambda found: lines.line_to_edit(found)[1] or home

    def _notes(self) -> Iterator[str]:
        own = len(one_or_more(self.at["values"])) if self.at is not None else 0
        if self.is_guessed:
            if len(self.values) > 1:
                yield f"{self.values[0]} is taken to lie under other values files of its chart."
            yield (
                "Each values file is taken for a release of its own, named CHART@ENVIRONMENT;"
                " -f or a target says how a chart is really deployed."
            )
        elif len(self.values) > own and (own or self.set):
            layers = [*self.values, *(["its `set`"] if self.set else [])]
            yield (
                f"{self.name} is rendered with {', then '.join(layers)}: -f adds to a target's"
                f" values. For yours alone, add --config {os.devnull}."
            )
        if not self.release:
            # The same words for every chart, so that a report on many says it once.
            yield (
                "The release name is the chart's name;"
                " --release or a target's release sets another."
            )


def unread_in(render: ChartRender, set_at: Field | None = None) -> Sequence[UnreadValue]:
    """`set_at` is where the installation's `set` is written."""
    installation = render.installation
    root, is_given = installation.root, installation.values or installation.declared or set_at
    if not (
        is_given or b"dependencies" in root.content_of(beside(installation.chart, "Chart.yaml"))
    ):
        return ()
    from reslint.sources.helm.trace.unread import unread_values

    return unread_values(render, list(installation.layers(set_at)))
