"""The generators of an ApplicationSet that need neither a network nor a cluster."""

import json
import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Any

from reslint.errors import InputError
from reslint.read.document import Document, Field
from reslint.read.mapping import read_each, read_mapping
from reslint.record import replace
from reslint.selector import Labels, Selector, read_selector
from reslint.sources.argocd.application import INVALID
from reslint.sources.argocd.clusters import IN_CLUSTER, LOCAL_SERVER, SECRET_TYPE, cluster_secrets
from reslint.sources.argocd.repository import NotJudged, Repository
from reslint.sources.argocd.sets.template import Parameters, Templates, flattened
from reslint.sources.declaration import Reason
from reslint.sources.helm.values_file import overlaid
from reslint.sources.references import References
from reslint.wording import listed

_OPERATORS = ("In", "NotIn", "Exists", "DoesNotExist")
_ONLINE = Reason(
    "a generator needs a network or a running cluster",
    "pipe its Applications to reslint instead, and",
)
_NO_CLUSTERS = Reason(
    "the clusters of its generator are not known",
    "commit each cluster's Secret, which needs only its name, server and labels, or",
)


class Generators:
    """Works out the parameters that the generators of one set give. It raises NotJudged."""

    def __init__(self, deployer: Document, references: References, templates: Templates) -> None:
        self._deployer, self._references, self._templates = deployer, references, templates
        self._root = references.root
        self.notes: list[str] = []

    def parameters(self, generator: Field) -> Iterator[Parameters]:
        """Yield those of an entry of `generators`, as far as its `selector` lets them through."""
        kinds: dict[str, Callable[[Field], list[Parameters]]] = {
            "list": self._list,
            "git": self._git,
            "clusters": self._clusters,
            "matrix": self._matrix,
            "merge": self._merge,
        }
        if not (entries := [entry for entry in generator.entries() if entry[0] != "selector"]):
            raise NotJudged(INVALID, generator, "a generator is empty")
        for kind, options in entries:
            if kind not in kinds:
                raise NotJudged(_ONLINE, options, kind)
            for found in kinds[kind](options):
                if _selects(generator["selector"], flattened(found.values)):
                    yield found

    def _list(self, options: Field) -> list[Parameters]:
        elements = list(options["elements"])
        if text := options["elementsYaml"].text.strip():
            parsed = next(read_each(text.encode(errors="replace"), ""), None)
            if parsed is None:
                raise NotJudged(INVALID, options["elementsYaml"], "elementsYaml is no YAML")
            elements += Field(options.document, (*options.path, "elementsYaml"), parsed.value)
        return [self._written(element) for element in elements]

    def _written(self, element: Field) -> Parameters:
        if type(element.value) is not dict:
            raise NotJudged(INVALID, element, "a generator's element is no mapping")
        return Parameters(self._shaped(element.value), (element,))

    def _shaped(self, values: dict[str, Any]) -> dict[str, Any]:
        return values if self._templates.is_go else flattened(values)

    def _git(self, options: Field) -> list[Parameters]:
        entries = list(options["directories"]) or list(options["files"])
        starts = (re.sub(r"[^/]*[*?\[].*", "", entry["path"].text) for entry in entries)
        url, revision = options["repoURL"], options["revision"]
        repository = Repository.named(self._references, self._deployer, url, revision, *starts)
        found = []
        if options["directories"].value:
            for folder in _chosen(_folders(repository), entries, _matches_folder):
                found.append(Parameters(self._path(options, folder)))
        else:
            for name in _chosen(repository.files, entries, _matches_file):
                path = self._path(options, posixpath.dirname(name) or ".", posixpath.basename(name))
                elements = map(
                    self._written, self._elements(repository.path(name, options), options)
                )
                found += (own._replace(values=own.values | path) for own in elements)
        return self._with_values(options, found)

    def _elements(self, path: str, options: Field) -> list[Field]:
        """A file holds one mapping, or a list of them."""
        content = self._root.content_of(path)
        if (first := next(read_each(content, path), None)) and first.value is not None:
            whole = Field(Document({}, path, first.locate), (), first.value)
            return list(whole) if type(first.value) is list else [whole]
        try:
            return [read_mapping(content, path).root]
        except InputError as error:
            raise NotJudged(INVALID, options, f"{error.location}: {error.message}") from None

    def _path(self, options: Field, folder: str, file: str = "") -> dict[str, Any]:
        names = {"basename": posixpath.basename(folder), **({"filename": file} if file else {})}
        names |= {f"{key}Normalized": _normalized(name) for key, name in names.items()}
        prefix, steps = options["pathParamPrefix"].text, folder.split("/")
        if self._templates.is_go:
            values = {"path": {"path": folder, "segments": steps, **names}}
            return {prefix: values} if prefix else values
        key = f"{prefix}.path" if prefix else "path"
        by_index = {f"{key}[{index}]": step for index, step in enumerate(steps)}
        return {key: folder, **by_index, **flattened(names, f"{key}.")}

    def _clusters(self, options: Field) -> list[Parameters]:
        selector, found = options["selector"], []
        secrets = cluster_secrets(self._references, self._deployer)
        for secret in (own for own in secrets if _selects(selector, own.metadata["labels"].labels)):
            if not (secret.name and secret.server):
                raise NotJudged(
                    _NO_CLUSTERS, options, f"{secret.metadata.location.path} is encrypted"
                )
            metadata = {key: secret.metadata[key].labels for key in ("labels", "annotations")}
            values = self._cluster(secret.name, secret.server, secret.project, metadata)
            found.append(Parameters(values, (_under("metadata", secret.metadata),)))
        has_selector = selector["matchLabels"].value or selector["matchExpressions"].value
        if not secrets:
            found = [Parameters(self._cluster(name, name)) for name in self._of_config(options)]
        elif not has_selector and all(secret.server != LOCAL_SERVER for secret in secrets):
            found.append(Parameters(self._cluster(IN_CLUSTER, LOCAL_SERVER)))
        found = self._with_values(options, found)
        if options["flatList"].value is True:
            return [Parameters({"clusters": [own.values for own in found]})]
        return found

    def _of_config(self, options: Field) -> list[str]:
        """The config gives its clusters no labels, so it will not do for a set that reads them."""
        names = [name for name, _ in self._references.config["clusters"].entries()]
        selector, spec = options["selector"], json.dumps(self._deployer["spec"].value)
        keys = {
            *selector["matchLabels"].labels,
            *(e["key"].text for e in selector["matchExpressions"]),
        }
        if keys - {SECRET_TYPE} or re.search(r"metadata\.(labels|annotations)", spec):
            raise NotJudged(_NO_CLUSTERS, options, "it reads their labels or annotations")
        if names in ([], [IN_CLUSTER]):
            remedy = f"list them under `clusters`, {_NO_CLUSTERS.remedy}"
            raise NotJudged(replace(_NO_CLUSTERS, remedy=remedy), options)
        self.notes.append(f"Argo CD is taken to know the clusters of the config: {listed(names)}.")
        return [
            n
            for n in names
            if _selects(selector, {} if n == IN_CLUSTER else {SECRET_TYPE: "cluster"})
        ]

    def _cluster(
        self, name: str, server: str, project: str = "", metadata: Any = None
    ) -> dict[str, Any]:
        values = {
            "name": name,
            "nameNormalized": _normalized(name),
            "server": server,
            "project": project,
        }
        return self._shaped({**values, "metadata": metadata or {"labels": {}, "annotations": {}}})

    def _with_values(self, options: Field, found: list[Parameters]) -> list[Parameters]:
        if not options["values"].value:
            return found
        filled = self._templates.fill([(options["values"], own) for own in found])
        return [
            Parameters(
                own.values | self._shaped({"values": values.labels}),
                (_under("values", values), *own.origins),
            )
            for own, values in zip(found, filled, strict=True)
        ]

    def _matrix(self, options: Field) -> list[Parameters]:
        if len(generators := list(options["generators"])) != 2:
            raise NotJudged(INVALID, options, "a matrix needs two generators")
        firsts = list(self.parameters(generators[0]))
        # Its `values` may use its own parameters, and Argo CD ignores its `template`.
        second = Field(
            options.document, generators[1].path, _without_templates(generators[1].value)
        )
        seconds = self._templates.fill([(second, first) for first in firsts], keep="values")
        known: dict[str, list[Parameters]] = {}
        found = []
        for first, generator in zip(firsts, seconds, strict=True):
            if (key := repr(generator.value)) not in known:
                known[key] = list(self.parameters(generator))
            for other in known[key]:
                both = () if self._templates.is_go else first.values.keys() & other.values.keys()
                if names := sorted(n for n in both if first.values[n] != other.values[n]):
                    raise NotJudged(
                        INVALID, options, f"both generators of a matrix give {names[0]}"
                    )
                found.append(_overlaid(other, first))
        return found

    def _merge(self, options: Field) -> list[Parameters]:
        generators, keys = list(options["generators"]), options["mergeKeys"].texts
        if len(generators) < 2 or not keys:
            raise NotJudged(INVALID, options, "a merge needs mergeKeys and two generators")
        merged: dict[str, Parameters] = {}
        for position, generator in enumerate(generators):
            found = list(self.parameters(generator))
            by_key = {json.dumps([p.values.get(k) for k in keys], sort_keys=True): p for p in found}
            if len(by_key) < len(found):
                raise NotJudged(INVALID, generator, "two elements have the same mergeKeys")
            both = {key: _overlaid(merged[key], by_key[key]) for key in merged.keys() & by_key}
            merged |= both if position else by_key
        return list(merged.values())


def _under(name: str, field: Field) -> Field:
    return Document(
        {name: field.value}, field.document.path, lambda path: field.follow(path[1:]).location
    ).root


def _overlaid(lower: Parameters, upper: Parameters) -> Parameters:
    return Parameters(overlaid(lower.values, upper.values), (*upper.origins, *lower.origins))


def _without_templates(generator: Any) -> Any:
    if type(generator) is not dict:
        return generator
    return {
        kind: {k: v for k, v in own.items() if k != "template"} if type(own) is dict else own
        for kind, own in generator.items()
    }


def _folders(repository: Repository) -> list[str]:
    """Argo CD passes over hidden folders."""
    folders: set[str] = set()
    for steps in (name.split("/")[:-1] for name in repository.files):
        visible = next((n for n, step in enumerate(steps) if step.startswith(".")), len(steps))
        folders.update("/".join(steps[: n + 1]) for n in range(visible))
    return sorted(folders)


def _chosen(
    names: list[str], entries: list[Field], matches: Callable[[str, str], bool]
) -> Iterator[str]:
    """An `exclude` wins, wherever it stands."""
    patterns = [(entry["path"].text, entry["exclude"].value is True) for entry in entries]
    for name in names:
        if {is_excluded for path, is_excluded in patterns if matches(name, path)} == {False}:
            yield name


def _matches_folder(name: str, pattern: str) -> bool:
    """As in Go's path.Match: `*` stays within one step."""
    steps, wanted = name.split("/"), pattern.replace("[^", "[!").split("/")
    return len(steps) == len(wanted) and all(map(fnmatchcase, steps, wanted))


def _matches_file(name: str, pattern: str) -> bool:
    """As in `git ls-files`, which Argo CD asks by default: `*` crosses folders."""
    pattern = posixpath.normpath(pattern)
    return fnmatchcase(name, pattern) or name.startswith(f"{pattern}/")


def _normalized(name: str) -> str:
    return re.sub(r"[^-a-z0-9.]", "-", name.lower())[:253].strip("-.")


def _selects(written: Field, labels: Labels) -> bool:
    """An absent selector lets everything through."""
    for expression in written["matchExpressions"]:
        if (operator := expression["operator"].text) not in _OPERATORS:
            raise NotJudged(INVALID, expression, f"a selector has the operator {operator}")
    return (read_selector(written) or Selector()).matches(labels)
