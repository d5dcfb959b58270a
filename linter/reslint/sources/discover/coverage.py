"""Which config answers for a release, and the releases that its targets leave out."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial

from reslint.config.file import find_config
from reslint.sources.config import Config
from reslint.sources.discover.scan import FolderScans
from reslint.sources.discover.targets import targets_for
from reslint.sources.discover.unlisted import is_unlisted
from reslint.sources.plain.source import is_manifest
from reslint.sources.source import PathTest, Target
from reslint.wording import listed


def unlisted(config: Config, scans: FolderScans) -> list[Target]:
    """What lies below a config that has targets, is none of them, and is not meant to be so."""
    found = targets_for([config.folder], config, scans) if config.targets else []
    return list(narrowed((target for target in found if target.at is None), answers_for(config)))


def names_of(targets: Iterable[Target]) -> Iterator[str]:
    for target in targets:
        yield from filter(is_manifest, target.files)
        if target.is_rendered and target.name:
            yield target.name


def uncovered_notes(names: Sequence[str]) -> list[str]:
    remedy = "add a target to the config, or name the path under `unlisted` there"
    note = f"No target covers {listed(names)} (checked as it was found); {remedy}."
    return [note] if names else []


def answers_for(config: Config) -> Callable[[str], bool]:
    """Whether a path is neither a nearer config's, nor left out on purpose."""
    own = {find_config(config.root, config.folder), None}
    nearest = cache(partial(find_config, config.root))

    def is_own(path: str) -> bool:
        if is_unlisted(config, path):
            return False
        return nearest(path if os.path.isdir(path) else os.path.dirname(path)) in own

    return is_own


def narrowed(targets: Iterable[Target], is_kept: PathTest) -> Iterator[Target]:
    return filter(None, (target.narrowed(is_kept) for target in targets))
