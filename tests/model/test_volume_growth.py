"""Joining claims to static PersistentVolumes takes work in proportion to their number."""

import cProfile
import pstats

import pytest

from tests.simulate.cluster.test_static_volumes import NODES, ONE, TWO, disks, store, volumes
from tests.simulate.support import simulate


def local(name, n):
    return store(1, name), *volumes(n % 4, name=name)


def zonal(name, n):
    return store(1, name), *volumes((ONE, TWO)[n % 2], name=name)


def of_many_sizes(name, n):
    return store(1, name, sizes=(f"{n + 1}Mi",)), *volumes(n % 4, name=name)


def selected(name, n):
    labels = {"for": name}
    pods = store(1, name, wants={"selector": {"matchLabels": labels}})
    return pods, *volumes(n % 4, name=name, metadata={"labels": labels})


def reserved(name, n):
    claim = {"namespace": "shop", "name": f"data-{name}-0"}
    return store(1, name), *volumes(n % 4, name=name, claimRef=claim)


def reserved_for_a_claim(name, n):
    mount = {"name": "data", "persistentVolumeClaim": {"claimName": name}}
    pvc = store(1)["spec"]["volumeClaimTemplates"][0] | {"apiVersion": "v1"}
    pvc |= {"kind": "PersistentVolumeClaim", "metadata": {"name": name, "namespace": "shop"}}
    pods = store(1, name, sizes=())
    pods["spec"]["template"]["spec"]["volumes"] = [mount]
    return pods, pvc, *volumes(n % 4, name=name, claimRef=pvc["metadata"])


def calls_to_join(shape, claims):
    objects = [disks(), *(made for n in range(claims) for made in shape(f"w{n}", n))]
    with cProfile.Profile() as profile:
        simulator, workloads = simulate(objects, nodes=NODES)
        places = [w.claims[0].nodes_in(simulator.cluster) for w in workloads.values()]
    assert len({term for nodes in places for term in nodes.terms}) == (2 if shape is zonal else 4)
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize(
    "shape", [local, zonal, of_many_sizes, selected, reserved, reserved_for_a_claim]
)
def test_each_further_claim_and_volume_costs_the_same(shape):
    calls_to_join(shape, 4)  # Imports, and data that is loaded once.
    few, more, most = (calls_to_join(shape, claims) for claims in (20, 40, 60))
    assert most - more < 1.02 * (more - few)
