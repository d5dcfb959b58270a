"""Which config answers for a release, and the releases that its targets leave out."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from reslint.config.file import find_config
from reslint.config.settings import Config, Target
from reslint.read.files import read_file
from reslint.sources.declared.unlisted import is_unlisted
from reslint.sources.discover.targets import PlainTarget, config_folder, targets_for
from reslint.wording import listed


def unlisted(config: Config) -> list[Target]:
    """What lies below a config that has targets, is none of them, and is not meant to be so."""
    found = targets_for([config_folder(config)], config) if config.targets else []
    return list(narrowed((target for target in found if target.at is None), answers_for(config)))


def names_of(targets: Iterable[Target]) -> Iterator[str]:
    for target in targets:
        if isinstance(target, PlainTarget):
            yield from filter(is_manifest, target.found)
        elif target.name:
            yield target.name


def is_manifest(path: str) -> bool:
    reading = read_file(path, lenient=True)
    return bool(reading.documents or reading.errors)


def uncovered_notes(names: Sequence[str]) -> list[str]:
    remedy = "add a target to the config, or name the path under `unlisted` there"
    note = f"No target covers {listed(names)} (checked as it was found); {remedy}."
    return [note] if names else []


def answers_for(config: Config) -> Callable[[str], bool]:
    """Whether a path is neither a nearer config's, nor left out on purpose."""
    folder = config_folder(config)
    own = {find_config(config.root, folder), None}
    nearest = cache(partial(find_config, config.root))

    def is_own(path: str) -> bool:
        if is_unlisted(config, path):
            return False
        return nearest(path if os.path.isdir(path) else os.path.dirname(path)) in own

    return is_own


def narrowed(targets: Iterable[Target], is_kept: Callable[[str], bool]) -> Iterator[Target]:
    for target in targets:
        if isinstance(target, PlainTarget):
            yield replace(target, found=tuple(filter(is_kept, target.found)))
        elif is_kept(target.chart or target.kustomize or "."):
            yield target
