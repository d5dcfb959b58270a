"""One run of `simulate`, from releases to what is left of each workload."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reslint.engine.checks import Checker, RawFinding, crash
from reslint.engine.collect import Collector
from reslint.engine.identity import Fingerprints
from reslint.engine.registry import all_rules
from reslint.engine.releases import LoadedRelease
from reslint.engine.result import Report, WorkloadResult
from reslint.engine.run import workload_results
from reslint.model.workloads.workload import Workload
from reslint.project.clusters import ClusterView, cluster_views, require_known
from reslint.project.failure import WORST_NODE, WORST_SHARE, Failure, Loss, loss_of, worst_failure
from reslint.project.project import Project, TargetSet
from reslint.simulate.outcome import Outcome
from reslint.simulate.what_if import groups_like, without_share


@dataclass
class Simulation:
    #: Under `simulate`, its findings are what was not judged.
    report: Report
    sites: Sequence[ClusterView] = ()
    #: What `--lose` asked for.
    failure: Failure | None = None
    _homes: Mapping[Workload, tuple[LoadedRelease, ClusterView]] = field(default_factory=dict)

    def loss(self, judged: WorkloadResult, failure: Failure | None = None) -> Loss:
        """With no `failure`, the one that was asked for, else the workload's worst."""
        failure = failure or self.failure or worst_failure(judged)
        if failure.kind == "zone" or failure in (WORST_NODE, WORST_SHARE):
            return loss_of(judged, failure)
        deployed, site = self._homes[judged.workload]
        if failure.name is None:
            return loss_of(
                judged, failure, without_share(judged.outcome, site.cluster, failure.share_of)
            )
        if failure.name not in site.nodes:
            return loss_of(judged, failure, judged.outcome.ready, lambda _: False)
        left = deployed.simulator.survivors_without(judged.workload, failure.name)
        like = groups_like(judged.outcome, site.nodes[failure.name])
        return loss_of(judged, failure, left, lambda node: site.nodes.get(node.name) in like)


def simulate(project: Project, found: TargetSet, failure: Failure | None = None) -> Simulation:
    assembly = project.read(found)
    sites = cluster_views(assembly.releases)
    if failure:
        require_known(failure, sites)
    run = Collector(assembly, project.config, None)
    for checker in run.checkers:
        run.add(_caveats(checker))
    report = run.finish()
    # To waive a doubt is to accept it, but the figures are no surer for that.
    report.findings += [one for one in report.waived if one.is_unjudged]
    report.waived = []
    services = workload_results(assembly.releases, Fingerprints(""), report.errors)
    run.add_results(judged for judged in services if _is_worked_out(judged, report))
    by_cluster = {site.cluster: site for site in sites}
    homes = {
        workload: (deployed, by_cluster[deployed.cluster])
        for deployed in assembly.releases
        for workload in deployed.release.scalable
    }
    return Simulation(report, sites, failure, homes)


def _is_worked_out(judged: WorkloadResult, report: Report) -> bool:
    """An outcome is lazy, and a crash halfway through a report would lose the other workloads."""
    try:
        for name in Outcome.__abstractmethods__:
            getattr(judged.outcome, name)
    except Exception as error:
        report.errors.append(crash("the simulator", judged.workload, error))
        return False
    return True


def _caveats(checker: Checker) -> Iterator[RawFinding]:
    """What puts the figures in doubt. Doubts are told even where their rule is off."""
    rules = (rule for rule in all_rules().values() if rule.bears_on_verdict)
    for hit in checker.with_defaults(rules).check_release():
        if hit.finding.is_unjudged or (hit.finding.stops_pods and hit.rule in checker.rules.active):
            yield hit
