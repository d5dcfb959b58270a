"""`--lose` with several failures, and how long pods are missing."""

import pytest

from tests.simulate_command.manifests import HOSTNAME, ZONE, deployment, quorum, spread, stream
from tests.simulate_command.test_json import ends, simulate
from tests.support import reslint

MASTER = "node-role.kubernetes.io/control-plane"
WORKERS = {"nodeSelector": {"role": "worker"}}


def node(name, zone, **labels):
    metadata = {"name": name, "labels": {HOSTNAME: name, ZONE: zone, **labels}}
    return {"apiVersion": "v1", "kind": "Node", "metadata": metadata}


@pytest.fixture
def nodes(tmp_path):
    """In each of three zones, a master and four workers."""
    masters = [node(f"m{zone}", zone, **{MASTER: ""}) for zone in "abc"]
    workers = [node(f"{zone}{n}", zone, role="worker") for zone in "abc" for n in range(4)]
    (tmp_path / "nodes.yaml").write_text(stream(*masters, *workers))
    return "--profile=three-zone", f"--nodes={tmp_path / 'nodes.yaml'}"


def losing(failures):
    return [f"--lose={failure}" for failure in failures.split()]


@pytest.mark.parametrize(
    ("failures", "left", "verdict", "after", "etcd"),
    [
        (f"{MASTER}:1 role=worker:30%", (2, 2), "survives", "never-replaced", 2),
        (f"{MASTER}:1", (6, 6), "survives", None, 2),
        (f"{MASTER}:2 role:1", (5, 5), "survives", "never-replaced", 1),
        ("zone=a node", (3, 3), "survives", "never-replaced", 1),
        ("zone=a role:1", (3, 3), "survives", "pending", 2),
        ("zone=a zone=b role:2", (0, 0), "down", "never-replaced", 1),
        ("node=a0 node=b0", (4, 6), "survives", "replaced", 3),
        ("node=a0 zone=a:1", (4, 5), "survives", "replaced", 2),
        ("node node", (4, 4), "survives", "never-replaced", 1),
        ("role:50% role:50%", (0, 0), "down", "never-replaced", 3),
    ],
)
def test_what_is_left(nodes, failures, left, verdict, after, etcd):
    data = simulate(*nodes, *losing(failures), stdin=stream(spread("web", 6, **WORKERS)))
    (web,) = data["workloads"]
    assert (ends(web["lost"]), web["verdict"], web["lost_exact"]) == (left, verdict, True)
    assert data["clusters"][0]["control_plane"]["votes_left"] == etcd
    assert web["after_loss"] == after


@pytest.mark.parametrize(
    ("failures", "verdict"),
    [
        ("zone=a", "at-risk"),
        ("zone=a node=ma", "at-risk"),
        ("zone=a:4", "at-risk"),
        ("zone=a:1", "survives"),
    ],
)
def test_pods_drift_to_the_nodes_that_fail(nodes, failures, verdict):
    web = spread("web", 3, **WORKERS)
    del web["spec"]["template"]["spec"]["topologySpreadConstraints"][0]["matchLabelKeys"]
    web["metadata"]["annotations"] = {"reslint/pods-needed": "2"}
    (found,) = simulate(*nodes, *losing(failures), stdin=stream(web))["workloads"]
    assert (found["lost"]["min"], found["verdict"]) == (2, verdict)


def test_a_quorum_counts_its_votes(nodes):
    data = simulate(*nodes, *losing("role:2"), stdin=stream(quorum("raft", **WORKERS)))
    (raft,) = data["workloads"]
    assert (ends(raft["votes_left"]), raft["verdict"]) == ((1, 1), "down")


def test_evictions_stop_where_most_of_a_zone_is_down(nodes):
    release = stream(deployment("web", 2, **WORKERS))
    text = reslint("simulate", *nodes, "--lose=zone=a:3", stdin=release).stdout
    assert "evictions stop" in text
    assert "replaced in" in reslint("simulate", *nodes, "--lose=zone=a:2", stdin=release).stdout


def test_without_known_nodes_zones_and_counts_still_add_up():
    release = stream(spread("web", 90))
    data = simulate("--profile=three-zone", *losing("node:3 node:2"), stdin=release)
    assert ends(data["workloads"][0]["lost"]) == (85, 85)
    data = simulate(*losing("zone=fr-par-1 node:2"), stdin=release)
    assert ends(data["workloads"][0]["lost"]) == (43, 43)


def test_one_failure_named_twice_is_one(nodes):
    data = simulate(*nodes, *losing("zone=a zone=a"), stdin=stream(spread("web", 3)))
    assert data["failure"] == {"kind": "zone", "name": "a", "percent": None}


@pytest.mark.parametrize("format_name", ["text", "markdown", "html"])
def test_each_format_names_the_failures(nodes, format_name):
    arguments = *nodes, *losing("zone=a role=worker:2"), f"--format={format_name}"
    done = reslint("simulate", *arguments, stdin=stream(spread("web", 6)))
    assert done.returncode == 0 and "a and 2 nodes with " in done.stdout


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ("rol:1", "did you mean role?"),
        ("role=web:1", "its values are worker"),
        ("role:13", "cannot lose 13 nodes with role: the cluster has 12"),
        ("node:16", "the cluster has 15"),
        ("role:0", "--lose takes"),
        ("role:101%", "--lose takes"),
        ("zone:2", "name each zone"),
        ("node=d1", "no node is called d1"),
    ],
)
def test_a_selection_that_takes_too_few_is_refused(nodes, failure, cause):
    done = reslint("simulate", *nodes, *losing(f"zone=a {failure}"), stdin=stream(spread("w", 2)))
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


def probed(**probes):
    return {"name": "c", "image": "example/app:1", **probes}


def delay(seconds, **more):
    return {"tcpSocket": {"port": 80}, "initialDelaySeconds": seconds, **more}


SIDECAR = probed(name="s", restartPolicy="Always", startupProbe=delay(7))


@pytest.mark.parametrize(
    ("pod", "options", "seconds"),
    [
        ({}, "--lose=node", 350),
        ({}, "--lose=node --kube-version=1.31", 340),
        ({}, "--lose=zone=a", 390),
        (
            {
                "tolerations": [
                    {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 20}
                ]
            },
            "--lose=node",
            70,
        ),
        (
            {"containers": [probed(startupProbe=delay(5), readinessProbe=delay(30))]},
            "--lose=node",
            380,
        ),
        ({"containers": [probed(readinessProbe=delay(0, successThreshold=3))]}, "--lose=node", 370),
        (
            {"initContainers": [SIDECAR], "containers": [probed(readinessProbe=delay(30))]},
            "--lose=node",
            387,
        ),
    ],
)
def test_the_delays_add_up(nodes, pod, options, seconds):
    (web,) = simulate(*nodes, *options.split(), stdin=stream(deployment("web", 2, **pod)))[
        "workloads"
    ]
    assert (web["shortage"]["until"], web["shortage"]["seconds"]) == ("replaced", seconds)


def test_a_stateful_set_waits_for_its_node_or_for_a_forced_detach(nodes):
    db = spread("db", 3) | {"kind": "StatefulSet"}
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    db["spec"] |= {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim}]}
    db["spec"] |= {"serviceName": "db", "minReadySeconds": 15}
    (found,) = simulate(*nodes, stdin=stream(db))["workloads"]
    keys = "until", "seconds", "seconds_after_force_delete", "min_ready_seconds"
    assert [found["node_shortage"][key] for key in keys] == ["nodes-return", None, 360, 15]
    assert [found["shortage"][key] for key in keys] == ["nodes-return", None, None, 15]
