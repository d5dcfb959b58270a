"""Small questions about local files, none of which can fail.

Outside the command line, those that look at the disk are given absolute paths: see `RootFolder`.
"""

import os
import re
import stat

from reslint.read import limits

#: A chart's own files, from a chart's root.
_PART_OF_A_CHART = (
    r"(templates|crds)/.*|charts/[^/]*|(Chart|requirements)\.(yaml|lock)"
    r"|values\.(yaml|schema\.json)|\.helmignore"
)


def is_same_file(path: str, other: str) -> bool:
    """Through links of both kinds; neither file need exist yet."""
    try:
        return os.path.samefile(path, other)
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)
    except ValueError:
        return False


def is_part_of_a_chart(path: str) -> bool:
    """Whether Helm would take a file at this path for a template, a subchart or the like."""
    from pathlib import Path  # It is slow to import, and a plain check does not need it.

    return any(
        re.fullmatch(_PART_OF_A_CHART, form.relative_to(root).as_posix())
        for form in (Path(os.path.abspath(path)), Path(os.path.realpath(path)))
        for root in form.parents
        if os.path.isfile(root / "Chart.yaml")
    )


def is_within(path: str, folder: str) -> bool:
    """Whether `path` is `folder`, or lies below it. Both are real, absolute paths."""
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def repository_root(folder: str) -> str | None:
    """The top of the git work tree that holds this folder."""
    folder = os.path.abspath(folder)
    while not os.path.lexists(os.path.join(folder, ".git")):
        if (parent := os.path.dirname(folder)) == folder:
            return None
        folder = parent
    return folder


def as_posix(path: str) -> str:
    """The path as a config or a target's name spells it on every system."""
    return path.replace(os.sep, "/") or "."


def beside(folder: str, *steps: str) -> str:
    return os.path.normpath(os.path.join(folder, *steps))


def content_of(path: str) -> bytes:
    """Empty for what cannot be read: the program that renders it will say why."""
    try:
        found = os.stat(path)
        if not stat.S_ISREG(found.st_mode):
            return b""
        with open(path, "rb", buffering=0) as file:
            # Asking for the limit's worth would allocate that much for each small file.
            content = file.read(min(found.st_size, limits.MAX_BYTES) + 1)
            if len(content) != found.st_size:
                content += file.read(limits.MAX_BYTES + 1 - len(content))
            return content
    except (OSError, ValueError):
        return b""
