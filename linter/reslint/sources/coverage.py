"""Which config answers for a release, and the releases that its targets leave out."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache

from reslint.config.file import find_config
from reslint.config.settings import Config, Target
from reslint.read.files import read_file
from reslint.sources.targets import PlainTarget, config_folder, is_upstream, targets_for
from reslint.wording import listed


def unlisted(config: Config) -> list[Target]:
    """What lies below a config that has targets, is none of them, and is not meant to be so."""
    found = targets_for([config_folder(config)], config) if config.targets else []
    return list(narrowed((target for target in found if target.at is None), answers_for(config)))


def uncovered(config: Config) -> list[str]:
    """The names of the unlisted releases, manifests and environments' values files."""
    others = unlisted(config)
    names = list(names_of(others))
    charts = [t.chart for t in config.targets if t.chart and not is_upstream(t)]
    if not charts:
        return names
    from reslint.sources.environments import environments_of

    every = list({*charts, *(target.chart for target in others if target.chart)})
    used = {os.path.realpath(path) for target in config.targets for path in target.values}
    found = (environments_of(chart, every, config_folder(config)) for chart in set(charts))
    files = {path for one in found for paths in one.values() for path in paths}
    unused = (path for path in files if os.path.realpath(path) not in used)
    return [*names, *sorted(filter(answers_for(config), unused))]


def names_of(targets: Iterable[Target]) -> Iterator[str]:
    for target in targets:
        if isinstance(target, PlainTarget):
            yield from filter(is_manifest, target.found)
        elif target.name:
            yield target.name


def is_manifest(path: str) -> bool:
    reading = read_file(path, lenient=True)
    return bool(reading.documents or reading.errors)


def uncovered_notes(names: Sequence[str], fate: str) -> list[str]:
    remedy = "add a target to the config, or name the path under `unlisted` there"
    return [f"No target covers {listed(names)} ({fate}); {remedy}."] if names else []


def answers_for(config: Config) -> Callable[[str], bool]:
    """Whether a path is neither a nearer config's, nor left out on purpose."""
    folder = config_folder(config)
    own = {find_config(folder), None}
    nearest = cache(find_config)
    patterns = [one.removeprefix("./").strip("/") for one in config.unlisted if config.targets]

    def is_own(path: str) -> bool:
        name = os.path.relpath(path, folder).replace(os.sep, "/")
        if any(fnmatchcase(f"{name}/", f"{pattern}/*") for pattern in patterns):
            return False
        return nearest(path if os.path.isdir(path) else os.path.dirname(path)) in own

    return is_own


def narrowed(targets: Iterable[Target], is_kept: Callable[[str], bool]) -> Iterator[Target]:
    for target in targets:
        if isinstance(target, PlainTarget):
            yield replace(target, found=tuple(filter(is_kept, target.found)))
        elif is_kept(target.chart or target.kustomize or "."):
            yield target
