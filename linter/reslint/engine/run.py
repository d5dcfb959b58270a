"""One run of the linter, from releases to a report."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from reslint.engine.assumed import node_label_notes
from reslint.engine.checks import RawFinding, check_clusters
from reslint.engine.collect import Collector
from reslint.engine.registry import manifest_rules
from reslint.engine.releases import ReleaseSet
from reslint.engine.repeats import once_per_cause
from reslint.engine.result import Accepted, Report, WorkloadResult
from reslint.engine.rule_settings import EVERY_RULE, Selection
from reslint.rule import Change, Scope
from reslint.sources.config import Config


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
    earlier, changes = {result.key: result for result in before}, defaultdict(list)
    for result in (result for result in results if result.key in earlier):
        for release, old, new in result.since(earlier[result.key]):
            changes[release].append(Change(old.workload, old.outcome, new.workload, new.outcome))
    findings: list[RawFinding] = []
    for checker in run.checkers:
        findings += checker.check_release()
        findings += checker.check(Scope.CHANGE, changes.get(checker.loaded.release, ()))
    findings += check_clusters(release_set.clusters, run.checkers)
    run.add(once_per_cause(findings, release_set.clusters, run.checkers))
    compared = {release.target for release in changes}
    # With part of the input unread, a waiver that matched nothing may still be needed.
    is_partial = release_set.is_partial or bool(run.report.errors)
    run.add(run.waivers.unused(run.checkers, compared, is_partial))
    run.add_results(results)
    run.report.notes += node_label_notes(release_set)
    return run.finish(locate=locate, known=known)
