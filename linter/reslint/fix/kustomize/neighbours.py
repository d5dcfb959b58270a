"""The kustomizations that may read the same files."""

import os

from reslint.sources.config import Config
from reslint.sources.discover.scan import FolderScans
from reslint.sources.kustomize.kustomization import Kustomization
from reslint.sources.kustomize.target import KustomizeTarget
from reslint.sources.source import Target


def kustomizations_around(
    folder: str, config: Config, scans: FolderScans
) -> dict[str, tuple[Target, set[str]]]:
    """By real path, this one and the others of its project, each with the files that it reads."""
    own = os.path.realpath(folder)
    configured = {
        os.path.realpath(t.folder): t for t in config.targets if isinstance(t, KustomizeTarget)
    }
    found = map(
        os.path.realpath, scans.scan(os.path.relpath(_project(own, config))).folders("kustomize")
    )
    return {
        path: (
            configured.get(path)
            or KustomizeTarget(config.settings, os.path.relpath(path), kustomize=path),
            set(map(os.path.realpath, Kustomization(path).inputs())),
        )
        for path in sorted({own, *found, *configured})
    }


def _project(folder: str, config: Config) -> str:
    """The repository; outside one, the nearest folder that holds all that is known to belong."""
    parent = folder
    while (above := os.path.dirname(parent)) != parent:
        if os.path.exists(os.path.join(parent, ".git")):
            return parent
        parent = above
    members = [os.path.realpath(member.folder) for member in Kustomization(folder).family()]
    known = [os.path.realpath(config.folder)] if config.path else []
    here = os.getcwd()
    is_below = folder.startswith(os.path.join(here, "")) and os.path.dirname(here) != here
    return os.path.commonpath([*members, *known, *([here] if is_below else [])])
