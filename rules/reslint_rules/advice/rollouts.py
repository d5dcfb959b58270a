"""The update strategy that needs no spare room and keeps all pods but one."""

from reslint.api import Edit, Workload


def one_by_one(workload: Workload) -> list[Edit]:
    """Nothing for kinds that spell their strategy otherwise."""
    if workload.strategy is None or workload.kind != "Deployment":
        return []
    limits = workload.strategy.limits_at
    return [Edit("set", limits["maxSurge"], 0), Edit("set", limits["maxUnavailable"], 1)]
