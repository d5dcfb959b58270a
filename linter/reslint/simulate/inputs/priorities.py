"""Which workloads' pods may preempt which, as far as the manifests tell."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from reslint.model.kube.classes import BUILT_IN_PRIORITIES, priority_class_of
from reslint.model.kube.inventory import Inventory
from reslint.model.workloads.workload import Workload, WorkloadType

_HIGHEST_OF_USERS = 1_000_000_000
_LOWEST = -(2**31)


class Rank(NamedTuple):
    #: Its pods may preempt any whose priority is below this.
    power: int
    #: Its own priority is no higher.
    priority: int


class PreemptionVictims(NamedTuple):
    """How the other workloads stand to one that preempts."""

    #: Their pods give way.
    displaced: frozenset[Workload] = frozenset()
    #: Theirs may be Pending where its own would preempt.
    unsure: frozenset[Workload] = frozenset()

    @classmethod
    def below(cls, power: int, ranks: Mapping[Workload, Rank]) -> PreemptionVictims:
        return cls(
            frozenset(one for one, rank in ranks.items() if rank.priority < power),
            frozenset(one for one, rank in ranks.items() if rank.power < power),
        )


def read_ranks(workloads: Iterable[Workload], inventory: Inventory) -> dict[Workload, Rank]:
    """Empty where no pod is known to outrank another. DaemonSets keep their place."""
    ranks = {
        one: _rank(one, inventory)
        for one in workloads
        if one.keeps_running and one.type is not WorkloadType.DAEMON_SET
    }
    lowest = min((rank.priority for rank in ranks.values()), default=0)
    return ranks if any(rank.power > lowest for rank in ranks.values()) else {}


def _rank(workload: Workload, inventory: Inventory) -> Rank:
    pod, name = workload.pod, priority_class_of(workload.pod, inventory)
    shown = inventory.find("PriorityClass", None, name) if name else None
    value = shown["value"].integer or 0 if shown else BUILT_IN_PRIORITIES.get(name) if name else 0
    if value is None:
        return Rank(_LOWEST, _HIGHEST_OF_USERS)
    waits = shown is not None and shown["preemptionPolicy"].text == "Never"
    is_scheduled = not (pod.scheduler or pod.fields.spec["nodeName"].text)
    return Rank(value if is_scheduled and not waits else _LOWEST, value)
