"""Runs every trial of one case, each from a fresh start, and gathers observed.json."""

import itertools
from random import Random

from conformance.api import Obj
from conformance.case import Case
from conformance.cluster import Cluster
from conformance.objects import key_of, name_of, node_of, owner_of, replicas_of, zone_of
from conformance.trials import observe
from conformance.trials.drain import drain
from conformance.trials.loss import COMES_BACK, NODES_DELETED, lose
from conformance.trials.rollout import roll_out
from reslint.record import Record

TRIALS = ("steady", "zone_loss", "node_loss", "drain", "rollout")


class Effort(Record):
    """How many trials a case gets."""

    rollouts: int = 2  # of each workload
    #: Each zone is lost once and for good; one node is lost, one drained, one workload rolled out.
    brief: bool = False


class Recorder:
    def __init__(self, cluster: Cluster, case: Case) -> None:
        self._cluster, self._case = cluster, case
        self._turns = itertools.count()
        self._is_untouched = False
        self._results: dict[str, Obj] = {
            key_of(w): {"replicas": replicas_of(w), "pod": None, **{trial: [] for trial in TRIALS}}
            for w in case.workloads
        }

    def record(self, effort: Effort) -> Obj:
        cluster = self._cluster
        self._restart()
        cluster.wait.settle()
        for key, pod in observe.admitted_pods(cluster).items():
            self._results[key]["pod"] = pod
        budgets = observe.budgets(cluster)
        self._is_untouched = True
        if effort.brief:
            self._run_some_trials()
        else:
            self._run_every_trial(effort.rollouts)
        return {
            "schema": 1,
            "kubernetes": cluster.api.call("GET", "/version")["gitVersion"],
            "inputs_sha256": self._case.digest,
            "budgets": budgets,
            "workloads": self._results,
        }

    def _run_every_trial(self, rollouts: int) -> None:
        self._lose_each_zone(COMES_BACK, NODES_DELETED)
        self._drain_each_node()
        for workload in self._case.workloads:
            self._lose_fullest_node(key_of(workload), NODES_DELETED)
            for _ in range(rollouts):
                self._roll_out(workload)

    def _run_some_trials(self) -> None:
        rng, workloads = Random(self._case.digest), self._case.workloads
        self._lose_each_zone(None)
        self._lose_fullest_node(key_of(rng.choice(workloads)), None)
        self._restart()
        if occupied := self._occupied():
            self._add("drain", drain(self._cluster, rng.choice(occupied)))
        self._roll_out(rng.choice(workloads))

    def _add(self, trial: str, outcomes: dict[str, Obj]) -> None:
        for key, outcome in outcomes.items():
            self._results[key][trial].append(outcome)

    def _restart(self) -> observe.States:
        """Start afresh, and count the placement as one more steady sample."""
        if self._is_untouched:
            self._is_untouched = False
            return observe.states(self._cluster)
        self._cluster.start(self._case, next(self._turns))
        states = observe.states(self._cluster)
        for key, state in states.items():
            _count_sample(self._results[key]["steady"], state)
        return states

    def _lose_each_zone(self, *endings: str | None) -> None:
        for zone in sorted(set(map(zone_of, self._case.nodes))):
            nodes = [name_of(node) for node in self._case.nodes if zone_of(node) == zone]
            for then in endings:
                self._restart()
                self._add("zone_loss", lose(self._cluster, zone, nodes, then))

    def _lose_fullest_node(self, key: str, then: str | None) -> None:
        """The trial counts for each workload that has no fuller node."""
        if hosts := self._restart()[key]["ready_by_node"]:
            node = max(hosts, key=hosts.get)
            for other, loss in lose(self._cluster, node, [node], then).items():
                counts = loss["before"]["ready_by_node"]
                if counts.get(node) == max(counts.values(), default=0):
                    self._add("node_loss", {other: loss})

    def _roll_out(self, workload: Obj) -> None:
        self._restart()
        self._add("rollout", {key_of(workload): roll_out(self._cluster, workload)})

    def _occupied(self) -> list[str]:
        """The nodes that hold a pod of a workload."""
        pods = self._cluster.mirror.items("Pod")
        return sorted({node_of(pod) for pod in pods if owner_of(pod) in self._results} - {""})

    def _drain_each_node(self) -> None:
        for rank in itertools.count():
            self._restart()
            occupied = self._occupied()
            if occupied:
                self._add("drain", drain(self._cluster, occupied[min(rank, len(occupied) - 1)]))
            if rank + 1 >= len(occupied):
                return


def _count_sample(samples: list[Obj], state: Obj) -> None:
    for sample in samples:
        if {**sample["state"], "messages": []} == {**state, "messages": []}:
            sample["times"] += 1
            break
    else:
        samples.append({"times": 1, "state": state})
    samples.sort(key=lambda sample: -sample["times"])
