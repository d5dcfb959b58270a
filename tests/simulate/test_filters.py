"""A table of cases for each of the scheduler's filters.

A node's zone is the first letter of its name, and the node `x` has no zone label.
"""

import pytest

from reslint.model.cluster.nodes import UNLIMITED
from reslint.model.kube.constraints import NodeSelection
from reslint.model.kube.taints import CORDON, Taint, Toleration, untolerated
from reslint.record import replace
from reslint.selector import Selector
from reslint.simulate.inputs.constraints import HostPort, TopologySpread
from reslint.simulate.scheduling.filters.inter_pod_affinity import pod_affinity, pod_anti_affinity
from reslint.simulate.scheduling.filters.node_ports import node_ports
from reslint.simulate.scheduling.filters.node_resources_fit import pods_that_fit
from reslint.simulate.scheduling.filters.pod_topology_spread import is_eligible, pod_topology_spread
from reslint.simulate.scheduling.problem import NodeSet, PodGroup, SchedulingProblem
from reslint.simulate.scheduling.search import search

NODES = ("a1", "a2", "b1", "x")
SPREAD = TopologySpread("zone", (), False, 1, 1, True, False, False)
HTTP = HostPort(80, "TCP", "")


def cases(names, table):
    return pytest.mark.parametrize(names, table.values(), ids=table)


def zone(node):
    return None if node == "x" else node[0]


def hostname(node):
    return node


def passing(passes):
    return " ".join(filter(passes, NODES))


@cases(
    ("pods", "changes", "self_match", "expected"),
    {
        "even zones": ((1, 0, 1), {}, True, "a1 a2 b1"),
        "only the emptiest zone": ((1, 1, 1), {}, True, "b1"),
        "an empty zone is the minimum": ((1, 0, 0), {}, True, "b1"),
        "a larger maxSkew": ((1, 1, 1), {"max_skew": 2}, True, "a1 a2 b1"),
        "a pod that does not count itself": ((1, 1, 1), {}, False, "a1 a2 b1"),
        "a skew that is already too large": ((2, 1, 1), {}, False, "b1"),
        "enough domains": ((1, 0, 1), {"min_domains": 2}, True, "a1 a2 b1"),
        "too few domains": ((1, 0, 1), {"min_domains": 3}, True, ""),
        "too few domains, and an empty one": ((1, 0, 0), {"min_domains": 3}, True, "b1"),
    },
)
def test_pod_topology_spread(pods, changes, self_match, expected):
    matching = zip(NODES, pods, strict=False)
    passes = pod_topology_spread(replace(SPREAD, **changes), zone, matching, self_match=self_match)
    assert passing(passes) == expected


@pytest.mark.parametrize(("domains", "expected"), [(2, False), (3, True)])
def test_identical_domains_count_toward_min_domains(domains, expected):
    spread = replace(SPREAD, min_domains=3)
    passes = pod_topology_spread(spread, hostname, [("a1", 1)], self_match=True, domains=domains)
    assert passes("a1") == expected


@cases(
    ("changes", "node", "expected"),
    {
        "an ordinary node": ({}, {}, True),
        "without a topology label": ({}, {"has_keys": False}, False),
        "not selected": ({}, {"is_selected": False}, False),
        "nodeAffinityPolicy Ignore": ({"honors_affinity": False}, {"is_selected": False}, True),
        "tainted": ({}, {"is_tolerated": False}, True),
        "nodeTaintsPolicy Honor": ({"honors_taints": True}, {"is_tolerated": False}, False),
    },
)
def test_the_nodes_that_a_spread_counts(changes, node, expected):
    facts = {"has_keys": True, "is_selected": True, "is_tolerated": True, **node}
    assert is_eligible(replace(SPREAD, **changes), **facts) == expected


@cases(
    ("terms", "matching", "self_match", "expected"),
    {
        "the same zone": ([zone], ["a1"], False, "a1 a2"),
        "the same node": ([hostname], ["a1", "x"], False, "a1 x"),
        "every term must hold": ([zone, hostname], ["a1"], False, "a1"),
        "no such pod": ([zone], [], False, ""),
        "the first pod needs only the label": ([zone], [], True, "a1 a2 b1"),
        "the second follows the first": ([zone], ["b1"], True, "b1"),
        "a pod in no domain does not count": ([zone], ["x"], True, "a1 a2 b1"),
        "a pod in the domain of one term does": ([zone, hostname], ["x"], True, ""),
    },
)
def test_pod_affinity(terms, matching, self_match, expected):
    assert passing(pod_affinity(terms, matching, self_match=self_match)) == expected


@cases(
    ("domain_of", "conflicting", "expected"),
    {
        "no such pod": (zone, [], "a1 a2 b1 x"),
        "by node": (hostname, ["a1"], "a2 b1 x"),
        "by zone": (zone, ["a1"], "b1 x"),
        "nodes without the label share no domain": (zone, ["x"], "a1 a2 b1 x"),
    },
)
def test_pod_anti_affinity(domain_of, conflicting, expected):
    assert passing(pod_anti_affinity(domain_of, conflicting)) == expected


@cases(
    ("wanted", "used", "conflicts"),
    {
        "the same port": (HTTP, HTTP, True),
        "another port": (HTTP, replace(HTTP, port=81), False),
        "another protocol": (HTTP, replace(HTTP, protocol="UDP"), False),
        "every address and one": (HTTP, replace(HTTP, address="10.0.0.1"), True),
        "one address and every": (replace(HTTP, address="10.0.0.1"), HTTP, True),
        "two addresses": (replace(HTTP, address="::1"), replace(HTTP, address="10.0.0.1"), False),
    },
)
def test_node_ports(wanted, used, conflicts):
    assert passing(node_ports([wanted], [("a1", used)])) == (
        "a2 b1 x" if conflicts else "a1 a2 b1 x"
    )


@cases(
    ("free", "requests", "expected"),
    {
        "an exact fit": ((2, 4), (2, 4), 1),
        "the scarcest resource decides": ((9, 4), (1, 2), 2),
        "one resource is short": ((9, 1), (1, 2), 0),
        "an overcommitted node": ((-1, 4), (1, 1), 0),
        "a resource that is not requested": ((-1, 4), (0, 1), 4),
        "no requests": ((0, 0), (0, 0), UNLIMITED),
    },
)
def test_node_resources_fit(free, requests, expected):
    assert pods_that_fit(free, requests) == expected


@cases(
    ("terms", "expected"),
    {
        "no constraint": ([{}], True),
        "every label of a term": ([{"disk": "ssd", "gpu": "yes"}], False),
        "any of the terms": ([{"gpu": "yes"}, {"disk": "ssd"}], True),
        "no term that can match": ([], False),
    },
)
def test_node_affinity(terms, expected):
    assert NodeSelection(tuple(map(Selector.of, terms))).matches({"disk": "ssd"}) == expected


@cases(
    ("taint", "tolerations", "passes"),
    {
        "not tolerated": (Taint("k", "v", "NoExecute"), [], False),
        "only a preference": (Taint("k", "v", "PreferNoSchedule"), [], True),
        "the same value": (Taint("k", "v", "NoSchedule"), [("k", "Equal", "v", "")], True),
        "another value": (Taint("k", "v", "NoSchedule"), [("k", "Equal", "w", "")], False),
        "another effect": (CORDON, [("", "Exists", "", "NoExecute")], False),
        "every taint": (CORDON, [("", "Exists", "", "")], True),
    },
)
def test_taint_toleration(taint, tolerations, passes):
    assert (not untolerated([taint], tuple(Toleration(*t) for t in tolerations))) == passes


def test_no_pod_lands_in_a_node_set_that_lost_its_only_node():
    group = PodGroup(1, 1, (1,), (), (), (), None, None, False)
    node = NodeSet("a", 1, ("a",), (3,), (True,), ((),), ())
    problem = SchedulingProblem(("zone",), (node,), (group,), "zone")
    assert search(problem).can_all_start
    assert not search(problem.without_node(0, is_cordon=False)).can_all_start
