"""What the text, the Markdown and the page all say about the run as a whole."""

from collections.abc import Iterator, Sequence
from functools import partial

from reslint.engine.result import Report, ReportedFinding, WorkloadResult
from reslint.project.simulation.failure import WORST_NODE, Failure, Loss
from reslint.project.simulation.run import ClusterView, Simulation
from reslint.report import Style
from reslint.report.application import words
from reslint.report.sentences import account, verdicts_in_words
from reslint.report.simulation.words import Fact
from reslint.simulate.quorum import CONTROL_PLANE, Vote
from reslint.wording import a_loss, count, listed

_names = partial(listed, most=6)
_IN_FULL = Style(verbose=True)


def headline(report: Report, losses: Sequence[Loss], failure: Failure | None) -> str:
    """`2 of 4 workloads would not survive a zone loss.`"""
    if not losses:
        return "No workload to simulate."
    event = f"the loss of {failure}" if failure else a_loss(loss.failure.kind for loss in losses)
    return verdicts_in_words(report, [loss.verdict for loss in losses], event)


def opening(
    simulation: Simulation, losses: Sequence[Loss], failure: Failure | None, in_full: bool = False
) -> list[words.Sentence]:
    """What a failure does to the entry points; with None, what each one's worst does."""
    entry_points = simulation.entry_points(failure) if failure else simulation.report.entry_points
    dependants = (loss.answer for loss in losses if loss.answer and loss.own_verdict == "survives")
    return words.opening(entry_points, dependants, failure and str(failure), in_full=in_full)


def _caveat(finding: ReportedFinding) -> str:
    return f"{finding.message} ({finding.location})"


def caveat_with_object(finding: ReportedFinding) -> str:
    return f"{finding.object}: {_caveat(finding)}"


class Remarks:
    """A report's findings and assumptions, sorted by the workload that they concern."""

    def __init__(self, report: Report) -> None:
        #: By workload, its findings.
        self.own: dict[object, list[ReportedFinding]] = {r.workload: [] for r in report.results}
        self._assumed_of_all = _shared_assumptions(report.results)
        # A finding on a whole object, such as a refusal, bears on each of its workloads.
        of_object: dict[object, list[object]] = {}
        for result in report.results:
            of_object.setdefault((result.target, result.object), []).append(result.workload)
        self.other_findings: list[ReportedFinding] = []
        for finding in report.findings:
            owners = of_object.get((finding.target, finding.object), [])
            if finding.workload is not None:
                owners = [finding.workload] if finding.workload in self.own else []
            # Of several, we cannot tell which is meant.
            (self.own[owners[0]] if len(owners) == 1 else self.other_findings).append(finding)

    def caveats_of(self, result: WorkloadResult) -> Iterator[Fact]:
        """What was assumed of this workload alone, and what was not judged."""
        for assumption in result.outcome.assumptions:
            if assumption not in self._assumed_of_all:
                yield Fact("assumed", assumption)
        for finding in self.own[result.workload]:
            if finding.is_unjudged or finding.stops_pods:
                yield Fact("not judged", _caveat(finding), "at-risk")

    def other_caveats(self) -> list[str]:
        return list(map(caveat_with_object, self.other_findings))


def _shared_assumptions(results: Sequence[WorkloadResult]) -> list[str]:
    if not results:
        return []
    first, *rest = (result.outcome.assumptions for result in results)
    return [assumption for assumption in first if all(assumption in other for other in rest)]


def footnotes(simulation: Simulation, style: Style = _IN_FULL) -> list[str]:
    report = simulation.report
    notes = [*_shared_assumptions(report.results), *style.abridged(report.notes, "notes")]
    notes += style.abridged(report.clusters, "clusters")
    if others := report.workloads + report.skipped - len(report.results):
        notes.append(
            f"Not simulated: {count(others, 'other workload')}"
            " (DaemonSets, jobs, hooks, bare pods, switched off)."
        )
    return [sentence(note) for note in (*notes, account(report)) if note]


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


def cluster_facts(simulation: Simulation, failure: Failure | None) -> Iterator[Fact]:
    for view in simulation.clusters:
        label = listed(view.targets) if len(simulation.clusters) > 1 else ""
        room = _missing_nodes(view, failure)
        for fact in (*_control_plane(view, failure), *_shared_nodes(view, failure), *room):
            yield fact._replace(text=f"[{label}] {fact.text}") if label else fact


def _missing_nodes(view: ClusterView, failure: Failure | None) -> Iterator[Fact]:
    """Unless a failure is asked for, the loss of a node is told only where no zone's is."""
    usual = "zone" if any(missing.loss == "zone" for missing in view.missing_nodes) else "node"
    for missing in view.missing_nodes:
        is_asked = missing.loss == usual
        if failure:
            is_asked = (failure.kind, failure.zone) == (missing.loss, missing.lost_zone)
        if is_asked or missing.loss == "none":
            yield Fact("room", str(missing), "down" if missing.loss == "none" else "at-risk")


def _control_plane(view: ClusterView, failure: Failure | None) -> Iterator[Fact]:
    if view.control_plane is None:
        return
    voters, majority = view.control_plane.outcome.voters, view.control_plane.outcome.majority
    zones = view.cluster.zones if view.cluster.has_zones else ()
    usual = [Failure("zone", zone) for zone in zones] or [WORST_NODE]
    failure = failure or min(
        usual,
        key=lambda lost: (not view.control_plane_outage(lost), view.control_plane_votes(lost)),
    )
    left, evidence = view.control_plane_votes(failure), view.control_plane.evidence
    if not_ready := view.control_plane.not_ready:
        evidence += f"; not Ready: {_names(not_ready)}"
    text = (
        f"without {failure}, {CONTROL_PLANE} keeps {left} of {count(voters, 'vote')}"
        f" ({evidence}); a majority takes {majority}"
    )
    if left < majority:
        yield Fact("control plane", f"{text}, so no lost pod is replaced", "down")
    elif outage := view.control_plane_outage(failure):
        yield Fact("control plane", f"{text}, but {outage}, so no lost pod is replaced", "down")
    else:
        yield Fact("control plane", text)


def _shared_nodes(view: ClusterView, failure: Failure | None) -> Iterator[Fact]:
    alike: dict[tuple[Vote, ...], list[str]] = {}
    named = failure.every_part if failure else ()
    for shared in view.shared_nodes:
        if failure in (None, WORST_NODE) or Failure("node", shared.node) in named:
            alike.setdefault(shared.votes, []).append(shared.node)
    for votes, nodes in alike.items():
        certain = [vote for vote in votes if vote.is_certain]
        cost = f"may cost a vote in {_names(votes)} at once"
        if len(certain) > 1:
            cost = f"costs a vote in {_names(certain)} at once"
            if possible := votes[len(certain) :]:
                cost += f", and may in {_names(possible)}"
        yield Fact("shared node", f"losing {_names(nodes, 'or')} {cost}", "at-risk")
