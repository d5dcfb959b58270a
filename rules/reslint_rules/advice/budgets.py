"""The budget that protects a workload and still lets a drain finish."""

from reslint.api import Edit
from reslint.model.budgets import Budget


def one_at_a_time(budget: Budget) -> list[Edit]:
    spec = budget.document["spec"]
    removal = [Edit("remove", spec["minAvailable"])] if spec["minAvailable"] else []
    return [*removal, Edit("set", spec["maxUnavailable"], 1)]
