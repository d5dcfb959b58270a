"""The corners of VolumeZone and NodeAffinity, in which a replacement finds no node."""

import json

import pytest

from tests.live.objects import MOUNTS, OUTAGE, REQUIRED, ZONE, apart, disk, node, pod, workload
from tests.support import reslint_json

REGION = "topology.kubernetes.io/region"
OLD_ZONE, OLD_REGION = (f"failure-domain.beta.kubernetes.io/{name}" for name in ("zone", "region"))


def labelled_disk(labels):
    claim, volume = disk(accessModes=["ReadWriteMany"])
    claim["spec"]["accessModes"] = ["ReadWriteMany"]
    volume["metadata"]["labels"] = labels
    return claim, volume


@pytest.mark.parametrize(
    ("on_volume", "on_node", "fits"),
    [
        ({REGION: "r1"}, {REGION: "r1"}, True),
        ({REGION: "r1"}, {REGION: "r2"}, False),
        ({REGION: "r1"}, {ZONE: "z"}, False),
        ({REGION: "r1"}, {}, True),
        ({OLD_REGION: "r1"}, {REGION: "r1"}, True),
        ({OLD_REGION: "r1"}, {OLD_REGION: "r2", REGION: "r1"}, False),
        ({OLD_ZONE: "y__z"}, {ZONE: "z"}, True),
        ({ZONE: "z"}, {OLD_ZONE: "z"}, False),
    ],
)
def test_the_labels_of_a_volume(drain, on_volume, on_node, fits):
    cluster = [node("a1", zoned=False, labels=on_volume), node("b1", zoned=False, labels=on_node)]
    done = drain(*workload("a1", spec=MOUNTS), *labelled_disk(on_volume), cluster=cluster)
    assert done.errors == (set() if fits else {OUTAGE})


@pytest.mark.parametrize("labels", [{REGION: "ra"}, {ZONE: "elsewhere"}])
def test_simulate_keeps_pods_to_the_labels_of_their_volume(tmp_path, labels):
    nodes = [node(name, labels={REGION: f"r{name[0]}"}) for name in ("a1", "b1")]
    (tmp_path / "nodes.json").write_text("".join(map(json.dumps, nodes)))
    release = [workload("a1 a1", spec=MOUNTS)[0], *labelled_disk(labels)]
    options = f"--nodes={tmp_path / 'nodes.json'}", "--lose=zone=a"
    data = reslint_json("simulate", *options, stdin="".join(map(json.dumps, release)))
    assert data["workloads"][0]["lost"] == {"min": 0, "max": 0}


@pytest.mark.parametrize(("deleted", "ready"), [(None, 1), ("2024-01-01T00:00:00Z", 0)])
def test_a_terminating_pod_draws_no_pod_to_it(tmp_path, deleted, ready):
    (tmp_path / "nodes.json").write_text(json.dumps(node("a1")))
    anchor = pod("db", "a1", labels={"app": "db"}, deletionTimestamp=deleted)
    web = workload("a1", spec=apart(app="db", kind="podAffinity"))[0]
    options = "simulate", f"--nodes={tmp_path / 'nodes.json'}"
    data = reslint_json(*options, stdin=json.dumps(anchor) + json.dumps(web))
    assert data["workloads"][0]["ready"]["min"] == ready


def not_in(value):
    expression = {"key": "pool", "operator": "NotIn", "values": [value]}
    return {"nodeSelectorTerms": [{"matchExpressions": [expression]}]}


@pytest.mark.parametrize(
    ("required", "fits"),
    [
        (not_in("gpu"), True),
        (not_in("a b"), False),
        ({"nodeSelectorTerms": []}, False),
        ({}, False),
    ],
)
def test_node_affinity_that_the_scheduler_cannot_parse(drain, required, fits):
    spec = {"affinity": {"nodeAffinity": {REQUIRED: required}}}
    assert drain(*workload("a1", spec=spec)).errors == (set() if fits else {OUTAGE})
