"""Input that is wrong, or hostile to a terminal."""

import copy
import random

import pytest

from tests.live.objects import apart, budget, nodes, workload
from tests.live.test_votes import WHOLE, state, vault

HEALTHY = [*nodes(), *workload("a1 b1")]


@pytest.mark.parametrize(
    ("objects", "args", "says"),
    [
        (nodes(), [], "no Pods; run: kubectl get nodes,pods,deploy,sts,rs,pdb,"),
        (workload("a1"), [], "no Nodes; run: kubectl get"),
        ([], [], "no Nodes and no Pods"),
        ([], ["absent.yaml"], "absent.yaml:1:1: cannot be read"),
        (HEALTHY, ["--without", "a11"], "did you mean a1?"),
        (HEALTHY, ["-n", "shoq"], "did you mean shop?"),
        (HEALTHY, ["--vault-state", "config.json"], "not the output of: vault operator raft"),
        (HEALTHY, ["config.json"], "cannot tell which Vault"),
        (HEALTHY, ["empty.json"], "names no voter"),
        ([*HEALTHY, "text"], ["--without", "a1"], "Cannot tell whether a1 may be drained"),
    ],
)
def test_bad_input_exits_2(verify, objects, args, says):
    files = {"config.json": {"cleanup_dead_servers": True}, "empty.json": state()}
    run = verify(objects, *args, files=files)
    assert run.status == 2
    assert says in run.text


def test_a_drain_is_not_called_safe_on_a_part_of_the_input(verify):
    assert verify([*HEALTHY, "text"], "--without=a1").data["drain"]["safe"] is False


def test_nodes_from_a_file_of_their_own(verify):
    files = {"nodes.json": {"apiVersion": "v1", "kind": "List", "items": nodes()}}
    assert verify(workload("a1 a2"), "--nodes", "nodes.json", files=files).status == 1


def test_names_stay_text(verify):
    name = "a\x1b[2J"
    run = verify([*nodes(f"{name} b1"), *workload(f"{name} {name}", name)], "--without", name)
    assert "a\\x1b[2J" in run.text
    assert "\x1b" not in run.text


def places(value):
    keys = value if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def test_wrong_shapes_never_crash(verify):
    chance = random.Random(1)
    objects = [*nodes(), *workload("a1 a1 b1", spec=apart()), budget(maxUnavailable=1), *vault()]
    original = [objects, state(*WHOLE), {"cleanup_dead_servers": True, "min_quorum": 2}]
    for number in range(200):
        inputs = copy.deepcopy(original)
        spots = [spot for part in inputs for spot in places(part)]
        for holder, key in chance.sample(spots, 6):
            holder[key] = chance.choice(
                [None, [], {}, "", "x", -1, 0, 1.5, True, [None], {"a": []}]
            )
        files = {"s.json": inputs[1], "c.json": inputs[2]}
        run = verify(inputs[0], *files, *["--without=a1"] * (number % 2), files=files)
        assert run.status in (0, 1, 2)
        assert "crashed" not in run.text
