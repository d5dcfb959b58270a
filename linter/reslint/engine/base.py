"""Checks the same releases as they were at an earlier commit, to tell what a change makes worse."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from reslint.config.load import load_config
from reslint.config.settings import Config, Target
from reslint.engine.assemble import Assembly, assemble
from reslint.engine.result import Base, Report
from reslint.engine.rule_settings import Selection
from reslint.engine.run import judge
from reslint.errors import InputError
from reslint.read.git import Checkout, checkout
from reslint.sources import read_targets, targets_for
from reslint.sources.targets import cluster_files


def judge_base(
    ref: str, config: Config, targets: Sequence[Target], selection: Selection, is_partial: bool
) -> Report:
    """Its `errors` are what could not be checked then; that fails nobody now."""
    if any("-" in target.paths for target in targets):
        raise InputError(
            "--base cannot tell what was piped in earlier; name the chart or the files"
        )
    with checkout(ref) as earlier:
        places = _places(targets, config)
        for place in places:
            if not earlier.holds(place):
                raise InputError(f"--base: {place} is outside this git repository")
        earlier.lend(_not_in_git(config, targets, earlier))
        config_path = config.path and _as_seen_from_copy(config.path, earlier)
        flags = config.flags._replace(
            nodes=config.flags.nodes and _as_seen_from_copy(config.flags.nodes, earlier),
            values=tuple(_as_seen_from_copy(path, earlier) for path in config.flags.values),
        )
        places = [_as_seen_from_copy(place, earlier) for place in places]
        with _working_in(earlier.place_of(".")):
            try:
                flags = flags._replace(values=tuple(filter(os.path.exists, flags.values)))
                old_config = load_config(config_path, flags)
                old_targets = _counterparts(targets, places, old_config)
                assembly = (
                    assemble(read_targets(old_targets)) if old_targets else Assembly([], [], [], 0)
                )
                return judge(assembly, old_config, selection, is_partial=is_partial, locate=False)
            except InputError as error:
                return Report(errors=[error])


def compare(report: Report, base: Report, ref: str, assembly: Assembly) -> None:
    """Add to the report what has been mended since the base."""
    present = {one.fingerprint for one in (*report.findings, *report.hidden, *report.waived)}
    unread = {one.release.target for one in assembly.releases if one.source.reading.errors}
    fixed = [f for f in base.findings if f.fingerprint not in present and f.target not in unread]
    report.base = Base(ref, fixed, base.services)
    for error in base.errors[:1]:
        cause = error.message.partition("\n")[0]
        report.notes.append(
            f"Part of {ref} could not be checked, so its findings count as new: {cause}"
        )


def _places(targets: Sequence[Target], config: Config) -> list[str]:
    """The paths of the targets that the config does not list."""
    listed = {target.name for target in config.targets}
    unlisted = [target for target in targets if target.name not in listed]
    return [path for t in unlisted for path in (t.paths or [t.chart or t.kustomize or "."])]


def _counterparts(targets: Sequence[Target], places: Sequence[str], config: Config) -> list[Target]:
    names = {target.name for target in targets}
    existing = list(filter(os.path.exists, places))
    found = [*config.targets, *(targets_for(existing, config) if existing else ())]
    return list({target.name: target for target in found if target.name in names}.values())


def _not_in_git(config: Config, targets: Sequence[Target], earlier: Checkout) -> Iterator[str]:
    """What the earlier commit needs and may lack: a new config, and files made by the pipeline."""
    yield from filter(None, [config.path])
    for target in targets:
        yield from cluster_files(target.settings)
        yield from (path for path in target.values if not earlier.is_tracked(path))
        if target.chart and os.path.isdir(dependencies := os.path.join(target.chart, "charts")):
            paths = (os.path.join(dependencies, name) for name in os.listdir(dependencies))
            if os.path.isdir(earlier.place_of(target.chart)):
                yield from (path for path in paths if not earlier.is_tracked(path))


def _as_seen_from_copy(path: str, earlier: Checkout) -> str:
    return os.path.relpath(os.path.realpath(path)) if earlier.holds(path) else os.path.abspath(path)


@contextmanager
def _working_in(folder: str) -> Iterator[None]:
    """Relative paths, and so target names and fingerprints, are then those of the work tree."""
    home = os.getcwd()
    os.makedirs(folder, exist_ok=True)
    os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(home)
