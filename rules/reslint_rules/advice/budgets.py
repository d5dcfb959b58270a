"""The budget that protects a workload and still lets a drain finish."""

from reslint.api import Edit
from reslint.model.budgets import Budget


def one_at_a_time_hint(budget: Budget) -> str:
    if budget.daemon is not None:
        return f"Keep {budget.daemon} out of its selector, then give it maxUnavailable: 1."
    return f"Give budget {budget.name} maxUnavailable: 1 instead."


def one_at_a_time(budget: Budget) -> list[Edit]:
    """Nothing where it selects a DaemonSet, with which `maxUnavailable` allows no eviction."""
    if budget.daemon is not None:
        return []
    spec = budget.document["spec"]
    removal = [Edit("remove", spec["minAvailable"])] if spec["minAvailable"] else []
    return [*removal, Edit("set", spec["maxUnavailable"], 1)]
