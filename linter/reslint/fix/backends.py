"""Which kinds of source `fix` can change, and what their backends are given."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from reslint.config.file import find_config
from reslint.fix.files.workspace import Workspace
from reslint.fix.state import Linter
from reslint.read.paths import repository_root
from reslint.sources.config import Config, other_configs
from reslint.sources.discover.scan import FolderScans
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


def unverifiable_inputs(config: Config, scans: FolderScans, near: str) -> Iterator[tuple[str, str]]:
    """Yield each real path that a target with no backend reads, and a clause that says so.

    The other configs of the repository count too; outside one, those around the path `near`.
    """
    root, nearest = config.root, find_config(config.root, near)
    top = repository_root(root.realpath(near)) or (os.path.dirname(nearest) if nearest else near)
    for own in (config, *other_configs(config, scans.search(root.relpath(top)).files)):
        for target in (target for target in own.targets if not target.is_editable):
            for path in root.realpaths(target.inputs()):
                yield path, f"{target.name} reads the file"
