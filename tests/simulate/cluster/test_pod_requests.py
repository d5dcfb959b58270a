"""What one pod takes of a node: sidecars, pod-level resources and host ports."""

import pytest

from tests.manifests import other
from tests.simulate.support import daemon_set, nodes, outcome, simulate, workload

SIDECAR = {"restartPolicy": "Always"}
PORTS = {"ports": [{"containerPort": 80, "hostPort": 80}]}
DEFAULTS = other(
    "v1",
    "LimitRange",
    "defaults",
    spec={"limits": [{"type": "Container", "defaultRequest": {"cpu": "100m"}}]},
)


def container(cpu=None, **fields):
    requests = {"resources": {"requests": {"cpu": cpu}}} if cpu else {}
    return {"name": "c", "image": "c", **requests, **fields}


def millicores(*objects, containers=("1",), **pod):
    made = workload(1, containers=[container(cpu) for cpu in containers], **pod)
    return simulate([made, *objects])[1]["web"].pod.requests.get("cpu", 0)


@pytest.mark.parametrize(
    ("init", "total"),
    [
        ([container("1", **SIDECAR)], 2000),
        ([container("1", **SIDECAR), container("3")], 4000),
        ([container("3"), container("1", **SIDECAR)], 3000),
    ],
)
def test_a_sidecar_adds_to_all_that_starts_after_it(init, total):
    assert millicores(initContainers=init) == total


@pytest.mark.parametrize(
    ("resources", "own", "objects", "total"),
    [
        ({"requests": {"cpu": "3"}}, "1", [], 3000),
        ({"limits": {"cpu": "3"}}, "1", [], 1000),
        ({"limits": {"cpu": "3"}}, "0", [], 0),
        ({"limits": {"cpu": "3"}}, None, [], 3000),
        ({"limits": {"cpu": "3"}}, None, [DEFAULTS], 3000),
        ({"limits": {"memory": "1Gi"}}, None, [DEFAULTS], 100),
    ],
)
def test_a_pod_level_request(resources, own, objects, total):
    assert millicores(*objects, containers=[own], resources=resources) == total


def test_pod_level_huge_pages_are_requested_up_to_their_limit():
    own = container(resources={"limits": {"hugepages-2Mi": "2"}})
    made = workload(1, containers=[own], resources={"limits": {"hugepages-2Mi": "8"}})
    assert simulate([made])[1]["web"].pod.requests["hugepages-2Mi"] == 8000


@pytest.mark.parametrize(
    ("pod", "ready"),
    [
        ({"initContainers": [container(**SIDECAR, **PORTS)]}, 0),
        ({"initContainers": [container(**PORTS)]}, 1),
        ({"initContainers": [container(**SIDECAR, ports=[{"containerPort": 80}])]}, 1),
        (
            {
                "initContainers": [container(**SIDECAR, ports=[{"containerPort": 80}])],
                "hostNetwork": True,
            },
            0,
        ),
        ({"container": PORTS, "nodeName": "node-0"}, 0),
        ({"nodeName": "node-0"}, 1),
    ],
)
def test_a_host_port_that_a_daemon_set_holds(pod, ready):
    agent = daemon_set(container=PORTS)
    assert outcome(workload(1, **pod), agent, nodes=nodes(1, 1)).ready == (ready, ready)
