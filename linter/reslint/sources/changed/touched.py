"""Which releases a change touches."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from reslint.config.file import FILE_NAMES, find_config
from reslint.errors import InputError, Location
from reslint.read.files import SUFFIXES
from reslint.read.paths import is_within, repository_root
from reslint.read.root import RootFolder
from reslint.read.stream import read_bytes
from reslint.sources.config import Config
from reslint.sources.discover.coverage import belongs_to, narrowed, unlisted
from reslint.sources.discover.scan import FolderScans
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
    changed = changed_files(changes)
    rules = filter(None, (config.path or FILE_NAMES[0], baseline or config.baseline))
    is_everything = not config.root.with_parents(changed).isdisjoint(
        map(config.root.realpath, rules)
    )
    if config.targets:
        return _reached(config.root, targets, changed, changes, is_everything)
    is_own = belongs_to(replace(config, unlisted=()))
    changed = [path for path in changed if config.root.exists(path) or is_own(path)]
    return _reached(config.root, list(narrowed(targets, is_own)), changed, changes, is_everything)


def touched_unlisted(
    targets: Sequence[Target], changes: Changes, config: Config, scans: FolderScans
) -> list[Target]:
    """The releases that the change touches, and that are not among the config's `targets`."""
    named = [path for target in plain_targets(targets) for path in target.paths]
    for target in targets:
        named += filter(None, (target.folder, *target.extra_inputs, *target.settings.cluster.files))
    places = list(map(config.root.realpath, named))
    changed = [
        path
        for path in filter(belongs_to(config), changed_files(changes) if config.targets else ())
        if not any(is_within(config.root.realpath(path), place) for place in places)
    ]
    return (
        _reached(config.root, unlisted(config, scans), changed, changes, False) if changed else []
    )


def changed_files(changes: Changes) -> list[str]:
    return [path for path in changes.paths if not path.lower().endswith(_PROSE)]


def _reached(
    root: RootFolder,
    targets: Sequence[Target],
    changed: Sequence[str],
    changes: Changes,
    is_everything: bool,
) -> list[Target]:
    reach = root.with_parents(changed)
    # A folder among the changes is a submodule, or was named in the hook's `args`.
    folders = [root.realpath(path) for path in changed if root.isdir(path)]

    def is_touched(target: Target) -> bool:
        inputs = [root.realpath(path) for path in inputs_of(target)]
        if is_everything or not reach.isdisjoint(inputs):
            return True
        if changed and target.runs_commands and not any(target.inputs()):
            return True
        if isinstance(target, PlainTarget):
            if _has_changed_manifest(target, changed, changes, targets):
                return True
            inputs += map(root.realpath, target.files if folders else ())
        return any(is_within(path, folder) for folder in folders for path in inputs)

    found = [target for target in targets if is_touched(target)]
    return list(_committed(root, found, changes)) if found else []


def inputs_of(target: Target) -> Iterator[str]:
    """The files and folders in which any change bears on the release."""
    yield from (*target.inputs(), *target.settings.cluster.files)


def _has_changed_manifest(
    target: PlainTarget, changed: Sequence[str], changes: Changes, targets: Sequence[Target]
) -> bool:
    """A file that was a manifest counts too: its budget may have been commented out."""
    own = set(map(target.root.realpath, target.files))
    present = [path for path in changed if target.root.realpath(path) in own]
    if any(map(partial(is_manifest, target.root), present)):
        return True
    gone = [path for path in changed if _was_among(path, target, targets)]
    earlier = (read_bytes(changes.content_before(p), p, lenient=True) for p in (*gone, *present))
    return any(reading.documents for reading in earlier)


def _was_among(path: str, target: Target, targets: Sequence[Target]) -> bool:
    if target.root.exists(path) or not path.lower().endswith(SUFFIXES):
        return False
    real, folder = target.root.realpath(path), os.path.dirname(path)
    charts = (
        target.root.realpath(t.folder) for t in targets if t.folder and t.kind not in OVERLAY_KINDS
    )
    return (
        any(is_within(real, target.root.realpath(top)) for top in target.paths)
        and not any(is_within(real, chart) for chart in charts)
        and not kinds_of_folder(target.root, folder)
    )


def _committed(root: RootFolder, targets: Sequence[Target], changes: Changes) -> Iterator[Target]:
    """An untracked file must neither raise an alarm nor stand in for a missing budget."""
    if changes.tracked is None:
        yield from targets
        return
    tracked = root.with_parents(changes.tracked)
    submodules = [root.realpath(path) for path in changes.tracked if root.isdir(path)]

    def is_tracked(path: str) -> bool:
        real = root.realpath(path)
        return real in tracked or any(is_within(real, folder) for folder in submodules)

    yield from filter(None, (target.as_committed(is_tracked) for target in targets))


def uncommitted_parts(root: RootFolder, targets: Sequence[Target]) -> Iterator[InputError]:
    """Helm and kustomize would read these files, and so judge what the commit does not hold."""
    rendered = [target for target in targets if target.is_rendered]
    if not rendered or not (
        others := untracked(repository_root(root.folder) or root.folder, ignored=False)
    ):
        return
    inputs = {root.realpath(path) for target in rendered for path in inputs_of(target)}
    templates = tuple(os.path.join(path, "templates", "") for path in inputs)
    for path in sorted(others):
        is_template = path.startswith(templates) and not os.path.basename(path).startswith(".")
        if path in inputs or (is_template and not path.lower().endswith(_PROSE)):
            message = "this is not in the commit, yet was rendered; git add it, or move it away"
            yield InputError(message, Location(root.relpath(path)))
