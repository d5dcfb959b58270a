"""Votes that a member list or a threshold decides."""

import pytest

from tests.live.objects import KEEPS_DATA, etcd, nodes, running, workload

SITE = nodes("a1 a2 a3 a4 a5", zoned=False)


def kafka(host):
    voters = f"0@{host}:9093"
    return running("kafka", KAFKA_PROCESS_ROLES="controller", KAFKA_CONTROLLER_QUORUM_VOTERS=voters)


def whole(spec, on="a1 a2 a3"):
    return workload(on, "q", "StatefulSet", spec=spec)


def split(on, **options):
    parts, spec = zip("abc", on.split(), strict=False), etcd(3) | KEEPS_DATA
    return [o for n, at in parts for o in workload(at, n, "StatefulSet", spec=spec, **options)]


def pods_of(objects):
    return [made for made in objects if made["kind"] == "Pod"]


@pytest.mark.parametrize(
    ("objects", "votes", "refused"),
    [
        (whole(etcd(5)), (3, 5), "a1 a2 a3"),
        (whole(etcd(3), "a1 a2 a3 a4 a5"), (5, 5), ""),
        (whole(etcd(3), "a1 a2 a3 a4! a5!"), (3, 5), "a1 a2 a3"),
        (whole(kafka("q-0.peers")), (1, 1), "a1"),
        (whole(kafka("10.0.0.1")), (1, 1), "a1 a2 a3"),
        (whole(running("redis-sentinel", REDIS_SENTINEL_QUORUM="2")), (3, 3), ""),
        (whole(running("redis-sentinel", REDIS_SENTINEL_QUORUM="3")), (3, 3), "a1 a2 a3"),
        (split("a1 a2 a3"), (3, 3), ""),
        (split("a1 a1 a3"), (3, 3), "a1"),
        (split("a1 a2 a3!"), (2, 3), "a1 a2"),
        (split("a1 a2"), (2, 3), "a1 a2"),
        (split("a1 a2 a3!", annotations={"reslint/singleton": "A member"}), (2, 3), "a1 a2"),
    ],
)
def test_a_drain_is_judged_by_the_configured_votes(verify, objects, votes, refused):
    for name in ("a1", "a2", "a3", "a4"):
        run = verify([*SITE, *objects], "--without", name)
        assert run.votes == [votes]
        assert run.errors == ({"live-drain-quorum"} if name in refused else set())


def test_members_are_joined_by_their_pods_alone(verify):
    assert verify([*SITE, *pods_of(split("a1 a2 a3"))]).votes == [(3, 3)]


def test_sentinels_whose_threshold_is_not_shown_may_all_be_needed(verify):
    spec = running("redis-sentinel")
    spec["containers"][0]["envFrom"] = [{"configMapRef": {"name": "unseen"}}]
    run = verify([*SITE, *whole(spec)], "--without=a1")
    assert run.errors == {"live-drain-quorum"} and "Cannot tell" in run.text


@pytest.mark.parametrize("image", ["apache/kafka", "hashicorp/consul"])
def test_pods_that_may_vote_hold_up_a_drain_that_would_cost_the_majority(verify, image):
    spec = running(image) | {"volumes": [{"name": "c", "configMap": {"name": "unseen"}}]}
    spec["containers"][0]["volumeMounts"] = [{"name": "c", "mountPath": "/config"}]
    run = verify([*SITE, *whole(spec, "a1 a2 a3!")], "--without=a1")
    assert (run.errors, run.data["drain"]["safe"]) == ({"live-drain-quorum"}, False)
    assert "Cannot tell whether a1 may be drained" in run.text
    run = verify([*SITE, *whole(spec)], "--without=a1")
    assert (run.status, run.warnings, run.votes) == (0, {"live-quorum-unknown"}, [])


def test_strimzis_brokers_are_not_doubted(verify):
    labels = {"strimzi.io/cluster": "k", "strimzi.io/controller-role": "false"}
    brokers = workload("a1 a2", "k", "StatefulSet", spec=running("strimzi/kafka"), labels=labels)
    assert verify([*SITE, *brokers], "--without=a1").data["findings"] == []


def mons(on):
    parts = zip("abc", on.split(), strict=True)
    return [o for n, at in parts for o in workload(at, n, labels={"app": "rook-ceph-mon", "n": n})]


@pytest.mark.parametrize("voters", [split, mons])
def test_voters_of_one_pod_each_that_share_a_node(verify, voters):
    run = verify([*SITE, *voters("a1 a1 a3")])
    assert (run.status, run.warnings) == (0, {"live-same-node"})
    assert "1 of 3 votes left if a1 fails" in run.text
    assert verify([*SITE, *voters("a1 a2 a3")]).data["findings"] == []
