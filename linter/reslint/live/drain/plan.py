"""The answer of `verify --without`: what stands in the way of a drain, and what it costs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from msgspec import Struct

from reslint.live.drain.budgets import LiveBudget
from reslint.live.drain.copies import DataShortage
from reslint.live.drain.logs import LostVoters
from reslint.live.drain.unknowns import OpenQuestion
from reslint.live.drain.victims import PreemptedPods
from reslint.live.placement import Placement
from reslint.live.snapshot import LiveNode, LivePod
from reslint.live.votes import Votes
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field
from reslint.simulate.scheduling.eviction import EvictionRefusal

RefusalCause = (
    Literal["ownerless", "orphaned", "webhook", "webhook-evicted", "no-replacement"]
    | EvictionRefusal
)


class RefusedEviction(NamedTuple):
    """Pods of one workload that the drain cannot evict."""

    cause: RefusalCause
    pods: list[LivePod]
    about: Workload | Document
    budgets: Sequence[LiveBudget]
    #: For `no-replacement`, why the replacement does not start. For a webhook, its name.
    obstacle: str
    #: An operator will change the budget once the drain starts.
    is_lifted: bool


class DrainOutage(NamedTuple):
    """A workload that the drain leaves with no ready pod, or fewer than it needs."""

    placement: Placement
    left: int
    needed: int
    #: What keeps it down until the node returns; empty if a replacement starts.
    obstacle: str = ""
    #: The node's return does not end it either.
    is_permanent: bool = False
    #: Set where its store's data lacks pods, whatever the workload itself has left.
    shortage: DataShortage | None = None

    @property
    def is_expected(self) -> bool:
        """One pod cannot move without a pause."""
        placement = self.placement
        is_needed = placement.is_replicated or placement.workload.pods_needed or self.shortage
        return not (is_needed or self.obstacle)


class PendingReplacements(NamedTuple):
    """A workload with replacements that do not start."""

    placement: Placement
    pods: int
    obstacle: str
    #: The node's return does not start them either.
    is_permanent: bool


class DrainPlan(Struct):
    """What `kubectl drain` would do to one node: the answer of `verify --without`."""

    node: LiveNode
    #: The pods that it would evict.
    pods: list[LivePod]
    refusals: list[RefusedEviction]
    outages: list[DrainOutage]
    pending: list[PendingReplacements]
    #: The quorums that it costs their majority, assumed ones included.
    lost_quorums: list[Votes]
    #: What the snapshot does not tell.
    unknowns: list[OpenQuestion]
    #: The replacements that evict other pods, each with what it belongs to.
    preemptions: Sequence[tuple[Workload | Document, Field, PreemptedPods]] = ()
    #: With `--retire`, the pods whose replacements are sure to start.
    movable: Collection[LivePod] = ()
    #: No other control-plane node is Ready, though etcd keeps its majority.
    takes_last_api_server: bool = False
    #: Of the quorums that keep their majority.
    lost_voters: Sequence[LostVoters] = ()

    @property
    def is_safe(self) -> bool:
        is_open = any(question.is_decisive for question in self.unknowns)
        return not (self.lost_quorums or is_open or self.is_surely_unsafe)

    @property
    def blockers(self) -> set[Workload | Document]:
        """The workloads and the ownerless pods that make the drain unsafe, majorities aside."""
        return {
            *(refusal.about for refusal in self.refusals if not refusal.is_lifted),
            *(outage.placement.workload for outage in self.outages if not outage.is_expected),
            *(about for about, _, preempted in self.preemptions if preempted.harm),
            *(
                lost.votes.placements[0].workload
                for lost in self.lost_voters
                if lost.stops_the_drain
            ),
        }

    @property
    def is_surely_unsafe(self) -> bool:
        costs_a_majority = not all(votes.is_assumed for votes in self.lost_quorums)
        return bool(self.blockers) or costs_a_majority or self.takes_last_api_server

    def within(self, namespace: str) -> DrainPlan:
        return DrainPlan(
            self.node,
            [pod for pod in self.pods if pod.namespace == namespace],
            [refusal for refusal in self.refusals if refusal.pods[0].namespace == namespace],
            [outage for outage in self.outages if outage.placement.workload.namespace == namespace],
            [stuck for stuck in self.pending if stuck.placement.workload.namespace == namespace],
            [votes for votes in self.lost_quorums if not votes.is_outside(namespace)],
            [question for question in self.unknowns if question.namespace == namespace],
            [entry for entry in self.preemptions if entry[-1].concerns(namespace)],
            self.movable,
            self.takes_last_api_server,
            [lost for lost in self.lost_voters if not lost.votes.is_outside(namespace)],
        )
