"""The keys about resilience that a release's values set, and that its chart never reads."""

import re
from collections.abc import Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from reslint.errors import InputError
from reslint.read.document import Field, FieldPath, format_path
from reslint.read.encoding import as_text
from reslint.record import replace
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.command import Installation
from reslint.sources.helm.render import ChartRender, cached_template, with_secret_data
from reslint.sources.helm.set_values import assignments
from reslint.sources.helm.values_file import Layer
from reslint.sources.source import UnreadValue

if TYPE_CHECKING:
    from reslint.sources.helm.trace.reach import Reach

_SENTINEL = "reslint-unread-{}-"


def unread_values(render: ChartRender, given: Sequence[Layer]) -> list[UnreadValue]:
    """`given` are the layers over the chart's own values."""
    installation, chart, facts = render.installation, render.chart, render.facts(given, "unread")
    written = cache(lambda: _written_layers(chart, given))

    @cache
    def reach() -> "Reach":
        from reslint.sources.helm.trace.reach import Reach

        return Reach(chart, written())

    def unreached() -> list[tuple[int, FieldPath]]:
        return [
            (index, key)
            for index, layer in enumerate(written())
            if layer.at is not None
            for key in reach().unreached(layer.prefix, layer.at)
        ]

    def instead_of(key: FieldPath) -> Any:
        return facts.answer(key, lambda: [*map(format_path, reach().instead_of(key))])

    suspects: dict[FieldPath, Field] = {}
    for index, key in facts.answer("unreached", unreached):
        prefix, _, top, *_ = written()[index]
        at = None if top is None else top.follow(key[len(prefix) :])
        if at is not None and not _is_anchored(at, installation):
            suspects[tuple(key)] = at
    ask_helm = partial(_never_printed, installation, list(suspects))
    try:
        is_lasting = suspects and render.cached.is_kept
        unread = facts.answer(["printed", *suspects], ask_helm) if is_lasting else ask_helm()
    except InputError:
        return []
    return [UnreadValue(suspects[k], format_path(k), instead_of(k)) for k in map(tuple, unread)]


def _written_layers(chart: Chart, given: Sequence[Layer]) -> list[Layer]:
    written = [layer for layer in given if layer.at is not None]
    if chart.dependencies and not chart.is_packaged:  # What it hands to its subcharts.
        keys = (entry["alias"].text or entry["name"].text for entry in chart.dependencies)
        written[:0] = (Layer((key,), chart.values[key].value, chart.values[key]) for key in keys)
    return written


def _is_anchored(at: Field, installation: Installation) -> bool:
    """Whether it, or a mapping around it, is there to be referred to elsewhere in its file."""
    lines = as_text(installation.root.content_of(at.location.path)).split("\n")
    places = (at.document.locate(at.path[:depth]) for depth in range(1, len(at.path) + 1))
    return any(re.search(r":\s+&\S", "".join(lines[p.line - 1 : p.line])) for p in places)


def _never_printed(installation: Installation, keys: Sequence[FieldPath]) -> list[FieldPath]:
    """Helm has the last word: a template may print all the values, or work out a key's name."""
    if not keys:
        return []
    sentinels = tuple(Layer(key, _SENTINEL.format(index)) for index, key in enumerate(keys))
    declared = (*installation.declared, *assignments(installation.set), *sentinels)
    output = cached_template(replace(with_secret_data(installation), declared=declared, set={}))
    return [own.prefix for own in sentinels if own.data.encode() not in output]
