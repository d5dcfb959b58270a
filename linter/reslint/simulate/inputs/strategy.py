"""How the Deployment or StatefulSet controller replaces a workload's pods, in plain numbers."""

from reslint.model.workloads.workload import Workload
from reslint.record import Record, replace

_NO_ROLLOUT = {
    None: "a change of template replaces no pod",
    "OnDelete": "with OnDelete, a pod is replaced only when someone deletes it",
    "Managed": "an operator decides how the pods are replaced",
    "Hook": "it is a hook, which each upgrade deletes with all its pods",
}


class UpdateStrategy(Record):
    """A workload's update strategy at its minimum replicas, with percentages resolved."""

    replicas: int
    #: The most pods that an autoscaler can ask for, and the same with the surge on top.
    max_replicas: int
    max_with_surge: int
    max_surge: int = 0
    max_unavailable: int = 1
    #: The pods that are left at the old revision.
    partition: int = 0
    #: As in a StatefulSet, a pod is deleted before its successor, which has its name, is created.
    deletes_first: bool = False
    is_ordered: bool = False
    is_recreate: bool = False
    #: As in a blue-green update, no old pod goes until all the new ones are ready.
    keeps_old_pods: bool = False
    #: Why the course of a rollout cannot be told, if it cannot.
    unsupported: str = ""

    @property
    def to_update(self) -> int:
        return self.replicas - self.partition


def read_strategy(workload: Workload, quota_surge: int) -> UpdateStrategy:
    """`quota_surge` is the number of extra pods that ResourceQuotas allow."""
    strategy, replicas, ceiling = workload.strategy, workload.floor, workload.ceiling
    # An autoscaler without a bound can reach any count that matters.
    most = max(replicas, 1000 * replicas if ceiling is None else ceiling)
    plain = UpdateStrategy(replicas, most, most, deletes_first=workload.controller == "StatefulSet")
    if strategy and strategy.type != "Hook":
        # A surge lets pods drift, even where the course of the update is not known.
        plain = replace(
            plain,
            max_with_surge=most + strategy.surge(most),
            max_surge=min(strategy.surge(replicas), quota_surge, replicas),
            keeps_old_pods=strategy.keeps_old_pods,
        )
    if strategy is None or strategy.type in _NO_ROLLOUT:
        return replace(plain, unsupported=_NO_ROLLOUT[strategy and strategy.type])
    return replace(
        plain,
        max_unavailable=strategy.unavailable(replicas),
        partition=min(strategy.partition, replicas),
        is_ordered=strategy.ordered,
        is_recreate=strategy.type == "Recreate",
        unsupported="spec.paused is set"
        if workload.document["spec"]["paused"].value is True
        else "",
    )
