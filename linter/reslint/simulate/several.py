"""The verdict on several failures at once, and what becomes of the pods that they take."""

from collections.abc import Collection
from functools import cached_property

from reslint.model.cluster.control_plane import nodes_in
from reslint.model.cluster.nodes import NodeGroup
from reslint.model.kube.constraints import HOSTNAME
from reslint.model.workloads.workload import Workload
from reslint.simulate.events.combined_loss import Survivors, surely_placed, survivors, without_zones
from reslint.simulate.events.recovery import Recovery, worst_recovery
from reslint.simulate.events.standstill import Impact, Standstill
from reslint.simulate.inputs.lost_nodes import LostNodes
from reslint.simulate.outcome import Outcome
from reslint.simulate.scheduling.results import Range, hull
from reslint.simulate.scheduling.solver import Solver
from reslint.simulate.verdict import Survival, Verdict


class SeveralFailures:
    """Answers for any workload of one cluster, once for all that share an `Outcome`."""

    def __init__(self, lost: LostNodes) -> None:
        self.lost = lost
        self._survivors: dict[Outcome, Survivors] = {}
        self._placed: dict[Solver, int] = {}

    def survivors(self, outcome: Outcome) -> Survivors:
        if outcome not in self._survivors:
            found = [survivors(solver, self.lost) for solver in outcome.key.solvers]
            self._survivors[outcome] = Survivors(
                hull(each.left for each in found),
                outcome.is_understood and all(each.is_exact for each in found),
                min(found, key=lambda each: each.left).worst,
            )
        return self._survivors[outcome]

    def verdict(self, survival: Survival) -> Verdict:
        """As `Survival.after`, with the drift and the preemption that each part would bring."""
        if survival.members:
            return survival.after("several", left_of=self._settled)
        outcome, left = survival.outcome, self.survivors(survival.outcome).left
        verdict = survival.after("several", left=left)
        if verdict in ("down", "at-risk") or left.min < survival.needed:
            return verdict
        if left.min - self._drift(outcome) < survival.needed:
            return "at-risk"
        if self._is_crowded(survival):
            return "at-risk"
        return "unknown" if self._may_be_preempted(survival) else verdict

    def _settled(self, member: Survival) -> Range:
        """The pods that a member of a zone group is left with, if the failures spare it or not."""
        outcome, left = member.outcome, self.survivors(member.outcome).left
        fewest = 0 if self._is_crowded(member) or self._may_be_preempted(member) else left.min
        # Nodes that are chosen to hurt one member most cannot also be those that hurt another.
        is_chosen = any(self.lost.most)
        return Range(fewest, outcome.ready.max if is_chosen else left.max)

    def _is_crowded(self, survival: Survival) -> bool:
        return any(map(survival.may_be_pushed_out, self._parts))

    def recovery(self, survival: Survival) -> Recovery | None:
        """The worst that can follow; None where no pod is lost."""
        outcome = survival.outcome
        if not outcome.is_understood:
            return "unknown"
        if self._may_be_preempted(survival):
            return "preempted"
        if not any(map(self._may_lose_pods, outcome.key.solvers)):
            return None
        found = [outcome.rescheduling(zone) for zone in self.lost.zones]
        if any(self._may_lose_pods(solver, self.lost.zones) for solver in outcome.key.solvers):
            found.append(outcome.rescheduling(None))
        found += map(self._rescheduled, outcome.key.solvers)
        most_lost = outcome.ready.min - self.survivors(outcome).left.min
        if outcome.key.replacement.quota_spare < most_lost:
            found.append("pending")
        return worst_recovery(found)

    def most_lost(self, groups: Collection[NodeGroup]) -> int:
        """The most nodes of these groups that fail. One whose zone is not known may be in any."""
        located = [group for group in groups if group.zone or not self.lost.zones]
        return nodes_in(groups) - nodes_in(located) + self.lost.most_among(located)

    def standstill(self, outcome: Outcome) -> Standstill | None:
        def left(workload: Workload) -> int | None:
            other = outcome.outcome_of(workload)
            fewest = max(self.survivors(other).left.min - self._drift(other), 0)
            return fewest if other.is_understood else None

        def recovery(workload: Workload) -> Recovery | None:
            return self.recovery(Survival(workload, outcome.outcome_of(workload)))

        impact = Impact(self.most_lost, left, recovery)
        return outcome.standstills.after(impact, outcome.key.webhooks.on_creation)

    @cached_property
    def _parts(self) -> list[str | None]:
        """The whole zones that fail, and None if other nodes do."""
        groups = (group for group in self.lost.cluster.groups if group.zone not in self.lost.zones)
        return [*self.lost.zones, *([None] if self.lost.most_among(groups) else [])]

    def _drift(self, outcome: Outcome) -> int:
        """The further pods that rollouts and scale-downs can move to where the failures strike."""
        if not any(map(self._may_lose_pods, outcome.key.solvers)):
            return 0
        drift = {p: outcome.left_after(p).min - outcome.left_after_drift(p) for p in self._parts}
        if None in drift:
            partly_lost = outcome.zone_loss.keys() - drift.keys()
            drift[None] = max([drift[None], *(self._drift_in(outcome, z) for z in partly_lost)])
        return sum(drift.values())

    def _drift_in(self, outcome: Outcome, zone: str) -> int:
        """The pods that drift into a zone, as far as its failing nodes have room for them."""
        room = 0
        for solver in outcome.key.solvers:
            sets = [(s, pods) for s, _, pods in solver.bounds.capacity.node_sets if s.zone == zone]
            groups = [g for s, pods in sets if pods for g in s.node_groups]
            per_node = max((pods for _, pods in sets), default=0)
            room = max(room, self.lost.most_among(groups) * per_node)
        fresh = outcome.left_after(zone).min
        drifted = max(outcome.left_after_drift(zone), outcome.ready.min - room)
        return max(fresh - drifted, 0)

    def _may_lose_pods(self, solver: Solver, but_in: list[str] | None = None) -> bool:
        return any(
            self.lost.most_among(node_set.node_groups)
            for node_set, _, pods in solver.bounds.capacity.node_sets
            if pods and node_set.zone not in (but_in or ())
        )

    def _surely_placed(self, solver: Solver) -> int:
        if solver not in self._placed:
            self._placed[solver] = surely_placed(solver, self.lost)
        return self._placed[solver]

    def _rescheduled(self, solver: Solver) -> Recovery:
        subject = solver.alone.subject
        if self._surely_placed(solver) >= solver.ready.max:
            # The nodes that fail may be all those that its volume or its affinity allows.
            is_tied = subject.volume_topology_key not in (None, HOSTNAME) or subject.affinity
            return "unknown" if is_tied else "replaced"
        return "pending" if self._most_placed(solver) < solver.ready.min else "unknown"

    def _most_placed(self, solver: Solver) -> int:
        """The most pods that fit on the nodes which the worst choice leaves."""
        after = without_zones(solver, self.lost)
        sets = [(s, pods) for s, _, pods in after.bounds.capacity.node_sets if pods]
        if not sets or self.lost.most != self.lost.fewest:
            return after.ready.max
        groups = (g for s, _ in sets for g in s.node_groups)
        fits = after.bounds.capacity.fit_per_node
        room = sum(s.nodes * pods for s, pods in zip(after.alone.node_sets, fits, strict=True))
        smallest = min(filter(None, fits))
        return min(after.ready.max, room - self.lost.most_among(groups) * smallest)

    def _may_be_preempted(self, survival: Survival) -> bool:
        """Whether pods of higher priority may need its nodes, and its own then find none."""
        outcome = survival.outcome
        left = self.survivors(outcome).left.max
        if all(self._surely_placed(solver) >= left for solver in outcome.key.solvers):
            return False
        return any(
            self._may_lose_pods(preempting)
            and self._surely_placed(waiting) < self._most_placed(preempting)
            for waiting, preempting in outcome.states.possible_preemptors(survival.workload)
        )
