"""Plain manifests as `check` would read them, were the pending changes made."""

from collections.abc import Mapping
from os.path import realpath

from reslint.fix.files.workspace import Workspace
from reslint.fix.whole_release import PartOfRelease
from reslint.read.document import Reading
from reslint.read.files import read_file
from reslint.read.stream import read_bytes
from reslint.sources.plain.source import PlainTarget
from reslint.sources.source import LoadedTarget, Target


def read_plain(
    target: Target, workspace: Workspace, trial: Mapping[str, bytes] | None = None
) -> LoadedTarget:
    """`trial` has further contents, by real path."""
    assert isinstance(target, PlainTarget)
    around = target.around if isinstance(target, PartOfRelease) else ()
    reading = Reading(errors=list(target.errors))
    for paths, lenient in ((target.named, False), ((*target.found, *around), True)):
        for path in paths:
            try:
                content = (trial or {}).get(realpath(path)) or workspace.read(path)
                reading.add(read_bytes(content, path, lenient=lenient))
            except (OSError, ValueError):
                reading.add(read_file(path))  # which says why it cannot be read
    return LoadedTarget(target, reading)
