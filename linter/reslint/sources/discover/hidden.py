"""What is deployed from hidden folders, such as werf's `.helm`.

Most hidden folders are caches, full of other people's charts. So one counts only if it is
itself a chart, or as far as git tracks it.
"""

import os
from dataclasses import replace

from reslint.read.files import KUSTOMIZATION_FILES, SUFFIXES
from reslint.read.folders import FolderContents
from reslint.read.root import RootFolder
from reslint.sources.registry import kind_for_file

#: What plain manifests these hold is for tests.
_TOOLS = frozenset({".github", ".gitlab", ".circleci", ".devcontainer", ".vscode", ".idea"})


def with_hidden(root: RootFolder, contents: FolderContents) -> FolderContents:
    if not (hidden := contents.hidden):
        return contents
    from reslint.sources.programs.git import tracked_in

    named = {os.path.join(path, "Chart.yaml") for path in hidden} | set(tracked_in(root, hidden))
    paths = sorted(filter(root.isfile, named))

    def holding(files: list[str], *names: str) -> list[str]:
        return sorted({os.path.dirname(path) for path in files if os.path.basename(path) in names})

    charts = holding(paths, "Chart.yaml")
    inside = tuple(os.path.join(chart, "") for chart in charts)
    outside = [path for path in paths if not path.startswith(inside)]
    others = [
        path for path in outside if _TOOLS.isdisjoint(path.split(os.sep)) and not root.islink(path)
    ]
    return replace(
        contents,
        charts=contents.charts + [chart for chart in charts if not chart.startswith(inside)],
        kustomizations=contents.kustomizations + holding(outside, *KUSTOMIZATION_FILES),
        files=contents.files + [path for path in others if path.lower().endswith(SUFFIXES)],
        deployers=contents.deployers + list(filter(kind_for_file, others)),
    )
