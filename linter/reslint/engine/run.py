"""One run of the linter, from releases to a report."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from reslint.engine.causes import without_repeats
from reslint.engine.checks import Checker, RawFinding, check_clusters, crash
from reslint.engine.collect import Collector
from reslint.engine.identity import Fingerprints
from reslint.engine.releases import Assembly, LoadedRelease
from reslint.engine.result import Accepted, Report, WorkloadResult
from reslint.engine.rule_settings import Selection
from reslint.engine.unused_waivers import unused_waivers
from reslint.errors import InputError
from reslint.model.cluster.eligible import eligible_nodes
from reslint.rule import Change, Scope
from reslint.simulate.verdict import Survival
from reslint.sources.config import Config
from reslint.wording import listed


def run_rules(
    assembly: Assembly,
    config: Config,
    selection: Selection | None = None,
    *,
    is_partial: bool = False,
    locate: bool = True,
    known: Mapping[str, Accepted] | None = None,
    before: Sequence[WorkloadResult] = (),
) -> Report:
    """Run the rules of `check`.

    `is_partial`: the config has other releases, so a waiver may be of use elsewhere.
    `locate`: give findings their lines, which is costly for a chart.
    `known`: by fingerprint, the findings to leave out unless they have grown graver.
    `before`: the services of the base revision.
    """
    run = Collector(assembly, config, selection)
    services = list(workload_results(assembly.releases, run.fingerprints, run.report.errors))
    changes = _changes(before, services)
    hits: list[RawFinding] = []
    for checker in run.checkers:
        hits += checker.check_release()
        hits += checker.check(Scope.CHANGE, changes.get(checker.deployed.release.target, ()))
    run.add(without_repeats([*hits, *check_clusters(run.checkers)], run.checkers))
    # With part of the input unread, a waiver that matched nothing may still be needed.
    run.add(
        unused_waivers(run.checkers, run.waivers, changes, is_partial or bool(run.report.errors))
    )
    run.add_results(services)
    run.report.notes += _label_notes(assembly.releases)
    return run.finish(locate=locate, known=known)


def run_rules_with(
    assembly: Assembly,
    config: Config,
    selection: Selection | None,
    find: Callable[[Checker], Iterable[RawFinding]],
) -> Report:
    """Report what `find` finds in each release, in place of the rules of `check`."""
    run = Collector(assembly, config, selection)
    for checker in run.checkers:
        run.add(find(checker))
    return run.finish()


def workload_results(
    releases: Iterable[LoadedRelease], fingerprints: Fingerprints, errors: list[InputError]
) -> Iterator[WorkloadResult]:
    for _, release, _, simulator in releases:
        for workload in release.scalable:
            key = fingerprints.make("", workload, release)
            try:
                yield WorkloadResult(release.target, _settled(simulator.survival(workload)), key)
            except Exception as error:
                errors.append(crash("the simulator", workload, error))


def _settled(survival: Survival) -> Survival:
    """The verdict is lazy, and a crash halfway through a report would lose the other workloads."""
    survival.verdict  # noqa: B018
    return survival


def _changes(
    before: Sequence[WorkloadResult], now: Sequence[WorkloadResult]
) -> dict[str | None, list[Change]]:
    """By target, the services that both revisions have."""
    earlier = {judged.key: judged for judged in before}
    changes: dict[str | None, list[Change]] = {}
    for new in now:
        if old := earlier.get(new.key):
            change = Change(old.workload, old.outcome, new.workload, new.outcome)
            changes.setdefault(old.target, []).append(change)
    return changes


def _label_notes(releases: Iterable[LoadedRelease]) -> list[str]:
    keys = {
        requirement.key
        for _, release, cluster, _ in releases
        for workload in release.workloads
        for requirement in eligible_nodes(workload.pod, cluster).assumed
        if not requirement.matches({})  # Keeping off nodes with a rare label needs no remark.
    }
    if not keys:
        return []
    return [f"Node selection on {listed(sorted(keys))} is assumed to match in every zone."]
