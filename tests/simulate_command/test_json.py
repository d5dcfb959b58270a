import json

import jsonschema
import pytest

import reslint_schemas
from tests.simulate_command.manifests import (
    THREE_NODES_A_ZONE,
    deployment,
    quorum,
    spread,
    stream,
    write_nodes,
)
from tests.support import reslint


def simulate(*args, stdin="", status=0, cwd=None):
    result = reslint("simulate", "--format", "json", *args, stdin=stdin, cwd=cwd)
    assert result.returncode == status, result.stderr
    data = json.loads(result.stdout)
    jsonschema.validate(data, reslint_schemas.load("simulation.schema"))
    return data


def ends(span):
    return span["min"], span["max"]


def test_the_checklist_leaves_half_and_the_status_is_0_whatever_survives():
    release = stream(*(spread(f"w{n}", n) for n in (2, 3, 4, 5)), deployment("bare", 3))
    workloads = simulate(stdin=release)["workloads"]
    left = [ends(entry["zone_loss"]["fr-par-1"]) for entry in workloads]
    assert left == [(1, 1), (1, 2), (2, 2), (2, 3), (0, 0)]
    assert [entry["verdict"] for entry in workloads] == ["survives"] * 4 + ["down"]
    assert "lost" not in workloads[0]


@pytest.mark.parametrize(
    ("failure", "left"),
    [
        ("zone=a", [(2, 2), (0, 0)]),
        ("zone=b", [(2, 2), (2, 2)]),
        ("node=a1", [(3, 4), (0, 0)]),
        ("node=b2", [(3, 4), (2, 2)]),
        ("node", [(3, 3), (0, 0)]),
        ("30%", [(2, 2), (0, 0)]),
        ("50%", [(1, 1), (0, 0)]),
        ("100%", [(0, 0), (0, 0)]),
    ],
)
def test_lose_adds_what_that_failure_leaves(tmp_path, failure, left):
    pinned = deployment("pinned", 2, nodeSelector={"kubernetes.io/hostname": "a1"})
    nodes = write_nodes(tmp_path, THREE_NODES_A_ZONE)
    data = simulate("--nodes", nodes, "--lose", failure, stdin=stream(spread("web", 4), pinned))
    assert [ends(entry["lost"]) for entry in data["workloads"]] == left


@pytest.mark.parametrize(
    ("failure", "has_nodes", "cause"),
    [
        ("zone=fr-par-3", False, "the known zones are fr-par-1 and fr-par-2"),
        ("node=c1", True, "the known nodes are a1, a2, a3, b1, b2 and b3"),
        ("node=a1", False, "give --nodes or cluster.pools"),
        ("101%", False, "a whole 1% to 100%"),
        ("rack=1", False, "--lose takes zone=NAME"),
        ("zone=", False, "--lose takes zone=NAME"),
    ],
)
def test_a_failure_that_is_not_known_is_refused(tmp_path, failure, has_nodes, cause):
    nodes = ["--nodes", write_nodes(tmp_path, THREE_NODES_A_ZONE)] if has_nodes else []
    result = reslint("simulate", "--lose", failure, *nodes, stdin=stream(spread("web", 2)))
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr


def test_what_cannot_be_read_exits_2_and_the_rest_is_reported():
    data = simulate(stdin="a: [\n" + stream(spread("web", 2)), status=2)
    assert [entry["name"] for entry in data["workloads"]] == ["web"]
    assert len(data["errors"]) == 1


def test_a_zone_of_one_target_spares_the_other(tmp_path):
    (tmp_path / "web.yaml").write_text(stream(spread("web", 4)))
    (tmp_path / ".reslint.yaml").write_text(
        "targets:\n"
        "- {name: paris, path: web.yaml}\n"
        "- {name: other, path: web.yaml, profile: three-zone}\n"
    )
    data = simulate("--targets", "--lose", "zone=fr-par-1", cwd=tmp_path)
    left = {entry["target"]: ends(entry["lost"]) for entry in data["workloads"]}
    assert left == {"paris": (2, 2), "other": (4, 4)}


def test_doubts_are_told_even_with_their_rule_off(tmp_path):
    (tmp_path / ".reslint.yaml").write_text("rules: {not-understood: off}\n")
    unknown = {"apiVersion": "a.example/v1", "kind": "Cache", "metadata": {"name": "cache"}}
    release = stream(unknown | {"spec": {"replicas": 3}}, spread("web", 2, schedulerName="volcano"))
    doubts = simulate(stdin=release, cwd=tmp_path)["not_judged"]
    assert {entry["object"]["name"] for entry in doubts} == {"cache", "web"}


def test_the_nodes_on_which_two_quorums_meet(tmp_path):
    nodes = write_nodes(tmp_path, dict.fromkeys(["m1", "m2", "m3"]), ["m1", "m2", "m3"])
    data = simulate("--nodes", nodes, stdin=stream(quorum("store")))
    assert data["workloads"][0]["quorum"]["survives_node_loss"]
    shared = data["clusters"][0]["shared_voter_nodes"]
    assert [(entry["node"], entry["certain"]) for entry in shared] == [
        (f"m{n}", True) for n in (1, 2, 3)
    ]


@pytest.mark.parametrize("pod", [{"priorityClassName": "nope"}, {"restartPolicy": "Never"}])
def test_pods_that_will_be_refused_do_not_survive(tmp_path, pod):
    (tmp_path / ".reslint.yaml").write_text("cluster: {priority_classes: [app]}")
    release = stream(spread("web", 2, **pod), spread("api", 2))
    data = simulate(stdin=release, cwd=tmp_path)
    verdicts = [(entry["verdict"], entry["refused"]) for entry in data["workloads"]]
    assert verdicts == [("down", True), ("survives", False)]
    assert len(data["not_judged"]) == 1
