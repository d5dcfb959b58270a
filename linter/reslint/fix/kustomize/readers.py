"""Finds the kustomizations that read a file."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from reslint.fix.kustomize.flux_overlay import FluxOverlay, as_overlay
from reslint.fix.state import Linter
from reslint.read.paths import repository_root
from reslint.read.root import RootFolder
from reslint.sources.config import Config
from reslint.sources.kustomize.kustomization import Kustomization, kustomization_file
from reslint.sources.kustomize.target import KustomizeTarget

#: Kustomizations, each with the real paths of the files that it reads.
Readers = dict[KustomizeTarget, set[str]]


def kustomizations_around(folders: Iterable[str], lint: Linter) -> Readers:
    """Return the kustomizations in these real folders, and the repository's others, Flux's too."""
    config, root = lint.config, lint.project.root
    listed: dict[str, list[KustomizeTarget]] = {}
    folders = list(folders)
    tops = {root.relpath(_top_folder(folder, config)) for folder in folders[:1]}
    deployed = (target for top in tops for target in lint.deployed_folders(top))
    for target in (*lint.listed_targets, *deployed):
        if isinstance(target, KustomizeTarget):  # One folder may be deployed to several clusters.
            listed.setdefault(root.realpath(target.folder), []).append(target)
    paths: dict[str, None] = {}
    for folder in (folder for folder in folders if folder not in paths):
        scan = lint.scans.scan(root.relpath(_top_folder(folder, config)))
        found = map(root.realpath, scan.folders("kustomize"))
        paths |= dict.fromkeys(sorted({folder, *found, *listed}))
    everything = map(as_overlay, lint.targets_below(next(iter(tops), lint.top)))
    readers: Readers = {
        flux: root.realpaths(flux.inputs()) for flux in everything if isinstance(flux, FluxOverlay)
    }
    for path in paths:
        unlisted = KustomizeTarget(config.settings, root.relpath(path), kustomize=path)
        for target in listed.get(path, [unlisted]):
            readers[target] = root.realpaths(target.inputs())
    return readers


def kustomizations_reading(files: Collection[str], lint: Linter) -> Readers:
    """`files` are real paths. Kustomize reads a file only from its own folder or one above it."""
    above = sorted({str(folder) for path in files for folder in Path(path).parents})
    around = kustomizations_around(_with_a_kustomization(lint.project.root, above), lint)
    return {target: inputs for target, inputs in around.items() if not inputs.isdisjoint(files)}


def resources_built_with(root: RootFolder, file: str) -> list[str]:
    """Return the `resources` of the nearest kustomization that has this file among them."""
    for folder in _with_a_kustomization(root, map(str, Path(root.abspath(file)).parents)):
        family = Kustomization(root, root.relpath(folder)).family()
        paths = (path for member in family for path in member.paths("resources"))
        resources = list(filter(root.isfile, paths))
        if root.realpath(file) in map(root.realpath, resources):
            return resources
    return []


def _with_a_kustomization(root: RootFolder, folders: Iterable[str]) -> list[str]:
    return [folder for folder in folders if kustomization_file(root, folder)]


def _top_folder(folder: str, config: Config) -> str:
    """The repository; outside one, the nearest folder that holds all that is known to belong."""
    if (top := repository_root(folder)) and os.path.dirname(top) != top:
        return top
    root, here = config.root, config.root.folder
    members = [root.realpath(member.folder) for member in Kustomization(root, folder).family()]
    known = [root.realpath(config.folder)] if config.path else []
    is_below = folder.startswith(os.path.join(here, "")) and os.path.dirname(here) != here
    return os.path.commonpath([*members, *known, *([here] if is_below else [])])
