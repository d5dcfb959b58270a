"""One run of the linter, from releases to a report."""

from collections.abc import Iterable, Mapping, Sequence

from reslint.engine.causes import without_repeats
from reslint.engine.checks import RawFinding, check_clusters
from reslint.engine.collect import Collector
from reslint.engine.registry import manifest_rules
from reslint.engine.releases import LoadedRelease, ReleaseSet
from reslint.engine.result import Accepted, Report, WorkloadResult
from reslint.engine.rule_settings import EVERY_RULE, Selection
from reslint.engine.unused_waivers import unused_waivers
from reslint.model.cluster.eligible import eligible_nodes
from reslint.model.release import Release
from reslint.rule import Change, Scope
from reslint.sources.config import Config
from reslint.wording import listed


def run_rules(
    release_set: ReleaseSet,
    config: Config,
    selection: Selection = EVERY_RULE,
    *,
    locate: bool = True,
    known: Mapping[str, Accepted] | None = None,
    before: Sequence[WorkloadResult] = (),
) -> Report:
    """Run the rules of `check`.

    `locate`: give findings their lines, which is costly for a chart.
    `known`: by fingerprint, the findings to leave out unless they have grown graver.
    `before`: the workloads of the base revision.
    """
    run = Collector(release_set, config, selection, manifest_rules().values())
    results = list(run.simulate_workloads())
    changes = _changes(before, results, release_set)
    findings: list[RawFinding] = []
    for checker in run.checkers:
        findings += checker.check_release()
        findings += checker.check(Scope.CHANGE, changes.get(checker.loaded.release, ()))
    findings += check_clusters(release_set.clusters, run.checkers)
    run.add(without_repeats(findings, release_set.clusters, run.checkers))
    compared = {release.target for release in changes}
    # With part of the input unread, a waiver that matched nothing may still be needed.
    is_partial = release_set.is_partial or bool(run.report.errors)
    run.add(unused_waivers(run.checkers, run.waivers, compared, is_partial))
    run.add_results(results)
    run.report.notes += _label_notes(release_set.releases)
    return run.finish(locate=locate, known=known)


def _changes(
    before: Sequence[WorkloadResult], now: Sequence[WorkloadResult], release_set: ReleaseSet
) -> dict[Release, list[Change]]:
    """By release, the workloads that both revisions have."""
    earlier = {result.key: result for result in before}
    changes: dict[Release, list[Change]] = {}
    for new in now:
        if old := earlier.get(new.key):
            change = Change(old.workload, old.outcome, new.workload, new.outcome)
            changes.setdefault(release_set.workloads[new.workload].release, []).append(change)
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
