"""The values files that are plainly one environment's, by their names."""

import os
import re
from collections.abc import Sequence
from glob import escape, glob

from reslint.read.files import read_file
from reslint.read.paths import beside, is_within
from reslint.read.render.chart import Chart

FOLDERS = ("envs", "env", "environments", "values")
_ENVIRONMENT = re.compile(
    r"(?:pre-?)?(?:prod|production|prd|live|stag|stage|staging|stg|dev|development|qa|uat"
    r"|sandbox|demo|integration|acceptance|recette)(?:[-_.]?\d+|[-_.][\w.-]+)?"
)
_NOT_DEPLOYED = re.compile("secret|example|sample|sops|enc$")


def environments_of(chart: str, charts: Sequence[str], top: str = ".") -> dict[str, list[str]]:
    """By environment. `charts` are all those below `top`, the project's folder."""
    found: dict[str, list[str]] = {}
    matches = (path for pattern in _patterns(chart, charts, top) for path in glob(pattern))
    for path in sorted(set(map(os.path.normpath, matches))):
        home = chart if path.startswith(beside(chart) + os.sep) else top
        environment = environment_of(os.path.relpath(path, home))
        if environment and not read_file(path, lenient=True).documents:
            found.setdefault(environment, []).append(path)
    return found


def _patterns(chart: str, charts: Sequence[str], top: str) -> list[str]:
    real, root = os.path.abspath(chart), os.path.abspath(top)
    others = [path for path in map(os.path.abspath, charts) if path != real]
    names = {Chart(chart).name} - {"", *map(os.path.basename, others)} | {os.path.basename(real)}
    # Values in a folder above the chart are its own, if no other chart is below that folder.
    homes = [
        escape(folder)
        for folder in (chart, beside(chart, ".."), top)
        if is_within(path := os.path.abspath(folder), root)
        and (folder == chart or not any(is_within(other, path) for other in others))
    ]
    patterns = [f"{escape(chart)}/*.y*ml", *(f"{home}/values[-_.]*.y*ml" for home in homes)]
    for parent in FOLDERS:
        patterns += [f"{home}/{parent}/{end}.y*ml" for home in homes for end in ("*", "*/values")]
        for name in map(escape, names):
            ends = (f"*/{name}", f"{name}/*", f"*/{name}/values")
            patterns += [f"{escape(top)}/{parent}/{end}.y*ml" for end in ends]
    return patterns


def environment_of(path: str) -> str | None:
    stem = os.path.splitext(path)[0]
    words = (re.sub(r"^values[-_.]|[-_.]values$", "", part) for part in stem.split(os.sep))
    names = [word for word in words if _ENVIRONMENT.fullmatch(word)]
    return names[-1] if names and not _NOT_DEPLOYED.search(stem) else None
