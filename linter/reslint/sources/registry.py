"""The kinds of source. None is imported before a run needs it."""

import os
import re
from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

import reslint_schemas
from reslint.read.document import Document
from reslint.read.encoding import searchable
from reslint.read.root import RootFolder
from reslint.record import Record
from reslint.sources.source import SourceKind

if TYPE_CHECKING:
    from reslint.read.folders import FolderContents


class Registration(Record):
    """What must be known of a kind without importing it."""

    #: Its folder in this package, whose `source.py` holds a `SourceKind` called `SOURCE`.
    folder: str
    #: The key that makes a target of the config one of this kind.
    key: str = ""
    #: The files that make a folder one of its own, and that stand for that folder.
    markers: tuple[str, ...] = ()
    #: Such a folder builds on plain manifests. So a search enters it, other releases may lie
    #: below it, and a controller that is given its path builds it.
    is_overlay: bool = False
    #: How the name of such a folder ends once it is packed into a file.
    packages: tuple[str, ...] = ()
    #: Its input files may lie far from any of its folders.
    has_loose_inputs: bool = False
    #: The API groups of its controller. deployers.json tells which of their kinds deploy.
    groups: tuple[str, ...] = ()
    #: It reads the `spec` of those groups' objects with UNKNOWN in it, and wants no stand-ins.
    reads_unknown: bool = False
    #: A pattern for the end of the path of a file in its own language.
    files: str | None = None

    def load(self) -> SourceKind:
        kind: SourceKind = import_module(f"reslint.sources.{self.folder}.source").SOURCE
        return kind


KUSTOMIZATION_FILES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_ANY_OTHER_GROUP = "*"
PACKAGE_SUFFIXES = (".tgz", ".tar.gz")
_TERRAFORM_FILES = r"(\.(tf|tofu|tfvars)(\.json)?|/terragrunt\.hcl)"
_FLUX_GROUPS = tuple(f"{name}.toolkit.fluxcd.io" for name in ("helm", "kustomize", "source"))
_HELMFILES = r"(/helmfile\.d/[^/]*|[-_./]helmfile([-_.][^/]*)?)\.(ya?ml|gotmpl)"

REGISTRY = (
    Registration(
        "helm", "chart", ("Chart.yaml",), packages=PACKAGE_SUFFIXES, has_loose_inputs=True
    ),
    Registration("kustomize", "kustomize", KUSTOMIZATION_FILES, is_overlay=True),
    Registration("plain", "path"),
    Registration("command", "command"),
    Registration("flux", groups=_FLUX_GROUPS, reads_unknown=True),
    Registration("argocd", groups=("argoproj.io",)),
    Registration("controllers", groups=(_ANY_OTHER_GROUP,)),
    Registration("helmfile", "helmfile", files=_HELMFILES),
    Registration("terraform", "terraform", files=_TERRAFORM_FILES),
    Registration("terraform", "terraform_plan"),
)
#: The kinds that a target can be of, by their key.
TARGET_KINDS = {row.key: row for row in REGISTRY if row.key}
#: By the name of a marker file, the key of its kind.
MARKERS = {name: row.key for row in REGISTRY for name in row.markers}
OVERLAY_KINDS = frozenset(row.key for row in REGISTRY if row.is_overlay)
#: A folder with one of these markers belongs to its release with all that lies below it.
CLOSING_MARKERS = frozenset(name for name, kind in MARKERS.items() if kind not in OVERLAY_KINDS)


def search(root: RootFolder, folder: str, without: Collection[str] = ()) -> "FolderContents":
    """Return what a folder holds of each kind. `without` is that of `search_folder`."""
    from reslint.read.folders import search_folder

    return search_folder(root, folder, MARKERS, CLOSING_MARKERS, kind_for_file, without)


def release_folder(root: RootFolder, path: str) -> str:
    """Return the folder that a file such as Chart.yaml stands for, else the path itself."""
    is_marker = os.path.basename(path) in MARKERS and root.isfile(path)
    return (os.path.dirname(path) or ".") if is_marker else path


def kinds_of_folder(root: RootFolder, folder: str) -> set[str]:
    """Return the keys of the kinds whose marker the folder holds."""
    return {kind for name, kind in MARKERS.items() if root.isfile(os.path.join(folder, name))}


def is_package(root: RootFolder, path: str) -> bool:
    return any(path.endswith(row.packages) for row in REGISTRY) and root.isfile(path)


def is_deployer(document: Document) -> bool:
    """Whether a controller deploys a release for this object."""
    return document.kind in reslint_schemas.load("deployers")["kinds"].get(document.group, ())


def mentions_deployer(content: bytes) -> bool:
    """Whether a file may hold or render such an object, or one that it refers to."""
    # One search for the start of a version is much quicker than one for each group.
    groups, text = _deployer_groups(), searchable(content)
    return any(text.endswith(groups, 0, found.start()) for found in re.finditer(b"/v", text))


@cache
def _deployer_groups() -> tuple[bytes, ...]:
    groups = set(reslint_schemas.load("deployers")["kinds"]).union(*(k.groups for k in REGISTRY))
    return tuple(group.encode() for group in groups - {_ANY_OTHER_GROUP})


def kind_for_group(group: str) -> Registration:
    """Return the kind that reads the deployers of this API group."""
    by_group = {name: row for row in REGISTRY for name in row.groups}
    return by_group.get(group) or by_group[_ANY_OTHER_GROUP]


def kind_for_file(path: str) -> Registration | None:
    """Return the kind in whose own language this file is, going by its name."""
    full = "/" + path.replace(os.sep, "/")
    return next((row for row, pattern in _file_patterns() if pattern.search(full)), None)


@cache
def _file_patterns() -> list[tuple[Registration, re.Pattern[str]]]:
    return [(row, re.compile(rf"{row.files}\Z")) for row in REGISTRY if row.files]
