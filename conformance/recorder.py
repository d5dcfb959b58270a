"""Runs every trial of one case, each from a fresh start, and gathers observed.json."""

import itertools

from conformance import observe
from conformance.api import Obj
from conformance.case import Case
from conformance.cluster import Cluster
from conformance.objects import key_of, name_of, node_of, replicas_of, zone_of
from conformance.trials.drain import drain
from conformance.trials.loss import COMES_BACK, NODES_DELETED, lose
from conformance.trials.rollout import roll_out

TRIALS = ("steady", "zone_loss", "node_loss", "drain", "rollout")


class Recorder:
    def __init__(self, cluster: Cluster, case: Case) -> None:
        self._cluster, self._case = cluster, case
        self._results: dict[str, Obj] = {
            key_of(w): {"replicas": replicas_of(w), "pod": None, **{trial: [] for trial in TRIALS}}
            for w in case.workloads
        }

    def record(self, rollouts: int) -> Obj:
        cluster = self._cluster
        self._restart()
        cluster.wait.settle()
        for key, pod in observe.admitted_pods(cluster).items():
            self._results[key]["pod"] = pod
        budgets = observe.budgets(cluster)
        self._lose_each_zone()
        self._drain_each_node()
        for workload in self._case.workloads:
            self._lose_fullest_node(key_of(workload))
            for _ in range(rollouts):
                self._restart()
                self._add("rollout", {key_of(workload): roll_out(cluster, workload)})
        return {
            "schema": 1,
            "kubernetes": cluster.api.call("GET", "/version")["gitVersion"],
            "inputs_sha256": self._case.digest,
            "budgets": budgets,
            "workloads": self._results,
        }

    def _add(self, trial: str, outcomes: dict[str, Obj]) -> None:
        for key, outcome in outcomes.items():
            self._results[key][trial].append(outcome)

    def _restart(self) -> observe.States:
        """Start afresh, and count the placement as one more steady sample."""
        self._cluster.start(self._case)
        states = observe.states(self._cluster)
        for key, state in states.items():
            _count_sample(self._results[key]["steady"], state)
        return states

    def _lose_each_zone(self) -> None:
        for zone in sorted(set(map(zone_of, self._case.nodes))):
            nodes = [name_of(node) for node in self._case.nodes if zone_of(node) == zone]
            for then in (COMES_BACK, NODES_DELETED):
                self._restart()
                self._add("zone_loss", lose(self._cluster, zone, nodes, then))

    def _lose_fullest_node(self, key: str) -> None:
        if hosts := self._restart()[key]["ready_by_node"]:
            node = max(hosts, key=hosts.get)
            self._add("node_loss", {key: lose(self._cluster, node, [node], NODES_DELETED)[key]})

    def _drain_each_node(self) -> None:
        for rank in itertools.count():
            self._restart()
            occupied = sorted(set(map(node_of, self._cluster.mirror.items("Pod"))) - {""})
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
