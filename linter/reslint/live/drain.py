"""Plays `kubectl drain` on one node of a snapshot."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reslint.live.allowance import Allowance, allowances_on
from reslint.live.placement import Placement
from reslint.live.replacement import Rescheduler
from reslint.live.snapshot import LivePod, Node, Snapshot
from reslint.live.votes import Votes
from reslint.model.workload import Workload
from reslint.read.document import Document

Cause = Literal["ownerless", "two-budgets", "none-allowed", "unready", "no-replacement"]


class Refusal(NamedTuple):
    """Pods of one workload that the drain cannot evict."""

    cause: Cause
    pods: list[LivePod]
    about: Workload | Document
    allowances: Sequence[Allowance]
    #: For `no-replacement`: what stands in the way of the one that the budget waits for.
    obstacle: str
    #: An operator will change the budget once the drain starts.
    is_lifted: bool


class Outage(NamedTuple):
    """A workload that the drain leaves with no ready pod, or fewer than it needs."""

    placement: Placement
    left: int
    #: What keeps it down until the node returns; empty if a replacement starts.
    obstacle: str = ""

    @property
    def is_expected(self) -> bool:
        """One pod cannot move without a pause."""
        placement = self.placement
        return not (placement.is_replicated or placement.workload.pods_needed or self.obstacle)


class Stranded(NamedTuple):
    """A workload with replacements that stay Pending."""

    placement: Placement
    pods: int
    obstacle: str


@dataclass
class Drain:
    node: Node
    #: Those that it would evict.
    pods: list[LivePod]
    refusals: list[Refusal]
    outages: list[Outage]
    stranded: list[Stranded]
    #: The quorums that it costs their majority, supposed ones included.
    broken: list[Votes]
    #: The workloads whose replacements a scheduler of their own places.
    unmodelled: list[Placement]

    @property
    def is_safe(self) -> bool:
        return not self.broken and not self.is_surely_unsafe

    @property
    def is_surely_unsafe(self) -> bool:
        return not (
            all(votes.is_supposed for votes in self.broken)
            and all(refusal.is_lifted for refusal in self.refusals)
            and all(outage.is_expected for outage in self.outages)
        )

    def within(self, namespace: str) -> Drain:
        return Drain(
            self.node,
            [pod for pod in self.pods if pod.namespace == namespace],
            [one for one in self.refusals if one.pods[0].namespace == namespace],
            [one for one in self.outages if one.placement.workload.namespace == namespace],
            [one for one in self.stranded if one.placement.workload.namespace == namespace],
            [votes for votes in self.broken if votes.namespace in (None, namespace)],
            [one for one in self.unmodelled if one.workload.namespace == namespace],
        )


def plan_drain(
    node: Node, snapshot: Snapshot, placements: Sequence[Placement], quorums: Sequence[Votes]
) -> Drain:
    play = _Play(node, snapshot, {pod: one for one in placements for pod in one.pods})
    play.run()
    refusals = list(play.refusals())
    broken = [
        votes
        for votes in quorums
        if votes.without(node.name) < min(votes.majority, votes.gathered)
        and not (votes.expected == 1 and any(part.workload.singleton for part in votes.placements))
    ]
    # One cause, one finding.
    explained = {part for votes in broken if not votes.is_supposed for part in votes.placements}
    voters = {part for votes in quorums for part in votes.placements}
    pending = list(play.stranded())
    lasting = {
        one.placement: one.obstacle for one in pending if _stands_alone(one.placement, voters)
    }
    outages = [
        outage._replace(obstacle=lasting.get(outage.placement, ""))
        for outage in play.outages()
        if outage.placement not in explained
    ]
    told = {one.about for one in refusals} | {o.placement.workload for o in outages if o.obstacle}
    stranded = [one for one in pending if one.placement.workload not in told]
    return Drain(node, play.pods, refusals, outages, stranded, broken, play.unmodelled())


def _stands_alone(placement: Placement, voters: set[Placement]) -> bool:
    """One pod that nothing stands in for, as Ceph's daemons and a quorum's voters do for theirs."""
    workload = placement.workload
    has_peers = placement in voters or workload.pod.labels.get("app", "").startswith("rook-ceph-")
    return not (placement.is_replicated or has_peers or workload.singleton)


class _Play:
    """Evicts all that the budgets allow at once, then one more for each ready replacement."""

    def __init__(
        self, node: Node, snapshot: Snapshot, placements: Mapping[LivePod, Placement]
    ) -> None:
        self._node = node
        self._placements = placements
        self._scheduler = Rescheduler(snapshot, node)
        self.pods = [p for p in snapshot.pods_on.get(node.name, ()) if not p.stays_on_its_node]
        self._budgets: dict[LivePod, list[Allowance]] = defaultdict(list)
        for allowance in allowances_on(node.name, snapshot, placements):
            for pod in allowance.pods:
                if pod.node_name == node.name and _is_guarded(pod):
                    self._budgets[pod].append(allowance)
        self._refused: dict[LivePod, Cause] = {}
        self._at_once: list[LivePod] = []
        self._obstacles: dict[LivePod, str] = {}

    def run(self) -> None:
        waiting: dict[Allowance, deque[LivePod]] = defaultdict(deque)
        for pod in self.pods:
            if cause := self._outright_refusal(pod):
                self._refused[pod] = cause
            elif allowance := self._charged_to(pod):
                waiting[allowance].append(pod)
            else:
                self._at_once.append(pod)
        for allowance, queue in waiting.items():
            self._at_once += [queue.popleft() for _ in range(min(allowance.allowed, len(queue)))]
        for pod in self._at_once:
            self._scheduler.evict(pod)
        evicted = deque(self._at_once)
        while evicted:
            pod = evicted.popleft()
            allowance = self._charged_to(pod)
            if self._is_replaced(pod) and allowance and waiting[allowance]:
                evicted.append(waiting[allowance].popleft())
                self._scheduler.evict(evicted[-1])
        for queue in waiting.values():
            self._refused |= dict.fromkeys(queue, "no-replacement")

    def _outright_refusal(self, pod: LivePod) -> Cause | None:
        budgets = self._budgets[pod]
        if pod.owner is None and not pod.is_terminating:
            return "ownerless"
        if len(budgets) != 1:
            return "two-budgets" if budgets else None
        if pod.says_ready:
            return None if budgets[0].allowed else "none-allowed"
        return None if budgets[0].lets_unready_pods_go else "unready"

    def _charged_to(self, pod: LivePod) -> Allowance | None:
        return self._budgets[pod][0] if self._budgets[pod] and pod.says_ready else None

    def _is_replaced(self, pod: LivePod) -> bool:
        if pod.is_terminating:
            return False
        if obstacle := self._scheduler.replace(pod):
            self._obstacles[pod] = obstacle
        return obstacle is None

    def refusals(self) -> Iterator[Refusal]:
        groups: dict[object, Refusal] = {}
        awaited = {self._charged_to(pod): why for pod, why in self._obstacles.items()}
        for pod, cause in self._refused.items():
            placement, budgets = self._placements.get(pod), self._budgets[pod]
            about = placement.workload if placement else pod.document
            is_budgets = cause in ("none-allowed", "no-replacement")
            is_lifted = is_budgets and budgets[0].is_lifted(placement, self._node.name)
            obstacle = awaited.get(self._charged_to(pod), "")
            refusal = Refusal(cause, [], about, budgets, obstacle, is_lifted)
            groups.setdefault((cause, about, *budgets), refusal).pods.append(pod)
        yield from groups.values()

    def outages(self) -> Iterator[Outage]:
        gone = Counter(self._placements.get(pod) for pod in self._at_once if pod.is_ready)
        for placement, lost in gone.items():
            if placement and placement.replicas:
                left = len(placement.ready) - lost
                if left < (placement.workload.pods_needed or 1):
                    yield Outage(placement, left)

    def stranded(self) -> Iterator[Stranded]:
        obstacles: dict[Placement, list[str]] = defaultdict(list)
        for pod, obstacle in self._obstacles.items():
            if pod in self._placements:
                obstacles[self._placements[pod]].append(obstacle)
        yield from (Stranded(one, len(why), why[0]) for one, why in obstacles.items())

    def unmodelled(self) -> list[Placement]:
        moved = (p for p in self.pods if p not in self._refused and p not in self._obstacles)
        placements = dict.fromkeys(self._placements.get(pod) for pod in moved)
        return [one for one in placements if one and one.workload.pod.scheduler]


def _is_guarded(pod: LivePod) -> bool:
    """The API server consults no budget for a pod that is Pending or already on its way out."""
    return not pod.is_terminating and pod.document["status"]["phase"].text != "Pending"
