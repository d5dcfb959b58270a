"""The Eviction API's decision, which the simulator's drain and `verify` share.

`Budget.desired_healthy` and `disruptions_allowed` are the disruption controller's part.
"""

from collections.abc import Sequence
from typing import Literal

from reslint.record import Record

EvictionRefusal = Literal["two-budgets", "none-allowed", "unready"]


class BudgetStatus(Record):
    """What the Eviction API reads of a PodDisruptionBudget."""

    disruptions_allowed: int
    #: The rest bears only on a pod that is not ready.
    current_healthy: int = 0
    desired_healthy: int = 0
    unhealthy_pod_eviction_policy: str = ""


def eviction_refusal(
    budgets: Sequence[BudgetStatus], *, is_ready: bool = True
) -> EvictionRefusal | None:
    """Why a running pod that these budgets select may not be evicted; None if it may."""
    if len(budgets) > 1:
        return "two-budgets"
    if not budgets or budgets[0].disruptions_allowed > 0:
        return None
    if is_ready:
        return "none-allowed"
    budget = budgets[0]
    return (
        None
        if budget.unhealthy_pod_eviction_policy == "AlwaysAllow"
        or 0 < budget.desired_healthy <= budget.current_healthy
        else "unready"
    )
