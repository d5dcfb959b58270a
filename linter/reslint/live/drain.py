"""Plays `kubectl drain` on one node of a snapshot."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from reslint.live.budgets import LiveBudget, budgets_on
from reslint.live.creation import PodCreation, earlier_pod_that_is_down, ordinal
from reslint.live.placement import WorkloadPlacement
from reslint.live.replacement import Rescheduler
from reslint.live.snapshot import LiveNode, LivePod, Snapshot
from reslint.live.unknowns import OpenQuestion, Unknown, of_a_replacement, of_the_snapshot
from reslint.live.votes import Votes
from reslint.live.webhooks import ServedWebhook, Webhooks
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field
from reslint.simulate.scheduling.eviction import EvictionRefusal, eviction_refusal

RefusalCause = Literal["ownerless", "orphaned", "webhook", "no-replacement"] | EvictionRefusal


class RefusedEviction(NamedTuple):
    """Pods of one workload that the drain cannot evict."""

    cause: RefusalCause
    pods: list[LivePod]
    about: Workload | Document
    budgets: Sequence[LiveBudget]
    #: For `no-replacement`: what stands in the way of the one that the budget waits for.
    #: For `webhook`: its name.
    obstacle: str
    #: An operator will change the budget once the drain starts.
    is_lifted: bool


class Outage(NamedTuple):
    """A workload that the drain leaves with no ready pod, or fewer than it needs."""

    placement: WorkloadPlacement
    left: int
    #: What keeps it down until the node returns; empty if a replacement starts.
    obstacle: str = ""
    #: The node's return does not end it either.
    is_permanent: bool = False

    @property
    def is_expected(self) -> bool:
        """One pod cannot move without a pause."""
        placement = self.placement
        return not (placement.is_replicated or placement.workload.pods_needed or self.obstacle)


class PendingReplacements(NamedTuple):
    """A workload with replacements that do not start."""

    placement: WorkloadPlacement
    pods: int
    obstacle: str
    #: The node's return does not start them either.
    is_permanent: bool


@dataclass
class DrainPlan:
    node: LiveNode
    #: Those that it would evict.
    pods: list[LivePod]
    refusals: list[RefusedEviction]
    outages: list[Outage]
    pending: list[PendingReplacements]
    #: The quorums that it costs their majority, supposed ones included.
    lost_quorums: list[Votes]
    #: What the snapshot does not tell.
    unknowns: list[OpenQuestion]

    @property
    def is_safe(self) -> bool:
        is_open = any(question.is_decisive for question in self.unknowns)
        return not (self.lost_quorums or is_open or self.is_surely_unsafe)

    @property
    def obstructed(self) -> set[Workload | Document]:
        """What stands in the way, but for quorums."""
        return {refusal.about for refusal in self.refusals if not refusal.is_lifted} | {
            outage.placement.workload for outage in self.outages if not outage.is_expected
        }

    @property
    def is_surely_unsafe(self) -> bool:
        return bool(self.obstructed) or not all(votes.is_assumed for votes in self.lost_quorums)

    def within(self, namespace: str) -> DrainPlan:
        return DrainPlan(
            self.node,
            [pod for pod in self.pods if pod.namespace == namespace],
            [one for one in self.refusals if one.pods[0].namespace == namespace],
            [one for one in self.outages if one.placement.workload.namespace == namespace],
            [one for one in self.pending if one.placement.workload.namespace == namespace],
            [votes for votes in self.lost_quorums if votes.namespace in (None, namespace)],
            [question for question in self.unknowns if question.namespace == namespace],
        )


def plan_drain(
    node: LiveNode,
    snapshot: Snapshot,
    placements: Sequence[WorkloadPlacement],
    quorums: Sequence[Votes],
) -> DrainPlan:
    """Played as if all that is unknown went well, and again as if it went badly."""
    owners = {pod: placement for placement in placements for pod in placement.pods}
    creation = PodCreation(snapshot)
    play = _Play(node, snapshot, owners, creation)
    drain = _played(play, quorums)
    doubted = play.doubted()
    badly = _Play(node, snapshot, owners, creation, doubted) if doubted else play
    worst = _played(badly, quorums) if doubted else drain
    at_stake = worst.obstructed - drain.obstructed
    # Under one budget, the pods of one workload wait for the replacements of another.
    held = (refusal for refusal in worst.refusals if refusal.about in at_stake)
    awaited = {pod for refusal in held for budget in refusal.budgets for pod in budget.pods}
    if at_stake:  # Others' replacements wait for a webhook's, too.
        awaited.update(pod for served in badly.webhooks_down for pod in served.pods)
    found = [*of_the_snapshot(node, snapshot, placements), *play.unknowns()]
    for pod, causes in doubted.items():
        about, at = play.subject(pod)
        is_decisive = about in at_stake or pod in awaited
        if is_decisive or pod in owners:
            found += [OpenQuestion(about, at, cause, is_decisive) for cause in causes]
    # One cause, one finding.
    first: dict[object, OpenQuestion] = {}
    for question in (question for question in found if question.about not in drain.obstructed):
        first.setdefault((question.about, question.unknown.topic), question)
    drain.unknowns = list(first.values())
    return drain


def _played(play: _Play, quorums: Sequence[Votes]) -> DrainPlan:
    play.run()
    node = play.node
    refusals = list(play.refusals())
    broken = [
        votes
        for votes in quorums
        if votes.without(node.name) < min(votes.majority, votes.gathered)
        and not (votes.expected == 1 and any(part.workload.singleton for part in votes.placements))
    ]
    # One cause, one finding.
    explained = {part for votes in broken if not votes.is_assumed for part in votes.placements}
    voters = {part for votes in quorums for part in votes.placements}
    pending = list(play.stranded())
    lasting = {
        placement: (obstacle, is_permanent)
        for placement, _, obstacle, is_permanent in pending
        if _stands_alone(placement, voters) or (is_permanent and not placement.is_replicated)
    }
    outages = [
        Outage(outage.placement, outage.left, *lasting.get(outage.placement, ("", False)))
        for outage in play.outages()
        if outage.placement not in explained
    ]
    told = {one.about for one in refusals} | {o.placement.workload for o in outages if o.obstacle}
    stranded = [one for one in pending if one.placement.workload not in told]
    return DrainPlan(node, play.pods, refusals, outages, stranded, broken, [])


def _stands_alone(placement: WorkloadPlacement, voters: set[WorkloadPlacement]) -> bool:
    """One pod that nothing stands in for, as Ceph's daemons and a quorum's voters do for theirs."""
    workload = placement.workload
    has_peers = placement in voters or workload.pod.labels.get("app", "").startswith("rook-ceph-")
    return not (placement.is_replicated or has_peers or workload.singleton)


class _Play:
    """Evicts all that the budgets allow at once, then one more for each ready replacement."""

    def __init__(
        self,
        node: LiveNode,
        snapshot: Snapshot,
        placements: Mapping[LivePod, WorkloadPlacement],
        creation: PodCreation,
        doomed: Collection[LivePod] = (),
    ) -> None:
        """`doomed` are the pods that get no replacement, whatever the snapshot shows."""
        self.node = node
        self._snapshot = snapshot
        self._creation = creation
        self._doomed = doomed
        self._placements = placements
        self._scheduler = Rescheduler(snapshot, node)
        here = snapshot.pods_on.get(node.name, ())
        self.pods = sorted((pod for pod in here if not pod.stays_on_its_node), key=ordinal)
        self._budgets: dict[LivePod, list[LiveBudget]] = defaultdict(list)
        for allowance in budgets_on(node.name, snapshot, placements):
            for pod in allowance.pods:
                if pod.node_name == node.name and _is_guarded(pod):
                    self._budgets[pod].append(allowance)
        self._refused: dict[LivePod, RefusalCause] = {
            pod: "orphaned" for pod in here if _lacks_its_daemon_set(pod, snapshot)
        }
        self._webhooks = Webhooks(snapshot)
        #: Those that have no ready pod now, or none from the first evictions on.
        self.webhooks_down: list[ServedWebhook] = []
        self._never_created: set[LivePod] = set()
        self._at_once: list[LivePod] = []
        self._obstacles: dict[LivePod, str] = {}

    def run(self) -> None:
        self._find_webhooks_down()
        waiting: dict[LiveBudget, deque[LivePod]] = defaultdict(deque)
        for pod in self.pods:
            if cause := self._outright_refusal(pod):
                self._refused[pod] = cause
            elif allowance := self._charged_to(pod):
                waiting[allowance].append(pod)
            else:
                self._at_once.append(pod)
        for allowance, pods in waiting.items():
            # kubectl evicts in any order. The worst starts with those that hold the budget up.
            queue = waiting[allowance] = deque(sorted(pods, key=self._would_be_replaced))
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

    def _find_webhooks_down(self) -> None:
        """A webhook that loses every pod returns only if those that are still down let it."""
        down = [served for served in self._webhooks.served if self._may_go_at_once(served.pods)]
        while len(down) != len(self.webhooks_down):
            self.webhooks_down = down
            down = [served for served in down if not any(map(self._would_be_replaced, served.pods))]

    def _may_go_at_once(self, pods: Sequence[LivePod]) -> bool:
        if any(pod not in self.pods or self._outright_refusal(pod) for pod in pods):
            return False
        charges = Counter(filter(None, map(self._charged_to, pods)))
        return all(charged <= allowance.allowed for allowance, charged in charges.items())

    def _outright_refusal(self, pod: LivePod) -> RefusalCause | None:
        if pod.controller is None:
            return "ownerless"
        if self._webhooks.refusing_eviction(pod):
            return "webhook"
        statuses = [budget.status for budget in self._budgets[pod]]
        return eviction_refusal(statuses, is_ready=pod.says_ready)

    def _charged_to(self, pod: LivePod) -> LiveBudget | None:
        return self._budgets[pod][0] if self._budgets[pod] and pod.says_ready else None

    def _is_replaced(self, pod: LivePod) -> bool:
        if pod.is_terminating:
            return False
        if self._refusal_of_replacement(pod):
            self._never_created.add(pod)
        if obstacle := self._never_starts(pod) or self._scheduler.replace(pod):
            self._obstacles[pod] = obstacle
        return obstacle is None

    def _would_be_replaced(self, pod: LivePod) -> bool:
        return not self._never_starts(pod) and self._scheduler.would_fit(pod)

    def _never_starts(self, pod: LivePod) -> str | None:
        if pod in self._doomed:
            return "nothing tells whether it starts"
        if pod not in self._placements:
            return None
        placement = self._placements[pod]
        template = placement.workload.pod.fields.spec
        if template.document.kind != "Pod" and template["nodeName"].text == self.node.name:
            return "its nodeName brings it back to this node"
        if blocker := earlier_pod_that_is_down(pod, placement, self._obstacles):
            return f"its StatefulSet waits for {blocker.name} first"
        return self._refusal_of_replacement(pod)

    def _refusal_of_replacement(self, pod: LivePod) -> str | None:
        if pod not in self._placements:
            return None
        by_webhook = next(self._webhooks.obstacles(pod, self.webhooks_down), None)
        return next(self._creation.obstacles(pod, self._placements[pod]), by_webhook)

    def refusals(self) -> Iterator[RefusedEviction]:
        groups: dict[object, RefusedEviction] = {}
        awaited = {self._charged_to(pod): why for pod, why in self._obstacles.items()}
        for pod, cause in self._refused.items():
            placement, budgets = self._placements.get(pod), self._budgets[pod]
            about = self.subject(pod)[0]
            is_budgets = cause in ("none-allowed", "no-replacement")
            is_lifted = is_budgets and budgets[0].is_lifted(placement, self.node.name)
            obstacle = awaited.get(self._charged_to(pod), "")
            if cause == "webhook" and (webhook := self._webhooks.refusing_eviction(pod)):
                obstacle, budgets = webhook.name, []
            refusal = RefusedEviction(cause, [], about, budgets, obstacle, is_lifted)
            groups.setdefault((cause, about, *budgets), refusal).pods.append(pod)
        yield from groups.values()

    def outages(self) -> Iterator[Outage]:
        """A budget of several workloads may spend all that it allows on any one of them."""
        evicted = (pod for pod in self.pods if pod.is_ready and pod not in self._refused)
        groups = Counter((self._placements.get(pod), self._charged_to(pod)) for pod in evicted)
        gone: Counter[WorkloadPlacement | None] = Counter()
        for (placement, allowance), pods in groups.items():
            gone[placement] += min(pods, allowance.allowed) if allowance else pods
        for placement, lost in gone.items():
            if placement and placement.replicas:
                left = len(placement.ready) - lost
                if left < (placement.workload.pods_needed or 1):
                    yield Outage(placement, left)

    def stranded(self) -> Iterator[PendingReplacements]:
        obstacles: dict[WorkloadPlacement, list[str]] = defaultdict(list)
        for pod, obstacle in self._obstacles.items():
            if pod in self._placements:
                obstacles[self._placements[pod]].append(obstacle)
        for placement, why in obstacles.items():
            is_permanent = not self._never_created.isdisjoint(placement.pods)
            yield PendingReplacements(placement, len(why), why[0], is_permanent)

    def doubted(self) -> dict[LivePod, list[Unknown]]:
        """The pods that were replaced here, and may not be in the cluster."""
        stuck = self._refused.keys() | self._obstacles.keys()
        found = {
            pod: [
                *of_a_replacement(pod, self._placements.get(pod), self._snapshot, self._creation),
                *self._scheduler.unknowns(pod),
                *self._webhooks.unknowns(pod, self.webhooks_down),
            ]
            for pod in self.pods
            if pod not in stuck and not pod.is_terminating
        }
        return {pod: causes for pod, causes in found.items() if causes}

    def unknowns(self) -> Iterator[OpenQuestion]:
        """Those that are about more than one pod's replacement."""
        for pod in self._scheduler.preempting:
            cause = "its replacement has no room, and may preempt pods whatever their budgets"
            yield OpenQuestion(
                *self.subject(pod), Unknown("preemption", cause, "Add a node first.")
            )
        for pod, allowances in self._budgets.items():
            for allowance in allowances if pod in self.pods else ():
                if owner := allowance.unscaled:
                    cause = (
                        f"PodDisruptionBudget {allowance.budget.name} has no current status, "
                        f"and allows nothing if {owner.kind} has no scale"
                    )
                    hint = "Take the snapshot again, with the budgets' status."
                    yield OpenQuestion(*self.subject(pod), Unknown("budget", cause, hint))

    def subject(self, pod: LivePod) -> tuple[Workload | Document, Field]:
        if placement := self._placements.get(pod):
            return placement.workload, placement.at
        return pod.document, pod.document["metadata"]["name"]


def _lacks_its_daemon_set(pod: LivePod, snapshot: Snapshot) -> bool:
    """kubectl looks it up even with --ignore-daemonsets. Only known if others are shown."""
    inventory, owner = snapshot.release.inventory, pod.controller
    if not (owner and owner.kind == "DaemonSet" and inventory.of_kind("DaemonSet", "apps")):
        return False
    found = inventory.find("DaemonSet", pod.namespace, owner.name)
    return found is None or found.group != "apps"


def _is_guarded(pod: LivePod) -> bool:
    """The API server consults no budget for a pod that is Pending or already on its way out."""
    return not pod.is_terminating and pod.document["status"]["phase"].text != "Pending"
