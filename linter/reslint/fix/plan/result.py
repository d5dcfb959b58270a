"""The results of `fix`, which its reports render."""

from collections.abc import Callable
from typing import Any, NamedTuple

from msgspec import Struct, field

from reslint.engine.result import Report, ReportedFinding
from reslint.engine.shared_causes import once_per_need
from reslint.fix.files.workspace import FileChange
from reslint.fix.safety.risk import Risk
from reslint.fix.state import ReleaseState
from reslint.sources.source import LoadedTarget


class ChartValues(NamedTuple):
    """The values that fix one chart."""

    values: dict[str, Any]
    #: Those values alone, with their comments.
    text: str
    #: How many times Helm was run to find and prove them.
    renders: int
    #: For a declared release: where the user is to add them, and why `fix` does not.
    place: str | None = None
    #: Or else the file, or the user's own chart, that `--write` adds them to.
    file: str | None = None
    #: That file is one that only the config lists, and so Helm has yet to be given.
    is_overlay: bool = False


class UnconfirmedRisk(NamedTuple):
    """A premise that the user has not vouched for, and the rules whose fixes wait for it."""

    risk: Risk
    rules: tuple[str, ...]


class AffectedTarget(NamedTuple):
    """An overlay or a target outside the run that changes with it, through a shared file."""

    name: str
    before: ReleaseState
    after: ReleaseState


class Repair(Struct):
    """One release, before and after."""

    before: ReleaseState
    after: ReleaseState
    #: By fingerprint, why a fix was not made.
    declined: dict[str, str] = field(default_factory=dict)
    #: For those that were only unsafe, what they rest on.
    premises: dict[str, str] = field(default_factory=dict)
    unconfirmed: list[UnconfirmedRisk] = field(default_factory=list)
    #: The premises of the side effects that were let in.
    vouched: list[Risk] = field(default_factory=list)
    chart_values: ChartValues | None = None
    #: A kustomization that would do what a chart's values cannot.
    patch: str = ""
    also_changed: list[AffectedTarget] = field(default_factory=list)
    #: Reads it again with all pending changes, where another target's fixes can reach its files.
    reload: Callable[[], LoadedTarget] | None = None

    @property
    def fixed(self) -> list[ReportedFinding]:
        wanted = self.before.selection.includes
        gone = once_per_need(
            [f for key, f in self.before.findings.items() if key not in self.after.findings]
        )
        return [finding for finding in gone if wanted(finding.rule)]


class RemainingFinding(NamedTuple):
    """A finding that `check` will still report once the changes are made."""

    finding: ReportedFinding
    #: Why its fix was not made; None if it has none.
    reason: str | None
    #: It came with a fix: a warning that could not be avoided.
    is_new: bool
    #: What would make its fix safe, where that is all that it lacks.
    premise: str | None = None


class FixResult(NamedTuple):
    """All that one run of `fix` worked out, before anything is written."""

    repairs: list[Repair]
    changes: list[FileChange]
    #: What `check` will say once the changes are made.
    report: Report
    left: list[RemainingFinding]

    @property
    def fixed(self) -> list[ReportedFinding]:
        return [finding for repair in self.repairs for finding in repair.fixed]
