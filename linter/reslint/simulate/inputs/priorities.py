"""Which workloads' pods may preempt which, as far as the manifests tell."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from reslint.model.kube.classes import BUILT_IN_PRIORITIES, priority_class_of
from reslint.model.kube.inventory import Inventory
from reslint.model.release import Release
from reslint.model.workloads.workload import Workload, WorkloadType

_HIGHEST_USER_DEFINABLE = 1_000_000_000
_LOWEST = -(2**31)


class PodPriority(NamedTuple):
    """What is known of a pod's priority. For a PriorityClass that is not shown, the worst."""

    #: The pod preempts any whose priority is below this.
    preempts_below: int
    at_most: int


class PreemptionVictims(NamedTuple):
    """The workloads that a pod of one priority may evict, as in DefaultPreemption."""

    #: Known to have a lower priority, so their requests do not count against that pod.
    evictable: frozenset[Workload] = frozenset()
    #: Not known to preempt at that priority, so we cannot assume that their pods start.
    may_be_pending: frozenset[Workload] = frozenset()

    @classmethod
    def below(cls, value: int, priorities: Mapping[Workload, PodPriority]) -> PreemptionVictims:
        return cls(
            frozenset(w for w, priority in priorities.items() if priority.at_most < value),
            frozenset(w for w, priority in priorities.items() if priority.preempts_below < value),
        )


def read_priorities(release: Release) -> dict[Workload, PodPriority]:
    """Return nothing where no pod is known to preempt another. DaemonSets keep their place."""
    priorities = {
        workload: _priority(workload, release.inventory)
        for workload in release.all_workloads
        if workload.keeps_running and workload.type is not WorkloadType.DAEMON_SET
    }
    lowest = lowest_priority(priorities)
    return priorities if any(p.preempts_below > lowest for p in priorities.values()) else {}


def lowest_priority(priorities: Mapping[Workload, PodPriority]) -> int:
    return min((priority.at_most for priority in priorities.values()), default=0)


def _priority(workload: Workload, inventory: Inventory) -> PodPriority:
    pod, name = workload.pod, priority_class_of(workload.pod, inventory)
    shown = inventory.find("PriorityClass", None, name) if name else None
    value = shown["value"].integer or 0 if shown else BUILT_IN_PRIORITIES.get(name) if name else 0
    if value is None:
        return PodPriority(_LOWEST, _HIGHEST_USER_DEFINABLE)
    never_preempts = shown is not None and shown["preemptionPolicy"].text == "Never"
    uses_scheduler = not (pod.scheduler or pod.fields.spec["nodeName"].text)
    return PodPriority(value if uses_scheduler and not never_preempts else _LOWEST, value)
