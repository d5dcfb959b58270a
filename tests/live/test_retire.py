"""`--retire NODE`"""

import pytest

from tests.live.objects import MASTER, MOUNTS, VOTERS, apart, etcd, node, nodes, workload

RETIRE, DRAIN = "live-retire-quorum", "live-drain-quorum"
ADD, REMOVE, STOP, REVIVE = "Add", "Remove", "Drain", "Bring"


def outline(found):
    tallies = (found[key] for key in ("if_kept", "if_removed"))
    after = [(tally["majority"], tally["tolerates"]) for tally in tallies]
    return *after, [step.split()[0] for step in found["steps"]]


@pytest.mark.parametrize(
    ("masters", "expected", "errors"),
    [
        ("a1 b1 c1", ((2, 0), (2, 0), [ADD, REMOVE, STOP]), {RETIRE}),
        ("a1 b1 c1 c2", ((3, 0), (2, 1), [REMOVE, STOP]), set()),
        ("a1 b1 b2 c1 c2", ((3, 1), (3, 1), [ADD, REMOVE, STOP]), set()),
        ("a1 b1", ((2, 0), (1, 0), [REMOVE, STOP]), {DRAIN}),
        ("a1", ((1, 0), (1, 0), [ADD, REMOVE, STOP]), {DRAIN}),
        ("a1! b1 c1", ((2, 0), (2, 0), [REMOVE, STOP]), set()),
        ("a1 b1! c1", ((2, 0), (2, 0), [REVIVE, REMOVE, STOP]), {DRAIN}),
    ],
)
def test_the_control_plane(verify, masters, expected, errors):
    cluster = [node(name[:2], "!" not in name, labels=MASTER) for name in masters.split()]
    done = verify([*cluster, node("d1"), *workload("d1")], "--retire", "a1")
    assert (outline(done.data["retire"][0]), done.errors) == (expected, errors)
    assert done.status == bool(errors) and "with a1 retired" in done.text


@pytest.mark.parametrize(
    ("cluster", "moved", "tolerates", "errors"),
    [("a1 b1 c1 c2", 1, 1, set()), ("a1 b1 c1", 0, 0, {RETIRE})],
)
def test_a_voter_moves_if_a_node_takes_it(verify, cluster, moved, tolerates, errors):
    raft = workload("a1 b1 c1", kind="StatefulSet", spec=apart(), annotations=VOTERS)
    done = verify([*nodes(cluster), *raft], "--retire", "a1")
    (found,) = done.data["retire"]
    assert (found["members_moved"], found["if_removed"]["tolerates"]) == (moved, tolerates)
    assert done.errors == errors and "the quorum of StatefulSet" in done.text
    assert verify([*nodes(cluster), *raft], "--without", "a1").status == 0


def test_a_volume_that_is_not_shown_may_be_local(verify):
    raft = workload("a1 b1 c1", kind="StatefulSet", spec=MOUNTS, annotations=VOTERS)
    assert verify([*nodes("a1 b1 c1 c2"), *raft], "--retire", "a1").errors == {RETIRE}


@pytest.mark.parametrize(
    ("volume", "errors"),
    [
        ({"hostPath": {"path": "/srv/etcd"}}, {RETIRE}),
        ({"emptyDir": {}}, {RETIRE}),
        ({"nfs": {"server": "files", "path": "/etcd"}}, set()),
    ],
)
def test_a_voter_moves_only_with_its_log(verify, volume, errors):
    spec = etcd(3) | {"volumes": [{"name": "data", **volume}]}
    mounts = [{"name": "data", "mountPath": "/data"}]
    spec["containers"][0] |= {"volumeMounts": mounts, "args": ["--data-dir=/data"]}
    members = workload("a1 b1 c1", "q", "StatefulSet", spec=spec)
    assert verify([*nodes("a1 b1 c1 c2"), *members], "--retire=a1").errors == errors


def test_one_namespace_gets_no_command_to_drain_the_node(verify):
    cluster = [*nodes("a1 b1 c1 c2", labels=MASTER), *workload("b1")]
    assert "kubectl drain" in verify(cluster, "--retire", "a1").text
    assert "kubectl drain" not in verify(cluster, "--retire", "a1", "-n", "shop").text


def test_a_singleton_may_wait_for_a_node_only_if_that_returns(verify):
    pinned = {"nodeSelector": {"topology.kubernetes.io/zone": "a"}}
    only = workload("a1", spec=pinned, annotations={"reslint/singleton": "a cache"})
    assert verify([*nodes("a1 b1"), *only], "--without", "a1").status == 0
    assert verify([*nodes("a1 b1"), *only], "--retire", "a1").errors == {"live-drain-outage"}


@pytest.mark.parametrize("arguments", ["--retire z9", "--retire a1 --without b1"])
def test_bad_arguments(verify, arguments):
    assert verify([*nodes(), *workload("a1 b1")], *arguments.split()).status == 2
