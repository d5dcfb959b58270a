"""What is deployed from hidden folders, such as werf's `.helm`.

Most hidden folders are caches, full of other people's charts. So one counts only if it is
itself a release, or as far as git tracks it.
"""

import os
from copy import deepcopy
from dataclasses import replace

from reslint.read.files import SUFFIXES
from reslint.read.folders import FolderContents
from reslint.read.root import RootFolder
from reslint.sources.registry import CLOSING_MARKERS, MARKERS, kind_for_file

#: What plain manifests these hold is for tests.
_TOOLS = frozenset({".github", ".gitlab", ".circleci", ".devcontainer", ".vscode", ".idea"})


def with_hidden(root: RootFolder, contents: FolderContents) -> FolderContents:
    if not (hidden := contents.hidden):
        return contents
    from reslint.sources.programs.git import tracked_in

    own = {os.path.join(path, name) for path in hidden for name in CLOSING_MARKERS}
    paths = sorted(filter(root.isfile, own.union(tracked_in(root, hidden))))
    closed = (os.path.dirname(path) for path in paths if os.path.basename(path) in CLOSING_MARKERS)
    inside = tuple(os.path.join(folder, "") for folder in closed)
    marked = deepcopy(contents.marked)
    for folder, name in sorted(map(os.path.split, paths)):
        # A closing marker lies inside its own folder, so only those above it count.
        place = folder if name in CLOSING_MARKERS else os.path.join(folder, name)
        if name in MARKERS and not place.startswith(inside):
            marked[MARKERS[name]].append(folder)
    outside = (path for path in paths if not (path.startswith(inside) or root.islink(path)))
    others = [path for path in outside if _TOOLS.isdisjoint(path.split(os.sep))]
    return replace(
        contents,
        marked=marked,
        files=contents.files + [path for path in others if path.lower().endswith(SUFFIXES)],
        deployers=contents.deployers + list(filter(kind_for_file, others)),
    )
