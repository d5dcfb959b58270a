"""What a rule is, and what it hands back: findings and fixes, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from reslint.config.settings import Settings
from reslint.model.cluster.nodes import Cluster
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload, WorkloadFact, WorkloadType
from reslint.read.document import Document, Field

if TYPE_CHECKING:
    from reslint.simulate.outcome import Outcome
    from reslint.simulate.simulator import Simulator


class Severity(str, Enum):
    ERROR = "error"
    WARNING = "warning"
    OFF = "off"


class Scope(Enum):
    """What a rule's function is called with, once for each."""

    #: A service that is no singleton.
    REPLICATED = "replicated"
    #: Any workload that keeps a number of pods up.
    SERVICE = "service"
    #: A service or a DaemonSet.
    WORKLOAD = "workload"
    #: A `Document`, of any kind.
    OBJECT = "object"
    RELEASE = "release"
    #: The list of the releases that share a cluster.
    CLUSTER = "cluster"
    #: An `UnusedWaiver`, once the other rules have run.
    WAIVER = "waiver"
    #: A `Change` to a service since the base revision; only with `--base`.
    CHANGE = "change"
    #: Something seen in a running cluster; only in `verify`.
    LIVE = "live"

    def covers(self, workload: Workload) -> bool:
        if self is Scope.REPLICATED:
            return workload.is_replicated
        return self is Scope.WORKLOAD or (
            self is Scope.SERVICE and workload.type is WorkloadType.SCALABLE
        )


class Edit(NamedTuple):
    """One change to a field. Missing parents are created."""

    operation: Literal["set", "append", "remove"]
    at: Field
    value: Any = None


class NewObject(NamedTuple):
    data: Mapping[str, Any]
    beside: Document


#: Changes that belong together: all are made, or none.
Fix = Sequence[Edit | NewObject]


class Harmful(tuple[Edit, ...]):
    """In place of a fix that the manifests show to do harm: no change, and the reason."""

    reason: str

    def __new__(cls, reason: str) -> Harmful:
        declined = super().__new__(cls)
        declined.reason = reason
        return declined


@dataclass(frozen=True)
class Finding:
    #: What will happen, as one lower-case sentence.
    message: str
    #: The field to change, present or not.
    at: Field
    #: What to change.
    hint: str = ""
    #: For a rule that is not about workloads: whom it concerns, if not the document of `at`.
    about: Workload | Document | Cluster | None = None
    #: Tells apart one rule's findings on one object, such as a container's name. Never a line.
    part: str = ""
    #: A lesser case, which is at most a warning.
    is_mild: bool = False
    #: A case that is an error though its rule is a warning, unless the config sets the severity.
    is_grave: bool = False
    #: The setting is simply absent. The text report folds these into one line.
    absent: bool = False
    #: Until it is mended no pod starts, whatever the simulator says of the rest.
    stops_pods: bool = False
    #: It names something that was not judged.
    is_doubt: bool = False
    #: If the workload does not survive, this is why: to accept it is to accept that.
    is_cause: bool = False
    #: It only says that the workload does not survive, and gives way to any cause.
    is_last_resort: bool = False
    fix: Fix = ()
    #: Other fields that share the fault. Of them all, the one that was set last is pointed at.
    also: Sequence[Field] = ()


class UnusedWaiver(NamedTuple):
    """A rule id, in a waiver or in a `reslint/ignore` annotation, that waived nothing."""

    rule_id: str
    at: Field
    #: The objects that it names, in words.
    names: str
    state: Literal["unused", "expired", "no-reason", "unknown-rule", "no-workload"]
    about: Document | Cluster


class Change(NamedTuple):
    """One service, and what is guaranteed of it, in the base revision and now."""

    before: Workload
    outcome_before: Outcome
    after: Workload
    outcome_after: Outcome


class Option(NamedTuple):
    default: Any
    help: str
    #: The values that a string, or each item of a list, may take.
    choices: tuple[str, ...] = ()
    most: int | None = None


class Context:
    """What a rule may consult besides its subject."""

    def __init__(
        self,
        release: Release,
        cluster: Cluster,
        options: Mapping[str, Mapping[str, Any]],
        severities: Mapping[str, Severity],
        simulator: Simulator,
    ) -> None:
        self.release = release
        self.cluster = cluster
        self.settings: Settings = release.settings
        #: By rule id, its options, the defaults filled in.
        self.options = options
        self.severities = severities
        self.simulator = simulator

    def is_on(self, rule_id: str) -> bool:
        return self.severities.get(rule_id, Severity.OFF) is not Severity.OFF


class Validation(NamedTuple):
    """One thing that the API server tests for a rule."""

    #: CEL that reads the workload `w`, or `budget`, and lists the parts at fault by name.
    #: An update fails only for a part that the rule did not list before. See `policy.cel`.
    faults: str
    #: What will happen, and what to change.
    message: str
    #: Why it must never refuse a request, starting with "since" or "where".
    only_warns: str = ""
    #: CEL that reads an update's old workload `w` and the `new` one, and lists the parts where a
    #: worse fault hid this one. Trading that for this is progress, so it only warns.
    hidden: str = ""


class Admission(NamedTuple):
    """A rule as CEL, for one config."""

    #: There are none where the rule cannot fire on this cluster.
    validations: Sequence[Validation] = ()
    #: What the rule reports that these do not, and why.
    gap: str = ""
    #: They judge PodDisruptionBudgets, rather than Deployments and StatefulSets.
    on_budgets: bool = False


Check = Callable[[Any, Context], Iterable[Finding]]


@dataclass(frozen=True)
class Rule:
    id: str
    severity: Severity
    scope: Scope
    check: Check
    #: The first paragraph says when it fires; `Why:`, `Bad:` and `Good:` follow.
    doc: str
    #: The heading that it is listed under.
    group: str
    options: Mapping[str, Option] = field(default_factory=dict)
    #: The module that defines it.
    module: str = ""
    #: Without it the rule stays in CI. The context's release has only `cluster.objects`.
    admission: Callable[[Context], Admission] | None = None
    #: It finds doubts, or what stops pods, so every command runs it, selected or not.
    bears_on_verdict: bool = False
    #: It can forbid a drain, so `verify --without` runs it whatever `--select` names.
    answers_a_drain: bool = False
    #: Stored baselines hold its findings as warnings, and still accept them.
    was_a_warning: bool = False
    #: A workload with one of these facts gets no finding from it.
    exempt: Collection[WorkloadFact] = ()

    def exempts(self, workload: Workload) -> bool:
        return self.id in workload.kind_exempt or not workload.facts.isdisjoint(self.exempt)

    @property
    def summary(self) -> str:
        return " ".join(self.doc.strip().partition("\n\n")[0].split())


def rule(
    id: str,
    *,
    severity: Severity = Severity.ERROR,
    scope: Scope = Scope.SERVICE,
    group: str = "Other",
    options: Mapping[str, Option] | None = None,
    admission: Callable[[Context], Admission] | None = None,
    bears_on_verdict: bool = False,
    answers_a_drain: bool = False,
    was_a_warning: bool = False,
    exempt: Collection[WorkloadFact] = (),
) -> Callable[[Callable[..., Iterable[Finding]]], Rule]:
    """Make a rule of `check(subject)` or `check(subject, context)`.

    Its explanation is the function's docstring, else the module's.
    """

    def decorate(function: Callable[..., Iterable[Finding]]) -> Rule:
        from inspect import cleandoc

        takes_context = function.__code__.co_argcount > 1
        check: Check = function if takes_context else lambda subject, _: function(subject)
        doc = cleandoc(function.__doc__ or function.__globals__.get("__doc__") or id)
        module = function.__module__
        facts = admission, bears_on_verdict, answers_a_drain, was_a_warning, exempt
        return Rule(id, severity, scope, check, doc, group, options or {}, module, *facts)

    return decorate
