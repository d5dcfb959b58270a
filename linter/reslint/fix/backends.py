"""Which kinds of source `fix` can change, and what their backends are given."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reslint.fix.files.workspace import Workspace
from reslint.fix.state import Linter
from reslint.sources.config import Config
from reslint.sources.source import Target

#: By kind of target, the module whose `fix(target, run)` returns its `Repair`.
BACKENDS = {
    "path": "reslint.fix.manifests.backend",
    "chart": "reslint.fix.chart.backend",
    "kustomize": "reslint.fix.kustomize.backend",
}


class FixRun(NamedTuple):
    """What the targets of one `reslint fix` share."""

    lint: Linter
    workspace: Workspace
    targets: Sequence[Target]
    #: The file of `--write-values`, for the one chart among the targets.
    values_path: str | None


def unverifiable_inputs(config: Config) -> Iterator[tuple[str, str]]:
    """Yield each real path that a target with no backend reads, and a clause that says so."""
    for target in (target for target in config.targets if target.kind not in BACKENDS):
        for path in target.inputs():
            yield config.root.realpath(path), f"{target.name} reads the file"
