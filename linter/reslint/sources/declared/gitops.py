"""What the objects of Flux, Argo CD and other controllers deploy."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, reduce
from pathlib import Path
from typing import Any

from reslint.read.document import Document, Field
from reslint.read.folders import search_folder
from reslint.read.paths import beside, content_of, is_within, repository_root
from reslint.sources.declaration import (
    ELSEWHERE,
    NOT_RENDERED,
    OVERRIDDEN,
    UNKNOWN,
    Declaration,
    ValuesLayer,
)
from reslint.sources.declared.references import References, nearest, text_in
from reslint.sources.helm.set_values import as_set
from reslint.sources.helm.values_file import overlaid, read_values
from reslint.sources.kustomize.kustomization import Kustomization, kustomization_file
from reslint.sources.programs.git import remotes

#: A version or a commit. A branch will get the work tree's changes; these never do.
_PINNED = re.compile(r"(refs/tags/.*|[v^~>=<\s]*\d+\.[\d*x].*|[0-9a-f]{7,64})")
_FLUX_OVERRIDES = ("patches", "patchesStrategicMerge", "patchesJson6902", "components")
_ARGO_OVERRIDES = {
    "kustomize": ("patches", "replicas", "components", "commonLabels"),
    "directory": ("include", "exclude", "jsonnet"),
}


class GitOps:
    def __init__(self, documents: Sequence[Document]) -> None:
        self._references = References(documents)
        self._remotes = cache(lambda root: set(map(_repository_name, remotes(root))))
        self._git_repositories: dict[str, list[Field]] = defaultdict(list)
        for document in documents:
            if (document.group, document.kind) == ("source.toolkit.fluxcd.io", "GitRepository"):
                self._git_repositories[document.name].append(document["spec"])

    def declarations(self, document: Document) -> Iterator[Declaration]:
        bare = Declaration(document.kind, document.name, document["spec"].location, document)
        spec = document["spec"]
        match document.group, document.kind:
            case "argoproj.io", "Application":
                yield from self._application(bare, spec)
            case "kustomize.toolkit.fluxcd.io", _:
                yield self._flux_kustomization(bare, spec)
            case "helm.toolkit.fluxcd.io", _:
                yield from _with_values(self._helm_release(bare, spec), spec, self._references)
            case "helm.cattle.io", _:
                yield _helm_chart(bare, spec, self._references)
            case _:
                yield replace(bare, obstacle=NOT_RENDERED)

    def _flux_kustomization(self, bare: Declaration, spec: Field) -> Declaration:
        if not (path := self._flux_path(spec["sourceRef"], spec["path"].text)):
            return replace(bare, obstacle=ELSEWHERE)
        is_changed = any(spec[key].value for key in _FLUX_OVERRIDES) or (
            spec["postBuild"].value and _has_variables(path)
        )
        return replace(bare, path=path, obstacle=OVERRIDDEN if is_changed else None)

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
        path = self._flux_path(chart["sourceRef"], name)
        files = [self._flux_path(chart["sourceRef"], file) for file in chart["valuesFiles"].texts]
        return replace(
            bare,
            obstacle=OVERRIDDEN if spec["postRenderers"].value else None,
            path=path,
            release=spec["releaseName"].text or "-".join(filter(None, (namespace, bare.name))),
            namespace=namespace or spec.document.namespace,
            chart=os.path.basename(name),
            version=version,
            layers=(_dropped_defaults(path, files), *files) if path and files else (*files,),
            referenced_files=(origin.path,) if origin else (),
        )

    def _flux_path(self, source: Field, path: str) -> str | None:
        if source["kind"].text != "GitRepository":
            return None
        if not (specs := self._git_repositories.get(source["name"].text)):
            # `flux bootstrap` gives this name to the repository that it is run for.
            is_own = source["name"].text == "flux-system"
            return self._local(source.document, None if is_own else "", path)
        followed = (spec for spec in specs if not _is_pinned(spec["ref"]))
        paths = (self._local(source.document, spec["url"].text, path) for spec in followed)
        return next(filter(None, paths), None)

    def _application(self, bare: Declaration, spec: Field) -> Iterator[Declaration]:
        sources = list(spec["sources"]) or [spec["source"]]
        roots = {f"${source['ref'].text}": source for source in sources if source["ref"]}
        for source in sources:
            if source["ref"] and not (source["path"] or source["chart"]):
                continue
            path = None if source["chart"] else self._argo_path(source, source["path"].text)
            found = replace(
                bare,
                path=path,
                is_recursive=source["directory"]["recurse"].value is True,
                namespace=spec["destination"]["namespace"].text,
            )
            is_chart = os.path.isfile(beside(path, "Chart.yaml")) if path else False
            if is_chart or source["chart"] or (source["helm"] and not path):
                found = self._argo_chart(found, source, roots)
            elif not path:
                found = replace(found, obstacle=ELSEWHERE)
            yield replace(found, obstacle=OVERRIDDEN) if _is_overridden(source, path) else found

    def _argo_chart(
        self, found: Declaration, source: Field, roots: dict[str, Field]
    ) -> Declaration:
        helm = source["helm"]

        def file_of(written: str) -> str | None:
            root, _, rest = written.partition("/")
            if root in roots:
                return self._argo_path(roots[root], rest)
            if written.startswith("/"):
                return self._argo_path(source, written)
            return beside(found.path, written) if found.path and "://" not in written else None

        files = list(map(file_of, helm["valueFiles"].texts))
        if helm["ignoreMissingValueFiles"].value is True:
            files = [file for file in files if not file or "*" in file or os.path.exists(file)]
        layers = (file if file and os.path.isfile(file) else None for file in files)
        assigned = {entry["name"].text: _parameter(entry) for entry in helm["parameters"]}
        return replace(
            found,
            release=helm["releaseName"].text or found.name,
            namespace=helm["namespace"].text or found.namespace,
            chart=os.path.basename(source["chart"].text),
            version=source["targetRevision"].as_written if source["chart"] else "",
            layers=(*layers, _mapping(helm["valuesObject"] or helm["values"])),
            set=assigned | {entry["name"].text: UNKNOWN for entry in helm["fileParameters"]},
        )

    def _argo_path(self, source: Field, path: str) -> str | None:
        if _PINNED.fullmatch(source["targetRevision"].as_written):
            return None
        return self._local(source.document, source["repoURL"].text, path)

    def _local(self, document: Document, url: str | None, path: str) -> str | None:
        """Where a repository's path is in this work tree. No `url` stands for this repository.

        Where the address cannot be compared, a path that exists is taken as proof.
        """
        folder = os.path.realpath(os.path.dirname(document.path) or ".")
        root, path = repository_root(folder), os.path.normpath(path.strip("/"))
        if url and root and self._remotes(root):
            if _repository_name(url) not in self._remotes(root):
                return None
        elif path == "." and not (root and url is None):
            return None
        tops = [root] if root else [folder, *map(str, Path(folder).parents)]
        places = (place for top in tops if is_within(place := beside(top, path), top))
        return next((os.path.relpath(place) for place in places if os.path.exists(place)), None)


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
        holders = [nearest(found, home) for found in candidates]
        layers: list[ValuesLayer] = []
        assigned = {}
        for entry, holder in zip(entries, holders, strict=True):
            text = text_in(holder, entry["valuesKey"].text or "values.yaml")
            if key := entry["targetPath"].text:
                assigned[key] = UNKNOWN if text is None else _flux_value(text)
            else:
                layers.append(None if text is None else _read(text, user))
        yield replace(
            release,
            layers=(*release.layers, *layers, _mapping(spec["values"])),
            set=assigned,
            referenced_files=(*release.referenced_files, *(h.path for h in holders if h)),
        )


def _flux_value(text: str) -> Any:
    is_quoted = text[:1] in ("'", '"') and text.endswith(text[0])
    return text.strip("'\"") if is_quoted else as_set(text)


def _dropped_defaults(chart: str, files: Sequence[str | None]) -> dict[str, Any]:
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
    defaults, *layers = (read_values(content_of(path), path).data for path in paths)
    return dropped(defaults, reduce(overlaid, layers, {}))


def _parameter(entry: Field) -> Any:
    text = entry["value"].as_written
    if "$ARGOCD_" in text.replace("{", ""):
        return UNKNOWN
    return text if entry["forceString"].value is True else as_set(text)


def _helm_chart(bare: Declaration, spec: Field, references: References) -> Declaration:
    """The HelmChart of k3s and RKE2, under the HelmChartConfig of the same name."""
    user = spec.document
    configs = references.candidates("HelmChartConfig", bare.name, user, user.namespace)
    layers: list[ValuesLayer] = []
    for part in (spec, *(config["spec"] for config in configs)):
        layers += [_mapping(part["valuesContent"]), _mapping(part["values"])]
        layers += [None] if part["valuesSecrets"].value else []
    return replace(
        bare,
        release=bare.name,
        namespace=spec["targetNamespace"].text,
        chart="" if spec["chart"].text.endswith(".tgz") else os.path.basename(spec["chart"].text),
        version=spec["version"].as_written,
        layers=tuple(layers),
        set={key: _k3s_value(value) for key, value in spec["set"].entries()},
        referenced_files=tuple(config.path for config in configs),
    )


def _k3s_value(value: Field) -> Any:
    """Other strings, even of digits, go through `--set-string`."""
    return as_set(value.text) if value.text in ("true", "false", "null") else value.value


def _is_overridden(source: Field, path: str | None) -> bool:
    if source["plugin"] or any(
        source[tool][key].value for tool, keys in _ARGO_OVERRIDES.items() for key in keys
    ):
        return True
    names = os.listdir(path) if path and os.access(os.path.join(path, ""), os.R_OK) else []
    return any(name.startswith(".argocd-source") or name.endswith(".jsonnet") for name in names)


def _is_pinned(ref: Field) -> bool:
    return bool(ref["tag"] or ref["semver"] or ref["commit"] or _PINNED.match(ref["name"].text))


def _has_variables(folder: str) -> bool:
    if kustomization_file(folder):
        kustomizations, files = [folder], []
    else:
        contents = search_folder(folder)
        kustomizations, files = contents.kustomizations, contents.files
    files += [path for found in kustomizations for path in Kustomization(found).inputs()]
    return any(b"${" in content_of(path) for path in files)


def _repository_name(url: str) -> str:
    """`team/repository`, whether it is reached through https, ssh or a mirror."""
    path = re.sub(r"^(?:[\w+]+://[^/]*|[^/:]*:)", "", url.strip())
    return path.strip("/").removesuffix(".git").lower()


def _mapping(values: Field) -> dict[str, Any]:
    """Values that are written in place, or in a string."""
    if type(values.value) is dict:
        return values.value
    return _read(values.text, values.document)


def _read(text: str, home: Document) -> dict[str, Any]:
    return read_values(text.encode(errors="replace"), home.path).data
