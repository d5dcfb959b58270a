"""A check's findings, sorted onto the cards of the page."""

from collections import defaultdict
from typing import NamedTuple

from reslint.engine.result import Report, ReportedFinding, WorkloadResult
from reslint.report.sentences import subject


class ShownFinding(NamedTuple):
    """A finding, as a card lists it."""

    #: The severity; or `accepted`, for a cause that a waiver or a baseline keeps from the report.
    level: str
    rule: str
    message: str
    hint: str
    place: str


class Findings:
    """Each finding under the workload, or else the object, that it is about."""

    def __init__(self, report: Report) -> None:
        self._causes: dict[object, list[ShownFinding]] = defaultdict(list)
        self._stops: dict[object, str] = {}
        #: By workload, or else by the subject of their object, those that cause no outage.
        self._rest: dict[object, list[ShownFinding]] = defaultdict(list)
        self._workloads: dict[object, list[object]] = defaultdict(list)
        for result in report.results:
            self._workloads[result.target, result.object].append(result.workload)
        for finding in sorted(report.findings, key=_gravest_first):
            for own in (*filter(_is_cause, finding.stands_for), finding):
                shown = _shown(own, own.severity.value, str(own.location))
                owners = self._owners(own)
                if owners and _is_cause(own):
                    self._add_cause(own, shown)
                else:
                    # Of several workloads of one object, we cannot tell which is meant.
                    owner = owners[0] if len(owners) == 1 else subject(own.object, own.target)
                    self._rest[owner].append(shown)
        for finding in filter(_is_cause, (*report.waived, *report.hidden)):
            self._add_cause(finding, _shown(finding, "accepted", finding.location.path))

    def _owners(self, finding: ReportedFinding) -> list[object]:
        workloads = self._workloads.get((finding.target, finding.object), [])
        return [workload for workload in workloads if finding.workload in (None, workload)]

    def _add_cause(self, finding: ReportedFinding, shown: ShownFinding) -> None:
        for workload in self._owners(finding):
            self._causes[workload].append(shown)
            if finding.stops_pods:
                self._stops.setdefault(workload, finding.message)

    def causes(self, result: WorkloadResult) -> tuple[ShownFinding, ...]:
        causes = self._causes.get(result.workload, [])
        if reason := result.outcome.pending_reason:  # Pods that do not start matter most.
            causes = sorted(causes, key=lambda cause: reason not in cause.message)
        return tuple(c for c in causes if c.level != "accepted" or result.verdict != "survives")

    def why_stopped(self, result: WorkloadResult) -> str:
        return self._stops.get(result.workload, "")

    def take(self, owner: object) -> list[ShownFinding]:
        """Return the further findings of a workload or a subject, which then leave `others`."""
        return self._rest.pop(owner, [])

    def others(self) -> list[tuple[str, list[ShownFinding]]]:
        return [(str(owner), findings) for owner, findings in self._rest.items()]


def _is_cause(finding: ReportedFinding) -> bool:
    return finding.tells_of_a_loss and finding.verdict != "survives"


def _gravest_first(finding: ReportedFinding) -> tuple[bool, str]:
    return not finding.stops_pods, finding.severity.value


def _shown(finding: ReportedFinding, level: str, place: str) -> ShownFinding:
    return ShownFinding(level, finding.rule, finding.message, finding.hint, place)
