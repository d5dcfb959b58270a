"""Which cluster a root Kustomization stands for."""

import os
from pathlib import PurePath

from reslint.read.encoding import searchable
from reslint.read.paths import beside, is_within
from reslint.read.root import RootFolder
from reslint.sources.references import References

#: Where `flux bootstrap` writes, in the cluster's folder.
_BOOTSTRAP = "flux-system"
_CLUSTERS = "clusters"
#: Folders that sort the Kustomizations of one cluster.
_PARTS = (_BOOTSTRAP, "apps", "applications", "infra", "infrastructure", "system", "tenants")


def cluster_folder(references: References, file: str, deployed: str | None) -> str:
    """Return the folder of the root Kustomization in this file, which deploys that path."""
    root, own = references.root, os.path.dirname(file) or "."
    top = root.relpath(root.work_tree_top(own))
    steps = PurePath(root.relpath(own, top)).parts
    if deployed and is_within(root.realpath(own), root.realpath(deployed)):
        return deployed
    for depth in range(len(steps), 0, -1):
        if root.isdir(beside(top, *steps[:depth], _BOOTSTRAP)):
            return beside(top, *steps[:depth])
    below = steps.index(_CLUSTERS) + 2 if _CLUSTERS in steps else len(steps)
    for folder in (beside(top, *steps[:depth]) for depth in range(below, len(steps))):
        if any(_has_kustomization(root, beside(folder, name)) for name in root.listdir(folder)):
            return folder
    while steps[-1:] == (_BOOTSTRAP,) or (_CLUSTERS in steps[:-2] and steps[-1] in _PARTS):
        steps = steps[:-1]
    return beside(top, *steps)


def cluster_name(references: References, folder: str) -> str | None:
    """Return the path below `clusters`, else the folder's name. None for the repository's top."""
    root = references.root
    top = root.relpath(root.work_tree_top(folder))
    if not (steps := PurePath(root.relpath(folder, top)).parts):
        return None
    if _CLUSTERS in steps[:-1]:
        return "/".join(steps[steps.index(_CLUSTERS) + 1 :])
    marked = os.path.join(os.sep, steps[-1], "")
    for file in (file for file in references.search(top).files if marked in file):
        other = PurePath(root.relpath(file, top)).parts[: len(steps)]
        is_namesake = other != steps and other[-1] == steps[-1]
        if is_namesake and _has_kustomization(root, file):
            return "/".join(steps)  # As in production/flux and staging/flux.
    return steps[-1]


def is_plainly_a_cluster(root: RootFolder, folder: str) -> bool:
    """Whether its place, or what `flux bootstrap` writes, says so."""
    is_listed = os.path.basename(os.path.dirname(root.abspath(folder))) == _CLUSTERS
    return is_listed or root.isdir(beside(folder, _BOOTSTRAP))


def _has_kustomization(root: RootFolder, file: str) -> bool:
    return b"kustomize.toolkit.fluxcd.io/v" in searchable(root.content_of(file))
