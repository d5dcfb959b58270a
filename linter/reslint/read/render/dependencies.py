"""Which version of each dependency a chart asks for, and whether `charts/` holds it."""

import os
from collections.abc import Iterator

from reslint.read.document import Field
from reslint.read.render.chart import Chart
from reslint.read.render.upstream import EXACT_VERSION


def pinned_version(chart: Chart, dependency: Field) -> str | None:
    """None for a range that no lock file settles."""
    if EXACT_VERSION.fullmatch(written := dependency["version"].as_written):
        return written
    locks = (chart.mapping(name)["dependencies"] for name in ("Chart.lock", "requirements.lock"))
    name = dependency["name"].text
    versions = {e["version"].as_written for lock in locks for e in lock if e["name"].text == name}
    return versions.pop() if len(versions) == 1 else None


def has_version(chart: Chart, version: str) -> bool:
    def bare(text: str) -> str:
        return text.removeprefix("v").partition("+")[0]

    return bare(chart.metadata["version"].as_written) == bare(version)


def mismatches(chart: Chart) -> Iterator[str]:
    """In words, each dependency that Helm renders at another version than is asked for."""
    asking = Chart(chart.source) if chart.source else chart
    for entry in asking.dependencies:
        name, version = entry["name"].text, pinned_version(asking, entry)
        if os.path.isfile(os.path.join(chart.path, "charts", f"{name}-{version}.tgz")):
            continue  # spares unpacking it
        held = [sub.chart for sub in chart.subcharts if sub.chart.name == name]
        if not held:
            yield f"{asking.path} asks for {name}, which was not rendered"
        elif version and not any(has_version(one, version) for one in held):
            found = held[0].metadata["version"].as_written
            yield f"{asking.path} asks for {name} {version}, but {found} was rendered"
    for sub in chart.subcharts if chart.has_local_parts else ():
        if sub.chart.source or not sub.chart.is_packaged:
            yield from mismatches(sub.chart)
