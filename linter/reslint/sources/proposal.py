"""The targets that a new config should list."""

import os
import re
from collections.abc import Iterator
from glob import escape, glob
from typing import Any

from reslint.read.files import read_file
from reslint.read.render.chart import Chart
from reslint.read.render.helm import default_release
from reslint.read.render.paths import beside
from reslint.sources.survey import survey

Entry = dict[str, Any]

_ENVIRONMENT = re.compile(
    r"(?:pre-?)?(?:prod|production|prd|live|stag|stage|staging|stg|dev|development|qa|uat"
    r"|sandbox|demo|integration|acceptance|recette)(?:[-_.]?\d+|[-_.][\w.-]+)?"
)
_FOLDERS = ("envs", "env", "environments", "values")
_NOT_DEPLOYED = re.compile("secret|example|sample|sops|enc$")


def propose() -> list[Entry]:
    """For the working folder."""
    found = survey(".")
    entries = [entry for chart in found.charts for entry in _of_chart(chart, len(found.charts))]
    entries += [{"kustomize": _portable(folder)} for folder in found.kustomizations]
    manifests = [path for path in found.files if read_file(path, lenient=True).documents]
    if manifests:
        # One release, as without a config: a budget may stand in another folder.
        common = os.path.commonpath([os.path.dirname(path) for path in manifests])
        is_taken = not common and any("." in entry.values() for entry in entries)
        entries.append({**({"name": "manifests"} if is_taken else {}), "path": _portable(common)})
    return entries


def _of_chart(folder: str, charts: int) -> Iterator[Entry]:
    chart = _portable(folder)
    release = default_release(Chart(folder).name)
    environments = _environments(folder, is_alone=charts == 1)
    if not environments:
        yield {"chart": chart, "release": release}
    for name, path in environments.items():
        label = name if chart == "." else f"{chart}@{name}"
        yield {"name": label, "chart": chart, "release": release, "values": [_portable(path)]}


def _environments(folder: str, *, is_alone: bool) -> dict[str, str]:
    """Values files that are plainly one environment's, by its name."""
    own, name = escape(folder), escape(os.path.basename(os.path.abspath(folder)))
    patterns = [f"{own}/*.y*ml"]
    for parent in _FOLDERS:
        patterns += [f"{own}/{parent}/*.y*ml", f"{own}/{parent}/*/values.y*ml"]
        patterns += [f"{parent}/*/{name}.y*ml", f"{parent}/{name}/*.y*ml"]
        patterns += [f"{parent}/*/{name}/values.y*ml"]
        if is_alone:
            patterns += [f"{parent}/*.y*ml", f"{parent}/*/values.y*ml", "values[-_.]*.y*ml"]
    found: dict[str, list[str]] = {}
    for path in sorted({os.path.normpath(path) for pattern in patterns for path in glob(pattern)}):
        environment = _environment_of(
            os.path.relpath(path, folder) if _is_in(path, folder) else path
        )
        if environment and not read_file(path, lenient=True).documents:
            found.setdefault(environment, []).append(path)
    return {environment: paths[0] for environment, paths in found.items() if len(paths) == 1}


def _is_in(path: str, folder: str) -> bool:
    return path.startswith(beside(folder) + os.sep)


def _environment_of(path: str) -> str | None:
    stem = os.path.splitext(path)[0]
    words = (re.sub(r"^values[-_.]|[-_.]values$", "", part) for part in stem.split(os.sep))
    names = [word for word in words if _ENVIRONMENT.fullmatch(word)]
    return names[-1] if names and not _NOT_DEPLOYED.search(stem) else None


def _portable(path: str) -> str:
    return path.replace(os.sep, "/") or "."
