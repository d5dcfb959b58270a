"""How a workload's controller replaces and removes pods, in plain numbers."""

from __future__ import annotations

from typing import NamedTuple

from reslint.model.workloads.workload import Workload

_NO_UPDATE = {
    None: "a change of template replaces no pod",
    "OnDelete": "with OnDelete, a pod is replaced only when someone deletes it",
    "Managed": "an operator decides how the pods are replaced",
}


class Update(NamedTuple):
    replicas: int
    #: The most pods that an autoscaler can ask for, and the same with the surge on top.
    highest: int
    peak: int
    surge: int = 0
    unavailable: int = 1
    #: The pods that a partition leaves as they are.
    kept: int = 0
    #: A pod is removed before its successor, which has its name, is created.
    in_place: bool = False
    is_ordered: bool = False
    is_recreate: bool = False
    #: Why the course of an update cannot be told, if it cannot.
    unknown: str = ""

    @property
    def is_autoscaled(self) -> bool:
        return self.highest > self.replicas

    @property
    def updated(self) -> int:
        return self.replicas - self.kept


def read_update(workload: Workload, spare: int) -> Update:
    """`spare` is the surge that quotas leave room for."""
    strategy, pods, ceiling = workload.strategy, workload.floor, workload.ceiling
    # An autoscaler without a bound can reach any count that matters.
    highest = max(pods, 1000 * pods if ceiling is None else ceiling)
    in_place = workload.controller == "StatefulSet"
    if strategy is None or strategy.type in _NO_UPDATE:
        unknown = _NO_UPDATE[strategy and strategy.type]
        return Update(pods, highest, highest, in_place=in_place, unknown=unknown)
    is_paused = workload.document["spec"]["paused"].value is True
    return Update(
        replicas=pods,
        highest=highest,
        peak=highest + strategy.surge(highest),
        surge=min(strategy.surge(pods), spare, pods),
        unavailable=strategy.unavailable(pods),
        kept=min(strategy.partition, pods),
        in_place=in_place,
        is_ordered=strategy.ordered,
        is_recreate=strategy.type == "Recreate",
        unknown="updates are paused" if is_paused else "",
    )
