"""What the text, the Markdown and the page all say about the run as a whole."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from reslint.engine.result import Report, ReportedFinding, WorkloadResult
from reslint.project.clusters import ClusterView
from reslint.project.failure import WORST_NODE, Failure, Loss
from reslint.project.simulate import Simulation
from reslint.report.sentences import a_loss, verdicts_in_words
from reslint.report.simulation.words import Fact
from reslint.simulate.quorum.voters import CONTROL_PLANE, Vote
from reslint.wording import count, listed


def headline(report: Report, losses: Sequence[Loss], failure: Failure | None) -> str:
    """`2 of 4 workloads would not survive a zone loss.`"""
    if not losses:
        return "No workload to simulate."
    event = f"the loss of {failure}" if failure else a_loss(loss.failure.kind for loss in losses)
    return verdicts_in_words(report, [loss.verdict for loss in losses], event)


def is_caveat(finding: ReportedFinding) -> bool:
    return finding.is_doubt or finding.stops_pods


def caveat(finding: ReportedFinding) -> str:
    return f"{finding.message} ({finding.location})"


def caveats(report: Report) -> list[str]:
    """Those about anything but a simulated workload, which shows its own."""
    return [f"{one.object}: {caveat(one)}" for one in Findings(report).others]


class Findings:
    """A report's findings, sorted by the workload that they concern."""

    def __init__(self, report: Report) -> None:
        self._own: dict[object, list[ReportedFinding]] = {
            one.workload: [] for one in report.results
        }
        # A finding on a whole object, such as a refusal, bears on each of its workloads.
        of_object: dict[object, list[object]] = {}
        for judged in report.results:
            of_object.setdefault((judged.target, judged.object), []).append(judged.workload)
        self.others: list[ReportedFinding] = []
        for finding in report.findings:
            owners = of_object.get((finding.target, finding.object), [])
            if finding.workload is not None:
                owners = [finding.workload] if finding.workload in self._own else []
            # Of several, we cannot tell which is meant.
            (self._own[owners[0]] if len(owners) == 1 else self.others).append(finding)

    def of(self, judged: WorkloadResult) -> list[ReportedFinding]:
        return self._own[judged.workload]


def shared_assumptions(services: Sequence[WorkloadResult]) -> list[str]:
    if not services:
        return []
    first, *rest = (judged.outcome.assumptions for judged in services)
    return [one for one in first if all(one in other for other in rest)]


def footnotes(simulation: Simulation) -> list[str]:
    report = simulation.report
    notes = [*shared_assumptions(report.results), *report.notes, *report.clusters]
    if others := report.workloads + report.skipped - len(report.results):
        notes.append(
            f"Not simulated: {count(others, 'other workload')}"
            " (DaemonSets, jobs, hooks, bare pods, switched off)."
        )
    return [sentence(note) for note in notes]


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


def cluster_facts(simulation: Simulation, failure: Failure | None) -> Iterator[Fact]:
    for site in simulation.sites:
        label = listed(site.targets) if len(simulation.sites) > 1 else ""
        for fact in (*_control_plane(site, failure), *_shared_nodes(site, failure)):
            yield fact._replace(text=f"[{label}] {fact.text}") if label else fact


def _control_plane(site: ClusterView, failure: Failure | None) -> Iterator[Fact]:
    if site.control_plane is None:
        return
    voters, majority, *_ = site.control_plane.outcome
    zones = site.cluster.zones if site.cluster.has_zones else ()
    usual = [Failure("zone", zone) for zone in zones] or [WORST_NODE]
    failure = failure or min(usual, key=site.control_plane_votes)
    left = site.control_plane_votes(failure)
    text = (
        f"without {failure}, {CONTROL_PLANE} keeps {left} of {count(voters, 'vote')}"
        f" ({site.control_plane.evidence}); a majority takes {majority}"
    )
    if left < majority:
        yield Fact("control plane", f"{text}, so no lost pod is replaced", "down")
    else:
        yield Fact("control plane", text)


def _shared_nodes(site: ClusterView, failure: Failure | None) -> Iterator[Fact]:
    alike: dict[tuple[Vote, ...], list[str]] = {}
    for shared in site.shared_nodes:
        if failure in (None, WORST_NODE, Failure("node", shared.node)):
            alike.setdefault(shared.votes, []).append(shared.node)
    for votes, nodes in alike.items():
        certain = [vote for vote in votes if vote.is_certain]
        if len(certain) < 2:
            cost = f"may cost a vote in {_names(votes)} at once"
        else:
            cost = f"costs a vote in {_names(certain)} at once"
            if len(votes) > len(certain):
                cost += f", and may in {_names(votes[len(certain) :])}"
        yield Fact("shared node", f"losing {listed(nodes, 'or', most=6)} {cost}", "at-risk")


def _names(votes: Iterable[Vote]) -> str:
    return listed(votes, most=6)
