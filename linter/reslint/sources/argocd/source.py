"""What the Applications of Argo CD deploy."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from os.path import dirname
from typing import Any

from reslint.read.document import Document, Field
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.sources.declaration import ELSEWHERE, NOT_RENDERED, OVERRIDDEN, UNKNOWN, Declaration
from reslint.sources.helm.set_values import as_set
from reslint.sources.helm.values_file import inline_values
from reslint.sources.references import PINNED, References
from reslint.sources.source import SourceKind

_OVERRIDES = {
    "kustomize": ("patches", "replicas", "components", "commonLabels"),
    "directory": ("include", "exclude", "jsonnet"),
}
_SKIP_MARK = b"+argocd:skip-file-rendering"


class ArgoCdSource(SourceKind):
    def declared_by(self, deployer: Document, references: References) -> Iterator[Declaration]:
        """One for each source of an Application."""
        if deployer.kind != "Application":
            yield replace(Declaration.of(deployer), obstacle=NOT_RENDERED)
            return
        for source in list(deployer["spec"]["sources"]) or [deployer["spec"]["source"]]:
            if source["path"] or source["chart"] or not source["ref"]:
                yield _declaration(source, references)


def _declaration(source: Field, references: References) -> Declaration:
    root, application = references.root, source.document
    path = None if source["chart"] else _path(source, source["path"].text, references)
    is_recursive = source["directory"]["recurse"].value is True
    found = replace(
        Declaration.of(application),
        path=path,
        is_recursive=is_recursive,
        applies=partial(_is_applied, root, path or ".", is_recursive),
        namespace=application["spec"]["destination"]["namespace"].text,
    )
    is_chart = root.isfile(beside(path, "Chart.yaml")) if path else source["helm"]
    if is_chart or source["chart"]:
        found = _with_chart(found, source, references)
    elif not path:
        found = replace(found, obstacle=ELSEWHERE)
    return replace(found, obstacle=OVERRIDDEN) if _is_overridden(root, source, path) else found


def _with_chart(found: Declaration, source: Field, references: References) -> Declaration:
    root, helm, spec = references.root, source["helm"], source.document["spec"]
    sources = list(spec["sources"]) or [source]
    refs = {f"${other['ref'].text}": other for other in sources if other["ref"]}

    def file_of(written: str) -> str | None:
        ref, _, rest = written.partition("/")
        if ref in refs:
            return _path(refs[ref], rest, references)
        if written.startswith("/"):
            return _path(source, written, references)
        return beside(found.path, written) if found.path and "://" not in written else None

    files = list(map(file_of, helm["valueFiles"].texts))
    if helm["ignoreMissingValueFiles"].value is True:
        files = [file for file in files if not file or "*" in file or root.exists(file)]
    layers = (file if file and root.isfile(file) else None for file in files)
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


def _path(source: Field, path: str, references: References) -> str | None:
    if PINNED.fullmatch(source["targetRevision"].as_written):
        return None
    return references.path_of(source.document, source["repoURL"].text, path)


def _is_applied(root: RootFolder, folder: str, is_recursive: bool, file: str) -> bool:
    is_reached = is_recursive or root.realpath(dirname(file) or ".") == root.realpath(folder)
    return is_reached and _SKIP_MARK not in root.content_of(file)


def _parameter(entry: Field) -> Any:
    text = entry["value"].as_written
    if "$ARGOCD_" in text.replace("{", ""):
        return UNKNOWN
    return text if entry["forceString"].value is True else as_set(text)


def _is_overridden(root: RootFolder, source: Field, path: str | None) -> bool:
    overrides = (source[tool][key].value for tool, keys in _OVERRIDES.items() for key in keys)
    if source["plugin"] or any(overrides):
        return True
    if not path or not os.access(root.join(os.path.join(path, "")), os.R_OK):
        return False
    names = root.listdir(path)
    return any(name.startswith(".argocd-source") or name.endswith(".jsonnet") for name in names)


SOURCE = ArgoCdSource()
