"""One run of `simulate`, from releases to what is left of each workload."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, get_args

from msgspec import Struct, field

from reslint.engine.checks import Checker, RawFinding
from reslint.engine.collect import Collector
from reslint.engine.registry import manifest_rules
from reslint.engine.releases import ReleaseSet
from reslint.engine.result import Report, WorkloadResult
from reslint.engine.rule_settings import EVERY_RULE
from reslint.engine.run import run_rules
from reslint.engine.shared_causes import fold_shared_causes
from reslint.errors import InputError
from reslint.model.cluster.control_plane import (
    ControlPlane,
    MostLost,
    in_zone,
    nodes_in,
    one_node_of,
    ready_after,
)
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.model.workloads.workload import Workload
from reslint.project.project import Project, TargetSet
from reslint.project.simulation.aftermath import Aftermath
from reslint.project.simulation.failure import Failure, Loss, loss_of, worst_failure
from reslint.record import replace
from reslint.simulate.application.answer import Answer, NeedNode
from reslint.simulate.application.application import Application, worst_answer
from reslint.simulate.application.entry_point import EntryPointResult
from reslint.simulate.events.missing_nodes import LossKind, MissingNodes
from reslint.simulate.inputs.lost_nodes import LabelledNodes
from reslint.simulate.quorum import (
    ControlPlaneQuorum,
    SharedNode,
    control_plane_quorum,
    shared_voter_nodes,
)
from reslint.simulate.several import SeveralFailures
from reslint.simulate.verdict import is_graver
from reslint.wording import listed, suggestion

_MOST_NAMES_LISTED = 30


class ClusterView(NamedTuple):
    """A cluster with what `simulate` tells of it as a whole."""

    cluster: Cluster
    #: Those that are deployed on it.
    targets: list[str]
    #: By name. Empty under a profile, whose nodes are not known.
    nodes: dict[str, NodeGroup]
    control_plane: ControlPlaneQuorum | None
    shared_nodes: list[SharedNode]
    #: Its key in the config's `clusters`.
    name: str | None = None
    missing_nodes: tuple[MissingNodes, ...] = ()

    @classmethod
    def of(
        cls, cluster: Cluster, targets: Iterable[str | None], workloads: Iterable[Workload]
    ) -> "ClusterView":
        return cls(
            cluster,
            list(dict.fromkeys(filter(None, targets))),
            {name: group for group in cluster.groups for name in group.node_names},
            control_plane_quorum(cluster),
            shared_voter_nodes(workloads, cluster),
        )

    def control_plane_votes(self, failure: Failure) -> int:
        """The fewest members of the control plane's etcd that this failure leaves."""
        voting = self.control_plane.groups if self.control_plane else ()
        return ready_after(voting, self._most_lost(failure))

    def control_plane_outage(self, failure: Failure) -> str:
        """Say why this failure may stop the control plane; empty if it goes on."""
        return ControlPlane.of(self.cluster).outage(self._most_lost(failure))

    def _most_lost(self, failure: Failure) -> MostLost:
        if failure.kind == "several":
            return SeveralFailures(failure.nodes_of(self.cluster)).most_lost
        if failure.kind == "share":
            return lambda groups: min(nodes_in(groups), failure.share_of(len(self.nodes)))
        if failure.name is None:
            return one_node_of(self.cluster.groups)
        if failure.kind == "node" and failure.name in self.nodes:
            return one_node_of([self.nodes[failure.name]])
        # A node or a zone that is not known belongs to another cluster.
        return in_zone(failure.name) if failure.zone in self.cluster.zones else one_node_of(())


class Simulation(Struct):
    """What `simulate` found, and what any failure leaves of each workload."""

    #: Its findings are what was not judged.
    report: Report
    #: Returns what `check` finds, for the format that shows it.
    check: Callable[[], Report]
    clusters: Sequence[ClusterView] = ()
    #: What `--lose` asked for.
    failure: Failure | None = None
    #: The known nodes of each workload's cluster.
    _nodes: Mapping[Workload, Mapping[str, NodeGroup]] = field(default_factory=dict)
    _aftermaths: dict[tuple[Failure, Cluster], Aftermath] = field(default_factory=dict)

    @classmethod
    def of_check(cls, report: Report) -> "Simulation":
        """A check's report does not tell which nodes are missing."""
        by_cluster: dict[Cluster, list[WorkloadResult]] = {}
        for result in report.results:
            by_cluster.setdefault(result.outcome.states.cluster, []).append(result)
        views = {
            cluster: ClusterView.of(cluster, (r.target for r in on), (r.workload for r in on))
            for cluster, on in by_cluster.items()
        }
        nodes = {r.workload: views[r.outcome.states.cluster].nodes for r in report.results}
        return cls(report, lambda: report, list(views.values()), None, nodes)

    def loss(self, result: WorkloadResult, failure: Failure | None = None) -> Loss:
        """With no `failure`, the one that was asked for, else the workload's worst."""
        failure = failure or self.failure
        if failure is None:
            return self._own_loss(result, worst_failure(result))._replace(answer=result.answer)
        loss, answer = self._own_loss(result, failure), self._answer(result.nodes, failure)
        is_worse = answer and is_graver(answer.verdict, loss.own_verdict)
        return loss._replace(answer=answer) if is_worse else loss

    def entry_points(self, failure: Failure | None = None) -> list[EntryPointResult]:
        """With no `failure`, after the one that was asked for, else after each one's worst."""
        results, failure = self.report.entry_points, failure or self.failure
        if failure is None:
            return results
        return [replace(result, answer=self._answer(result.nodes, failure)) for result in results]

    def _answer(
        self, nodes: Sequence[tuple[Application, NeedNode]], failure: Failure
    ) -> Answer | None:
        return worst_answer(
            self._aftermath(failure, application.cluster).answers(application).get(node)
            for application, node in nodes
        )

    def _aftermath(self, failure: Failure, cluster: Cluster) -> Aftermath:
        key = failure, cluster
        return self._aftermaths.get(key) or self._aftermaths.setdefault(key, Aftermath(*key))

    def _own_loss(self, result: WorkloadResult, failure: Failure) -> Loss:
        aftermath = self._aftermath(failure, result.outcome.states.cluster)
        if failure.kind == "several":
            return aftermath.with_shortage(result, aftermath.combined_loss(result))
        loss = loss_of(result, failure, self._nodes.get(result.workload, {}))
        if failure.kind == "share" and failure == self.failure:
            loss = aftermath.with_recovery(result, loss)
        return aftermath.with_shortage(result, loss)


def simulate(project: Project, found: TargetSet, failure: Failure | None = None) -> Simulation:
    release_set = project.read(found)
    views = list(_cluster_views(release_set))
    for part in failure.every_part if failure and views else ():
        if isinstance(part, Failure):
            _require_known(part, views)
        else:
            _require_matching(part, [view.cluster for view in views])
    run = Collector(release_set, project.config, EVERY_RULE, manifest_rules().values())
    for checker in run.checkers:
        run.add(_caveats(checker))
    report = run.finish()
    # To waive what was not judged is to accept it, but the figures are no surer for that.
    report.findings += [finding for finding in report.waived if finding.is_unjudged]
    report.waived = []
    run.add_results(run.simulate_workloads(in_full=True))
    nodes = {view.cluster: view.nodes for view in views}
    by_workload = {w: nodes[loaded.cluster] for w, loaded in release_set.workloads.items()}
    return Simulation(
        report,
        lambda: fold_shared_causes(run_rules(release_set, project.config)),
        views,
        failure,
        by_workload,
    )


def _cluster_views(release_set: ReleaseSet) -> Iterator[ClusterView]:
    simulators = {loaded.release: loaded.simulator for loaded in release_set.releases}
    for cluster, releases in release_set.by_zones():
        workloads = (
            w for release in releases for w in release.scalable if w in release_set.workloads
        )
        view = ClusterView.of(cluster, (release.target for release in releases), workloads)
        missing = tuple(chain(*map(simulators[releases[0]].missing_nodes, get_args(LossKind))))
        yield view._replace(name=releases[0].settings.cluster.name, missing_nodes=missing)


def _require_known(failure: Failure, views: Sequence[ClusterView]) -> None:
    """A misspelt name would take no pod, and everything would seem to survive."""
    kind, name = failure.kind, failure.name
    names = (view.cluster.zones if kind == "zone" else view.nodes for view in views)
    known = list(dict.fromkeys(chain.from_iterable(names)))
    if name is None or name in known:
        return
    if known:
        cause = f"the known {kind}s are {listed(known, most=_MOST_NAMES_LISTED)}"
        cause += suggestion(name, known)
    elif kind == "zone":
        cause = "the cluster has no zones; try --lose node"
    else:
        cause = "no node is known; give --nodes or cluster.pools, or --lose node for the worst one"
    raise InputError(f"no {kind} is called {name}: {cause}")


def _require_matching(selection: LabelledNodes, clusters: Sequence[Cluster]) -> None:
    matching = max(map(selection.matching, clusters))
    if matching >= (selection.nodes or 1) or not (selection.label or matching):
        return
    if matching:
        have = f" with {selection.selector}" if selection.label else ""
        raise InputError(f"cannot lose {selection.nodes} nodes{have}: the cluster has {matching}")
    groups = [(group, cluster) for cluster in clusters for group in cluster.groups]
    values = sorted({value for pair in groups if (value := selection.value_of(*pair)) is not None})
    if values:
        cause = f"its values are {listed((v or 'empty' for v in values), most=_MOST_NAMES_LISTED)}"
    elif all(cluster.source == "profile" for cluster in clusters):
        cause = "no node is known; give --nodes or cluster.pools"
    else:
        keys = sorted({key for cluster in clusters for key in cluster.label_keys})
        cause = f"the known labels are {listed(keys, most=_MOST_NAMES_LISTED)}"
        cause += suggestion(selection.label or "", keys)
    raise InputError(f"no node has the label {selection.selector}: {cause}")


def _caveats(checker: Checker) -> Iterator[RawFinding]:
    """What the figures leave out. What was not judged is named even where its rule is off."""
    rules = (rule for rule in manifest_rules().values() if rule.bears_on_verdict)
    for raw in checker.with_defaults(rules).check_release():
        if raw.finding.is_unjudged or (raw.finding.stops_pods and raw.rule in checker.rules.active):
            yield raw
