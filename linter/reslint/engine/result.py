"""What a run found. Every format renders this, and nothing else."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct, field
from msgspec.structs import asdict

from reslint.engine.fingerprint import Fingerprint, ObjectId
from reslint.errors import InputError, Location
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload
from reslint.read.root import RootFolder
from reslint.record import Record
from reslint.rule import Finding, Severity
from reslint.simulate.outcome import Outcome
from reslint.simulate.verdict import Survival, Verdict

if TYPE_CHECKING:
    from reslint.model.calls.call import Call
    from reslint.simulate.application.answer import Answer, NeedNode
    from reslint.simulate.application.application import Application
    from reslint.simulate.application.entry_point import EntryPointResult
    from reslint.simulate.compare import Guarantees
    from reslint.sources.declared.account import AccountedRelease

FailOn = Literal["error", "warning", "never"]


class ReportedFinding(Finding, frozen=True, kw_only=True):
    """A rule's finding, with all that the engine adds to it."""

    rule: str
    severity: Severity
    object: ObjectId
    field: str
    location: Location
    target: str | None
    template: str | None
    known_by: Fingerprint
    #: It has a fix, and `fix` can edit its target.
    has_fix: bool = False
    #: It is known without a trial that `fix` makes that, with no `--unsafe`.
    is_fixable: bool = False
    per_container: bool = False
    workload: Workload | None = None
    #: That of its workload; the gravest, where its object has several.
    verdict: Verdict | None = None
    #: The key in the config's `clusters`.
    cluster: str | None = None
    #: Its `shared_cause`, as it would be reported.
    on_cluster: "ReportedFinding | None" = None
    #: The findings of single workloads that this one replaces.
    stands_for: tuple["ReportedFinding", ...] = ()
    #: The environments that have it. Empty if all those with its object do.
    only_in: frozenset[str] = frozenset()

    @property
    def fingerprint(self) -> str:
        return self.known_by.text

    @property
    def singles(self) -> "tuple[ReportedFinding, ...]":
        """The findings that it stands for, or else itself."""
        return self.stands_for or (self,)

    @property
    def explains_verdict(self) -> bool:
        """Whether its workload does not survive, and this is a cause."""
        return self.tells_of_a_loss and self.verdict not in (None, "survives")


class Accepted(Record):
    """A finding as a baseline or the base revision has it."""

    severity: Severity
    #: None where none was recorded.
    verdict: Verdict | None
    only_in: frozenset[str] = frozenset()
    #: Whether it kept every pod from starting; None where that was not recorded.
    stops_pods: bool | None = None

    @classmethod
    def of(cls, finding: ReportedFinding) -> "Accepted":
        return cls(finding.severity, finding.verdict, finding.only_in, finding.stops_pods)


class WorkloadResult(Record):
    """A workload, and what is left of it after a failure."""

    target: str | None
    survival: Survival
    #: The same in every revision, as a finding's fingerprint is.
    key: Fingerprint | None
    #: The key in the config's `clusters`.
    cluster: str | None = None
    #: What is left of it in each of its environments; `survival` is the worst of them.
    environments: Sequence[tuple[Release, Survival]] = ()
    #: The optional ones too. That none was found does not mean that it needs nothing.
    calls: "Sequence[Call]" = ()
    #: None unless what it needs makes its verdict graver than that of `survival`.
    answer: "Answer | None" = None
    #: If it makes calls, where it stands in the graph of each of its environments.
    nodes: "Sequence[tuple[Application, NeedNode]]" = ()

    def since(self, before: "WorkloadResult") -> Iterator[tuple[Release, Survival, Survival]]:
        """Yield each environment with its earlier self, or else the worst one then, and itself."""
        earlier = {release.environment.name: old for release, old in before.environments}
        exact = {(r.environment.name, r.combination): old for r, old in before.environments}
        for release, new in self.environments:
            name = release.environment.name
            alike = earlier.get(name, before.survival) if name else before.survival
            yield release, exact.get((name, release.combination), alike), new

    @property
    def workload(self) -> Workload:
        return self.survival.workload

    @property
    def outcome(self) -> Outcome:
        return self.survival.outcome

    @property
    def object(self) -> ObjectId:
        return ObjectId(self.workload.kind, self.workload.namespace, self.workload.name)

    @property
    def verdict(self) -> Verdict:
        """With what it needs; `survival.verdict` is that of its own pods."""
        return self.answer.verdict if self.answer else self.survival.verdict


class ObjectDifference(Record):
    """A workload or an entry point that a change leaves otherwise than it was."""

    object: ObjectId
    target: str | None
    component: str | None
    #: For an entry point, the name that users know it by.
    title: str
    #: None for one that is new, and for one that is gone.
    before: "Guarantees | None"
    after: "Guarantees | None"
    is_worse: bool = False


class Loosening(Record):
    """Something that a change does to the gate itself, such as switching a rule off."""

    #: rule, waiver, baseline, workload, target, profile or cluster.
    kind: str
    #: What follows "This change".
    message: str
    location: Location | None = None


class Base(Record):
    """What `--base` found in the earlier revision."""

    ref: str
    #: Its findings that are gone now.
    fixed: list[ReportedFinding]
    results: list[WorkloadResult]


class Report(Struct, kw_only=True):
    """All that one run found: findings, verdicts, notes, and what could not be checked."""

    #: What the relative paths in it lead from.
    root: RootFolder
    findings: list[ReportedFinding] = field(default_factory=list)
    #: What could not be checked.
    errors: list[InputError] = field(default_factory=list)
    results: list[WorkloadResult] = field(default_factory=list)
    entry_points: "list[EntryPointResult]" = field(default_factory=list)
    #: What was assumed, in words.
    notes: list[str] = field(default_factory=list)
    #: The clusters that the verdicts rest on, in words.
    clusters: list[str] = field(default_factory=list)
    #: What became of each release that the repository declares.
    account: list["AccountedRelease"] = field(default_factory=list)
    waived: list[ReportedFinding] = field(default_factory=list)
    objects: int = 0
    workloads: int = 0
    #: Jobs, bare Pods, hooks and workloads that are switched off.
    skipped: int = 0
    #: Files in folders that hold no Kubernetes object.
    passed_over: int = 0
    #: Findings left out because a baseline or the base revision has them; None with neither.
    known: int | None = None
    hidden: list[ReportedFinding] = field(default_factory=list)
    base: Base | None = None
    loosened: list[Loosening] = field(default_factory=list)
    #: Since the base revision, the worse ones first; since a baseline, only those.
    differences: list[ObjectDifference] = field(default_factory=list)
    #: More keys for the JSON report, from a command that has more to say.
    extra: dict[str, Any] = field(default_factory=dict)

    def count(self, severity: Severity) -> int:
        return sum(finding.severity is severity for finding in self.findings)

    @property
    def all_findings(self) -> list[ReportedFinding]:
        """With the waived ones, and those that are not new."""
        single = (own for finding in self.findings for own in finding.singles)
        return [*single, *self.waived, *self.hidden]

    @property
    def has_unjudged_objects(self) -> bool:
        """Whether something that has no verdict of its own was not read or not understood."""
        unjudged = {finding.workload for finding in self.all_findings if finding.is_unjudged}
        return bool(self.errors or unjudged - {result.workload for result in self.results})

    def exit_status(self, fail_on: FailOn = "error") -> int:
        if self.errors:
            return 2
        failing = {"error": self.count(Severity.ERROR), "warning": len(self.findings), "never": 0}
        if fail_on not in failing:
            raise InputError(f"unknown level {fail_on}; use one of {', '.join(failing)}")
        return 1 if failing[fail_on] else 0


def joined(reports: Sequence[Report]) -> Report:
    """One report, for checks under several configs."""
    whole, *others = reports
    for report in others:
        for name, value in asdict(report).items():
            if type(value) in (list, int):
                setattr(whole, name, (getattr(whole, name) or type(value)()) + value)
        if whole.base and report.base:
            whole.base.fixed.extend(report.base.fixed)
            whole.base.results.extend(report.base.results)
    whole.notes = list(dict.fromkeys(whole.notes))
    whole.clusters = list(dict.fromkeys(whole.clusters))
    return whole
