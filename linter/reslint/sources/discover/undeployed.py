"""Which plain manifests the declarations deploy, and which others would count towards them."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from reslint.read.document import Document
from reslint.read.files import documents_in
from reslint.read.root import RootFolder
from reslint.sources.declaration import Declaration
from reslint.sources.registry import OVERLAY_KINDS, kinds_of_folder
from reslint.sources.workloads import TIED_TO_WORKLOADS, looks_like_a_workload


class UndeployedPart(NamedTuple):
    """A folder or a file that no declaration deploys."""

    path: str
    files: tuple[str, ...]
    #: The files of the deployed workloads that it would count towards.
    workload_files: set[str]


def deploys(root: RootFolder, declaration: Declaration, file: str) -> bool:
    """Whether it applies this file, which lies below its path."""
    top = root.realpath(declaration.path or ".")
    return top == root.realpath(file) or (not is_overlay(root, top) and declaration.applies(file))


def is_overlay(root: RootFolder, folder: str) -> bool:
    """Whether a controller builds this folder, where it would apply the files of any other."""
    return not OVERLAY_KINDS.isdisjoint(kinds_of_folder(root, folder))


def undeployed_parts(
    root: RootFolder, files: Sequence[str], declarations: Iterable[Declaration]
) -> list[UndeployedPart]:
    """Those with an autoscaler or a budget that would count towards a deployed workload.

    Classes, quotas and claims are not sought: the cluster has those from elsewhere.
    """
    deployed = _deployed(root, files, declarations)
    if not deployed:
        return []
    shared = root.with_parents(deployed)
    parts: dict[str, list[str]] = defaultdict(list)
    for file in (file for file in files if file not in deployed):
        parts[_widest_part(root, file, shared)].append(file)
    workloads = cache(lambda: _Workloads(documents_in(root, deployed)))
    found: dict[str, set[str]] = defaultdict(set)
    for part, members in parts.items():
        contents = map(root.content_of, members)
        if not any(kind.encode() in content for content in contents for kind in TIED_TO_WORKLOADS):
            continue
        documents = documents_in(root, members)
        # With a copy of the workload beside them, they count towards that copy alone.
        copies = {(document.kind, document.name) for document in documents}
        for attached, workload in workloads().attachments(documents):
            is_near = len({attached.namespace, workload.namespace} - {""}) < 2
            if is_near and (workload.kind, workload.name) not in copies:
                found[part].add(workload.path)
    return [UndeployedPart(part, tuple(parts[part]), files) for part, files in found.items()]


class _Workloads:
    """Finds at least the workloads that an autoscaler or a PodDisruptionBudget is for."""

    def __init__(self, documents: Iterable[Document]) -> None:
        self._all = list(filter(looks_like_a_workload, documents))
        self._by_word: dict[str, set[Document]] = defaultdict(set)
        for document in self._all:
            labels = document["spec"]["template"]["metadata"]["labels"].labels
            for word in (document.name, *labels.values()):
                self._by_word[word].add(document)

    def attachments(self, documents: Iterable[Document]) -> Iterator[tuple[Document, Document]]:
        """Each autoscaler and budget among the documents, with each of its workloads."""
        for document in (document for document in documents if document.kind in TIED_TO_WORKLOADS):
            spec = document["spec"]
            if name := spec["scaleTargetRef"]["name"].as_written:
                found = {workload for workload in self._by_word[name] if workload.name == name}
            elif words := spec["selector"]["matchLabels"].labels.values():
                found = set.intersection(*(self._by_word[word] for word in words))
            else:
                found = set(self._all)
            yield from ((document, workload) for workload in found)


def _deployed(
    root: RootFolder, files: Sequence[str], declarations: Iterable[Declaration]
) -> dict[str, None]:
    by_path: dict[str, list[Declaration]] = defaultdict(list)
    for declaration in declarations:
        if declaration.path and not declaration.target_kind:
            by_path[root.realpath(declaration.path)].append(declaration)

    def is_deployed(file: str) -> bool:
        above = (found for path in root.with_parents([file]) for found in by_path.get(path, ()))
        return any(deploys(root, declaration, file) for declaration in above)

    return dict.fromkeys(filter(is_deployed, files)) if by_path else {}


def _widest_part(root: RootFolder, file: str, shared: set[str]) -> str:
    """The highest folder above it that holds no deployed file; else the file."""
    folders = (str(folder) for folder in reversed(Path(file).parents))
    inner = (folder for folder in folders if os.path.basename(folder) not in ("", ".", ".."))
    return next((folder for folder in inner if root.realpath(folder) not in shared), file)
