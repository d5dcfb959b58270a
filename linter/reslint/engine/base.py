"""Checks the same releases as they were at an earlier commit, to tell what a change makes worse."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from reslint.config.load import load_config
from reslint.config.settings import Config, Target
from reslint.engine.assemble import Assembly, assemble
from reslint.engine.identity import moved
from reslint.engine.places import Places
from reslint.engine.result import Base, Report
from reslint.engine.rule_settings import Selection
from reslint.engine.run import judge
from reslint.errors import InputError
from reslint.read.git import Checkout, checkout
from reslint.sources import read_targets
from reslint.sources.counterparts import Counterparts
from reslint.sources.dependencies import supplier_for
from reslint.sources.targets import cluster_files, is_upstream


class _Earlier(NamedTuple):
    report: Report
    places: Places
    #: Targets that were read only because they may have moved.
    gone: set[str | None]


def judge_base(
    ref: str, config: Config, assembly: Assembly, selection: Selection, is_partial: bool
) -> Report:
    """The report on `ref`, given today's target names and fingerprints.

    Its `errors` are what could not be checked then; that fails nobody now.
    """
    targets = [deployed.source.target for deployed in assembly.releases]
    if any("-" in target.paths for target in targets):
        raise InputError(
            "--base cannot tell what was piped in earlier; name the chart or the files"
        )
    with checkout(ref) as earlier:
        counterparts = Counterparts(targets, config, earlier)
        try:
            found = _judge(counterparts, config, earlier, selection, is_partial)
        except InputError as error:
            return Report(errors=[error])
    return _in_todays_terms(found, Places(assembly, config))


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


def _judge(
    counterparts: Counterparts,
    config: Config,
    earlier: Checkout,
    selection: Selection,
    is_partial: bool,
) -> _Earlier:
    is_config_new = bool(config.path and not os.path.lexists(earlier.place_of(config.path)))
    earlier.lend(_not_in_git(config, counterparts.targets, earlier))
    supplier = supplier_for(_local_charts(counterparts.targets), earlier)
    config_path = config.path and earlier.as_seen_from_copy(config.path)
    flags = config.flags._replace(
        nodes=config.flags.nodes and earlier.as_seen_from_copy(config.flags.nodes),
        values=tuple(map(earlier.as_seen_from_copy, config.flags.values)),
    )
    with _working_in(earlier.place_of(".")):
        old_config = load_config(config_path, flags._replace(values=_existing(flags.values)))
        same = counterparts.same(old_config)
        everything = counterparts.everything(old_config, same)
    gone = counterparts.gone(everything)
    with _working_in(earlier.place_of(".")):
        targets = [*same, *gone]
        if is_config_new:  # it may name values files that are as new as itself
            targets = [replace(target, values=_existing(target.values)) for target in targets]
        errors = [error for chart in _local_charts(targets) for error in supplier.supply(chart)]
        assembly = assemble(read_targets(targets)) if targets else Assembly([], [], [], 0)
        report = judge(assembly, old_config, selection, is_partial=is_partial, locate=False)
        report.errors[:0] = errors
        places = Places(assembly, old_config)
    return _Earlier(report, places, {target.name for target in gone})


def _in_todays_terms(earlier: _Earlier, today: Places) -> Report:
    report, places, gone = earlier
    successors = places.successors(today)
    taken = {(about, home) for (about, _), home in successors.items()}
    result = Report(errors=report.errors)
    for finding in report.findings:
        old = places.of(finding)
        if old and (new := successors.get((finding.object, old.home))):
            mark = moved(finding.fingerprint, old.home, new)
            result.findings.append(replace(finding, target=new.target, fingerprint=mark))
        elif not old or (finding.target not in gone and (finding.object, old.home) not in taken):
            result.findings.append(finding)
    for judged in report.services:
        old = places.at(judged.target, judged.object, judged.workload.document.path)
        if old and (new := successors.get((judged.object, old.home))):
            key = moved(judged.key, old.home, new)
            result.services.append(judged._replace(target=new.target, key=key))
    return result


def _not_in_git(config: Config, targets: Sequence[Target], earlier: Checkout) -> Iterator[str]:
    """What the earlier commit needs and may lack: a new config, and files made by the pipeline.

    A file that is merely not committed yet is part of the change.
    """
    yield from filter(None, [config.path])
    yield from {path for target in targets for path in cluster_files(target.settings)}
    yield from filter(earlier.is_ignored, {path for target in targets for path in target.values})


def _local_charts(targets: Sequence[Target]) -> list[str]:
    return list(dict.fromkeys(t.chart for t in targets if t.chart and not is_upstream(t)))


def _existing(values: Sequence[str]) -> tuple[str, ...]:
    return tuple(path for path in values if "://" in path or os.path.exists(path))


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
