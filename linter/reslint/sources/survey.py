"""The releases that a folder holds."""

import os
from dataclasses import dataclass, field

from reslint.errors import InputError
from reslint.read.files import walk


@dataclass
class Survey:
    """Without subcharts, library charts, bases, components, and the files that belong to them."""

    charts: list[str] = field(default_factory=list)
    kustomizations: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)
    #: The kustomizations that were passed over because another builds on them.
    bases: list[str] = field(default_factory=list)


def survey(folder: str) -> Survey:
    """A chart or kustomization that is `folder` itself is always kept."""
    from reslint.sources.hidden import hidden_releases

    contents, hidden = walk(folder), hidden_releases(folder)
    contents.charts += hidden.charts
    contents.kustomizations += hidden.kustomizations
    if not contents.charts and not contents.kustomizations:
        return Survey(files=contents.files, errors=contents.errors)
    from reslint.read.render.chart import Chart
    from reslint.read.render.kustomization import Kustomization

    real = os.path.realpath
    charts = [Chart(path) for path in contents.charts]
    kustomizations = [Kustomization(path) for path in contents.kustomizations]
    used = {real(path) for chart in charts for path in chart.local_dependencies}
    used |= {real(chart.path) for chart in charts if chart.is_library}
    used |= {real(found.folder) for found in kustomizations if found.is_component}
    for kustomization in kustomizations:
        named = (path for member in kustomization.family() for path in member.references)
        # Kustomizations that use each other are kept, so that kustomize reports the cycle.
        paths = set(map(real, named))
        used |= set() if real(kustomization.folder) in paths else paths
    used.discard(real(folder))
    homes = set(contents.kustomizations)
    loose = (path for path in contents.files if (os.path.dirname(path) or ".") not in homes)
    return Survey(
        charts=[path for path in contents.charts if real(path) not in used],
        kustomizations=[path for path in contents.kustomizations if real(path) not in used],
        files=[path for path in loose if real(path) not in used],
        errors=contents.errors,
        bases=[k.folder for k in kustomizations if real(k.folder) in used and not k.is_component],
    )
