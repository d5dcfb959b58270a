"""Of many quotas, LimitRanges or nearly equal nodes, the one that binds is found."""

import itertools
import random

import pytest

from reslint.simulate.cluster.node_sizes import NodeSizes
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from tests.manifests import budget, deployment, findings, other, with_resources
from tests.simulate.support import simulate


def quotas(*pods, **spec):
    return [
        other("v1", "ResourceQuota", f"quota-{most}", spec={"hard": {"pods": str(most)}, **spec})
        for most in pods
    ]


def test_only_the_lowest_quota_is_weighed():
    simulator, workloads = simulate([deployment(), *quotas(20, 30, 3, 40, 5)])
    limits = simulator.quota_limits(workloads["web"])
    assert [limit.at.document.name for limit in limits] == ["quota-3"]
    assert simulator.outcome(workloads["web"]).ready.max == 3


@pytest.mark.parametrize(("operator", "ready"), [("In", 3), ("NotIn", 2)])
def test_a_lower_quota_for_other_pods_hides_none(operator, ready):
    scope = {"scopeName": "PriorityClass", "operator": operator, "values": ["batch"]}
    scoped = quotas(2, scopeSelector={"matchExpressions": [scope]})
    simulator, workloads = simulate([deployment(), *scoped, *quotas(3)])
    assert simulator.outcome(workloads["web"]).ready.max == ready


@pytest.mark.parametrize(
    ("end", "amounts"), [("max", ["4", "8", "500m", "100m"]), ("min", ["100m", "50m", "2", "3"])]
)
def test_the_tightest_limit_range_is_named(end, amounts):
    ranges = [
        other(
            "v1", "LimitRange", f"range-{n}", spec={"limits": [{"type": "Pod", end: {"cpu": cpu}}]}
        )
        for n, cpu in enumerate(amounts)
    ]
    found = findings(with_resources(limits={"cpu": "1", "memory": "1Gi"}), budget(), *ranges)
    assert any("LimitRange range-3" in finding.message for finding in found)


def test_a_default_that_comes_from_a_looser_maximum_still_refuses():
    def limit_range(name, **item):
        return other("v1", "LimitRange", name, spec={"limits": [{"type": "Container", **item}]})

    ranges = limit_range("first", max={"cpu": "4"}), limit_range("second", max={"cpu": "3"})
    found = findings(with_resources(requests={"cpu": "5", "memory": "1Gi"}), budget(), *ranges)
    assert any("4 that LimitRange first gives it" in finding.message for finding in found)


def test_requests_share_a_key_only_if_each_node_takes_as_many_pods():
    rng = random.Random(0)
    nodes = [(rng.choice([4000, 8000]), 2**20 + rng.randint(-20, 20)) for _ in range(50)]
    sizes, by_key = NodeSizes(nodes), {}
    requests = list(itertools.product([0, 100, 2000], range(2**18 - 6, 2**18 + 100)))
    for asked in requests:
        pods = [min(pods_that_fit(free, asked), 9) for free in nodes]
        assert by_key.setdefault(sizes.fit_key(asked, 9), pods) == pods
    assert 3 < len(by_key) < len(requests) / 5
