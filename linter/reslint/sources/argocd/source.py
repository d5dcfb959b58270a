"""What the Applications of Argo CD deploy."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from os.path import dirname
from typing import Any

from reslint.read.document import Document, Field
from reslint.read.folders import FolderSearch
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.sources.declaration import (
    ELSEWHERE,
    NOT_RENDERED,
    OVERRIDDEN,
    UNKNOWN,
    Declaration,
)
from reslint.sources.gitops.references import (
    inline_values,
)
from reslint.sources.gitops.work_tree import PINNED, WorkTree
from reslint.sources.helm.set_values import as_set
from reslint.sources.source import SourceKind

_OVERRIDES = {
    "kustomize": ("patches", "replicas", "components", "commonLabels"),
    "directory": ("include", "exclude", "jsonnet"),
}
_SKIP_MARK = b"+argocd:skip-file-rendering"


class ArgoCdSource(SourceKind):
    def declared_by(
        self,
        root: RootFolder,
        deployers: Sequence[Document],
        documents: Sequence[Document],
        search: FolderSearch,
    ) -> Iterator[Declaration]:
        applications = _Applications(root)
        for deployer in deployers:
            if deployer.kind == "Application":
                yield from applications.declarations(deployer)
            else:
                yield replace(Declaration.of(deployer), obstacle=NOT_RENDERED)


class _Applications:
    def __init__(self, root: RootFolder) -> None:
        self._root, self._work_tree = root, WorkTree(root)

    def declarations(self, application: Document) -> Iterator[Declaration]:
        """One for each of its sources."""
        bare, spec = Declaration.of(application), application["spec"]
        sources = list(spec["sources"]) or [spec["source"]]
        refs = {f"${source['ref'].text}": source for source in sources if source["ref"]}
        for source in sources:
            if source["ref"] and not (source["path"] or source["chart"]):
                continue
            path = None if source["chart"] else self._path(source, source["path"].text)
            is_recursive = source["directory"]["recurse"].value is True
            found = replace(
                bare,
                path=path,
                is_recursive=is_recursive,
                applies=partial(_is_applied, self._root, path or ".", is_recursive),
                namespace=spec["destination"]["namespace"].text,
            )
            is_chart = self._root.isfile(beside(path, "Chart.yaml")) if path else False
            if is_chart or source["chart"] or (source["helm"] and not path):
                found = self._chart(found, source, refs)
            elif not path:
                found = replace(found, obstacle=ELSEWHERE)
            yield (
                replace(found, obstacle=OVERRIDDEN)
                if _is_overridden(self._root, source, path)
                else found
            )

    def _chart(self, found: Declaration, source: Field, refs: dict[str, Field]) -> Declaration:
        helm = source["helm"]

        def file_of(written: str) -> str | None:
            ref, _, rest = written.partition("/")
            if ref in refs:
                return self._path(refs[ref], rest)
            if written.startswith("/"):
                return self._path(source, written)
            return beside(found.path, written) if found.path and "://" not in written else None

        files = list(map(file_of, helm["valueFiles"].texts))
        if helm["ignoreMissingValueFiles"].value is True:
            files = [file for file in files if not file or "*" in file or self._root.exists(file)]
        layers = (file if file and self._root.isfile(file) else None for file in files)
        assigned = {entry["name"].text: _parameter(entry) for entry in helm["parameters"]}
        return replace(
            found,
            release=helm["releaseName"].text or found.name,
            namespace=helm["namespace"].text or found.namespace,
            chart=os.path.basename(source["chart"].text),
            version=source["targetRevision"].as_written if source["chart"] else "",
            layers=(*layers, inline_values(helm["valuesObject"] or helm["values"])),
            set=assigned | {entry["name"].text: UNKNOWN for entry in helm["fileParameters"]},
        )

    def _path(self, source: Field, path: str) -> str | None:
        if PINNED.fullmatch(source["targetRevision"].as_written):
            return None
        return self._work_tree.path_of(source.document, source["repoURL"].text, path)


def _is_applied(root: RootFolder, folder: str, is_recursive: bool, file: str) -> bool:
    is_reached = is_recursive or root.realpath(dirname(file) or ".") == root.realpath(folder)
    return is_reached and _SKIP_MARK not in root.content_of(file)


def _parameter(entry: Field) -> Any:
    text = entry["value"].as_written
    if "$ARGOCD_" in text.replace("{", ""):
        return UNKNOWN
    return text if entry["forceString"].value is True else as_set(text)


def _is_overridden(root: RootFolder, source: Field, path: str | None) -> bool:
    if source["plugin"] or any(
        source[tool][key].value for tool, keys in _OVERRIDES.items() for key in keys
    ):
        return True
    names = (
        root.listdir(path) if path and os.access(root.join(os.path.join(path, "")), os.R_OK) else []
    )
    return any(name.startswith(".argocd-source") or name.endswith(".jsonnet") for name in names)


SOURCE = ArgoCdSource()
