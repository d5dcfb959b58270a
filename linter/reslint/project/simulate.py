"""One run of `simulate`, from releases to what is left of each workload."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reslint.engine.checks import Checker, RawFinding
from reslint.engine.collect import Collector
from reslint.engine.registry import manifest_rules
from reslint.engine.result import Report, WorkloadResult
from reslint.model.workloads.workload import Workload
from reslint.project.clusters import ClusterView, cluster_views, require_known
from reslint.project.failure import WORST_NODE, WORST_SHARE, Failure, Loss, loss_of, worst_failure
from reslint.project.project import Project, TargetSet


@dataclass
class Simulation:
    """What `simulate` found, and what any failure leaves of each workload."""

    #: Its findings are what was not judged.
    report: Report
    clusters: Sequence[ClusterView] = ()
    #: What `--lose` asked for.
    failure: Failure | None = None
    _runs_on: Mapping[Workload, ClusterView] = field(default_factory=dict)

    def loss(self, result: WorkloadResult, failure: Failure | None = None) -> Loss:
        """With no `failure`, the one that was asked for, else the workload's worst."""
        failure = failure or self.failure or worst_failure(result)
        if failure.kind == "zone" or failure in (WORST_NODE, WORST_SHARE):
            return loss_of(result, failure)
        view = self._runs_on[result.workload]
        if failure.name is None:
            return loss_of(result, failure, result.outcome.without_share(failure.share_of))
        if failure.name not in view.nodes:
            return loss_of(result, failure, result.outcome.ready, lambda _: False)
        left = result.outcome.without_node(view.nodes[failure.name])
        like = result.outcome.groups_like(view.nodes[failure.name])
        return loss_of(result, failure, left, lambda node: view.nodes.get(node.name) in like)


def simulate(project: Project, found: TargetSet, failure: Failure | None = None) -> Simulation:
    assembly = project.read(found)
    views = cluster_views(assembly)
    if failure:
        require_known(failure, views)
    run = Collector(assembly, project.config, None, manifest_rules().values())
    for checker in run.checkers:
        run.add(_caveats(checker))
    report = run.finish()
    # To waive what was not judged is to accept it, but the figures are no surer for that.
    report.findings += [finding for finding in report.waived if finding.is_unjudged]
    report.waived = []
    run.add_results(run.simulate_workloads(in_full=True))
    by_cluster = {view.cluster: view for view in views}
    runs_on = {
        workload: by_cluster[loaded.cluster] for workload, loaded in assembly.workloads.items()
    }
    return Simulation(report, views, failure, runs_on)


def _caveats(checker: Checker) -> Iterator[RawFinding]:
    """What the figures leave out. What was not judged is named even where its rule is off."""
    rules = (rule for rule in manifest_rules().values() if rule.bears_on_verdict)
    for raw in checker.with_defaults(rules).check_release():
        if raw.finding.is_unjudged or (raw.finding.stops_pods and raw.rule in checker.rules.active):
            yield raw
