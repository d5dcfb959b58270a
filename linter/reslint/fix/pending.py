"""Plain manifests as `check` would read them, were the pending changes made."""

from collections.abc import Mapping

from reslint.errors import InputError
from reslint.fix.files.workspace import Workspace
from reslint.read.document import Reading
from reslint.read.files import read_file
from reslint.read.stream import read_bytes
from reslint.sources.load import mark_encrypted
from reslint.sources.plain.source import PlainTarget
from reslint.sources.source import LoadedTarget, Target


class PartOfRelease(PlainTarget, frozen=True):
    """The files that were named for fixing, where their release has others too."""

    #: The other files, which are judged with them and never edited.
    around: tuple[str, ...] = ()


def files_around(target: Target) -> tuple[str, ...]:
    return target.around if isinstance(target, PartOfRelease) else ()


def read_plain(
    target: PlainTarget, workspace: Workspace, trial: Mapping[str, bytes] | None = None
) -> LoadedTarget:
    """`trial` has further contents, by real path."""
    reading = Reading(errors=list(target.errors))
    for paths, lenient in ((target.named, False), ((*target.found, *files_around(target)), True)):
        for path in paths:
            try:
                content = (trial or {}).get(target.root.realpath(path)) or workspace.read(path)
                reading.add(read_bytes(content, path, lenient=lenient))
            except (InputError, ValueError):
                reading.add(read_file(target.root, path))  # which says why it cannot be read
    mark_encrypted(reading)
    return LoadedTarget(target, reading)
