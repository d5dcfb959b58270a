"""Helm as a kind of source."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from reslint.config.entries import one_or_more, path_in_config
from reslint.config.settings import Flags, Settings
from reslint.errors import InputError
from reslint.read.document import Field, Reading
from reslint.read.root import RootFolder
from reslint.sources.helm.target import ChartTarget
from reslint.sources.source import Discovery, Matcher, SearchedFolder, SourceKind, Target

if TYPE_CHECKING:
    from reslint.sources.programs.checkout import Checkout


class HelmSource(SourceKind):
    def target(self, entry: Field, name: str, settings: Settings, flags: Flags) -> Target:
        chart = entry["chart"]
        return ChartTarget(
            settings,
            name,
            entry,
            chart=chart.text if entry["repo"] or "://" in chart.text else path_in_config(chart),
            repo=entry["repo"].text or None,
            version=entry["version"].as_written or None,
            release=flags.release or entry["release"].text or None,
            values=(*map(path_in_config, one_or_more(entry["values"])), *flags.values),
            set=entry["set"].value or {},
            set_flags=flags.set,
            api_versions=entry["api_versions"].texts,
        )

    def discover(self, scan: SearchedFolder, folders: Sequence[str]) -> Discovery:
        from reslint.sources.helm.discover.charts import ChartDiscovery

        return ChartDiscovery(scan, folders)

    def matcher(
        self, root: RootFolder, targets: Sequence[Target], read: Mapping[Target, Reading]
    ) -> Matcher:
        from reslint.sources.helm.matching.matcher import ChartMatcher

        return ChartMatcher(root, targets, read).target_for

    def prepare_base(
        self, today: Sequence[Target], earlier: Sequence[Target], checkout: Checkout
    ) -> list[InputError]:
        from reslint.sources.helm.base_dependencies import BaseDependencies

        dependencies = BaseDependencies(earlier[0].settings, _local_charts(today), checkout)
        return [error for chart in _local_charts(earlier) for error in dependencies.build(chart)]


def _local_charts(targets: Sequence[Target]) -> list[str]:
    charts = (target for target in targets if isinstance(target, ChartTarget) and target.folder)
    return list(dict.fromkeys(target.root.realpath(target.chart) for target in charts))


SOURCE = HelmSource()
