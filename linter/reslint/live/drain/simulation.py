"""Simulates `kubectl drain` on one node of a snapshot."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterator, Sequence

from reslint.live.drain.budgets import LiveBudget
from reslint.live.drain.copies import DataShortage, shared_data
from reslint.live.drain.creation import PodCreation, earlier_pod_that_is_down, ordinal
from reslint.live.drain.logs import LostLog, LostVoters, log_needed_to_rejoin
from reslint.live.drain.plan import (
    DrainOutage,
    DrainPlan,
    PendingReplacements,
    RefusalCause,
    RefusedEviction,
)
from reslint.live.drain.preemption import priority_of
from reslint.live.drain.replacement import Rescheduler
from reslint.live.drain.unknowns import OpenQuestion, Unknown, replacement_unknowns, snapshot_gaps
from reslint.live.drain.victims import PreemptedPods, VictimLosses
from reslint.live.drain.webhooks import ServedWebhook, Webhooks
from reslint.live.placement import Placement
from reslint.live.snapshot import LiveNode, LivePod, Snapshot
from reslint.live.votes import Votes, can_vote
from reslint.model.cluster.control_plane import ControlPlane
from reslint.model.workloads.workload import Workload
from reslint.read.document import Document, Field
from reslint.record import replace
from reslint.simulate.scheduling.eviction import eviction_refusal


def plan_drain(
    node: LiveNode,
    snapshot: Snapshot,
    placements: Sequence[Placement],
    quorums: Sequence[Votes],
    is_for_good: bool = False,
) -> DrainPlan:
    """Simulate the drain as if all that is unknown went well, and again as if it went badly."""
    best = _DrainRun(node, snapshot, placements, failing=())
    plan = best.plan(quorums, is_for_good)
    uncertain = dict(best.uncertain_replacements())
    worst = _DrainRun(node, snapshot, placements, failing=uncertain) if uncertain else best
    worst_plan = worst.plan(quorums, is_for_good)
    at_risk = worst_plan.blockers - plan.blockers
    # Under one budget, the pods of one workload wait for the replacements of another.
    held = (refusal for refusal in worst_plan.refusals if refusal.about in at_risk)
    awaited = {pod for refusal in held for budget in refusal.budgets for pod in budget.pods}
    if at_risk:  # Others' replacements wait for a webhook's, too.
        awaited.update(pod for served in worst.webhooks_down for pod in served.pods)
    questions = [*snapshot_gaps(node, snapshot, placements), *best.open_questions()]
    preemptions = []
    for preempted in best.preempted(quorums):
        subject = best.subject(preempted.preemptor)
        if preempted.harm and not preempted.is_certain:
            cause = f"its replacement fits no node, and may preempt other pods: {preempted.harm}"
            questions.append(
                OpenQuestion(*subject, Unknown("preemption", cause, "Add a node first."))
            )
        elif preempted.victims:
            preemptions.append((*subject, preempted))
    movable = _DrainRun.movable(node, snapshot, placements) if is_for_good else ()
    plan = replace(plan, preemptions=preemptions, movable=movable)
    for pod, unknowns in uncertain.items():
        about, at = best.subject(pod)
        is_decisive = about in at_risk or pod in awaited
        if is_decisive or isinstance(about, Workload):
            questions += [OpenQuestion(about, at, unknown, is_decisive) for unknown in unknowns]
    # One cause, one finding.
    first: dict[object, OpenQuestion] = {}
    for question in (question for question in questions if question.about not in plan.blockers):
        first.setdefault((question.about, question.unknown.topic), question)
    return replace(plan, unknowns=list(first.values()))


class _DrainRun:
    """Evicts all that the budgets allow at once, then one more for each ready replacement."""

    def __init__(
        self,
        node: LiveNode,
        snapshot: Snapshot,
        placements: Sequence[Placement],
        failing: Collection[LivePod],
        ignores_budgets: bool = False,
    ) -> None:
        """`failing` are the pods that get no replacement, whatever the snapshot shows."""
        self._node, self._snapshot, self._failing = node, snapshot, failing
        self._placements = {pod: placement for placement in placements for pod in placement.pods}
        self._ready_now = {placement: len(placement.ready) for placement in placements}
        self._creation = PodCreation(snapshot)
        self._scheduler = Rescheduler(snapshot, node, self._placements)
        self._webhooks = Webhooks(snapshot)
        here = snapshot.pods_on.get(node.name, ())
        self._pods = sorted((pod for pod in here if not pod.stays_on_its_node), key=ordinal)
        self._budgets: dict[LivePod, list[LiveBudget]] = defaultdict(list)
        for budget in () if ignores_budgets else self._scheduler.budgets_on(node.name):
            for pod in budget.pods:
                if pod.node_name == node.name and not _ignores_budgets(pod):
                    self._budgets[pod].append(budget)
        self._refused: dict[LivePod, RefusalCause] = {
            pod: "orphaned" for pod in here if _lacks_its_daemon_set(pod, snapshot)
        }
        #: For each evicted pod whose replacement does not start, why.
        self._obstacles: dict[LivePod, str] = {}
        #: The evicted voters that their quorum will refuse.
        self._emptied: dict[LivePod, LostLog] = {}
        #: The webhooks that have no ready pod now, or none from the first evictions on.
        self.webhooks_down: list[ServedWebhook] = []
        self._find_webhooks_down()
        self._evict()

    @classmethod
    def movable(
        cls, node: LiveNode, snapshot: Snapshot, placements: Sequence[Placement]
    ) -> set[LivePod]:
        """The pods that are sure to start elsewhere, whenever their budgets let them go."""
        run = cls(node, snapshot, placements, failing=(), ignores_budgets=True)
        staying = {*run._refused, *run._obstacles, *dict(run.uncertain_replacements())}
        return {pod for pod in run._pods if not (pod in staying or pod.is_terminating)}

    def _find_webhooks_down(self) -> None:
        """A webhook that loses every pod returns only if those that are still down let it."""
        down = [served for served in self._webhooks.served if self._may_go_at_once(served.pods)]
        while len(down) != len(self.webhooks_down):
            self.webhooks_down = down
            down = [served for served in down if not any(map(self._would_be_replaced, served.pods))]

    def _evict(self) -> None:
        evicted: deque[LivePod] = deque()
        waiting: dict[LiveBudget, list[LivePod]] = defaultdict(list)
        for pod in self._pods:
            if cause := self._refusal_of_eviction(pod):
                self._refused[pod] = cause
            elif budget := self._charged_to(pod):
                waiting[budget].append(pod)
            else:
                evicted.append(pod)
        for budget, pods in waiting.items():
            # kubectl evicts in any order. The worst starts with those that hold the budget up.
            pods.sort(key=self._would_be_replaced)
            evicted += pods[: budget.allowed]
            del pods[: budget.allowed]
        evicted = deque(sorted(evicted, key=self._place_in_queue))
        for pod in evicted:
            self._scheduler.evict(pod)
        while evicted:
            pod = evicted.popleft()
            if pod.is_terminating:
                continue
            obstacle = self._never_starts(pod) or self._scheduler.replace(pod)
            if (log := self._needed_log(pod)) and not (obstacle and log.stays_on_node):
                self._emptied[pod], obstacle = log, obstacle or "it cannot rejoin without its log"
            if obstacle:
                self._obstacles[pod] = obstacle
            elif (budget := self._charged_to(pod)) and waiting[budget]:
                evicted.append(waiting[budget].pop(0))
                self._scheduler.evict(evicted[-1])
        for pods in waiting.values():
            self._refused |= dict.fromkeys(pods, "no-replacement")

    def _place_in_queue(self, pod: LivePod) -> tuple[int, bool]:
        """The higher priority is first. A pod with podAffinity waits for the pods that it needs."""
        follows = any(term.required for term in self._snapshot.spec_of(pod).affinity)
        return -priority_of(pod, self._snapshot), follows

    def _may_go_at_once(self, pods: Sequence[LivePod]) -> bool:
        if any(pod not in self._pods or self._refusal_of_eviction(pod) for pod in pods):
            return False
        charges = Counter(filter(None, map(self._charged_to, pods)))
        return all(charged <= budget.allowed for budget, charged in charges.items())

    def _refusal_of_eviction(self, pod: LivePod) -> RefusalCause | None:
        if pod.controller is None:
            return "ownerless"
        if self._webhooks.refusing_eviction(pod):
            return "webhook"
        statuses = [budget.status for budget in self._budgets[pod]]
        return eviction_refusal(statuses, is_ready=pod.says_ready)

    def _charged_to(self, pod: LivePod) -> LiveBudget | None:
        return self._budgets[pod][0] if self._budgets[pod] and pod.says_ready else None

    def _would_be_replaced(self, pod: LivePod) -> bool:
        is_hindered = self._never_starts(pod) or self._needed_log(pod)
        return not is_hindered and self._scheduler.would_fit(pod)

    def _needed_log(self, pod: LivePod) -> LostLog | None:
        placement = self._placements.get(pod)
        return log_needed_to_rejoin(placement, self._snapshot.inventory) if placement else None

    def _never_starts(self, pod: LivePod) -> str | None:
        if pod in self._failing:
            return "nothing tells whether it starts"
        if (placement := self._placements.get(pod)) is None:
            return None
        template = placement.workload.pod.fields.spec
        if template.document.kind != "Pod" and template["nodeName"].text == self._node.name:
            return "its nodeName brings it back to this node"
        if earlier := earlier_pod_that_is_down(pod, placement, self._obstacles, self._snapshot):
            return f"its StatefulSet waits for {earlier.name} first"
        return self._refusal_of_replacement(pod, placement)

    def _refusal_of_replacement(self, pod: LivePod, placement: Placement) -> str | None:
        by_webhook = next(self._webhooks.obstacles(pod, self.webhooks_down), None)
        return next(self._creation.obstacles(pod, placement), by_webhook)

    def plan(self, quorums: Sequence[Votes], is_for_good: bool) -> DrainPlan:
        """One cause, one finding: a lost quorum hides its outage, and that its Pending pods."""
        lost = [votes for votes in quorums if votes.is_lost_without(self._node.name)]
        explained = {part for votes in lost if not votes.is_assumed for part in votes.placements}
        voters = {part for votes in quorums for part in votes.placements}
        refusals, pending = self._refusals(), self._pending()
        lost_voters = list(self._lost_voters(quorums))
        emptied = {self._placements[pod] for each in lost_voters for pod in each.pods}
        pending = {part: stuck for part, stuck in pending.items() if part not in emptied}
        shortages, outages = dict(self._shortages()), []
        for placement, left in self._ready_pods_left().items():
            shortage = shortages.get(placement)
            outage = DrainOutage(placement, left, placement.pods_needed, shortage=shortage)
            if (left >= outage.needed and not shortage) or placement in explained:
                continue
            if outage.is_expected and placement in emptied:
                continue
            stuck = pending.get(placement)
            if stuck and _stays_down(stuck, is_voter=placement in voters, is_for_good=is_for_good):
                outage = outage._replace(obstacle=stuck.obstacle, is_permanent=stuck.is_permanent)
                del pending[placement]
            outages.append(outage)
        refused = {refusal.about for refusal in refusals}
        others = [stuck for stuck in pending.values() if stuck.placement.workload not in refused]
        plan = DrainPlan(self._node, self._pods, refusals, outages, others, lost, [])
        if not is_for_good:  # `retire` counts them among the members that are lost.
            plan.lost_voters = [each for each in lost_voters if each.votes not in lost]
        cluster = self._snapshot.cluster
        if not any(votes.about is cluster for votes in lost):
            servers = [group for group in ControlPlane.of(cluster).api_servers if group.is_ready]
            plan.takes_last_api_server = servers == [self._node]
        return plan

    def _refusals(self) -> list[RefusedEviction]:
        groups: dict[object, RefusedEviction] = {}
        awaited = {self._charged_to(pod): why for pod, why in self._obstacles.items()}
        for pod, cause in self._refused.items():
            about, budgets = self.subject(pod)[0], self._budgets[pod]
            obstacle = awaited.get(self._charged_to(pod), "")
            if cause == "webhook" and (webhook := self._webhooks.refusing_eviction(pod)):
                obstacle, budgets = webhook.name, []
            refusal = RefusedEviction(cause, [], about, budgets, obstacle, self._is_lifted(pod))
            groups.setdefault((cause, about, *budgets), refusal).pods.append(pod)
        for pod, name in self._racing_a_webhook():
            about = self.subject(pod)[0]
            refusal = RefusedEviction("webhook-evicted", [], about, [], name, False)
            groups.setdefault((refusal.cause, about), refusal).pods.append(pod)
        return list(groups.values())

    def _is_lifted(self, pod: LivePod) -> bool:
        """Whether a budget holds the pod now, and its operator lets it go during the drain."""
        if self._refused.get(pod) not in ("none-allowed", "no-replacement"):
            return False
        return self._budgets[pod][0].is_lifted(self._placements.get(pod), self._node.name)

    def _racing_a_webhook(self) -> Iterator[tuple[LivePod, str]]:
        """The pods whose eviction may come after that of the last pod which answers for it."""
        down = [served for served in self._webhooks.served if self._may_go_at_once(served.pods)]
        for pod in (pod for pod in self._pods if pod not in self._refused):
            for webhook, answering in down:
                if pod not in answering and self._webhooks.covers_eviction(webhook, pod):
                    yield pod, webhook.name
                    break

    def _lost_voters(self, quorums: Sequence[Votes]) -> Iterator[LostVoters]:
        for votes in quorums:
            voters = (pod for part in votes.placements for pod in part.pods if can_vote(pod))
            if not votes.is_assumed and (pods := [pod for pod in voters if pod in self._emptied]):
                yield LostVoters(votes, pods, self._emptied[pods[0]])

    def _shortages(self) -> Iterator[tuple[Placement, DataShortage]]:
        """Each with the first of its store's workloads that loses a pod."""
        for data in shared_data(self._ready_now):
            if shortage := data.shortage(self._most_gone(data.holders), self._node.zone):
                yield next(part for part in data.holders if self._most_gone([part])), shortage

    def _ready_pods_left(self) -> dict[Placement, int]:
        """For each workload that loses a ready pod, the fewest that it has at any time."""
        here = dict.fromkeys(filter(None, map(self._placements.get, self._pods)))
        return {part: len(part.ready) - gone for part in here if (gone := self._most_gone([part]))}

    def _most_gone(self, placements: Sequence[Placement]) -> int:
        """The most ready pods that the drain takes from these workloads at one time.

        A budget that covers others too may spend all that it allows on these.
        """
        charges: Counter[LiveBudget | None] = Counter()
        for part in (part for part in placements if part.replicas):
            for pod in (pod for pod in part.pods if pod in self._pods):
                if pod not in self._refused:
                    charges[self._charged_to(pod)] += pod.is_ready
                elif part.is_replicated and self._is_lifted(pod):
                    charges[None] += 1
        return sum(min(n, budget.allowed) if budget else n for budget, n in charges.items())

    def _pending(self) -> dict[Placement, PendingReplacements]:
        pending = {}
        for placement in dict.fromkeys(filter(None, map(self._placements.get, self._obstacles))):
            pods = [pod for pod in self._obstacles if self._placements.get(pod) is placement]
            is_permanent = any(self._refusal_of_replacement(pod, placement) for pod in pods)
            obstacle = self._obstacles[pods[0]]
            pending[placement] = PendingReplacements(placement, len(pods), obstacle, is_permanent)
        return pending

    def uncertain_replacements(self) -> Iterator[tuple[LivePod, list[Unknown]]]:
        """The pods that were replaced here, and may not be in the cluster."""
        for pod in self._pods:
            if not (pod in self._refused or pod in self._obstacles or pod.is_terminating):
                placement = self._placements.get(pod)
                if unknowns := [
                    *replacement_unknowns(pod, placement, self._snapshot, self._creation),
                    *self._scheduler.unknowns(pod),
                    *self._webhooks.unknowns(pod, self.webhooks_down),
                ]:
                    yield pod, unknowns

    def open_questions(self) -> Iterator[OpenQuestion]:
        """The unknowns that bear on more than one pod's replacement."""
        for pod in self._pods:
            for unknown in filter(None, (budget.unknown for budget in self._budgets[pod])):
                yield OpenQuestion(*self.subject(pod), unknown)

    def preempted(self, quorums: Sequence[Votes]) -> list[PreemptedPods]:
        left = self._ready_now | self._ready_pods_left()
        return list(VictimLosses(self._snapshot, self._scheduler, self._placements, left, quorums))

    def subject(self, pod: LivePod) -> tuple[Workload | Document, Field]:
        if placement := self._placements.get(pod):
            return placement.workload, placement.at
        return pod.document, pod.document["metadata"]["name"]


def _stays_down(stuck: PendingReplacements, *, is_voter: bool, is_for_good: bool) -> bool:
    """Whether an only pod's absence is an outage. Ceph's daemons and voters have peers."""
    workload = stuck.placement.workload
    has_peers = is_voter or workload.pod.labels.get("app", "").startswith("rook-ceph-")
    may_wait = (has_peers or (workload.singleton and not is_for_good)) and not stuck.is_permanent
    return not (stuck.placement.is_replicated or may_wait)


def _lacks_its_daemon_set(pod: LivePod, snapshot: Snapshot) -> bool:
    """kubectl looks it up even with --ignore-daemonsets. Only known if others are shown."""
    inventory, owner = snapshot.inventory, pod.controller
    if not (owner and owner.kind == "DaemonSet" and inventory.of_kind("DaemonSet", "apps")):
        return False
    found = inventory.find("DaemonSet", pod.namespace, owner.name)
    return found is None or found.group != "apps"


def _ignores_budgets(pod: LivePod) -> bool:
    """The Eviction API consults no budget for a pod that is Pending or already terminating."""
    return pod.is_terminating or pod.document["status"]["phase"].text == "Pending"
