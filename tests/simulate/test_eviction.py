"""The disruption controller's arithmetic, and the Eviction API's decision."""

import pytest

from reslint.model.workloads.pdbs import read_budget
from reslint.simulate.scheduling.eviction import BudgetStatus, eviction_refusal
from tests.simulate.support import budget, document, nodes, outcome, workload

#: The limit, expectedPods, currentHealthy, and disruptionsAllowed.
ARITHMETIC = {
    "minAvailable": ({"minAvailable": 2}, 3, 3, 1),
    "a percentage of minAvailable rounds up": ({"minAvailable": "50%"}, 3, 3, 1),
    "a percentage of maxUnavailable rounds up": ({"maxUnavailable": "50%"}, 3, 3, 2),
    "a pod that is down uses it up": ({"maxUnavailable": 1}, 3, 2, 0),
    "never below zero": ({"minAvailable": 3}, 3, 1, 0),
    "more than all the pods": ({"maxUnavailable": 5}, 2, 2, 2),
    "no limit": ({"minAvailable": None}, 3, 3, 0),
    "only bare Pods, and a limit that needs a scale": ({"maxUnavailable": 1}, 0, 2, 0),
    "only bare Pods, and a number": ({"minAvailable": 1}, 0, 2, 1),
}
OPEN, SPENT = BudgetStatus(1, 3, 2), BudgetStatus(0, 2, 2)
#: The budgets, and the refusal of a ready pod and of one that is not ready.
DECISIONS = {
    "no budget": ([], None, None),
    "one disruption allowed": ([OPEN], None, None),
    "two budgets": ([OPEN, OPEN], "two-budgets", "two-budgets"),
    "just enough healthy pods": ([SPENT], "none-allowed", None),
    "too few healthy pods": ([BudgetStatus(0, 1, 2)], "none-allowed", "unready"),
    "no healthy pod is desired": ([BudgetStatus(0, 0, 0)], "none-allowed", "unready"),
    "AlwaysAllow": ([BudgetStatus(0, 1, 2, "AlwaysAllow")], "none-allowed", None),
}


@pytest.mark.parametrize("name", ARITHMETIC)
def test_disruptions_allowed(name):
    limit, expected, healthy, allowed = ARITHMETIC[name]
    assert read_budget(document(budget(**limit))).allowed(expected, healthy) == allowed


@pytest.mark.parametrize("name", DECISIONS)
def test_the_eviction_api(name):
    budgets, of_ready, of_unready = DECISIONS[name]
    assert eviction_refusal(budgets) == of_ready
    assert eviction_refusal(budgets, is_ready=False) == of_unready


@pytest.mark.parametrize(
    ("may_go", "overlaps", "drain"),
    [(1, False, "completes"), (1, True, "depends"), (2, True, "completes")],
)
def test_a_budget_may_miss_the_pods_that_another_selects_too(may_go, overlaps, drain):
    shop = {"part-of": "shop"}
    shared = budget("all", maxUnavailable=may_go)
    shared["spec"]["selector"] = {"matchLabels": shop}
    workloads = [workload(3, labels=shop), workload(1, "api", labels=shop)]
    budgets = [shared, budget("api")] if overlaps else [shared]
    assert outcome(*workloads, *budgets, nodes=nodes(2, 2)).drain == drain
