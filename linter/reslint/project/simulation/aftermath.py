"""What follows one failure on one cluster: whether controllers can act, and how long they take."""

from functools import cached_property

from reslint.engine.result import WorkloadResult
from reslint.model.cluster.nodes import Cluster, NodeGroup
from reslint.project.simulation.failure import Failure, Loss, left_after, verdict_after
from reslint.simulate.application.answer import Answer, NeedNode
from reslint.simulate.application.application import Application, Outage
from reslint.simulate.events.shortage import EvictionQueue, eviction_queue, shortage
from reslint.simulate.events.standstill import Standstill
from reslint.simulate.outcome import PlacedNode
from reslint.simulate.several import SeveralFailures
from reslint.simulate.verdict import Survival, Verdict

_UNHEALTHY_ZONE = "evictions stop in a zone that has lost 55% of its nodes, but not all"


class Aftermath:
    """One failure on one cluster. It keeps what is the same for each workload."""

    def __init__(self, failure: Failure, cluster: Cluster) -> None:
        self._failure, self._cluster = failure, cluster
        self._queues: dict[frozenset[str | None], EvictionQueue] = {}
        self._answers: dict[Application, dict[NeedNode, Answer]] = {}

    @cached_property
    def _several(self) -> SeveralFailures:
        return SeveralFailures(self._failure.nodes_of(self._cluster))

    @cached_property
    def _nodes(self) -> dict[str, NodeGroup]:
        return {name: group for group in self._cluster.groups for name in group.node_names}

    def answers(self, application: Application) -> dict[NeedNode, Answer]:
        """What falls with what it needs."""
        if application not in self._answers:
            parts = self._failure.every_part
            zones = [zone for zone in self._cluster.zones if Failure("zone", zone) in parts]
            outage = Outage(self._judge, self._several.most_lost, zones, self._takes_all)
            self._answers[application] = application.after(outage)
        return self._answers[application]

    def _judge(self, survival: Survival) -> Verdict:
        if self._failure.parts:
            return self._several.verdict(survival)
        return verdict_after(survival, self._failure, self._nodes)

    def _takes_all(self, survival: Survival) -> bool:
        """Nodes that are chosen to hurt one workload most may spare it when another is judged."""
        failure, outcome = self._failure, survival.outcome
        if not all(isinstance(part, Failure) for part in failure.every_part):
            return False
        if failure.parts:
            return self._several.survivors(outcome).left.max == 0
        return left_after(outcome, failure, self._nodes).max == 0

    def combined_loss(self, result: WorkloadResult) -> Loss:
        """What several failures leave of one workload."""
        left, is_exact, worst = self._several.survivors(result.outcome)
        nodes = {PlacedNode(str(n), at.zone, at.pods): at.is_lost for n, at in enumerate(worst)}
        verdict, lost = self._several.verdict(result.survival), frozenset(filter(nodes.get, nodes))
        loss = Loss(self._failure, left, verdict, None, tuple(nodes), lost, is_exact=is_exact)
        return self.with_recovery(result, loss)

    def with_recovery(self, result: WorkloadResult, loss: Loss) -> Loss:
        """Add what becomes of the pods, where more than one zone or node fails."""
        recovery = self._several.recovery(result.survival)
        if recovery is None:
            return loss._replace(recovery=None)
        standstill = self._several.standstill(result.outcome)
        if recovery in ("held-by-volume", "never-replaced"):
            is_lasting = standstill and standstill.is_lasting
            return loss._replace(recovery=recovery, standstill=standstill if is_lasting else None)
        if self._queue(result).may_stop and not (standstill and standstill.is_lasting):
            standstill = Standstill("never-replaced", _UNHEALTHY_ZONE)
        if standstill and (standstill.is_lasting or standstill.overrules(recovery)):
            return loss._replace(recovery=standstill.recovery, standstill=standstill)
        return loss._replace(recovery=recovery)

    def with_shortage(self, result: WorkloadResult, loss: Loss) -> Loss:
        if loss.recovery is None:
            return loss
        is_one_node = self._failure.kind == "node"
        found = shortage(
            result.workload,
            loss.recovery,
            EvictionQueue() if is_one_node else self._queue(result),
            result.outcome.states.minor,
            loses_zone=not is_one_node and bool(self._several.lost.zones),
        )
        if loss.standstill:
            found = found._replace(seconds_after_force_delete=None)
            if loss.standstill.webhook:
                # Its evicted pods stop when their nodes return, and may have no successors.
                found = found._replace(until="unknown")
        return loss._replace(shortage=found)

    def _queue(self, result: WorkloadResult) -> EvictionQueue:
        zones = frozenset(
            node_set.zone
            for solver in result.outcome.key.solvers
            for node_set, _, pods in solver.bounds.capacity.node_sets
            if pods
        )
        if zones not in self._queues:
            self._queues[zones] = eviction_queue(self._several.lost, zones)
        return self._queues[zones]
