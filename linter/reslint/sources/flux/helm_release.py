"""What a HelmRelease declares."""

import hashlib
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from reslint.errors import Location
from reslint.read.data import with_texts
from reslint.read.document import Document, Field, FieldPath
from reslint.read.embedded import embedded_locations
from reslint.read.encoding import as_text
from reslint.record import replace
from reslint.sources.declaration import UNKNOWN, Declaration
from reslint.sources.flux.charts import FluxChart, chart_of
from reslint.sources.flux.contents import DataEntry, entries_of, hidden_entries
from reslint.sources.flux.hidden_values import PartlyHiddenRelease
from reslint.sources.flux.lookup import Lookup, Wanted
from reslint.sources.flux.trace import WholeFile
from reslint.sources.flux.values_order import in_order
from reslint.sources.helm.set_values import parse_assignments
from reslint.sources.helm.values_file import Layer, read_values
from reslint.sources.release.description import ChartReference, HelmRelease
from reslint.sources.release.layers import (
    computed_layer,
    is_values_text,
    set_layer,
    subtree_layer,
    unread_layer,
)
from reslint.sources.release.target import deploying
from reslint.sources.stand_ins import as_name

_LONGEST_NAME = 53
_HASH_LENGTH = 12


def declarations(lookup: Lookup) -> Iterator[Declaration]:
    """One for each environment that has its own copy of a `valuesFrom` object."""
    deployer, chart = lookup.deployer, chart_of(lookup)
    copies = (lookup.copies(Wanted.of(reference)) for reference in deployer["spec"]["valuesFrom"])
    for near in max(copies, key=len, default=[]) or [deployer]:
        yield _declaration(lookup, chart, near)


def _declaration(lookup: Lookup, chart: FluxChart, near: Document) -> Declaration:
    deployer, spec = lookup.deployer, lookup.deployer["spec"]
    given = [list(_layers(lookup, entry, near)) for entry in spec["valuesFrom"]]
    inline = subtree_layer(lookup.root, spec["values"])
    if UNKNOWN in spec["values"].text:
        inline = Layer((), None, spec["values"])
    layers = in_order(given, inline)
    if not lookup.is_applied:
        layers = [own._replace(data=_unresolved(own.data)) for own in layers]
    release = HelmRelease(
        _release_name(deployer),
        as_name(spec["targetNamespace"].text) or deployer.namespace,
        chart.reference or ChartReference(chart.name, "unknown", chart.version),
        (*chart.layers, *layers),
        tuple(entry["kustomize"] for entry in spec["postRenderers"] if entry["kustomize"]),
        packaged=chart.packaged,
    )
    files = lookup.referenced_files
    bare = replace(Declaration.of(deployer), cluster=lookup.cluster, referenced_files=files)
    found = deploying(bare, release)
    if found.gap or not chart.reference:
        gap = found.gap or "the repository does not tell where its chart comes from"
        return replace(found, make_target=None, gap=gap)
    make_target = found.make_target
    if hidden := [i for i, layer in enumerate(layers) if layer.data is None and not layer.prefix]:
        readable = (layer for layer in release.layers if layer.data is not None or layer.prefix)
        make_target = partial(
            PartlyHiddenRelease,
            release=replace(release, layers=tuple(readable)),
            hidden=layers[hidden[-1]].at or spec["valuesFrom"],
            stronger=tuple(layers[hidden[-1] + 1 :]),
        )
    return replace(found, make_target=make_target)


def waits(lookup: Lookup) -> bool:
    spec = lookup.deployer["spec"]
    references = (spec["chartRef"], spec["chart"]["spec"]["sourceRef"], *spec["valuesFrom"])
    wanted = list(map(Wanted.of, references))
    if wanted[0].kind == "HelmChart" and (chart := lookup.find(wanted[0])):
        wanted.append(Wanted.of(chart["spec"]["sourceRef"]))
    return any(map(lookup.may_still_come, wanted))


def _unresolved(data: Any) -> Any:
    """Only the Kustomization that applies a release tells what its variables hold."""
    return with_texts(data, lambda text: re.sub(r"(?<!\$)\$\{\w[^}]*\}", UNKNOWN, text))


def _release_name(release: Document) -> str:
    spec = release["spec"]
    parts = filter(None, (spec["targetNamespace"].text, release.name))
    name = as_name(spec["releaseName"].text or "-".join(parts))
    if len(name) <= _LONGEST_NAME:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:_HASH_LENGTH]
    return f"{name[: _LONGEST_NAME - _HASH_LENGTH - 1]}-{digest}"


def _layers(lookup: Lookup, reference: Field, near: Document) -> Iterator[Layer]:
    """The layers of one entry of `valuesFrom`, unless that is optional and absent."""
    wanted, key = Wanted.of(reference), reference["valuesKey"].text or "values.yaml"
    entries: dict[str, DataEntry] | None = {}
    if holder := lookup.find(wanted, near):
        entries = entries_of(holder)
    elif maker := lookup.secret_maker(wanted):
        entries = hidden_entries(maker)
    if entries is not None and key not in entries and reference["optional"].value is True:
        return
    entry = (entries or {}).get(key) or DataEntry(UNKNOWN, reference)
    if path := reference["targetPath"].text:
        text = entry.text if lookup.is_applied else _unresolved(entry.text)
        if reference["literal"].value is True:
            yield set_layer(path, text, entry.at)
        elif layers := _as_helm_sets(path, text):
            yield from (layer._replace(at=entry.at) for layer in layers)
        else:
            cause = f"Flux cannot set {path} from {key} of {wanted.kind} {wanted.name}"
            yield unread_layer(f"{cause}: escape its commas and braces, or add `literal: true`")
    elif entries is not None and key not in entries:
        yield unread_layer(f"the repository has no {wanted.kind} {wanted.name} with {key}")
    elif UNKNOWN not in entry.text and not is_values_text(entry.text):
        yield unread_layer(f"{key} of {wanted.kind} {wanted.name} is no YAML mapping")
    else:
        yield _values_layer(lookup, entry) or Layer((), None, reference)


def _as_helm_sets(path: str, text: str) -> list[Layer]:
    """As in ReplacePathValue: a comma starts a further key, even in quotes. Empty on failure."""
    is_quoted = text[:1] in ("'", '"') and text.endswith(text[0])
    value = text.strip("'\"") if is_quoted else text
    try:
        return list(parse_assignments(f"{path}={value}", as_strings=is_quoted))
    except ValueError:
        return [set_layer(path, UNKNOWN)] if UNKNOWN in text else []


def _values_layer(lookup: Lookup, entry: DataEntry) -> Layer | None:
    """None if not even the keys can be read."""
    root, document = lookup.root, read_values(entry.text.encode(errors="replace"), "")
    values = {key: own for key, own in document.data.items() if key != "sops"}
    # SOPS keeps the keys of YAML, and puts any other file under `data` as a whole.
    is_opaque = set(values) <= {UNKNOWN} or ("sops" in document.data and list(values) == ["data"])
    if is_opaque and UNKNOWN in entry.text:
        return None

    def locate(key: FieldPath) -> Location:
        outer, inner = entry.at.location, document.locate(key)
        if isinstance(outer, WholeFile):
            found = inner._replace(path=outer.path)
        else:
            found = embedded_locations(root, entry.at)(inner)
        line = as_text(root.content_of(found.path)).split("\n")[found.line - 1 : found.line]
        applier = lookup.applier_of(entry.at.document)
        return (applier and applier.variables.definition_for("".join(line))) or found

    return computed_layer(values, locate)
