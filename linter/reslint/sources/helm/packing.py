"""The packages that `helm dependency build` would put into a chart, made without touching it."""

import os
from fnmatch import fnmatchcase

from reslint.read.encoding import as_text
from reslint.read.paths import as_posix
from reslint.sources.helm.chart import Chart


def built_dependencies(chart: Chart) -> dict[str, bytes]:
    """Return the files to add to a chart's folder, or to replace there."""
    files = {}
    parts = [sub.chart for sub in chart.supplied] + chart.local_parts
    for part in dict.fromkeys(parts) if not chart.is_packaged else ():
        place = as_posix(chart.root.relpath(part.path, chart.path))
        if part.is_supplied:
            name = os.path.basename(f"{part.name}-{part.metadata['version'].as_written}.tgz")
            files[f"charts/{name}"] = _package(part)
        elif part.is_stale:
            files[place] = part.package()
        elif not part.is_packaged:
            files |= {f"{place}/{name}": own for name, own in built_dependencies(part).items()}
    return files


def _package(chart: Chart) -> bytes:
    if chart.is_packaged:
        return chart.root.content_of(chart.path)
    lines = (line.strip() for line in as_text(chart.read(".helmignore")).splitlines())
    patterns = ["templates/.?*", *(line for line in lines if line and line[0] not in "#!")]
    names = (name for name in map(as_posix, chart.loaded_names()) if not _matches(name, patterns))
    return chart.package({name: chart.read(name) for name in names} | built_dependencies(chart))


def _matches(name: str, patterns: list[str]) -> bool:
    """As in .helmignore: a pattern without a slash is for a file or a folder at any depth."""
    steps = name.split("/")
    for pattern in patterns:
        candidates = steps[:-1] if pattern.endswith("/") else steps
        if "/" not in pattern.rstrip("/"):
            if any(fnmatchcase(step, pattern.rstrip("/")) for step in candidates):
                return True
            continue
        wanted = pattern.strip("/").split("/")
        if len(wanted) <= len(candidates) and all(map(fnmatchcase, candidates, wanted)):
            return True
    return False
