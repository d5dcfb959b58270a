"""The targets that a new config should list."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from reslint.read.files import read_file
from reslint.sources.discover.scan import FolderScan, set_apart
from reslint.sources.helm.chart import Chart
from reslint.sources.helm.command import default_release
from reslint.wording import listed

Entry = dict[str, Any]

_MOST_NAMED = 20


class Proposal(NamedTuple):
    entries: list[Entry]
    #: What had to be guessed or left out.
    notes: list[str]


def propose(found: FolderScan) -> Proposal:
    """For the scan of the working folder."""
    notes = [f"{error.location.path}: {error.message}." for error in found.errors if error.location]
    charts = (*found.charts, *found.dependencies)
    entries = [entry for chart in charts for entry in _of_chart(chart, found)]
    if sum("values" in entry for entry in entries) > 1:
        notes.append(
            "Values files each got a target; list those that are deployed together in one."
        )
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
    for part in set_apart(manifests, [found]):
        entries.append({"path": _portable(part)})
        notes.append(f"{part} has a target of its own, as nothing that is declared deploys it.")
    return Proposal(entries, notes)


def _of_chart(folder: str, found: FolderScan) -> Iterator[Entry]:
    chart = _portable(folder)
    for label, values, _, declaration in found.releases(folder):
        name = _portable(label if chart == "." else f"{chart}@{label}") if label else None
        entry = {
            "name": name,
            "chart": chart,
            "release": (declaration and declaration.release) or default_release(Chart(folder).name),
            "namespace": declaration and declaration.namespace,
            "values": [*map(_portable, values)],
        }
        yield {key: value for key, value in entry.items() if value}


def _portable(path: str) -> str:
    return path.replace(os.sep, "/") or "."
