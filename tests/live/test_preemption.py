"""A replacement that fits no node preempts, as in DefaultPreemption."""

import pytest

from tests.live.objects import (
    BLOCKED,
    OUTAGE,
    PENDING,
    UNKNOWN,
    apart,
    budget,
    nodes,
    pod,
    sized,
    with_port,
    workload,
)

#: Its pod on c1 fills that node.
URGENT = workload("a1 c1", spec=sized(4, priority=1000))


def test_victims_that_can_be_spared_are_named(drain):
    batch = workload("b1 b2", "batch", spec=sized(3))
    done = drain(*URGENT, *batch, cluster=nodes("a1 b1 b2 c1"))
    assert (done.status, done.warnings) == (0, {PENDING}) and "shop/batch-" in done.text


@pytest.mark.parametrize(
    ("others", "errors"),
    [
        (workload("b1", "only", spec=sized(3)), {OUTAGE}),
        (workload("b1", "spare", spec=sized(3, priority=-10)), set()),
        (workload("b1", "peer", spec=sized(3, priority=1000)), set()),
        ([pod("bare", "b1", spec=sized(3))], {OUTAGE}),
        (
            [*workload("b1 c1", "pair", spec=sized(1)), budget("pair", "pair", minAvailable=2)],
            {OUTAGE},
        ),
        (
            [*workload("b1 c1", "pair", spec=sized(1)), budget("pair", "pair", minAvailable=1)],
            set(),
        ),
        (
            workload("b1 b1 c1", "raft", spec=sized(1), annotations={"reslint/quorum": "true"}),
            {OUTAGE},
        ),
        ([*workload("b1 c1", "mid", spec=sized(1, priority=5)), *workload("c1", "low")], {UNKNOWN}),
    ],
)
def test_what_the_victims_cost(drain, others, errors):
    assert drain(*URGENT, *others, cluster=nodes("a1 b1 c1")).errors == errors


@pytest.mark.parametrize(
    ("only", "pair", "errors"), [(5, 0, set()), (0, 0, {UNKNOWN}), (0, 5, {OUTAGE})]
)
def test_the_node_with_the_lowest_victims_is_chosen(drain, only, pair, errors):
    others = workload("b1", "only", spec=sized(3, priority=only))
    others += workload("b2 c1", "pair", spec=sized(3, priority=pair))
    assert drain(*URGENT, *others, cluster=nodes("a1 b1 b2 c1")).errors == errors


@pytest.mark.parametrize(("starts", "errors"), [("12", set()), ("21", {OUTAGE}), ("11", {UNKNOWN})])
def test_the_older_pod_is_spared(drain, starts, errors):
    urgent = workload("a1", spec=sized(2, priority=1000))
    only, pair = workload("b1", "only", spec=sized(2)), workload("b1 c1", "pair", spec=sized(2))
    for owned, year in zip((only, pair), starts, strict=True):
        owned[1]["status"]["startTime"] = f"202{year}-01-01T00:00:00Z"
    assert (
        drain(
            *urgent, *only, *pair, cluster=[*nodes("a1 b1"), *nodes("c1", unschedulable=True)]
        ).errors
        == errors
    )


@pytest.mark.parametrize("conflict", [apart(app="only"), with_port(hostPort=80)])
def test_a_port_or_anti_affinity_is_preempted_too(drain, conflict):
    only = workload("b1", "only", spec=with_port(hostPort=80))
    cluster = [*nodes("a1 b1"), *nodes("c1", unschedulable=True)]
    for policy, errors in (("PreemptLowerPriority", {OUTAGE}), ("Never", set())):
        urgent = workload("a1 c1", spec=conflict | {"priority": 9, "preemptionPolicy": policy})
        assert drain(*urgent, *only, cluster=cluster).errors == errors


def test_a_budget_goes_on_once_the_replacement_has_preempted(drain):
    spare = workload("b1 b2", "spare", spec=sized(4, priority=-10))
    for priority, errors in ((0, set()), (-10, {BLOCKED})):
        web = [*workload("a1 a1", spec=sized(2, priority=priority)), budget(maxUnavailable=1)]
        assert drain(*web, *spare, cluster=nodes("a1 b1 b2")).errors == errors


def test_the_higher_replacement_gets_the_last_place(drain):
    objects = [*workload("a1", "only", spec=sized(3)), *URGENT]
    assert drain(*objects, cluster=nodes("a1 b1 c1")).errors == {OUTAGE}
