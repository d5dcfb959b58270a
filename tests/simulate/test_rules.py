"""The rules that speak for the simulator: one cause, one finding, and fixes that work."""

import pytest
import yaml

from tests.manifests import autoscaler, findings
from tests.simulate.support import (
    MOUNT,
    ZONE,
    checklist,
    claim,
    daemon_set,
    quota,
    spread,
    term,
    workload,
)

OURS = [
    *("replicas-capacity", "unschedulable", "pool-capacity", "rollout-deadlock"),
    *("rollout-downtime", "quota-headroom", "cluster-headroom"),
]


@pytest.fixture
def found(tmp_path):
    def find(*objects, sizes=(), **pool):
        pools = [
            {"name": f"par{number}", "zone": f"fr-par-{number}", "min_size": size, **pool}
            for number, size in enumerate(sizes, 1)
        ]
        config = tmp_path / "config.yaml"
        config.write_text(yaml.safe_dump({"cluster": {"pools": pools}} if pools else {}))
        return findings(*objects, config=config, select=OURS)

    return find


def needing(pods, made):
    made["metadata"]["annotations"] = {"reslint/pods-needed": str(pods)}
    return made


CASES = {
    "the checklist": ([checklist(4)], {}, []),
    "no spread has its own rule": ([workload(4)], {}, []),
    "one replica has its own rule": ([checklist(1)], {}, []),
    "an unknown scheduler has its own rule": ([checklist(4, schedulerName="x")], {}, []),
    "a shared volume has its own rule": ([checklist(4, volumes=MOUNT), claim()], {}, []),
    "too few survive": ([needing(3, checklist(4))], {}, ["replicas-capacity error"]),
    "no toleration": ([checklist(4, tolerations=[])], {}, ["unschedulable error"]),
    "minDomains": (
        [checklist(4, spreads=[spread(minDomains=3)])],
        {"sizes": (1, 1)},
        ["unschedulable error"],
    ),
    "anti-affinity for the same zones": (
        [checklist(2, apart=[term(ZONE, "api")]), checklist(2, "api")],
        {},
        ["unschedulable error"] * 2,
    ),
    "small pools": ([checklist(4)], {"sizes": (3, 1)}, ["pool-capacity error"]),
    "pools that grow": (
        [checklist(4)],
        {"sizes": (3, 1), "max_size": 3},
        ["pool-capacity warning"],
    ),
    "an empty pool": ([checklist(4)], {"sizes": (5, 0), "max_size": 5}, ["pool-capacity error"]),
    "an empty pool, and minDomains": (
        [checklist(4, spreads=[spread(minDomains=2)])],
        {"sizes": (5, 0), "max_size": 5},
        ["pool-capacity error"],
    ),
    "a maximum past max_size": (
        [checklist(None), autoscaler(2, 10)],
        {"sizes": (2, 2), "max_size": 4},
        ["pool-capacity warning"],
    ),
    "each fits, but not both": (
        [checklist(2, cpu="3"), checklist(2, "api", cpu="3")],
        {"sizes": (1, 1), "cpu": 4},
        ["cluster-headroom warning", "pool-capacity error"],
    ),
    "full pools": ([checklist(2)], {"sizes": (1, 1)}, ["rollout-deadlock error"]),
    "a volume to hand over": (
        [workload(1, volumes=MOUNT), claim()],
        {},
        ["rollout-deadlock warning"],
    ),
    "all at once": (
        [checklist(4, spec={"strategy": {"rollingUpdate": {"maxUnavailable": "100%"}}})],
        {},
        ["rollout-downtime warning"],
    ),
    "a small quota": ([checklist(4), quota({"pods": 3})], {}, ["quota-headroom error"]),
    "a quota on what is not stated": (
        [checklist(4), quota({"limits.cpu": 8})],
        {},
        ["quota-headroom error"],
    ),
    "no room for replacements": (
        [checklist(4), quota({"pods": 5})],
        {},
        ["quota-headroom warning"],
    ),
    "room for replacements": ([checklist(4), quota({"pods": 6})], {}, []),
    "no room to surge": (
        [checklist(2), quota({"pods": 2})],
        {},
        ["rollout-deadlock error"],
    ),
    "no room to start": (
        [checklist(2), checklist(2, "api"), quota({"pods": 3})],
        {},
        ["quota-headroom error"] * 2,
    ),
    "a DaemonSet on every node that the pods need": (
        [checklist(4), daemon_set(), quota({"pods": 7})],
        {},
        ["quota-headroom error"],
    ),
    "a DaemonSet that fits no node": (
        [checklist(2, cpu="1"), daemon_set(cpu="3")],
        {"sizes": (2, 2), "cpu": 2},
        ["cluster-headroom warning", "pool-capacity error"],
    ),
    "30% spare": ([workload(7, cpu="1")], {"sizes": (10,), "cpu": 1}, []),
    "room without either zone": ([workload(5, cpu="1")], {"sizes": (5, 5), "cpu": 1}, []),
    "the room is in one zone": (
        [workload(3, cpu="1")],
        {"sizes": (8, 2), "cpu": 1},
        ["cluster-headroom warning"],
    ),
    "a DaemonSet's pods go with their zone": (
        [workload(6, cpu="1"), daemon_set(cpu="1")],
        {"sizes": (2, 2), "cpu": 4},
        [],
    ),
    "20% spare": (
        [workload(8, cpu="1")],
        {"sizes": (10,), "cpu": 1},
        ["cluster-headroom warning"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_one_cause_gives_one_finding(found, name):
    objects, cluster, expected = CASES[name]
    reported = found(*objects, **cluster)
    assert sorted(f"{finding.rule} {finding.severity.value}" for finding in reported) == expected
    assert all(finding.hint for finding in reported)


@pytest.mark.parametrize(
    ("objects", "cluster", "advice"),
    [
        ([checklist(2), quota({"pods": 2})], {}, "pods to 3"),
        (
            [
                checklist(
                    4, tolerations=[], spreads=[spread(minDomains=2, nodeTaintsPolicy="Honor")]
                )
            ],
            {},
            "Tolerate",
        ),
        (
            [workload(2, cpu="1"), workload(2, "api", cpu="1")],
            {"sizes": (1, 1), "cpu": 2, "max_size": 1},
            "add nodes",
        ),
    ],
)
def test_the_hint_names_the_cause(found, objects, cluster, advice):
    assert any(advice in finding.hint for finding in found(*objects, **cluster))


def test_a_cause_that_no_other_rule_knows_is_reported(found):
    early = {"storageClassName": "early", **claim()["spec"]}
    templates = {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": early}]}
    members = workload(4, kind="StatefulSet", spreads=[spread()], spec=templates)
    storage_class = {
        "apiVersion": "storage.k8s.io/v1",
        "kind": "StorageClass",
        "metadata": {"name": "early"},
        "provisioner": "csi.scaleway.com",
    }
    (finding,) = found(members, storage_class)
    assert finding.rule == "replicas-capacity" and "WaitForFirstConsumer" in finding.hint


def apply(fix):
    for edit in fix:
        operation, at, value = edit.operation, edit.at, edit.value
        parent = at.document.data
        for step in at.path[:-1]:
            parent = parent[step] if isinstance(step, int) else parent.setdefault(step, {})
        parent[at.path[-1]] = value if operation == "set" else [*(at.value or ()), value]
    return fix[0].at.document.data


@pytest.mark.parametrize(
    ("made", "others", "cluster"),
    [
        (checklist(2), [], {"sizes": (1, 1)}),
        (checklist(4), [], {"sizes": (2, 2)}),
        (workload(2, apart=[term(ZONE)]), [], {}),
        (workload(2, container={"ports": [{"hostPort": 80}]}), [], {"sizes": (1, 1)}),
        (workload(1, volumes=MOUNT), [claim()], {}),
        (needing(3, checklist(4)), [], {}),
    ],
)
def test_the_fix_leaves_nothing_to_find(found, made, others, cluster):
    (finding,) = found(made, *others, **cluster)
    assert not found(apply(finding.fix), *others, **cluster)


def test_more_pods_are_no_fix_where_they_would_not_start(found):
    (finding,) = found(needing(2, checklist(2)), sizes=(2, 1))[:1]
    assert finding.rule == "replicas-capacity" and not finding.fix
