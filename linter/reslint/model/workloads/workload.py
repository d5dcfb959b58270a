"""A set of like pods, and everything in its release that bears on them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from reslint.model.kube.pod import Pod
from reslint.model.kube.selector import Selector
from reslint.model.kube.strategy import Strategy
from reslint.model.majority import failures_tolerated, majority_of
from reslint.read.document import Document, Field

if TYPE_CHECKING:
    from reslint.model.workloads.autoscalers import Autoscaler
    from reslint.model.workloads.pdbs import Budget
    from reslint.model.workloads.pvcs import Claim
    from reslint.model.workloads.webhooks import Webhook

#: The built-in controller that a workload's pods behave as if they had.
Controller = Literal["Deployment", "StatefulSet", "ReplicaSet", "DaemonSet", "Job", "Pod"]


class WorkloadType(Enum):
    #: Keeps a number of pods up, and gets the whole checklist.
    SCALABLE = "scalable"
    #: One pod on each node.
    DAEMON_SET = "daemon-set"
    #: A Pod without a controller. It is not judged, but it stands among those that are.
    BARE_POD = "bare-pod"
    #: Jobs, hooks, tests and other pods that run to an end.
    TASK = "task"


class WorkloadFact(Enum):
    """Something about a workload that makes some advice wrong. See `Rule.exempt`."""

    #: Its pods are only some of a quorum's voters; other workloads hold the rest.
    QUORUM_PART = "quorum-part"
    #: Its pods may be voters, but not all of their configuration could be understood.
    POSSIBLE_QUORUM = "possible-quorum"
    #: A PodDisruptionBudget selects some of its pods by their role, such as the primary.
    PDB_BY_ROLE = "pdb-by-role"


class Unsupported(NamedTuple):
    """Something that bears on survival and could not be judged."""

    at: Field
    message: str
    #: How to settle it.
    hint: str
    #: False where it leaves only drains, or nothing, in doubt: the verdict then stands.
    bears_on_a_loss: bool = True


class KindAdvice(NamedTuple):
    """What to change in this kind of object, where a rule's own hint and fix would be wrong."""

    hint: str
    #: The field that the fix sets to `value`; None where there is no fix.
    at: Field | None = None
    value: Any = None


class Quorum(NamedTuple):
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
    parts: tuple[Workload, ...] = ()

    def run_by(self, pods: int) -> Quorum:
        """With the voters that follow from its list, if it has one, and from this many pods."""
        listed = len(self.members)
        voters = max(listed, pods) if self.can_grow or not listed else listed
        return self._replace(voters=voters, absent=max(voters - pods, 0))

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


@dataclass(slots=True, eq=False)
class Workload:
    """Filled in while its release is built, and only read after that."""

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
    #: The lowest count that it can run at, and the field that decides it.
    floor: int
    floor_at: Field
    #: The highest count; None if it has no bound.
    ceiling: int | None
    #: Which pods these are, where one object runs several sets of them: `mon`, `mgr`.
    component: str | None = None
    autoscaler: Autoscaler | None = None
    budgets: tuple[Budget, ...] = ()
    #: The budget that its operator keeps; once joined, it is among `budgets`.
    operator_budget: Budget | None = None
    claims: tuple[Claim, ...] = ()
    webhooks: tuple[Webhook, ...] = ()
    quorum: Quorum | None = None
    #: The name of its quorum, where other objects of its kind may add voters to it.
    votes_in: str = ""
    #: A primary and its standbys, run by an operator.
    is_operated_database: bool = False
    #: The reason why it is meant to be one pod.
    singleton: str | None = None
    pods_needed: int | None = None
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
        """Copies of a workload in several folders share it, and never run together."""
        return self.kind, self.namespace, self.name, self.component

    @property
    def is_switched_off(self) -> bool:
        return self.ceiling == 0

    @property
    def keeps_running(self) -> bool:
        """Whether it has pods that take room, and that other pods and budgets count."""
        return self.type is not WorkloadType.TASK and self.ceiling != 0

    @property
    def is_replicated(self) -> bool:
        """Whether the replica, spread, anti-affinity and budget rules apply."""
        return self.type is WorkloadType.SCALABLE and self.singleton is None

    def __str__(self) -> str:
        return f"{self.kind} {self.name}" + (f" ({self.component})" if self.component else "")
