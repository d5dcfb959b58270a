"""A set of like pods, and everything in its release that bears on them."""

from collections.abc import Mapping
from enum import Enum
from typing import Literal

from msgspec import Struct, field

from reslint.model.kube.int_or_percent import IntOrPercent
from reslint.model.kube.pod import KindAdvice, Pod
from reslint.model.kube.strategy import Strategy
from reslint.model.majority import failures_tolerated, majority_of
from reslint.model.workloads.pvcs import Claim
from reslint.read.document import Document, Field
from reslint.record import Record, replace
from reslint.selector import Selector

#: The built-in controller that a workload's pods behave as if they had.
Controller = Literal["Deployment", "StatefulSet", "ReplicaSet", "DaemonSet", "Job", "Pod"]


class WorkloadType(Enum):
    """How a workload's pods are kept running."""

    #: Keeps a number of pods up, and gets the whole checklist.
    SCALABLE = "scalable"
    #: One pod on each node.
    DAEMON_SET = "daemon-set"
    #: A Pod without a controller. It is not judged, but it stands among those that are.
    BARE_POD = "bare-pod"
    #: Jobs, passing hooks, tests and other pods that run to an end.
    TASK = "task"


class WorkloadFact(Enum):
    """Something about a workload that makes some advice wrong. See `Rule.exempt`."""

    #: Its pods are only some of a quorum's voters; other workloads hold the rest.
    QUORUM_PART = "quorum-part"
    #: Its pods may be voters, but not all of their configuration could be understood.
    POSSIBLE_QUORUM = "possible-quorum"
    #: Each pod holds data that no other has, or that cannot be written without it.
    NEEDS_EVERY_POD = "needs-every-pod"
    #: A PodDisruptionBudget selects some of its pods by their role or their name.
    PDB_BY_ROLE = "pdb-by-role"
    #: It is held to one zone on purpose: like workloads serve its Service from other zones.
    ZONE_GROUP_MEMBER = "zone-group-member"


class Unsupported(Record):
    """Something that bears on survival and could not be judged."""

    at: Field
    message: str
    #: How to settle it.
    hint: str
    #: False where it bears only on drains, or on nothing: the verdict then stands.
    bears_on_a_loss: bool = True


def quorum_title(system: str) -> str:
    """Return what a sentence calls a quorum. Of one that is only declared, no name is known."""
    return "the quorum" if system == "declared" else system


class Quorum(Record):
    """A set of voters that works only while a majority of them is up."""

    #: `etcd`, `Vault Raft`, ...
    system: str
    #: As configured: the majority is of these, whether or not each has a pod.
    voters: int
    #: Why we take the pods for voters, in words for the report.
    evidence: str
    at: Field
    #: The votes that it is configured to wait for, where it has such a setting.
    threshold: int = 0
    #: The voters that its member list names, and for which no pod runs.
    absent: int = 0
    #: The voters' hosts, where a list names them.
    members: tuple[str, ...] = ()
    #: Its list only starts it, and members may have been added since.
    can_grow: bool = False
    #: Where several workloads hold its voters: all of them.
    parts: "tuple[Workload, ...]" = ()
    #: Where it needs other than a plain majority: the pods that can do, if the right ones are left.
    fewest: int = 0
    #: The pods that are sure to do after a loss in several zones, where that takes more.
    needed_across_zones: int = 0
    #: A new pod does not become a member by itself.
    is_fixed: bool = False
    #: Of a custom resource's pods, those that are arbiters, or replicas of a shard.
    auxiliary: int = 0

    def run_by(self, pods: int) -> "Quorum":
        """With the voters that follow from its list, if it has one, and from this many pods."""
        listed = len(self.members)
        voters = max(listed, pods) if self.can_grow or not listed else listed
        return replace(self, voters=voters, absent=max(voters - pods, 0))

    @property
    def title(self) -> str:
        return quorum_title(self.system)

    @property
    def running(self) -> int:
        return self.voters - self.absent

    @property
    def majority(self) -> int:
        return majority_of(self.voters, self.threshold)

    @property
    def tolerates(self) -> int:
        """How many voters may fail."""
        return failures_tolerated(self.voters, self.running, self.threshold)

    @property
    def requirement(self) -> str:
        if self.fewest:
            return f"it is sure to work with {self.majority}"
        return f"a majority takes {self.majority}"


class StoreFault(Record):
    """A mistake in how a data store is set up. The rule that reports its `kind` words it."""

    kind: str
    system: str
    at: Field
    #: The setting, volume or Service at fault, in words. It quotes no Secret.
    detail: str = ""
    #: For peers that are `hidden`: clients have another Service.
    has_client_service: bool = False
    #: Of the workloads that share the fault, the one with which it is reported.
    told_with: "Workload | None" = None


class DataCopies(Record):
    """Data that is dealt out to the pods in a few copies, so that only some of them may be lost."""

    #: In all the workloads that hold it.
    pods: int
    #: How many of those may be lost.
    spare: int
    at: Field
    #: Why no more may, and how to change that, in words for the report.
    cause: str
    hint: str

    def needed_of(self, pods: int) -> int:
        """Of some of the pods, which get their share of the spare ones."""
        return max(pods - self.spare * pods // self.pods, 1)


class ZoneGroup(Record):
    """Like workloads behind one Service, each held to a zone. They are judged together."""

    #: The name of that Service; empty for the nodes of one data store.
    service: str
    members: tuple["Workload", ...]
    #: The zone of each member.
    zones: tuple[str, ...]
    #: How many of the members must keep a pod.
    members_needed: int

    @property
    def pods_needed(self) -> int:
        """What a member declares is asked of them all together."""
        pods, copies = sum(member.floor for member in self.members), self.members[0].data_copies
        declared = (member.pods_needed or 1 for member in self.members)
        return max(copies.needed_of(pods) if copies else 1, *declared)


class Autoscaler(Record):
    """A HorizontalPodAutoscaler, a KEDA ScaledObject or a cluster-proportional-autoscaler."""

    document: Document
    target_kind: str
    target_name: str
    target_at: Field
    minimum: int
    minimum_at: Field
    maximum: int | None
    maximum_at: Field
    #: Where its target lives; empty for its own namespace.
    target_namespace: str = ""
    #: How to raise the minimum, where `minimum_at` is no plain number to be set.
    advice: str = ""
    #: Why its bounds are unknown. It then leaves its target's count as written.
    unsupported: Unsupported | None = None
    #: The API version in which it looks for its target; empty where it names none.
    target_api: str = ""

    def can_scale(self, target: Document) -> bool:
        """The controller finds its target by group and kind, whatever the version."""
        group = self.target_api.rpartition("/")[0]
        is_legacy = not group and target.group.endswith(".openshift.io")
        # A group without a dot may be a removed API, which is `invalid-manifest`'s to report.
        is_built_in = "." not in target.group and group in ("apps", target.group)
        return not self.target_api or group == target.group or is_legacy or is_built_in

    def __str__(self) -> str:
        return f"{self.document.kind} {self.document.name}"


class Webhook(Record):
    """One admission webhook, or a CustomResourceDefinition's conversion webhook."""

    name: str
    #: Its entry in `webhooks`, or a CRD's `conversion`; Kyverno's container.
    at: Field
    fails_open: bool
    #: `clientConfig.service`; absent for a webhook that is called by URL.
    service: Field
    is_conversion: bool = False
    #: Registered by its own pods as they start, so no manifest shows its rules.
    is_registered_at_run_time: bool = False


class DeclaredCall(Record):
    """A Service that the user says a workload needs, or can do without."""

    #: `name` or `namespace/name`, as written.
    name: str
    required: bool
    at: Field


class Budget(Struct, eq=False):
    """A PodDisruptionBudget, counted as the disruption controller counts it."""

    document: Document
    name: str
    selector: Selector | None
    min_available: IntOrPercent | None
    max_unavailable: IntOrPercent | None
    #: The field that sets its limit, or would.
    at: Field
    #: Made by an operator, which knows when a pod may go.
    is_from_operator: bool = False
    #: The operator lifts it once it has moved the pod's duties elsewhere.
    is_lifted_for_drains: bool = False
    #: The running workloads whose pods it covers.
    workloads: "tuple[Workload, ...]" = ()
    #: The pods of those that have a count, each at its floor and at one pod or more.
    pods: int = 0
    #: A DaemonSet among them. It has no scale, so only a plain `minAvailable` can be worked out.
    daemon: "Workload | None" = None
    #: A Job or CronJob whose pods it selects. That has no scale either, and finished pods count.
    job: "Workload | None" = None
    #: These add to its healthy pods, though no count expects them.
    daemon_pods: int = 0
    bare_pods: int = 0
    #: The tasks that it selects, whose pods are healthy while they run.
    tasks: "tuple[Workload, ...]" = ()

    @property
    def most_healthy(self) -> int:
        """Its healthy pods while every task runs."""
        return self.pods + self.daemon_pods + self.bare_pods + sum(t.floor for t in self.tasks)

    def allowed(self, expected: int | None = None, healthy: int | None = None) -> int:
        """The evictions allowed at once; by default at the floor, with all pods ready."""
        expected = self.pods if expected is None else expected
        healthy = expected + self.daemon_pods + self.bare_pods if healthy is None else healthy
        desired = self.desired_healthy(expected)
        return 0 if desired is None else disruptions_allowed(healthy, desired)

    def desired_healthy(self, expected: int) -> int | None:
        """None where the disruption controller cannot compute it, and allows no eviction."""
        if self.needs_scale and (self.unscaled is not None or not expected):
            return None
        if self.max_unavailable is not None:
            return max(expected - self.max_unavailable.of(expected, round_up=True), 0)
        minimum = self.min_available
        return None if minimum is None else minimum.of(expected, round_up=True)

    @property
    def unscaled(self) -> "Workload | None":
        """A workload with no count, for which the disruption controller allows no eviction."""
        return self.daemon or self.job

    @property
    def needs_scale(self) -> bool:
        return self.min_available is None or self.min_available.is_percent

    @property
    def limit(self) -> str:
        if self.max_unavailable is not None:
            return f"maxUnavailable: {self.max_unavailable}"
        return "no limit" if self.min_available is None else f"minAvailable: {self.min_available}"


class Workload(Struct, eq=False):
    """The like pods that one object runs. It is filled in while its release is built."""

    document: Document
    namespace: str
    name: str
    type: WorkloadType
    controller: Controller
    pod: Pod
    #: Its own selector, if it has one.
    selector: Selector | None
    #: None where a change of template replaces no pod.
    strategy: Strategy | None
    #: The field that holds, or would hold, the declared count.
    replicas_at: Field
    #: The lowest count that it can run at, and the field that decides it. For a task that
    #: `may_be_running`, the pods that it runs at once.
    floor: int
    floor_at: Field
    #: The highest count; None if it has no bound.
    ceiling: int | None
    #: Which pods these are, where one object runs several sets of them: `mon`, `mgr`.
    component: str | None = None
    #: A task of which anything from no pod to `floor` pods may be running.
    may_be_running: bool = False
    #: Of the `autoscalers` that name it, the one with the lowest minimum.
    autoscaler: Autoscaler | None = None
    autoscalers: tuple[Autoscaler, ...] = ()
    budgets: tuple[Budget, ...] = ()
    #: Those that select its pods and do not count, as they are named for another environment.
    foreign_budgets: tuple[Budget, ...] = ()
    #: The budget that its operator keeps; once joined, it is among `budgets`.
    operator_budget: Budget | None = None
    claims: tuple[Claim, ...] = ()
    webhooks: tuple[Webhook, ...] = ()
    quorum: Quorum | None = None
    store_faults: tuple[StoreFault, ...] = ()
    zone_group: ZoneGroup | None = None
    #: The Services to whose selector its controller adds the label of one of its revisions.
    narrowed_services: tuple[str, ...] = ()
    #: The name of its quorum, where other objects of its kind may add voters to it.
    votes_in: str = ""
    #: A primary and its standbys, run by an operator.
    is_operated_database: bool = False
    #: The reason why it is meant to be one pod.
    singleton: str | None = None
    pods_needed: int | None = None
    data_copies: DataCopies | None = None
    #: The same where the lost pods need not share a zone, data with no spare copy included.
    copies_in_any_zones: DataCopies | None = None
    #: Equal for the workloads whose pods do the same job in one data store.
    store_role: tuple[object, ...] = ()
    #: In rising order of precedence. `Release.calls` has what they lead to.
    declared_calls: tuple[DeclaredCall, ...] = ()
    unsupported: tuple[Unsupported, ...] = ()
    #: Why its namespace lets none of its pods be created, if it does not.
    refusal: Unsupported | None = None
    facts: frozenset[WorkloadFact] = frozenset()
    #: The `advice` and `exempt` of its kind's description, which name rules by id.
    advice: Mapping[str, KindAdvice] = field(default_factory=dict)
    kind_exempt: frozenset[str] = frozenset()

    @property
    def kind(self) -> str:
        return self.document.kind

    @property
    def full_name(self) -> tuple[str, str, str, str | None]:
        """What tells it from the other workloads of its release."""
        return self.kind, self.namespace, self.name, self.component

    @property
    def definition(self) -> tuple[Document, str | None]:
        """Its object and component, which are the same in each environment that shares it."""
        return self.document, self.component

    @property
    def floor_with_group(self) -> int:
        """Its `floor`, with those of the other members of its `zone_group`."""
        group = self.zone_group
        return sum(member.floor for member in group.members) if group else self.floor

    @property
    def is_switched_off(self) -> bool:
        return self.ceiling == 0

    @property
    def keeps_running(self) -> bool:
        """Whether it has pods at all times."""
        return self.type is not WorkloadType.TASK and self.ceiling != 0

    @property
    def takes_room(self) -> bool:
        """Whether it has pods, at least at times, that take resources and that other pods count."""
        return self.may_be_running or self.keeps_running

    @property
    def replaces_lost_pods(self) -> bool:
        """Whether its controller creates a pod for one that is Terminating on a dead node."""
        return self.controller in ("Deployment", "ReplicaSet", "Job")

    @property
    def is_replicated(self) -> bool:
        """Whether the replica, spread, anti-affinity and budget rules apply."""
        return self.type is WorkloadType.SCALABLE and self.singleton is None

    def add_unsupported(
        self, at: Field, message: str, hint: str, *, bears_on_a_loss: bool = True
    ) -> None:
        self.unsupported += (Unsupported(at, message, hint, bears_on_a_loss),)

    def __repr__(self) -> str:
        return f"<{self}>"

    def __str__(self) -> str:
        return f"{self.kind} {self.name}" + (f" ({self.component})" if self.component else "")


def disruptions_allowed(current_healthy: int, desired_healthy: int) -> int:
    return max(current_healthy - desired_healthy, 0)
