"""A replacement gets the defaults that its namespace's LimitRanges have today."""

import pytest

from tests.live.objects import (
    BLOCKED,
    OUTAGE,
    PENDING,
    UNKNOWN,
    budget,
    changed,
    nodes,
    sized,
    thing,
    workload,
)

#: b1 has 2 CPUs left.
SITE = [*nodes("a1 b1"), *workload("b1", "other", spec=sized(2), namespace="other")]
SIDECAR = {"initContainers": [{"name": "proxy", "restartPolicy": "Always"}]}


def defaults(cpu, key="defaultRequest", name="sizes", namespace="shop"):
    item = {"type": "Container", key: {"cpu": cpu}}
    return thing("v1", "LimitRange", name, {"limits": [item]}, namespace)


def defaulted(spec, what="cpu, memory request for container app"):
    owner, running = workload("a1")
    running["spec"] |= spec
    note = {"kubernetes.io/limit-ranger": f"LimitRanger plugin set: {what}"}
    return [owner, *changed([running], "metadata.annotations", note)]


def quota(hard, used, resource="requests.cpu"):
    made = thing("v1", "ResourceQuota", "q", {"hard": {resource: hard}})
    return made | {"status": {"used": {resource: used}}}


@pytest.mark.parametrize(
    ("objects", "fits"),
    [
        ([*workload("a1"), defaults(3)], False),
        ([*workload("a1"), defaults(2)], True),
        ([*workload("a1"), defaults(3, "default")], False),
        ([*workload("a1"), defaults(3, namespace="other")], True),
        ([*workload("a1"), defaults(1), defaults(3, name="larger")], False),
        ([*workload("a1", spec=sized(1)), defaults(3)], True),
        ([*workload("a1", spec=sized(1, **SIDECAR)), defaults(2)], False),
        ([*defaulted(sized(1)), defaults(3)], False),
        ([*defaulted(sized(1), "cpu limit for container app"), defaults(3)], True),
        ([*defaulted(sized(1), "cpu request for init container app"), defaults(3)], True),
        # A webhook may have raised what the LimitRange gave.
        ([*defaulted(sized(3)), defaults(1)], False),
        # A pod that runs takes no more than it did.
        ([*workload("a1", spec=sized(2)), *workload("b1", "old"), defaults(2)], True),
    ],
)
def test_room(drain, objects, fits):
    assert drain(*objects, cluster=SITE).errors == (set() if fits else {OUTAGE})


def test_replacements_compete_at_their_new_size(drain):
    objects = [*workload("a1 a1"), budget(maxUnavailable=1)]
    assert drain(*objects, defaults(3), cluster=SITE).errors == {BLOCKED}
    assert drain(*objects, defaults(2), cluster=SITE).warnings == {PENDING}
    assert drain(*objects, defaults(1), cluster=SITE).data["findings"] == []


@pytest.mark.parametrize(
    ("objects", "errors"),
    [
        ([*defaulted(sized(1)), defaults(2), quota(5, 5)], {OUTAGE}),
        ([*defaulted(sized(1)), defaults(2), quota(6, 5)], set()),
        ([*defaulted(sized(1)), defaults(1), quota(5, 5)], set()),
        ([*workload("a1"), defaults(1), quota(5, 5)], {OUTAGE}),
        ([*workload("a1"), defaults(1), quota(6, 5)], set()),
        ([*workload("a1"), defaults(1, "default"), quota(5, 5, "limits.cpu")], {OUTAGE}),
        ([*workload("a1"), *workload("a1", "api"), defaults(1), quota(6, 5)], {UNKNOWN}),
        ([*workload("a1"), *workload("a1", "api"), defaults(1), quota(7, 5)], set()),
    ],
)
def test_quotas(drain, objects, errors):
    assert drain(*objects).errors == errors
