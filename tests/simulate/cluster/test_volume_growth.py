"""Simulating workloads on static PersistentVolumes takes work in proportion to their number."""

import cProfile
import pstats

import pytest

from tests.model.test_volume_growth import local, reserved, selected, zonal
from tests.simulate.cluster.test_static_volumes import disks, store, volumes
from tests.simulate.support import nodes, simulate, term, workload

#: They have room for all, so that no workload bears on another.
NODES = nodes(2, 2, cpu="64")


def with_own_volumes(name, *places, replicas=3, **more):
    labels = {"for": name}
    pods = store(replicas, name, wants={"selector": {"matchLabels": labels}}, **more)
    return pods, *volumes(*places, name=name, metadata={"labels": labels})


def one_on_each_node(name, n):
    return with_own_volumes(name, 0, 1, 2 + n % 2)


def two_claims(name, n):
    return with_own_volumes(name, 0, 0, 1, 1, 2, 2, sizes=("1Gi", "1Gi"))


def with_a_spare(name, n):
    return with_own_volumes(name, 0, 0, 1, 2, apart=[term(app=name)])


def on_one_node(name, n):
    return with_own_volumes(name, *[n % 4] * 3)


def calls_to_simulate(shape, count, mode, cluster):
    objects = [disks(mode), *(made for n in range(count) for made in shape(f"w{n}", n))]
    simulator, workloads = simulate(objects, nodes=cluster)
    with cProfile.Profile() as profile:
        outcomes = list(map(simulator.outcome, workloads.values()))
    assert all(outcome.ready.max for outcome in outcomes)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    ("shape", "mode", "cluster"),
    [
        *(
            (shape, "WaitForFirstConsumer", NODES)
            for shape in (local, zonal, selected, reserved, one_on_each_node, two_claims)
        ),
        (with_a_spare, "WaitForFirstConsumer", NODES),
        (on_one_node, "WaitForFirstConsumer", NODES),
        (local, "Immediate", NODES),
        (zonal, "WaitForFirstConsumer", None),
    ],
)
def test_each_further_workload_costs_the_same(shape, mode, cluster):
    calls_to_simulate(shape, 4, mode, cluster)  # Imports, and data that is loaded once.
    few, more, most = (calls_to_simulate(shape, n, mode, cluster) for n in (16, 24, 32))
    assert most - more < 1.03 * (more - few)


@pytest.mark.parametrize("places", [(0, 1, 2), (0, 0, 2)])
def test_a_node_that_is_missing_is_not_taken_to_bring_volumes(places):
    objects = [disks(), *with_own_volumes("db", *places), workload(5, cpu="2")]
    simulator, _ = simulate(objects, nodes=nodes(2, 2))
    assert [missing.nodes for missing in simulator.missing_nodes("zone")] == [1, 1]
