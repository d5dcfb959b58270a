"""The other kustomizations that read the same files."""

import os

from reslint.config.settings import Config, Target
from reslint.read.render.kustomization import Kustomization
from reslint.sources.survey import survey
from reslint.sources.targets import config_folder


def neighbours_of(target: Target, config: Config) -> dict[Target, set[str]]:
    """Each, with the real paths of the files that it reads."""
    own = os.path.realpath(target.kustomize or ".")
    configured = {os.path.realpath(t.kustomize): t for t in config.targets if t.kustomize}
    folders = {*map(os.path.realpath, survey(_project(own, config)).kustomizations), *configured}
    return {
        configured.get(folder)
        or Target(config.settings, os.path.relpath(folder), kustomize=folder): set(
            map(os.path.realpath, Kustomization(folder).inputs())
        )
        for folder in sorted(folders - {own})
    }


def _project(folder: str, config: Config) -> str:
    """The repository; outside one, the nearest folder that holds all that is known to belong."""
    parent = folder
    while (above := os.path.dirname(parent)) != parent:
        if os.path.exists(os.path.join(parent, ".git")):
            return parent
        parent = above
    members = [os.path.realpath(member.folder) for member in Kustomization(folder).family()]
    known = [os.path.realpath(config_folder(config))] if config.path else []
    here = os.getcwd()
    is_below = folder.startswith(os.path.join(here, "")) and os.path.dirname(here) != here
    return os.path.commonpath([*members, *known, *([here] if is_below else [])])
