"""Which kinds of source `fix` can change, and what their backends are given."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reslint.fix.files.workspace import Workspace
from reslint.fix.state import Linter
from reslint.sources.source import Target

#: By kind of target, the module whose `fix(target, run)` returns its `Repair`.
BACKENDS = {
    "path": "reslint.fix.manifests.backend",
    "chart": "reslint.fix.chart.own.backend",
    "release": "reslint.fix.chart.release",
    "kustomize": "reslint.fix.kustomize.backend",
    "flux": "reslint.fix.kustomize.flux",
}


class FixRun(NamedTuple):
    """What the targets of one `reslint fix` share."""

    lint: Linter
    workspace: Workspace
    targets: Sequence[Target]
    #: The file of `--write-values`, for the one chart among the targets.
    values_path: str | None
    #: The values files that `--write` gives to charts that it may not edit.
    overlays: Mapping[Target, str]
