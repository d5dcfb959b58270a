"""The releases of a helmfile, as far as they can be told without running it."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from reslint.errors import Location
from reslint.read.document import Field
from reslint.read.paths import beside
from reslint.read.root import RootFolder
from reslint.sources.declaration import NOT_RENDERED, OVERRIDDEN, UNKNOWN, Declaration, ValuesLayer
from reslint.sources.helm.set_values import as_set
from reslint.sources.helm.values_file import read_values
from reslint.sources.source import SourceKind

_RELEASES = re.compile(
    rb"^[ \t]*[\"']?(?:releases|helmfiles|bases)[\"']?[ \t]*:|\{\{", re.MULTILINE
)
_COMMENT = re.compile(rb"^[ \t]*#.*", re.MULTILINE)
_OVERRIDES = ("jsonPatches", "strategicMergePatches", "transformers", "postRenderer")
_UNREAD = ("secrets", "setTemplate", "valuesTemplate", "inherit")


class HelmfileSource(SourceKind):
    def declared_in(self, root: RootFolder, path: str) -> Iterator[Declaration]:
        folder = os.path.dirname(root.realpath(path))
        folder = os.path.dirname(folder) if folder.endswith("helmfile.d") else folder
        return (replace(found, settings_folder=folder) for found in _declarations(root, path))


def _declarations(root: RootFolder, path: str) -> Iterator[Declaration]:
    content = root.content_of(path)
    uncommented = _COMMENT.sub(b"", content.removeprefix(b"\xef\xbb\xbf"))
    if not _RELEASES.search(uncommented):
        return
    top = read_values(content, path).root
    is_plain = b"{{" not in uncommented and len(_RELEASES.findall(uncommented)) == 1
    if not (is_plain and "releases" in top.value):
        yield Declaration("helmfile", path, Location(path), obstacle=NOT_RENDERED)
        return
    for release in top["releases"]:
        if release["installed"].value is not False:
            yield _declaration(root, release, os.path.dirname(path))


def _declaration(root: RootFolder, release: Field, folder: str) -> Declaration:
    chart = beside(folder, release["chart"].text)
    layers = [_layer(root, entry, folder) for entry in release["values"]]
    layers += [None for key in _UNREAD if release[key].value]
    assigned = {entry["name"].text: _set_value(entry) for entry in release["set"]}
    assigned |= {entry["name"].text: entry["value"].as_written for entry in release["setString"]}
    return Declaration(
        "helmfile release",
        release["name"].as_written,
        release.location,
        obstacle=OVERRIDDEN if any(release[key].value for key in _OVERRIDES) else None,
        path=chart if root.isfile(beside(chart, "Chart.yaml")) else None,
        release=release["name"].as_written,
        namespace=release["namespace"].text,
        chart=os.path.basename(release["chart"].text),
        version=release["version"].as_written,
        layers=tuple(layers),
        set=assigned,
    )


def _layer(root: RootFolder, entry: Field, folder: str) -> ValuesLayer:
    if type(entry.value) is dict:
        return entry.value
    path = beside(folder, entry.text)
    return path if root.isfile(path) and not path.endswith(".gotmpl") else None


def _set_value(entry: Field) -> Any:
    if entry["values"]:
        return list(map(as_set, entry["values"].texts))
    text = entry["value"].as_written
    return UNKNOWN if entry["file"] or text.startswith("ref+") else as_set(text)


SOURCE = HelmfileSource()
