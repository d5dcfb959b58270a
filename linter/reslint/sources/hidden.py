"""The charts and kustomizations in hidden folders, such as werf's `.helm`.

Most hidden folders are caches, full of other people's charts. So one counts only if it is
itself a chart, or as far as git tracks it.
"""

import os
from collections.abc import Iterator

from reslint.read.files import KUSTOMIZATION_FILES, Contents

_NOT_ENTERED = ("Chart.yaml", "pyvenv.cfg", "conda-meta")


def hidden_releases(folder: str) -> Contents:
    if not (hidden := list(_hidden_folders(folder))):
        return Contents()
    from reslint.sources.changes import tracked_in

    paths = {os.path.join(one, "Chart.yaml") for one in hidden} | set(tracked_in(hidden))

    def holding(*names: str) -> list[str]:
        found = (path for path in paths if os.path.basename(path) in names)
        return sorted({os.path.dirname(path) for path in found if os.path.isfile(path)})

    charts = holding("Chart.yaml")
    inside = tuple(os.path.join(chart, "") for chart in charts)
    return Contents(
        charts=[one for one in charts if not one.startswith(inside)],
        kustomizations=[
            one
            for one in holding(*KUSTOMIZATION_FILES)
            if not os.path.join(one, "").startswith(inside)
        ],
    )


def _hidden_folders(top: str) -> Iterator[str]:
    for folder, inner, files in os.walk(top):
        if any(sign in files or sign in inner for sign in _NOT_ENTERED):
            inner.clear()
        hidden = (name for name in inner if name[0] == "." and name != ".git")
        yield from (os.path.normpath(os.path.join(folder, name)) for name in hidden)
        inner[:] = [name for name in inner if name[0] != "." and name != "node_modules"]
