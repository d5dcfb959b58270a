"""The releases of the state that `helmfile build` prints, with the values that Helm is given."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from glob import glob
from typing import Any

from reslint.errors import InputError, Location
from reslint.read.data import with_texts
from reslint.read.document import Document, Field, FieldPath
from reslint.read.encoding import as_text
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.record import replace
from reslint.sources.declaration import ELSEWHERE, OVERRIDDEN, UNKNOWN, Declaration, Reason
from reslint.sources.helm.set_values import parse_set_value
from reslint.sources.helm.values_file import Layer, values_in
from reslint.sources.helmfile.lines import Lines
from reslint.sources.release.description import ChartReference, HelmRelease
from reslint.sources.release.layers import computed_layer, file_layer, set_layer
from reslint.sources.release.target import deploying

_MISSING = Reason("a values file is missing or remote", "add the file, or")
_NOT_RENDERED = Reason(
    "helmfile cannot render a values file", "see why with `helmfile build --embed-values`, or"
)
#: What changes the chart or its output, and is not done here.
_OVERRIDES = ("transformers", "postRenderer", "dependencies", "forceNamespace", "env")
_PATCHES = {"strategicMergePatches": "patchesStrategicMerge", "jsonPatches": "patchesJson6902"}
_REFERENCE = re.compile(r"(?:secret)?ref\+\w+://")


class StateRelease:
    """One entry of a state's `releases`."""

    def __init__(
        self, root: RootFolder, file: str, state: Field, entry: Field, lines: Lines
    ) -> None:
        """`file` is the helmfile that has it; empty if that is remote."""
        self._root, self._file, self._state, self._entry = root, file, state, entry
        self._lines, self.name = lines, entry["name"].as_written

    @property
    def is_deployed(self) -> bool:
        condition = self._entry["condition"].as_written
        if self._entry["installed"].value is False:
            return False
        if condition.lower() in ("", "true"):
            return True
        return self._state["renderedvalues"].follow(tuple(condition.split("."))).value is True

    @property
    def context(self) -> str:
        """The kubeconfig context that it is installed through; empty for the current one."""
        return self._entry["kubeContext"].text or self._state["helmDefaults"]["kubeContext"].text

    @property
    def templates(self) -> list[str]:
        """The values files that helmfile must render for it."""
        files = (entry.text for entry in self._entry["values"])
        return [file for file in files if file.endswith(".gotmpl") and self.is_deployed]

    def declaration(self, embedded: Field | None, failure: str | None) -> Declaration:
        """`embedded` is the same entry with `--embed-values`, unless that has a `failure`."""
        entry, chart = self._entry, self._entry["chart"].text
        written = (own.text for key in ("values", "secrets", *_PATCHES) for own in entry[key])
        files = [*map(self._values_path, filter(None, written)), self._file]
        bare = Declaration(
            "helmfile release",
            self.name,
            self._locate(()),
            namespace=entry["namespace"].text or self._state["namespace"].text,
            referenced_files=tuple(filter(self._root.isfile, files)),
            is_switched_off=not self.is_deployed,
        )
        if bare.is_switched_off:
            reference = self._chart()
            return replace(bare, path=reference.chart if reference.is_local else None)
        if failure or (self.templates and embedded is None):
            return replace(bare, obstacle=_NOT_RENDERED.about(failure or ""))
        if not self._file or "::" in chart:
            return replace(bare, obstacle=ELSEWHERE)
        if (
            any(entry[key].value for key in _OVERRIDES)
            or self._state["helmDefaults"]["postRenderer"]
        ):
            return replace(bare, obstacle=OVERRIDDEN)
        reference = self._chart()
        is_folder = reference.is_local and self._root.isdir(reference.chart)
        if is_folder and not self._root.isfile(beside(reference.chart, "Chart.yaml")):  # manifests
            is_changed = any(entry[key].value for key in ("values", "set", *_PATCHES))
            return replace(bare, path=reference.chart, obstacle=OVERRIDDEN if is_changed else None)
        try:
            layers = (*self._values(embedded), *self._secrets(), *self._sets())
        except FileNotFoundError:
            return replace(bare, obstacle=_MISSING)
        patches = {new: [self._patch(own) for own in entry[old]] for old, new in _PATCHES.items()}
        if any(None in own for own in patches.values()):
            return replace(bare, obstacle=OVERRIDDEN)
        renderer = Document(patches, self._file, self._locate_patch).root
        release = HelmRelease(
            self.name,
            bare.namespace,
            reference,
            layers,
            (renderer,) if any(patches.values()) else (),
            (*self._state["apiVersions"].texts, *entry["apiVersions"].texts),
        )
        return deploying(bare, release)

    def _chart(self) -> ChartReference:
        chart, version = self._entry["chart"].text, self._entry["version"].as_written or None
        local = self._path(chart)
        if "://" in chart:
            return ChartReference(chart, None, version)
        if self._root.exists(local) or chart.startswith((".", "/")) or "/" not in chart:
            return ChartReference(self._root.relpath(local))
        alias, _, name = chart.partition("/")
        for repository in self._state["repositories"]:
            if repository["name"].as_written == alias and (url := repository["url"].text):
                is_oci = repository["oci"].value and "://" not in url
                return ChartReference(name, f"oci://{url}" if is_oci else url, version)
        return ChartReference(name, alias, version)  # It is one of `helm repo add`.

    def _values(self, embedded: Field | None) -> Iterator[Layer]:
        # An absent value belongs in the release, unless it has values of its own.
        yield computed_layer({}, lambda _: self._locate(()))
        present = list(self._present("values"))
        rendered = present if embedded is None else list(embedded["values"])
        if len(rendered) != len(present):
            raise InputError(f"helmfile gives {self.name} other values files than it lists")
        for entry, values in zip(present, rendered, strict=True):
            path = self._values_path(entry.text)
            if entry.text.endswith(".gotmpl"):
                yield _layer(values.value, partial(self._lines.in_file, path))
            elif not entry.text:
                yield _layer(entry.value, partial(self._locate, below=entry.path[2:]))
            elif _REFERENCE.search(as_text(self._root.content_of(path))):
                yield _layer(values_in(self._root, path), partial(self._lines.in_file, path))
            else:
                yield file_layer(self._root, path)

    def _secrets(self) -> Iterator[Layer]:
        """Nothing is decrypted. SOPS leaves the keys readable."""
        for entry in self._present("secrets"):
            data = (
                values_in(self._root, self._values_path(entry.text)) if entry.text else entry.value
            )
            keys = {key: value for key, value in data.items() if key != "sops"}
            yield Layer((), with_texts(keys, lambda text: UNKNOWN))

    def _sets(self) -> Iterator[Layer]:
        """Helm applies each `--set` before any `--set-string`."""
        for section, typed in (("set", _typed), ("setString", str)):
            for entry in self._entry[section]:
                name, text = entry["name"].as_written, entry["value"].as_written
                if text or entry["values"].value:
                    value = typed(text) if text else list(map(typed, entry["values"].texts))
                elif entry["file"].text:
                    value = as_text(self._root.content_of(self._path(entry["file"].text)))
                else:
                    continue
                at = Document({}, self._file, partial(self._locate_set, section, name)).root
                yield set_layer(name, _references_unknown(value), at)

    def _present(self, section: str) -> Iterator[Field]:
        handler = self._entry["missingFileHandler"].text or self._state["missingFileHandler"].text
        for entry in self._entry[section]:
            if not entry.text or self._root.isfile(self._values_path(entry.text)):
                yield entry
            elif handler in ("", "Error") or "://" in entry.text or "*" in entry.text:
                raise FileNotFoundError

    def _patch(self, entry: Field) -> Any:
        if not entry.text:
            return entry.value
        return (
            None
            if entry.text.endswith(".gotmpl")
            else values_in(self._root, self._path(entry.text)) or None
        )

    def _path(self, written: str) -> str:
        return beside(os.path.dirname(self._file), written)

    def _values_path(self, written: str) -> str:
        """helmfile takes a pattern only if it matches a single file."""
        path = self._path(self._entry["valuesPathPrefix"].text + written)
        matches = glob(path, root_dir=self._root.folder) if "*" in written else []
        return matches[0] if len(matches) == 1 else path

    @cached_property
    def _place(self) -> FieldPath:
        return self._lines.named(self._file, ("releases",), self.name) or ("releases",)

    def _locate(self, key: FieldPath, below: FieldPath = ()) -> Location:
        if not self._file:
            return self._state.location
        if not (key or below):
            entry = self._lines.outline(self._file).nearest(self._place)
            return entry.at if entry else Location(self._file)
        return self._lines.in_file(self._file, key, (*self._place, *below))

    def _locate_set(self, section: str, name: str, key: FieldPath) -> Location:
        item = self._lines.named(self._file, (*self._place, section), name)
        return self._lines.in_file(self._file, ("value",), item) if item else self._locate(())

    def _locate_patch(self, path: FieldPath) -> Location:
        section = next((old for old, new in _PATCHES.items() if path[:1] == (new,)), None)
        if section is None:
            return self._locate(())
        if file := self._entry[section].follow(path[1:2]).text:
            return self._lines.in_file(self._path(file), path[2:])
        return self._locate(path[1:], (section,))


def _layer(values: Any, locate: Callable[[FieldPath], Location]) -> Layer:
    data = values if type(values) is dict else {}
    return computed_layer(_references_unknown(data), locate)


def _references_unknown(data: Any) -> Any:
    """No secret store is asked, so a `ref+` value is unknown."""
    return with_texts(data, lambda text: UNKNOWN if _REFERENCE.search(text) else text)


def _typed(text: str) -> Any:
    """helmfile escapes braces, so no text is a list."""
    return parse_set_value(text.replace("{", "\\{"))
