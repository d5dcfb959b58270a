"""The priority that the Priority admission plugin gives a workload's pods."""

from reslint.model.kube.classes import BUILT_IN_PRIORITIES, priority_class_of
from reslint.model.kube.inventory import Inventory
from reslint.model.workloads.workload import Workload
from reslint.record import Record
from reslint.simulate.inputs.constraints import uses_default_scheduler

_HIGHEST_USER_DEFINABLE = 1_000_000_000
#: The `preempts_below` of a pod that preempts nothing.
NEVER_PREEMPTS = -(2**31)


class PodPriority(Record):
    """What is known of a pod's priority. For a PriorityClass that is not shown, the worst."""

    #: The pod preempts any whose priority is below this.
    preempts_below: int
    at_most: int


def read_priority(workload: Workload, inventory: Inventory) -> PodPriority:
    pod, name = workload.pod, priority_class_of(workload.pod, inventory)
    shown = inventory.find("PriorityClass", None, name) if name else None
    value = shown["value"].integer or 0 if shown else BUILT_IN_PRIORITIES.get(name) if name else 0
    if value is None:
        return PodPriority(NEVER_PREEMPTS, _HIGHEST_USER_DEFINABLE)
    never_preempts = shown is not None and shown["preemptionPolicy"].text == "Never"
    preempts = uses_default_scheduler(pod) and not never_preempts
    return PodPriority(value if preempts else NEVER_PREEMPTS, value)
