"""Which releases a change touches."""

import os
from collections.abc import Iterator, Sequence

from reslint.config.file import FILE_NAMES, find_config
from reslint.errors import InputError, Location
from reslint.read.encoding import searchable
from reslint.read.files import SUFFIXES
from reslint.read.paths import is_within, repository_root
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes
from reslint.record import replace
from reslint.sources.config import Config
from reslint.sources.discover.scan import FolderScans
from reslint.sources.discover.unlisted import belongs_to, narrowed, unlisted
from reslint.sources.plain.source import PlainTarget, is_manifest, plain_targets
from reslint.sources.programs.git import untracked
from reslint.sources.programs.git_changes import Changes
from reslint.sources.registry import OVERLAY_KINDS, kinds_of_folder
from reslint.sources.source import Target

_PROSE = (".md", ".rst", ".adoc")


def nearest_configs(root: RootFolder, changes: Changes) -> list[str]:
    """For each changed file, the config nearest above it."""
    folders = {os.path.dirname(path) for path in changed_files(changes)}
    return sorted(set(filter(None, (find_config(root, folder) for folder in folders))))


def touched(
    targets: Sequence[Target], changes: Changes, config: Config, baseline: str | None
) -> list[Target]:
    """Each is whole, but for plain files that git does not track."""
    root, changed = config.root, changed_files(changes)
    settings = root.realpaths([config.path or FILE_NAMES[0], baseline or config.baseline])
    is_everything = not settings.isdisjoint(root.with_parents(changed))
    if not config.targets:
        is_own = belongs_to(replace(config, unlisted=()))
        changed = [path for path in changed if root.exists(path) or is_own(path)]
        targets = list(narrowed(targets, is_own))
    found = targets if is_everything else _reached(root, targets, changed, changes)
    return _committed(root, found, changes)


def touched_unlisted(
    targets: Sequence[Target], changes: Changes, config: Config, scans: FolderScans
) -> list[Target]:
    """The releases that the change touches, and that are not among the config's `targets`."""
    root = config.root
    places = root.realpaths(path for target in plain_targets(targets) for path in target.paths)
    for target in targets:
        places |= root.realpaths([target.folder, *filter(root.isfile, target.extra_inputs)])
        places |= root.realpaths(target.settings.cluster.files)
    changed = [
        path
        for path in filter(belongs_to(config), changed_files(changes) if config.targets else ())
        if not any(is_within(root.realpath(path), place) for place in places)
    ]
    found = _reached(root, unlisted(config, scans), changed, changes) if changed else []
    return _committed(root, found, changes)


def takes_a_release_away(targets: Sequence[Target], changes: Changes, config: Config) -> bool:
    """Whether the change deletes or empties a manifest or a chart that none of the targets had."""
    root, is_own = config.root, belongs_to(config)
    places = root.realpaths(path for target in targets for path in target.inputs())
    searched = root.realpaths(path for target in plain_targets(targets) for path in target.paths)

    def is_covered(path: str) -> bool:
        # A folder that is gone from among plain manifests may have been a release of its own.
        has_folder = root.isdir(os.path.dirname(path) or ".")
        return not root.with_parents([path]).isdisjoint(places | searched if has_folder else places)

    return any(
        b"apiVersion" in searchable(changes.content_before(path))
        for path in changed_files(changes)
        if path.lower().endswith(SUFFIXES) and root.realpath(path) in changes.differing
        if b"apiVersion" not in searchable(root.content_of(path))
        if is_own(path) and not is_covered(path)
    )


def changed_files(changes: Changes) -> list[str]:
    return [path for path in changes.paths if not _is_prose(path)]


def _is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE)


def _reached(
    root: RootFolder, targets: Sequence[Target], changed: Sequence[str], changes: Changes
) -> list[Target]:
    reach = root.with_parents(changed)
    # A folder among the changes is a submodule, or was named in the hook's `args`.
    folders = root.realpaths(path for path in changed if root.isdir(path))
    # Whatever lies below these belongs to their releases, and was no plain manifest.
    closed = root.realpaths(target.folder for target in targets if target.kind not in OVERLAY_KINDS)

    def is_touched(target: Target) -> bool:
        inputs = real_inputs(target)
        if reach & inputs:
            return True
        # A command may read prose too, and any file if it names no inputs.
        is_command = _runs_unknown_command(target) and changes.paths
        if is_command and (not target.extra_inputs or root.with_parents(changes.paths) & inputs):
            return True
        if isinstance(target, PlainTarget):
            if _has_changed_manifest(target, changed, changes, closed):
                return True
            inputs |= root.realpaths(target.files if folders else ())
        return any(is_within(path, folder) for folder in folders for path in inputs)

    return list(filter(is_touched, targets))


def _runs_unknown_command(target: Target) -> bool:
    return target.runs_commands and not target.only_declares


def real_inputs(target: Target) -> set[str]:
    return target.root.realpaths([*target.inputs(), *target.settings.cluster.files])


def _has_changed_manifest(
    target: PlainTarget, changed: Sequence[str], changes: Changes, closed: set[str]
) -> bool:
    """A file that was a manifest counts too: its budget may have been commented out."""
    root = target.root
    own, tops = root.realpaths(target.files), root.realpaths(target.paths)
    present = [path for path in changed if root.realpath(path) in own]
    if any(is_manifest(root, path) for path in present):
        return True
    gone = [
        path
        for path in changed
        if path.lower().endswith(SUFFIXES) and not root.exists(path)
        if any(is_within(root.realpath(path), top) for top in tops)
        if not any(is_within(root.realpath(path), folder) for folder in closed)
        if not kinds_of_folder(root, os.path.dirname(path))
    ]
    earlier = (read_bytes(changes.content_before(p), p, lenient=True) for p in (*gone, *present))
    return any(reading.documents for reading in earlier)


def _committed(root: RootFolder, targets: Sequence[Target], changes: Changes) -> list[Target]:
    """An untracked file must neither raise an alarm nor stand in for a missing budget."""
    if not targets or changes.tracked is None:
        return list(targets)
    tracked = root.with_parents(changes.tracked)
    submodules = [root.realpath(path) for path in changes.tracked if root.isdir(path)]

    def is_tracked(path: str) -> bool:
        real = root.realpath(path)
        return real in tracked or any(is_within(real, folder) for folder in submodules)

    return [kept for target in targets if (kept := target.as_committed(is_tracked))]


def unstaged_parts(
    root: RootFolder, targets: Sequence[Target], changes: Changes
) -> Iterator[InputError]:
    """The run reads these files from the work tree, where they are not as they are staged."""
    for path in changes.unstaged if targets else ():
        is_config = os.path.basename(path) in FILE_NAMES
        if is_config or (not _is_prose(path) and _reached(root, targets, [path], changes)):
            message = "what is staged was not checked, as this has other edits; stage or stash them"
            yield InputError(message, Location(path))


def uncommitted_parts(root: RootFolder, targets: Sequence[Target]) -> Iterator[InputError]:
    """The programs would read these files, and so judge what the commit does not hold."""
    rendered = [target for target in targets if target.is_rendered]
    top = repository_root(root.folder) or root.folder
    if not rendered or not (others := untracked(top, ignored=False)):
        return
    inputs = {path for target in rendered for path in real_inputs(target)}
    templates = tuple(
        os.path.join(path, target.template_folder, "")
        for target in rendered
        if target.template_folder
        for path in real_inputs(target)
    )
    whole = tuple(
        os.path.join(p, "") for t in rendered if _runs_unknown_command(t) for p in t.inputs()
    )
    for path in sorted(others):
        is_template = path.startswith(templates) and not os.path.basename(path).startswith(".")
        is_input = path in inputs or path.startswith(whole)
        if is_input or (is_template and not _is_prose(path)):
            message = "this is not in the commit, yet was rendered; git add it, or move it away"
            yield InputError(message, Location(root.relpath(path)))
