"""A replacement's node may depend on where the scheduler puts the other replacements."""

import pytest

from tests.live.objects import (
    REQUIRED,
    SPREAD,
    UNKNOWN,
    ZONE,
    apart,
    budget,
    nodes,
    sized,
    workload,
)

IN_A = {"nodeSelector": {ZONE: "a"}}
BESIDE_CACHE = apart(app="cache", kind="podAffinity")


@pytest.mark.parametrize(
    ("first", "second"), [(sized(3), sized(2)), (apart(app="small"), {})], ids=["room", "affinity"]
)
def test_another_pod_may_take_the_only_place(drain, first, second):
    picky = workload("a1", spec=first | {"nodeSelector": {ZONE: "b"}})
    objects = [*picky, *workload("a1", "small", spec=second)]
    assert drain(*objects, cluster=nodes("a1 a2 b1")).errors == {UNKNOWN}
    assert drain(*objects, cluster=nodes("a1 a2 b1 b2")).status == 0


def test_pods_that_fit_in_any_order_get_a_yes(drain):
    objects = [*workload("a1 a1 a1 a1", spec=sized(2)), budget(maxUnavailable=1)]
    assert drain(*objects, cluster=nodes("a1 b1 b2")).data["findings"] == []


@pytest.mark.parametrize(
    ("web", "cache", "others", "errors"),
    [
        ({}, {}, [], set()),
        (IN_A, {}, [], {UNKNOWN}),
        (IN_A, IN_A, [], set()),
        (sized(2), sized(1), workload("b1", "large", spec=sized(2)), {UNKNOWN}),
        (sized(2), sized(1), workload("b1", "larger", spec=sized(4)), set()),
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_pod_must_be_able_to_follow_its_affinity(drain, web, cache, others, errors, step):
    pair = [*workload("a1", "cache", spec=cache), *workload("a1", spec=BESIDE_CACHE | web)]
    assert drain(*pair[::step], *others, cluster=nodes("a1 a2 b1")).errors == errors


def test_affinity_to_a_pod_that_stays_is_sure(drain):
    objects = [*workload("a1 a2", "cache"), *workload("a1", spec=BESIDE_CACHE | IN_A)]
    assert drain(*objects).status == 0


def test_a_pod_that_the_spread_counts_may_close_the_only_zone(drain):
    spread = SPREAD | {"nodeAffinityPolicy": "Ignore"}
    only = workload("a1", spec=IN_A | {"topologySpreadConstraints": [spread]})
    counted = workload("a1", "other", labels={"app": "web", "part": "other"})
    assert drain(*only, *counted).errors == {UNKNOWN}
    assert drain(*only, *workload("a1", "other")).status == 0


def test_namesakes_in_two_namespaces_compete(drain):
    spec = apart(ZONE)
    spec["affinity"]["podAntiAffinity"][REQUIRED][0]["namespaceSelector"] = {}
    objects = [*workload("a1", spec=IN_A), *workload("a1", spec=spec, namespace="other")]
    assert drain(*objects).errors == {UNKNOWN}
