"""Checks the same releases as they were at an earlier commit, to tell what a change makes worse."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property

from msgspec import Struct, field

from reslint.config.file import find_config
from reslint.engine.releases import ReleaseSet
from reslint.engine.result import Accepted, Base, Loosening, Report, ReportedFinding, WorkloadResult
from reslint.engine.run import run_rules
from reslint.engine.shared_causes import once_per_need
from reslint.errors import InputError
from reslint.model.release import Release
from reslint.project.assemble import assemble
from reslint.project.history.baseline import BaselineEntry, read_baseline_if_any
from reslint.project.history.comparison import Comparison
from reslint.project.history.facts import snapshot
from reslint.project.history.loosening import GateChange, Revision
from reslint.project.history.removals import find_removed
from reslint.project.history.renames import RevisionObjects
from reslint.project.neighbours import Neighbours
from reslint.project.project import Project, TargetSet
from reslint.record import replace
from reslint.rule import Change
from reslint.sources.changed.base_targets import BaseTargets
from reslint.sources.config import Config, load_config
from reslint.sources.discover.targets import targets_for
from reslint.sources.load import read_targets
from reslint.sources.programs.checkout import Checkout, checkout
from reslint.sources.source import LoadedTarget, Target


class BaseRevision(Struct, dict=True):
    """What an earlier commit had, under today's target names and fingerprints."""

    ref: str
    #: What could not be checked then; that fails nobody now.
    errors: list[InputError]
    unread: set[str | None] = field(default_factory=set)
    #: The entries that its baseline had.
    accepted: list[BaselineEntry] = field(default_factory=list)
    findings: list[ReportedFinding] = field(default_factory=list)
    results: list[WorkloadResult] = field(default_factory=list)
    changes_in: Callable[[Report], Mapping[Release, Sequence[Change]]] | None = None
    #: The checked targets, as they were then.
    sources: Sequence[LoadedTarget] = ()
    #: The targets that those bore on then, and do not now, as they are today.
    former_neighbours: Sequence[LoadedTarget] = ()
    is_merge_base: bool = True
    loosened: Sequence[Loosening] = ()

    @property
    def known(self) -> dict[str, Accepted]:
        return {finding.fingerprint: Accepted.of(finding) for finding in self.findings}

    def add(
        self, report: Report, then: RevisionObjects, comparison: Comparison, gone: set[str | None]
    ) -> None:
        """Take in its report. `gone` has the targets that were read only as they may have moved."""
        successors, self.changes_in = comparison.successors, comparison.changes
        taken = {new.identity for new in successors.values()}
        for finding in report.findings:
            old = then.of(finding)
            if old and (new := successors.get(old)):
                part = comparison.renamed_parts(old).get(finding.part) or finding.known_by.part
                known_by = replace(finding.known_by, identity=new.identity, part=part)
                self.findings.append(replace(finding, target=new.target, known_by=known_by))
            elif not old or (finding.target not in gone and old.identity not in taken):
                self.findings.append(finding)
        for result in report.results:
            old = then.at(result.target, result.object, result.workload.document.path)
            if old and result.key and (new := successors.get(old)):
                key = replace(result.key, identity=new.identity)
                self.results.append(replace(result, target=new.target, key=key))

    def is_undecided(self, entry: BaselineEntry) -> bool:
        """Whether the change itself adds it to the baseline, or its target was not read then.

        For the others this revision decides, as one may have outlived its finding.
        """
        return _terms(entry) not in self._decided

    @cached_property
    def _decided(self) -> set[tuple[object, ...]]:
        return {_terms(entry) for entry in self.accepted if entry.get("target") not in self.unread}

    def compare(self, report: Report, release_set: ReleaseSet) -> None:
        """Add to today's report what has been fixed since."""
        present = {finding.fingerprint for finding in report.all_findings}
        unread = _unread(release_set)
        # To stop a workload mends nothing.
        stopped = {
            (each.object._replace(namespace=None), each.target)
            for each in report.differences
            if each.after is None or each.after.ceiling == 0
        }
        gone = (f for f in self.findings if f.fingerprint not in present and f.target not in unread)
        fixed = [f for f in gone if (f.object._replace(namespace=None), f.target) not in stopped]
        report.base = Base(self.ref, once_per_need(fixed), self.results)
        report.loosened += self.loosened
        if not self.is_merge_base:
            report.notes.append(
                f"Compared with the tip of {self.ref}, as this clone has no commit that it shares"
                " with HEAD; in a shallow clone, run git fetch --unshallow."
            )
        for error in self.errors[:1]:
            cause = error.message.partition("\n")[0]
            report.notes.append(
                f"Part of {self.ref} could not be checked, so its findings count as new: {cause}"
            )


def read_with_base(
    ref: str, project: Project, found: TargetSet, baseline: str | None
) -> tuple[ReleaseSet, BaseRevision]:
    """Read today's releases, while git copies the commit; then check that."""
    if any("-" in target.paths for target in (*found.targets, *(s.target for s in found.loaded))):
        raise InputError(
            "--base cannot tell what was piped in earlier; name the chart or the files"
        )
    with checkout(ref, project.root) as copied:
        today = project.read(found)
        return today, _check_base(ref, copied(), project, found, today, baseline)


def _check_base(
    ref: str,
    earlier: Checkout,
    project: Project,
    found: TargetSet,
    today: ReleaseSet,
    baseline: str | None,
) -> BaseRevision:
    targets, config = [source.target for source in today.sources], project.config
    finder = BaseTargets(targets, config, earlier)
    is_config_new = config.path and not project.root.lexists(earlier.place_of(config.path))
    try:
        earlier.lend(_not_in_git(targets, earlier))
        # A new config is lent to the base, but the gate was what it takes the place of.
        is_added = is_config_new and _is_in_git(config.path or "", earlier)
        replaced = _config_in(earlier, config, is_added=True) if is_added else None
        base_config = _config_in(earlier, config)
        same = finder.same(base_config)
        gone = finder.gone(base_config, same)
        targets = [*same, *gone]
        if is_config_new:  # it may name values files that are as new as itself
            targets = [target.without_missing_inputs() for target in targets]
        errors = finder.prepare(targets)
        sources = read_targets(targets, project.progress)
        whole = _whole_run(found, targets, base_config, config, earlier, finder)
        around = Neighbours(whole, project.progress).around(sources)
        release_set = assemble(sources, around=around) if targets else ReleaseSet()
        release_set.is_partial = today.is_partial
        report = run_rules(release_set, base_config, project.selection, locate=False)
    except InputError as error:
        return BaseRevision(ref, [error])
    finder.require_own_tree(targets)
    accepted = _accepted_then(baseline, earlier) if baseline else []
    revision = BaseRevision(ref, [*errors, *report.errors], _unread(release_set), accepted)
    revision.sources = sources[: len(same)]
    revision.is_merge_base = earlier.is_merge_base
    revision.former_neighbours = _former_neighbours(found, release_set, today)
    then, now = RevisionObjects(release_set, base_config), RevisionObjects(today, config)
    comparison = Comparison(snapshot(release_set, report, then), today, now)
    all_targets = [*found.whole, *config.targets, *finder.targets]
    find_removed(comparison, all_targets, now.fingerprints.top, earlier)
    revision.add(report, then, comparison, {target.name for target in gone})
    gate = replaced or base_config
    # The change may be what points the config at this baseline.
    if baseline == config.baseline != gate.baseline:
        accepted = _accepted_then(gate.baseline, earlier) if gate.baseline else []
    entries = read_baseline_if_any(project.root, baseline).entries if baseline else []
    revision.loosened = GateChange(
        Revision(gate, release_set, then, accepted),
        Revision(config, today, now, entries),
        comparison.successors,
        cache(lambda path: earlier.has_changed(project.root.realpath(path))),
    ).loosenings()
    return revision


def _former_neighbours(found: TargetSet, then: ReleaseSet, today: ReleaseSet) -> list[LoadedTarget]:
    names = {source.target.name for source in then.neighbours}
    names -= {source.target.name for source in today.neighbours}
    return read_targets([target for target in found.whole if target.name in names])


def _whole_run(
    found: TargetSet,
    same: Sequence[Target],
    then: Config,
    today: Config,
    earlier: Checkout,
    finder: BaseTargets,
) -> list[Target]:
    """Return the targets that shared a cluster with `same`. The change may have deleted one."""
    is_part = {target.name for target in found.whole} - {target.name for target in found.targets}
    folders = [today.folder] if is_part else [scan.folder for scan in found.area.folders]
    places = [earlier.as_seen_from_copy(folder) for folder in folders if earlier.overlaps(folder)]
    places = list(filter(then.root.exists, places))
    if not (same and (then.targets or places)):
        return []
    flags = then.flags.without_chart_options()
    if flags != then.flags:
        then = load_config(then.root, then.path, flags)
    whole = finder.listed(then) if then.targets else targets_for(places, then)
    names = {target.name for target in same}
    others = [target for target in whole if target.name not in names]
    present = [target for target in found.whole if target.name not in names]
    earlier.lend(_not_in_git(present, earlier))
    # What cannot be had for one shows when it is loaded.
    BaseTargets(present, today, earlier).prepare(others)
    return whole


def _config_in(earlier: Checkout, today: Config, *, is_added: bool = False) -> Config:
    """The same options, in the root's counterpart in the copy.

    Its relative paths, and so its target names and fingerprints, are those of the work tree.
    With `is_added`, it is the nearest that the commit has.
    """
    root, flags, path = earlier.copied_root(), today.flags, today.path
    values = map(earlier.as_seen_from_copy, flags.values)
    flags = flags._replace(
        nodes=flags.nodes and earlier.as_seen_from_copy(flags.nodes),
        values=tuple(file for file in values if "://" in file or root.exists(file)),
    )
    if is_added:
        path = find_config(root, earlier.as_seen_from_copy(today.folder))
    elif path:
        path = earlier.config_at(path)
    if flags.cluster:
        with suppress(InputError):  # The change may be what names the cluster.
            return load_config(root, path, flags)
    # Unlike today's, this config may name rules that no longer exist.
    return load_config(root, path, flags._replace(cluster=None))


def _not_in_git(targets: Sequence[Target], earlier: Checkout) -> Iterator[str]:
    """What the earlier commit needs and may lack: new cluster files, and what a pipeline makes.

    A file that is merely not committed yet is part of the change.
    """
    yield from {path for target in targets for path in target.settings.cluster.files}
    yield from filter(earlier.is_ignored, {path for t in targets for path in t.extra_inputs})


def _is_in_git(path: str, earlier: Checkout) -> bool:
    return earlier.holds(path) and not earlier.is_ignored(path)


def _accepted_then(path: str, earlier: Checkout) -> list[BaselineEntry]:
    """A baseline that git does not keep is no part of the change."""
    if _is_in_git(path, earlier):
        path = earlier.place_of(path)
    try:
        return read_baseline_if_any(earlier.root, path).entries
    except InputError:
        return []


def _terms(entry: BaselineEntry) -> tuple[object, ...]:
    return entry["fingerprint"], entry.get("severity"), entry.get("verdict")


def _unread(release_set: ReleaseSet) -> set[str | None]:
    return {source.target.name for source in release_set.sources if source.reading.errors}
