"""The releases of a helmfile, as far as they can be told without running it."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reslint.errors import Location
from reslint.read.document import Field
from reslint.read.paths import beside, content_of
from reslint.sources.declaration import NOT_RENDERED, OVERRIDDEN, UNKNOWN, Declaration, ValuesLayer
from reslint.sources.helm.set_values import as_set
from reslint.sources.helm.values_file import read_values
from reslint.sources.source import SourceKind

_KIND = "helmfile release"
_RELEASES = re.compile(
    rb"^[ \t]*[\"']?(?:releases|helmfiles|bases)[\"']?[ \t]*:|\{\{", re.MULTILINE
)
_COMMENT = re.compile(rb"^[ \t]*#.*", re.MULTILINE)
_OVERRIDES = ("jsonPatches", "strategicMergePatches", "transformers", "postRenderer")
_UNREAD = ("secrets", "setTemplate", "valuesTemplate", "inherit")


class HelmfileSource(SourceKind):
    def declared_in(self, path: str) -> Iterator[Declaration]:
        folder = os.path.dirname(os.path.realpath(path))
        folder = os.path.dirname(folder) if folder.endswith("helmfile.d") else folder
        return (replace(found, settings_folder=folder) for found in _declarations(path))


def _declarations(path: str) -> Iterator[Declaration]:
    content = content_of(path)
    uncommented = _COMMENT.sub(b"", content.removeprefix(b"\xef\xbb\xbf"))
    if not _RELEASES.search(uncommented):
        return
    root = read_values(content, path).root
    is_plain = b"{{" not in uncommented and len(_RELEASES.findall(uncommented)) == 1
    if not (is_plain and "releases" in root.value):
        yield Declaration("helmfile", path, Location(path), obstacle=NOT_RENDERED)
        return
    for release in root["releases"]:
        if release["installed"].value is not False:
            yield _declaration(release, os.path.dirname(path))


def _declaration(release: Field, folder: str) -> Declaration:
    chart = beside(folder, release["chart"].text)
    layers = [_layer(entry, folder) for entry in release["values"]]
    layers += [None for key in _UNREAD if release[key].value]
    assigned = {entry["name"].text: _set_value(entry) for entry in release["set"]}
    assigned |= {entry["name"].text: entry["value"].as_written for entry in release["setString"]}
    return Declaration(
        _KIND,
        release["name"].as_written,
        release.location,
        obstacle=OVERRIDDEN if any(release[key].value for key in _OVERRIDES) else None,
        path=chart if os.path.isfile(beside(chart, "Chart.yaml")) else None,
        release=release["name"].as_written,
        namespace=release["namespace"].text,
        chart=os.path.basename(release["chart"].text),
        version=release["version"].as_written,
        layers=tuple(layers),
        set=assigned,
    )


def _layer(entry: Field, folder: str) -> ValuesLayer:
    if type(entry.value) is dict:
        return entry.value
    path = beside(folder, entry.text)
    return path if os.path.isfile(path) and not path.endswith(".gotmpl") else None


def _set_value(entry: Field) -> Any:
    if entry["values"]:
        return list(map(as_set, entry["values"].texts))
    text = entry["value"].as_written
    return UNKNOWN if entry["file"] or text.startswith("ref+") else as_set(text)


SOURCE = HelmfileSource()
