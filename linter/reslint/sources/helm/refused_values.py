"""The line of a value that a chart's values.schema.json refuses."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from reslint.errors import Location
from reslint.read.data import value_at
from reslint.read.document import FieldPath
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.template.scope import ChartScope
from reslint.sources.helm.values_file import Layer, is_overridden, merged, where_set

#: Under each chart's name, Helm lists JSON pointers. Older versions of Helm 3 list dotted paths.
_LINE = re.compile(
    r"^(?:(?P<chart>[^\s:]+):| *- (?:at '(?P<pointer>.*?)'|(?P<dotted>\S+)): (?P<cause>.*))$",
    re.MULTILINE,
)
_UNWANTED = re.compile(r"(?i)additional propert(?:y|ies) (.*?)(?: is)? not allowed")


def refused_value_at(stderr: str, chart: Chart, given: Sequence[Layer]) -> Location | None:
    """Return the line of a value that Helm names; None if none of them stands in a file."""
    scopes = list(ChartScope(chart, given).family())
    found = []
    for name, steps in _refused(stderr):
        for scope in (s for s in scopes if name == (s.prefix[-1] if s.prefix else chart.name)):
            key = _key(merged(scope.layers), scope.prefix, steps)
            # A subchart gets the globals of the release.
            for own in [tuple(steps), key] if steps[:1] == ["global"] else [key]:
                if not is_overridden(scope.layers, own) and (at := where_set(scope.layers, own)):
                    found.append((-len(own), at))
                    break
    # Helm also names the parents of a refused value, and its order varies.
    return min(found)[1] if found else None


def _refused(stderr: str) -> Iterator[tuple[str, list[str]]]:
    """Yield the chart and the path of each value. For a missing one, that of its parent."""
    chart = ""
    for line in _LINE.finditer(stderr):
        if line["chart"]:
            chart = line["chart"]
            continue
        if line["dotted"]:
            steps = [step for step in line["dotted"].split(".") if step != "(root)"]
        else:
            escaped = line["pointer"].split("/")[1:]
            steps = [step.replace("~1", "/").replace("~0", "~") for step in escaped]
        if unwanted := _UNWANTED.match(line["cause"]):
            yield from ((chart, [*steps, name.strip("'")]) for name in unwanted[1].split(", "))
        elif steps:
            yield chart, steps


def _key(values: Any, prefix: FieldPath, steps: Sequence[str]) -> FieldPath:
    key = prefix
    for step in steps:
        is_index = step.isdecimal() and type(value_at(values, key)) is list
        key = (*key, int(step) if is_index else step)
    return key
