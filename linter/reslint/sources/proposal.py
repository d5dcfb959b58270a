"""The targets that a new config should list."""

import os
import re
from collections.abc import Iterator
from glob import escape, glob
from itertools import chain
from typing import Any, NamedTuple

from reslint.read.files import read_file
from reslint.read.paths import beside
from reslint.read.render.chart import Chart
from reslint.read.render.helm import default_release
from reslint.sources.environments import FOLDERS, environment_of, environments_of
from reslint.sources.survey import Survey, survey
from reslint.wording import listed

Entry = dict[str, Any]

_PRODUCTION = re.compile("prod|prd|live")
_MOST_NAMED = 20


class Proposal(NamedTuple):
    entries: list[Entry]
    #: What had to be guessed or left out.
    notes: list[str]


def propose() -> Proposal:
    """For the working folder."""
    found = survey(".")
    entries: list[Entry] = []
    notes = [f"{error.location.path}: {error.message}." for error in found.errors if error.location]
    for chart in found.charts:
        environments = environments_of(chart, found.charts)
        entries += _of_chart(chart, environments)
        notes += [
            f"{listed(paths, most=len(paths))} each got a target; if they are deployed together,"
            " list them in one."
            for paths in environments.values()
            if len(paths) > 1
        ]
    if left_out := _unused_values(found, entries):
        names = listed(left_out, most=_MOST_NAMED)
        notes.append(f"No target uses {names}; add to `values` what you deploy with.")
    entries += [{"kustomize": _portable(folder)} for folder in found.kustomizations]
    if found.bases:
        names = listed(found.bases, most=_MOST_NAMED)
        notes.append(f"No target for {names}, which others build on; add any that you deploy too.")
    manifests = [path for path in found.files if read_file(path, lenient=True).documents]
    if manifests:
        # One release, as without a config: a budget may stand in another folder.
        common = os.path.commonpath([os.path.dirname(path) for path in manifests])
        is_taken = not common and any("." in entry.values() for entry in entries)
        entries.append({**({"name": "manifests"} if is_taken else {}), "path": _portable(common)})
    return Proposal(entries, notes)


def _of_chart(folder: str, environments: dict[str, list[str]]) -> Iterator[Entry]:
    chart = _portable(folder)
    release = default_release(Chart(folder).name)
    # With no file of its own, production presumably runs on the chart's defaults.
    if not any(map(_PRODUCTION.match, environments)):
        yield {"chart": chart, "release": release}
    for environment, paths in environments.items():
        for path in map(_portable, paths):
            name = environment if len(paths) == 1 else path
            label = name if chart == "." else f"{chart}@{name}"
            yield {"name": label, "chart": chart, "release": release, "values": [path]}


def _unused_values(found: Survey, entries: list[Entry]) -> list[str]:
    """Files that look like values, by their name or their folder."""
    used = {path for entry in entries for path in entry.get("values", ())}
    used |= {_portable(beside(chart, "values.yaml")) for chart in found.charts}
    patterns = ["*.y*ml", *(f"{parent}/**/*.y*ml" for parent in FOLDERS)]
    inner = (glob(f"{escape(c)}/{p}", recursive=True) for c in found.charts for p in patterns)
    paths = {*map(os.path.normpath, chain(*inner)), *(found.files if found.charts else ())}
    return [
        path
        for path in sorted(paths)
        if _portable(path) not in used
        and path.endswith((".yaml", ".yml"))
        and ("values" in path or environment_of(path) or set(path.split(os.sep)) & {*FOLDERS})
        and not read_file(path, lenient=True).documents
    ]


def _portable(path: str) -> str:
    return path.replace(os.sep, "/") or "."
