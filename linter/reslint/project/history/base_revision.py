"""Checks the same releases as they were at an earlier commit, to tell what a change makes worse."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from reslint.engine.identity import moved
from reslint.engine.releases import Assembly
from reslint.engine.result import Accepted, Base, Report, ReportedFinding, WorkloadResult
from reslint.engine.rule_settings import Selection
from reslint.engine.run import run_rules
from reslint.errors import InputError
from reslint.project.assemble import assemble
from reslint.project.history.baseline import BaselineEntry, read_baseline_if_any
from reslint.project.history.renames import ObjectIndex
from reslint.project.project import Project
from reslint.read.root import RootFolder
from reslint.sources.changed.base_targets import BaseTargets
from reslint.sources.config import Config, load_config
from reslint.sources.discover.targets import cluster_files
from reslint.sources.load import read_targets
from reslint.sources.programs.git import Checkout, checkout
from reslint.sources.source import Target
from reslint.wording import listed


class _Earlier(NamedTuple):
    report: Report
    places: ObjectIndex
    #: Targets that were read only because they may have moved.
    gone: set[str | None]
    unread: set[str | None]


@dataclass
class Revision:
    """What an earlier commit had, given today's target names and fingerprints."""

    ref: str
    #: What could not be checked then; that fails nobody now.
    errors: list[InputError]
    unread: set[str | None] = field(default_factory=set)
    findings: list[ReportedFinding] = field(default_factory=list)
    results: list[WorkloadResult] = field(default_factory=list)
    #: Services of which no object is left.
    removed: list[WorkloadResult] = field(default_factory=list)
    #: The entries that its baseline had.
    accepted: list[BaselineEntry] = field(default_factory=list)

    @property
    def known(self) -> dict[str, Accepted]:
        return {f.fingerprint: Accepted(f.severity, f.verdict) for f in self.findings}

    def undecided(self, entries: Iterable[BaselineEntry]) -> list[BaselineEntry]:
        """The baseline's entries that the change itself adds, or whose target was not read then.

        For the others this revision decides, as one may have outlived its finding.
        """
        old = {_terms(entry) for entry in self.accepted if entry.get("target") not in self.unread}
        return [entry for entry in entries if _terms(entry) not in old]

    def compare(self, report: Report, assembly: Assembly) -> None:
        """Add to today's report what has been mended or removed since."""
        present = {finding.fingerprint for finding in report.all_findings}
        unread = _unread(assembly)
        fixed = [
            f for f in self.findings if f.fingerprint not in present and f.target not in unread
        ]
        report.base = Base(self.ref, fixed, self.results)
        running = {one.key for one in report.results}
        lost = [*self.removed, *(one for one in self.results if one.key not in running)]
        if names := [_named(one) for one in lost if one.target not in unread]:
            report.notes.append(f"Removed, renamed or switched off: {listed(names)}.")
        for error in self.errors[:1]:
            cause = error.message.partition("\n")[0]
            report.notes.append(
                f"Part of {self.ref} could not be checked, so its findings count as new: {cause}"
            )


def check_base(ref: str, project: Project, assembly: Assembly, baseline: str | None) -> Revision:
    config = project.config
    targets = [source.target for source in assembly.sources]
    if any("-" in target.paths for target in targets):
        raise InputError(
            "--base cannot tell what was piped in earlier; name the chart or the files"
        )
    with checkout(ref) as earlier:
        counterparts = BaseTargets(targets, config, earlier)
        try:
            found = _judge(counterparts, config, earlier, project.selection, assembly.is_partial)
        except InputError as error:
            return Revision(ref, [error])
        accepted = _accepted_then(project.root, baseline, earlier) if baseline else []
    revision = Revision(ref, found.report.errors, found.unread, accepted=accepted)
    _add_in_todays_terms(revision, found, ObjectIndex(assembly, config))
    return revision


def _terms(entry: BaselineEntry) -> tuple[object, ...]:
    return entry["fingerprint"], entry.get("severity"), entry.get("verdict")


def _accepted_then(root: RootFolder, path: str, earlier: Checkout) -> list[BaselineEntry]:
    """A baseline that git does not keep is no part of the change."""
    is_kept = earlier.holds(path) and not earlier.is_ignored(path)
    try:
        return read_baseline_if_any(root, earlier.place_of(path) if is_kept else path).entries
    except InputError:
        return []


def _unread(assembly: Assembly) -> set[str | None]:
    return {source.target.name for source in assembly.sources if source.reading.errors}


def _named(service: WorkloadResult) -> str:
    return f"{service.object} [{service.target}]" if service.target else str(service.object)


def _judge(
    counterparts: BaseTargets,
    config: Config,
    earlier: Checkout,
    selection: Selection,
    is_partial: bool,
) -> _Earlier:
    is_config_new = bool(config.path and not os.path.lexists(earlier.place_of(config.path)))
    earlier.lend(_not_in_git(config, counterparts.targets, earlier))
    config_path = config.path and earlier.as_seen_from_copy(config.path)
    flags = config.flags._replace(
        nodes=config.flags.nodes and earlier.as_seen_from_copy(config.flags.nodes),
        values=tuple(map(earlier.as_seen_from_copy, config.flags.values)),
    )
    with _working_in(earlier.place_of(".")):
        old_config = load_config(
            RootFolder("."), config_path, flags._replace(values=_existing(flags.values))
        )
        same = counterparts.same(old_config)
        everything = counterparts.everything(old_config, same)
    gone = counterparts.gone(everything)
    with _working_in(earlier.place_of(".")):
        targets = [*same, *gone]
        if is_config_new:  # it may name values files that are as new as itself
            targets = [target.without_missing_inputs() for target in targets]
        errors = counterparts.prepare(targets)
        assembly = assemble(read_targets(targets)) if targets else Assembly()
        report = run_rules(
            replace(assembly, is_partial=is_partial), old_config, selection, locate=False
        )
        report.errors[:0] = errors
        places = ObjectIndex(assembly, old_config)
    return _Earlier(report, places, {target.name for target in gone}, _unread(assembly))


def _add_in_todays_terms(revision: Revision, earlier: _Earlier, today: ObjectIndex) -> None:
    report, places, gone, _ = earlier
    successors = places.successors(today)
    taken = set(successors.values())
    for finding in report.findings:
        old = places.of(finding)
        if old and (new := successors.get(old.identity)):
            mark = moved(finding.fingerprint, finding.rule, old.identity, new)
            revision.findings.append(replace(finding, target=new.target, fingerprint=mark))
        elif not old or (finding.target not in gone and old.identity not in taken):
            revision.findings.append(finding)
    for judged in report.results:
        old = places.at(judged.target, judged.object, judged.workload.document.path)
        if old and (new := successors.get(old.identity)):
            key = moved(judged.key, "", old.identity, new)
            revision.results.append(judged._replace(target=new.target, key=key))
        else:
            revision.removed.append(judged)


def _not_in_git(config: Config, targets: Sequence[Target], earlier: Checkout) -> Iterator[str]:
    """What the earlier commit needs and may lack: a new config, and files made by the pipeline.

    A file that is merely not committed yet is part of the change.
    """
    yield from filter(None, [config.path])
    yield from {path for target in targets for path in cluster_files(target.settings)}
    yield from filter(earlier.is_ignored, {path for t in targets for path in t.extra_inputs})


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
