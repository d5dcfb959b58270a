"""What a rule is, and what it hands back: findings and fixes, as plain data."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import cached_property
from inspect import cleandoc
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct, field
from msgspec.structs import asdict

from reslint.model.cluster.eligible import EligibleNodes, eligible_nodes, nodes_matching
from reslint.model.cluster.nodes import Cluster
from reslint.model.kube.constraints import (
    AFFINITY_KEYS_SINCE,
    MIN_DOMAINS_SINCE,
    SPREAD_KEYS_SINCE,
    NodeSelection,
)
from reslint.model.quorum import VAULT
from reslint.model.release import Release
from reslint.model.workloads.workload import Budget, Workload, WorkloadFact, WorkloadType
from reslint.read.document import Document, Field
from reslint.record import Record

if TYPE_CHECKING:
    from reslint.model.kube.references import Reference, Unresolved
    from reslint.model.kube.resources import Container
    from reslint.model.programs.stateful import Program
    from reslint.model.quorum.hashicorp import MissingVaultSettings
    from reslint.simulate.application.answer import Step
    from reslint.simulate.compare import Guarantees, LostGuarantee
    from reslint.simulate.quorum import Quorums
    from reslint.simulate.simulator import Simulator
    from reslint.sources.cache.render import KnownToPass
    from reslint.sources.source import UnreadValue
    from reslint.validate import Refusal
    from reslint.validate.updates import RefusedUpdate

_FEATURES_SINCE = {
    "MatchLabelKeysInPodAffinity": AFFINITY_KEYS_SINCE,
    "MatchLabelKeysInPodTopologySpread": SPREAD_KEYS_SINCE,
    "MinDomainsInPodTopologySpread": MIN_DOMAINS_SINCE,
}


class Severity(str, Enum):
    """How much a finding weighs; by default only an error fails a run."""

    ERROR = "error"
    WARNING = "warning"
    OFF = "off"


class Scope(Enum):
    """What a rule's function is called with, once for each."""

    #: A workload that keeps a number of pods up, and is no singleton.
    REPLICATED = "replicated"
    #: Any workload that keeps a number of pods up, such as a Deployment or a StatefulSet.
    SERVICE = "service"
    #: The same, and DaemonSets.
    WORKLOAD = "workload"
    #: A `Document`, of any kind.
    OBJECT = "object"
    RELEASE = "release"
    #: The list of the releases that are on a cluster together; alternatives get a call each.
    CLUSTER = "cluster"
    #: An `UnusedWaiver`, once the other rules have run.
    WAIVER = "waiver"
    #: A `Change` to an object since the base revision, or else since the baseline.
    CHANGE = "change"
    #: The `LiveCluster`; only in `verify`.
    LIVE = "live"

    def covers(self, workload: Workload) -> bool:
        if self is Scope.REPLICATED:
            return workload.is_replicated
        return self is Scope.WORKLOAD or (
            self is Scope.SERVICE and workload.type is WorkloadType.SCALABLE
        )


class Edit(Record):
    """One change to a field. Missing parents are created."""

    operation: Literal["set", "append", "remove"]
    at: Field
    value: Any = None


class NewObject(Record):
    """An object for a fix to add, next to an existing one."""

    data: Mapping[str, Any]
    beside: Document


#: Changes that belong together: all are made, or none.
Fix = Sequence[Edit | NewObject]


class Harmful(tuple[Edit, ...]):
    """In place of a fix that the manifests show to do harm: no change, and the reason."""

    reason: str

    def __new__(cls, reason: str) -> "Harmful":
        declined = super().__new__(cls)
        declined.reason = reason
        return declined


class Finding(Record):
    """One problem that a rule reports: what will happen, where, and what to change."""

    #: The consequence and then the cause, as one lower-case sentence.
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
    #: The message ends with what `fix` would set, so the text report leaves out the hint.
    message_tells_fix: bool = False
    #: Until it is mended no pod starts, whatever the simulator says of the rest.
    stops_pods: bool = False
    #: It names something that was not judged.
    is_unjudged: bool = False
    #: If the workload does not survive, this is why: to accept it is to accept that.
    is_cause: bool = False
    #: It only says that the workload does not survive, and gives way to any cause.
    is_last_resort: bool = False
    fix: Fix = ()
    #: Other fields that share the fault. Of them all, the one that was set last is pointed at.
    also: Sequence[Field] = ()
    #: What to report of the cluster instead, where several of its workloads have such a finding
    #: with the same `part`. `{workloads}` and `{targets}` in its message stand for their names.
    shared_cause: "Finding | None" = None
    #: The rule that reported it in earlier versions. It keeps that fingerprint, and those waivers.
    formerly: str = ""
    #: The workload whose loss it only passes on. It gives way to a finding that tells of that loss.
    follows_from: Workload | None = None
    #: That workload, too, only falls with one that it needs.
    is_indirect: bool = False

    @property
    def tells_of_a_loss(self) -> bool:
        """Whether it is what reports a workload that does not survive by itself."""
        return self.is_cause or self.stops_pods or self.is_unjudged or self.is_last_resort


class UnusedWaiver(Record):
    """A rule id, in a waiver or in a `reslint/ignore` annotation, that waived nothing."""

    rule_id: str
    at: Field
    #: The objects that it names, in words.
    names: str
    state: Literal["unused", "expired", "no-reason", "unknown-rule", "no-workload"]
    about: Document | Cluster


#: What became of a workload that no target keeps running any more, unless it is simply retired.
#: "closed" is for an entry point that has gone while its workloads stay.
Fate = Literal["switched-off", "moved-out", "unmanaged", "closed"]


class Change(Record):
    """One object, and what is guaranteed of it, in the base revision or the baseline, and now."""

    about: Workload | Document
    before: "Guarantees"
    after: "Guarantees"
    #: The object that this one updates in place. Such a change has no figures.
    applied: Document | None = None
    is_since_baseline: bool = False
    #: Its references to objects that the manifests had, and have no more.
    missing: "Sequence[Reference]" = ()
    #: For a Service or an entry point: the workloads that were behind it, and are not now.
    no_longer_behind: Sequence[str] = ()
    #: For an entry point that does not survive: the backend that it falls with, if that is new.
    new_backend: "Step | None" = None
    fate: Fate | None = None
    #: Its other references that lead to nothing only since the change.
    unresolved: "Sequence[Unresolved]" = ()
    #: The claims that its pods no longer mount, and the new ones that start without data.
    left_claims: Sequence[str] = ()
    empty_claims: Sequence[str] = ()
    #: For a Service: the ports that led to a port which its pods declare, and no longer do.
    undeclared_ports: Sequence[str] = ()
    #: What deploys it deletes an object that cannot be updated, and makes it again.
    is_forced: bool = False

    def lost_guarantees(self) -> "list[LostGuarantee]":
        """Return what the change makes worse."""
        from reslint.simulate.compare import compare

        return compare(self.before, self.after)

    def refused_updates(self, minor: int) -> "Iterable[RefusedUpdate]":
        """Return the immutable fields that it changes, in this minor version of Kubernetes."""
        from reslint.validate.updates import refused_updates

        if not (self.applied and isinstance(self.about, Document)):
            return ()
        return refused_updates(self.applied, self.about, minor, self.is_forced)


class Option(Record):
    """A setting that a rule takes under `rules` in the config."""

    default: Any
    help: str
    #: The values that a string, or each item of a list, may take.
    choices: tuple[str, ...] = ()
    most: int | None = None


class Context:
    """What a rule may consult besides its subject.

    A method whose answer few runs need imports its code when it is called.
    """

    def __init__(
        self,
        release: Release,
        cluster: Cluster,
        options: Mapping[str, Mapping[str, Any]],
        severities: Mapping[str, Severity],
        simulator: "Simulator",
        unread_values: "Callable[[], Sequence[UnreadValue]]" = tuple,
        *,
        active: "Sequence[Rule]" = (),
        keeps_live_replicas: Callable[[Document], bool] = lambda document: False,
        known_to_pass: "KnownToPass" = lambda name, test: (),
    ) -> None:
        self._active, self._known_to_pass = active, known_to_pass
        #: Whether the program that applies an object leaves its count of replicas as it finds it.
        self.keeps_live_replicas = keeps_live_replicas
        self.release = release
        #: Gives the keys about resilience that the release's values set, and its chart never reads.
        self.unread_values = unread_values
        self.cluster = cluster
        self.settings = release.settings
        #: By rule id, its options, the defaults filled in.
        self.options = options
        self.severities = severities
        self.simulator = simulator

    def is_on(self, rule_id: str) -> bool:
        return self.severities.get(rule_id, Severity.OFF) is not Severity.OFF

    def reports(self, rule_id: str) -> bool:
        """Whether a rule is on, and `--select` and `--ignore` leave its findings in."""
        return any(active.id == rule_id for active in self._active)

    def has_feature(self, gate: str) -> bool:
        """Whether a feature gate is on by default in the configured Kubernetes version."""
        return self.settings.minor >= _FEATURES_SINCE[gate]

    def of(self, release: Release) -> "Context":
        """Return the context of one of the releases that a `Scope.CLUSTER` rule is given."""
        return Context(release, self.cluster, self.options, self.severities, self.simulator)

    def eligible_nodes(self, workload: Workload, cluster: Cluster | None = None) -> EligibleNodes:
        """Return the nodes that a workload's node selection and tolerations leave it."""
        return eligible_nodes(workload.pod, cluster or self.cluster)

    def nodes_matching(self, selection: NodeSelection) -> EligibleNodes:
        """Return the nodes that a node selection leaves a pod with no toleration."""
        return nodes_matching(selection, (), self.cluster)

    @property
    def quorums(self) -> "Quorums":
        from reslint.simulate.quorum import Quorums

        return Quorums(self.simulator, self.release)

    def program(self, workload: Workload) -> "Program":
        from reslint.model.programs.stateful import Program

        return Program(workload, self.release.inventory)

    def pre_stop_seconds(self, workload: Workload, container: "Container") -> float:
        """Return how long a container's preStop hook is sure to sleep."""
        from reslint.model.programs.pre_stop import pre_stop_seconds
        from reslint.model.programs.process import Process

        return pre_stop_seconds(Process(workload, container, self.release.inventory))

    def vault_gaps(self, workload: Workload) -> "MissingVaultSettings | None":
        """Return the settings that Vault lacks; None if the workload is not Vault on Raft."""
        if workload.quorum is None or workload.quorum.system != VAULT:
            return None
        from reslint.model.quorum.hashicorp import missing_vault_settings

        return missing_vault_settings(workload, self.release.inventory)

    def refusals(self, document: Document) -> "Iterator[Refusal]":
        """Return each reason for which the API server would refuse an object."""
        if document in self._valid_objects:
            return iter(())
        from reslint.validate import refusals

        return refusals(document, self.settings.kubernetes)

    @cached_property
    def _valid_objects(self) -> Collection[Document]:
        version = self.settings.kubernetes

        def is_valid(document: Document) -> bool:
            from reslint.validate import refusals

            with suppress(Exception):  # A crash is reported when that object's turn comes.
                return not any(refusals(document, version))
            return False

        return self._known_to_pass(f"valid on {version}", is_valid)

    def sign_of_pods(self, document: Document) -> Field | None:
        """Return the field by which a custom resource of an unknown kind seems to run pods."""
        from reslint.validate import is_built_in

        if is_built_in(document) or self.release.kinds.describe(document):
            return None
        from reslint.model.kinds.undescribed import sign_of_pods

        return sign_of_pods(document)


class Validation(Record):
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


class Admission(Record):
    """A rule as CEL, for one config."""

    #: There are none where the rule cannot fire on this cluster.
    validations: Sequence[Validation] = ()
    #: What the rule reports that these do not, and why.
    gap: str = ""
    #: They judge PodDisruptionBudgets, rather than Deployments and StatefulSets.
    on_budgets: bool = False


class rule(Struct, eq=False):
    """A decorator that makes a `Rule` of `check(subject)` or `check(subject, context)`.

    The rule's explanation is the function's docstring, else the module's.
    """

    id: str
    severity: Severity = Severity.ERROR
    scope: Scope = Scope.SERVICE
    #: The heading that it is listed under. That of a built-in rule follows from its folder.
    group: str = "Other"
    options: Mapping[str, Option] = field(default_factory=dict)
    #: Without it the rule stays in CI. The context's release has only `cluster.objects`.
    admission: Callable[[Context], Admission] | None = None
    #: Why it has no `admission`, for the header of `reslint policy`.
    ci_only: str = ""
    #: Whether its CEL refuses this PodDisruptionBudget, so that a waiver of it is not stale.
    refuses_budget: Callable[[Budget], bool] | None = None
    #: It has a finding for each container, and the text report folds those of one workload.
    per_container: bool = False
    #: It finds what was not judged, or what stops pods, so every command runs it, selected or not.
    bears_on_verdict: bool = False
    #: It can forbid a drain, so `verify --without` runs it whatever `--select` names.
    answers_a_drain: bool = False
    #: Stored baselines hold its findings as warnings, and still accept them.
    was_a_warning: bool = False
    #: Where a workload cannot have all its fixes, `fix` gives up the lowest priority first.
    fix_priority: int = 0
    #: Its fix needs a value that is never guessed; this says how the user gives it.
    fix_needs: str = ""
    #: An object that environments share gets its finding only if every one of them has it.
    needs_all_environments: bool = False
    #: A workload with one of these facts gets no finding from it.
    exempt: Collection[WorkloadFact] = ()

    def __call__(self, function: Callable[..., Iterable[Finding] | None]) -> "Rule":
        takes_context = function.__code__.co_argcount > 1
        return Rule(
            **asdict(self),
            check=function if takes_context else lambda subject, _: function(subject),
            docstring=function.__doc__ or function.__globals__.get("__doc__") or self.id,
            module=function.__module__,
        )


class Rule(rule, kw_only=True):
    """A check, with all that `@rule` declares of it."""

    check: Callable[[Any, Context], Iterable[Finding] | None]
    docstring: str
    #: The module that defines it.
    module: str

    @property
    def doc(self) -> str:
        """The first paragraph says when it fires; `Why:`, `Bad:` and `Good:` follow."""
        return cleandoc(self.docstring)

    @property
    def summary(self) -> str:
        return " ".join(self.doc.strip().partition("\n\n")[0].split())

    def exempts(self, workload: Workload) -> bool:
        return self.id in workload.kind_exempt or not workload.facts.isdisjoint(self.exempt)

    def at_admission(self, in_cel: Callable[[Context], Admission]) -> None:
        """Set `admission` as a decorator, so that a rule's CEL can stand below its check."""
        self.admission = in_cel
