"""What the Kustomizations and HelmReleases of Flux deploy."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce
from os.path import dirname
from typing import Any

from reslint.read.document import Document, Field
from reslint.read.folders import FolderSearch
from reslint.read.paths import beside, is_within
from reslint.read.root import RootFolder
from reslint.sources.declaration import (
    ELSEWHERE,
    OVERRIDDEN,
    UNKNOWN,
    Declaration,
    ValuesLayer,
)
from reslint.sources.gitops.references import (
    References,
    inline_values,
    nearest,
    parse_values,
    text_in,
)
from reslint.sources.gitops.work_tree import PINNED, WorkTree
from reslint.sources.helm.set_values import as_set
from reslint.sources.helm.values_file import overlaid, read_values
from reslint.sources.kustomize.kustomization import Kustomization, kustomization_file
from reslint.sources.source import SourceKind

_OVERRIDES = ("patches", "patchesStrategicMerge", "patchesJson6902", "components")


class FluxSource(SourceKind):
    def declared_by(
        self,
        root: RootFolder,
        deployers: Sequence[Document],
        documents: Sequence[Document],
        search: FolderSearch,
    ) -> Iterator[Declaration]:
        flux = _Flux(root, documents, search)
        for deployer in deployers:
            yield from flux.declarations(deployer)


class _Flux:
    def __init__(
        self, root: RootFolder, documents: Sequence[Document], search: FolderSearch
    ) -> None:
        self._root, self._search = root, search
        self._references = References(root, documents, search)
        self._work_tree = WorkTree(root)
        self._git_repositories: dict[str, list[Field]] = defaultdict(list)
        for document in documents:
            if (document.group, document.kind) == ("source.toolkit.fluxcd.io", "GitRepository"):
                self._git_repositories[document.name].append(document["spec"])

    def declarations(self, deployer: Document) -> Iterator[Declaration]:
        bare, spec = Declaration.of(deployer), deployer["spec"]
        if deployer.kind == "Kustomization":
            yield self._kustomization(bare, spec)
        else:
            yield from _with_values(self._helm_release(bare, spec), spec, self._references)

    def _kustomization(self, bare: Declaration, spec: Field) -> Declaration:
        if not (path := self._path(spec["sourceRef"], spec["path"].text)):
            return replace(bare, obstacle=ELSEWHERE)
        is_changed = any(spec[key].value for key in _OVERRIDES) or (
            spec["postBuild"].value and _has_variables(self._root, path, self._search)
        )
        obstacle = OVERRIDDEN if is_changed else None
        return replace(
            bare, path=path, applies=partial(_is_applied, self._root, path), obstacle=obstacle
        )

    def _helm_release(self, bare: Declaration, spec: Field) -> Declaration:
        """With its chart's values files, and no other values yet."""
        chart, namespace = spec["chart"]["spec"], spec["targetNamespace"].text
        name, version, origin = chart["chart"].text, chart["version"].as_written, None
        if reference := spec["chartRef"]:
            home = reference["namespace"].text or spec.document.namespace
            kind, called = reference["kind"].text, reference["name"].text
            found = self._references.candidates(kind, called, spec.document, home)
            if origin := found[0] if len(found) == 1 else None:
                chart = origin["spec"]
                name = chart["chart"].text or chart["url"].text
                version = chart["version"].as_written or chart["ref"]["tag"].as_written
        path = self._path(chart["sourceRef"], name)
        files = [self._path(chart["sourceRef"], file) for file in chart["valuesFiles"].texts]
        return replace(
            bare,
            obstacle=OVERRIDDEN if spec["postRenderers"].value else None,
            path=path,
            release=spec["releaseName"].text or "-".join(filter(None, (namespace, bare.name))),
            namespace=namespace or spec.document.namespace,
            chart=os.path.basename(name),
            version=version,
            layers=(_dropped_defaults(self._root, path, files), *files)
            if path and files
            else (*files,),
            referenced_files=(origin.path,) if origin else (),
        )

    def _path(self, source: Field, path: str) -> str | None:
        if source["kind"].text != "GitRepository":
            return None
        if not (specs := self._git_repositories.get(source["name"].text)):
            # `flux bootstrap` gives this name to the repository that it is run for.
            is_own = source["name"].text == "flux-system"
            return self._work_tree.path_of(source.document, None if is_own else "", path)
        followed = (spec for spec in specs if not _is_pinned(spec["ref"]))
        paths = (
            self._work_tree.path_of(source.document, spec["url"].text, path) for spec in followed
        )
        return next(filter(None, paths), None)


def _with_values(
    release: Declaration, spec: Field, references: References
) -> Iterator[Declaration]:
    """A HelmRelease, once for each environment that has its own copy of a `valuesFrom` object."""
    user, entries = spec.document, list(spec["valuesFrom"])
    candidates = [
        references.candidates(entry["kind"].text, entry["name"].text, user, user.namespace)
        for entry in entries
    ]
    for home in max(candidates, key=len, default=[]) or [user]:
        holders = [nearest(references.root, found, home) for found in candidates]
        layers: list[ValuesLayer] = []
        assigned = {}
        for entry, holder in zip(entries, holders, strict=True):
            text = text_in(holder, entry["valuesKey"].text or "values.yaml")
            if key := entry["targetPath"].text:
                assigned[key] = UNKNOWN if text is None else _target_path_value(text)
            else:
                layers.append(None if text is None else parse_values(text, user))
        yield replace(
            release,
            layers=(*release.layers, *layers, inline_values(spec["values"])),
            set=assigned,
            referenced_files=(*release.referenced_files, *(held.path for held in holders if held)),
        )


def _target_path_value(text: str) -> Any:
    is_quoted = text[:1] in ("'", '"') and text.endswith(text[0])
    return text.strip("'\"") if is_quoted else as_set(text)


def _dropped_defaults(root: RootFolder, chart: str, files: Sequence[str | None]) -> dict[str, Any]:
    """Flux's `valuesFiles` take the place of the chart's own. A null drops a default."""

    def dropped(defaults: dict[str, Any], own: Any) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in defaults.items():
            if key not in own:
                found[key] = None
            elif type(value) is type(own[key]) is dict and (inner := dropped(value, own[key])):
                found[key] = inner
        return found

    paths = [beside(chart, "values.yaml"), *filter(None, files)]
    defaults, *layers = (read_values(root.content_of(path), path).data for path in paths)
    return dropped(defaults, reduce(overlaid, layers, {}))


def _is_pinned(ref: Field) -> bool:
    return bool(ref["tag"] or ref["semver"] or ref["commit"] or PINNED.match(ref["name"].text))


def _is_applied(root: RootFolder, folder: str, file: str) -> bool:
    """Flux does not search below a kustomization."""
    top = root.realpath(folder)
    between = (path for path in root.with_parents([dirname(file) or "."]) if is_within(path, top))
    return file.endswith((".yaml", ".yml")) and not any(
        map(partial(kustomization_file, root), between)
    )


def _has_variables(root: RootFolder, folder: str, search: FolderSearch) -> bool:
    if kustomization_file(root, folder):
        kustomizations, files = [folder], []
    else:
        contents = search(folder)
        kustomizations, files = contents.kustomizations, contents.files
    inputs = (path for found in kustomizations for path in Kustomization(root, found).inputs())
    return any(b"${" in root.content_of(path) for path in (*files, *inputs))


SOURCE = FluxSource()
