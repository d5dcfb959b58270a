"""The cluster-proportional autoscaler."""

import json

import pytest

from reslint.model.cluster.load import cluster_of_nodes
from reslint.model.release import Release
from reslint.read.files import read_file
from reslint.read.root import RootFolder
from tests.model.kinds_support import SETTINGS, TEMPLATE, documents, release, resource
from tests.support import corpus_file

DNS = resource("Deployment", TEMPLATE, "dns")
STEPS = '{"nodesToReplicas": [[8, 5], [1, 1], [2, 2]], "coresToReplicas": [[1, 1], [64, 7]]}'


def scaler(*flags):
    args = json.dumps(["--configmap", "sizes", "--target=deployment/DNS", *flags])
    container = f"{{name: a, image: cpa/cluster-proportional-autoscaler, args: {args}}}"
    return resource("Deployment", f"template: {{spec: {{containers: [{container}]}}}}", "scaler")


def config(**data):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: sizes}}\ndata: {json.dumps(data)}\n"


def nodes(count, cores, cordoned=0):
    texts = (
        f"apiVersion: v1\nkind: Node\nmetadata: {{name: n{index}}}\n"
        f"spec: {{unschedulable: {json.dumps(index < cordoned)}}}\n"
        f"status: {{allocatable: {{cpu: {cores}}}}}\n"
        for index in range(count)
    )
    return cluster_of_nodes(documents(*texts), SETTINGS.profile, "nodes.yaml")


@pytest.mark.parametrize(
    ("mode", "text", "cluster", "bounds"),
    [
        ("linear", '{"nodesPerReplica": 16, "preventSinglePointFailure": true}', None, (2, None)),
        ("linear", '{"nodesPerReplica": 16}', None, (1, None)),
        ("linear", '{"nodesPerReplica": 16, "min": 3, "max": 9}', None, (3, 9)),
        ("linear", '{"nodesPerReplica": 16, "preventSinglePointFailure": true}', (1, 4), (1, 1)),
        ("linear", '{"nodesPerReplica": 2, "coresPerReplica": 256}', (5, 4), (3, 3)),
        ("linear", '{"nodesPerReplica": 2}', (5, 4, 1), (2, 2)),
        ("linear", '{"nodesPerReplica": 16, "coresPerReplica": 4}', (5, 4), (5, 5)),
        ("linear", '{"coresPerReplica": 1, "max": 4}', (5, 4), (4, 4)),
        ("ladder", STEPS, None, (2, 7)),
        ("ladder", STEPS, (8, 2), (5, 5)),
        ("ladder", STEPS, (2, 32), (7, 7)),
    ],
)
def test_bounds(mode, text, cluster, bounds):
    made = release(DNS, scaler(), config(**{mode: text}), cluster=cluster and nodes(*cluster))
    dns = made.workloads[0]
    assert (dns.floor, dns.ceiling) == bounds
    assert str(dns.floor_at) == f"data.{mode}"
    assert f"data.{mode}" in dns.autoscaler.advice


def test_default_parameters_yield_to_the_config_map():
    runner = scaler('--default-params={"linear": {"nodesPerReplica": 9, "min": 4}}')
    assert release(DNS, runner).workloads[0].floor == 4
    assert release(DNS, runner, config(ladder=STEPS)).workloads[0].floor == 2


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (None, "not in the release"),
        ({"linear": "{min: 2"}, "not JSON"),
        ({"linear": "[" * 100_000}, "not JSON"),
        ({"linear": "[]"}, "not a JSON object"),
        ({"linear": "{}"}, "neither"),
        ({"linear": '{"nodesPerReplica": NaN}'}, "no number"),
        ({"linear": '{"nodesPerReplica": "16"}'}, "no number"),
        ({"ladder": '{"nodesToReplicas": [[1]]}'}, "pairs"),
        ({"linear": "{}", "ladder": "{}"}, "exactly one key"),
    ],
)
def test_unreadable_parameters_are_unsupported(data, reason):
    dns = release(DNS, scaler(), *([config(**data)] if data else [])).workloads[0]
    assert dns.autoscaler is None
    assert reason in dns.unsupported[0].message


def test_the_coredns_chart():
    made = Release(
        read_file(RootFolder("."), str(corpus_file("coredns-autoscaler"))).documents, SETTINGS
    )
    assert {workload.name: workload.floor for workload in made.workloads}["coredns"] == 2
