"""The releases of a helmfile, as far as they can be told without running it."""

import os
import re
from collections.abc import Iterator

from reslint.errors import Location
from reslint.read.document import Field
from reslint.read.paths import beside, content_of
from reslint.read.render.values_file import read_values
from reslint.sources.declared.declaration import NOT_RENDERED, OVERRIDDEN, Declaration

_KIND = "helmfile release"
_RELEASES = re.compile(
    rb"^[ \t]*[\"']?(?:releases|helmfiles|bases)[\"']?[ \t]*:|\{\{", re.MULTILINE
)
_COMMENT = re.compile(rb"^[ \t]*#.*", re.MULTILINE)
_OVERRIDES = ("jsonPatches", "strategicMergePatches", "transformers", "postRenderer")
_UNREAD = ("secrets", "set", "setString", "setTemplate", "valuesTemplate", "inherit")


def helmfile_declarations(path: str) -> Iterator[Declaration]:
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
    chart, layers = beside(folder, release["chart"].text), list(release["values"])
    files = [layer.text for layer in layers if layer.text.endswith((".yaml", ".yml"))]
    # One mapping may follow the files; any other order is left to helmfile.
    inline = layers[-1].value if layers and type(layers[-1].value) is dict else {}
    return Declaration(
        _KIND,
        release["name"].as_written,
        release.location,
        obstacle=OVERRIDDEN if any(release[key].value for key in _OVERRIDES) else None,
        path=chart if os.path.isfile(beside(chart, "Chart.yaml")) else None,
        release=release["name"].as_written,
        namespace=release["namespace"].text,
        chart=os.path.basename(release["chart"].text),
        values_files=tuple(beside(folder, file) for file in files),
        values=inline,
        has_unread_values=len(files) + bool(inline) < len(layers)
        or any(release[key].value for key in _UNREAD),
    )
